"""Internal regret by exponential weights on swaps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import LIKELY, Guarantee, Seen
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount, Schedule, scheduled
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.learners.contract.tuning import ExponentialWeights
from hannan.numerics.lanes import load, load_or, max_over, packs, store
from hannan.numerics.memory import row_of
from hannan.numerics.packs import fused, if_equal, larger, spread
from hannan.numerics.stationary import stationary
from hannan.numerics.vectors import exp, whole

_FLOOR = -200.0  # on relative log-weights: with every rate positive, the fixed point is unique


class SwapParams(NamedTuple):
    eta: Schedule
    realized: bool


class SwapState(NamedTuple):
    regrets: Floats  # of each swap i -> j; minus infinity on the diagonal, which is no swap


@any_layout
def stoltz_lugosi(step: Step[SwapParams, SwapState]) -> None:
    n, regrets, rates = len(step.strategy), step.state.regrets, step.scratch
    most = spread(-math.inf)
    for i in range(n):
        weight = if_equal(step.action, i, 1.0, 0.0) if step.params.realized else step.strategy[i]
        line, own = row_of(regrets, i), step.loss[i]
        for j in packs(line):
            regret = fused(weight, own - load(step.loss, j), load_or(line, j, -math.inf))
            store(whole(line, n), j, regret)
            most = larger(most, regret)
    top, eta = max_over(step.strategy, most), scheduled(step.params.eta, step.round + 1)
    for i in range(n):
        line, weights = whole(row_of(regrets, i), n), whole(row_of(rates, i), n)
        for j in packs(line):
            store(weights, j, exp(larger((load(line, j) - top) * eta, _FLOOR)))
    stationary(step.strategy, rates)


@dataclass(frozen=True)
class StoltzLugosi(ExponentialWeights):
    """Weigh each swap i -> j by exp(eta * its regret), and play what those swaps leave unchanged.

    With M = N (N - 1), internal regret is surely at most sqrt(T ln M), or sqrt(T ln M / 2) given
    a `horizon`. With `realized`, regrets count the actions drawn, not the strategies, and the
    bound holds in expectation, or with high probability after adding sqrt(T ln 20 / 2). As a
    reduction's base it draws no actions and uses the strategies. Stoltz and Lugosi (2005).
    """

    realized: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("realized", inputs.flag)

    @property
    def guarantee(self) -> Guarantee:
        return Guarantee("internal", LIKELY, "realized") if self.realized else Guarantee("internal")

    @property
    def draws(self) -> bool:
        return self.realized

    def program(self, setting: Setting) -> Program:
        n = setting.actions
        regrets = zeros(n, n)
        np.fill_diagonal(regrets, -np.inf)
        params = SwapParams(self.rate(setting), self._counts_draws(setting))
        return Program(stoltz_lugosi, params, SwapState(regrets), scratch=n)

    def _counts_draws(self, setting: Setting) -> bool:
        return self.realized and not setting.reduced

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        bound = super().regret_bound(setting, seen)
        if self._counts_draws(setting):
            return bound + np.sqrt(seen.rounds * math.log(1 / setting.risk) / 2)
        return bound
