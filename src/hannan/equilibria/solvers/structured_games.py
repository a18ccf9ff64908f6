"""Which methods solve a game that needs no table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np

from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Problem, Search
from hannan.equilibria.solvers import table_games
from hannan.equilibria.solvers.nash import nash
from hannan.equilibria.solvers.race import race
from hannan.equilibria.spreads import has_huge_payoffs
from hannan.games.finite.game import MOST_AXES, FiniteGame

_MOST_TABULATED = 3 * 10**7  # cells times actions, which is what a table takes to fill
_HEAD_START = 1500  # steps, within which the quick Nash methods end
_MOST_ROUNDS = 10**5


def search(problem: Problem) -> Search:
    """A Nash equilibrium is also correlated and coarse, so it is a way to those too."""
    game = cast(FiniteGame, problem.game)
    strategies = None
    if problem.start is not None:
        strategies = problem.start.strategies
        yield Candidate(problem.start.play, "start")
        yield Candidate(product(strategies), "start")
    if _is_small(game) and has_huge_payoffs(game):
        yield from table_games.search(problem._replace(game=game.tabulate(), concept="nash"))
    if problem.concept == "nash":
        yield from nash(game, strategies)
    else:
        # Against swaps, each action has a learner of its own.
        pace = 1 if problem.concept == "coarse" else max(game.shape)
        learning = _by_learning(game, problem.concept)
        yield from race(nash(game, strategies), learning, _HEAD_START, pace)


def fallback(problem: Problem) -> Iterator[Candidate]:
    game = cast(FiniteGame, problem.game)
    if _is_small(game):
        yield from table_games.fallback(problem)
    else:
        yield Candidate(product(np.full(n, 1 / n) for n in game.shape), "start")


def _is_small(game: FiniteGame) -> bool:
    return len(game.shape) <= MOST_AXES and game.cells * sum(game.shape) <= _MOST_TABULATED


def _by_learning(game: FiniteGame, concept: str) -> Search:
    from hannan.equilibria.solvers.structured import learned

    yield from learned(game, concept, _MOST_ROUNDS)
