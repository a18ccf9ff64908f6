"""How code is compiled: every Numba setting lives here.

Three things rest on Numba's internals, and all only save time: the cache, doing without its
runtime, and optimizing helpers only once. With a Numba that lacks one, Hannan goes on without it.
"""

from __future__ import annotations

import contextlib
import logging
import types
from collections.abc import Callable
from typing import NoReturn, Protocol, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from hannan.base.errors import InputError
from hannan.base.sources import digest_behind

Function = TypeVar("Function", bound=Callable[..., object])

log = logging.getLogger("hannan.compiler")

try:
    from hannan.numerics import cache
except ImportError:
    cache = None  # type: ignore[assignment]


class CFunction(Protocol):
    """Compiled code that other compiled code can call."""

    address: int


def _runtime(wanted: bool) -> dict[str, object]:
    """The option that turns Numba's runtime on or off, if this Numba has it."""
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {"_nrt": wanted} if hasattr(CPUTargetOptions, "_nrt") else {}


# Without Numba's runtime, kernels cannot allocate and so never count references.
OPTIONS = {"error_model": "numpy", "fastmath": False, **_runtime(False)}


class _HelperCompiler(Compiler):
    """Leaves a helper's loops as they are written, for its caller to optimize.

    Optimized alone, a loop is unrolled for long vectors, and stays so where its length is known.
    """

    def define_pipelines(self) -> list[object]:
        with contextlib.suppress(AttributeError):  # a Numba with other internals optimizes it
            library = self.state.targetctx.codegen().create_library(
                self.state.func_id.func_qualname
            )
            library._optimize_final_module = lambda: None
            self.state.library = library
        return super().define_pipelines()


HELPER_OPTIONS = {
    **OPTIONS,
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _HelperCompiler,
}


def inline(function: Function) -> Function:
    """A helper that is compiled into its callers."""
    return register_jitable(**HELPER_OPTIONS)(function)


def view(function: Function) -> Function:
    """An inline helper that returns part of an array, which Numba allows only with its runtime."""
    return register_jitable(**HELPER_OPTIONS | _runtime(True))(function)


def compiled(function: Function) -> Function:
    """An entry point that Python calls: cached on disk, and free of the interpreter lock."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse)
    module, name = function.__module__, function.__qualname__
    compile_lazily = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)
    dispatcher = compile_lazily(specialized(function, name, module))
    if cache:
        cache.attach(dispatcher, module, name)
    return dispatcher


def c_function(function: Callable[..., object], signature: object) -> CFunction:
    """A `specialized` function with a C address, cached on disk."""
    require_jit()
    if cache:
        module, name = function.origin  # type: ignore[attr-defined]
        try:
            return cast(CFunction, cache.c_function(function, signature, OPTIONS, module, name))
        except (AttributeError, TypeError) as error:
            log.debug("%s cannot be cached with this Numba: %r", name, error)
    return numba.cfunc(signature, **OPTIONS)(function)


def specialized(function: Function, name: str, defined_in: str, /, **constants: object) -> Function:
    """A copy of `function` with some of its globals bound.

    Its `name` must be unique in the module `defined_in`, behind which all of its source lies.
    """
    scope = {**function.__globals__, **constants} if constants else function.__globals__
    copy = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__)
    # The linker knows compiled code by its name, so unlike code must not share one.
    copy.__qualname__ = f"{name}_{digest_behind(defined_in)}"
    copy.__doc__ = function.__doc__
    copy.origin = defined_in, name  # type: ignore[attr-defined]
    return cast(Function, copy)


def require_jit() -> None:
    if numba.config.DISABLE_JIT:
        _refuse()


def _refuse(*_: object, **__: object) -> NoReturn:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but Hannan's kernels run only when compiled: unset it"
    )


class _Announcer(event.Listener):
    """Logs each compilation, so that a front end can explain the pause."""

    def on_start(self, _: event.Event) -> None:
        log.info("compiling")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
