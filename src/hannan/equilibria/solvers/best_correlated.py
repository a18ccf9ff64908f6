"""The correlated or coarse equilibrium of a table that is best for a linear objective."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.equilibria.search import Candidate, Search, cleaned, placed
from hannan.equilibria.solvers import decimals
from hannan.equilibria.solvers.capped_incentives import CAPPED_DOUBT, Solved, by_caps, shrunk
from hannan.equilibria.solvers.dominance import possible_cells
from hannan.equilibria.solvers.incentive_simplex import FLOAT_TOLERANCES, IncentiveSimplex
from hannan.equilibria.solvers.incentives import Incentives, incentives
from hannan.equilibria.spreads import forgiven
from hannan.games.finite.table import Game
from hannan.numerics.lp.work import Work
from hannan.numerics.outliers import Span, ordinary_span

# A basis is slower than Newton's method once it holds this share of the cells, within these limits.
_LARGE_SHARE, _LARGE_LIMITS = 0.33, (300, 1500)
_DUST = 1e-15  # a weight that is only rounding
_TINY = 1e-7  # a weight that matters only beside a huge payoff


def best_correlated(
    game: Game, coarse: bool, objective: Floats, rounding: float, tol: float, start: Floats | None
) -> Search:
    """Candidates that maximize `objective`, which has each profile's value up to `rounding`."""
    whole = Span(float(objective.min()), float(objective.max()))
    span = ordinary_span(objective, objective.shape, whole.size) or whole
    g = yield from incentives(game, coarse, tol)
    possible = yield from possible_cells(g)
    spread = max(span.spread, rounding / tol)
    worth = (objective.ravel() - span.low) / spread
    for found in best_worth(g, possible, worth, tol, start):
        if found is not None and found.limit is not None:
            found = found._replace(limit=span.low + spread * found.limit)
        yield found


def best_worth(
    g: Incentives, possible: Bools, worth: Floats, tol: float, start: Floats | None = None
) -> Search:
    """Likewise, for a worth whose ordinary values lie between 0 and 1."""
    goal = _Worth(g, possible, worth, tol)
    yield None
    stable = np.flatnonzero(g.regrets() == 0)
    yield None
    if len(stable):
        best_pure = placed(np.ones(1), stable[[worth[stable].argmax()]], g.cells)
        yield goal.offer(best_pure, "pure equilibrium")
    if start is not None:
        yield goal.offer(start.ravel(), "start")

    for found in goal.in_floats(by_newton=not g.has_huge_gains):
        # Beside huge payoffs, floats may find a tiny weight where no equilibrium has any.
        is_suspect = found is not None and g.has_huge_gains and _has_tiny_weights(found[0])
        yield None if found is None or is_suspect else goal.offer(*found)
    if not g.has_huge_gains:
        yield goal.forgiving()

    # Long decimals are exact, but quick only in a small game.
    if g.cells <= decimals.FEW_CELLS:
        yield from goal.in_decimals()
    yield from by_caps(g, goal) if g.has_huge_gains else goal.with_leeway()
    if decimals.FEW_CELLS < g.cells <= decimals.MOST_CELLS:
        yield from goal.in_decimals()


def _has_tiny_weights(weights: Floats) -> bool:
    return bool(((weights > 0) & (weights < _TINY)).any())


class _Offer(NamedTuple):
    weights: Floats
    gains: Floats
    method: str


