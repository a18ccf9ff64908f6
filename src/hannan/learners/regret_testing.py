"""Regret testing with signals: random search that locks at an approximate Nash equilibrium."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.learners.base import Learner
from hannan.learners.setting import Setting
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.streams import random_mixture
from hannan.numerics.vectors import add_excess, fill, greatest, one_hot, padded, row, scale

_SIGNAL_ROUND, _DRAWS, _LOCKED_AT = range(3)


@kernel
def regret_testing(step: Step) -> None:
    n, period, tolerance = len(step.strategy), step.params[0], step.params[1]
    notes, vectors = part(step.state, 0, WIDTH), part(step.state, WIDTH, 2 * padded(n))
    mixture, regrets = row(vectors, 0, n), row(vectors, 1, n)
    if notes[_LOCKED_AT]:
        return
    if step.round < notes[_SIGNAL_ROUND]:
        add_excess(regrets, -1.0, step.loss, step.loss[step.action])
        if step.round + 1 == notes[_SIGNAL_ROUND]:
            one_hot(step.strategy, int(greatest(regrets) > tolerance * (period - 1)), 1.0)
        return
    objections = 1.0 * (step.round == 0)
    for player in range(len(step.actions)):
        objections += step.params[2 + player] * step.actions[player]
    if objections:
        random_mixture(mixture, step.key, int(notes[_DRAWS]))
        fill(regrets, 0.0)
        notes[_DRAWS] += n
        notes[_SIGNAL_ROUND] += period
    else:
        notes[_LOCKED_AT] = step.round
    scale(step.strategy, 1.0, mixture)


@dataclass(frozen=True)
class RegretTesting(Learner):
    """Draw a mixture, test it for a period, and signal the verdict; all keep or all redraw.

    A player passes if her average regret is at most `tolerance`, and says so by playing her
    first action in the period's last round. If everyone plays it with `epsilon` and `delta`
    (0.15 and 0.05 by default), play almost surely locks, and with probability 1 - delta at an
    epsilon-Nash profile. Both epsilon and the tolerance are shares of each payoff range. The
    search is exponential in the number of actions. Giving `period` and `tolerance` instead
    claims nothing. Other learners at the table do not signal, and are not listened to.
    """

    epsilon: float | None = None
    delta: float | None = None
    period: int | None = None
    tolerance: float | None = None

    draws = listens = True

    def __post_init__(self) -> None:
        self._settle("epsilon", inputs.real, least=1e-6, most=1)
        self._settle("delta", inputs.real, above=0, below=1)
        self._settle("period", inputs.count, least=2)
        self._settle("tolerance", inputs.real, least=0)
        direct = [self.period is not None, self.tolerance is not None]
        if any(direct) and (not all(direct) or self.epsilon or self.delta):
            raise InputError("give either epsilon and delta, or both period and tolerance")

    def _target(self) -> tuple[float, float]:
        return self.epsilon or 0.15, self.delta or 0.05

    def tuning(self, shape: tuple[int, ...]) -> tuple[int, float]:
        """The period, signal included, and the tolerance in a game with these action counts."""
        if self.period is not None and self.tolerance is not None:
            return self.period, self.tolerance
        (epsilon, delta), actions, players = self._target(), sum(shape), len(shape)
        log_draws = (actions - players) * math.log(3 * (2 * players - 1) / epsilon)
        log_tests = math.log(2) + max(math.log(actions), log_draws - math.log(delta))
        return math.ceil(18 / epsilon**2 * log_tests) + 1, 2 * epsilon / 3

    def promise(self, setting: Setting) -> str | None:
        if self.period or any(other != self and n > 1 for other, n in setting.table):
            return None
        epsilon, delta = self._target()
        return (
            f"With probability at least {1 - delta:g}, a run locks where no player can gain "
            f"more than {epsilon:g} of her payoff range."
        )

    def prepared(self, setting: Setting) -> Program:
        if all(n == 1 for _, n in setting.table):
            return Program(None, state=[1.0], shown={"locked_at": 0})
        return super().prepared(setting)

    def program(self, setting: Setting) -> Program:
        shape = tuple(n for _, n in setting.table)
        signaling = [isinstance(other, RegretTesting) and n > 1 for other, n in setting.table]
        testers = {other for (other, _), yes in zip(setting.table, signaling, strict=True) if yes}
        if len(periods := sorted({tester.tuning(shape)[0] for tester in testers})) > 1:
            raise InputError(f"regret testers must share one period to signal, not {periods}")
        return Program(
            regret_testing,
            np.r_[self.tuning(shape), signaling],
            zeros(WIDTH + 2 * padded(setting.actions)),
            opens=True,
            period=periods[0],
            shown={"mixture": WIDTH, "locked_at": _LOCKED_AT},
        )
