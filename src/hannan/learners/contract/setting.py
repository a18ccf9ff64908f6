"""What a learner is told before play."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.inputs import each
from hannan.learners.contract.bounds import RISK
from hannan.learners.contract.schedule import Amount, Schedule


class Box(NamedTuple):
    """Continuous actions. Each array has an entry for each coordinate.

    Attributes:
        joint: Whether the coordinates are one player's. If not, each is a player of its own.
        lipschitz: A bound on the norm of that player's gradient; NaN if unknown.
        curvature: How strongly concave that player's utility is; NaN if unknown.
    """

    low: Floats
    high: Floats
    joint: bool
    lipschitz: Floats
    curvature: Floats

    def inside(self, point: object) -> Floats:
        """A player's point as an entry for each coordinate, checked."""
        size = len(self.low) if self.joint else 1
        x = np.resize(each("a player's action", point, size), len(self.low))
        if (outside := (x < self.low) | (x > self.high)).any():
            i = outside.argmax()
            raise InputError(f"the action {x[i]:g} is outside [{self.low[i]:g}, {self.high[i]:g}]")
        return x


class Stakes(NamedTuple):
    """A player's payoffs, in the user's units.

    Attributes:
        low: The payoff that is a loss of 1.
        high: The payoff that is a loss of 0.
        against_uniform: What each of her actions pays when the others play uniformly.
    """

    low: float
    high: float
    against_uniform: Floats


@dataclass(frozen=True, eq=False)
class Setting:
    """The problem that a learner is to be tuned for.

    Attributes:
        actions: How many actions, or coordinates, there are.
        share: The part of each round's losses that reaches the learner, on average over the
            copies that a reduction runs.
        gamma: If losses are estimates `loss / (p + gamma)`, the schedule of gamma.
        reduced: Whether the learner is a reduction's base, and so draws no actions of its own.
        relative: Whether it is a forecasting rule, whose losses are counted from its own.
        counterfactual: Whether losses are scaled by reach, so that no size is too small to count.
        risk: The chance that a high-probability bound may fail.
        box: The action set, in a continuous game.
        table: Every player's learner and number of actions, in a finite game.
        runs: How many runs will each keep a copy of the state.
        stakes: The player's payoffs, in a finite game, for a learner that `knows_stakes`.
    """

    actions: int
    share: float = 1.0
    gamma: Schedule | None = None
    reduced: bool = False
    relative: bool = False
    counterfactual: bool = False
    risk: float = RISK
    box: Box | None = None
    table: tuple[tuple[object, int], ...] = ()
    runs: int = 1
    stakes: Stakes | None = None

    def exponential_rate(self, complexity: float, horizon: int | None) -> Schedule:
        """The step size that minimizes `exponential_bound`."""
        cost = self.share * (1 / 8 if self.gamma is None else self.actions / 2)
        if horizon:
            return Schedule(math.sqrt(complexity / (cost * horizon)))
        return Schedule(math.sqrt(complexity / (2 * cost)), 0.5)

    def exponential_bound(self, complexity: Amount, eta: Schedule, rounds: Amount) -> Amount:
        """The regret of exponential weights over `exp(complexity)` experts."""
        if self.gamma is None:
            return complexity / eta.at(rounds) + self.share * eta.total(rounds) / 8
        return complexity / eta.at(rounds) + self.share * self._estimates(eta, 1, rounds) / 2

    def energy(self, rounds: Amount, weights: Schedule = Schedule(1.0)) -> Amount:  # noqa: B008
        """An upper bound on the weighted sum of each round's squared range of losses."""
        if self.gamma is None:
            return self.share * weights.total(rounds)
        return self.share * self._estimates(weights, 2, rounds) if self.gamma.scale else np.inf

    def inverse_root_energy(self, horizon: int | None) -> Schedule:
        """One over the root of the energy so far, or of the horizon's."""
        rate = Schedule(self.share**-0.5, 0.5)
        if self.gamma is not None:
            spread = math.sqrt((self.gamma.scale or 1.0) / self.actions)
            rate = Schedule(rate.scale * spread, (1 + self.gamma.power) / 2)
        return Schedule(float(rate.at(horizon))) if horizon else rate

    def largest_loss(self, rounds: Amount) -> Amount:
        if self.gamma is None:
            return 1.0
        return 1 / self.gamma.at(rounds) if self.gamma.scale else np.inf

    def bias(self, rounds: Amount) -> Amount:
        """A high-probability bound on the sum of gamma times each estimate (Neu, 2015)."""
        assert self.gamma is not None
        return self.actions * self.gamma.total(rounds) + math.log(1 / self.risk) / 2

    def _estimates(self, weights: Schedule, power: int, rounds: Amount) -> Amount:
        """A bound on the weighted sum of each estimate over gamma**(power - 1)."""
        assert self.gamma is not None
        if not self.gamma.scale:  # unbiased estimates, bounded in expectation
            return self.actions * weights.total(rounds)
        first, last = (weights.at(t) / self.gamma.at(t) ** power for t in (1.0, rounds))
        return np.maximum(first, last) * self.bias(rounds)
