"""Newton's method for a profile at which every gradient is zero or points out of the box."""

from __future__ import annotations

import time

import numpy as np

from hannan.base.arrays import Floats
from hannan.equilibria.search import DEADLINE
from hannan.games.continuous.game import ContinuousGame
from hannan.games.continuous.utility import OutOfTime

_MOST_COORDINATES = 2000
_MOST_LEAST_SQUARES = (
    500  # coordinates, beyond which that takes too long between looks at the clock
)
_MOST_STEPS = 50
_BATCH = 128  # gradients, between looks at the clock
_NUDGE = 1e-5  # of a coordinate's size, for the differences of gradients
_ARRIVED = 1e-10


def newton(game: ContinuousGame, x: Floats) -> Floats:
    """The profile where the method stops, which need not be stationary, nor an equilibrium."""
    if len(x) > _MOST_COORDINATES:
        return x
    for _ in range(_MOST_STEPS):
        moved = _step(game, x)
        has_arrived = (np.abs(moved - x) <= _ARRIVED * _lengths(game, x)).all()
        x = moved
        if has_arrived:
            break
    return x


def _lengths(game: ContinuousGame, x: Floats) -> Floats:
    """The built-in games are smooth across their whole box, and others may be only nearby."""
    region = game.region
    if game.exact_best_responses:
        lengths = region.sides
    else:
        lengths = np.maximum(region.lengths(x), 1e-12 * region.units)
    return np.where(lengths > 0, lengths, 1.0)


def _step(game: ContinuousGame, x: Floats) -> Floats:
    """One step toward x = clip(x + gradient), or x itself if no step helps.

    Each coordinate is measured by its own size, and each gradient by how fast it changes here, so
    neither the box nor the payoffs' units matter.
    """
    region = game.region
    lengths = _lengths(game, x)
    nudges = np.where(x < region.middle, _NUDGE, -_NUDGE)
    slopes = _gradients(game, np.vstack([x, region.clip(x + np.diag(nudges * lengths))]))
    jacobian = (slopes[1:] - slopes[0]).T / nudges
    units = np.maximum(np.abs(jacobian).max(axis=1), np.maximum(1e-6 * np.abs(slopes[0]), 1e-300))

    def miss(at: Floats, slope: Floats) -> Floats:
        return np.clip(slope / units, (region.low - at) / lengths, (region.high - at) / lengths)

    here = miss(x, slopes[0])
    is_free = here == slopes[0] / units
    system = np.where(is_free[:, None], -jacobian / units[:, None], np.eye(len(x)))
    direction = _solve(system, here) * lengths
    # What a bound holds goes exactly to it, without the solver's rounding.
    held_at = np.where(slopes[0] > 0, region.high, region.low)
    target = np.where(is_free, x + direction, held_at)
    for share in 0.5 ** np.arange(12):
        moved = region.clip(target + (1 - share) * (x - target))
        there = miss(moved, _gradients(game, moved[None])[0])
        if np.linalg.norm(there) < np.linalg.norm(here):
            return moved
    return x


def _gradients(game: ContinuousGame, profiles: Floats) -> Floats:
    slopes = np.empty_like(profiles)
    for start in range(0, len(profiles), _BATCH):
        if time.monotonic() > DEADLINE.get():
            raise OutOfTime
        slopes[start : start + _BATCH] = game.gradients(profiles[start : start + _BATCH])
    return slopes


def _solve(system: Floats, wanted: Floats) -> Floats:
    """The system is singular wherever equilibria are not unique."""
    if len(wanted) <= _MOST_LEAST_SQUARES:
        solution = np.linalg.lstsq(system, wanted)[0]
    else:
        solution = np.linalg.solve(system + 1e-10 * np.eye(len(wanted)), wanted)
    return np.asarray(solution, np.float64)
