"""How far a profile of a continuous game is from equilibrium."""

from __future__ import annotations

from functools import cached_property
from typing import Self, cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.equilibria.evidence import Check
from hannan.games.continuous.game import ContinuousGame
from hannan.games.kinds import AnyGame
from hannan.regret import definitions
from hannan.regret.deviation import Deviation


class ContinuousCheck(Check):
    game: ContinuousGame
    play: Floats

    def __init__(self, game: ContinuousGame, profile: Floats) -> None:
        super().__init__(game, profile)
        self.strategies = game.split(profile.copy())

    @classmethod
    def _read(cls, game: AnyGame, given: object) -> Self:
        game = cast(ContinuousGame, game)
        return cls(game, game.profile(given))

    def _carried_to(self, game: AnyGame) -> Check | None:
        if game.kind != self.game.kind:
            return None
        game = cast(ContinuousGame, game)
        if game.shape != self.game.shape:
            return None
        return ContinuousCheck(game, np.clip(self.play, game.low, game.high))

    @property
    def proven(self) -> bool:
        return False

    @property
    def payoffs(self) -> Floats:
        return self.game.utilities(self.play[None])[0]

    @cached_property
    def _best(self) -> tuple[Floats, Floats]:
        return self.game.best_responses(self.play)

    def gains(self, concept: str = "nash") -> Floats:
        definitions.concept_name(concept)  # at a single profile, the concepts agree
        return self._best[1] - self.payoffs

    def relative_gap(self, concept: str) -> float:
        ranges = self.game.ranges
        return float(definitions.gap(self.gains() / np.maximum(ranges, 1e-300)))

    def deviation(self, concept: str = "nash") -> Deviation:
        k = int((gains := self.gains(concept)).argmax())
        return Deviation(self.game.players[k], float(gains[k]), self.game.split(self._best[0])[k])

    def _play_report(self) -> Report:
        actions = zip(self.game.players[:MOST_ROWS], self.strategies, strict=False)
        rows = [[name, ", ".join(number(x, 6) for x in action[:8])] for name, action in actions]
        return [Table(["player", "action"], rows, total=len(self.game.shape))]
