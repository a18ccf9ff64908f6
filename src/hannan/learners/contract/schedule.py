"""Step sizes that fall as a power of the round."""

from __future__ import annotations

import math
from typing import NamedTuple

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline

Amount = float | Floats  # bounds are found for many runs, rounds and players at once


class Schedule(NamedTuple):
    """The sequence `scale / t**power`, for a power in [0, 1)."""

    scale: float
    power: float = 0.0

    def at(self, t: Amount) -> Amount:
        return self.scale / t**self.power

    def total(self, rounds: Amount) -> Amount:
        """An upper bound on the sum of the first terms."""
        return self.at(rounds) * rounds / (1 - self.power)

    def times(self, factor: float) -> Schedule:
        return Schedule(self.scale * factor, self.power)


@inline
def scheduled(schedule: Schedule, t: int) -> float:
    """In a kernel, term `t` of a schedule."""
    scale, power = schedule[0], schedule[1]
    if power == 0.5:
        return scale / math.sqrt(t)
    return scale if power == 0.0 else scale * float(t) ** -power
