"""Which methods solve a table. They load on demand, as most need SciPy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Problem, Search
from hannan.equilibria.solvers.minimax import minimax
from hannan.games.finite.table import Game, ZeroSumGame


def search(problem: Problem) -> Search:
    game, goal = problem.game.tabulate(), problem.goal
    if goal is None:
        return _any_equilibrium(game, problem)
    coarse = problem.concept == "coarse"
    if goal.table is not None:
        from hannan.equilibria.solvers.correlated import best_equilibrium

        start = None if problem.start is None else problem.start.joint
        worth = goal.sign * goal.table
        origin, scale = worth.min(), np.ptp(worth) or 1.0
        found = best_equilibrium(game, coarse, (worth - origin) / scale, problem.tol, start)
        return (c and c._replace(limit=origin + scale * c.limit) for c in found)
    if problem.concept == "nash":
        from hannan.equilibria.solvers.max_entropy import even_minimax

        return even_minimax(_zero_sum(game), problem.tol)
    from hannan.equilibria.solvers.max_entropy import even_correlated

    return even_correlated(game, coarse)


def fallback(problem: Problem) -> Iterator[Candidate]:
    game = problem.game.tabulate()
    doubt = 0.0 if problem.goal is None else 1.0
    yield Candidate(product(np.full(n, 1 / n) for n in game.shape), "start", doubt=doubt)


def _zero_sum(game: Game) -> ZeroSumGame:
    return game if isinstance(game, ZeroSumGame) else ZeroSumGame(game.payoffs[0], None, None, "")


def _any_equilibrium(game: Game, problem: Problem) -> Search:
    """A Nash equilibrium is also correlated and coarse, so it is a way to those too."""
    start, tol = problem.start, problem.tol
    strategies = None if start is None else start.strategies
    if game.is_constant_sum:
        yield from minimax(_zero_sum(game), tol, strategies)
        return
    from hannan.equilibria.solvers import correlated, logit, structured

    if strategies is not None:
        yield Candidate(product(strategies), "start")
    if problem.concept == "nash":
        yield from correlated.pure_equilibrium(game)
    else:
        joint = None if start is None else start.joint
        yield from correlated.any_equilibrium(game, problem.concept == "coarse", tol, joint)
    if sum(game.shape) <= logit.MOST_ACTIONS:
        yield from logit.logit_path(game, strategies)
    else:
        yield from structured.learned(game, problem.concept, 10**5)
