"""Regret testing without signals: experimental, or annealed and localized."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.base import Learner
from hannan.learners.setting import Setting
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.compiler import inline, view
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.streams import random_mixture, uniform
from hannan.numerics.vectors import add_excess, fill, greatest, padded, row, scale

_PERIOD_END, _DRAWS, _STAGE, _PERIODS_DONE, _STRAYED = range(5)
_PERIOD, _PERIODS, _TOLERANCE, _ALARM, _REDRAW, _RADIUS = range(6)
_SWEEPS = 32  # enough for the walk below to forget its start, to double precision


@inline
def _draw_near(out: Floats, center: Floats, radius: float, key: int, counter: int) -> None:
    """Uniform within `radius` of `center` in each entry, by resplitting random pairs' mass."""
    n = len(out)
    scale(out, 1.0, center)
    for move in range(_SWEEPS * n):
        i = move % n
        j = (i + 1 + int(uniform(key, counter + 2 * move) * (n - 1))) % n
        mass = out[i] + out[j]
        low = max(0.0, center[i] - radius, mass - center[j] - radius)
        high = min(mass, center[i] + radius, mass - center[j] + radius)
        out[i] = min(mass, low + (high - low) * uniform(key, counter + 2 * move + 1))
        out[j] = mass - out[i]


@view
def _stage(stages: Floats, notes: Floats) -> Floats:
    return row(stages, min(max(int(notes[_STAGE]), 0), len(stages) // WIDTH - 1), WIDTH)


@kernel
def germano_lugosi(step: Step) -> None:
    n, strategy = len(step.strategy), step.strategy
    notes, vectors = part(step.state, 0, WIDTH), part(step.state, WIDTH, 2 * padded(n))
    center, regrets = row(vectors, 0, n), row(vectors, 1, n)
    add_excess(regrets, -1.0, step.loss, step.loss[step.action])
    if step.round < notes[_PERIOD_END]:
        return
    stage, draws = _stage(step.params, notes), int(notes[_DRAWS])
    regret = greatest(regrets) / stage[_PERIOD]
    failed = regret >= stage[_TOLERANCE]
    restless = uniform(step.key, draws) < stage[_REDRAW]
    if step.round == 0 or regret >= stage[_ALARM] or (failed and notes[_STRAYED]):
        random_mixture(strategy, step.key, draws + 1)
        notes[_STRAYED] = step.round > 0
    elif (failed or restless) and stage[_RADIUS] >= 1.0:
        random_mixture(strategy, step.key, draws + 1)
    elif failed or restless:
        _draw_near(strategy, center, stage[_RADIUS], step.key, draws + 1)
    notes[_DRAWS] += 1 + 2 * _SWEEPS * n
    notes[_PERIODS_DONE] += step.round > 0
    if notes[_PERIODS_DONE] == stage[_PERIODS]:
        notes[_STAGE] += 1.0
        notes[_PERIODS_DONE] = notes[_STRAYED] = 0.0
    if notes[_PERIODS_DONE] == 0.0:
        scale(center, 1.0, strategy)
    fill(regrets, 0.0)
    notes[_PERIOD_END] += _stage(step.params, notes)[_PERIOD]


def _theory_stage(k: int) -> tuple[float, float, int, int]:
    error, redraw = 2.0**-k, 2.0 ** -(k * k)
    period = math.ceil(math.log(1 / redraw) / (2 * redraw**2))
    return error, redraw, period, 2 * math.ceil(math.log(2 / error) / -math.log1p(-redraw))


SCHEDULES = {
    "theory": [_theory_stage(k) for k in range(1, 5)],  # stage 4 outlasts any run
    "practical": [(2.0**-k, 2.0 ** -(k + 10), 32 * 4**k, 12 * 2**k) for k in range(2, 5)],
}


def _schedule(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return inputs.choice(name, value, SCHEDULES)
    stages = inputs.finite(name, value, ndim=2)
    if stages.shape[1] != 4:
        raise InputError("each stage of a schedule is (error, redraw, period, periods)")
    return tuple(
        (
            inputs.real("a stage's error", error, above=0, most=1),
            inputs.real("a stage's redraw", redraw, least=0, most=1),
            inputs.count("a stage's period", period),
            inputs.count("a stage's periods", periods),
        )
        for error, redraw, period, periods in stages
    )


@dataclass(frozen=True)
class GermanoLugosi(Learner):
    """Redraw a mixture when its regret over a period is high, and rarely otherwise.

    Experimental form: after each `period` (4,000), redraw if average regret reaches `tolerance`
    (0.06 of the payoff range), and otherwise with probability `redraw` (0.0001). In generic games
    late play is mostly near Nash, if the period is long and redraws are rare enough.

    Annealed form: `schedule` is "theory", "practical", or a list of stages
    `(error, redraw, period, periods)`, of which the last goes on forever. A stage's tolerance is
    error + redraw. It redraws within sqrt(error) of the mixture it began with, unless regret
    reaches error^(2/3). Only "theory" carries the theorem that mixtures converge to Nash in
    generic games, and its third stage takes 2e9 rounds. Germano and Lugosi (2007).
    """

    period: int | None = None
    tolerance: float | None = None
    redraw: float | None = None
    schedule: Any = None

    draws = True

    def __post_init__(self) -> None:
        self._settle("period", inputs.count)
        self._settle("tolerance", inputs.real, above=0)
        self._settle("redraw", inputs.real, least=0, most=1)
        self._settle("schedule", _schedule)
        if self.schedule and (self.period, self.tolerance, self.redraw) != (None, None, None):
            raise InputError("a schedule sets period, tolerance and redraw: give it or them")

    def _stages(self) -> list[list[float]]:
        if not self.schedule:
            tolerance = self.tolerance or 0.06
            redraw = 1e-4 if self.redraw is None else self.redraw
            return [[self.period or 4000, 0, tolerance, tolerance, redraw, 1.0]]
        return [
            [period, periods, error + redraw, error ** (2 / 3), redraw, error**0.5]
            for error, redraw, period, periods in SCHEDULES.get(self.schedule, self.schedule)
        ]

    def program(self, setting: Setting) -> Program:
        stages = np.pad(np.array(self._stages(), float), [(0, 0), (0, WIDTH - 1 - _RADIUS)])
        stages[-1, _PERIODS] = np.inf
        state = zeros(WIDTH + 2 * padded(setting.actions))
        return Program(germano_lugosi, stages, state, opens=True, period=int(stages[0, _PERIOD]))
