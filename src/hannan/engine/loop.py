"""The loop itself. A round is a list of phases, and a phase is a kernel with its jobs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numba
import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.kernel import Callback, Kernel
from hannan.numerics.memory import WIDTH, WORD, address_of, aligned, call, floats_at
from hannan.numerics.vectors import copy

Phase = tuple[Kernel | Callback, Any]
Progress = Callable[[float], Any]

_STOP, _DONE, _FAILED = range(3)
_CACHE_BYTES, _MOST_LANES = 2**19, 16
_QUICK = 10**6  # words of memory times rounds, under which a thread costs more than it saves


def phase_table(phases: Sequence[Phase]) -> Ints:
    """Three numbers for each phase: its kernel, its jobs and their count."""
    rows = [(kernel.address, jobs.ctypes.data, len(jobs)) for kernel, jobs in phases]
    return np.array(rows, np.int64).ravel()


@inline
def run_phases(table: Ints, rows: int, stride: int, lanes: int, t: int) -> int:
    """Returns the address of the kernel that failed, or 0."""
    for i in range(0, len(table), 3):
        if not call(table[i], table[i + 1], table[i + 2], rows, stride, lanes, t):
            return table[i]
    return 0


@compiled
def _advance(
    each_round: Ints,
    each_mark: Ints,
    memory: Floats,
    history: Floats,
    marks: Ints,
    start: int,
    tally: int,
    lanes: int,
    status: Ints,
) -> None:
    stride = WORD * memory.shape[1]
    for first in range(0, len(memory), lanes):
        rows, block, t = address_of(memory) + first * stride, min(lanes, len(memory) - first), start
        for mark in range(len(marks)):
            while t < marks[mark]:
                t += 1
                status[_DONE] += block
                status[_FAILED] = run_phases(each_round, rows, stride, block, t)
                if status[_FAILED] or status[_STOP]:
                    return
            run_phases(each_mark, rows, stride, block, t)
            size = history.shape[2]
            for lane in range(block):
                place = address_of(history) + WORD * size * ((first + lane) * len(marks) + mark)
                copy(
                    floats_at(place, size),
                    floats_at(rows + lane * stride + WORD * tally, size),
                )


def advance(
    each_round: Sequence[Phase],
    each_mark: Sequence[Phase],
    memory: Floats,
    tally: slice,
    start: int,
    marks: Ints,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Play each row of `memory` from round `start` to the last mark.

    Returns (rows, marks, ...) copies of each row's `tally`. Workers do the playing, so this thread
    stays free to show progress and to hear Ctrl-C.
    """
    runs, tables = len(memory), (phase_table(each_round), phase_table(each_mark))
    threads = min(runs, threads or numba.config.NUMBA_NUM_THREADS)
    ours = all(getattr(kernel, "built_in", False) for kernel, _ in each_round)
    quick = ours and memory.size * int(marks[-1] - start) < _QUICK
    if quick or any(isinstance(kernel, Callback) for kernel, _ in each_round):
        threads = 1
    # Runs in one block overlap in the processor, so long as their rows fit its cache.
    lanes = max(1, min(_MOST_LANES, _CACHE_BYTES // memory.strides[0], -(-runs // threads)))
    share = runs if quick else lanes * -(-runs // (lanes * threads * 8))
    history = np.empty((runs, len(marks), tally.stop - tally.start))
    statuses = aligned(-(-runs // share), 2 * WIDTH).view(np.int64)

    def play(task: int, status: Ints) -> None:
        rows = slice(task * share, (task + 1) * share)
        _advance(*tables, memory[rows], history[rows], marks, start, tally.start, lanes, status)
        if status[_FAILED]:
            statuses[:, _STOP] = True

    def report() -> None:
        if progress:
            progress(statuses[:, _DONE].sum() / runs / max(1, marks[-1] - start))

    # A task without rows only compiles: here, where Ctrl-C can interrupt.
    play(0 if quick else len(statuses), statuses[0])
    if not quick:
        _share_out(play, statuses, threads, report)
    for kernel, _ in each_round:
        if kernel.address in statuses[:, _FAILED]:
            raise kernel.error
    return history


def _share_out(play: Any, statuses: Ints, threads: int, report: Callable[[], None]) -> None:
    with ThreadPoolExecutor(threads) as pool:
        try:
            tasks = [pool.submit(play, *task) for task in enumerate(statuses)]
            while wait(tasks, timeout=0.1).not_done:
                report()
        finally:
            statuses[:, _STOP] = True
    for task in tasks:
        task.result()


def marks_between(start: int, stop: int) -> Ints:
    """The log-spaced rounds after `start` at which history is kept, and then `stop`."""
    return np.append(MARKS[(start < MARKS) & (stop > MARKS)], stop)


MARKS = np.array(sorted({round(10 ** (k / 8)) for k in range(8 * 15 + 1)}))
