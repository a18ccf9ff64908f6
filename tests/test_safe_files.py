"""No command replaces its own input, loses another's work, or leaves a draft behind."""

import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import hannan as hn
from hannan.base import locks
from hannan.base.paths import replacing

FORECASTS = "date,a,b,y\n2027-01-01,1,2,1\n2027-01-02,1,2,\n"
needs_full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")


def hannan(*words, **options):
    """Without writing bytecode, which a limit on the size of files would leave truncated."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([sys.executable, "-B", "-m", "hannan", *map(str, words)], **options)


@pytest.mark.parametrize("alias", ["in.csv", "~/in.csv", "sub/../in.csv", "soft.csv", "hard.csv"])
@pytest.mark.parametrize(
    "words",
    [
        "convert ~/in.csv",
        "solve in.csv --save",
        "solve chicken --warm-start in.csv --save",
        "play in.csv --checkpoint",
        "audit chicken in.csv --output",
        "replay in.csv --output",
        "aggregate ~/in.csv --target y --output",
        "aggregate in.csv --target y --state",
    ],
)
def test_no_command_replaces_its_input(words, alias, cli, file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = file("1,0\n0,1\n", "in.csv")
    os.mkdir("sub")
    os.symlink("in.csv", "soft.csv")
    os.link("in.csv", "hard.csv")
    assert "would overwrite" in cli(*words.split(), alias, status=2)
    assert path.read_text() == "1,0\n0,1\n"


def test_new_outputs_must_differ_by_more_than_case(cli, tmp_path):
    outputs = "--checkpoint", tmp_path / "A.csv", "--output", tmp_path / "a.csv"
    assert "would overwrite" in cli("play", "chicken", *outputs, status=2)


def test_odd_paths_get_a_message_or_work(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink("loop.nfg", "loop.nfg")
    assert "not a regular file" in cli("convert", "chicken", "loop.nfg", status=2)
    assert "empty" in cli("play", "chicken", "--output", "", status=2)
    for name in "~nobody-at-all", "é" * 120:
        cli("play", "chicken", "--rounds", 10, "--checkpoint", name)
        assert hn.load(name).rounds == 10


def test_an_option_given_twice_is_refused(cli, capsys):
    with pytest.raises(SystemExit):
        cli("play", "chicken", "--rounds", 10, "--rounds", 20)
    assert "--rounds: given twice" in capsys.readouterr().err


def test_a_state_in_use_is_refused_by_any_name(cli, file, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE", 0.01)
    os.symlink(state := tmp_path / "state", link := tmp_path / "link")
    command = "aggregate", file(FORECASTS), "--target", "y", "--state", link
    with locks.locked(state), ThreadPoolExecutor() as other:
        assert "in use" in other.submit(cli, *command, status=2).result()
        with pytest.raises(hn.InputError, match="in use"):
            other.submit(hn.play_with_checkpoint, link, "chicken").result()
    cli(*command)


@needs_full_disk
def test_a_state_waits_for_its_forecast_to_be_printed(cli, file, tmp_path):
    command = "aggregate", file(FORECASTS), "--target", "y", "--state", tmp_path / "state"
    with open("/dev/full", "w") as full:
        done = hannan(*command, stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space" in done.stderr and not (tmp_path / "state").exists()
    assert len(cli(*command, "--json")["predictions"]) == 2


@pytest.mark.parametrize("name", ["game.nfg", "game.npz", "game.csv", "game.xlsx", "game.parquet"])
def test_a_failed_write_leaves_the_old_file(name, file, tmp_path):
    path = file("old", name)
    done = hannan(
        *("convert", "random:shape=[40,40]", path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    assert done.stderr.startswith("hannan: cannot write") and done.stderr.count("\n") == 1
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", [name])


def test_a_dead_writers_draft_is_cleared_and_a_live_ones_is_kept(tmp_path):
    path = tmp_path / "run.hannan"
    die = "with replacing(sys.argv[1]) as draft, replacing(draft): os._exit(0)"
    script = f"import os, sys\nfrom hannan.base.paths import replacing\n{die}"
    subprocess.run([sys.executable, "-c", script, path], check=True)
    assert list(tmp_path.glob(".*.part*"))
    with replacing(path) as slow:
        slow.write_text("slow")
        with replacing(path) as quick:
            quick.write_text("quick")
    assert (path.read_text(), os.listdir(tmp_path)) == ("slow", [path.name])
