"""The result of playing a continuous game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.dynamics.continuous_scores import ContinuousScores
from hannan.dynamics.match_run import MatchRun
from hannan.dynamics.run import Setup, Stretch
from hannan.engine.match import Match
from hannan.engine.round import Phase
from hannan.engine.seating import continuous_plan
from hannan.games.continuous.game import ContinuousGame
from hannan.games.kinds import AnyGame
from hannan.regret.certificate import Certificate


def _play(game: ContinuousGame, match: Match, stretch: Stretch, before: list[Phase]) -> None:
    try:
        match.play(stretch.rounds, before, stretch.threads, stretch.progress)
    except InputError:
        # A compiled utility cannot say where it failed, but play has stopped at that point.
        for x in match["strategies"][:, : len(game.low)]:
            game.gradients(x[None])
        raise


class ContinuousRun(MatchRun):
    game: ContinuousGame
    default_learner = "gradient-ascent"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, continuous_plan(cast(ContinuousGame, setup.game), setup.learners))
        self._trail: Floats = np.zeros((self.runs, 0, len(self.game.low)))

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> ContinuousScores:
        game = cast(ContinuousGame, game)
        match = Match(continuous_plan(game, ()), 1, 0)
        reading = match.trail("strategies", actions[None], writes=False)
        _play(game, match, Stretch(len(actions)), [reading])
        return ContinuousScores(game, (), match, actions[None])

    def _score(self) -> ContinuousScores:
        return ContinuousScores(self.game, self.learners, self._match, self._trail)

    def _advance(self, stretch: Stretch) -> None:
        before = []
        if self.game.needs_trail:
            shape = self.runs, self.rounds + stretch.rounds, len(self.game.low)
            cure = "play fewer rounds or runs, as true regret for your own utility needs them all"
            require_memory(16 * np.prod(shape, dtype=float), "the profiles played", cure)
            earlier, self._trail = self._trail, np.empty(shape)
            self._trail[:, : self.rounds] = earlier
            before.append(self._match.trail("strategies", self._trail, writes=True))
        _play(self.game, self._match, stretch, before)

    def snapshot(self) -> Mapping[str, object]:
        return {**super().snapshot(), "trail": self._trail}

    def restore(self, saved: Mapping[str, object]) -> None:
        super().restore(saved)
        if self.game.needs_trail:
            self._trail = np.reshape(cast(Floats, saved["trail"]), (self.runs, self.rounds, -1))

    def _state(self, player: int) -> dict[str, Floats]:
        """Neighbors may share a seat, whose vectors then have an entry for each of them."""
        start, end = self.game.starts[player : player + 2]
        seats = self._match.plan.seats
        number = max(i for i, seat in enumerate(seats) if seat.first <= start)
        seat, own = seats[number], slice(start - seats[number].first, end - seats[number].first)
        return {
            name: array[..., own] if array.shape[1:][-1:] == (seat.n,) else array
            for name, array in self._match.state_of(number).items()
        }

    @property
    def last(self) -> tuple[Floats, ...]:
        return self.game.split(self._match["strategies"][:, : len(self.game.low)].copy())

    @property
    def certificate(self) -> Certificate | None:
        return cast(ContinuousScores, self.scores).certificate()

    def _notes(self) -> Report:
        rows = [
            [name, *(", ".join(map(number, x[0, :8])) for x in actions)]
            for name, *actions in zip(
                self.game.players[:MOST_ROWS], self.average, self.last, strict=False
            )
        ]
        table = Table(["player", "average action", "last"], rows, total=len(self.game.shape))
        if certificate := self.certificate:
            return [table, *certificate._report()]
        return [table, "The game is not socially concave, so no certificate is claimed."]
