"""What low regret proves in a socially concave game (Even-Dar, Mansour and Nadav, 2009)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.reports import Printable, Report, spread


@dataclass(frozen=True, repr=False)
class Certificate(Printable):
    """Bounds that hold for any play of a socially concave game. Each has an entry for each run.

    Attributes:
        weights: The weights under which the players' total utility is concave.
        epsilon: The average profile is an epsilon-Nash equilibrium.
        gain: For each player, the most she can gain by deviating from the average profile.
        payoff_error: For each player, the most by which her average utility can differ from
            her utility at the average profile.
    """

    weights: Floats
    epsilon: Floats
    gain: Floats
    payoff_error: Floats

    def _report(self) -> Report:
        return [
            f"Certificate: the average profile is epsilon-Nash for epsilon = "
            f"{spread(self.epsilon)}, and each average utility is within "
            f"{spread(self.payoff_error.max(-1))} of the utility at that profile."
        ]


def certify(weights: Floats, average_regrets: Floats) -> Certificate:
    # Negative regrets must not cancel positive ones, or the second bound fails.
    each = (np.maximum(average_regrets, 0) @ weights)[..., None] / weights
    return Certificate(weights.copy(), each.max(-1), each, each.copy())
