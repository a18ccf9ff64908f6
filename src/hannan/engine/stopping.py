"""Stopping the runs that have become stable, so that they cost nothing further.

A stopped run's row is swapped behind those that play on, and returns at the end.
"""

from __future__ import annotations

from typing import NamedTuple

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import ints_in
from hannan.numerics.memory import row_of


class Stopping(NamedTuple):
    """When a run stops. Such runs stay along the lanes.

    Attributes:
        patience: How many rounds no policy may change for.
        changes: The words of a row that hold a round in which some policy last changed.
        stable_at: The word for the round at which the run stopped.
        run: The word with the run's number.
    """

    patience: int
    changes: Ints
    stable_at: int
    run: int


@inline
def run_number(rows: Floats, row: int, stopping: Stopping) -> int:
    return ints_in(row_of(rows, row), stopping.run, 1)[0]


@inline
def _swap(rows: Floats, i: int, j: int) -> None:
    first, second = row_of(rows, i), row_of(rows, j)
    for word in range(len(first)):
        first[word], second[word] = second[word], first[word]


@inline
def set_aside_stable(rows: Floats, playing: int, stopping: Stopping, t: int) -> tuple[int, int]:
    """Move the runs that are stable at round `t` behind those that are `playing`.

    Returns how many play on, and the first round at which one of them could be stable.
    """
    soonest = 2**62
    for row in range(playing - 1, -1, -1):
        due = 0
        for word in stopping.changes:
            due = max(due, int(rows[row, word]) + stopping.patience)
        if due > t:
            soonest = min(soonest, due)
        else:
            rows[row, stopping.stable_at] = due
            playing -= 1
            _swap(rows, row, playing)
    return playing, soonest


@inline
def put_in_order(rows: Floats, stopping: Stopping, first_run: int) -> None:
    for row in range(len(rows)):
        while run_number(rows, row, stopping) != first_run + row:
            _swap(rows, row, run_number(rows, row, stopping) - first_run)
