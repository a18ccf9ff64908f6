"""Loss sequences that show the limits of learning. Each is a small game for one player."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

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

    _kernel: ClassVar[Kernel]  # a charge is a payoff of -1
    actions: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "actions", inputs.count("actions", self.actions, most=10**7))

    def stage(self, key: int) -> Stage:
        """Its kernel finds the `key` of its stream in `ints`, and a record for each action."""
        n = self.actions
        return Stage(self._kernel, np.array([n]), ints=np.array([key]), record=n)


@rules
def charge_favorite(turn: Turn) -> None:
    one_hot(payoffs_of(turn, 0), favorite(strategy_of(turn, 0)), -1.0)


class ChargeFavorite(Adversary):
    """Charges the learner's likeliest action. A deterministic learner loses every round."""

    _kernel = charge_favorite


@rules
def charge_leader(turn: Turn) -> None:
    leader = favorite(turn.record)  # which holds each action's total payoff
    turn.record[leader] -= 1.0
    one_hot(payoffs_of(turn, 0), leader, -1.0)


class ChargeLeader(Adversary):
    """Charges the first action with the least total loss: the worst case of both greedy rules.

    After N - 1 rounds more than a multiple of N, Greedy and RandomizedGreedy meet their bounds.
    """

    _kernel = charge_leader


@rules
def flip_coins(turn: Turn) -> None:
    payoffs = payoffs_of(turn, 0)
    for i in range(len(payoffs)):
        draw = uniform(turn.ints[0], turn.round * len(payoffs) + i)
        payoffs[i] = -1.0 if draw < 0.5 else -0.0


class FairCoins(Adversary):
    """Independent fair 0/1 losses. Over log2(N) / 2 rounds, any learner's regret is near T / 2."""

    _kernel = flip_coins


@rules
def spare_one(turn: Turn) -> None:
    payoffs = payoffs_of(turn, 0)
    fill(payoffs, -1.0)
    lucky = int(uniform(turn.ints[0], turn.round) * len(payoffs))
    payoffs[lucky] = 0.0


class OneLuckyAction(Adversary):
    """Charges all but one random action. With two, expected regret is at least sqrt(T / 8)."""

    _kernel = spare_one
