"""The contract that every learner keeps."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import hannan
from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.specs import hyphenated
from hannan.learners.setting import RISK, Schedule, Seen, Setting
from hannan.learners.step import Program

SURE, EXPECTED, LIKELY = "sure", "in expectation", "with high probability"


class Guarantee(NamedTuple):
    """What a learner's bound promises.

    Attributes:
        regret: "external", "internal" or "swap".
        strength: "sure", "in expectation" (against each fixed deviation), or "with high
            probability" (95%, at any one round).
        basis: Whether it bounds the regret of the "mixed" strategies, of the "realized" actions,
            or of "either".
    """

    regret: str
    strength: str = SURE
    basis: str = "mixed"

    def __str__(self) -> str:
        return f"{self.regret} regret, {self.strength}"

    def on(self, basis: str) -> Guarantee:
        """What is promised of the other kind of regret."""
        if self.basis in (basis, "either"):
            return self
        return Guarantee(self.regret, LIKELY if self.strength == SURE else self.strength, basis)


def log_deviations(regret: str, n: int) -> float:
    """The logarithm of the number of deviations that a kind of regret compares with."""
    if regret == "internal":
        return math.log(n * (n - 1))
    return math.log(n) * (n if regret == "swap" else 1)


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

    def program(self, setting: Setting) -> Program:
        """The kernel, parameters and first state for at least two actions."""
        raise InputError(f"{type(self).__name__} must define program(setting)")

    def continuous_program(self, setting: Setting) -> Program:
        """Likewise for `setting.box`."""
        raise InputError(
            f"{self.spec} chooses among finitely many actions, but the game is continuous: "
            "use GradientAscent, or put the game on a grid with game.on_grid(points)"
        )

    def regret_bound(self, setting: Setting, seen: Seen) -> Any:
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
        actions: int | Sequence[Any],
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
        setting, rounds = Setting(inputs.count("actions", actions)), inputs.count("rounds", rounds)
        if self.guarantee is None:
            return None
        best = rounds if best_loss is None else inputs.real("best_loss", best_loss, least=0)
        seen = Seen(rounds, best, binary=True)
        value = float(
            self.implied_bound(setting, seen, self.guarantee.regret, self.guarantee.basis)
        )
        return None if math.isnan(value) else value

    def implied_bound(self, setting: Setting, seen: Seen, regret: str, basis: str) -> Any:
        """What the guarantee implies for any regret, mixed or realized; NaN for nothing."""
        own, n = self.guarantee, setting.actions
        if own is None or (own.regret == "external" and regret != "external"):
            return np.nan
        if n == 1:
            return 0.0 * seen.rounds
        drift = 0.0
        if own.on(basis) != own and own.strength != EXPECTED:
            if own.strength == LIKELY:
                setting = dataclasses.replace(setting, risk=RISK / 2)
            drift = _drift(own.regret, n, seen.rounds, setting.risk)
        with np.errstate(over="ignore"):
            if (value := self.regret_bound(setting, seen)) is None:
                return np.nan
            factor = (
                {"external": n - 1, "swap": n}.get(regret, 1) if own.regret == "internal" else 1
            )
            return np.where(np.isfinite(value), factor * (value + drift), np.nan)

    def prepared(self, setting: Setting) -> Program:
        """The program for any setting."""
        if setting.box is not None:
            return self.continuous_program(setting)
        return self.program(setting) if setting.actions > 1 else Program(None)

    @property
    def spec(self) -> str:
        """The learner as the command line spells it."""
        name, options = hyphenated(type(self).__name__), []
        fields: Any = dataclasses.fields(self) if dataclasses.is_dataclass(self) else ()
        for field in fields:
            if isinstance(value := getattr(self, field.name), Learner):
                name += f"({value.spec})"
            elif repr(value) != repr(field.default):
                options.append(f"{field.name}={value}".replace(", ", ","))
        return name + ":" * bool(options) + ",".join(options)

    def _settle(self, name: str, check: Any, **limits: Any) -> None:
        """Check an optional parameter, and store its clean value."""
        fields: Any = getattr(self, "__dataclass_fields__", {})
        if (value := getattr(self, name)) is not None or fields[name].default is not None:
            object.__setattr__(self, name, check(name, value, **limits))


def _drift(regret: str, n: int, rounds: Any, risk: float) -> Any:
    """How far realized and mixed regret can differ, by the Azuma-Hoeffding inequality."""
    choices = 0.0 if regret == "external" else log_deviations(regret, n)
    return np.sqrt((4 if regret == "swap" else 1) * rounds * (choices - math.log(risk)) / 2)


@dataclass(frozen=True)
class Tuned(Learner):
    """A learner with a step size: `eta` fixes it, and `horizon` tunes it for that many rounds."""

    eta: float | None = None
    horizon: int | None = None

    def __post_init__(self) -> None:
        self._settle("eta", inputs.real, above=0)
        self._settle("horizon", inputs.count)
        if self.eta and self.horizon:
            raise InputError("give eta or horizon, not both: each one sets the step size")


@dataclass(frozen=True)
class ExponentialWeights(Tuned):
    """The tuning and the bound that all exponential-weights learners share."""

    @property
    def guarantee(self) -> Guarantee:
        return Guarantee("external")

    def complexity(self, n: int) -> float:
        return log_deviations(self.guarantee.regret, n)

    def rate(self, setting: Setting) -> Schedule:
        if self.eta:
            return Schedule(self.eta)
        return setting.exponential_rate(self.complexity(setting.actions), self.horizon)

    def exploration(self, setting: Setting) -> Schedule:
        return self.rate(setting).times(0.5)

    def regret_bound(self, setting: Setting, seen: Seen) -> Any:
        complexity = self.complexity(setting.actions)
        return setting.exponential_bound(complexity, self.rate(setting), seen.rounds)
