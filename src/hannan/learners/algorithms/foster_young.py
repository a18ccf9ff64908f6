"""Regret testing from one's own payoffs alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, number, zeros
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, kernel
from hannan.numerics.compiler import inline
from hannan.numerics.streams import uniform
from hannan.numerics.vectors import fill, scale


class TrialParams(NamedTuple):
    period: int
    tolerance: float
    trial_rate: float
    units: int


class TrialState(NamedTuple):
    period_end: Floats  # the round of the next test
    draws: Floats  # how many of the stream's draws have gone into mixtures
    on_trial: Floats  # whether this round tries a random action
    usual_loss: Floats  # the total loss in the period's other rounds
    usual_rounds: Floats
    mixture: Floats
    trial_loss: Floats  # each action's total loss on trial in this period
    trials: Floats


@inline
def _draw_from_grid(out: Floats, units: int, key: int, counter: int) -> None:
    """Uniform over the mixtures in steps of 1 / units: a random order of units and dividers."""
    fill(out, 0.0)
    action, places = 0, units + len(out) - 1
    for place in range(places):
        if uniform(key, counter + place) * (places - place) < len(out) - 1 - action:
            action += 1
        else:
            out[action] += 1.0
    scale(out, 1.0 / units, out)


@kernel
def foster_young(step: Step[TrialParams, TrialState]) -> None:
    n, params, state = len(step.strategy), step.params, step.state
    if state.on_trial[0]:
        state.trial_loss[step.action] += step.loss[0]
        state.trials[step.action] += 1.0
    else:
        state.usual_loss[0] += step.loss[0]
        state.usual_rounds[0] += 1.0
    if step.round == state.period_end[0]:
        to_beat = state.usual_loss[0] / state.usual_rounds[0] - params.tolerance
        beaten = step.round == 0
        for i in range(n):
            beaten |= state.trial_loss[i] < to_beat * state.trials[i]
            state.trial_loss[i] = state.trials[i] = 0.0
        if beaten:
            _draw_from_grid(state.mixture, int(params.units), step.key, int(state.draws[0]))
            state.draws[0] += params.units + n
        state.usual_loss[0] = state.usual_rounds[0] = 0.0
        state.period_end[0] += params.period
    # Trials read the stream backward, so they never share a draw with the mixtures.
    state.on_trial[0] = uniform(step.key, -1 - step.round) < params.trial_rate
    if state.on_trial[0]:
        fill(step.strategy, 1.0 / n)
    else:
        scale(step.strategy, 1.0, state.mixture)


@dataclass(frozen=True)
class FosterYoung(Learner):
    """Keep a mixture until a random trial of some action beats it; only own payoffs are seen.

    Mixtures lie on a grid of step 1 / `grid`. A share `trials` of the rounds tries a random
    action. After each `period`, the mixture is redrawn if an action's trial average beats the
    usual average by over `tolerance` of the payoff range. It never locks. With two players, late
    play is mostly near Nash once the tolerance and trials are small and the grid and period are
    large; the defaults are practical, not the theorem's. Foster and Young (2006).
    """

    period: int = 40_000
    tolerance: float = 0.07
    trials: float = 0.05
    grid: int = 20

    feedback = "bandit"

    def __post_init__(self) -> None:
        self._settle("period", inputs.count)
        self._settle("tolerance", inputs.real, least=0)
        self._settle("trials", inputs.real, above=0, below=1)
        self._settle("grid", inputs.count, most=10**6)

    def program(self, setting: Setting) -> Program:
        n = setting.actions
        params = TrialParams(self.period, self.tolerance, self.trials, self.grid)
        state = TrialState(
            period_end=number(0),
            draws=number(0),
            on_trial=number(0),
            usual_loss=number(0),
            usual_rounds=number(0),
            mixture=zeros(n),
            trial_loss=zeros(n),
            trials=zeros(n),
        )
        return Program(
            foster_young, params, state, opens=True, period=self.period, shown=("mixture",)
        )
