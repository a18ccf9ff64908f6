"""The compiled loop, which plays a block of runs at a time through every round."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lanes import ints_in
from hannan.numerics.memory import WIDTH, WORD, address_of, call, row_of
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


class Crossing(NamedTuple):
    """How runs are moved across the lanes: word `along[i]` of a row goes to pack `across[i]`.

    Attributes:
        width: The packs in a row of eight runs; 0 if the runs stay along the lanes.
    """

    along: Ints
    across: Ints
    width: int


class Stopping(NamedTuple):
    """When a run stops early. Such runs stay along the lanes.

    Attributes:
        patience: How many rounds no policy may change for; 0 if runs never stop.
        changes: The words of a row that hold a round in which some policy last changed.
        stable_at: The word for the round at which the run stopped.
        run: The word with the run's number.
    """

    patience: int
    changes: Ints
    stable_at: int
    run: int


@inline
def run_phases(table: Ints, rows: int, stride: int, height: int, t: int) -> int:
    """Returns the address of the kernel that failed, or 0."""
    for i in range(0, len(table), 3):
        if not call(table[i], table[i + 1], table[i + 2], rows, stride, height, t):
            return table[i]
    return 0


@inline
def _lay_across(rows: Floats, crossing: Crossing, room: Floats) -> int:
    """Copy the runs into `room`, eight to a row, and return how many rows they take."""
    height = (len(rows) + WIDTH - 1) // WIDTH
    for run in range(height * WIDTH):
        row = row_of(rows, min(run, len(rows) - 1))  # spare lanes repeat the last run
        first = run // WIDTH * crossing.width * WIDTH + run % WIDTH
        for i in range(len(crossing.along)):
            room[np.uint64(first + WIDTH * crossing.across[i])] = row[np.uint64(crossing.along[i])]
    return height


@inline
def _lay_along(rows: Floats, crossing: Crossing, room: Floats) -> None:
    for run in range(len(rows)):
        row, first = row_of(rows, run), run // WIDTH * crossing.width * WIDTH + run % WIDTH
        for i in range(len(crossing.along)):
            row[np.uint64(crossing.along[i])] = room[np.uint64(first + WIDTH * crossing.across[i])]


@inline
def _swap(rows: Floats, i: int, j: int) -> None:
    for word in range(rows.shape[1]):
        rows[i, word], rows[j, word] = rows[j, word], rows[i, word]


@inline
def _set_aside_stable(rows: Floats, playing: int, stopping: Stopping, t: int) -> tuple[int, int]:
    """Move the runs that are stable at round `t` behind those that are `playing`.

    Returns how many play on, and the first round at which one of them could be stable.
    """
    soonest = 2**62
    for run in range(playing - 1, -1, -1):
        due = 0
        for word in stopping.changes:
            due = max(due, int(rows[run, word]) + stopping.patience)
        if due > t:
            soonest = min(soonest, due)
        else:
            rows[run, stopping.stable_at] = due
            playing -= 1
            _swap(rows, run, playing)
    return playing, soonest


@inline
def _place_of(rows: Floats, row: int, stopping: Stopping, first_run: int) -> int:
    """Where in its block a row belongs."""
    if not stopping.patience:
        return row
    return ints_in(row_of(rows, row), stopping.run, 1)[0] - first_run


@inline
def _play_block(
    course: Course,
    rows: Floats,
    tallies: Floats,
    crossing: Crossing,
    stopping: Stopping,
    room: Floats,
    status: Ints,
) -> None:
    played, stride, height = address_of(rows), WORD * rows.shape[1], len(rows)
    if crossing.width:
        played, stride = address_of(room), WORD * WIDTH * crossing.width
        height = _lay_across(rows, crossing, room)
    t, playing, check_at = course.start, len(rows), course.marks[-1]
    first_run = _place_of(rows, 0, stopping, 0)
    if stopping.patience:
        playing, check_at = _set_aside_stable(rows, playing, stopping, t)
    for mark in range(len(course.marks)):
        while playing and t < course.marks[mark]:
            stretch = min(course.marks[mark], check_at) - t
            for _ in range(stretch):
                t += 1
                status[DONE] += len(rows)
                status[FAILED] = run_phases(
                    course.each_round, played, stride, min(height, playing), t
                )
                if status[FAILED] or status[STOP]:
                    return
            for run in range(playing):
                rows[run, course.tally] += stretch
            if stopping.patience:
                playing, check_at = _set_aside_stable(rows, playing, stopping, t)
        if crossing.width:
            _lay_along(rows, crossing, room)
        run_phases(course.each_mark, address_of(rows), WORD * rows.shape[1], len(rows), t)
        for row in range(len(rows)):
            copy(
                tallies[_place_of(rows, row, stopping, first_run), mark], rows[row, course.tally :]
            )
    status[DONE] += len(rows) * (course.marks[-1] - t)
    for row in range(len(rows)):
        while _place_of(rows, row, stopping, first_run) != row:
            _swap(rows, row, _place_of(rows, row, stopping, first_run))


@compiled
def play_rows(
    course: Course,
    rows: Floats,
    tallies: Floats,
    crossing: Crossing,
    stopping: Stopping,
    room: Floats,
    status: Ints,
) -> None:
    """Play each row, and fill its (marks, words) `tallies`."""
    for first in range(0, len(rows), course.block):
        block = slice(first, first + course.block)
        _play_block(course, rows[block], tallies[block], crossing, stopping, room, status)
        if status[FAILED] or status[STOP]:
            return
