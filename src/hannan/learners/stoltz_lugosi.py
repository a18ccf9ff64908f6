"""Internal regret by exponential weights on swaps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.learners.base import LIKELY, ExponentialWeights, Guarantee
from hannan.learners.setting import Seen, Setting, scheduled
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import fused, larger, load, max_of, spread, store
from hannan.numerics.stationary import stationary
from hannan.numerics.vectors import exp, padded, row

_FLOOR = -200.0  # on relative log-weights: with every rate positive, the fixed point is unique


@kernel
def stoltz_lugosi(step: Step) -> None:
    n, realized = len(step.strategy), step.params[2]
    size, most = n * padded(n), spread(-math.inf)
    regrets, rates = part(step.state, 0, size), part(step.state, size, size)
    for i in range(n):
        weight = 1.0 * (i == step.action) if realized else step.strategy[i]
        line, own = row(regrets, i, padded(n)), step.loss[i]
        for j in range(0, n, WIDTH):
            regret = fused(weight, own - load(step.loss, j), load(line, j))
            store(line, j, regret)
            most = larger(most, regret)
    top, eta = max_of(most), scheduled(step.params, step.round + 1)
    for i in range(0, size, WIDTH):
        store(rates, i, exp(larger((load(regrets, i) - top) * eta, _FLOOR)))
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
        state = zeros(2 * n * padded(n)).reshape(2, n, -1)
        state[0, :, n:] = -np.inf  # neither the padding nor the diagonal is a swap
        np.fill_diagonal(state[0], -np.inf)
        params = [*self.rate(setting), self.realized and not setting.reduced]
        return Program(stoltz_lugosi, params, state)

    def regret_bound(self, setting: Setting, seen: Seen) -> Any:
        luck = np.sqrt(seen.rounds * math.log(1 / setting.risk) / 2)
        return super().regret_bound(setting, seen) + luck * (self.realized and not setting.reduced)
