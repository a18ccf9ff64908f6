"""One Nash equilibrium of a general game: follow the logit path, and finish by Newton's method.

The path solves logits = prior + precision * gains(softmax(logits)) as the precision grows from 0.
A random prior makes it generic, so it never forks, and its end is a Nash equilibrium.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.search import Search
from hannan.equilibria.solvers.indifference import Payoffs, indifferent, payoffs_of
from hannan.games.finite.game import FiniteGame
from hannan.numerics.lp.factors import Factors, factored
from hannan.numerics.lp.work import Work

_ATTEMPTS, _MOST_STEPS, _MOST_CORRECTIONS = 6, 200_000, 8
_MOST_PRECISION = 1e14  # past this, rounding decides between actions
_NEGLIGIBLE = 1e-4  # an action's effect on others' logits, below which Newton's method ignores it


class _Point(NamedTuple):
    """A place near the path.

    Attributes:
        position: The logits, and last the stage, which is log(1 + precision / its unit).
        p: The mixtures that the logits give.
        gains: What each action gains against those.
        miss: How far each logit is from what the path asks.
    """

    position: Floats
    p: Floats
    gains: Floats
    miss: Floats

    @property
    def stage(self) -> float:
        return float(self.position[-1])


class _Linearization(NamedTuple):
    """Newton's equations at a point. Only the `active` actions move any other: the rest follow.

    Attributes:
        slopes: For each active action, how its weight moves every payoff.
        factors: The equations among the active logits, and last the stage.
        precision: At the point.
        drift: How each logit moves with the stage, while the mixtures stand still.
        leverage: The most that each action moves a payoff, and at least 1.
    """

    payoffs: Payoffs
    point: _Point
    active: Ints
    slopes: Floats
    factors: Factors
    precision: float
    drift: Floats
    leverage: Floats

    def metric(self, p: Floats) -> Floats:
        """Each coordinate's weight in a squared length: a logit counts as it moves payoffs."""
        return np.append(np.minimum(p * self.leverage, 1.0), 1.0)

    def move(self, miss: Floats, ahead: float) -> Floats:
        """The move that cancels `miss`, and goes `ahead` along the heading."""
        active, p, totals = self.active, self.point.p, self.payoffs.totals
        solved = self.factors.solve(np.append(-miss[active], ahead))
        d_weights = np.zeros(len(p))
        d_weights[active] = p[active] * solved[:-1]
        d_weights -= p * totals(d_weights)
        d_paid = d_weights[active] @ self.slopes
        d_gains = d_paid - totals(p * d_paid + d_weights * self.point.gains)
        d_logits = self.precision * d_gains + solved[-1] * self.drift - miss
        d_logits[active] = solved[:-1]
        return np.append(d_logits, solved[-1])


