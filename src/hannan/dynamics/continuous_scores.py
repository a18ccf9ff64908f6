"""The scores of play in a continuous game."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.dynamics.match_scores import MatchScores
from hannan.dynamics.scores import END
from hannan.engine.match import Match
from hannan.engine.seating import shared_seats
from hannan.games.continuous.game import ContinuousGame
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.schedule import Amount
from hannan.regret.certificate import Certificate, certify
from hannan.regret.deviation import Deviation


class ContinuousScores(MatchScores):
    """`trail` has the (runs, rounds, coordinates) profiles played, if the game needs them."""

    game: ContinuousGame
    kinds = ("external",)
    concepts = ("coarse", "nash")

    def __init__(
        self,
        game: ContinuousGame,
        learners: Sequence[Learner],
        match: Match,
        trail: Floats,
        bounded_until: Amount = math.inf,
    ) -> None:
        super().__init__(game, learners, match, bounded_until)
        self._trail = trail
        self.proven = game.exact_best_responses

    def profiles(self, when: slice) -> Floats:
        game = self.game
        return np.clip(self.mean("totals", when)[..., : len(game.low)], game.low, game.high)

    def payoffs(self, when: slice) -> Floats:
        return self.mean("record", when)[..., : len(self.game.shape)]

    def averages(self, when: slice) -> list[Floats]:
        return list(self.game.split(self.profiles(when)))

    def _each_mark(self, measure: Callable[[int, int], Floats], when: slice) -> Floats:
        """`measure(run, mark)` as (runs, marks, ...). Runs that are alike are measured once."""
        tallies = self.match.history.tallies[:, when]
        found: list[list[Floats]] = []
        for run in range(self.runs):
            if run >= len(tallies) or (run and np.array_equal(tallies[run], tallies[run - 1])):
                found.append(found[-1])
            else:
                found.append([measure(run, mark) for mark in range(tallies.shape[1])])
        return np.array(found)

    def _hindsight(self, when: slice) -> Floats:
        """(runs, marks, ...): the best fixed actions end to end, then what they pay."""
        numbers = range(len(self.marks))[when]

        def best(run: int, mark: int) -> Floats:
            return np.concatenate(self.game.best_in_hindsight(*self.seen(run, numbers[mark])))

        return self._each_mark(best, when)

    def seen(self, run: int, mark: int) -> tuple[Floats, Floats, Floats]:
        """One run's mean profile, mean record and trail at a mark, as hindsight needs them."""
        game = self.game
        rounds = int(self.marks[mark])
        mean = self.match.tallied("totals")[run, mark, : len(game.low)] / rounds
        record = self.match.tallied("record")[run, mark] / rounds
        return game.region.clip(mean), record, self._trail[run, :rounds]

    def regret(self, kind: str, when: slice) -> Floats:
        return self.once(self._hindsight, when)[..., len(self.game.low) :] - self.payoffs(when)

    def deviation(self, kind: str, player: int) -> Deviation:
        best = self.game.split(self.once(self._hindsight, END)[0, 0, : len(self.game.low)])
        gain = float(self.regret(kind, END)[0, 0, player])
        return Deviation(self.game.players[player], gain, best[player])

    def nash_gains(self, when: slice) -> Floats:
        means = self.profiles(when)
        return self._each_mark(lambda run, mark: self.game.gains(means[run, mark]), when)

    def guaranteed(self, kind: str, when: slice) -> Floats:
        game = self.game
        rounds = self.rounds(when)
        squares = self.match.tallied("squares")[:, when, : len(game.low)]
        bounds = np.full(squares.shape, np.nan)
        # The bounds need utilities that are concave in one's own action.
        if game.exact_best_responses or game.weights is not None:
            for learner, own, setting in shared_seats(game, self.learners):
                seen = Seen(rounds, np.inf, squares=squares[..., own])
                value = learner.regret_bound(setting, seen)
                if value is not None:
                    bounds[..., own] = value
        return bounds[..., game.starts[:-1]] / rounds

    def certificate(self) -> Certificate | None:
        if self.game.weights is None:
            return None
        proof = certify(self.game.weights, self.regret("external", END)[:, 0])
        if self.proven:
            return proof
        # The concavity of a user's game is only sampled, so the run's own figures may refute it.
        payoffs, gains = self.payoffs(END)[:, 0], self.once(self.nash_gains, END)[:, 0]
        errors = np.abs(payoffs - self.game.utilities(self.profiles(END)[:, 0]))
        return proof if proof.covers(gains, errors, payoffs) else None
