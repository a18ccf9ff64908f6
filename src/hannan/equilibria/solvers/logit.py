"""One Nash equilibrium of a general game: follow the logit path, and finish by Newton's method.

The path solves y = prior + precision * payoffs(softmax(y)) as the precision grows from 0. A
random prior makes it generic, so it never forks, and its end is a Nash equilibrium.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import lapack

from hannan.base.arrays import Floats
from hannan.equilibria.checking import product
from hannan.equilibria.search import Candidate, Search, cleaned
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import Game

MOST_ACTIONS = 4000  # of all players together
_ATTEMPTS, _MOST_STEPS = 6, 200_000


class Payoffs:
    """Every action's payoff, with a range of 1, as a function of all mixtures end to end."""

    def __init__(self, game: FiniteGame) -> None:
        self.game, self.ends = game, np.cumsum([0, *game.shape])
        self.starts, self.owner = self.ends[:-1], np.repeat(np.arange(len(game.shape)), game.shape)
        self.parts = list(itertools.starmap(slice, itertools.pairwise(self.ends)))
        low, high = game.limits
        self.spans = np.where(high > low, high - low, 1.0)
        self.tables = []
        if isinstance(game, Game):
            self.tables = [
                np.ascontiguousarray(game.faced_by(k).T) / s for k, s in enumerate(self.spans)
            ]

    def softmax(self, y: Floats) -> Floats:
        weights = np.exp(np.maximum(y - np.maximum.reduceat(y, self.starts)[self.owner], -300))
        return weights / np.add.reduceat(weights, self.starts)[self.owner]

    def _batch(self, profiles: Floats) -> Floats:
        answers = self.game.action_payoffs([profiles[:, own] for own in self.parts])
        return np.hstack(answers) / self.spans[self.owner]

    def at(self, p: Floats) -> Floats:
        if not self.tables:
            return self._batch(p[None])[0]
        answers = []
        for k, table in enumerate(self.tables):
            for own in reversed(self.parts[:k] + self.parts[k + 1 :]):
                table = table.reshape(-1, own.stop - own.start) @ p[own]
            answers.append(table.ravel())
        return np.concatenate(answers)

    def slopes(self, p: Floats) -> Floats:
        """Entry (i, j) is what action i pays if j's owner plays j; 0 between one player's own."""
        same = self.owner[:, None] == self.owner
        if not self.tables:
            return np.where(same, 0.0, self._batch(np.where(same, np.eye(len(p)), p)).T)
        slopes = np.zeros(same.shape)
        for k, table in enumerate(self.tables):
            others, n = self.parts[:k] + self.parts[k + 1 :], len(table)
            while others:
                last = others.pop()
                pair = table = table.reshape(n, -1, last.stop - last.start)
                for own in others:
                    pair = p[own] @ pair.reshape(n, own.stop - own.start, -1)
                slopes[self.parts[k], last] = pair.reshape(n, -1)
                table = table.reshape(-1, last.stop - last.start) @ p[last]
        return slopes

    def candidate(self, p: Floats, method: str) -> Candidate:
        u = self.at(p)
        gains = np.maximum.reduceat(u, self.starts) - np.add.reduceat(p * u, self.starts)
        return Candidate(product(p[own] for own in self.parts), method, float(gains.max()))


def _finish(payoffs: Payoffs, p: Floats, support: Any) -> Floats:
    """Newton's method for indifference on a support, dropping weights that turn negative."""
    p, players = p * support, len(payoffs.parts)
    for _ in range(8):
        on = np.flatnonzero(support)
        members = (payoffs.owner[on, None] == np.arange(players)).astype(float)
        p[on] /= members @ (p[on] @ members)
        u, slopes = payoffs.at(p)[on], payoffs.slopes(p)[np.ix_(on, on)]
        excess = u - members @ ((p[on] * u) @ members)
        if np.abs(excess).max() < 1e-15:
            break
        system = np.block([[slopes, members], [members.T, np.zeros((players, players))]])
        step = np.linalg.lstsq(system, np.append(-excess, np.zeros(players)), rcond=1e-11)[0]
        p[on] = np.maximum(p[on] + step[:-players], 0)
        support = p > 0
        if np.abs(step).max() > 2 or not np.add.reduceat(p, payoffs.starts).all():
            break
    return np.concatenate([cleaned(p[own]) for own in payoffs.parts])


