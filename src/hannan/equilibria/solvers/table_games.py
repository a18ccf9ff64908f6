"""Which methods solve a table. Those for correlated equilibria load on demand."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Problem, Search
from hannan.equilibria.solvers import huge_payoffs
from hannan.equilibria.solvers.minimax import minimax
from hannan.equilibria.solvers.nash import nash
from hannan.equilibria.solvers.pure import best_pure_profile, pure_equilibrium
from hannan.equilibria.solvers.race import race
from hannan.equilibria.spreads import has_huge_payoffs
from hannan.games.finite.table import Game, ZeroSumGame
from hannan.numerics.lp.matrix import Pair

_SMALL = 1000  # cells
_SHORT_LEAD, _LONG_LEAD = 60, 1500  # steps of a Nash method, before any other is set up
_MOST_PACE = 12
_MOST_SPELLED_OUT = 2 * 10**7  # cells of a matrix whose huge payoffs are dropped or capped


def search(problem: Problem) -> Search:
    game, goal = problem.game.tabulate(), problem.goal
    # The best coarse equilibrium may play a dominated action.
    if _must_tame(game) and not (problem.concept == "coarse" and goal is not None):
        kept = huge_payoffs.undominated(game, weakly=goal is None)
        if kept is not None:
            return huge_payoffs.on_actions(problem, kept, search)
    if problem.concept == "nash":
        return _nash(game, problem)
    if goal is None:
        return _any_correlated(game, problem)
    return _optimal_correlated(game, problem)


def fallback(problem: Problem) -> Iterator[Candidate]:
    game = problem.game.tabulate()
    doubt = 0.0 if problem.goal is None else 1.0
    yield Candidate(best_pure_profile(game), "best pure profile", doubt=doubt)
    yield Candidate(product(np.full(n, 1 / n) for n in game.shape), "start", doubt=doubt)


def _must_tame(game: Game) -> bool:
    return game.cells <= _MOST_SPELLED_OUT and has_huge_payoffs(game)


def _nash(game: Game, problem: Problem) -> Search:
    start = None if problem.start is None else problem.start.strategies
    if problem.goal is not None:
        method = partial(_most_even_minimax, start=start)
    else:
        if start is not None:
            yield Candidate(product(start), "start")
        if game.is_constant_sum:
            method = partial(_minimax, start=start)
        else:
            yield from pure_equilibrium(game, problem.tol)
            method = partial(_general_nash, start=start)
    if _must_tame(game):
        yield from huge_payoffs.with_caps(game, problem.tol, method)
    else:
        yield from method(game, problem.tol)


def _zero_sum(game: Game) -> ZeroSumGame:
    if hasattr(game, "matrix"):
        return cast(ZeroSumGame, game)
    return ZeroSumGame(game.payoffs[0], None, None, "")


def _minimax(game: Game, tol: float, start: Pair | None) -> Search:
    return minimax(_zero_sum(game), tol, start)


def _most_even_minimax(game: Game, tol: float, start: Pair | None) -> Search:
    from hannan.equilibria.solvers.even_minimax import even_minimax

    return even_minimax(_zero_sum(game), tol, start)


def _general_nash(game: Game, tol: float, start: Pair | None) -> Search:
    """Its methods are exact, so they need no tolerance."""
    return nash(game, start)


def _any_correlated(game: Game, problem: Problem) -> Search:
    """A Nash equilibrium is also correlated and coarse, and is often the quickest to find."""
    if problem.start is not None:
        yield Candidate(problem.start.play, "start")
    by_nash, directly = _nash(game, problem._replace(goal=None)), _directly(game, problem)
    if game.is_constant_sum:
        # Minimax is the smaller program. Nor could its steps be counted while it waits for HiGHS.
        yield from by_nash
        yield from directly
        return
    nash_is_likely = len(game.shape) == 2 or game.cells <= _SMALL
    # A direct step weighs each cell against every deviation, so it grows faster with the actions.
    pace = min(2 + max(game.shape) // 2, _MOST_PACE)
    yield from race(by_nash, directly, _LONG_LEAD if nash_is_likely else _SHORT_LEAD, pace)


def _directly(game: Game, problem: Problem) -> Search:
    from hannan.equilibria.solvers.any_correlated import any_correlated

    yield from any_correlated(game, problem.concept == "coarse", problem.tol)


def _optimal_correlated(game: Game, problem: Problem) -> Search:
    assert problem.goal is not None
    coarse = problem.concept == "coarse"
    start = None if problem.start is None else problem.start.joint
    if problem.goal.table is None:
        from hannan.equilibria.solvers.even_correlated import even_correlated

        return even_correlated(game, coarse, problem.tol, start)
    objective = problem.goal.sign * problem.goal.table
    if objective.min() == objective.max():  # so every equilibrium is the best
        limit = float(objective.flat[0])
        candidates = _any_correlated(game, problem)
        return (None if found is None else found._replace(limit=limit) for found in candidates)
    from hannan.equilibria.solvers.best_correlated import best_correlated

    return best_correlated(game, coarse, objective, problem.goal.rounding, problem.tol, start)
