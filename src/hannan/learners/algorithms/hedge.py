"""Exponential weights on total losses, plain and optimistic."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount, Schedule, scheduled
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.learners.contract.tuning import ExponentialWeights
from hannan.numerics.vectors import add, scale, softmin, whole


class HedgeState(NamedTuple):
    totals: Floats  # each action's total loss


@any_layout
def hedge(step: Step[Schedule, HedgeState]) -> None:
    n, totals = len(step.strategy), step.state.totals
    add(whole(totals, n), 1.0, whole(step.loss, n))
    softmin(step.strategy, scheduled(step.params, step.round + 1), totals)


@dataclass(frozen=True)
class Hedge(ExponentialWeights):
    """Exponential weights: p(i) ~ exp(-eta * total loss of i).

    External regret is surely at most sqrt(T ln N) with the default eta = 2 sqrt(ln N / t),
    sqrt(T ln N / 2) given a `horizon`, and ln N / eta + eta T / 8 given `eta`.
    Freund and Schapire (1997).
    """

    def program(self, setting: Setting) -> Program:
        return Program(hedge, self.rate(setting), HedgeState(zeros(setting.actions)))


@any_layout
def optimistic_hedge(step: Step[Schedule, HedgeState]) -> None:
    add(step.state.totals, 1.0, step.loss)
    scale(step.strategy, 1.0, step.state.totals)
    add(step.strategy, 1.0, step.loss)
    softmin(step.strategy, scheduled(step.params, step.round + 1), step.strategy)


@dataclass(frozen=True)
class OptimisticHedge(ExponentialWeights):
    """Hedge that counts the last loss twice, as a forecast of the next.

    It converges faster when everyone uses it. External regret is surely at most 2 sqrt(T ln N)
    with the default eta = sqrt(ln N / t), and ln N / eta + eta T / 2 given `eta`. Under `Bandit`
    the last estimate forecasts nothing, so it is plain Hedge. Rakhlin and Sridharan (2013).
    """

    def rate(self, setting: Setting) -> Schedule:
        return super().rate(setting).times(1.0 if self.eta or setting.gamma else 0.5)

    def program(self, setting: Setting) -> Program:
        update = hedge if setting.gamma else optimistic_hedge
        return Program(update, self.rate(setting), HedgeState(zeros(setting.actions)))

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        if setting.gamma:
            return super().regret_bound(setting, seen)
        # A forecast's error spans twice the range of a loss.
        eta = self.rate(setting)
        return (
            math.log(setting.actions) / eta.at(seen.rounds) + setting.energy(seen.rounds, eta) / 2
        )
