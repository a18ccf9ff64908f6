"""Learners for contrast. They promise nothing against opponents who adapt."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.indexing import pick, put
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.packs import fused, if_below, root
from hannan.numerics.vectors import leaders


@dataclass(frozen=True)
class Fixed(Learner):
    """Always play `strategy`: a distribution, an action's index, or a continuous action."""

    strategy: float | tuple[float, ...]

    def __post_init__(self) -> None:
        self._settle("strategy", inputs.point)

    def prepared(self, setting: Setting) -> Program:
        if setting.box is not None:
            return Program(None, strategy=setting.box.inside(self.strategy))
        return self.program(setting)

    def program(self, setting: Setting) -> Program:
        n = setting.actions
        if isinstance(self.strategy, tuple):
            return Program(None, strategy=inputs.distribution("strategy", self.strategy, (n,)))
        if self.strategy not in range(n):
            raise InputError(f"Fixed({self.strategy}) names no action: they are 0 to {n - 1}")
        return Program(None, strategy=np.eye(1, n, int(self.strategy))[0])


class MeansParams(NamedTuple):
    bonus: float = 0.0
    epsilon: float = 0.0


class MeansState(NamedTuple):
    counts: Floats  # how often each action was played
    means: Floats  # its mean loss
    widths: Floats  # one over the root of its count


@any_layout
def sample_means(step: Step[MeansParams, MeansState]) -> None:
    (counts, means, widths), action = step.state, step.action
    bonus, epsilon, strategy = step.params.bonus, step.params.epsilon, step.strategy
    plays, mean = pick(counts, action) + 1.0, pick(means, action)
    put(counts, action, plays)
    put(means, action, mean + (step.loss[0] - mean) / plays)
    put(widths, action, 1.0 / root(plays))
    optimism = math.sqrt(bonus * math.log(step.round)) if bonus else 0.0
    for i in packs(strategy):
        hoped = fused(-optimism, load(widths, i), load(means, i))
        store(strategy, i, if_below(0.0, load(counts, i), hoped, -1e300))
    leaders(strategy, strategy, 1e-13)
    for i in packs(strategy):
        store(strategy, i, fused(1.0 - epsilon, load(strategy, i), epsilon / len(strategy)))


def _means_program(params: MeansParams, n: int) -> Program:
    return Program(sample_means, params, MeansState(zeros(n), zeros(n), zeros(n)))


@dataclass(frozen=True)
class UCB(Learner):
    """Try each action, then play the best mean payoff plus sqrt(bonus * ln t / its plays).

    Ties are broken at random. It suits losses that are independent draws. Auer, Cesa-Bianchi and
    Fischer (2002).
    """

    bonus: float = 2.0

    feedback = "bandit"

    def __post_init__(self) -> None:
        self._settle("bonus", inputs.real, least=0, most=1e100)

    def program(self, setting: Setting) -> Program:
        return _means_program(MeansParams(bonus=self.bonus), setting.actions)


@dataclass(frozen=True)
class EpsilonGreedy(Learner):
    """Play at random with probability `epsilon`, and otherwise the best mean payoff so far."""

    epsilon: float = 0.1

    feedback = "bandit"

    def __post_init__(self) -> None:
        self._settle("epsilon", inputs.real, least=0, most=1)

    def program(self, setting: Setting) -> Program:
        return _means_program(MeansParams(epsilon=self.epsilon), setting.actions)
