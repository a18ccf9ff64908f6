"""Unconditional regret matching."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.base import Guarantee, Learner
from hannan.learners.setting import Seen, Setting
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import fused, larger, load, store
from hannan.numerics.vectors import dot, positive_share, rounding_error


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
    for i in range(0, len(strategy), WIDTH):
        latest = suffered - load(loss, i)
        total = larger(load(regrets, i) + latest, floor)
        store(regrets, i, total)
        store(strategy, i, fused(optimism, latest, total))
    positive_share(strategy, strategy, noise)


@inline
def match_regrets(strategy: Floats, regrets: Floats, loss: Floats) -> None:
    """The plus form, for solvers. When players alternate, a partial forecast converges soonest."""
    _match(strategy, regrets, loss, dot(strategy, loss), 0.0, 1 / 3, 0.0)


@kernel
def regret_matching(step: Step) -> None:
    floor, optimism, noise = step.params[0], step.params[1], rounding_error(step.round)
    regrets, loss = part(step.state, 0, len(step.strategy)), part(step.loss, 0, len(step.strategy))
    suffered = 0.0 if step.params[2] else dot(step.strategy, loss)
    _match(step.strategy, regrets, loss, suffered, floor, optimism, noise)


@dataclass(frozen=True)
class RegretMatching(Learner):
    """Play each action in proportion to its positive regret; there is no step size.

    `plus` resets negative regrets to zero. `predictive` counts the last round twice, as a
    forecast of the next. External regret is surely at most sqrt((N - 1) T), or twice that when
    predictive. Hart and Mas-Colell (2000); Tammelin (2014); Farina, Kroer and Sandholm (2021).
    """

    plus: bool = False
    predictive: bool = False

    guarantee = Guarantee("external")
    scale_free = True

    def __post_init__(self) -> None:
        self._settle("plus", inputs.flag)
        self._settle("predictive", inputs.flag)

    def program(self, setting: Setting) -> Program:
        params = [0.0 if self.plus else -math.inf, self.predictive, setting.relative]
        return Program(regret_matching, params, zeros(setting.actions))

    def regret_bound(self, setting: Setting, seen: Seen) -> Any:
        return (1 + self.predictive) * np.sqrt((setting.actions - 1) * setting.energy(seen.rounds))
