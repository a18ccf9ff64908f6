"""Kernels: the pieces of a round, compiled apart and joined by address.

Every kernel has one C signature, so any of them can follow any other and no pairing compiles:

    kernel(jobs, count, rows, stride, height, round) -> 1, or 0 if it failed

`jobs` is the address of `count` records that say where things are, and have the length `n` of
the longest vector. `rows` is the address of `height` rows of memory, `stride` bytes apart. A row
holds one run or copy, or eight of them across the lanes. The kernel does each job in each row.
"""

from __future__ import annotations

import ctypes
import importlib
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import NDArray

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.numerics.compiler import CFunction, c_function, inline, require_jit, specialized
from hannan.numerics.lanes import LONGEST_ACROSS, packs_at
from hannan.numerics.memory import WIDTH, WORD, address, floats_at, viewer

Job = Any  # one record, whose fields Numba reads as attributes
Jobs = NDArray[np.void]
UNBOUND: Any = None  # a global name that each copy of a template binds anew
Body = Callable[..., None]

_SIGNATURE = numba.int64(*[numba.int64] * 6)
_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 6)


def job_type(*whole: str, reals: tuple[str, ...] = ()) -> np.dtype[np.void]:
    """The type of a job, with the named int64 and float64 fields."""
    return np.dtype([(name, "i8") for name in whole] + [(name, "f8") for name in reals], align=True)


# The functions below are templates.
jobs_at: Callable[[int, int], Jobs] = UNBOUND
unpack: Callable[[Job, int, Floats, int], object] = UNBOUND
body: Body = UNBOUND
do: Body = UNBOUND


