"""Nash equilibria of continuous games: a formula, or best responses and learning in turn.

Best responses search the whole box, so they get off plateaus and lesser peaks, where gradients
stop. Learning settles where best responses cycle. Newton's method finishes both.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.engine.match import Match
from hannan.engine.seating import continuous_plan
from hannan.equilibria.continuous_check import refuse_noise
from hannan.equilibria.search import DEADLINE, Candidate, Problem, Search
from hannan.equilibria.solvers.stationary_profile import newton
from hannan.games.continuous.game import ContinuousGame
from hannan.games.continuous.utility import OutOfTime
from hannan.learners.algorithms.gradient_ascent import GradientAscent

_FIRST_ROUNDS = 100  # of learning
_SWEEPS = 20  # of best responses by every player, from one start
_PLAIN_SWEEPS = 6  # after these, the sweeps are extrapolated
_NEWTON_AFTER = (1, 3, 6, 12, _SWEEPS)
_MEMORY = 6  # sweeps that an extrapolation draws on
_SETTLED = 1e-7  # a move, as a share of a coordinate's size


def search(problem: Problem) -> Search:
    game = cast(ContinuousGame, problem.game)
    refuse_noise(game)
    start = None if problem.start is None else problem.start.play
    methods = _Methods(game.until(DEADLINE.get()), start)
    try:
        yield from methods.candidates()
    except OutOfTime:
        yield Candidate(methods.latest, "a search that was cut short")


def fallback(problem: Problem) -> Iterator[Candidate]:
    """Nothing: `search` always offers a profile, and a check can take too long to do another."""
    return iter(())


class _Methods:
    """The methods in their order. `latest` is the profile that they last reached."""

    def __init__(self, game: ContinuousGame, warm_start: Floats | None) -> None:
        self.game = game
        self.is_warm = warm_start is not None
        self.latest = game.region.middle if warm_start is None else warm_start
        self.match: Match | None = None

    def candidates(self) -> Search:
        game, rng = self.game, np.random.default_rng(0)
        known = game.known_equilibrium()
        if known is not None:
            yield Candidate(known, "formula")
        if self.is_warm:
            yield from self._finished(self.latest, "Newton's method")
        if game.exact_best_responses:
            # Those without a formula are socially concave, so learning is enough, and is cheap.
            yield Candidate(self.latest, "start")
            for attempt in range(7):
                yield from self._learn(_FIRST_ROUNDS * 4**attempt)
            return
        start = self.latest if self.is_warm else self._off_plateau(game.region.middle)
        for attempt in range(5):
            yield from self._respond(start)
            yield from self._learn(_FIRST_ROUNDS * 4**attempt)
            if attempt % 2:
                start = game.region.at(rng.random(len(start)))
            else:
                start = game.region.scatter(1, rng)[0]

    def _off_plateau(self, x: Floats) -> Floats:
        """Move a start toward the origin for as long as every payoff is flat there.

        A market so flooded that nobody can earn anything is an equilibrium, but only of the box.
        """
        game, origin = self.game, self.game.region.origin
        nearer = x
        while (np.abs(nearer - origin) > _SETTLED * game.region.units).any():
            if game.gradients(nearer[None]).any():
                return nearer
            nearer = origin + (nearer - origin) / 2
        return x

    def _finished(self, x: Floats, method: str) -> Search:
        self.latest = x
        polished = newton(self.game, x)
        yield Candidate(polished, method)
        # An answer of 0 is only ever approached, and is never near by its own size.
        region = self.game.region
        is_dust = np.abs(polished - region.origin) < _SETTLED * region.units
        cleaned = np.where(is_dust, region.origin, polished)
        if (cleaned != polished).any():
            yield Candidate(cleaned, method)

    def _respond(self, x: Floats) -> Search:
        """Let the players best respond in turn. Newton's method branches off, and may go astray."""
        game = self.game
        starts: list[Floats] = []
        ends: list[Floats] = []
        for sweep in range(1, _SWEEPS + 1):
            starts.append(x)
            for player in range(len(game.shape)):
                x = self.latest = game.after_response(x, player)
            ends.append(x)
            moves = np.abs(x - starts[-1])
            if sweep in _NEWTON_AFTER or not moves.any():
                yield from self._finished(x, "best responses and Newton's method")
            if sweep == _SWEEPS or (moves <= _SETTLED * game.region.lengths(x)).all():
                yield Candidate(x, "best responses")
            if not moves.any():
                return
            if sweep >= _PLAIN_SWEEPS:
                x = self._extrapolated(np.array(starts[-_MEMORY:]), np.array(ends[-_MEMORY:]))

    def _extrapolated(self, starts: Floats, ends: Floats) -> Floats:
        """Where recent sweeps suggest that one would not move (Anderson, 1965)."""
        region = self.game.region
        recent = slice(-np.count_nonzero(region.sides) - 1, None)
        lengths = region.lengths(ends[-1])
        moves = (ends - starts)[recent] / np.where(lengths > 0, lengths, 1.0)
        weights = np.linalg.lstsq(np.diff(moves, axis=0).T, moves[-1], rcond=1e-6)[0]
        return region.clip(ends[-1] - weights @ np.diff(ends[recent], axis=0))

    def _learn(self, rounds: int) -> Search:
        """Let optimistic gradient ascent go on until it has played so many rounds in all."""
        game = self.game
        if self.match is None:
            learners = [GradientAscent(optimistic=True)] * len(game.shape)
            self.match = Match(continuous_plan(game, learners), 1, 0)
        match, size = self.match, len(game.low)
        stretch = max(10, min(10**4, 10**8 // size**2))  # of rounds, between looks at the clock
        while match.rounds < rounds:
            match.play(min(rounds - match.rounds, stretch))
            yield None
        last = match["strategies"][0, :size].copy()
        mean = game.region.clip(match["totals"][0, :size] / match.rounds)
        for x in last, mean:
            yield from self._finished(x, "learning and Newton's method")
