"""Follow the leader."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, kernel
from hannan.numerics.indexing import one_hot
from hannan.numerics.vectors import add, favorite, leaders, least, rounding_error, shift


class GreedyParams(NamedTuple):
    first_leader: bool  # or else all leaders alike


class GreedyState(NamedTuple):
    lags: Floats  # each action's total loss, less the leader's


@kernel
def greedy(step: Step[GreedyParams, GreedyState]) -> None:
    lags = step.state.lags
    add(lags, 1.0, step.loss)
    shift(lags, -least(lags))
    leaders(step.strategy, lags, rounding_error(step.round))
    if step.params.first_leader:
        one_hot(step.strategy, favorite(step.strategy), 1.0)


@dataclass(frozen=True)
class Greedy(Learner):
    """Play the action with the least total loss, the first one on ties.

    It is not a no-regret learner: regret can reach its bound (N - 1)(L* + 1), where L* is the
    best action's loss.
    """

    guarantee = Guarantee("external", basis="either")

    def program(self, setting: Setting) -> Program:
        state, first = GreedyState(zeros(setting.actions)), np.eye(1, setting.actions)[0]
        return Program(greedy, GreedyParams(first_leader=True), state, first)

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        return None if setting.gamma else (setting.actions - 1) * (seen.best_loss + 1)


@dataclass(frozen=True)
class RandomizedGreedy(Learner):
    """Play uniformly among the actions with the least total loss.

    If every loss is 0 or 1, regret is surely at most (H - 1)(L* + 1), where H = 1 + ... + 1/N
    and L* is the best action's loss. For other losses no bound is claimed.
    """

    guarantee = Guarantee("external")

    def program(self, setting: Setting) -> Program:
        return Program(
            greedy, GreedyParams(first_leader=False), GreedyState(zeros(setting.actions))
        )

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        if setting.reduced or not seen.binary:
            return None
        return (1 / np.arange(2, setting.actions + 1)).sum() * (seen.best_loss + 1)
