"""How code is compiled and cached: every Numba setting lives here."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import logging
import types
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from hannan.base.sources import sources_behind

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime, kernels cannot allocate and so never count references.
OPTIONS = {"error_model": "numpy", "fastmath": False, "_nrt": False}
log = logging.getLogger("hannan.compiler")


def inline(function: Function) -> Function:
    """A helper that is compiled into its callers."""
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def view(function: Function) -> Function:
    """An inline helper that returns part of an array, which Numba allows only with its runtime."""
    options = {**OPTIONS, "_nrt": True}
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **options)(function)


def compiled(function: Function) -> Function:
    """An entry point that Python calls: cached on disk, and free of the interpreter lock."""
    function = specialized(function, function.__qualname__, function.__module__)
    return _cached(numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function), function)


def c_function(function: Any, signature: Any) -> Any:
    """A function with a C address, cached on disk."""
    made = _cached(CFunc(function, (signature.args, signature.return_type), {}, OPTIONS), function)
    made.compile()
    return made


class _Cache(FunctionCache):
    """Loads code without setting up Numba's compiler, which would double a short command's time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _cached(made: Any, function: Any) -> Any:
    with contextlib.suppress(RuntimeError):  # no folder is writable
        made._cache = _Cache(function)
    return made


def specialized(function: Any, name: str, defined_in: str, **constants: Any) -> Any:
    """A copy of `function` with some of its globals bound, and a cache file of its own.

    Numba watches only the file that defines a function, and names the cache after the function.
    That name has a digest of the module `defined_in` and of all that it imports, so no upgrade
    can meet stale code.
    """
    scope = {**function.__globals__, **constants} if constants else function.__globals__
    copy = types.FunctionType(function.__code__, scope, function.__name__)
    copy.__qualname__, copy.__doc__ = f"{name}_{_digest(defined_in)}", function.__doc__
    return copy


@functools.cache
def _digest(module: str) -> str:
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for source in sources_behind(module):
        digest.update(source)
    return digest.hexdigest()[:12]


class _Announcer(event.Listener):
    """Logs each compilation, so that a front end can explain the pause."""

    def on_start(self, _: Any) -> None:
        log.info("compiling")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
