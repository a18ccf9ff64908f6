"""Unconditional regret matching."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import part
from hannan.numerics.packs import fused, larger
from hannan.numerics.sums import dot
from hannan.numerics.vectors import positive_share, rounding_error


class MatchingParams(NamedTuple):
    floor: float  # of the summed regrets: 0 for the plus form
    optimism: float  # how much of the last regrets forecasts the next
    relative: bool  # whether losses are already counted from the learner's own


class MatchingState(NamedTuple):
    regrets: Floats


@inline
def _match(
    strategy: Floats,
    regrets: Floats,
    loss: Floats,
    suffered: float,
    floor: float,
    optimism: float,
    noise: float,
) -> None:
    for i in packs(strategy):
        latest = suffered - load(loss, i)
        summed = larger(load(regrets, i) + latest, floor)
        store(regrets, i, summed)
        store(strategy, i, fused(optimism, latest, summed))
    positive_share(strategy, strategy, noise)


@inline
def match_regrets(strategy: Floats, regrets: Floats, loss: Floats) -> None:
    """The plus form, for solvers. When players alternate, a partial forecast converges soonest."""
    _match(strategy, regrets, loss, dot(strategy, loss), 0.0, 1 / 3, 0.0)


@any_layout
def regret_matching(step: Step[MatchingParams, MatchingState]) -> None:
    params, strategy = step.params, step.strategy
    loss, noise = part(step.loss, 0, len(strategy)), rounding_error(step.round)
    suffered = 0.0 if params.relative else dot(strategy, loss)
    _match(strategy, step.state.regrets, loss, suffered, params.floor, params.optimism, noise)


@dataclass(frozen=True)
class RegretMatching(Learner):
    """Play each action in proportion to its positive regret; there is no step size.

    `plus` resets negative regrets to zero. `predictive` counts the last round twice, as a
    forecast of the next; a number between 0 and 1 adds only that share of it. External regret is
    surely at most (1 + predictive) sqrt((N - 1) T). Hart and Mas-Colell (2000); Tammelin (2014);
    Farina, Kroer and Sandholm (2021).
    """

    plus: bool = False
    predictive: bool | float = False

    guarantee = Guarantee("external")
    scale_free = True

    def __post_init__(self) -> None:
        self._settle("plus", inputs.flag)
        if not isinstance(self.predictive, bool | np.bool_):
            self._settle("predictive", inputs.real, least=0, most=1)
        else:
            self._settle("predictive", inputs.flag)

    def program(self, setting: Setting) -> Program:
        params = MatchingParams(0.0 if self.plus else -math.inf, self.predictive, setting.relative)
        return Program(regret_matching, params, MatchingState(zeros(setting.actions)))

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        return (1 + self.predictive) * np.sqrt((setting.actions - 1) * setting.energy(seen.rounds))
