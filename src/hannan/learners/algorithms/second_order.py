"""Learners that give each action a step size of its own, from its squared regrets."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program, number, zeros
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.lanes import load, load_or, max_over, packs, store
from hannan.numerics.memory import row_of
from hannan.numerics.packs import fused, if_below, larger, root, spread
from hannan.numerics.sums import dot, total
from hannan.numerics.vectors import exp, positive_share, whole

_FADED = 1e-280  # sums that fade must reach zero, because subnormal numbers are slow
_LEAST_RANGE = 2.0**-30  # of a squared regret, for losses in [0, 1]; the proof needs some floor


class SecondOrderParams(NamedTuple):
    """A forecasting rule is `relative`: fed minus its regrets, it leaves weights unscaled."""

    relative: bool
    discount: float = 1.0
    floor: float = -math.inf


class PolyState(NamedTuple):
    sums: Floats  # of each action's regrets
    squares: Floats  # the sum of their squares
    largest: Floats  # the largest square so far


class BernsteinState(NamedTuple):
    sums: Floats  # of each action's regrets, less the penalty on their squares
    squares: Floats


@any_layout
def ml_poly(step: Step[SecondOrderParams, PolyState]) -> None:
    n, params, state = len(step.strategy), step.params, step.state
    sums, squares, weights = whole(state.sums, n), whole(state.squares, n), whole(step.strategy, n)
    suffered = 0.0 if params.relative else dot(step.strategy, step.loss)
    largest = spread(state.largest[0] * params.discount**2 + 1e-290)
    for i in packs(sums):
        regret = suffered - load_or(step.loss, i, suffered)
        energy = params.discount**2 * load(squares, i)
        past_sum = if_below(energy, _FADED, 0.0, params.discount * load(sums, i))
        past_squares = if_below(energy, _FADED, 0.0, energy)
        store(sums, i, larger(past_sum + regret, params.floor))
        store(squares, i, fused(regret, regret, past_squares))
        largest = larger(largest, regret * regret)
    bound = max_over(sums, largest)
    state.largest[0] = bound
    for i in packs(sums):
        store(weights, i, larger(load(sums, i), 0.0) / (bound + load(squares, i)))
    if not params.relative:
        positive_share(step.strategy, step.strategy, 0.0)


@any_layout
def bernstein(step: Step[SecondOrderParams, BernsteinState]) -> None:
    n, state = len(step.strategy), step.state
    sums, squares, weights = whole(state.sums, n), whole(state.squares, n), whole(step.strategy, n)
    suffered = 0.0 if step.params.relative else dot(step.strategy, step.loss)
    top = spread(-math.inf)  # the largest exponent, which is taken out of all
    tried = whole(row_of(step.scratch, 0), n)
    for i in packs(sums):
        regret = suffered - load_or(step.loss, i, suffered)
        energy = fused(regret, regret, load(squares, i))
        eta = if_below(0.0, energy, 1.0 / root(2.2 * energy), 0.0)
        summed = load(sums, i) + regret - eta * regret * regret
        store(squares, i, energy)
        store(sums, i, summed)
        store(weights, i, eta)  # kept there for the second pass
        store(tried, i, if_below(0.0, eta, 1.0, 0.0))
        top = larger(top, if_below(0.0, eta, eta * summed, -math.inf))
    peak = max_over(sums, top)
    for i in packs(sums):
        eta = load(weights, i)
        weight = eta * exp(larger(eta * load(sums, i) - peak, -300.0))
        store(weights, i, if_below(0.0, eta, weight, 0.0))
    if not step.params.relative:
        share = total(tried) / float(n) / larger(total(weights), 1e-300)
        for i in packs(sums):
            weight = if_below(0.0, load(squares, i), share * load(weights, i), 1 / n)
            store(step.strategy, i, weight)


class SecondOrder(Learner):
    """A learner that needs no units, and can take a new action in mid-play."""

    scale_free = True

    def _first_strategy(self, setting: Setting) -> Floats | None:
        return np.zeros(setting.actions) if setting.relative else None


@dataclass(frozen=True)
class MLPoly(SecondOrder):
    """Play in proportion to R+ / (B + V), with no step size and in any units.

    R and V sum an action's regrets and their squares, and B is the largest square so far.
    External regret is surely at most (6 + sqrt(10 (21 + ln(1 + T)))) sqrt(N (1 + T)). `plus`
    resets negative regrets to zero. A `discount` below 1 forgets the past at that rate, and then
    no bound is claimed. Gaillard, Stoltz and van Erven (2014).
    """

    discount: float = 1.0
    plus: bool = False

    def __post_init__(self) -> None:
        self._settle("discount", inputs.real, above=0, most=1)
        self._settle("plus", inputs.flag)

    @property
    def guarantee(self) -> Guarantee | None:
        return Guarantee("external") if self.discount == 1 else None

    def program(self, setting: Setting) -> Program:
        n, relative = setting.actions, setting.relative
        floor = 0.0 if self.plus else -math.inf
        params = SecondOrderParams(relative, self.discount, floor)
        state = PolyState(zeros(n), zeros(n), number(0.0 if relative else _LEAST_RANGE))
        return Program(ml_poly, params, state, self._first_strategy(setting))

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        # B grows 32-fold in one round at most 6 times. Other rounds add x <= 10 ln(1 + x).
        if setting.gamma:
            return None
        growth = 21 + np.log1p(seen.rounds)
        return (6 + np.sqrt(10 * growth)) * np.sqrt(
            setting.actions * (1 + setting.energy(seen.rounds))
        )


@dataclass(frozen=True)
class BOA(SecondOrder):
    """Bernstein online aggregation: p ~ eta exp(eta L), with eta = 1 / sqrt(2.2 V) for each action.

    L sums r - eta r^2 over an action's regrets r, and V sums their squares. An action with V = 0
    keeps its first share. This is the tuning of R's opera, for which no bound is claimed.
    Wintenberger (2017).
    """

    def program(self, setting: Setting) -> Program:
        params = SecondOrderParams(setting.relative)
        state = BernsteinState(zeros(setting.actions), zeros(setting.actions))
        return Program(bernstein, params, state, self._first_strategy(setting), scratch=1)
