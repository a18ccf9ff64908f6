"""What the scores of all games that the engine plays have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.dynamics.scores import Scores
from hannan.engine.match import Match
from hannan.games.kinds import AnyGame
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.schedule import Amount


class MatchScores(Scores):
    """`bounded_until` has, for each player, the last mark at which her learner's bound holds."""

    def __init__(
        self,
        game: AnyGame,
        learners: Sequence[Learner],
        match: Match,
        bounded_until: Amount = math.inf,
    ) -> None:
        super().__init__(game, learners, match.runs, match.history.marks)
        self.match = match
        self.burn_in = match.burn_in
        self._bounded_until = bounded_until

    def rounds(self, when: slice) -> Floats:
        scored = self.match.tallied("scored")[:, when]
        return np.where(scored > 0, scored, np.nan)  # a stable run sits a window out

    def bound(self, kind: str, when: slice) -> Floats:
        holds = self.marks[when, None] <= self._bounded_until
        return np.where(holds, self.guaranteed(kind, when), np.nan)

    def guaranteed(self, kind: str, when: slice) -> Floats:
        """The bounds, if learners were left alone from the first round."""
        raise NotImplementedError

    def mean(self, name: str, when: slice) -> Floats:
        """A part of the tally, per round."""
        return self.match.tallied(name)[:, when] / self.rounds(when)
