"""Payoffs as a smooth function of all players' mixtures, and Newton's method on a support."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lstsq

from hannan.base.arrays import Bools, Floats, Ints
from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Search, cleaned
from hannan.games.finite.game import FiniteGame
from hannan.numerics.lp.factors import factored
from hannan.numerics.lp.work import Work

_PAYOFFS_PER_STEP = 20_000  # that a game's own rules compute between heartbeats
_MOST_NEWTON_STEPS = 8
_SAMPLES, _STAKES_IN_A_SPAN = 16, 20
_MOST_FOR_LEAST_SQUARES = 600  # unknowns; it copes with ties, but is slow and cannot be interrupted


def _usual_stakes(game: FiniteGame) -> Floats:
    """For each player, the median change in payoff between two actions, at random profiles."""
    rng = np.random.default_rng(0)
    profiles = [rng.integers(n, size=(_SAMPLES, 1)) == np.arange(n) for n in game.shape]
    stakes = np.full(len(game.shape), np.inf)
    for k, paid in enumerate(game.action_payoffs([p.astype(float) for p in profiles])):
        changes = np.abs(np.diff(paid))
        changes = changes[changes > 1e-14 * np.abs(paid[:, 1:])]  # ties tell nothing
        if len(changes):
            stakes[k] = np.median(changes)
    return stakes


class Payoffs:
    """Every action's payoff, in its owner's `spans`. A profile `p` is all mixtures end to end.

    Attributes:
        owner: Whose each action is.
        starts: Where each player's actions start.
        parts: Each player's slice of a profile.
        ranges: Each player's payoff range.
        spans: Her range, or less if outliers make that far more than is usually at stake.
    """

    def __init__(self, game: FiniteGame) -> None:
        self.game = game
        ends = np.cumsum([0, *game.shape])
        self.starts = ends[:-1]
        self.parts = list(itertools.starmap(slice, itertools.pairwise(ends)))
        self.owner = np.repeat(np.arange(len(game.shape)), game.shape)
        low, high = game.limits
        self.ranges = np.where(high > low, high - low, 1.0)
        self.spans = np.minimum(self.ranges, _STAKES_IN_A_SPAN * _usual_stakes(game))

    def totals(self, values: Floats) -> Floats:
        """For each action, the sum over all of its owner's, along the last axis."""
        return np.add.reduceat(values, self.starts, axis=-1)[..., self.owner]

    def tops(self, values: Floats) -> Floats:
        """For each action, the greatest among its owner's."""
        return np.maximum.reduceat(values, self.starts)[self.owner]

    def at(self, p: Floats) -> Floats:
        return self._at_each(p[None])[0]

    def gains(self, p: Floats) -> Floats:
        """How much more each action pays than its owner's mixture."""
        paid = self.at(p)
        return paid - self.totals(p * paid)

    def slopes(self, p: Floats, actions: Ints) -> Work[Floats]:
        """Entry (j, i) is what i pays if `actions[j]` is played for sure; 0 for the same owner."""
        slopes = np.empty((len(actions), len(p)))
        height = 1 + _PAYOFFS_PER_STEP // len(p)
        for first in range(0, len(actions), height):
            batch = actions[first : first + height, None]
            same_owner = self.owner[batch] == self.owner
            profiles = np.where(same_owner, batch == np.arange(len(p)), p)
            slopes[first : first + height] = np.where(same_owner, 0.0, self._at_each(profiles))
            yield None
        return slopes

    def candidate(self, p: Floats, method: str) -> Candidate:
        play = product(p[own] for own in self.parts)
        gains = self.gains(p) * (self.spans / self.ranges)[self.owner]
        return Candidate(play, method, max(float(gains.max()), 0.0))

    def _at_each(self, profiles: Floats) -> Floats:
        answers = self.game.action_payoffs([profiles[:, own] for own in self.parts])
        return np.hstack(answers) / self.spans[self.owner]


class TablePayoffs(Payoffs):
    """The same, by summing a table along its axes, which shares most of the work."""

    @cached_property
    def _tables(self) -> list[Floats]:
        """Each player's payoffs, with her own axis first."""
        game = self.game.tabulate()
        return [np.divide(game.faced_by(k).T, span, order="C") for k, span in enumerate(self.spans)]

    def _others(self, k: int) -> list[slice]:
        return self.parts[:k] + self.parts[k + 1 :]

    def at(self, p: Floats) -> Floats:
        answers = []
        for k, table in enumerate(self._tables):
            for other in reversed(self._others(k)):
                table = table.reshape(-1, len(p[other])) @ p[other]
            answers.append(table.ravel())
        return np.concatenate(answers)

    def slopes(self, p: Floats, actions: Ints) -> Work[Floats]:
        slopes = np.zeros((len(actions), len(p)))
        for k, table in enumerate(self._tables):
            others, n = self._others(k), len(table)
            while others:
                # The players after `last` are already summed out of `table`.
                last = others.pop()
                pair = table
                for other in others:
                    pair = p[other] @ pair.reshape(n, len(p[other]), -1)
                first, stop = np.searchsorted(actions, [last.start, last.stop])
                chosen = actions[first:stop] - last.start
                slopes[first:stop, self.parts[k]] = pair.reshape(n, -1)[:, chosen].T
                if others:
                    table = table.reshape(-1, len(p[last])) @ p[last]
            yield None
        return slopes


def payoffs_of(game: FiniteGame) -> Payoffs:
    return {"table": TablePayoffs}.get(game.kind, Payoffs)(game)


def indifferent(payoffs: Payoffs, p: Floats, support: Bools) -> Work[Floats]:
    """A profile near `p` whose played actions pay alike. Weights that turn negative are dropped."""
    p, players = p * support, len(payoffs.parts)
    last_size, last_miss = 0, np.inf
    for _ in range(_MOST_NEWTON_STEPS):
        p /= payoffs.totals(p)
        played = np.flatnonzero(p)
        gains = payoffs.gains(p)[played]
        miss = float(np.abs(gains).max())
        if miss < 1e-15 or (len(played) == last_size and miss > 0.9 * last_miss):
            break
        last_size, last_miss = len(played), miss
        slopes = yield from payoffs.slopes(p, played)
        members = payoffs.owner[played, None] == np.arange(players)
        system = np.block([[slopes[:, played].T, members], [members.T, np.zeros((players,) * 2)]])
        side = np.append(-gains, np.zeros(players))
        factors = yield from factored(system.copy(order="F"))
        if factors.least_pivot > 1e-8 or len(system) > _MOST_FOR_LEAST_SQUARES:
            step = factors.solve(side)
        else:
            step = lstsq(system, side, cond=1e-13, lapack_driver="gelsy", check_finite=False)[0]
        if not np.abs(step).max() <= 2:
            break
        p[played] = np.maximum(p[played] + step[:-players], 0)
        if not payoffs.totals(p).all():
            break
    return np.concatenate([cleaned(p[own]) for own in payoffs.parts])


def mended(game: FiniteGame, start: Sequence[Floats]) -> Search:
    """An equilibrium on the support of a start, if Newton's method finds one."""
    payoffs, p = payoffs_of(game), np.concatenate(start)
    settled = yield from indifferent(payoffs, p, p > 1e-9)
    yield payoffs.candidate(settled, "Newton's method")
