"""What `maximize` and `minimize` can ask for."""

from __future__ import annotations

import numbers
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.equilibria.evidence import Check
from hannan.equilibria.mixture import Mixture
from hannan.equilibria.spreads import ROUNDING, usual_spans
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame


class Objective(NamedTuple):
    """What to optimize. Solvers always maximize `sign` times it.

    Attributes:
        table: Its value at each profile, in the user's units. For entropy, None.
        sign: 1 to maximize, and -1 to minimize.
        rounding: How far off the table may be, if it is a sum of payoffs that cancel.
    """

    name: str
    table: Floats | None = None
    sign: int = 1
    rounding: float = 0.0

    @property
    def title(self) -> str:
        return f"{'greatest' if self.sign > 0 else 'least'} {self.name}"

    def value(self, check: Check) -> float:
        if self.table is not None:
            return float(np.vdot(self.table, check.joint))
        # The entropy of independent play is the sum of the players' own.
        parts = check.play.strategies if isinstance(check.play, Mixture) else [check.play]
        return float(sum(-p[p > 0] @ np.log(p[p > 0]) for p in parts))

    def bound(self, limit: float | None, value: float) -> float | None:
        """The user's bound, from a solver's limit on `sign` times the objective.

        An answer that is a hair off equilibrium can pass the limit. Then its own value is a bound
        on every true equilibrium too.
        """
        if limit is None:
            return None
        return self.sign * max(float(limit), self.sign * value) + 0.0


def read_goal(game: AnyGame, concept: str, maximize: object, minimize: object) -> Objective | None:
    """The objective that the user asked for, if the game offers it."""
    if maximize is None and minimize is None:
        return None
    if maximize is not None and minimize is not None:
        raise InputError("give maximize or minimize, not both")
    if game.kind != "table":
        raise InputError(
            "an objective is offered only for a table; this game offers any one equilibrium. "
            "If it is small, solve game.tabulate(), after game.on_grid(points) if continuous"
        )
    table = game.tabulate()
    goal = _objective(table, minimize, -1) if maximize is None else _objective(table, maximize, 1)
    if concept == "nash" and not (goal.table is None and table.is_constant_sum):
        raise InputError(
            f"optimizing {goal.name} over Nash equilibria is not offered. Offered are: any one "
            "Nash equilibrium, the one of maximum entropy in a two-player constant-sum game, and "
            "any objective over 'correlated' or 'coarse' equilibria"
        )
    return goal


def _objective(game: Game, wanted: object, sign: int) -> Objective:
    if isinstance(wanted, str):
        inputs.choice("objective", wanted, ["welfare", "entropy", *game.players])
        if wanted == "entropy":
            if sign < 0:
                raise InputError(
                    "entropy can be maximized only; minimize takes welfare, a player or an array"
                )
            return Objective("entropy")
    name, table = _table(game, wanted)
    inputs.real(f"the range of the {name}", float(table.max()) - float(table.min()))
    if name != "welfare":
        return Objective(name, table, sign)
    rounding = sum(ROUNDING * span.high - ROUNDING * span.low for span in usual_spans(game))
    return Objective(name, table, sign, rounding)


def _table(game: Game, wanted: object) -> tuple[str, Floats]:
    """The name of a linear objective, and its value at each profile."""
    if isinstance(wanted, str):
        if wanted == "welfare":
            return "welfare", _welfare(game)
        if game.players.count(wanted) > 1:
            raise InputError(f"several players are named {wanted!r}: give the player's index")
        wanted = game.players.index(wanted)
    if isinstance(wanted, numbers.Number):
        k = inputs.count("a player's index", wanted, least=0, most=len(game.shape) - 1)
        return f"payoff of {game.players[k]}", game.payoffs_to(k)
    table = inputs.finite("the objective", inputs.by_label("the objective", wanted, *game.actions))
    if table.shape != game.shape:
        raise InputError(f"an objective needs the game's shape {game.shape}, not {table.shape}")
    return "objective", table


def _welfare(game: Game) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        table = game.payoffs.sum(axis=0)
        rounding = ROUNDING * sum(span.size for span in usual_spans(game))
        is_constant = game.is_constant_sum or np.ptp(table) <= rounding
    if is_constant:
        return np.full(game.shape, table.flat[0])
    return table
