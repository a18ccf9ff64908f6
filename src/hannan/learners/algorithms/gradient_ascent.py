"""Projected gradient ascent, on the simplex and on boxes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.program import Program, number, zeros
from hannan.learners.contract.schedule import Amount, Schedule, scheduled
from hannan.learners.contract.setting import Box, Setting
from hannan.learners.contract.step import Step, kernel
from hannan.learners.contract.tuning import Tuned
from hannan.numerics.lanes import load, load_or, packs, store
from hannan.numerics.packs import fused, if_below, larger, root, smaller, spread, sum_of
from hannan.numerics.sums import total
from hannan.numerics.vectors import project, whole

STEPS = ("adaptive", "decreasing", "fixed", "strong")


class SimplexParams(NamedTuple):
    eta: Schedule
    adaptive: bool
    optimism: float


class BoxParams(NamedTuple):
    decay: Schedule
    adaptive: bool
    optimism: float
    joint: bool  # whether the coordinates are one player's, and so share a step size
    low: Floats
    high: Floats
    reach: Floats  # each coordinate's step size, before its decay


class AscentState(NamedTuple):
    forecast: Floats  # of the next gradient, with its sign reversed
    energy: Floats  # the summed squares of its errors; on a box, for each coordinate


@kernel
def simplex_ascent(step: Step[SimplexParams, AscentState]) -> None:
    params, forecast, strategy = step.params, step.state.forecast, step.strategy
    mean, squares = total(step.loss) / len(strategy), spread(0.0)
    for i in packs(strategy):
        error = load_or(step.loss, i, mean) - mean - load(forecast, i)
        squares = fused(error, error, squares)
    step.state.energy[0] += sum_of(squares)
    energy = step.state.energy[0]
    eta = scheduled(params.eta, step.round)
    if params.adaptive:
        eta = 1.0 / math.sqrt(energy) if energy > 1e-28 * step.round else 0.0  # or it is rounding
    for i in packs(strategy):
        loss = load(step.loss, i) - mean
        move = fused(params.optimism, loss, loss) - load(forecast, i)
        store(strategy, i, fused(-eta, move, load(strategy, i)))
        store(forecast, i, params.optimism * loss)
    project(strategy)


@kernel
def box_ascent(step: Step[BoxParams, AscentState]) -> None:
    n, params, (forecast, energy) = len(step.strategy), step.params, step.state
    low, high, reach = whole(params.low, n), whole(params.high, n), whole(params.reach, n)
    decay, pooled = scheduled(params.decay, step.round), spread(0.0)
    if params.joint:
        for i in packs(forecast):
            error = load(step.loss, i) - load(forecast, i)
            pooled = fused(error, error, pooled)
    for i in packs(forecast):
        loss, eta = load(step.loss, i), decay * load(reach, i)
        error = loss - load(forecast, i)
        if params.adaptive:
            squares = load(energy, i) + (sum_of(pooled) if params.joint else error * error)
            store(energy, i, squares)
            eta = if_below(0.0, squares, eta / root(squares), 0.0)
        moved = load(step.strategy, i) - eta * fused(params.optimism, loss, error)
        store(step.strategy, i, smaller(larger(moved, load(low, i)), load(high, i)))
        store(forecast, i, params.optimism * loss)


@dataclass(frozen=True)
class GradientAscent(Tuned):
    """Step along the gradient of one's own payoff and project back, in finite or continuous games.

    With D the diameter of the action set and G a bound on the gradient, `step` and the sure
    bound on external regret are:

    - "adaptive", the default: eta = D / sqrt(2 S), S summing squared gradients; D sqrt(2 S).
    - "decreasing": eta = D / (G sqrt t); 1.5 D G sqrt T.
    - "fixed", chosen by `horizon` or `eta`: eta = D / (G sqrt T); D G sqrt T.
    - "strong", for H-strongly concave utilities: eta = 1 / (H t); G^2 (1 + ln T) / (2 H).

    `optimistic` adds the gradient's last change to each step, which damps cycles and at worst
    doubles G. Built-in games know G and H; for others give `lipschitz` and `curvature`. In a
    continuous game, play starts at `initial`, or else in the middle of the box. Zinkevich (2003).
    """

    step: str | None = None
    optimistic: bool = False
    lipschitz: float | None = None
    curvature: float | None = None
    initial: float | tuple[float, ...] | None = None

    guarantee = Guarantee("external")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("step", inputs.choice, options=STEPS)
        self._settle("optimistic", inputs.flag)
        self._settle("lipschitz", inputs.real, above=0)
        self._settle("curvature", inputs.real, above=0)
        self._settle("initial", inputs.point)
        if (self._rule == "fixed") != bool(self.eta or self.horizon):
            raise InputError("eta or horizon goes with step='fixed', and with no other step rule")
        if self.curvature and self._rule != "strong":
            raise InputError("curvature is used only by step='strong'")
        if self.lipschitz and (self.eta or self._rule in ("adaptive", "strong")):
            raise InputError("lipschitz is used only by step='decreasing', or with a horizon")

    @property
    def _rule(self) -> str:
        return self.step or ("fixed" if self.eta or self.horizon else "adaptive")

    def _simplex_rate(self, setting: Setting) -> Schedule:
        # D is sqrt 2, and centered losses of range 1 have G = sqrt(N) / 2.
        if self.eta:
            return Schedule(self.eta)
        ratio = math.sqrt(8 / setting.actions) / (1 + self.optimistic)
        return setting.inverse_root_energy(self.horizon).times(ratio)

    def program(self, setting: Setting) -> Program:
        if self._rule == "strong" or self.lipschitz or self.initial is not None:
            raise InputError("step='strong', lipschitz and initial are for continuous games only")
        params = SimplexParams(
            self._simplex_rate(setting), self._rule == "adaptive", self.optimistic
        )
        return Program(simplex_ascent, params, AscentState(zeros(setting.actions), number(0)))

    def _geometry(self, box: Box) -> tuple[Floats, Floats, Floats]:
        """D, G and H, for each coordinate's player."""
        sides = box.high - box.low
        diameter = np.full_like(sides, np.linalg.norm(sides)) if box.joint else sides
        slope = np.full_like(sides, self.lipschitz) if self.lipschitz else box.lipschitz
        curvature = np.full_like(sides, self.curvature) if self.curvature else box.curvature
        return diameter, slope * (1 + self.optimistic), curvature

    def _box_rate(self, box: Box) -> tuple[Floats, float]:
        """Each coordinate's first step size, and the power of t at which it falls."""
        diameter, slope, curvature = self._geometry(box)
        if self.eta:
            return np.full_like(diameter, self.eta), 0.0
        if self._rule == "adaptive":
            return diameter / math.sqrt(2), 0.0
        if self._rule == "strong":
            if not (curvature > 0).all():
                raise InputError("step='strong' needs strongly concave utilities: give curvature")
            return 1 / curvature, 1.0
        if np.isnan(slope).any():
            raise InputError(f"step={self._rule!r} needs a bound on the gradient: give lipschitz")
        reach = diameter / np.where(slope > 0, slope, np.inf)
        return (reach / math.sqrt(self.horizon), 0.0) if self.horizon else (reach, 0.5)

    def continuous_program(self, setting: Setting) -> Program:
        box, n = setting.box, setting.actions
        assert box is not None
        reach, power = self._box_rate(box)
        params = BoxParams(
            decay=Schedule(1.0, power),
            adaptive=self._rule == "adaptive",
            optimism=self.optimistic,
            joint=box.joint,
            low=box.low,
            high=box.high,
            reach=reach,
        )
        start = box.low / 2 + box.high / 2 if self.initial is None else box.inside(self.initial)
        return Program(box_ascent, params, AscentState(zeros(n), zeros(n)), start)

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        if setting.box is not None:
            return self._box_bound(setting.box, seen)
        squares = setting.actions / 4 * (1 + self.optimistic) ** 2
        if self._rule == "adaptive":
            return 2 * np.sqrt(squares * setting.energy(seen.rounds))
        eta = self._simplex_rate(setting)
        return 1 / eta.at(seen.rounds) + squares * setting.energy(seen.rounds, eta) / 2

    def _box_bound(self, box: Box, seen: Seen) -> Amount | None:
        """It rests on the gradients that were met, never on the user's `lipschitz`."""
        diameter, _, curvature = self._geometry(box)
        reach, power = self._box_rate(box)
        assert seen.squares is not None
        squares = seen.squares.sum(-1, keepdims=True) if box.joint else seen.squares
        squares = squares * (1 + self.optimistic) ** 2
        if self._rule == "adaptive":
            return diameter * np.sqrt(2 * squares)
        start = diameter**2 * seen.rounds**power / np.where(reach > 0, 2 * reach, np.inf)
        if self._rule == "fixed":
            return start + reach * squares / 2
        # A falling step weighs early gradients most, so it needs a bound on every one.
        largest = np.fmin(box.lipschitz * (1 + self.optimistic), np.sqrt(squares))
        if self._rule == "strong":
            bound = reach * largest**2 * (1 + np.log(seen.rounds)) / 2
            return np.where(box.curvature >= curvature, bound, np.nan)  # a user's word is no proof
        return start + reach * largest**2 * np.sqrt(seen.rounds)
