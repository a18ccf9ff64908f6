"""Learners for contrast. They promise nothing against opponents who adapt."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.learners.base import Learner
from hannan.learners.setting import Setting
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.memory import WIDTH
from hannan.numerics.packs import fused, if_below, load, store
from hannan.numerics.vectors import leaders, padded, row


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


@kernel
def sample_means(step: Step) -> None:
    n, action, bonus, epsilon = len(step.strategy), step.action, step.params[0], step.params[1]
    counts, means, widths = row(step.state, 0, n), row(step.state, 1, n), row(step.state, 2, n)
    counts[action] += 1.0
    means[action] += (step.loss[0] - means[action]) / counts[action]
    widths[action] = 1.0 / math.sqrt(counts[action])
    optimism = math.sqrt(bonus * math.log(step.round)) if bonus else 0.0
    for i in range(0, n, WIDTH):
        hoped = fused(-optimism, load(widths, i), load(means, i))
        store(step.strategy, i, if_below(0.0, load(counts, i), hoped, -1e300))
    leaders(step.strategy, step.strategy, 1e-13)
    for i in range(0, n, WIDTH):
        store(step.strategy, i, fused(1.0 - epsilon, load(step.strategy, i), epsilon / n))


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
        return Program(sample_means, [self.bonus, 0.0], zeros(3 * padded(setting.actions)))


@dataclass(frozen=True)
class EpsilonGreedy(Learner):
    """Play at random with probability `epsilon`, and otherwise the best mean payoff so far."""

    epsilon: float = 0.1

    feedback = "bandit"

    def __post_init__(self) -> None:
        self._settle("epsilon", inputs.real, least=0, most=1)

    def program(self, setting: Setting) -> Program:
        return Program(sample_means, [0.0, self.epsilon], zeros(3 * padded(setting.actions)))
