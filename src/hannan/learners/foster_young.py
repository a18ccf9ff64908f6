"""Regret testing from one's own payoffs alone."""

from __future__ import annotations

from dataclasses import dataclass

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.base import Learner
from hannan.learners.setting import Setting
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.streams import uniform
from hannan.numerics.vectors import fill, padded, row, scale

_PERIOD_END, _DRAWS, _ON_TRIAL, _USUAL_LOSS, _USUAL_ROUNDS = range(5)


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
def foster_young(step: Step) -> None:
    n, params = len(step.strategy), step.params
    period, tolerance, trial_rate, units = params[0], params[1], params[2], int(params[3])
    notes, vectors = part(step.state, 0, WIDTH), part(step.state, WIDTH, 3 * padded(n))
    mixture, trial_loss, trials = row(vectors, 0, n), row(vectors, 1, n), row(vectors, 2, n)
    if notes[_ON_TRIAL]:
        trial_loss[step.action] += step.loss[0]
        trials[step.action] += 1.0
    else:
        notes[_USUAL_LOSS] += step.loss[0]
        notes[_USUAL_ROUNDS] += 1.0
    if step.round == notes[_PERIOD_END]:
        to_beat, beaten = notes[_USUAL_LOSS] / notes[_USUAL_ROUNDS] - tolerance, step.round == 0
        for i in range(n):
            beaten |= trial_loss[i] < to_beat * trials[i]
            trial_loss[i] = trials[i] = 0.0
        if beaten:
            _draw_from_grid(mixture, units, step.key, int(notes[_DRAWS]))
            notes[_DRAWS] += units + n
        notes[_USUAL_LOSS] = notes[_USUAL_ROUNDS] = 0.0
        notes[_PERIOD_END] += period
    # Trials read the stream backward, so they never share a draw with the mixtures.
    notes[_ON_TRIAL] = uniform(step.key, -1 - step.round) < trial_rate
    if notes[_ON_TRIAL]:
        fill(step.strategy, 1.0 / n)
    else:
        scale(step.strategy, 1.0, mixture)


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
        return Program(
            foster_young,
            [self.period, self.tolerance, self.trials, self.grid],
            zeros(WIDTH + 3 * padded(setting.actions)),
            opens=True,
            period=self.period,
            shown={"mixture": WIDTH},
        )
