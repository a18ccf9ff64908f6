"""Loss sequences that show the limits of learning. Each is a small game for one player."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hannan.base import inputs
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.indexing import one_hot
from hannan.numerics.kernel import Kernel
from hannan.numerics.streams import uniform
from hannan.numerics.vectors import favorite, fill


@dataclass(frozen=True)
class Adversary:
    """A source of 0/1 losses for `replay`, over `actions` actions."""

    actions: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "actions", inputs.count("actions", self.actions, most=10**7))

    def _kernel(self) -> Kernel:
        raise NotImplementedError

    def stage(self, key: int) -> Stage:
        n = self.actions
        return Stage(self._kernel(), np.array([n]), ints=np.array([key]), record=n)


@rules
def charge_favorite(turn: Turn) -> None:
    one_hot(payoffs_of(turn, 0), favorite(strategy_of(turn, 0)), -1.0)


class ChargeFavorite(Adversary):
    """Charges the learner's likeliest action. A deterministic learner loses every round."""

    def _kernel(self) -> Kernel:
        return charge_favorite


@rules
def charge_leader(turn: Turn) -> None:
    leader = favorite(turn.record)
    turn.record[leader] -= 1.0
    one_hot(payoffs_of(turn, 0), leader, -1.0)


class ChargeLeader(Adversary):
    """Charges the first action with the least total loss: the worst case of both greedy rules.

    After N - 1 rounds more than a multiple of N, Greedy and RandomizedGreedy meet their bounds.
    """

    def _kernel(self) -> Kernel:
        return charge_leader


@rules
def flip_coins(turn: Turn) -> None:
    payoffs = payoffs_of(turn, 0)
    for i in range(len(payoffs)):
        payoffs[i] = -1.0 * (uniform(turn.ints[0], turn.round * len(payoffs) + i) < 0.5)


class FairCoins(Adversary):
    """Independent fair 0/1 losses. Over log2(N) / 2 rounds, any learner's regret is near T / 2."""

    def _kernel(self) -> Kernel:
        return flip_coins


@rules
def spare_one(turn: Turn) -> None:
    payoffs = payoffs_of(turn, 0)
    fill(payoffs, -1.0)
    payoffs[int(uniform(turn.ints[0], turn.round) * len(payoffs))] = 0.0


class OneLuckyAction(Adversary):
    """Charges all but one random action. With two, expected regret is at least sqrt(T / 8)."""

    def _kernel(self) -> Kernel:
        return spare_one
