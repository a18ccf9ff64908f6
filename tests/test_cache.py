"""The kernel cache is only a cache. Each case runs a tiny kernel in a copy of the package."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hannan as hn

KERNEL = """
from hannan.numerics.compiler import compiled
from hannan.helper import step

@compiled
def after(x):
    return step(x)
"""
HELPER = """
from hannan.numerics.compiler import inline

@inline
def step(x):
    return x + {}
"""
CALL = "from hannan.tiny import after; print(after(1), len(after.stats.cache_hits))"


class Copy:
    def __init__(self, folder):
        self.package, self.cache = folder / "hannan", folder / "cache"
        source = Path(hn.__file__).parent
        shutil.copytree(source, self.package, ignore=shutil.ignore_patterns("__pycache__"))
        (self.package / "tiny.py").write_text(KERNEL)
        self.set_step(1)

    def set_step(self, size):
        (self.package / "helper.py").write_text(HELPER.format(size))

    def run(self, script=CALL, limit=None, **settings):
        settings |= {"PYTHONPATH": str(self.package.parent), "NUMBA_CACHE_DIR": str(self.cache)}
        done = subprocess.run(
            [sys.executable, "-B", "-c", script],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            preexec_fn=limit,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    def entries(self):
        return {path for path in self.cache.rglob("*") if path.is_file()}


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_damaged_entry_is_compiled_again(copy):
    assert copy.run() == "2 0"
    (entry,) = copy.entries()
    flipped = bytearray(entry.read_bytes())
    flipped[len(flipped) // 4] ^= 1
    for damage in b"", flipped:
        entry.write_bytes(damage)
        assert copy.run() == "2 0"
    assert copy.run() == "2 1"


def test_a_full_disk_leaves_no_entry(copy):
    assert copy.run(limit=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))) == "2 0"
    assert not copy.entries()


def test_each_processor_has_its_own_entry_and_an_upgrade_clears_all(copy):
    assert [copy.run(), copy.run(NUMBA_CPU_NAME="generic")] == ["2 0", "2 0"]
    old = copy.entries()
    assert len(old) == 2
    (copy.package / "__pycache__").mkdir()
    (older := copy.package / "__pycache__" / "tiny.after_0123456789ab-5.py311.nbi").touch()
    copy.set_step(10)
    assert copy.run() == "11 0"
    assert len(copy.entries()) == 1 and not copy.entries() & old and not older.exists()


def test_an_upgrade_under_a_running_process_poisons_nothing(copy):
    upgrade = f"open({str(copy.package / 'helper.py')!r}, 'w').write({HELPER.format(10)!r})"
    assert copy.run(f"import hannan.helper, time; time.sleep(0.05); {upgrade}; {CALL}") == "2 0"
    assert copy.run() == "11 0"


@pytest.mark.parametrize(
    "change",
    [
        "import numba.core.ccallback, numba.core.caching as c; del c.NullCache",
        "from numba.core.compiler import CompileResult as C; del C._reduce, C._rebuild",
        "import numba.core.cpu as c; del c.CPUTargetOptions",
    ],
)
def test_a_numba_with_other_internals_still_compiles(change, copy):
    assert copy.run(f"{change}; {CALL}") == "2 0"


@pytest.mark.parametrize("words", [["play", "chicken"], ["solve", "rock-paper-scissors"]])
def test_a_disabled_compiler_is_named(words):
    done = subprocess.run(
        [sys.executable, "-m", "hannan", *words],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr.startswith("hannan: NUMBA_DISABLE_JIT is set")
