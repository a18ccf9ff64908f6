"""A numerical test of social concavity.

A game is socially concave if (a) some positive weights make total utility concave, and (b) each
utility is convex in the others' actions. Both are tested at the midpoints of chords.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import require_memory
from hannan.base.reports import Printable, Report, number

if TYPE_CHECKING:
    from hannan.games.continuous.game import ContinuousGame

_LEAST_WEIGHT = 1e-4  # of an even share, once utilities are scaled to equal ranges
_MOST_CURVED = 24  # coordinates, beyond which Hessians cost too many evaluations
_REACH = 0.05  # of the short chords around each point at which a Hessian is taken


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
        shown = ", ".join(map(number, self.weights[:12])) + ", ..." * (len(self.weights) > 12)
        return [f"Socially concave at every point tested, with weights {shown}."]


class _Chords:
    """Measures how utilities bend, on chords in the unit cube and in units of their ranges."""

    def __init__(self, game: ContinuousGame) -> None:
        self.game, self.scale = game, np.where(game.ranges > 0, game.ranges, 1.0)

    def profiles(self, shares: Floats) -> Floats:
        return np.minimum(self.game.low + shares * (self.game.high - self.game.low), self.game.high)

    def bends(self, pairs: Floats) -> Floats:
        """The utility at each midpoint less the mean at the ends. Sets `noise` to its rounding."""
        points = self.profiles(np.stack([pairs[:, 0], pairs[:, 1], pairs.mean(axis=1)]))
        values = self.game.utilities(points.reshape(-1, points.shape[-1])).reshape(
            3, len(pairs), -1
        )
        values = values / self.scale
        self.noise = 1e-13 * (1 + np.abs(values).max())
        return values[2] - (values[0] + values[1]) / 2

    def hessians(self, centers: Floats) -> Floats:
        """(centers, coordinates, coordinates, K), up to a positive factor."""
        axes = np.eye(centers.shape[1])
        steps = (axes[:, None] + axes[None]).reshape(-1, len(axes)) * _REACH / 20
        pairs = centers[:, None, None] + np.stack([steps, -steps], axis=1)
        curves = -self.bends(pairs.reshape(-1, 2, len(axes))).reshape(len(centers), *axes.shape, -1)
        along = np.einsum("ciik->cik", curves) / 4
        return curves - along[:, :, None] - along[:, None, :]


def _steepest(centers: Floats, hessians: Floats) -> Floats:
    """At each center, a short chord along which the Hessian curves up most."""
    directions = _REACH * np.linalg.eigh(hessians)[1][:, :, -1]
    return np.stack([centers + directions, centers - directions], axis=1)


def examine(game: ContinuousGame, given: Floats | None, samples: int, seed: int) -> Verdict:
    rng, size, players = np.random.default_rng(seed), len(game.low), len(game.shape)
    require_memory(100.0 * samples * size, "the test", "use fewer samples")
    chords = _Chords(game)
    pairs = np.clip(rng.uniform(-0.1, 1.1, (samples, 2, size)), 0, 1)  # some lie on the faces
    lengths = np.where(np.arange(samples) % 2, 1.0, rng.random(samples) ** 3)[:, None]
    pairs[:, 1] += (1 - lengths) * (pairs[:, 0] - pairs[:, 1])
    centers = rng.uniform(_REACH, 1 - _REACH, (16, size))
    hessians = chords.hessians(centers) if size <= _MOST_CURVED else None

    for k in range(players):
        own, tests = game.owner == k, pairs[: max(8, 10 * samples // players)].copy()
        if hessians is not None:
            tests = np.vstack([tests, _steepest(centers, -hessians[..., k] * np.outer(~own, ~own))])
        tests[:, 1, own] = tests[:, 0, own]
        if (bends := chords.bends(tests)[:, k]).max() > chords.noise:
            reason = f"the utility of {game.players[k]} is not convex in the others' actions"
            return Verdict(None, reason, k, chords.profiles(tests[[bends.argmax()]]))

    # Each try of weights adds the chords that they fail worst, until they pass or none are left.
    weights = (np.ones(players) if given is None else given) * chords.scale
    weights, bends, binding = weights / weights.sum(), chords.bends(pairs), None
    for _ in range(100):
        if hessians is not None:
            cuts = _steepest(centers, hessians @ weights)
            pairs, bends = np.vstack([pairs, cuts]), np.vstack([bends, chords.bends(cuts)])
        slack = bends @ weights + chords.noise + 1e-9 * np.abs(bends) @ weights
        if slack.min() >= 0:
            return Verdict(weights / chords.scale / (weights / chords.scale).sum())
        if given is not None:
            reason = "the given weights do not make total utility concave"
            return Verdict(None, reason, witness=chords.profiles(pairs[[slack.argmin()]]))
        weights, binding = _fit(bends, chords.noise)
        if weights is None:
            break
    reason = "no positive weights make total utility concave"
    return Verdict(None, reason, witness=chords.profiles(pairs[binding]))


def _fit(bends: Floats, noise: float) -> tuple[Any, Any]:
    """The weights that pass every chord by the widest margin, or None, and the binding chords."""
    from scipy.optimize import linprog

    players, sizes = bends.shape[1], np.abs(bends).max(axis=1)
    used = np.flatnonzero(sizes > 10 * noise)
    if not len(used):
        return None, [sizes.argmax()]
    rows = (bends[used] + noise / 2) / sizes[used, None]
    found = linprog(
        np.r_[np.zeros(players), -1.0],
        A_ub=np.c_[-rows, np.ones(len(rows))],
        b_ub=np.zeros(len(rows)),
        A_eq=[np.r_[np.ones(players), 0.0]],
        b_eq=[1.0],
        bounds=[(_LEAST_WEIGHT / players, None)] * players + [(None, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    return found.x[:-1] if found.x[-1] > -1e-9 else None, used[found.ineqlin.marginals < -1e-9]
