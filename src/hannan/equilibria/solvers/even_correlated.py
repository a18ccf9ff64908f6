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
from hannan.equilibria.solvers.dominance import possible_cells
from hannan.equilibria.solvers.incentive_path import BYTES_PER_ENTRY, path, violable
from hannan.equilibria.solvers.incentives import HUGE_GAIN, Incentives, incentives
from hannan.equilibria.spreads import NEAR_ENOUGH, forgiven
from hannan.games.finite.table import Game
from hannan.numerics.lp.work import Work

_MOST_KEPT = 200  # of the last steps, to be judged again by the last bound


def even_correlated(game: Game, coarse: bool, tol: float, start: Floats | None) -> Search:
    """Candidates, each with the bound that its multipliers y prove: log sum(exp(-G'y))."""
    g = yield from incentives(game, coarse, tol)
    possible = yield from possible_cells(g)
    size = BYTES_PER_ENTRY * float(possible.sum()) * sum(g.shape)
    require_memory(size, "maximum entropy", "use fewer actions, or ask for any equilibrium")
    if g.has_huge_gains:
        possible = yield from _without_false_threats(g, possible)

    most_entropy = math.log(max(g.cells, 2))
    limit = math.log(possible.sum())
    near: deque[Candidate] = deque(maxlen=_MOST_KEPT)
    for step in path(g, possible, None, None if start is None else start.ravel()):
        if step is None:
            yield None
            continue
        logits = -g.weighed_at_least(step.multipliers)
        limit = min(limit, float(logsumexp(logits[possible])))
        # Entropy above the limit comes of violations, however small they are.
        doubt = abs(limit - entr(step.p).sum()) / most_entropy
        gap = g.gap(g.times(step.p))
        found = Candidate(step.p.reshape(g.shape), "interior point", gap, doubt, limit)
        if gap <= (NEAR_ENOUGH if g.has_huge_gains else tol):
            near.append(found)
        yield found

    # Floats can do no better. Too much entropy is no fault in what is an equilibrium to within
    # the tolerance, nor beside huge payoffs is a little too little.
    shortfalls = np.array([limit - entr(found.play).sum() for found in near]) / most_entropy
    for i in np.argsort(np.abs(shortfalls)):
        doubt = forgiven(abs(shortfalls[i])) if g.has_huge_gains else max(shortfalls[i], 0.0)
        yield near[i]._replace(estimate=0.0, doubt=doubt, limit=limit)


def _without_false_threats(g: Incentives, possible: Bools) -> Work[Bools]:
    """Drop the cells that make a deviation hugely costly, but that no equilibrium plays.

    A weight on one of them that is too small for floats to rule out would deter the deviation.
    """
    cells = np.flatnonzero(possible)
    matrix, _ = yield from violable(g, cells)
    doubted = np.zeros(g.cells, bool)
    doubted[cells[matrix.indices[matrix.data < -HUGE_GAIN]]] = True
    while doubted.any():
        for found in best_worth(g, possible, doubted.astype(float), 1e-9):
            yield None
            if found is not None and found.error <= 1e-9:
                break
        else:
            break
        played = found.play.ravel() > 0
        if not (played & doubted).any():
            return possible & ~doubted
        doubted &= ~played
    return possible
