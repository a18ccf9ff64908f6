"""Unconditional regret matching."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import part
from hannan.numerics.packs import fused, if_below, larger
from hannan.numerics.sums import dot
from hannan.numerics.vectors import positive_share, rounding_error


class MatchingParams(NamedTuple):
    floor: float  # of the summed regrets: 0 for the plus form
    optimism: float  # how much of the last regrets forecasts the next
    relative: bool  # whether losses are already counted from the learner's own
    noise: float  # the size of the losses whose rounding counts as no regret; 0 for none
    alpha: float  # these two are read only when discounting
    beta: float


class MatchingState(NamedTuple):
    regrets: Floats


@inline
def _match(step: Step[MatchingParams, MatchingState]) -> None:
    params, strategy, regrets = step.params, step.strategy, step.state.regrets
    loss = part(step.loss, 0, len(strategy))
    suffered = 0.0 if params.relative else dot(strategy, loss)
    for i in packs(strategy):
        latest = suffered - load(loss, i)
        summed = larger(load(regrets, i) + latest, params.floor)
        store(regrets, i, summed)
        store(strategy, i, fused(params.optimism, latest, summed))
    positive_share(strategy, strategy, params.noise * rounding_error(step.round))


@any_layout
def regret_matching(step: Step[MatchingParams, MatchingState]) -> None:
    _match(step)


@inline
def _kept(rounds: int, power: float) -> float:
    """t^power / (t^power + 1). The usual powers are spared a call that costs more than a round."""
    t = float(rounds)
    if power == 0.0:
        return 0.5
    grown = t * math.sqrt(t) if power == 1.5 else t**power
    return grown / (grown + 1.0)


@any_layout
def discounted_matching(step: Step[MatchingParams, MatchingState]) -> None:
    regrets, past = step.state.regrets, step.round - 1
    gains, losses = _kept(past, step.params.alpha), _kept(past, step.params.beta)
    for i in packs(regrets):
        summed = load(regrets, i)
        store(regrets, i, if_below(0.0, summed, gains * summed, losses * summed))
    _match(step)


@dataclass(frozen=True)
class RegretMatching(Learner):
    """Play each action in proportion to its positive regret; there is no step size.

    `plus` resets negative regrets to zero. `predictive` counts the last round twice, as a
    forecast of the next; a number between 0 and 1 adds only that share of it. External regret is
    surely at most (1 + predictive) sqrt((N - 1) T).

    With `alpha`, positive regrets are multiplied by t^alpha / (t^alpha + 1) after round t, and
    negative ones likewise with `beta`, which is `alpha` if not given. That loosens the bound by a
    factor, which is under 3.5 for alpha = 1.5.

    Hart and Mas-Colell (2000); Tammelin (2014); Brown and Sandholm (2019); Farina, Kroer and
    Sandholm (2021).
    """

    plus: bool = False
    predictive: bool | float = False
    alpha: float | None = None
    beta: float | None = None

    guarantee = Guarantee("external")
    scale_free = True

    def __post_init__(self) -> None:
        self._settle("plus", inputs.flag)
        if not isinstance(self.predictive, bool | np.bool_):
            self._settle("predictive", inputs.real, least=0, most=1)
        else:
            self._settle("predictive", inputs.flag)
        self._settle("alpha", inputs.real, least=0, most=10)
        self._settle("beta", inputs.real, least=0, most=10)
        if self.beta is not None and (self.alpha is None or self.plus):
            raise InputError("beta discounts negative regrets: give alpha too, and not plus")

    def program(self, setting: Setting) -> Program:
        alpha = self.alpha or 0.0
        params = MatchingParams(
            floor=0.0 if self.plus else -math.inf,
            optimism=self.predictive,
            relative=setting.relative,
            noise=0.0 if setting.counterfactual else 1.0,
            alpha=alpha,
            beta=alpha if self.beta is None else self.beta,
        )
        update = regret_matching if self.alpha is None else discounted_matching
        return Program(update, params, MatchingState(zeros(setting.actions)))

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        kept = (1 + self.predictive) * np.sqrt((setting.actions - 1) * setting.energy(seen.rounds))
        if self.alpha is None:
            return kept
        if self.predictive and self.beta not in (None, self.alpha):
            return None
        # Round t drops at most 1 / (t^alpha + 1) of the regret that is kept.
        span = np.log(seen.rounds)
        integral = span if self.alpha == 1 else np.expm1((1 - self.alpha) * span) / (1 - self.alpha)
        return kept * (1.5 + integral)
