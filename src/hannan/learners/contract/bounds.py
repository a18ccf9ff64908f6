"""What a bound promises, and the facts from which its value follows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.learners.contract.schedule import Amount

RISK = 0.05  # the chance that a high-probability bound fails
SURE, EXPECTED, LIKELY = "sure", "in expectation", "with high probability"


class Guarantee(NamedTuple):
    """What a learner's bound promises.

    Attributes:
        regret: "external", "internal" or "swap".
        strength: "sure", "in expectation" (against each fixed deviation), or "with high
            probability" (95%, at any one round).
        basis: Whether it bounds the regret of the "mixed" strategies, of the "realized" actions,
            or of "either".
    """

    regret: str
    strength: str = SURE
    basis: str = "mixed"

    def __str__(self) -> str:
        return f"{self.regret} regret, {self.strength}"

    def on(self, basis: str) -> Guarantee:
        """What is promised of the other kind of regret."""
        if self.basis in (basis, "either"):
            return self
        return Guarantee(self.regret, LIKELY if self.strength == SURE else self.strength, basis)


def log_deviations(regret: str, n: int) -> float:
    """The logarithm of the number of deviations that a kind of regret compares with."""
    if regret == "internal":
        return math.log(n * (n - 1))
    return math.log(n) * (n if regret == "swap" else 1)


class Seen(NamedTuple):
    """Facts about the rounds played, as numbers or as arrays that broadcast together.

    Attributes:
        best_loss: The total loss of the best fixed action.
        binary: Whether every loss was 0 or 1.
        squares: In a continuous game, each coordinate's sum of squared gradients.
    """

    rounds: Amount
    best_loss: Amount
    binary: bool = False
    squares: Floats | None = None


def drift(regret: str, n: int, rounds: Amount, risk: float) -> Amount:
    """How far realized and mixed regret can differ, by the Azuma-Hoeffding inequality."""
    choices = 0.0 if regret == "external" else log_deviations(regret, n)
    return np.sqrt((4 if regret == "swap" else 1) * rounds * (choices - math.log(risk)) / 2)
