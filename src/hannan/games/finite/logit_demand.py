"""Logit demand, and the prices that competition and monopoly would set on the whole line."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats

_NEWTON_STEPS = 10
_HALVINGS = 64


class LogitDemand(NamedTuple):
    """Buyers choose a good with chance proportional to exp((quality - price) / differentiation).

    To buy nothing has the quality `outside`, and no price.
    """

    qualities: Floats
    outside: float
    differentiation: float

    def appeals(self, prices: Floats) -> Floats:
        """For prices (..., firms), the log of the odds of each good against buying nothing."""
        return (self.qualities - self.outside - prices) / self.differentiation

    def shares(self, prices: Floats) -> Floats:
        appeals = self.appeals(prices)
        total = np.logaddexp.reduce(appeals, axis=-1, keepdims=True, initial=0.0)
        return np.exp(appeals - total)

    def monopoly_prices(self, costs: Floats) -> Floats:
        # Every markup is differentiation * (1 + w), where w + log w is the target.
        target = np.logaddexp.reduce(self.appeals(costs), keepdims=True) - 1
        w = _positive_root(lambda w, log_w: (w + log_w, w + 1), target)
        return costs + self.differentiation * (1 + w)

    def nash_prices(self, costs: Floats) -> Floats:
        # A firm's markup is differentiation * (1 + w), where w is the odds that a buyer picks her.
        # The chance that nobody buys fixes each w. It is found by halving, as its negative log.
        at_cost = self.appeals(costs)
        low, high = 0.0, float(np.logaddexp.reduce(at_cost, initial=0.0))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            odds = _positive_root(_appeal_for_odds, at_cost - middle)
            # The leader's share may round to 1, so compare what she leaves with what the rest take.
            leader = odds.argmax()
            rest = np.delete(odds / (1 + odds), leader).sum() + np.exp(-middle)
            if rest > 1 / (1 + odds[leader]):
                low = middle
            else:
                high = middle
        return costs + self.differentiation * (1 + odds)


def _appeal_for_odds(w: Floats, log_w: Floats) -> tuple[Floats, Floats]:
    return 1 + w + log_w - np.log1p(w), w + 1 / (1 + w)


def _positive_root(
    function: Callable[[Floats, Floats], tuple[Floats, Floats]], target: Floats
) -> Floats:
    """Solve `function(w, log w)[0] = target`. The second value is the slope in log w.

    Both functions here are convex in log w, so Newton's method descends from a start on the right.
    """
    log_w = np.log(np.maximum(target, 1.0))
    for _ in range(_NEWTON_STEPS):
        value, slope = function(np.exp(log_w), log_w)
        log_w = log_w - (value - target) / slope
    return np.exp(log_w)
