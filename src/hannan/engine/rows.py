"""Making the runs' first rows, and checking the strategies in them."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.engine.layout import RowLayout
from hannan.engine.plan import GRADIENT
from hannan.numerics.compiler import compiled
from hannan.numerics.memory import aligned
from hannan.numerics.streams import root_key, splitmix


@compiled
def _begin(
    rows: Ints,
    first: Ints,
    root: int,
    run: int,
    draw_keys: int,
    own_keys: int,
    counts: tuple[int, int],
) -> None:
    players, seats = counts
    for number in range(len(rows)):
        row = rows[number]
        key = splitmix(root, number + 1)
        for i in range(len(first)):
            row[i] = first[i]
        row[run] = number
        for i in range(players):
            row[draw_keys + i] = splitmix(key, 2 * i + 1)
        for i in range(seats):
            row[own_keys + i] = splitmix(key, 2 * i + 2)


def first_rows(layout: RowLayout, runs: int, seed: int) -> Floats:
    """A row for each run before its first round, with its number and the keys of its streams."""
    rows = aligned(runs, layout.width)
    starts = layout.starts
    places = starts["run"], starts["draw keys"], starts["own keys"]
    counts = len(layout.plan.stage.sizes), len(layout.plan.seats)
    _begin(rows.view(np.int64), layout.first_row.view(np.int64), root_key(seed), *places, counts)
    return rows


@compiled
def _first_invalid(rows: Floats, start: int, starts: Ints, sizes: Ints, finite_game: bool) -> int:
    """The first player whose vector is not finite, or is no distribution; -1 if there is none."""
    for player in range(len(starts)):
        first = start + starts[player]
        for row in rows:
            mass, least = 0.0, 0.0
            for entry in row[first : first + sizes[player]]:
                mass, least = mass + entry, min(least, entry)
            is_distribution = abs(mass - 1.0) < 1e-6 and least >= 0.0
            if not (is_distribution if finite_game else abs(mass) < np.inf):
                return player
    return -1


def check_strategies(layout: RowLayout, rows: Floats, rounds: int) -> None:
    """A user's kernel may leave something that is not a strategy."""
    plan = layout.plan
    start = layout.starts["strategies"]
    finite_game = plan.feedback != GRADIENT and bool(plan.seats)
    player = _first_invalid(rows, start, layout.vector_starts, plan.stage.sizes, finite_game)
    if player >= 0:
        raise InputError(
            f"the learner at index {player} has no valid strategy after round {rounds}: "
            "its kernel must write a distribution to step.strategy"
        )
