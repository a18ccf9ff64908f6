"""The contract that every learner keeps."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

import hannan
from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.specs import hyphenated
from hannan.learners.contract.bounds import EXPECTED, LIKELY, RISK, Guarantee, Seen, drift
from hannan.learners.contract.program import Program
from hannan.learners.contract.schedule import Amount, Schedule
from hannan.learners.contract.setting import Setting


class Learner:
    """A small immutable description of a way to learn.

    A subclass is a frozen dataclass of parameters that defines `program`. If it has a guarantee,
    it sets `guarantee` and defines `regret_bound`.
    """

    @property
    def guarantee(self) -> Guarantee | None:
        """Which regret is bounded and how surely, or None."""
        return None

    @property
    def feedback(self) -> str:
        """Whether it sees every action's loss ("full") or only its own ("bandit")."""
        return "full"

    @property
    def draws(self) -> bool:
        """Whether it learns from the action that it drew."""
        return self.feedback == "bandit"

    @property
    def scale_free(self) -> bool:
        """Whether it plays alike on losses of any size and sign."""
        return False

    @property
    def listens(self) -> bool:
        """Whether it watches the other players' actions, and so cannot learn alone."""
        return False

    @property
    def knows_stakes(self) -> bool:
        """Whether its program needs `setting.stakes`, and so differs from player to player."""
        return False

    @property
    def continuous(self) -> bool:
        """Whether it can learn in a continuous game."""
        return type(self).continuous_program is not Learner.continuous_program

    def program(self, setting: Setting) -> Program:
        """The kernel, parameters and first state for at least two actions."""
        raise InputError(f"{type(self).__name__} must define program(setting)")

    def continuous_program(self, setting: Setting) -> Program:
        """Likewise for `setting.box`."""
        raise InputError(
            f"{self.spec} chooses among finitely many actions, but the game is continuous: "
            "use GradientAscent, or put the game on a grid with game.on_grid(points)"
        )

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        """The guaranteed bound for losses in [0, 1], or None where its assumptions fail."""
        return None

    def promise(self, setting: Setting) -> str | None:
        """What is proven of play at `setting.table` as a whole, in a sentence."""
        return None

    def exploration(self, setting: Setting) -> Schedule:
        """The gamma that suits this learner when `Bandit` feeds it estimates."""
        return Schedule(0.25 * setting.actions ** (-1 / 3), 1 / 3)

    def start(
        self,
        actions: int | Sequence[object],
        *,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
        swap: bool | None = None,
    ) -> hannan.Agent:
        """An `Agent` that learns this way, to step by hand."""
        return hannan.Agent(self, actions, seed=seed, bounds=bounds, swap=swap)

    def bound(self, actions: int, rounds: int, best_loss: float | None = None) -> float | None:
        """The value of the guarantee after `rounds` rounds of losses in [0, 1], or None.

        Some bounds are smaller when `best_loss`, the best action's total loss, is given.
        """
        setting = Setting(inputs.count("actions", actions))
        rounds = inputs.count("rounds", rounds)
        if self.guarantee is None:
            return None
        best = rounds if best_loss is None else inputs.real("best_loss", best_loss, least=0)
        seen = Seen(rounds, best, binary=True)
        value = float(
            self.implied_bound(setting, seen, self.guarantee.regret, self.guarantee.basis)
        )
        return None if math.isnan(value) else value

    def implied_bound(self, setting: Setting, seen: Seen, regret: str, basis: str) -> Amount:
        """What the guarantee implies for any regret, mixed or realized; NaN for nothing."""
        own = self.guarantee
        n = setting.actions
        if own is None or (own.regret == "external" and regret != "external"):
            return np.nan
        if n == 1:
            return np.zeros(np.shape(seen.rounds))
        luck: Amount = 0.0  # how far the draws may carry one basis from the other
        if own.on(basis) != own and own.strength != EXPECTED:
            if own.strength == LIKELY:
                setting = dataclasses.replace(setting, risk=RISK / 2)
            luck = drift(own.regret, n, seen.rounds, setting.risk)
        factor = 1
        if own.regret == "internal":
            factor = {"external": n - 1, "internal": 1, "swap": n}[regret]
        with np.errstate(over="ignore"):
            value = self.regret_bound(setting, seen)
            if value is None:
                return np.nan
            return np.where(np.isfinite(value), factor * (value + luck), np.nan)

    def prepared(self, setting: Setting) -> Program:
        """The program for any setting."""
        if setting.box is not None:
            return self.continuous_program(setting)
        return self.program(setting) if setting.actions > 1 else Program(None)

    @property
    def spec(self) -> str:
        """The learner as the command line spells it."""
        name = hyphenated(type(self).__name__)
        options = []
        for field in self._fields().values():
            value = getattr(self, field.name)
            if isinstance(value, Learner):
                name += f"({value.spec})"
            elif repr(value) != repr(field.default):
                options.append(f"{field.name}={value}".replace(", ", ","))
        return f"{name}:{','.join(options)}" if options else name

    def _fields(self) -> dict[str, dataclasses.Field[object]]:
        if not dataclasses.is_dataclass(self):
            return {}
        return {field.name: field for field in dataclasses.fields(self)}

    def _settle(self, name: str, check: Callable[..., object], **limits: object) -> None:
        """Check a parameter, and store its clean value. An optional one may be None."""
        value = getattr(self, name)
        if value is not None or self._fields()[name].default is not None:
            object.__setattr__(self, name, check(name, value, **limits))
