"""The correlated or coarse equilibrium of a table that is best for a linear objective."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.equilibria.search import Candidate, Search, cleaned, placed
from hannan.equilibria.solvers import decimals
from hannan.equilibria.solvers.dominance import possible_cells
from hannan.equilibria.solvers.incentive_simplex import FLOAT_TOLERANCES, IncentiveSimplex
from hannan.equilibria.solvers.incentives import Incentives, incentives
from hannan.equilibria.spreads import forgiven
from hannan.games.finite.table import Game
from hannan.numerics.outliers import Span, ordinary_span

# A basis is slower than Newton's method once it holds this share of the cells, within these limits.
_LARGE_SHARE, _LARGE_LIMITS = 0.33, (300, 1500)
_DUST = 1e-15  # a weight that is only rounding
_TINY = 1e-7  # a weight that matters only beside a huge payoff


def best_correlated(
    game: Game, coarse: bool, objective: Floats, tol: float, start: Floats | None
) -> Search:
    """Candidates that maximize `objective`, which has a value for each profile."""
    whole = Span(float(objective.min()), float(objective.max()))
    span = ordinary_span(objective, objective.shape, whole.size) or whole
    g = yield from incentives(game, coarse, tol)
    possible = yield from possible_cells(g)
    worth = (objective.ravel() - span.low) / span.spread
    for found in best_worth(g, possible, worth, tol, start):
        if found is not None and found.limit is not None:
            found = found._replace(limit=span.low + span.spread * found.limit)
        yield found


def best_worth(
    g: Incentives, possible: Bools, worth: Floats, tol: float, start: Floats | None = None
) -> Search:
    """Likewise, for a worth whose ordinary values lie between 0 and 1."""
    record = _Record(g, possible, worth, tol)
    yield None
    stable = np.flatnonzero(g.regrets() == 0)
    if len(stable):
        best_pure = placed(np.ones(1), stable[[worth[stable].argmax()]], g.cells)
        yield record.offer(best_pure, "pure equilibrium")
    if start is not None:
        yield record.offer(start.ravel(), "start")

    # Beside huge payoffs, floats take a tiny weight that no equilibrium has for one that some do.
    suspects = []
    for found in _in_floats(g, possible, worth, record):
        if found is not None and g.has_huge_gains and _has_tiny_weights(found[0]):
            suspects = [found]
            yield None
        else:
            yield None if found is None else record.offer(*found)
    if not g.has_huge_gains:
        yield record.forgiving()
    if g.cells <= decimals.MOST_CELLS:
        for optimum in decimals.in_decimals(g, worth, possible):
            if optimum is not None:
                record.limit, record.multipliers = optimum.limit, None
                yield record.offer(cleaned(optimum.weights), "simplex in long decimals")
            yield None
    for found in suspects:
        yield record.offer(*found)
    if g.has_huge_gains:
        yield record.forgiving()


def _has_tiny_weights(weights: Floats) -> bool:
    return bool(((weights > 0) & (weights < _TINY)).any())


def _in_floats(
    g: Incentives, possible: Bools, worth: Floats, record: _Record
) -> Iterator[tuple[Floats, str] | None]:
    """Distributions and their methods. The simplex gives way if it grows large, or if it fails."""
    simplex = IncentiveSimplex(g, worth, possible, FLOAT_TOLERANCES)
    largest = np.clip(_LARGE_SHARE * possible.sum(), *_LARGE_LIMITS)
    gave_way = False
    for vertex in simplex.vertices():
        yield None
        if vertex is not None:
            record.bound_by(vertex.multipliers)
            yield None
            yield cleaned(vertex.weights, _DUST), "simplex"
        if simplex.largest > largest and not gave_way:
            gave_way = True
            yield from _by_newton(g, possible, worth, record)
    if not gave_way and not g.has_huge_gains:
        yield from _by_newton(g, possible, worth, record)


def _by_newton(
    g: Incentives, possible: Bools, worth: Floats, record: _Record
) -> Iterator[tuple[Floats, str] | None]:
    from hannan.equilibria.solvers.incentive_path import fits_in_memory, path

    if not fits_in_memory(g, possible):
        return
    for step in path(g, possible, worth):
        if step is None:
            yield None
            continue
        record.bound_by(step.multipliers)
        if step.slackness < 10 * record.tol:  # it reads better without the dust
            yield cleaned(step.p, step.slackness**0.5 / len(step.p)), "interior point"
        yield step.p, "interior point"


class _Record:
    """The least bound so far, and the distribution that comes nearest to it."""

    def __init__(self, g: Incentives, possible: Bools, worth: Floats, tol: float) -> None:
        self._g, self._possible, self._worth = g, possible, worth
        self.tol = tol
        self.limit = float(worth[possible].max())
        self.multipliers: Floats | None = None
        self._kept: list[tuple[Floats, Floats, str]] = []

    def bound_by(self, multipliers: Floats) -> None:
        """No equilibrium is worth more than the best cell is, after it pays for its gains."""
        prices = self._worth - self._g.weighed_at_least(multipliers)
        limit = float(prices[self._possible].max())
        if limit < self.limit:
            self.limit, self.multipliers = limit, multipliers

    def offer(self, weights: Floats, method: str) -> Candidate:
        """The best of this distribution and those before it."""
        offers = [*self._kept, (weights, self._g.times(weights), method)]
        judged = [self._judged(*offer) for offer in offers]
        # An equilibrium that falls short now may yet be the best, once the bound has fallen.
        nearest = min(range(len(offers)), key=lambda i: judged[i].error)
        soundest = min(
            range(len(offers)), key=lambda i: (max(judged[i].estimate, self.tol), judged[i].doubt)
        )
        self._kept = [offers[i] for i in {nearest, soundest}]
        return judged[nearest if judged[nearest].error <= self.tol else soundest]

    def forgiving(self) -> Candidate:
        """The nearest, once floats can do no better.

        A little too much worth is no fault, nor beside huge payoffs is a little too little.
        """
        found = min((self._judged(*offer) for offer in self._kept), key=lambda found: found.error)
        if self._g.has_huge_gains:
            return found._replace(estimate=forgiven(found.estimate), doubt=forgiven(found.doubt))
        if self._worth @ found.play.ravel() >= self.limit - self.tol:
            return found._replace(doubt=forgiven(found.doubt))
        return found

    def _judged(self, weights: Floats, gains: Floats, method: str) -> Candidate:
        doubt = abs(self.limit - float(self._worth @ weights))
        if self.multipliers is not None:  # violations may explain this much of its worth
            doubt = max(doubt, float(self.multipliers @ np.maximum(gains, 0)))
        at_stake = max(1.0, float(np.abs(self._worth) @ weights))
        joint = weights.reshape(self._g.shape)
        return Candidate(joint, method, self._g.gap(gains), doubt / at_stake, self.limit)
