"""Randomized weighted majority."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hannan.base import inputs
from hannan.learners.algorithms.hedge import HedgeState
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount, Schedule, scheduled
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.learners.contract.tuning import ExponentialWeights
from hannan.numerics.vectors import add, softmin


@any_layout
def weighted_majority(step: Step[Schedule, HedgeState]) -> None:
    eta = min(0.5, scheduled(step.params, step.round + 1))
    add(step.state.totals, 1.0, step.loss)
    softmin(step.strategy, -math.log1p(-eta), step.state.totals)


@dataclass(frozen=True)
class WeightedMajority(ExponentialWeights):
    """Randomized weighted majority: p(i) ~ (1 - eta)^(total loss of i), with eta <= 1/2.

    A fixed eta surely keeps external regret under eta L* + ln N / eta, where L* is the best
    action's loss. A `horizon` sets eta = min(1/2, sqrt(ln N / T)), and the default does so with
    the current round; both give 2 sqrt(T ln N). Littlestone and Warmuth (1994).
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("eta", inputs.real, above=0, most=0.5)

    def rate(self, setting: Setting) -> Schedule:
        if self.eta or setting.gamma:
            return super().rate(setting)
        return setting.inverse_root_energy(self.horizon).times(math.log(setting.actions) ** 0.5)

    def program(self, setting: Setting) -> Program:
        return Program(weighted_majority, self.rate(setting), HedgeState(zeros(setting.actions)))

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        rate = self.rate(setting)
        eta = np.minimum(0.5, rate.at(seen.rounds))
        start = math.log(setting.actions) / eta
        if rate.power == 0 and not setting.gamma:
            return start + eta * seen.best_loss
        # This is Hedge with the rate -ln(1 - eta), which lies between eta and 2 ln 2 eta.
        return start + setting.exponential_bound(0.0, rate.times(math.log(4)), seen.rounds)
