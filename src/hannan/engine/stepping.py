"""One learner whose rounds are played one call at a time, on feedback from outside."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine.loop import run_phases
from hannan.engine.match import Match
from hannan.engine.round import PhaseList
from hannan.numerics.compiler import compiled
from hannan.numerics.kernel import run
from hannan.numerics.lanes import ints_in
from hannan.numerics.memory import WORD, address, address_of, floats_at, ints_at, part

OUT_OF_BOUNDS, FAILED = -1, -2

# Python pays for each array that it passes, so all that a step needs is in one. `row`, `learning`
# and `drawing` are addresses.
_ROW, _WIDTH, _PAYOFFS, _ACTION, _LEARNING, _N_LEARNING, _DRAWING = range(7)
_FRACTIONAL, _LOW, _HIGH = range(7, 10)


@compiled
def step(control: Ints, values: Floats, are_payoffs: bool, action: int, t: int) -> int:
    """Learn from round `t`, and return the next action. Bad values change nothing.

    `values` has each action's loss or payoff, or only that of `action`.
    """
    bounds = floats_at(address_of(part(control, _LOW, 2)), 2)
    low, high, fractional = bounds[0], bounds[1], False
    for value in values:
        if not low <= value <= high:
            return OUT_OF_BOUNDS
        fractional |= low < value < high
    control[_FRACTIONAL] |= fractional
    row, stride = control[_ROW], WORD * control[_WIDTH]
    memory = floats_at(row, control[_WIDTH])
    drawn = ints_in(memory, control[_ACTION], 1)
    drawn[0] = action
    payoffs = part(memory, control[_PAYOFFS] + (action if len(values) == 1 else 0), len(values))
    for i in range(len(values)):
        payoffs[i] = values[i] - high if are_payoffs else low - values[i]
    if run_phases(ints_at(control[_LEARNING], control[_N_LEARNING]), row, stride, 1, t):
        return FAILED
    run_phases(ints_at(control[_DRAWING], 3), row, stride, 1, t + 1)
    return drawn[0]


class Stepper:
    """What `step` needs to play a match of one learner and one run.

    Attributes:
        control: The first argument of `step`.
    """

    def __init__(self, match: Match, bounds: tuple[float, float]) -> None:
        self._match, layout = match, match.layout
        self._learning = PhaseList([match.round.scoring, *match.round.learning])
        self._drawing = PhaseList([match.round.drawing])
        control = self.control = np.zeros(_HIGH + 1, np.int64)
        control[[_ROW, _WIDTH]] = address(match.memory), layout.width
        control[[_PAYOFFS, _ACTION]] = layout.starts["payoffs"], layout.starts["actions"]
        control[[_LEARNING, _N_LEARNING]] = address(self._learning.table), len(self._learning.table)
        control[_DRAWING] = address(self._drawing.table)
        control.view(np.float64)[[_LOW, _HIGH]] = bounds

    @property
    def fractional(self) -> bool:
        """Whether any value so far lay strictly between the bounds."""
        return bool(self.control[_FRACTIONAL])

    @fractional.setter
    def fractional(self, seen: bool) -> None:
        self.control[_FRACTIONAL] = seen

    @property
    def error(self) -> BaseException:
        """Why a step failed."""
        return self._learning.phases[-1].kernel.error

    def draw(self, t: int) -> int:
        """The action of round `t`, from the strategy held now."""
        drawing = self._match.round.drawing
        run(drawing.kernel, drawing.jobs, self._match.memory, t)
        return int(self._match["actions"].view(np.int64)[0, 0])
