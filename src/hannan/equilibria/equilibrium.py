"""The result of `solve`."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from hannan.base.arrays import Floats
from hannan.base.paths import PathName
from hannan.base.reports import MOST_ROWS, Printable, Report, Table, number
from hannan.base.savable import Savable
from hannan.equilibria.evidence import SEARCHED, Check
from hannan.equilibria.mixture import Mixture
from hannan.games.kinds import AnyGame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_NAMES = {"nash": "Nash", "correlated": "correlated", "coarse": "coarse correlated"}


@dataclass(frozen=True, repr=False, eq=False)
class Equilibrium(Printable, Savable):
    """An equilibrium, with evidence that is recomputed from the original game.

    Attributes:
        concept: "nash", "correlated" or "coarse".
        converged: Whether the gap, and any objective, are within `tol`.
        method: What found it.
        seconds: How long that took.
        goal: What was optimized, such as "greatest welfare", or None.
        objective: Its value here.
        bound: A proven limit on it over all equilibria, from duality.
    """

    _check: Check
    concept: str
    converged: bool
    tol: float
    method: str
    seconds: float
    goal: str | None = None
    objective: float | None = None
    bound: float | None = None

    @property
    def game(self) -> AnyGame:
        """The game that was solved."""
        return self._check.game

    @property
    def play(self) -> object:
        """The answer in the form that `check` takes."""
        return copy.deepcopy(self._check.play)

    @property
    def strategies(self) -> tuple[Floats, ...]:
        """For each player: a mixture, the marginal of `joint`, or a continuous action.

        In a tree, a dict from her information sets to their actions' probabilities.
        """
        return tuple(copy.deepcopy(self._check.strategies))

    @property
    def joint(self) -> Floats:
        """(n1, ..., nK): the distribution over action profiles."""
        return self._check.joint

    @property
    def mixture(self) -> Mixture | None:
        """The answer as a mixture of product distributions, if it was found as one."""
        return copy.deepcopy(self._check._mixture)

    @property
    def payoffs(self) -> Floats:
        """(K,): each player's expected payoff."""
        return self._check.payoffs

    @property
    def action_payoffs(self) -> tuple[Floats, ...]:
        """For each player, what each action pays against the others' `strategies`."""
        return self._check.action_payoffs()

    @cached_property
    def gap(self) -> float:
        """The most that any player gains by a deviation of the concept's kind."""
        return self._check.gap(self.concept)

    @property
    def proven(self) -> bool:
        """Whether `gap` weighs every deviation. If not, the best was found by search."""
        return self._check.proven

    @property
    def revenue(self) -> float:
        """What the seller expects, in an auction with private values."""
        return self._check.revenue

    def to_frame(self) -> pd.DataFrame:
        """In a tree, a row for each player, information set and action."""
        return self._check.to_frame()

    def plot(self, path: PathName | None = None) -> Figure:
        """An auction's bid functions, or a small tree with its likely moves in bold."""
        return self._check.plot(path)

    def ranked(self) -> RankedActions:
        """The solution with every action listed, by what it pays and then by its probability."""
        return RankedActions(self, self._check._ranking(self.tol))

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan solve --json` prints them."""
        facts: dict[str, object] = {
            "game": self.game.heading,
            "players": self.game.players,
            "actions": None,
            "concept": self.concept,
            "strategies": self.strategies,
            "payoffs": self.payoffs,
            "gap": self.gap,
            "proven": self.proven,
            "converged": self.converged,
            "tol": self.tol,
            "method": self.method,
            "seconds": self.seconds,
        }
        facts |= self._check._play_facts()
        if self.goal is not None:
            facts |= {"goal": self.goal, "objective": self.objective, "bound": self.bound}
        return facts

    def _headline(self) -> str:
        sought = f"{_NAMES[self.concept]} equilibrium"
        if self.goal is not None:
            sought += f" of {self.goal}"
        if not self.converged:
            sought = f"NOT CONVERGED. This is the best found in the search for a {sought}"
        return f"{self.game.heading}: {sought}."

    def _evidence(self) -> str:
        sentences = [f"Gap {number(self.gap, 2)}, by {self.method}."]
        if not self.proven:
            sentences.append(SEARCHED)
        if self.objective is not None:
            limit = ""
            if self.bound is not None:
                limit = f", and no equilibrium beats {number(self.bound, 7)}"
            sentences.append(f"The objective is {number(self.objective, 7)}{limit}.")
        return " ".join(sentences)

    def _report(self) -> Report:
        players = self.game.players
        paid = zip(players[:MOST_ROWS], self.payoffs, strict=False)
        rows = [[name, number(payoff, 6)] for name, payoff in paid]
        payoffs = Table(["player", "payoff"], rows, total=len(players))
        return [self._headline(), *self._check._play_report(), payoffs, self._evidence()]


@dataclass(frozen=True, repr=False)
class RankedActions(Printable):
    """A solution, followed by a table of each player's actions from best to worst."""

    solution: Equilibrium
    tables: list[Table]

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan solve --rank --json` prints them."""
        return self.solution.to_dict() | {"action_payoffs": self.solution.action_payoffs}

    def _report(self) -> Report:
        return [*self.solution._report(), *self.tables]


class ConvergenceError(RuntimeError):
    """`solve` ran out of methods. `best` is the nearest that it came."""

    def __init__(self, message: str, best: Equilibrium | None = None) -> None:
        super().__init__(message)
        self.best = best
