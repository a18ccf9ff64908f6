"""One Nash equilibrium of a general game: follow the logit path, and finish by Newton's method.

The path solves logits = prior + precision * gains(softmax(logits)) as the precision grows from 0.
A random prior makes it generic, so it never forks, and its end is a Nash equilibrium.
"""

from __future__ import annotations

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
_NEGLIGIBLE = 1e-5  # an action's effect on others' logits, below which Newton's method ignores it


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
    """Newton's equations at a point. Only `active` coordinates move any other: the rest follow.

    Attributes:
        active: The actions that matter, and last the stage.
        effects: For each active coordinate, its effect on every logit.
        factors: The equations among the active coordinates.
        leverage: The most that each action moves a payoff, and at least 1.
    """

    active: Ints
    effects: Floats
    factors: Factors
    leverage: Floats

    def metric(self, p: Floats) -> Floats:
        """Each coordinate's weight in a squared length: a logit counts as it moves payoffs."""
        return np.append(np.minimum(p * self.leverage, 1.0), 1.0)

    def move(self, miss: Floats, ahead: float) -> Floats:
        """The move that cancels `miss`, and goes `ahead` along the heading."""
        move = np.append(-miss, ahead)
        active_move = self.factors.solve(move[self.active])
        move[:-1] += active_move @ self.effects
        move[self.active] = active_move
        return move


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
        payoffs, p, growth = self.payoffs, point.p, math.exp(point.stage)
        actions = np.flatnonzero(growth * p > _NEGLIGIBLE * self.care**4)
        owners, weights = payoffs.owner[actions], p[actions, None]
        # From payoffs to gains, and then from weights to logits.
        slopes = yield from payoffs.slopes(p, actions)
        slopes -= payoffs.totals(slopes * p)
        slopes -= (owners[:, None] == payoffs.owner) * point.gains[actions, None]
        leverage = np.ones(len(p))
        leverage[actions] = np.abs(slopes).max(axis=1, initial=1.0)
        yield None
        firsts = np.searchsorted(actions, payoffs.starts)
        slopes -= np.add.reduceat(slopes * weights, firsts)[owners]
        slopes *= self._precision(point.stage) * weights
        effects = np.vstack([slopes, self.unit * growth * point.gains])
        yield None

        active = np.append(actions, len(p))
        system = np.eye(len(active), order="F")
        system[:-1] -= effects[:, actions].T
        system[-1] = heading[active]
        factors = yield from factored(system)
        return _Linearization(active, effects, factors, leverage)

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