class _Path:
    """The path from one prior. With less `care`, from 1 down, its steps are shorter."""

    def __init__(self, payoffs: Payoffs, prior: Floats, care: float) -> None:
        self.payoffs, self.prior, self.care = payoffs, prior, care
        # The largest payoffs tell first, so they set the unit of precision.
        self.unit = float((payoffs.spans / payoffs.ranges).min())

    def follow(self) -> Search:
        point = self._point(np.append(self.prior, 0.0))
        no_miss = np.zeros(len(self.prior))
        yield None
        linear = yield from self._linearized(point, heading=np.append(no_miss, 1.0))
        tangent, orientation = linear.move(no_miss, 1.0), linear.factors.is_positive
        step, milestone = 0.3, 2.0
        for _ in range(_MOST_STEPS):
            tangent /= math.sqrt(tangent**2 @ linear.metric(point.p))
            guess = self._predicted(point, step * tangent)
            linear = yield from self._linearized(guess, heading=tangent * linear.metric(point.p))
            corrected = None
            if linear.factors.is_positive == orientation:  # or else it has jumped to another branch
                corrected = self._corrected(guess, point, linear, step)
            if corrected is None:
                step /= 2
                if step < 1e-8:
                    return
                continue
            point, first_correction = corrected
            tangent = linear.move(no_miss, 1.0)
            if first_correction < 0.08 * self.care * step:
                step = min(1.5 * step, 1.0)
            if point.stage > milestone:
                milestone = point.stage + 0.4
                yield from self._candidates(point.p)
                if self._precision(point.stage) > _MOST_PRECISION:
                    return

    def _precision(self, stage: float) -> float:
        return self.unit * math.expm1(stage)

    def _point(self, position: Floats) -> _Point:
        logits, precision = position[:-1], self._precision(position[-1])
        p = np.exp(np.maximum(logits - self.payoffs.tops(logits), -300))
        p /= self.payoffs.totals(p)
        gains = self.payoffs.gains(p)
        return _Point(position, p, gains, logits - self.prior - precision * gains)

    def _predicted(self, point: _Point, move: Floats) -> _Point:
        position = point.position + move
        # Unplayed actions' logits are linear in the precision, not in the stage.
        curve = self.unit * math.exp(point.stage) * (math.expm1(move[-1]) - move[-1])
        unplayed = 1 / (1 + math.exp(point.stage) * point.p)
        position[:-1] += curve * point.gains * unplayed
        return self._point(position)

    def _linearized(self, point: _Point, heading: Floats) -> Work[_Linearization]:
        payoffs, growth, precision = (
            self.payoffs,
            math.exp(point.stage),
            self._precision(point.stage),
        )
        active = np.flatnonzero(growth * point.p > _NEGLIGIBLE * self.care**4)
        slopes = yield from payoffs.slopes(point.p, active)
        leverage = np.ones(len(point.p))
        if self.unit < 1:  # or else no payoff moves by more than 1
            leverage[active] = np.ptp(slopes, axis=1).clip(min=1.0)

        # Entry (j, i) goes from i's payoff to its gain, and then from j's weight to its logit.
        effects, p, gains = slopes.take(active, axis=1), point.p[active], point.gains[active]
        ends = np.searchsorted(active, [*payoffs.starts, len(point.p)])
        parts = list(itertools.starmap(slice, itertools.pairwise(ends)))
        for own in parts:
            effects[:, own] -= (effects[:, own] @ p[own])[:, None]
            effects[own, own] -= gains[own, None]
        yield None
        for own in parts:
            effects[own] -= p[own] @ effects[own]

        drift = self.unit * growth * point.gains
        system = np.empty((len(active) + 1,) * 2, order="F")
        np.multiply(effects.T, -precision * p, out=system[:-1, :-1])
        system[np.diag_indices(len(active))] += 1
        system[:-1, -1] = -drift[active]
        system[-1] = np.append(heading[active], heading[-1])
        factors = yield from factored(system)
        return _Linearization(payoffs, point, active, slopes, factors, precision, drift, leverage)

    def _corrected(
        self, guess: _Point, before: _Point, linear: _Linearization, step: float
    ) -> tuple[_Point, float] | None:
        """The point of the path near a guess, and the first move's length; None if it is far."""
        lengths = []
        longest = 0.3 * self.care * max(step, 1e-4)
        for _ in range(_MOST_CORRECTIONS):
            move = linear.move(guess.miss, 0.0)
            lengths.append(math.sqrt(move**2 @ linear.metric(np.maximum(before.p, guess.p))))
            if not lengths[-1] < longest:
                return None
            guess = self._point(guess.position + move)
            if lengths[-1] < 1e-4 * self.care * step + 1e-15 * self._precision(guess.stage):
                return (guess, lengths[0]) if guess.stage >= 0 else None
            longest = lengths[-1] / 2
        return None

    def _candidates(self, p: Floats) -> Search:
        for cut in 0.02, 1e-4, 1e-9:
            settled = yield from indifferent(self.payoffs, p, p > cut * self.payoffs.tops(p))
            yield self.payoffs.candidate(settled, "logit path")
        yield self.payoffs.candidate(p, "logit path")


def logit_path(game: FiniteGame) -> Search:
    """Paths from ever more scattered priors."""
    yield None
    payoffs, rng = payoffs_of(game), np.random.default_rng(0)
    yield None
    for attempt in range(_ATTEMPTS):
        prior = rng.normal(scale=1.0 if attempt else 0.1, size=len(payoffs.owner))
        yield from _Path(payoffs, prior, care=0.6**attempt).follow()
