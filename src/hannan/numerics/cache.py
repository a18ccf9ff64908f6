"""Compiled code on disk. Whatever is wrong with it costs a compilation and nothing else.

Numba's own cache watches only the file that defines a function, runs damaged code, and numbers
its entries in an index, where processes that start together can take one number. Here each entry
is a file with a checksum, whose name tells all that the code depends on:

    module-function-release-variant.nbc

The release is a digest of the source and of Numba's version; entries of other releases are
cleared. The variant is a digest of the argument types, the processor and the settings.

All that Hannan takes from the internals of Numba's cache is in this file.
"""

from __future__ import annotations

import functools
import hashlib
import logging
import os
import pickle
import sys
import time
import zlib
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from hannan.base.sources import PACKAGE, digest_behind, has_source

log = logging.getLogger("hannan.compiler")

_SETTINGS = "BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT"
_CHECKSUM_BYTES = 4
_ABANDONED = 60  # seconds, after which a draft's writer must have died


def attach(dispatcher: Any, module: str, name: str) -> None:
    """Cache a Numba function that is made from the source behind `module`."""
    if has_source(module):
        dispatcher._cache = _Cache(module, name)


def c_function(
    function: object, signature: Any, options: dict[str, object], module: str, name: str
) -> object:
    """As `numba.cfunc`, which compiles before a cache can be attached."""
    made = CFunc(function, (signature.args, signature.return_type), {}, options)
    attach(made, module, name)
    made.compile()
    return made


class _Cache(NullCache):
    """The entries of one function. Numba calls these methods."""

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def load_overload(self, signature: object, context: Any) -> CompileResult | None:
        try:
            entry = self._path(signature, context).read_bytes()
            checksum, content = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
            if checksum != _checksum(content):
                return None
            saved_signature, code = pickle.loads(content)
            if saved_signature != signature:  # unlike types may print alike
                return None
            # Only the runtime: setting up the whole compiler would double a short command's time.
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *code)
        except Exception as error:
            log.debug("%s was not loaded from the cache: %r", self._name, error)
            return None

    def save_overload(self, signature: object, result: CompileResult) -> None:
        try:
            if result.library.has_dynamic_globals:
                log.warning("%s is not cached, as it holds this process's addresses", self._name)
                return
            _clear_old_entries()
            content = dumps((signature, result._reduce()))
            _write(self._path(signature, result.target_context), _checksum(content) + content)
        except Exception as error:
            log.debug("%s was not saved in the cache: %r", self._name, error)

    def _path(self, signature: object, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        libraries = sys.implementation.cache_tag, np.__version__, llvmlite.__version__
        variant = _digest(self._name, signature, processor, settings, libraries)
        function = self._name.rpartition(".")[2]
        return _folder() / f"{self._module}-{function}-{_release(self._module)}-{variant}.nbc"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _release(module: str) -> str:
    return _digest(digest_behind(module), numba.__version__)


@functools.cache
def _folder() -> Path:
    """Where Numba would cache this file's code, which is a folder for this installation alone."""
    return Path(numba.njit(cache=True)(_checksum).stats.cache_path)


def _write(path: Path, entry: bytes) -> None:
    """Lighter than `replacing`: with a checksum, an entry needs no flush and no lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(4).hex()}.nbd")
    try:
        draft.write_bytes(entry)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@functools.cache
def _clear_old_entries() -> None:
    """Once in a process, and only in one that has had to compile."""
    for path in {*_folder().glob("*.nb[cdi]*"), *PACKAGE.glob("**/__pycache__/*.nb[cdi]*")}:
        try:
            if _is_old(path):
                path.unlink()
        except OSError as error:
            log.debug("%s was not cleared from the cache: %r", path.name, error)


def _is_old(path: Path) -> bool:
    if path.suffix == ".nbd":
        return time.time() - path.stat().st_mtime > _ABANDONED
    match path.stem.split("-"):
        case [module, _, release, _]:
            return release != _release(module)
        case _:
            return True
