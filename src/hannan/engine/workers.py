"""Sharing runs out among threads, while the caller's stays free for progress and Ctrl-C."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import numba
import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine.crossing import Crossing
from hannan.engine.layout import RowLayout
from hannan.engine.loop import DONE, FAILED, STOP, Course, play_rows
from hannan.engine.round import PhaseList
from hannan.engine.stopping import Stopping
from hannan.numerics.memory import WIDTH, WORD, aligned

Progress = Callable[[float], object]

_CACHE_BYTES = 2**19
_FIRST_CACHE_BYTES = 2**15
_MOST_ROWS = 16  # in a block; more overlap no better in the processor
_QUICK = 10**6  # words of memory times rounds, under which a thread costs more than it saves
_TASKS_PER_THREAD = 8


class Work(NamedTuple):
    """The phases to play from round `start` to the last of the marks."""

    each_round: PhaseList
    each_mark: PhaseList
    start: int
    marks: Ints


def crossing_between(kept: RowLayout, played: RowLayout) -> Crossing | None:
    """None if runs are played as they are kept. Each thread gives it a room of its own."""
    if not played.across:
        return None
    return Crossing(kept.carried, played.carried, played.width, room=np.zeros(0))


def advance(
    work: Work,
    rows: Floats,
    tally: slice,
    crossing: Crossing | None = None,
    stopping: Stopping | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Play each row, and return its tally at each mark."""
    each_round, each_mark, start, marks = work
    runs, rounds = len(rows), int(marks[-1]) - start
    quick = each_round.built_in and rows.size * rounds < _QUICK
    if quick or each_round.calls_python:
        threads = 1
    threads = min(runs, threads or numba.config.NUMBA_NUM_THREADS)
    block = _block(rows, crossing, -(-runs // threads))
    course = Course(each_round.table, each_mark.table, start, marks, tally.start, block)
    tallies = np.empty((runs, len(marks), tally.stop - tally.start))

    def play(share: slice, status: Ints) -> None:
        own = crossing._replace(room=aligned(block * crossing.width)) if crossing else None
        play_rows(course, rows[share], tallies[share], own, stopping, status)

    if quick:
        statuses = np.zeros((1, 3), np.int64)
        play(slice(None), statuses[0])
    else:
        size = block * -(-runs // (block * threads * _TASKS_PER_THREAD))
        shares = [slice(first, first + size) for first in range(0, runs, size)]
        statuses = _share_out(play, shares, threads, progress, runs * rounds)
    for failed in statuses[:, FAILED].tolist():
        if failed:
            raise each_round.error_of(failed)
    return tallies


def _block(rows: Floats, crossing: Crossing | None, runs_per_thread: int) -> int:
    """Runs in one block overlap in the processor, so long as their rows fit its cache."""
    if crossing is None:
        return max(1, min(_MOST_ROWS, _CACHE_BYTES // rows.strides[0], runs_per_thread))
    fitting = _FIRST_CACHE_BYTES // (WORD * WIDTH * crossing.width)
    return WIDTH * max(1, min(_MOST_ROWS, fitting, -(-runs_per_thread // WIDTH)))


def _share_out(
    play: Callable[[slice, Ints], None],
    shares: list[slice],
    threads: int,
    progress: Progress | None,
    work: int,
) -> Ints:
    """Returns each share's status."""
    statuses = aligned(len(shares), 2 * WIDTH).view(np.int64)  # no two share a cache line

    def task(share: slice, status: Ints) -> None:
        play(share, status)
        if status[FAILED]:
            statuses[:, STOP] = True

    play(slice(0), statuses[0])  # no rows, so it only compiles: here, where Ctrl-C can interrupt
    with ThreadPoolExecutor(threads) as pool:
        try:
            tasks = [pool.submit(task, *pair) for pair in zip(shares, statuses, strict=True)]
            while wait(tasks, timeout=0.1).not_done:
                if progress:
                    progress(statuses[:, DONE].sum() / work)
        finally:
            statuses[:, STOP] = True
    for finished in tasks:
        finished.result()
    return statuses
