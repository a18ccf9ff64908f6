"""Hedge that tracks a best action that changes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount, Schedule, scheduled
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.learners.contract.tuning import ExponentialWeights
from hannan.numerics.packs import logarithm
from hannan.numerics.vectors import add, scale, shift, softmin


class FixedShareParams(NamedTuple):
    eta: Schedule
    alpha: float  # negative for 1 / t


class FixedShareState(NamedTuple):
    lags: Floats  # -ln(p) / eta, up to a constant, so it acts as Hedge's total losses do


@any_layout
def fixed_share(step: Step[FixedShareParams, FixedShareState]) -> None:
    lags, strategy, t = step.state.lags, step.strategy, step.round + 1
    eta = scheduled(step.params.eta, t)
    alpha = step.params.alpha if step.params.alpha >= 0.0 else 1.0 / t
    add(lags, 1.0, step.loss)
    softmin(strategy, eta, lags)
    if alpha > 0.0:
        scale(strategy, 1.0 - alpha, strategy)
        shift(strategy, alpha / len(strategy))
        for i in range(len(lags)):
            lags[i] = logarithm(strategy[i]) / -eta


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

    def _cost(self, n: int, rounds: Amount, switches: int, decaying: bool) -> Amount:
        """Minus the log of the prior weight of a sequence."""
        alpha = self._alpha()
        if alpha is None:
            staying = np.minimum(np.log(rounds), 2 if decaying else np.inf)
            return math.log(n) + staying + switches * np.log(n * rounds)
        switching = 0.0
        if switches:
            switching = switches * (math.log(n / alpha) if alpha else math.inf)
        return math.log(n) - (rounds - 1) * math.log1p(-alpha) + switching

    def complexity(self, n: int) -> float:
        if self.horizon:
            switches = self._switches() if self._alpha() else 0
            return float(self._cost(n, self.horizon, switches, decaying=False))
        return math.log(n) + 2

    def program(self, setting: Setting) -> Program:
        alpha = self._alpha()
        params = FixedShareParams(self.rate(setting), -1.0 if alpha is None else alpha)
        return Program(fixed_share, params, FixedShareState(zeros(setting.actions)))

    def regret_bound(self, setting: Setting, seen: Seen, switches: int = 0) -> Amount:
        eta = self.rate(setting)
        cost = self._cost(setting.actions, seen.rounds, switches, eta.power > 0)
        return setting.exponential_bound(cost, eta, seen.rounds)

    def switching_bound(self, actions: int, rounds: int, switches: int) -> float:
        """The sure bound on regret against any sequence with at most `switches` switches."""
        setting, rounds = Setting(inputs.count("actions", actions)), inputs.count("rounds", rounds)
        switches = inputs.count("switches", switches, least=0)
        if actions == 1:
            return 0.0
        return float(self.regret_bound(setting, Seen(rounds, rounds), switches))
