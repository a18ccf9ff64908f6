"""Hedge that tunes itself."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, number, zeros
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.compiler import inline
from hannan.numerics.packs import larger, logarithm, smaller
from hannan.numerics.sums import dot
from hannan.numerics.vectors import add, least, shift, softmin

_LEAST_GAP = 1e-300  # stands for 0, at which eta is infinite
_QUIET = 8.0  # steady play gains half of its gap between two reviews, and never as little as 1/8


class AdaHedgeParams(NamedTuple):
    log_actions: float
    recover: bool


class AdaHedgeState(NamedTuple):
    lags: Floats  # each action's total loss, less the leader's
    gap: Floats  # the total mixability gap, which sets the step size
    mass: Floats  # the sum of the weights, with the leader's at 1
    recent_gap: Floats  # the part of the gap that has come since the last review


@inline
def _is_review(t: int) -> bool:
    """Whether the round is one of 4, 16, 64, ..."""
    return t > 1 and t & (t - 1) == 0 and t % 3 == 1


@any_layout
def adahedge(step: Step[AdaHedgeParams, AdaHedgeState]) -> None:
    state, log_n = step.state, step.params.log_actions
    eta = log_n / state.gap[0]
    suffered = dot(step.strategy, step.loss)
    add(state.lags, 1.0, step.loss)
    lead = least(state.lags)
    mix_loss = lead - logarithm(softmin(step.strategy, eta, state.lags) / state.mass[0]) / eta
    growth = larger(suffered - mix_loss, 0.0)
    gap = state.gap[0] + growth
    if step.params.recover:
        state.recent_gap[0] += growth
        if _is_review(step.round):
            gap = smaller(gap, _QUIET * state.recent_gap[0] + _LEAST_GAP)
            state.recent_gap[0] = 0.0
    shift(state.lags, 0.0 - lead)
    state.gap[0] = gap
    state.mass[0] = softmin(step.strategy, log_n / gap, state.lags)


@dataclass(frozen=True)
class AdaHedge(Learner):
    """Hedge with eta = ln N / (its total mixability gap), so it is bold on easy data.

    External regret is surely at most sqrt(T ln N) + 4/3 ln N + 2. It is indifferent to the scale
    of the losses. De Rooij, van Erven, Grünwald and Koolen (2014).

    One huge early loss, such as that of a forbidden action, leaves its steps tiny for good. With
    `recover`, at rounds 4, 16, 64, ... the gap is cut to at most eight times what it has gained
    since the last of them. The bound is then 2 sqrt(T ln N) + (1 + log4 T)(4/3 ln N + 2).
    """

    recover: bool = False

    guarantee = Guarantee("external")
    scale_free = True

    def __post_init__(self) -> None:
        self._settle("recover", inputs.flag)

    def program(self, setting: Setting) -> Program:
        n = setting.actions
        state = AdaHedgeState(zeros(n), number(_LEAST_GAP), number(n), number(0))
        return Program(adahedge, AdaHedgeParams(math.log(n), self.recover), state)

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        log_n = math.log(setting.actions)
        growing = np.sqrt(setting.energy(seen.rounds) * log_n)
        constant = setting.largest_loss(seen.rounds) * (4 / 3 * log_n + 2)
        if not self.recover:
            return growing + constant
        # A cut costs no more than it takes from the gap, so regret is still at most twice all
        # that the gap ever gains, and the plain bound covers each stretch between two reviews.
        stretches = 1 + np.log(seen.rounds) / math.log(4)
        factor = np.sqrt(stretches) if setting.reduced else 2  # a base's losses can come unevenly
        return factor * growing + stretches * constant
