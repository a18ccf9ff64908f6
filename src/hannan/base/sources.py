"""Hannan's own source text, from which caches tell whether they are stale."""

from __future__ import annotations

import functools
import hashlib
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^(?:from|import) (hannan[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
_STARTED = time.time()


@functools.cache
def digest_behind(module: str) -> str:
    """Changes with the source of one of Hannan's modules, or of any that it imports at its top."""
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += _imported_by(name)
    return _digest(_source(name) for name in sorted(found))


@functools.cache
def package_digest() -> str:
    """Changes with any of Hannan's source."""
    return _digest(_read(path) for path in sorted(PACKAGE.rglob("*.py")))


def has_source(module: str) -> bool:
    return module.startswith("hannan.") and bool(_source(module))


def _digest(sources: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        digest.update(source)
    return digest.hexdigest()[:12]


def _read(path: Path) -> bytes:
    try:
        source, changed = path.read_bytes(), path.stat().st_ctime
    except OSError:
        return b""
    if _STARTED < changed <= time.time():
        # This process may be running the text from before, so it must match no other process.
        return source + os.urandom(8)
    return source


@functools.cache
def _source(module: str) -> bytes:
    """Empty for a package, and for a name that is no module."""
    return _read(PACKAGE.parent / f"{module.replace('.', '/')}.py")


@functools.cache
def _imported_by(module: str) -> list[str]:
    modules = []
    for parent, names in _IMPORT.findall(_source(module)):
        if _source(parent.decode()):
            modules.append(parent.decode())
        else:  # a package, whose modules are the names imported
            modules += [f"{parent.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    return modules
