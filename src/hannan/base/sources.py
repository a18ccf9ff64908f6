"""Hannan's own source text, from which caches tell whether they are stale."""

from __future__ import annotations

import functools
import re
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (hannan[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def sources_behind(module: str) -> list[bytes]:
    """The source of one of Hannan's modules, and of all those that it imports, in a fixed order."""
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += _imported_by(name)
    return [_source(name) for name in sorted(found)]


@functools.cache
def _source(module: str) -> bytes:
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.is_file() else b""


@functools.cache
def _imported_by(module: str) -> list[str]:
    modules = []
    for parent, names in _IMPORT.findall(_source(module)):
        if _source(parent.decode()):
            modules.append(parent.decode())
        else:  # a package, whose modules are the names imported
            modules += [f"{parent.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    return modules
