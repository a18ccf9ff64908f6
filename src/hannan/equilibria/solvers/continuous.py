"""Nash equilibria of continuous games: a formula, or learning finished by Newton's method."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.engine.match import Match
from hannan.engine.seating import continuous_plan
from hannan.equilibria.search import Candidate, Problem, Search, Steps
from hannan.games.continuous.game import ContinuousGame
from hannan.learners.gradient_ascent import GradientAscent

_MOST_NEWTON = 2000  # coordinates


def search(problem: Problem) -> Search:
    start = None if problem.start is None else problem.start.play
    return continuous_nash(cast(ContinuousGame, problem.game), start)


def fallback(problem: Problem) -> Iterator[Candidate]:
    game = cast(ContinuousGame, problem.game)
    yield Candidate(game.low / 2 + game.high / 2, "start")


def continuous_nash(game: ContinuousGame, start: Floats | None) -> Search:
    if (known := game.known_equilibrium()) is not None:
        yield Candidate(known, "formula")
    if start is not None:
        yield Candidate((yield from _newton(game, start)), "Newton's method")
    match = Match(continuous_plan(game, [GradientAscent(optimistic=True)] * len(game.shape)), 1, 0)
    size, rng = len(game.low), np.random.default_rng(0)
    for due in (100 * 4**k for k in range(5 if game.needs_trail else 7)):
        while match.rounds < due:
            match.play(min(due - match.rounds, 100 if game.needs_trail else 10**4))
            yield None
        last, mean = match["strategies"][0, :size].copy(), match["totals"][0, :size] / match.rounds
        for x in last, np.clip(mean, game.low, game.high):
            yield Candidate((yield from _newton(game, x)), "learning and Newton's method")
        # Gradients can stop at a local best, from which only a best response gets away.
        x = game.low + rng.random(size) * (game.high - game.low)
        for turn in range(4 * min(len(game.shape), 10)):
            x = np.where(
                game.owner % 10 == turn % min(len(game.shape), 10), game.best_responses(x)[0], x
            )
            yield None
        yield Candidate(x, "best responses")
        yield Candidate((yield from _newton(game, x)), "best responses and Newton's method")


def _newton(game: ContinuousGame, x: Floats) -> Steps[Floats]:
    """Solve x = project(x + gradient), in units in which boxes and payoff ranges are 1."""
    if len(x) > _MOST_NEWTON:
        return x
    sides = game.high - game.low
    scale = sides / np.where(game.ranges > 0, game.ranges, 1.0)[game.owner]

    def slopes(shares: Floats) -> Floats:
        return game.gradients(np.minimum(game.low + shares * sides, game.high)) * scale

    z = (x - game.low) / np.where(sides > 0, sides, 1.0)
    pull = slopes(z[None])[0]
    for _ in range(100):
        yield None
        miss = np.clip(pull, -z, 1 - z)
        nudges, free = np.where(z < 0.5, 1e-6, -1e-6), (pull > -z) & (pull < 1 - z)
        jacobian = (slopes(z + np.diag(nudges)) - pull).T / nudges
        # A utility that is steep at its bounds has tiny slopes elsewhere, so rows are rescaled.
        system = np.where(free[:, None], -jacobian, np.eye(len(z)))
        sizes = np.maximum(np.abs(system).max(axis=1), np.maximum(np.abs(miss), 1e-300))
        step = np.linalg.lstsq(system / sizes[:, None], miss / sizes)[0]
        if np.abs(step).max() < 1e-15:
            break
        for length in 0.5 ** np.arange(12):
            moved = np.clip(z + length * step, 0, 1)
            there = slopes(moved[None])[0]
            if np.linalg.norm(np.clip(there, -moved, 1 - moved)) < np.linalg.norm(miss):
                z, pull = moved, there
                break
        else:
            break
    return np.minimum(game.low + z * sides, game.high)
