"""The compiled loop, which plays a block of runs at a time through every round."""

from __future__ import annotations

from typing import NamedTuple

from hannan.base.arrays import Floats, Ints
from hannan.engine.crossing import Crossing, lay_across, lay_along
from hannan.engine.stopping import Stopping, put_in_order, run_number, set_aside_stable
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lanes import matrix_in
from hannan.numerics.memory import WIDTH, WORD, address_of, call, floats_at, part, row_of
from hannan.numerics.vectors import copy

STOP, DONE, FAILED = range(3)  # in a task's status: told to stop, rounds played, the failed kernel


class Course(NamedTuple):
    """What every run is to do.

    Attributes:
        each_round: The table of a round's phases.
        each_mark: The table of the phases that come before the tally is copied.
        start: How many rounds have been played.
        marks: The rounds at which to copy the tally. Play stops at the last.
        tally: The word at which the tally starts, with the count of rounds scored.
        block: How many runs to play side by side.
    """

    each_round: Ints
    each_mark: Ints
    start: int
    marks: Ints
    tally: int
    block: int


@inline
def run_phases(table: Ints, rows: int, stride: int, height: int, t: int) -> int:
    """Returns the address of the kernel that failed, or 0."""
    for i in range(0, len(table), 3):
        if not call(table[i], table[i + 1], table[i + 2], rows, stride, height, t):
            return table[i]
    return 0


@compiled
def play_rows(
    course: Course,
    memory: Floats,
    tallies: Floats,
    crossing: Crossing | None,
    stopping: Stopping | None,
    status: Ints,
) -> None:
    """Play each row of `memory`, and fill its (marks, words) `tallies`.

    Numba compiles no branch on a `crossing` or `stopping` that is None.
    """
    marks, width, words = course.marks, memory.shape[1], tallies.shape[2]
    for first in range(0, len(memory), course.block):
        runs = min(course.block, len(memory) - first)
        rows = matrix_in(row_of(memory, first), 0, runs, width)
        played, stride, height = address_of(rows), WORD * width, runs
        t, playing, check_at = course.start, runs, marks[-1]
        if crossing is not None:
            played, stride = address_of(crossing.room), WORD * WIDTH * crossing.width
            height = lay_across(rows, crossing)
        if stopping is not None:
            first_run = run_number(rows, 0, stopping)
            playing, check_at = set_aside_stable(rows, playing, stopping, t)
        for mark in range(len(marks)):
            while playing and t < marks[mark]:
                stretch = min(marks[mark], check_at) - t
                for _ in range(stretch):
                    t += 1
                    status[DONE] += runs
                    failed = run_phases(course.each_round, played, stride, min(height, playing), t)
                    if failed or status[STOP]:
                        status[FAILED] = failed
                        return
                for row in range(playing):
                    row_of(rows, row)[course.tally] += stretch
                if stopping is not None:
                    playing, check_at = set_aside_stable(rows, playing, stopping, t)
            if crossing is not None:
                lay_along(rows, crossing)
            run_phases(course.each_mark, address_of(rows), WORD * width, runs, t)
            for row in range(runs):
                run = row if stopping is None else run_number(rows, row, stopping) - first_run
                kept = address_of(tallies) + WORD * words * ((first + run) * len(marks) + mark)
                copy(floats_at(kept, words), part(row_of(rows, row), course.tally, words))
        if stopping is not None:
            status[DONE] += runs * (marks[-1] - t)
            put_in_order(rows, stopping, first_run)
