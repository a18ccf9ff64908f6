"""Moving a block of runs across the lanes for play, and back to be read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, row_of


class Crossing(NamedTuple):
    """Word `along[i]` of a run's row goes to pack `across[i]` of a row of eight runs.

    Attributes:
        width: The packs in such a row.
        room: Where one thread keeps those rows.
    """

    along: Ints
    across: Ints
    width: int
    room: Floats


@inline
def _lane_start(crossing: Crossing, run: int) -> int:
    return run // WIDTH * crossing.width * WIDTH + run % WIDTH


@inline
def lay_across(rows: Floats, crossing: Crossing) -> int:
    """Copy the runs into the crossing's room, and return how many rows they take there."""
    height = (len(rows) + WIDTH - 1) // WIDTH
    for run in range(height * WIDTH):
        row = row_of(rows, min(run, len(rows) - 1))  # spare lanes repeat the last run
        start = _lane_start(crossing, run)
        for i in range(len(crossing.along)):
            there = np.uint64(start + WIDTH * crossing.across[i])
            crossing.room[there] = row[np.uint64(crossing.along[i])]
    return height


@inline
def lay_along(rows: Floats, crossing: Crossing) -> None:
    for run in range(len(rows)):
        row, start = row_of(rows, run), _lane_start(crossing, run)
        for i in range(len(crossing.along)):
            there = np.uint64(start + WIDTH * crossing.across[i])
            row[np.uint64(crossing.along[i])] = crossing.room[there]
