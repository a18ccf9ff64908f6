"""Optimal correlated equilibria beside huge payoffs, in games too large for long decimals.

As a huge payoff grows, the optimum settles: the weights and multipliers that meet it shrink in
proportion, and all else stays. So it is capped at a size that floats can handle, and the answer
is carried over. Two caps that agree show that it has settled, where no multipliers prove it.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from hannan.base.arrays import Floats
from hannan.equilibria.search import Candidate, Search, cleaned
from hannan.equilibria.solvers.incentives import HUGE_GAIN, Incentives
from hannan.equilibria.spreads import forgiven
from hannan.numerics.lp.work import Work

CAPPED_DOUBT = 1e-7  # to which a capped optimum is proven
_LEEWAY = 1e-4  # a gap of this over the cap is too small to pay for a threat
_CAPS = 1e6, 1e7, 1e8, 1e9, 1e10


class Solved(NamedTuple):
    weights: Floats
    multipliers: Floats
    method: str


class Goal(Protocol):
    """An objective over the cells of the user's game."""

    def solve(self, capped: Incentives, factor: float, tol: float) -> Work[Solved | None]:
        """The optimum to a gap of `tol`, for constraints and an objective that are `shrunk`."""

    def value(self, weights: Floats) -> tuple[float, float]:
        """The objective, and the size against which its error counts."""

    def bound(self, multipliers: Floats) -> float:
        """The least bound that these multipliers, or any before them, prove."""

    def sizes(self) -> Floats:
        """The objective's magnitude in each cell."""


def shrunk(values: Floats, factor: float) -> Floats:
    """Huge values times a factor, so that they keep their ratios, while they stay huge."""
    sizes = np.abs(values)
    return np.sign(values) * np.clip(sizes * factor, np.minimum(sizes, HUGE_GAIN), None)


def by_caps(g: Incentives, goal: Goal) -> Search:
    """Candidates from ever higher caps."""
    # A weight that only threatens a huge loss may stay as it is, as it then deters all the more.
    sizes = np.maximum(goal.sizes(), g.greatest_gains()).clip(min=1)
    last_value = None
    for cap in _CAPS:
        factor = min(1.0, cap / sizes.max())
        capped = g.with_tables([shrunk(table, factor) for table in g.tables])
        solved = yield from goal.solve(capped, factor, _LEEWAY / cap)
        if solved is None:
            continue
        tiny, shrinkage = cap**-0.5, shrunk(sizes, factor) / sizes
        weights = cleaned(solved.weights * np.where(solved.weights < tiny, shrinkage, 1.0))
        # Tiny multipliers may shrink too. Or all may grow, if the objective itself is huge.
        y = solved.multipliers
        limit = min(map(goal.bound, (y, np.where(y < tiny, y * factor, y), y / factor)))

        value, scale = goal.value(weights)
        doubt = abs(limit - value)
        if last_value is not None:  # each cap leaves a tenth of the error of the last
            doubt = min(doubt, abs(value - last_value) / 9)
        last_value = value
        gap = g.gap(g.times(weights))
        joint = weights.reshape(g.shape)
        yield Candidate(joint, solved.method, forgiven(gap), forgiven(doubt / scale), limit)
        if factor == 1:
            return
