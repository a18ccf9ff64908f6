"""Hedge that tracks a best action that changes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.learners.base import ExponentialWeights
from hannan.learners.setting import Seen, Setting, scheduled
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.vectors import add, scale, shift, softmin


@kernel
def fixed_share(step: Step) -> None:
    # The state is -ln(p) / eta, up to a constant, so it acts as Hedge's total losses do.
    lags, strategy, t = step.state, step.strategy, step.round + 1
    eta = scheduled(step.params, t)
    alpha = step.params[2] if step.params[2] >= 0.0 else 1.0 / t
    add(lags, 1.0, step.loss)
    softmin(strategy, eta, lags)
    if alpha > 0.0:
        scale(strategy, 1.0 - alpha, strategy)
        shift(strategy, alpha / len(strategy))
        for i in range(len(lags)):
            lags[i] = -math.log(strategy[i]) / eta


@dataclass(frozen=True)
class FixedShare(ExponentialWeights):
    """Hedge that spreads a share `alpha` of its weight evenly after every round.

    It competes with sequences of actions that switch rarely; see `switching_bound`. The default
    is alpha = 1/t and eta = 2 sqrt((ln N + 2) / t), for which external regret is surely at most
    sqrt(T (ln N + 2)). A `horizon` tunes both for `switches` switches. Herbster and Warmuth
    (1998).
    """

    alpha: float | None = None
    switches: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("alpha", inputs.real, least=0, below=1)
        self._settle("switches", inputs.count, least=0)
        if self.switches is not None and self.switches + 1 >= (self.horizon or 0):
            raise InputError("switches tunes FixedShare for a horizon: give a longer horizon too")

    def _alpha(self) -> float | None:
        if self.alpha is not None or not self.horizon:
            return self.alpha
        return self._switches() / max(self.horizon - 1, 2)

    def _switches(self) -> int:
        return 1 if self.switches is None else self.switches

    def _cost(self, n: int, rounds: Any, switches: int, decaying: bool) -> Any:
        """Minus the log of the prior weight of a sequence."""
        alpha = self._alpha()
        if alpha is None:
            staying = np.minimum(np.log(rounds), 2 if decaying else np.inf)
            return math.log(n) + staying + switches * np.log(n * rounds)
        switching = switches and switches * (math.log(n / alpha) if alpha else math.inf)
        return math.log(n) - (rounds - 1) * math.log1p(-alpha) + switching

    def complexity(self, n: int) -> float:
        if self.horizon:
            return self._cost(n, self.horizon, self._switches() if self._alpha() else 0, False)
        return math.log(n) + 2

    def program(self, setting: Setting) -> Program:
        alpha = self._alpha()
        params = [*self.rate(setting), -1.0 if alpha is None else alpha]
        return Program(fixed_share, params, zeros(setting.actions))

    def regret_bound(self, setting: Setting, seen: Seen, switches: int = 0) -> Any:
        eta = self.rate(setting)
        cost = self._cost(setting.actions, seen.rounds, switches, eta.power > 0)
        return setting.exponential_bound(cost, eta, seen.rounds)

    def switching_bound(self, actions: int, rounds: int, switches: int) -> float:
        """The sure bound on regret against any sequence with at most `switches` switches."""
        setting, rounds = Setting(inputs.count("actions", actions)), inputs.count("rounds", rounds)
        switches = inputs.count("switches", switches, least=0)
        return actions - 1 and float(self.regret_bound(setting, Seen(rounds, rounds), switches))
