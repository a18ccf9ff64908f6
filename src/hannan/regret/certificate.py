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

    def covers(self, gains: Floats, payoff_errors: Floats, payoffs: Floats) -> bool:
        """Whether measured gains and payoff errors, all (runs, K), are within these bounds.

        If not, the game is not socially concave after all, though it passed a test at samples.
        """
        # Regrets that were found by search fall a little short, and each counts in every bound.
        sizes = (np.abs(payoffs) + np.abs(gains)) @ self.weights
        slack = 1e-9 * sizes[..., None] / self.weights
        are_within = (gains <= self.gain + slack) & (payoff_errors <= self.payoff_error + slack)
        return bool(are_within.all())

    def _report(self) -> Report:
        return [
            f"Certificate: the average profile is epsilon-Nash for epsilon = "
            f"{spread(self.epsilon)}, and each average utility is within "
            f"{spread(self.payoff_error.max(-1))} of the utility at that profile."
        ]


def certify(weights: Floats, average_regrets: Floats) -> Certificate:
    """The certificate that follows from regrets per round, of shape (runs, K)."""
    # Negative regrets must not cancel positive ones, or the second bound fails.
    weighted_regret = np.maximum(average_regrets, 0) @ weights
    bounds = weighted_regret[..., None] / weights
    return Certificate(weights.copy(), bounds.max(-1), gain=bounds, payoff_error=bounds.copy())
