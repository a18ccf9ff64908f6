"""Q-learning, with a memory of everyone's last actions."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit, require_memory
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, number
from hannan.learners.contract.setting import Setting, Stakes
from hannan.learners.contract.step import Step, kernel
from hannan.numerics.compiler import inline
from hannan.numerics.indexing import pick, put
from hannan.numerics.lanes import indices, load_or, max_over, packs, store
from hannan.numerics.memory import WORD, row_of
from hannan.numerics.packs import fused, if_equal, larger, spread
from hannan.numerics.vectors import exp, favorite, padded


class QParams(NamedTuple):
    alpha: float
    beta: float
    discount: float
    epsilon: float
    high: float  # a loss of 0 is this payoff,
    span: float  # and a loss of 1 is this much less
    sizes: Floats  # how many actions each player has


class QState(NamedTuple):
    q: Floats  # (situations, actions), in the units of the payoffs
    policy: Floats  # the action of greatest q in each situation, the first on ties
    runner_up: Floats  # in each situation, a number that no other action's q exceeds
    situation: Floats  # the profiles remembered, as the digits of one number, the oldest first
    changed_at: Floats  # the last round in which the policy changed


@inline
def _next_situation(step: Step[QParams, QState], situation: int) -> int:
    situations, sizes = len(step.state.policy), step.params.sizes
    profile, profiles = 0, 1
    for k in range(len(sizes)):
        profile = profile * int(sizes[k]) + step.actions[k]
        profiles *= int(sizes[k])
    if situations == profiles:  # the usual case needs no division
        return profile
    return (situation * profiles + profile) % situations


@inline
def _learn(step: Step[QParams, QState], situation: int, following: int) -> None:
    params, state, action = step.params, step.state, step.action
    values, greedy = row_of(state.q, situation), int(pick(state.policy, situation))
    payoff = params.high - params.span * step.loss[0]
    future = pick(row_of(state.q, following), int(pick(state.policy, following)))
    old = pick(values, action)
    new = old + params.alpha * (payoff + params.discount * future - old)
    put(values, action, new)
    rival = larger(pick(state.runner_up, situation), if_equal(action, greedy, -math.inf, new))
    put(state.runner_up, situation, rival)
    if rival >= pick(values, greedy):  # seldom, so most rounds search no row
        _choose_again(step, situation)


@inline
def _choose_again(step: Step[QParams, QState], situation: int) -> None:
    state = step.state
    values = row_of(state.q, situation)
    greedy, rival = favorite(values), spread(-math.inf)
    for i in packs(values):
        others = if_equal(indices(values, i), greedy, -math.inf, load_or(values, i, -math.inf))
        rival = larger(rival, others)
    state.runner_up[situation] = max_over(values, rival)
    if greedy != state.policy[situation]:
        state.policy[situation] = greedy
        state.changed_at[0] = step.clock


@kernel
def q_learning(step: Step[QParams, QState]) -> None:
    params, state, strategy = step.params, step.state, step.strategy
    situation = int(state.situation[0])
    following = _next_situation(step, situation)
    if step.learning:
        _learn(step, situation, following)
    state.situation[0] = following
    exploration = larger(exp(spread(-params.beta * step.round)), params.epsilon)
    each, greedy = exploration * (1.0 / len(strategy)), int(pick(state.policy, following))
    for i in packs(strategy):
        is_greedy = if_equal(indices(strategy, i), greedy, 1.0, 0.0)
        store(strategy, i, fused(is_greedy, 1.0 - exploration, each))


@dataclass(frozen=True)
class QLearning(Learner):
    """Learn what each action is worth in each situation, and mostly play the best.

    The situation is what everyone played in the last `memory` rounds. After each round, Q of the
    situation and the action played moves a share `alpha` toward the payoff plus `discount` times
    the best Q of the next situation. After t rounds it plays at random with probability
    exp(-beta t), or `epsilon` if that is more. Q starts at an action's mean payoff against uniform
    play, over 1 - discount.

    It keeps no regret low, and sellers who use it learn to charge high prices. The defaults are
    those of Calvano, Calzolari, Denicolò and Pastorello (2020).
    """

    alpha: float = 0.15
    beta: float = 4e-6
    discount: float = 0.95
    memory: int = 1
    epsilon: float = 0.0

    feedback = "bandit"
    knows_stakes = True

    def __post_init__(self) -> None:
        self._settle("alpha", inputs.real, above=0, most=1)
        self._settle("beta", inputs.real, least=0, most=1e100)
        self._settle("discount", inputs.real, least=0, below=1)
        self._settle("memory", inputs.count, least=0, most=1000)
        self._settle("epsilon", inputs.real, least=0, most=1)

    def program(self, setting: Setting) -> Program:
        n = setting.actions
        sizes = [size for _, size in setting.table] or [n]
        stakes = setting.stakes or Stakes(0.0, 1.0, np.full(n, 0.5))
        situations = self._situations(sizes, setting)
        first = stakes.against_uniform / (1 - self.discount)
        state = QState(
            q=np.broadcast_to(first, (situations, n)),
            policy=np.full(situations, float(first.argmax())),
            runner_up=np.full(situations, first.max()),
            situation=number(0),
            changed_at=number(0),
        )
        rates = self.alpha, self.beta, self.discount, self.epsilon
        params = QParams(*rates, stakes.high, stakes.high - stakes.low, np.array(sizes, float))
        limits = {"situation": situations, "policy": n}
        return Program(
            q_learning, params, state, shown=("changed_at",), remembers=True, indices=limits
        )

    def _situations(self, sizes: list[int], setting: Setting) -> int:
        """How many there are. Tables that cannot fit are refused, with the memory that would."""
        alike = max(1, sum(isinstance(other, QLearning) for other, _ in setting.table))
        # Each run has its tables, and so do the program and the first row.
        per_situation = WORD * (padded(setting.actions) + 2.0) * alike * (setting.runs + 2)
        digits = sum(map(math.log, sizes))
        fitting = int(math.log(memory_limit() / per_situation) / digits)
        cure = f"use memory={fitting}" if fitting >= 0 else "use fewer runs"
        size = per_situation * math.exp(min(digits * self.memory, 600))
        require_memory(size, f"the Q-tables of {setting.runs:,} run(s)", cure)
        return math.prod(sizes) ** self.memory
