"""The common ground of the continuous games whose best responses have formulas."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous.game import ContinuousGame


class ClosedFormGame(ContinuousGame):
    """Its kernel keeps sums from which true regret follows, so memory does not grow with play."""

    needs_trail = False
    exact_best_responses = True
    is_noisy = False

    def gradients(self, profiles: Floats) -> Floats:
        return self.stage().evaluate([profiles])[0]

    def after_response(self, x: Floats, player: int) -> Floats:
        return np.where(self.owner == player, self.best_responses(x).actions, x)

    def gains(self, x: Floats) -> Floats:
        return self.best_responses(x).payoffs - self.utilities(x[None])[0]

    def hindsight(
        self, player: int, mean: Floats, record: Floats, trail: Floats
    ) -> Callable[[Floats], Floats]:
        """For a utility whose part that an own action changes is linear in the others' actions."""
        paid, best = (
            self.paid_against(player, mean[None]),
            self.best_in_hindsight(mean, record, trail),
        )
        rest = best.payoffs[player] - paid(best.actions[None, self.owner == player])[0]
        return lambda actions: paid(actions) + rest

    def until(self, deadline: float) -> ContinuousGame:
        return self

    def _state_weights(self, weights: Floats | None) -> None:
        """State the weights that are proven to make it socially concave, or that none do."""
        self.weights = None if weights is None else weights / weights.sum()
        self._given_weights = self.weights


def crossing(function: Callable[[float], float], low: float, high: float) -> float:
    """Where a function that starts at least 0 and ends at most 0 crosses, to the last digit."""
    while True:
        middle = low + (high - low) / 2
        if not low < middle < high:
            return high
        if function(middle) > 0:
            low = middle
        else:
            high = middle
