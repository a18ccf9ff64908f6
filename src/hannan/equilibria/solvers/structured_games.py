"""Which methods solve a game that is never tabulated."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np

from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Problem, Search
from hannan.equilibria.solvers import logit, structured
from hannan.games.finite.game import FiniteGame


def search(problem: Problem) -> Search:
    """A Nash equilibrium is also correlated and coarse, so it is a way to those too."""
    game = cast(FiniteGame, problem.game)
    strategies = None
    if problem.start is not None:
        strategies = problem.start.strategies
        yield Candidate(problem.start.play, "start")
        yield Candidate(product(strategies), "start")
    yield from structured.pure_search(game, strategies)
    yield from structured.learned(game, problem.concept, 1000)
    if sum(game.shape) <= logit.MOST_ACTIONS:
        yield from logit.logit_path(game, strategies)
    yield from structured.learned(game, problem.concept, 10**5)


def fallback(problem: Problem) -> Iterator[Candidate]:
    game = cast(FiniteGame, problem.game)
    yield Candidate(product(np.full(n, 1 / n) for n in game.shape), "start")
