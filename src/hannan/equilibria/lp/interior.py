"""A matrix game by the interior-point method: maximize sum(y) subject to B y <= 1.

B is the matrix, moved and scaled so that its value lies between 1 and 2.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hannan.base.arrays import Floats
from hannan.equilibria.lp.normal_equations import NormalEquations
from hannan.numerics.lp.barrier import Constraints, barrier_path
from hannan.numerics.lp.matrix import Solution

_STALLED = 1e-15  # a duality gap that is all rounding
_PATIENCE, _LATE = 2, 1e-5  # steps without gain, below a gap, that show rounding has won


def value_bracket(payoffs: Floats | sparse.csr_array) -> tuple[float, float]:
    """The least that the value can be, and how much more, as uniform play shows."""
    m, n = payoffs.shape
    low, high = (np.full(m, 1 / m) @ payoffs).min(), (payoffs @ np.full(n, 1 / n)).max()
    return float(low), float(max(high - low, 1e-12))


def interior_solutions(
    b: Constraints, shape: tuple[int, int], unit: float
) -> Iterator[Solution | None]:
    """The best mixtures after each step. `unit` is what 1 in B is worth in the game."""
    m, n = shape
    start = np.full(n, 1 / (3 * n)), np.ones(m)
    best_x, best_y = np.full(m, 1 / m), np.full(n, 1 / n)
    floor, ceiling, idle = -np.inf, np.inf, 0
    for iterate in barrier_path(b, np.ones(m), np.full(n, -1.0), 0.0, start):
        if iterate is None:
            yield None
            continue
        # Each player's guarantee stands alone, and rounding may spoil them at different steps.
        x, y = iterate.multipliers / iterate.multipliers.sum(), iterate.p / iterate.p.sum()
        least, most = float(b.weighed(x).min()), float(b.times(y).max())
        idle = 0 if least > floor or most < ceiling else idle + 1
        if least > floor:
            best_x, floor = x, least
        if most < ceiling:
            best_y, ceiling = y, most
        yield Solution((best_x, best_y), unit * (ceiling - floor), "interior point")
        if iterate.slackness < _STALLED or (idle >= _PATIENCE and ceiling - floor < _LATE):
            return


def dense_solutions(block: Floats) -> Iterator[Solution | None]:
    low, room = value_bracket(block)
    b = block - (low - room)
    b /= room
    yield None
    yield from interior_solutions(NormalEquations(b), (b.shape[0], b.shape[1]), room)
