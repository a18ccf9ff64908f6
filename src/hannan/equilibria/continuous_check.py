"""How far a profile of a continuous game is from equilibrium."""

from __future__ import annotations

import math
from typing import Self, cast

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.equilibria.evidence import Check
from hannan.equilibria.search import DEADLINE
from hannan.games.continuous.game import ContinuousGame, Responses
from hannan.games.continuous.stakes import relative_gains
from hannan.games.continuous.utility import OutOfTime
from hannan.games.kinds import AnyGame
from hannan.regret import definitions
from hannan.regret.deviation import Deviation

_GRACE_SECONDS = 0.15  # that a check may run past the time limit of `solve`


def refuse_noise(game: ContinuousGame) -> None:
    if game.is_noisy:
        raise InputError(
            "utility is noisy, so no equilibrium can be verified: return the expected payoffs, "
            "or play the game, which needs only its gradient"
        )


class ContinuousCheck(Check):
    game: ContinuousGame
    play: Floats

    def __init__(self, game: ContinuousGame, profile: Floats) -> None:
        super().__init__(game, profile)
        self.strategies = game.split(profile.copy())
        self._responses: Responses | None = None

    @classmethod
    def _read(cls, game: AnyGame, given: object) -> Self:
        game = cast(ContinuousGame, game)
        refuse_noise(game)
        return cls(game, game.profile(given))

    def _carried_to(self, game: AnyGame) -> Check | None:
        if game.kind != self.game.kind:
            return None
        game = cast(ContinuousGame, game)
        if game.shape != self.game.shape:
            return None
        return ContinuousCheck(game, game.region.clip(self.play))

    @property
    def proven(self) -> bool:
        return self.game.exact_best_responses

    @property
    def payoffs(self) -> Floats:
        return self.game.utilities(self.play[None])[0]

    def _best(self, game: ContinuousGame) -> Responses:
        """The one search behind every figure. `game` is this game, perhaps with a deadline."""
        if self._responses is None:
            self._responses = game.best_responses(self.play)
        return self._responses

    def gains(self, concept: str = "nash") -> Floats:
        definitions.concept_name(concept)  # at a single profile, the concepts agree
        return self._best(self.game).payoffs - self.payoffs

    def relative_gap(self, concept: str) -> float:
        """The gap as a share of what is at stake near the profile; inf if time runs out first."""
        game = self.game.until(DEADLINE.get() + _GRACE_SECONDS)
        try:
            return float(relative_gains(game, self.play, self._best(game)).max())
        except OutOfTime:
            return math.inf

    def deviation(self, concept: str = "nash") -> Deviation:
        gains = self.gains(concept)
        k = int(gains.argmax())
        actions = self.game.split(self._best(self.game).actions)
        return Deviation(self.game.players[k], float(gains[k]), actions[k])

    def _play_report(self) -> Report:
        actions = zip(self.game.players[:MOST_ROWS], self.strategies, strict=False)
        rows = [[name, ", ".join(number(x, 6) for x in action[:8])] for name, action in actions]
        return [Table(["player", "action"], rows, total=len(self.game.shape))]
