"""What the scores of all games that the engine plays have in common."""

from __future__ import annotations

from collections.abc import Sequence

from hannan.base.arrays import Floats
from hannan.dynamics.scores import Scores
from hannan.engine.match import Match
from hannan.games.kinds import AnyGame
from hannan.learners.contract.learner import Learner


class MatchScores(Scores):
    def __init__(self, game: AnyGame, learners: Sequence[Learner], match: Match) -> None:
        super().__init__(game, learners, match.runs, match.history.marks)
        self.match = match

    def rounds(self, when: slice) -> Floats:
        return self.match.tallied("scored")[:, when]

    def mean(self, name: str, when: slice) -> Floats:
        """A part of the tally, per round."""
        return self.match.tallied(name)[:, when] / self.rounds(when)
