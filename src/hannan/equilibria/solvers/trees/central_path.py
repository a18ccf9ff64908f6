"""A Nash equilibrium for any number of players: follow the central path of the sequence form.

At temperature mu, each player maximizes her payoff plus mu * sum(prior * log(plan)), so

    mu * prior / plan + values(plans) = F' w,    F plans = 1 at the roots and 0 elsewhere,

where F says that a choice's actions add up to its parent. No player can then gain more than mu.
When mu is large there is one solution. For almost every prior, the solutions from there form a
path that never forks, and that ends in an equilibrium as mu falls to 0. In log(plans) and log(mu)
the path straightens towards its end, so steps can be long.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.equilibria.solvers.trees.bid_conditions import BidConditions
from hannan.equilibria.solvers.trees.conditions import Conditions, System
from hannan.games.trees.bidders import Bidders
from hannan.games.trees.form import SequenceForm
from hannan.games.trees.leaves import Leaves
from hannan.games.trees.sequences import fill_subtotals

_CONDITIONS: dict[type, type[Conditions]] = {Leaves: Conditions, Bidders: BidConditions}
_MOST_WORK = 3 * 10**8  # in all attempts, as `Conditions` counts it: about 20 s
_ATTEMPTS = 8
_MOST_STEPS = 5000  # in an attempt
_MOST_CORRECTIONS = 8

# Lengths of steps, as the greatest change in any logarithm.
_LONGEST = 3.0
_SHORTEST = 1e-7
_GROWTH = 1.6  # after an easy step

# Lengths of corrections, as shares of the step.
_LARGEST_CORRECTION = 0.4
_EASY_CORRECTION = 0.15
_LAST_CORRECTION = 2e-3
_CONTRACTION = 0.7  # the most that a correction may be of the one before

# Coldnesses at which to guess the end of the path.
_FIRST_FINISH = -math.log(1e-3)
_BETWEEN_FINISHES = 1.5
_COLDEST = -math.log(1e-16)
_FADING = -0.25  # a plan that falls faster than this power of 1 / mu is on its way to 0


class _Point(NamedTuple):
    """`coldness` is -log(mu)."""

    plans: Floats
    duals: Floats
    coldness: float


def central_path(form: SequenceForm) -> Iterator[Floats | None]:
    """Behaviors that come nearer and nearer to equilibrium, with None for a step between them."""
    conditions, rng = _CONDITIONS[type(form.payoffs)](form), np.random.default_rng(0)
    for attempt in range(_ATTEMPTS):
        prior = np.exp(rng.normal(size=form.size) * (1.0 if attempt else 0.2))
        prior /= form.by_player(prior).max()
        yield from _Path(conditions, prior, care=0.7**attempt).follow()
        if conditions.work > _MOST_WORK:
            return


class _Path:
    """Predict along the tangent, and correct by Newton's method. `care` shortens the steps."""

    def __init__(self, conditions: Conditions, prior: Floats, care: float) -> None:
        self.conditions, self.prior, self.care = conditions, prior, care
        self.form = conditions.form

    def follow(self) -> Iterator[Floats | None]:
        start = self._start()
        system = self._linearized(start)
        if system is None:
            return
        point, orientation = start, system.sign
        tangent = self._tangent(point, system, orientation)
        step, next_finish = 1.0, _FIRST_FINISH
        for _ in range(_MOST_STEPS):
            if self.conditions.work > _MOST_WORK:
                break
            yield None
            stepped = self._step(point, tangent, step, orientation)
            if stepped is None:
                step /= 2
                if step < _SHORTEST:
                    break
                continue
            point, tangent, was_easy = stepped
            if was_easy:
                step *= _GROWTH
            step = min(step, _LONGEST * self.care)
            if point.coldness > next_finish and tangent[-1] > 0:
                next_finish = point.coldness + _BETWEEN_FINISHES
                staying = tangent[:-1] > _FADING * tangent[-1]
                yield from self.conditions.indifferent(point.plans * staying)
                yield self.form.behavior(point.plans)
            if not start.coldness - 1 < point.coldness < _COLDEST:
                break
        yield self.form.behavior(point.plans)

    def _start(self) -> _Point:
        """So hot that payoffs hardly count, and each action gets its share of the prior."""
        weights = self.prior.copy()
        fill_subtotals(self.form.sequences, weights)
        plans = self.form.plans(self.form.behavior(weights))
        duals = np.zeros(self.conditions.flows.shape[0])
        return _Point(plans, duals, math.log((self.prior / plans).min() / 100))

    def _slacks(self, point: _Point) -> Floats:
        return math.exp(-point.coldness) * self.prior / point.plans

    def _linearized(self, point: _Point) -> System | None:
        return self.conditions.linearized(point.plans, self._slacks(point))

    def _drift(self, point: _Point, system: System) -> Floats:
        """How log(plans) and the duals move with the coldness."""
        return system.solve(self._slacks(point))

    def _tangent(self, point: _Point, system: System, orientation: int) -> Floats:
        """In log(plans) and the coldness. The path turns back with the determinant's sign."""
        tangent = np.append(self._drift(point, system)[: self.form.size], 1.0)
        return tangent * (system.sign * orientation / np.abs(tangent).max())

    def _step(
        self, point: _Point, tangent: Floats, step: float, orientation: int
    ) -> tuple[_Point, Floats, bool] | None:
        """The next point, its tangent, and whether it was near the guess. None if too long."""
        plans = self.form.plans(self.form.behavior(point.plans * np.exp(step * tangent[:-1])))
        guess = _Point(plans, point.duals, point.coldness + step * tangent[-1])
        corrected = self._corrected(guess, tangent, self.care * min(1.0, max(step, 1e-2)))
        if corrected is None:
            return None
        point, distance = corrected
        system = self._linearized(point)
        if system is None:
            return None
        following = self._tangent(point, system, orientation)
        cosine = following @ tangent / (np.linalg.norm(following) * np.linalg.norm(tangent))
        if not cosine > 0.5:  # a sharp turn may be a jump to another path
            return None
        return point, following, distance < _EASY_CORRECTION * self.care * min(1.0, step)

    def _corrected(
        self, point: _Point, tangent: Floats, scale: float
    ) -> tuple[_Point, float] | None:
        """The nearby point on the path, and about how far it is. None if there is none."""
        system = self._linearized(point)
        if system is None:
            return None
        size = self.form.size
        drift = self._drift(point, system)
        allowed = _LARGEST_CORRECTION * scale
        lengths = []
        for _ in range(_MOST_CORRECTIONS):
            misses = self.conditions.misses(point.plans, point.duals, self._slacks(point))
            move = system.solve(-misses)
            # Of the moves that mend the conditions, take the one at right angles to the tangent.
            cooling = -(tangent[:-1] @ move[:size]) / (tangent[:-1] @ drift[:size] + tangent[-1])
            move = move + cooling * drift
            length = max(np.abs(move[:size]).max(), abs(cooling))
            if not length < allowed:
                return None
            lengths.append(length)
            duals = point.duals + move[size:]
            point = _Point(point.plans * (1 + move[:size]), duals, point.coldness + cooling)
            if length < _LAST_CORRECTION * scale:
                return point, lengths[0]
            allowed = _CONTRACTION * length
        return None
