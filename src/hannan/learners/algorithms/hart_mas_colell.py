"""Regret matching with inertia."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, zeros
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, kernel
from hannan.numerics.lanes import indices, load, load_or, packs, store
from hannan.numerics.memory import row_of
from hannan.numerics.packs import if_equal, larger, spread, sum_of


class InertiaParams(NamedTuple):
    mu: float


class InertiaState(NamedTuple):
    regrets: Floats  # of each swap i -> j, on the actions drawn


@kernel
def hart_mas_colell(step: Step[InertiaParams, InertiaState]) -> None:
    last = step.action
    regrets, own, moving = row_of(step.state.regrets, last), step.loss[last], spread(0.0)
    rate = 1.0 / (step.params.mu * step.round)
    for i in packs(regrets):
        regret = load(regrets, i) + (own - load_or(step.loss, i, own))
        store(regrets, i, regret)
        moving = moving + larger(regret, 0.0)
    stay = 1.0 - rate * sum_of(moving)
    for i in packs(regrets):
        move = rate * larger(load(regrets, i), 0.0)
        store(step.strategy, i, if_equal(indices(regrets, i), last, stay, move))


@dataclass(frozen=True)
class HartMasColell(Learner):
    """Repeat the last action i, or move to j with probability (regret for i -> j)+ / (mu t).

    If everyone plays it, the joint play almost surely approaches the correlated equilibria. No
    rate is known, and nothing is promised against other opponents. `mu`, in units of the payoff
    range, must exceed N - 1, and is N by default. Hart and Mas-Colell (2000).
    """

    mu: float | None = None

    draws = True

    def __post_init__(self) -> None:
        self._settle("mu", inputs.real, above=0)

    def promise(self, setting: Setting) -> str | None:
        if all(isinstance(other, HartMasColell) or n == 1 for other, n in setting.table):
            return (
                "Joint play almost surely approaches the correlated equilibria; no rate is known."
            )
        return None

    def program(self, setting: Setting) -> Program:
        n = setting.actions
        if (mu := self.mu or n) <= n - 1:
            raise InputError(
                f"mu={mu:g} is too small for {n} actions: it must be greater than {n - 1} "
                f"(in units of the payoff range), and the default is {n}"
            )
        return Program(hart_mas_colell, InertiaParams(mu), InertiaState(zeros(n, n)))