def _along(jobs: int, count: int, rows: int, stride: int, height: int, t: int) -> int:
    for job in jobs_at(jobs, count):
        for row in range(height):
            n, memory = job.n, floats_at(rows + row * stride, stride // WORD)
            # In each branch the compiler knows how many packs `n` takes, and drops their loops.
            if 0 < n <= WIDTH:  # noqa: SIM114
                do(job, n, memory, t)
            elif WIDTH < n <= 2 * WIDTH:
                do(job, n, memory, t)
            else:
                do(job, n, memory, t)
    return 1


def _across(jobs: int, count: int, rows: int, stride: int, height: int, t: int) -> int:
    for job in jobs_at(jobs, count):
        for row in range(height):
            n, memory = job.n, packs_at(rows + row * stride, stride // (WORD * WIDTH))
            # With the shortest lengths known to the compiler, it unrolls every loop.
            if n == 2:
                do(job, 2, memory, t)
            elif n == 3:
                do(job, 3, memory, t)
            else:
                do(job, max(1, min(n, LONGEST_ACROSS)), memory, t)
    return 1


def _unpacked(job: Job, n: int, memory: Floats, t: int) -> None:
    body(unpack(job, n, memory, t))


def _guarded(jobs: int, count: int, rows: int, stride: int, height: int, t: int) -> int:
    try:
        body(jobs, count, rows, stride, height, t)
    except Exception:
        return 0
    return 1


def is_built_in(function: Body) -> bool:
    """Whether a function is Hannan's own, and so is trusted and cached."""
    return (function.__module__ or "").startswith("hannan.") and not function.__closure__


class Kernel:
    """Compiles `body(job, n, memory, round)`, or `body(unpack(job, n, memory, round))`, when asked.

    Args:
        any_layout: Whether the body also compiles for rows that lie across the lanes.
        bound: Values for the global names that `unpack` leaves open.
        variant: What tells this kernel's cache from those with other `bound` values.
    """

    def __init__(
        self,
        body: Body,
        job: np.dtype[np.void],
        unpack: Callable[..., object] | None = None,
        any_layout: bool = False,
        bound: Mapping[str, object] | None = None,
        variant: str = "",
    ) -> None:
        self.body: Body = getattr(body, "py_func", body)
        self.__wrapped__ = self.body
        self.job, self.unpack, self.any_layout = job, unpack, any_layout
        self._bound, self._variant = bound or {}, variant
        self.built_in = is_built_in(self.body)

    @property
    def error(self) -> BaseException:
        """Why a call failed."""
        return InputError(
            f"the compiled function {self.body.__name__} raised an error: "
            "check that its indices are in range"
        )

    def address(self, across: bool = False) -> int:
        return (self._across if across else self._along).address

    @cached_property
    def _along(self) -> CFunction:
        return self._compile(_along)

    @cached_property
    def _across(self) -> CFunction:
        return self._compile(_across)

    def _compile(self, loop: Callable[..., int]) -> CFunction:
        require_jit()
        module = str(self.body.__module__)
        name = (
            f"{module.removeprefix('hannan.')}.{self.body.__name__}{self._variant}{loop.__name__}"
        )
        # Others' code may allocate and has its indices checked. It is not cached, since nothing
        # tells when what it calls has changed.
        wrap = inline if self.built_in else numba.njit(error_model="numpy", boundscheck=True)
        do = wrap(self.body)
        if self.unpack:
            unpack = inline(specialized(self.unpack, f"{name}.unpack", module, **self._bound))
            do = wrap(specialized(_unpacked, f"{name}.unpacked", module, body=do, unpack=unpack))
        loop = specialized(loop, name, module, jobs_at=viewer(numba.from_dtype(self.job)), do=do)
        if self.built_in:
            return c_function(loop, _SIGNATURE)
        try:
            guarded = specialized(_guarded, f"{name}.guarded", module, body=wrap(loop))
            return numba.cfunc(_SIGNATURE)(guarded)
        except NumbaError as error:
            raise compile_error(self.body.__name__, error) from None

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return by_name(self, self.body) or (Kernel, (self.body, self.job, self.unpack))

    def __deepcopy__(self, _: object) -> Kernel:
        return self


def by_name(
    decorated: object, function: Body
) -> tuple[Callable[..., object], tuple[object, ...]] | None:
    """How to pickle a decorated function by reference, if it is Hannan's own.

    A user's goes by value, as another process may have an older copy of its module.
    """
    module, name = function.__module__, function.__name__
    if is_built_in(function) and _named(module, name) is decorated:
        return _named, (module, name)
    return None


def _named(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name, None)


def compile_error(name: str, error: Exception) -> InputError:
    """Numba's long report as a line."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()]
    reasons = [line for line in lines if line and "Failed in" not in line]
    place = next((line for line in lines if line.startswith("File ")), "")
    return InputError(f"Numba cannot compile {name}: {reasons[0][:120]} ({place.rstrip(':')})")


def run(kernel: Kernel | Callback, jobs: Jobs, rows: Floats, t: int = 1) -> None:
    """From Python, do the jobs once in each row of a matrix."""
    places = address(jobs), len(jobs), address(rows), rows.strides[0], len(rows)
    if not _C_FUNCTION(kernel.address())(*places, t):
        raise kernel.error


def words_at(start: int, size: int) -> Floats:
    """From Python, the float64 vector at an address."""
    return np.frombuffer(memoryview((ctypes.c_char * (size * WORD)).from_address(start)))


class Callback:
    """A Python function `(job, address of a row, round)` with a kernel's signature."""

    built_in = any_layout = False

    def __init__(self, body: Callable[[Job, int, int], None], job: np.dtype[np.void]) -> None:
        self.body, self.job = body, job
        self.error: BaseException = RuntimeError()
        self._function = _C_FUNCTION(self._loop)

    def address(self, across: bool = False) -> int:
        return int(ctypes.cast(self._function, ctypes.c_void_p).value or 0)

    def _loop(self, jobs: int, count: int, rows: int, stride: int, height: int, t: int) -> int:
        try:
            for job in words_at(jobs, count * self.job.itemsize // WORD).view(self.job):
                for row in range(height):
                    self.body(job, rows + row * stride, t)
        except BaseException as error:  # it cannot cross the C call, so it is kept
            self.error = error
            return 0
        return 1

    def __reduce__(self) -> tuple[type[Callback], tuple[object, ...]]:
        return Callback, (self.body, self.job)
