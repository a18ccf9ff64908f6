"""The common ground of the continuous games that have formulas and kernels of their own."""

from __future__ import annotations

from collections.abc import Callable

from hannan.base.arrays import Floats
from hannan.games.continuous.game import ContinuousGame


class BuiltInGame(ContinuousGame):
    """Its kernel keeps sums from which true regret follows, so memory does not grow with play."""

    needs_trail = False

    def gradients(self, profiles: Floats) -> Floats:
        return self.stage().evaluate([profiles])[0]

    def _proven(self, weights: Floats | None) -> None:
        """State the weights of social concavity, or that there are none."""
        self._weights = self.weights = None if weights is None else weights / weights.sum()


def crossing(function: Callable[[float], float], low: float, high: float) -> float:
    """Where a function that starts at least 0 and ends at most 0 crosses, to the last digit."""
    while low < (middle := low + (high - low) / 2) < high:
        low, high = (middle, high) if function(middle) > 0 else (low, middle)
    return high
