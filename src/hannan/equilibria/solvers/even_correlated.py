"""The correlated or coarse equilibrium of greatest entropy, which is unique."""

from __future__ import annotations

import math
from collections import deque

import numpy as np
from scipy.special import entr, logsumexp

from hannan.base.arrays import Bools, Floats
from hannan.base.limits import require_memory
from hannan.equilibria.search import Candidate, Search
from hannan.equilibria.solvers.best_correlated import best_worth
from hannan.equilibria.solvers.capped_incentives import CAPPED_DOUBT, Solved, by_caps
from hannan.equilibria.solvers.decimals import FEW_CELLS
from hannan.equilibria.solvers.dominance import possible_cells
from hannan.equilibria.solvers.incentive_path import BYTES_PER_ENTRY, leeways, path, violable
from hannan.equilibria.solvers.incentives import HUGE_GAIN, Incentives, incentives
from hannan.equilibria.spreads import NEAR_ENOUGH, forgiven
from hannan.games.finite.table import Game
from hannan.numerics.lp.work import Work

_MOST_KEPT = 200  # of the last steps, to be judged again by the last bound
_METHOD = "interior point"


def even_correlated(game: Game, coarse: bool, tol: float, start: Floats | None) -> Search:
    """Candidates, each with a proven bound on the entropy."""
    g = yield from incentives(game, coarse, tol)
    possible = yield from possible_cells(g)
    size = BYTES_PER_ENTRY * float(possible.sum()) * sum(g.shape)
    require_memory(size, "maximum entropy", "use fewer actions, or ask for any equilibrium")
    if g.has_huge_gains:
        threats = yield from _threats(g, possible)
        if g.cells <= FEW_CELLS:
            possible = yield from _without_false_threats(g, possible, threats)
        elif threats.any():
            yield from by_caps(g, _Entropy(g, possible))
    goal = _Entropy(g, possible)
    yield from goal.candidates(tol, None if start is None else start.ravel())
    for leeway in leeways(tol):
        yield from goal.candidates(tol, None, leeway)


class _Entropy:
    """The objective, with the least bound on it so far."""

    def __init__(self, g: Incentives, possible: Bools) -> None:
        self._g, self._possible = g, possible
        self._most = math.log(max(g.cells, 2))
        self._limit = math.log(possible.sum())
        self._multipliers = np.zeros(g.deviations)

    def value(self, weights: Floats) -> tuple[float, float]:
        return float(entr(weights).sum()), self._most

    def bound(self, multipliers: Floats) -> float:
        """No equilibrium has more entropy than log sum(exp(-G'y))."""
        limit = float(logsumexp(-self._g.weighed_at_least(multipliers)[self._possible]))
        if limit < self._limit:
            self._limit, self._multipliers = limit, multipliers
        return self._limit

    def sizes(self) -> Floats:
        return np.ones(self._g.cells)

    def solve(self, capped: Incentives, factor: float, tol: float) -> Work[Solved | None]:
        goal = _Entropy(capped, self._possible)
        for found in goal._along_path(None):
            yield None
            if found is not None and found.estimate <= tol and found.doubt <= CAPPED_DOUBT:
                return Solved(found.play.ravel(), goal._multipliers, _METHOD)
        return None

    def _along_path(self, start: Floats | None, leeway: float = 0.0) -> Search:
        g = self._g
        for step in path(g, self._possible, None, start, leeway):
            if step is None:
                yield None
                continue
            limit, gap = self.bound(step.multipliers), g.gap(g.times(step.p))
            # Entropy above the limit comes of violations, however small they are.
            doubt = abs(self._shortfall(step.p))
            yield Candidate(step.p.reshape(g.shape), _METHOD, gap, doubt, limit)

    def candidates(self, tol: float, start: Floats | None, leeway: float = 0.0) -> Search:
        g = self._g
        near: deque[Candidate] = deque(maxlen=_MOST_KEPT)
        for found in self._along_path(start, leeway):
            if found is not None and found.estimate <= (NEAR_ENOUGH if g.has_huge_gains else tol):
                near.append(found)
            yield found

        # Floats can do no better. Too much entropy is no fault in what is an equilibrium to
        # within the tolerance, nor beside huge payoffs is a little too little.
        for found in sorted(near, key=lambda found: abs(self._shortfall(found.play))):
            shortfall = self._shortfall(found.play)
            doubt = forgiven(abs(shortfall)) if g.has_huge_gains else max(shortfall, 0.0)
            yield found._replace(estimate=0.0, doubt=doubt, limit=self._limit)

    def _shortfall(self, weights: Floats) -> float:
        return (self._limit - float(entr(weights).sum())) / self._most


def _threats(g: Incentives, possible: Bools) -> Work[Bools]:
    """The cells in which a deviation that is tempting elsewhere is hugely costly."""
    cells = np.flatnonzero(possible)
    matrix, _ = yield from violable(g, cells)
    threats = np.zeros(g.cells, bool)
    threats[cells[matrix.indices[matrix.data < -HUGE_GAIN]]] = True
    return threats


def _without_false_threats(g: Incentives, possible: Bools, threats: Bools) -> Work[Bools]:
    """Drop the threats that no equilibrium plays.

    A weight on one of them that is too small for floats to rule out would deter a deviation.
    """
    while threats.any():
        for found in best_worth(g, possible, threats.astype(float), 1e-9):
            yield None
            if found is not None and found.error <= 1e-9:
                break
        else:
            break
        played = found.play.ravel() > 0
        if not (played & threats).any():
            return possible & ~threats
        threats = threats & ~played
    return possible
