"""Learners that have a step size."""

from __future__ import annotations

from dataclasses import dataclass

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.learners.contract.bounds import Guarantee, Seen, log_deviations
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.schedule import Amount, Schedule
from hannan.learners.contract.setting import Setting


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

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        complexity = self.complexity(setting.actions)
        return setting.exponential_bound(complexity, self.rate(setting), seen.rounds)
