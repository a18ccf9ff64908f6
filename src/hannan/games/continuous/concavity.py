"""A numerical test of social concavity.

A game is socially concave if (a) some positive weights make total utility concave, and (b) each
utility is convex in the others' actions. Both are tested at the midpoints of chords.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.base.reports import Printable, Report, number
from hannan.games.continuous.region import Region

_LEAST_WEIGHT = 1e-4  # of an even share, once utilities are scaled to equal ranges
_MOST_CURVED = 24  # coordinates, beyond which Hessians cost too many evaluations
_REACH = 0.05  # of the short chords around each point at which a Hessian is taken
_MOST_TRIES = 100  # of weights


class Tested(Protocol):
    """What the test needs of a game."""

    region: Region
    owner: Ints
    players: tuple[str, ...]

    @property
    def ranges(self) -> Floats: ...

    def utilities(self, profiles: Floats) -> Floats: ...


@dataclass(frozen=True, repr=False)
class Verdict(Printable):
    """The outcome of the test; true if the game passed.

    Attributes:
        weights: Weights that passed, or None.
        reason: Which condition failed.
        player: Whose utility is not convex in the others' actions, if that failed.
        witness: Pairs of profiles (pairs, 2, coordinates) whose midpoints show the failure.
    """

    weights: Floats | None
    reason: str = ""
    player: int | None = None
    witness: Floats | None = None

    def __bool__(self) -> bool:
        return self.weights is not None

    def _report(self) -> Report:
        if self.weights is None:
            return [f"Not socially concave: {self.reason}. See `witness` for the profiles."]
        shown = ", ".join(map(number, self.weights[:12]))
        if len(self.weights) > 12:
            shown += ", ..."
        return [f"Socially concave at every point tested, with weights {shown}."]


class _Bends(NamedTuple):
    """For each chord and player, the utility at the midpoint less the mean at the ends."""

    sizes: Floats
    rounding: float


class _Curvature(NamedTuple):
    """Hessians (centers, coordinates, coordinates, K), up to a positive factor."""

    centers: Floats
    hessians: Floats


class _Gauge:
    """Measures how utilities bend, in units of their ranges.

    A chord is a pair of points in the unit cube, which stands for the game's box.
    """

    def __init__(self, game: Tested) -> None:
        self.game = game
        self.units = np.where(game.ranges > 0, game.ranges, 1.0)

    def bends(self, chords: Floats) -> _Bends:
        points = np.concatenate([chords[:, 0], chords[:, 1], chords.mean(axis=1)])
        values = self.game.utilities(self.game.region.at(points)) / self.units
        first, second, middle = np.split(values, 3)
        return _Bends(middle - (first + second) / 2, 1e-13 * (1 + np.abs(values).max()))

    def curvature(self, centers: Floats) -> _Curvature:
        size = centers.shape[1]
        axes = np.eye(size)
        steps = (axes[:, None] + axes[None]).reshape(-1, size) * _REACH / 20
        chords = centers[:, None, None] + np.stack([steps, -steps], axis=1)
        bends = self.bends(chords.reshape(-1, 2, size)).sizes
        along_pairs = -bends.reshape(len(centers), size, size, -1)
        along_axes = np.einsum("ciik->cik", along_pairs) / 4
        return _Curvature(centers, along_pairs - along_axes[:, :, None] - along_axes[:, None, :])


def examine(game: Tested, given: Floats | None, samples: int, seed: int) -> Verdict:
    """Test both conditions, with the given weights or else with the best that can be found."""
    rng, size = np.random.default_rng(seed), len(game.owner)
    require_memory(150.0 * samples * size, "the test", "use fewer samples")
    gauge = _Gauge(game)
    even = _even_chords(samples, size, rng)
    centers = rng.uniform(_REACH, 1 - _REACH, (16, size))
    curvature = gauge.curvature(centers) if size <= _MOST_CURVED else None
    scattered = _scattered_chords(game.region, samples // 2 + 1, rng)

    share = max(8, 10 * samples // len(game.players))  # of the chords, for each player
    for k, name in enumerate(game.players):
        chords = np.vstack([even[:share], scattered[: share // 2]])
        witness = _concave_in_others(gauge, k, chords, curvature)
        if witness is not None:
            reason = f"the utility of {name} is not convex in the others' actions"
            return Verdict(None, reason, k, game.region.at(witness))
    return _weigh(gauge, given, np.vstack([even, scattered]), curvature)


def _even_chords(count: int, size: int, rng: np.random.Generator) -> Floats:
    """Chords all over the cube. Some lie on its faces, and every other one is short."""
    chords = np.clip(rng.uniform(-0.1, 1.1, (count, 2, size)), 0, 1)
    lengths = np.where(np.arange(count) % 2, 1.0, rng.random(count) ** 3)[:, None]
    chords[:, 1] += (1 - lengths) * (chords[:, 0] - chords[:, 1])
    return chords


def _scattered_chords(region: Region, count: int, rng: np.random.Generator) -> Floats:
    """Chords of every magnitude, for the small part of a wide box where payoffs are not flat."""
    ends = np.stack([region.scatter(count, rng), region.scatter(count, rng)], axis=1)
    return (ends - region.low) / np.where(region.sides > 0, region.sides, 1.0)


def _most_convex_chords(centers: Floats, hessians: Floats) -> Floats:
    """At each center, a short chord along which the Hessian curves up most."""
    directions = _REACH * np.linalg.eigh(hessians)[1][:, :, -1]
    return np.stack([centers + directions, centers - directions], axis=1)


def _concave_in_others(
    gauge: _Gauge, player: int, chords: Floats, curvature: _Curvature | None
) -> Floats | None:
    """A chord on which only the others move, and her utility bends down, if one is found."""
    own = gauge.game.owner == player
    if curvature is not None:
        in_others = curvature.hessians[..., player] * np.outer(~own, ~own)
        chords = np.vstack([chords, _most_convex_chords(curvature.centers, -in_others)])
    chords[:, 1, own] = chords[:, 0, own]
    bends = gauge.bends(chords)
    worst = bends.sizes[:, player].argmax()
    return chords[[worst]] if bends.sizes[worst, player] > bends.rounding else None


def _weigh(
    gauge: _Gauge, given: Floats | None, chords: Floats, curvature: _Curvature | None
) -> Verdict:
    """Each try of weights adds the chords that they fail worst, until they pass or none can."""
    region = gauge.game.region
    weights = gauge.units if given is None else given * gauge.units
    weights = weights / weights.sum()
    bends, rounding = gauge.bends(chords)
    for _ in range(_MOST_TRIES):
        if curvature is not None:
            cuts = _most_convex_chords(curvature.centers, curvature.hessians @ weights)
            more = gauge.bends(cuts)
            chords = np.vstack([chords, cuts])
            bends = np.vstack([bends, more.sizes])
            rounding = max(rounding, more.rounding)
        slack = bends @ weights + rounding + 1e-9 * np.abs(bends) @ weights
        if slack.min() >= 0:
            in_own_units = weights / gauge.units
            return Verdict(in_own_units / in_own_units.sum())
        if given is not None:
            reason = "the given weights do not make total utility concave"
            return Verdict(None, reason, witness=region.at(chords[[slack.argmin()]]))
        fitted, binding = _fit_weights(bends, rounding)
        if fitted is None:
            break
        weights = fitted
    reason = "no positive weights make total utility concave"
    return Verdict(None, reason, witness=region.at(chords[binding]))


def _fit_weights(bends: Floats, rounding: float) -> tuple[Floats | None, Ints]:
    """The weights that pass every chord by the widest margin, or None, and the binding chords."""
    from scipy.optimize import linprog

    players = bends.shape[1]
    sizes = np.abs(bends).max(axis=1)
    used = np.flatnonzero(sizes > 10 * rounding)
    if not len(used):
        return None, np.array([sizes.argmax()])
    rows = (bends[used] + rounding / 2) / sizes[used, None]
    # The unknowns are the weights, and then the margin.
    found = linprog(
        np.r_[np.zeros(players), -1.0],
        A_ub=np.c_[-rows, np.ones(len(rows))],
        b_ub=np.zeros(len(rows)),
        A_eq=[np.r_[np.ones(players), 0.0]],
        b_eq=[1.0],
        bounds=[(_LEAST_WEIGHT / players, None)] * players + [(None, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    weights, margin = found.x[:-1], found.x[-1]
    binding = used[found.ineqlin.marginals < -1e-9]
    return (weights if margin > -1e-9 else None), binding
