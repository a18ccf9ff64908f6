"""Regret testing without signals: experimental, or annealed and localized."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, number, zeros
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, kernel
from hannan.numerics.compiler import inline
from hannan.numerics.streams import random_mixture, uniform
from hannan.numerics.vectors import add_excess, fill, greatest, scale

_SWEEPS = 32  # enough for the walk below to forget its start, to double precision

Stage = tuple[float, float, int, int]  # its error, chance to redraw, period and count of periods


class StageParams(NamedTuple):
    """Each array has an entry for each stage."""

    period: Floats
    periods: Floats  # how many the stage lasts
    tolerance: Floats
    alarm: Floats  # the regret at which a redraw is never local
    redraw: Floats  # the chance to redraw after passing the test
    radius: Floats  # of a local redraw


class StageState(NamedTuple):
    period_end: Floats  # the round of the next test
    draws: Floats  # how many of the stream's draws are used
    stage: Floats
    periods_done: Floats  # in this stage
    strayed: Floats  # whether this stage has had a redraw that was not local
    center: Floats  # the mixture that the stage began with
    regrets: Floats  # in this period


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


@inline
def _stage(step: Step[StageParams, StageState]) -> int:
    """The stage's index, kept in range because the state may come from a file."""
    return min(max(int(step.state.stage[0]), 0), len(step.params.period) - 1)


@kernel
def germano_lugosi(step: Step[StageParams, StageState]) -> None:
    strategy, params, state = step.strategy, step.params, step.state
    add_excess(state.regrets, -1.0, step.loss, step.loss[step.action])
    if step.round < state.period_end[0]:
        return
    stage, draws = _stage(step), int(state.draws[0])
    regret = greatest(state.regrets) / params.period[stage]
    failed = regret >= params.tolerance[stage]
    restless = uniform(step.key, draws) < params.redraw[stage]
    if step.round == 0 or regret >= params.alarm[stage] or (failed and state.strayed[0]):
        random_mixture(strategy, step.key, draws + 1)
        state.strayed[0] = step.round > 0
    elif (failed or restless) and params.radius[stage] >= 1.0:
        random_mixture(strategy, step.key, draws + 1)
    elif failed or restless:
        _draw_near(strategy, state.center, params.radius[stage], step.key, draws + 1)
    state.draws[0] += 1 + 2 * _SWEEPS * len(strategy)
    if step.round > 0:
        state.periods_done[0] += 1.0
    if state.periods_done[0] == params.periods[stage]:
        state.stage[0] += 1.0
        state.periods_done[0] = state.strayed[0] = 0.0
    if state.periods_done[0] == 0.0:
        scale(state.center, 1.0, strategy)
    fill(state.regrets, 0.0)
    state.period_end[0] += params.period[_stage(step)]


def _theory_stage(k: int) -> Stage:
    error, redraw = 2.0**-k, 2.0 ** -(k * k)
    period = math.ceil(math.log(1 / redraw) / (2 * redraw**2))
    return error, redraw, period, 2 * math.ceil(math.log(2 / error) / -math.log1p(-redraw))


SCHEDULES = {
    "theory": [_theory_stage(k) for k in range(1, 5)],  # stage 4 outlasts any run
    "practical": [(2.0**-k, 2.0 ** -(k + 10), 32 * 4**k, 12 * 2**k) for k in range(2, 5)],
}


def _schedule(name: str, value: object) -> str | tuple[Stage, ...]:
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
    schedule: str | tuple[Stage, ...] | None = None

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
        stages = SCHEDULES[self.schedule] if isinstance(self.schedule, str) else self.schedule
        return [
            [period, periods, error + redraw, error ** (2 / 3), redraw, error**0.5]
            for error, redraw, period, periods in stages
        ]

    def program(self, setting: Setting) -> Program:
        params = StageParams(*np.array(self._stages(), float).T)
        params.periods[-1] = np.inf
        state = StageState(
            period_end=number(0),
            draws=number(0),
            stage=number(0),
            periods_done=number(0),
            strayed=number(0),
            center=zeros(setting.actions),
            regrets=zeros(setting.actions),
        )
        return Program(germano_lugosi, params, state, opens=True, period=int(params.period[0]))