class _Worth:
    """The objective, with the least bound on it so far and the distributions that come nearest."""

    def __init__(self, g: Incentives, possible: Bools, worth: Floats, tol: float) -> None:
        self._g, self._possible, self._worth, self._tol = g, possible, worth, tol
        self._limit = float(worth[possible].max())
        self._multipliers = np.zeros(g.deviations)
        self._kept: list[_Offer] = []

    def value(self, weights: Floats) -> tuple[float, float]:
        return float(self._worth @ weights), max(1.0, float(self.sizes() @ weights))

    def sizes(self) -> Floats:
        return np.abs(self._worth)

    def bound(self, multipliers: Floats) -> float:
        """No equilibrium is worth more than the best cell is, after it pays for its gains."""
        prices = self._worth - self._g.weighed_at_least(multipliers)
        limit = float(prices[self._possible].max())
        if limit < self._limit:
            self._limit, self._multipliers = limit, multipliers
        return self._limit

    def solve(self, capped: Incentives, factor: float, tol: float) -> Work[Solved | None]:
        goal = _Worth(capped, self._possible, shrunk(self._worth, factor), tol)
        for found in goal.in_floats(by_newton=True):
            yield None
            best = None if found is None else goal.offer(*found)
            if best is not None and best.estimate <= tol and best.doubt <= CAPPED_DOUBT:
                return Solved(best.play.ravel(), goal._multipliers, best.method)
        return None

    def in_floats(self, by_newton: bool) -> Iterator[tuple[Floats, str] | None]:
        """Distributions with their methods. The simplex gives way if it grows large, or fails."""
        simplex = IncentiveSimplex(self._g, self._worth, self._possible, FLOAT_TOLERANCES)
        largest = np.clip(_LARGE_SHARE * self._possible.sum(), *_LARGE_LIMITS)
        newton = self._by_newton() if by_newton else iter(())
        for vertex in simplex.vertices():
            yield None
            if vertex is not None:
                self.bound(vertex.multipliers)
                yield None
                yield cleaned(vertex.weights, _DUST), "simplex"
            if simplex.largest > largest:
                if not by_newton:
                    return
                yield from newton
        yield from newton

    def in_decimals(self) -> Search:
        for optimum in decimals.in_decimals(self._g, self._worth, self._possible):
            if optimum is not None:
                self._limit, self._multipliers = optimum.limit, np.zeros(self._g.deviations)
                yield self.offer(cleaned(optimum.weights), "simplex in long decimals")
            yield None

    def with_leeway(self) -> Search:
        """Equilibria to within the tolerance, which may be worth more than any exact one."""
        from hannan.equilibria.solvers.incentive_path import leeways

        for leeway in leeways(self._tol):
            for found in self._by_newton(leeway):
                if found is None:
                    yield None
                    continue
                offer = _Offer(found[0], self._g.times(found[0]), found[1])
                shortfall = self._limit - float(self._worth @ offer.weights)
                yield self._judged(offer)._replace(doubt=max(shortfall, 0.0))

    def _by_newton(self, leeway: float = 0.0) -> Iterator[tuple[Floats, str] | None]:
        from hannan.equilibria.solvers.incentive_path import fits_in_memory, path

        if not fits_in_memory(self._g, self._possible):
            return
        for step in path(self._g, self._possible, self._worth, leeway=leeway):
            if step is None:
                yield None
                continue
            self.bound(step.multipliers)
            if step.slackness < 10 * self._tol:  # it reads better without the dust
                yield cleaned(step.p, step.slackness**0.5 / len(step.p)), "interior point"
            yield step.p, "interior point"

    def offer(self, weights: Floats, method: str) -> Candidate:
        """The best of this distribution and those before it."""
        offers = [*self._kept, _Offer(weights, self._g.times(weights), method)]
        judged = list(map(self._judged, offers))
        places = range(len(offers))
        nearest = min(places, key=lambda i: judged[i].error)
        # An equilibrium that falls short now may yet be the best, once the bound has fallen.
        soundest = min(places, key=lambda i: (max(judged[i].estimate, self._tol), judged[i].doubt))
        self._kept = [offers[i] for i in sorted({nearest, soundest})]
        return judged[soundest]

    def forgiving(self) -> Candidate | None:
        """Once floats can do no better, a little too much worth is no fault."""
        for offer in self._kept:
            found = self._judged(offer)
            if (
                found.estimate <= self._tol
                and self._worth @ offer.weights >= self._limit - self._tol
            ):
                return found._replace(doubt=forgiven(found.doubt))
        return None

    def _judged(self, offer: _Offer) -> Candidate:
        value, scale = self.value(offer.weights)
        explained = float(self._multipliers @ np.maximum(offer.gains, 0))  # by its violations
        doubt = max(abs(self._limit - value), explained) / scale
        joint = offer.weights.reshape(self._g.shape)
        return Candidate(joint, offer.method, self._g.gap(offer.gains), doubt, self._limit)