def logit_path(game: FiniteGame, start: Sequence[Floats] | None) -> Search:
    payoffs, rng = Payoffs(game), np.random.default_rng(0)
    if start is not None:
        p = np.concatenate(start)
        yield payoffs.candidate(_finish(payoffs, p, p > 1e-9), "Newton's method")
    for attempt in range(_ATTEMPTS):
        prior = rng.normal(size=len(payoffs.owner)) * (1 if attempt else 0.1)
        yield from _trace(payoffs, prior, care=0.6**attempt)


def _trace(payoffs: Payoffs, prior: Floats, care: float) -> Search:
    """A point is (y, log(1 + precision)). Lengths weigh each y by its probability's root."""
    n, starts, owner = len(prior), payoffs.starts, payoffs.owner

    def centered(u: Floats, p: Floats) -> Floats:
        # Only differences within a player matter, and these keep the logits of her support small.
        return u - np.add.reduceat(u * p, starts)[owner]

    def residual(point: Floats) -> tuple[Floats, Floats, Floats]:
        p = payoffs.softmax(point[:n])
        u = centered(payoffs.at(p), p)
        return point[:n] - prior - math.expm1(point[n]) * u, p, u

    def linearized(point: Floats, p: Floats, u: Floats, heading: Floats) -> Any:
        slopes = payoffs.slopes(p)
        slopes -= np.add.reduceat(slopes * p[:, None], starts)[owner]
        slopes -= (owner[:, None] == owner) * u
        slopes -= np.add.reduceat(slopes * p, starts, axis=1)[:, owner]
        system = np.empty((n + 1, n + 1), order="F")
        system[:n, :n] = np.eye(n) - slopes * (math.expm1(point[n]) * p)
        system[:n, n], system[n] = -math.exp(point[n]) * u, heading
        lu, pivots, _ = lapack.dgetrf(system, overwrite_a=1)
        flips = np.count_nonzero(lu.diagonal() < 0) + np.count_nonzero(pivots != np.arange(n + 1))
        return lambda side: lapack.dgetrs(lu, pivots, side)[0], flips % 2

    def metric(p: Floats) -> Floats:
        return np.append(p + 1e-12, 1.0)

    point, last = np.append(prior, 0.0), np.eye(1, n + 1, n)[0]
    _, p, u = residual(point)
    solve, orientation = linearized(point, p, u, last)
    tangent, step, milestone = solve(last), 0.3, 2.0
    for _ in range(_MOST_STEPS):
        yield None
        weights = metric(p)
        tangent /= math.sqrt(tangent**2 @ weights)
        guess = point + step * tangent
        # Unplayed actions' logits are linear in the precision, not in its logarithm.
        guess[:n] += math.exp(point[n]) * u * (math.expm1(step * tangent[n]) - step * tangent[n])
        miss, next_p, next_u = residual(guess)
        solve, sign = linearized(guess, next_p, next_u, tangent * weights)
        sizes: list[float] = []
        while sign == orientation and len(sizes) < 8:
            move = solve(np.append(-miss, 0.0))
            sizes.append(math.sqrt(move**2 @ metric(np.maximum(p, next_p))))
            if not sizes[-1] < (sizes[-2] / 2 if len(sizes) > 1 else 0.3 * care * max(step, 1e-4)):
                break
            guess += move
            miss, next_p, next_u = residual(guess)
            if sizes[-1] < 1e-4 * care * min(step, 1) + 1e-15 * math.exp(guess[n]):
                sizes.append(0.0)
                break
        if not sizes or sizes[-1] or guess[n] < 0:
            if (step := step / 2) < 1e-8:
                return
            continue
        point, p, u, tangent = guess, next_p, next_u, solve(last)
        step = min(step * (1.5 if sizes[0] < 0.08 * care * step else 1.0), 1.0)
        if point[n] > milestone:
            milestone = point[n] + 0.4
            tops = np.maximum.reduceat(p, starts)[owner]
            for cut in 0.02, 1e-4:
                yield payoffs.candidate(_finish(payoffs, p, p > cut * tops), "logit path")
            yield payoffs.candidate(p, "logit path")
            if point[n] > 32:
                return
