"""Equilibria of maximum entropy, which are unique and share weight among duplicate actions."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import entr, logsumexp

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.equilibria.lp.interior import Constraints, interior
from hannan.equilibria.search import Candidate, Search, cleaned, placed
from hannan.equilibria.solvers.correlated import affordable, constraints
from hannan.equilibria.solvers.incentives import Columns
from hannan.games.finite.table import Game, ZeroSumGame


def _most_even(g: Constraints) -> Iterator[tuple[Floats, float, float]]:
    """Distributions with their entropy's distance from a proven limit, and that limit."""
    for penalty in 1e4, 1e6, 1e8, 1e10, 1e12:
        for step in interior(g, 0.0, penalty, evenness=1.0):
            p, limit = cleaned(step.p), float(logsumexp(-g.weighed(step.multipliers)))
            limit = min(limit, math.log(len(p)))
            # Entropy above the limit comes of violations, however small they are.
            yield p, abs(limit - entr(p).sum()), limit


def even_correlated(game: Game, coarse: bool) -> Search:
    whole = constraints(game, coarse)
    cells = np.flatnonzero(whole.possible)
    if not affordable(len(cells), whole):
        raise InputError(
            f"maximum entropy weighs {len(cells):,} profiles at once, which is too many for "
            "this many actions: use fewer, or ask for any equilibrium"
        )
    for weights, shortfall, limit in _most_even(Columns(whole, cells).constraints()):
        p, doubt = placed(weights, cells, whole.cells), shortfall / math.log(max(whole.cells, 2))
        yield Candidate(
            p.reshape(game.shape), "interior point", whole.gap(whole.times(p)), doubt, limit
        )


def even_minimax(game: ZeroSumGame, tol: float) -> Search:
    from hannan.equilibria.solvers import even_minimax

    return even_minimax.even_minimax(game, tol, None)
