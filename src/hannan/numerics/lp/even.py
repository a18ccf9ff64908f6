"""The minimax strategies of greatest entropy, on arrays alone.

One exact solution shows which actions may be played, and in most games that it is the only one.
Otherwise each player's entropy is maximized over those actions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.numerics.lp.matrix import (
    SMALL,
    Matrix,
    Pair,
    Solution,
    by_simplex,
    first_sets,
    gap_of,
    grow,
    polished,
)
from hannan.numerics.lp.work import Work, finished

_EXACT = 1e-13  # a gap that is only rounding, as a share of the payoffs in play
_CLOSE = 1e-11  # likewise, how far behind an action may seem and yet be tied
_ROUNDING = 2 * float(np.finfo(float).eps)
_LEAST_WEIGHT = 1e-9  # that is surely not a rounded zero


class Even(NamedTuple):
    """The most even minimax strategies, with their evidence.

    Attributes:
        strategies: The row player's and the column player's. Unplayed actions have exactly 0.
        gap: What both together gain by deviating, as a share of the payoff range.
        entropy: Of both strategies together, in nats.
        bound: No minimax strategies have more entropy than this.
    """

    strategies: Pair
    gap: float
    entropy: float
    bound: float
    method: str


def most_even(table: Floats, start: Pair | None = None, tol: float = 1e-9) -> Even:
    """Solve a finite float64 matrix, whose row player maximizes. The caller judges the evidence.

    Args:
        start: The strategies of a similar table, which speed up a large one.
        tol: The most by which payoffs may differ and be tied, as a share of their range.
    """
    matrix = Matrix(table, float(table.min()), float(table.max()))
    if matrix.cells <= SMALL:
        found = finished(by_simplex(matrix.block(), _EXACT, None))
    else:
        sets, found = first_sets(matrix, start, _EXACT)
        for better in grow(matrix, sets, found.strategies, _EXACT, by_simplex, lambda *_: True):
            found = better or found
            if found.is_corner and found.gap <= _EXACT:
                break
    return finished(evened(matrix, found, tol))


def evened(matrix: Matrix, found: Solution, tol: float) -> Work[Even]:
    """From any nearly exact solution to the most even one."""
    supports = [np.flatnonzero(p) for p in found.strategies]
    y = found.strategies[1]
    stakes = float((np.abs(matrix.block(*supports)) @ y[supports[1]]).max())
    if found.gap > _EXACT * stakes or not found.is_corner:
        found = yield from polished(matrix, found)
    payoffs = matrix.payoffs(found.strategies)
    gap = max(gap_of(payoffs), 0.0)
    rounding = min(_ROUNDING * (1 + matrix.offset), tol / 8)
    # Only best responses to the other's optimal mixture can have weight.
    margin = _CLOSE * stakes + 4 * rounding + 100 * gap
    tied = [
        np.flatnonzero((paid >= paid.max() - margin) | (p > 0))
        for p, paid in zip(found.strategies, payoffs, strict=True)
    ]
    weights = np.concatenate([p[own] for p, own in zip(found.strategies, tied, strict=True)])
    if found.is_corner and len(tied[0]) == len(tied[1]) and weights.min() > _LEAST_WEIGHT:
        entropy = 0.0 - float(weights @ np.log(weights))
        return Even(found.strategies, gap, entropy, entropy, found.method)

    from hannan.numerics.lp.entropy import most_entropy

    # The value is known only within a bracket. Asking each player for its easy end, less what the
    # payoffs' own rounding may cost her, loses no optimal strategy.
    leeway = min(_ROUNDING * (stakes + matrix.offset), rounding)
    floor, ceiling = -float(payoffs[1].max()) - leeway, float(payoffs[0].max()) + leeway
    noise = rounding + leeway + gap
    row_threats = _threats(matrix, 0, tied[0], floor, noise)
    rows = yield from most_entropy(row_threats, found.strategies[0][tied[0]])
    column_threats = _threats(matrix, 1, tied[1], ceiling, noise)
    columns = rows
    if not _are_alike(row_threats, column_threats, noise):  # they are, in a symmetric game
        columns = yield from most_entropy(column_threats, found.strategies[1][tied[1]])
    strategies = matrix.widened((rows.p, columns.p), tied)
    gap = gap_of(matrix.payoffs(strategies))
    entropy, bound = rows.entropy + columns.entropy, rows.bound + columns.bound
    return Even(strategies, gap, entropy, max(bound, entropy), "interior point")


def _threats(matrix: Matrix, player: int, actions: Ints, value: float, noise: float) -> Floats:
    """How much more than the value each of the rival's actions gets against each of these."""
    require_memory(48.0 * len(actions) * matrix.shape[1 - player], "maximum entropy")
    threats = matrix.block(columns=actions) - value if player else value - matrix.block(actions).T
    threats[np.abs(threats) <= noise] = 0.0
    return threats


def _are_alike(first: Floats, second: Floats, noise: float) -> bool:
    return first.shape == second.shape and bool(np.abs(first - second).max() <= 2 * noise)
