"""A plain Python object in a learner's seat."""

from __future__ import annotations

import copy
import inspect
from dataclasses import dataclass
from typing import Any

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.learners.base import Learner
from hannan.learners.catalog import as_learner
from hannan.learners.setting import Setting
from hannan.learners.step import SEAT, Program
from hannan.numerics.kernel import Callback, words_at
from hannan.numerics.memory import WORD


def strategy_of(player: Any) -> Any:
    return player.strategy() if callable(player.strategy) else player.strategy


class _Copies:
    """Steps a copy of the object for each seat and run. The state holds the copy's number."""

    def __init__(self, original: Any, bandit: bool) -> None:
        self.original, self.bandit = copy.deepcopy(original), bandit
        self.copies: list[Any] = []

    def __call__(self, seat: Any, row: int, t: int) -> None:
        number = words_at(row + WORD * int(seat["state"]), 1)
        strategy = words_at(row + WORD * int(seat["strategy"]), int(seat["n"]))
        if t == 0:
            number[0] = len(self.copies)
            self.copies.append(copy.deepcopy(self.original))
        player = self.copies[int(number[0])]
        if t > 0 and self.bandit:
            action = words_at(row + WORD * int(seat["actions"] + seat["player"]), 1).view("i8")
            loss = words_at(row + WORD * int(seat["loss"]), 1)
            player.observe(loss=float(loss[0]), action=int(action[0]))
        elif t > 0:
            player.observe(loss=words_at(row + WORD * int(seat["loss"]), len(strategy)).copy())
        name = f"{type(player).__name__}.strategy after round {t}"
        strategy[:] = inputs.distribution(name, strategy_of(player), strategy.shape)


@dataclass(frozen=True, eq=False)
class PythonObject(Learner):
    """Seats anything with a `strategy` and an `observe(loss=...)`."""

    player: Any

    @property
    def feedback(self) -> str:
        return "bandit" if getattr(self.player, "feedback", None) == "bandit" else "full"

    @property
    def spec(self) -> str:
        return type(self.player).__name__

    def program(self, setting: Setting) -> Program:
        given = {"loss": 0, "action": 0} if self.feedback == "bandit" else {"loss": 0}
        try:
            inspect.signature(self.player.observe).bind(**given)
        except TypeError:
            raise InputError(
                f"{self.spec}.observe must take {' and '.join(given)} by name"
            ) from None
        update = Callback(_Copies(self.player, self.feedback == "bandit"), SEAT)
        return Program(update, state=[0.0], opens=True)


def as_player(value: Any) -> Learner:
    """A learner, its spelling, or a plain object that can take a seat."""
    if hasattr(value, "observe") and hasattr(value, "strategy") and not isinstance(value, type):
        return PythonObject(value)
    return as_learner(value)
