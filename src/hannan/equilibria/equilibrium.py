"""The result of `solve`."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import MOST_ROWS, Printable, Report, Table, number
from hannan.base.savable import Savable
from hannan.equilibria.checking import ContinuousCheck, FiniteCheck, Mixture

_NAMES = {"nash": "Nash", "correlated": "correlated", "coarse": "coarse correlated"}
_DUST = 1e-7  # probabilities below this are not listed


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

    _check: FiniteCheck | ContinuousCheck
    concept: str
    converged: bool
    tol: float
    method: str
    seconds: float
    goal: str | None = None
    objective: float | None = None
    bound: float | None = None

    @property
    def game(self) -> Any:
        return self._check.game

    @property
    def play(self) -> Any:
        """The answer in the form that `check` takes."""
        return copy.deepcopy(self._check.play)

    @property
    def strategies(self) -> tuple[Floats, ...]:
        """For each player: a mixture, the marginal of `joint`, or a continuous action."""
        return tuple(strategy.copy() for strategy in self._check.strategies)

    @property
    def joint(self) -> Floats:
        """(n1, ..., nK): the distribution over action profiles."""
        return self._check.joint

    @property
    def mixture(self) -> Mixture | None:
        """The answer as a mixture of product distributions, if it was found as one."""
        return self.play if self._components else None

    @property
    def _components(self) -> int:
        """How many profiles `mixture` has, without copying them; 0 if there is none."""
        return len(play.weights) if isinstance(play := self._check.play, Mixture) else 0

    @property
    def payoffs(self) -> Floats:
        """(K,): each player's expected payoff."""
        return self._check.payoffs

    @property
    def action_payoffs(self) -> tuple[Floats, ...]:
        """For each player, what each action pays against the others' `strategies`."""
        if not isinstance(self._check, FiniteCheck):
            raise InputError("a continuous game has no list of actions to rank")
        return self._check.action_payoffs()

    def _ranking(self) -> list[Table]:
        """Each player's actions, by what they pay and then by their probability."""
        tables = []
        for k, (paid, p) in enumerate(zip(self.action_payoffs, self.strategies, strict=True)):
            ties = 10 * self.tol * (self.game.high[k] - self.game.low[k]) or 1.0
            order = np.lexsort((-p.round(6), ((paid.max() - paid) / ties).round()))
            rows = [
                [self.game.actions[k][i], number(paid[i], 6), number(p[i].round(7))] for i in order
            ]
            tables.append(Table([self.game.players[k], "payoff", "probability"], rows, whole=True))
        # Agents who face each other need ranking only once.
        duel = getattr(self.game, "is_constant_sum", False) and len(set(self.game.actions)) == 1
        return tables[:1] if duel and np.ptp(self.strategies, axis=0).max() < 1e-6 else tables

    @cached_property
    def gap(self) -> float:
        """The most that any player gains by a deviation of the concept's kind."""
        return self._check.gap(self.concept)

    def to_dict(self) -> dict[str, Any]:
        """The results by name, as `hannan solve --json` prints them."""
        names = ["concept", "strategies", "payoffs", "gap", "converged", "tol", "method", "seconds"]
        if isinstance(self._check, FiniteCheck):
            as_table = not self._components or (
                self.game.cells <= 10**4 and len(self.game.shape) < 20
            )
            names += ["joint"] * as_table + ["goal", "objective", "bound"] * bool(self.goal)
        found = {
            "game": self.game.heading,
            "players": self.game.players,
            "actions": getattr(self.game, "actions", None),
        }
        if self._components > 1:
            found["mixture"] = self.play._asdict()
        return found | {name: getattr(self, name) for name in names}

    def _support(self) -> Table:
        game = self.game
        if isinstance(self._check, ContinuousCheck):
            actions = zip(game.players[:MOST_ROWS], self.strategies, strict=False)
            rows = [[name, ", ".join(number(x, 6) for x in action[:8])] for name, action in actions]
            return Table(["player", "action"], rows, total=len(game.shape))
        if not self._components:
            flat = self.play.ravel()
            cells = np.flatnonzero(flat > _DUST)
            shown = cells[np.argsort(-flat[cells].round(9), kind="stable")][:MOST_ROWS]
            rows = [
                [
                    *(game.actions[k][i] for k, i in enumerate(np.unravel_index(cell, game.shape))),
                    number(flat[cell], 6),
                ]
                for cell in shown
            ]
            return Table([*game.players, "probability"], rows, len(game.shape), len(cells))
        rows, room = [], max(1, MOST_ROWS // len(game.shape))
        supports = [np.flatnonzero(p > _DUST) for p in self.strategies]
        total = sum(map(len, supports))
        for k, (p, support) in enumerate(zip(self.strategies[:MOST_ROWS], supports, strict=False)):
            shown = support[np.argsort(-p[support].round(9), kind="stable")][
                : room if total > MOST_ROWS else None
            ]
            rows += [[game.players[k], game.actions[k][i], number(p[i], 6)] for i in shown]
        return Table(["player", "action", "probability"], rows, 2, total)

    def _report(self) -> Report:
        kind = f"{_NAMES[self.concept]} equilibrium" + (f" of {self.goal}" if self.goal else "")
        if not self.converged:
            kind = f"NOT CONVERGED. This is the best found in the search for a {kind}"
        payoffs = zip(self.game.players[:MOST_ROWS], self.payoffs, strict=False)
        evidence = f"Gap {number(self.gap, 2)}, by {self.method}."
        if self.objective is not None:
            evidence += f" The objective is {number(self.objective, 7)}"
            evidence += (
                "."
                if self.bound is None
                else f", and no equilibrium beats {number(self.bound, 7)}."
            )
        if self._components > 1:
            evidence += f" These are the marginals of {self._components:,} mixed profiles."
        return [
            f"{self.game.heading}: {kind}.",
            self._support(),
            Table(
                ["player", "payoff"],
                [[name, number(x, 6)] for name, x in payoffs],
                total=len(self.game.shape),
            ),
            evidence,
        ]


class ConvergenceError(RuntimeError):
    """`solve` ran out of methods. `best` is the nearest that it came."""

    def __init__(self, message: str, best: Any = None) -> None:
        super().__init__(message)
        self.best = best
