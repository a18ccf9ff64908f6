"""What is to be played, before any memory is laid out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hannan.base.arrays import Floats, Ints
from hannan.games.stage import Stage
from hannan.learners.contract.program import Program

# The game answers drawn actions, mixtures, or a continuous point.
SAMPLED, EXPECTED, GRADIENT = "sampled", "expected", "gradient"


class Seat(NamedTuple):
    """A place for one learner, whose strategy is `n` entries of the stage's vectors.

    In a finite game each player has a seat. In a continuous game, neighbors may share one.

    Attributes:
        player: Which of the stage's vectors it sets.
        first: Where in that vector its entries start.
        bandit: Whether it is told only its own loss.
    """

    program: Program
    n: int
    player: int = 0
    first: int = 0
    bandit: bool = False


@dataclass(frozen=True, eq=False)
class Plan:
    """A game's stage, its learners' programs, and what to keep of their play.

    Attributes:
        seats: Empty if the actions come from a log.
        feedback: SAMPLED, EXPECTED or GRADIENT.
        low: For each of the stage's vectors, the payoff that is a loss of 1.
        high: The payoff that is a loss of 0.
        deviation_rows: How many rows of each deviation matrix to keep: all, or 1 for their sum.
        units: The origin and the unit of each vector's payoffs, which the kernels work in.
        joint: How many profiles to count play in; 0 for none.
        joint_history: Whether those counts are part of the history.
        alike: Whether nothing is random, so that one run stands for all.
        always_draws: Whether to draw actions even where mixtures are scored.
    """

    stage: Stage
    seats: Sequence[Seat]
    feedback: str
    low: Floats
    high: Floats
    deviation_rows: Ints
    units: tuple[Floats | float, Floats | float] = (0.0, 1.0)
    joint: int = 0
    joint_history: bool = False
    alike: bool = False
    always_draws: bool = False

    @property
    def draws(self) -> bool:
        return self.feedback == SAMPLED or self.always_draws
