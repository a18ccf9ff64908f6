"""Kernels: the pieces of a round, compiled apart and joined by address.

Every kernel has one C signature, so any of them can follow any other and no pairing compiles:

    kernel(jobs, count, rows, stride, lanes, round) -> 1, or 0 if it failed

`jobs` is the address of `count` records that say where things are, and have the
length `n` of the longest vector. `rows` is the address of
`lanes` rows of memory, `stride` bytes apart; a row usually holds one run. The kernel does each
job in each row.
"""

from __future__ import annotations

import ctypes
import importlib
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError

from hannan.base.errors import InputError
from hannan.numerics.compiler import c_function, inline, specialized
from hannan.numerics.memory import WIDTH, WORD, viewer

_SIGNATURE = numba.int64(*[numba.int64] * 6)
_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 6)


def record(*whole: str, reals: tuple[str, ...] = ()) -> np.dtype[Any]:
    """The type of a job, with the named int64 and float64 fields."""
    return np.dtype([(name, "i8") for name in whole] + [(name, "f8") for name in reals], align=True)


# Bound anew for each kernel.
jobs_at: Any = None
unpack: Any = None
body: Any = None
do: Any = None


def _loop(jobs: int, count: int, rows: int, stride: int, lanes: int, t: int) -> int:
    for job in jobs_at(jobs, count):
        for lane in range(lanes):
            # In each branch the compiler knows how many packs `n` takes, and drops their loops.
            n, row = job.n, rows + lane * stride
            if 0 < n <= WIDTH:  # noqa: SIM114
                do(job, row, t)
            elif WIDTH < n <= 2 * WIDTH:
                do(job, row, t)
            else:
                do(job, row, t)
    return 1


def _unpacked(job: Any, row: int, t: int) -> None:
    body(unpack(job, row, t))


def _guarded_loop(jobs: int, count: int, rows: int, stride: int, lanes: int, t: int) -> int:
    try:
        body(jobs, count, rows, stride, lanes, t)
    except Exception:
        return 0
    return 1


class Kernel:
    """Compiles `body(job, row, round)`, or `body(unpack(job, row, round))`, on first use."""

    def __init__(self, body: Any, unpack: Any, job: np.dtype[Any]) -> None:
        self.body, self.unpack, self.job = getattr(body, "py_func", body), unpack, job
        self.built_in = (body.__module__ or "").startswith("hannan.") and not self.body.__closure__

    @property
    def error(self) -> BaseException:
        """Why a call failed."""
        return InputError(
            f"the compiled function {self.body.__name__} raised an error: "
            "check that its indices are in range"
        )

    @property
    def address(self) -> int:
        return int(self.function.address)

    @cached_property
    def function(self) -> Any:
        module = str(self.body.__module__)
        name = f"{module.removeprefix('hannan.')}.{self.body.__name__}"
        # Others' code may allocate and has its indices checked. It is not cached, since nothing
        # tells when what it calls has changed.
        wrap: Any = inline if self.built_in else numba.njit(error_model="numpy", boundscheck=True)
        do = wrap(self.body)
        if self.unpack:
            do = wrap(
                specialized(_unpacked, f"{name}.unpacked", module, body=do, unpack=self.unpack)
            )
        loop = specialized(_loop, name, module, jobs_at=viewer(numba.from_dtype(self.job)), do=do)
        if self.built_in:
            return c_function(loop, _SIGNATURE)
        try:
            guarded = specialized(_guarded_loop, f"{name}.guarded", module, body=wrap(loop))
            return numba.cfunc(_SIGNATURE)(guarded)
        except NumbaError as error:
            raise compile_error(self.body.__name__, error) from None

    def __reduce__(self) -> Any:
        module, name = self.body.__module__, self.body.__name__
        if module != "__main__" and _named(module, name) is self:
            return _named, (module, name)
        return Kernel, (self.body, self.unpack, self.job)

    def __deepcopy__(self, _: Any) -> Kernel:
        return self


def _named(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name, None)


def compile_error(name: str, error: Exception) -> InputError:
    """Numba's long report as a line."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()]
    reasons = [line for line in lines if line and "Failed in" not in line]
    place = next((line for line in lines if line.startswith("File ")), "")
    return InputError(f"Numba cannot compile {name}: {reasons[0][:120]} ({place.rstrip(':')})")


def run(kernel: Kernel | Callback, jobs: Any, rows: Any, t: int = 1) -> None:
    """From Python, do the jobs once in each row of a matrix."""
    places = jobs.ctypes.data, len(jobs), rows.ctypes.data, rows.strides[0], len(rows)
    if not _C_FUNCTION(kernel.address)(*places, t):
        raise kernel.error


def words_at(address: int, size: int) -> Any:
    """From Python, the float64 vector at an address."""
    memory: Any = (ctypes.c_char * (size * WORD)).from_address(address)
    return np.frombuffer(memory)


class Callback:
    """A Python function `(job, row, round)` with a kernel's signature. Its error is kept."""

    def __init__(self, body: Callable[[Any, int, int], None], job: np.dtype[Any]) -> None:
        self.body, self.job = body, job
        self.error: BaseException = RuntimeError()
        self._function = _C_FUNCTION(self._loop)
        self.address = int(ctypes.cast(self._function, ctypes.c_void_p).value or 0)

    def _loop(self, jobs: int, count: int, rows: int, stride: int, lanes: int, t: int) -> int:
        try:
            for job in words_at(jobs, count * self.job.itemsize // WORD).view(self.job):
                for lane in range(lanes):
                    self.body(job, rows + lane * stride, t)
        except BaseException as error:
            self.error = error
            return 0
        return 1

    def __reduce__(self) -> Any:
        return Callback, (self.body, self.job)
