"""A bandit learner that suits both hostile and random losses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import EXPECTED, Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, number, zeros
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.indexing import pick, put
from hannan.numerics.lanes import load_or, packs, store
from hannan.numerics.memory import row_of
from hannan.numerics.packs import any_below, fused, if_below, larger, magnitude, root
from hannan.numerics.sums import dot
from hannan.numerics.vectors import least, scale, whole


class TsallisState(NamedTuple):
    totals: Floats  # each action's total estimated loss
    level: Floats  # the shift that makes the probabilities sum to 1


@any_layout
def tsallis_inf(step: Step[Floats, TsallisState]) -> None:
    totals, action, half_eta = step.state.totals, step.action, 1.0 / math.sqrt(step.round + 1)
    put(totals, action, pick(totals, action) + step.loss[0] / pick(step.strategy, action))
    # Solve sum (lag + level)^-2 = 1 by Newton's method on that sum's inverse root, which is
    # concave and nearly straight. Last round's level is a close start.
    lead, level, mass = least(totals), step.state.level[0], 1.0
    roots, chances = whole(row_of(step.scratch, 0), len(totals)), whole(step.strategy, len(totals))
    for _ in range(100):
        for i in packs(totals):
            inverse = 1.0 / fused(load_or(totals, i, math.inf) - lead, half_eta, level)
            store(roots, i, inverse)
            store(chances, i, inverse * inverse)
        mass = dot(roots, roots)
        error = magnitude(mass - 1.0)
        if not any_below(1e-12, error):
            break
        moved = larger(level + mass * (root(mass) - 1.0) / dot(chances, roots), 1.0)
        level = if_below(1e-12, error, moved, level)
    step.state.level[0] = level
    scale(chances, 1.0 / mass, chances)


@dataclass(frozen=True)
class TsallisINF(Learner):
    """Mirror descent with the Tsallis entropy on unbiased estimates, with eta = 2 / sqrt t.

    Expected regret to each action is at most 4 sqrt(N T) + 1, and it grows only as ln T when
    losses are random with one best action. Zimmert and Seldin (2021).
    """

    feedback = "bandit"
    guarantee = Guarantee("external", EXPECTED, "realized")

    def program(self, setting: Setting) -> Program:
        state = TsallisState(zeros(setting.actions), number(setting.actions**0.5))
        return Program(tsallis_inf, state=state, scratch=1)

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        return 4 * np.sqrt(setting.actions * seen.rounds) + 1
