"""A primal-dual interior-point method for linear objectives and for entropy.

    minimize  cost . p + evenness * sum(p log p - p)   subject to   A p <= limits  and  p >= 0

Its start need not be feasible, and the constraints need no interior, which equilibria rarely have.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from hannan.base.arrays import Floats
from hannan.numerics.lp.work import Work

_MOST_STEPS = 150
_EAGERNESS = 0.99  # the share of the way to the boundary that a step goes

NewtonSolver = Callable[[Floats, Floats, float], Work[tuple[Floats, Floats]]]


class Constraints(Protocol):
    """The matrix A."""

    def times(self, p: Floats) -> Floats:
        """A p."""

    def weighed(self, multipliers: Floats) -> Floats:
        """A'y."""

    def newton(self, stiff: Floats, soft: Floats) -> Work[NewtonSolver | None]:
        """What solves  stiff dp + A'dy = a  and  A dp - soft dy = b,  given (a, b, accuracy)."""


class Iterate(NamedTuple):
    """A point on the way. `slackness` is its duality gap, once it is feasible."""

    p: Floats
    multipliers: Floats
    slackness: float


def barrier_path(
    a: Constraints, limits: Floats, cost: Floats, evenness: float, start: tuple[Floats, Floats]
) -> Iterator[Iterate | None]:
    """Mehrotra's predictor-corrector steps from positive weights and slacks, until they stall."""
    n = len(cost)
    # The weights and slacks pair off, entry by entry, with the reduced costs and multipliers.
    primal = np.concatenate(start)
    dual = start[0].mean() / primal
    for _ in range(_MOST_STEPS):
        p, slacks, reduced, multipliers = primal[:n], primal[n:], dual[:n], dual[n:]
        products = primal * dual
        slackness = float(products.sum())
        yield Iterate(p, multipliers, slackness)

        price_miss = cost + evenness * np.log(p) + a.weighed(multipliers) - reduced
        load_miss = a.times(p) + slacks - limits
        solve = yield from a.newton((reduced + evenness) / p, slacks / multipliers)
        if solve is None:
            return
        wanted = -products
        for eagerness, accuracy in (1.0, 3e-2), (_EAGERNESS, 1e-3):
            sides = wanted[:n] / p - price_miss, -load_miss - wanted[n:] / multipliers
            dp, dy = yield from solve(*sides, accuracy)
            d_primal = np.concatenate([dp, (wanted[n:] - slacks * dy) / multipliers])
            d_dual = np.concatenate([(wanted[:n] - reduced * dp) / p, dy])
            primal_step = min(1.0, eagerness * _reach(primal, d_primal))
            dual_step = min(1.0, eagerness * _reach(dual, d_dual))
            if evenness:
                primal_step = dual_step = min(primal_step, dual_step)
            next_primal, next_dual = primal + primal_step * d_primal, dual + dual_step * d_dual
            shrinkage = min(1.0, float((next_primal * next_dual).sum()) / slackness)
            wanted = shrinkage**3 * slackness / len(primal) - products - d_primal * d_dual
        primal, dual = next_primal, next_dual
        if not all(x.min() > 1e-100 and x.max() < 1e100 for x in (primal, dual)):
            return


def _reach(x: Floats, dx: Floats) -> float:
    """How far `x` can go along `dx` and stay positive."""
    return 1 / max(float((-dx / x).max()), 1e-9)
