"""Regret testing with signals: random search that locks at an approximate Nash equilibrium."""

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
from hannan.numerics.indexing import one_hot
from hannan.numerics.streams import random_mixture
from hannan.numerics.vectors import add_excess, fill, greatest, scale


class TestParams(NamedTuple):
    period: int
    tolerance: float
    signaling: Floats  # for each player, whether her action in the signal round is a verdict


class TestState(NamedTuple):
    signal_round: Floats  # the last round of this period
    draws: Floats  # how many of the stream's draws are used
    locked_at: Floats  # 0 until all have passed
    mixture: Floats
    regrets: Floats  # in this period


@kernel
def regret_testing(step: Step[TestParams, TestState]) -> None:
    params, state = step.params, step.state
    if state.locked_at[0]:
        return
    if step.round < state.signal_round[0]:
        add_excess(state.regrets, -1.0, step.loss, step.loss[step.action])
        if step.round + 1 == state.signal_round[0]:
            failed = greatest(state.regrets) > params.tolerance * (params.period - 1)
            one_hot(step.strategy, 1 if failed else 0, 1.0)
        return
    redraw = step.round == 0
    for player in range(len(step.actions)):
        redraw |= params.signaling[player] > 0 and step.actions[player] > 0
    if redraw:
        random_mixture(state.mixture, step.key, int(state.draws[0]))
        fill(state.regrets, 0.0)
        state.draws[0] += len(step.strategy)
        state.signal_round[0] += params.period
    else:
        state.locked_at[0] = step.round
    scale(step.strategy, 1.0, state.mixture)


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
            return Program(None, state={"locked_at": 1.0}, shown=("locked_at",))
        return super().prepared(setting)

    def program(self, setting: Setting) -> Program:
        shape = tuple(n for _, n in setting.table)
        testers = {x for x, n in setting.table if isinstance(x, RegretTesting) and n > 1}
        signaling = [isinstance(other, RegretTesting) and n > 1 for other, n in setting.table]
        if len(periods := sorted({tester.tuning(shape)[0] for tester in testers})) > 1:
            raise InputError(f"regret testers must share one period to signal, not {periods}")
        n, params = setting.actions, TestParams(*self.tuning(shape), np.array(signaling, float))
        state = TestState(number(0), number(0), number(0), mixture=zeros(n), regrets=zeros(n))
        shown = ("mixture", "locked_at")
        return Program(regret_testing, params, state, opens=True, period=periods[0], shown=shown)
