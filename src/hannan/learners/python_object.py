"""A plain Python object in a learner's seat."""

from __future__ import annotations

import copy
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.catalog import as_learner
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import LEARNER
from hannan.numerics.kernel import Callback, Job, words_at
from hannan.numerics.memory import WORD


def strategy_of(player: Any) -> object:
    return player.strategy() if callable(player.strategy) else player.strategy


class _Steppers:
    """Steps a copy of the object for each seat and run. The state holds the copy's number."""

    def __init__(self, original: object, bandit: bool) -> None:
        self.original = copy.deepcopy(original)
        self.bandit = bandit
        self.players: list[Any] = []

    def __call__(self, job: Job, row: int, t: int) -> None:
        def words(start: int, size: int) -> Floats:
            return words_at(row + WORD * int(start), int(size))

        number = words(job["memory"], 1)
        strategy = words(job["strategy"], job["n"])
        if t == 0:
            number[0] = len(self.players)
            self.players.append(copy.deepcopy(self.original))
        player = self.players[int(number[0])]
        loss = words(job["loss"], job["n_loss"])
        if t > 0 and self.bandit:
            action = words(job["actions"] + job["player"], 1).view(np.int64)
            player.observe(loss=float(loss[0]), action=int(action[0]))
        elif t > 0:
            player.observe(loss=loss.copy())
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
        update = Callback(_Steppers(self.player, self.feedback == "bandit"), LEARNER)
        return Program(update, state={"copy": 0.0}, opens=True)


def as_player(value: object) -> Learner:
    """A learner, its spelling, or a plain object that can take a seat."""
    if hasattr(value, "observe") and hasattr(value, "strategy") and not isinstance(value, type):
        return PythonObject(value)
    return as_learner(value)
