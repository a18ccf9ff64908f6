"""Learners that give each action a step size of its own, from its squared regrets."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.base import Guarantee, Learner
from hannan.learners.setting import Seen, Setting
from hannan.learners.step import Program, Step, kernel, zeros
from hannan.numerics.compiler import inline
from hannan.numerics.kernel import Kernel
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import (
    fused,
    if_below,
    larger,
    load,
    load_or,
    max_of,
    root,
    spread,
    store,
    sum_of,
)
from hannan.numerics.vectors import dot, exp, padded, positive_share, row, whole

SQUARES = 1  # the state has a pack of notes, then a row of sums and a row of squares
_LEAST_RANGE = 2.0**-30  # of a squared regret, for losses in [0, 1]; the proof needs some floor


@inline
def _parts(step: Step) -> tuple[Floats, Floats, float]:
    """The sums, the squares, and the loss that regrets are measured from."""
    n = len(step.strategy)
    vectors = part(step.state, WIDTH, 2 * padded(n))
    suffered = 0.0 if step.params[0] else dot(step.strategy, step.loss)
    return row(vectors, 0, padded(n)), row(vectors, SQUARES, padded(n)), suffered


@kernel
def ml_poly(step: Step) -> None:
    n, discount, floor = len(step.strategy), step.params[1], step.params[2]
    sums, squares, suffered = _parts(step)
    largest, weights = spread(step.state[0] * discount**2 + 1e-290), whole(step.strategy, n)
    for i in range(0, n, WIDTH):
        regret = suffered - load_or(step.loss, i, suffered)
        # Sums that fade must reach zero, because subnormal numbers are slow.
        faded, energy = discount * load(sums, i), discount**2 * load(squares, i)
        store(sums, i, larger(if_below(energy, 1e-280, 0.0, faded) + regret, floor))
        store(squares, i, fused(regret, regret, if_below(energy, 1e-280, 0.0, energy)))
        largest = larger(largest, regret * regret)
    bound = step.state[0] = max_of(largest)
    for i in range(0, n, WIDTH):
        store(weights, i, larger(load(sums, i), 0.0) / (bound + load(squares, i)))
    if not step.params[0]:
        positive_share(step.strategy, step.strategy, 0.0)


@kernel
def bernstein(step: Step) -> None:
    n, weights = len(step.strategy), whole(step.strategy, len(step.strategy))
    sums, squares, suffered = _parts(step)
    top, tried, mass = spread(-math.inf), spread(0.0), spread(0.0)
    for i in range(0, n, WIDTH):
        regret = suffered - load_or(step.loss, i, suffered)
        energy = fused(regret, regret, load(squares, i))
        eta = if_below(0.0, energy, 1.0 / root(2.2 * energy), 0.0)
        total = load(sums, i) + regret - eta * regret * regret
        store(squares, i, energy)
        store(sums, i, total)
        store(weights, i, eta)
        top = larger(top, if_below(0.0, eta, eta * total, -math.inf))
        tried = tried + if_below(0.0, eta, 1.0, 0.0)
    peak = max_of(top)
    for i in range(0, n, WIDTH):
        eta = load(weights, i)
        weight = if_below(0.0, eta, eta * exp(larger(eta * load(sums, i) - peak, -300.0)), 0.0)
        store(weights, i, weight)
        mass = mass + weight
    if not step.params[0]:
        share = sum_of(tried) / n / max(sum_of(mass), 1e-300)
        for i in range(0, n, WIDTH):
            store(
                step.strategy, i, if_below(0.0, load(squares, i), share * load(weights, i), 1 / n)
            )


class SecondOrder(Learner):
    """As a forecasting rule it is fed minus the regrets, and leaves weights that are not scaled."""

    scale_free = True

    def _program(self, update: Kernel, setting: Setting, *params: float) -> Program:
        n = setting.actions
        state = zeros(WIDTH + 2 * padded(n))
        state[0] = 0.0 if setting.relative else _LEAST_RANGE
        first = np.zeros(n) if setting.relative else None
        return Program(update, [setting.relative, *params], state, first)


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
        return self._program(ml_poly, setting, self.discount, 0.0 if self.plus else -math.inf)

    def regret_bound(self, setting: Setting, seen: Seen) -> Any:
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
        return self._program(bernstein, setting)
