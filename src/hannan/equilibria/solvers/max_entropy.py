"""Equilibria of maximum entropy, which are unique and share weight among duplicate actions."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import entr, logsumexp

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.equilibria.checking import product
from hannan.equilibria.lp.interior import Constraints, Dense, interior
from hannan.equilibria.search import Candidate, Search, Steps, cleaned, placed
from hannan.equilibria.solvers.correlated import affordable, constraints
from hannan.equilibria.solvers.incentives import Columns
from hannan.equilibria.solvers.minimax import Matrix, minimax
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
    matrix, best, least = Matrix(game), [], np.inf
    # The value must be known far better than the tolerance, which the next step uses up.
    for found in minimax(game, tol / 1000, None):
        if found is not None:
            pair = [rows[0] for rows in found.play.strategies]
            if (gap := sum(u.max() for u in matrix.payoffs(pair))) < least:
                best, least = pair, gap
            yield found._replace(doubt=1.0)
        if least <= tol / 100:
            break
        yield None
    payoffs, answers = matrix.payoffs(best), []
    for k, u in enumerate(payoffs):
        # Only best responses to the other's optimal mixture can have weight.
        own = np.flatnonzero((u >= u.max() - 1e3 * tol) | (best[k] > 0))
        rival_gains = matrix.block(columns=own) if k else -matrix.block(rows=own).T
        p, shortfall, limit = yield from _even_side(Dense(rival_gains - payoffs[1 - k].max()), tol)
        answers.append((placed(p, own, len(u)), shortfall, limit))
    strategies, shortfalls, limits = zip(*answers, strict=True)
    doubt = sum(shortfalls) / math.log(max(game.cells, 2))
    yield Candidate(product(strategies), "interior point", 0.0, doubt, sum(limits))


def _even_side(g: Dense, tol: float) -> Steps[tuple[Floats, float, float]]:
    least = np.inf
    for found in _most_even(g):
        if (error := max(g.times(found[0]).max(), found[1])) < least:
            best, least = found, error
        if error <= tol / 100 or (least <= tol / 4 and error > least):
            break
        yield None
    return best
