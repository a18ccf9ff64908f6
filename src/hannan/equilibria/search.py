"""What solvers yield. The driver in `solve` checks each candidate against the original game."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.evidence import Check
from hannan.equilibria.objectives import Objective
from hannan.games.kinds import AnyGame


class Problem(NamedTuple):
    """What `solve` was asked for.

    Attributes:
        goal: What to optimize, or None if any equilibrium will do.
        start: The warm start, carried over to this game.
    """

    game: AnyGame
    concept: str
    goal: Objective | None
    tol: float
    start: Check | None


class Candidate(NamedTuple):
    """A proposed answer.

    Attributes:
        play: A `Mixture`, a joint table, or a continuous profile.
        method: What found it.
        estimate: Its relative gap as the solver sees it. It is checked once that is small.
        doubt: How far its objective may be from the optimum, as a share of its ordinary spread.
        limit: A proven bound on the objective, with the sign that makes it one to maximize.
    """

    play: Any
    method: str
    estimate: float = 0.0
    doubt: float = 0.0
    limit: float | None = None

    @property
    def error(self) -> float:
        return max(self.estimate, self.doubt)


# None is a heartbeat, at which the driver looks at the clock.
Search = Generator[Candidate | None, None, None]


class Solver(Protocol):
    """What the module that solves a kind of game offers."""

    def search(self, problem: Problem) -> Search:
        """Better and better candidates. The driver closes it when one is good enough."""

    def fallback(self, problem: Problem) -> Iterable[Candidate]:
        """Quick answers, which may be better than a search that was cut short."""


# For solvers that cannot yield, on the clock of `time.monotonic`.
DEADLINE = ContextVar("DEADLINE", default=np.inf)


def cleaned(weights: Floats, dust: float = 0.0) -> Floats:
    """A distribution, without the negative or tiny weights that rounding leaves."""
    weights = np.where(weights > dust, weights, 0.0)
    total = weights.sum()
    return weights / total if 0 < total < np.inf else np.full(weights.shape, 1 / weights.size)


def placed(values: Floats, places: Ints, size: int) -> Floats:
    full = np.zeros(size)
    full[places] = values
    return full


def largest(scores: Floats, most: int) -> Ints:
    """The indices of the `most` largest scores, in no order."""
    return np.argpartition(-scores, most)[:most] if most < len(scores) else np.arange(len(scores))
