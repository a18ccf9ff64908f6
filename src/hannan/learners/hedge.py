"""Exponential weights on total losses, plain and optimistic."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.learners.base import ExponentialWeights
from hannan.learners.setting import Schedule, Seen, Setting, scheduled
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.vectors import add, padded, scale, softmin, whole


@kernel
def hedge(step: Step) -> None:
    n = len(step.strategy)
    totals = whole(step.state, n)
    add(totals, 1.0, whole(step.loss, n))
    softmin(whole(step.strategy, n), scheduled(step.params, step.round + 1), totals)


def _no_losses(n: int) -> Floats:
    """Total losses of zero, padded with actions that are never played."""
    return np.r_[zeros(n), np.full(padded(n) - n, np.inf)]


@dataclass(frozen=True)
class Hedge(ExponentialWeights):
    """Exponential weights: p(i) ~ exp(-eta * total loss of i).

    External regret is surely at most sqrt(T ln N) with the default eta = 2 sqrt(ln N / t),
    sqrt(T ln N / 2) given a `horizon`, and ln N / eta + eta T / 8 given `eta`.
    Freund and Schapire (1997).
    """

    def program(self, setting: Setting) -> Program:
        return Program(hedge, self.rate(setting), _no_losses(setting.actions))


@kernel
def optimistic_hedge(step: Step) -> None:
    add(step.state, 1.0, step.loss)
    scale(step.strategy, 1.0, step.state)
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
        return Program(update, self.rate(setting), _no_losses(setting.actions))

    def regret_bound(self, setting: Setting, seen: Seen) -> Any:
        if setting.gamma:
            return super().regret_bound(setting, seen)
        # A forecast's error spans twice the range of a loss.
        eta = self.rate(setting)
        return (
            math.log(setting.actions) / eta.at(seen.rounds) + setting.energy(seen.rounds, eta) / 2
        )
