"""The result of playing a finite game."""

from __future__ import annotations

from typing import cast

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.dynamics.finite_scores import FiniteScores
from hannan.dynamics.match_run import MatchRun
from hannan.dynamics.run import Setup
from hannan.engine.match import Match
from hannan.engine.plan import EXPECTED
from hannan.engine.seating import finite_plan, finite_settings
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame

_FAVORITES = ("most played", "second", "third")


class FiniteRun(MatchRun):
    game: FiniteGame
    default_learner = "ada-hedge:recover=true"

    def __init__(self, setup: Setup) -> None:
        game = cast(FiniteGame, setup.game)
        plan = finite_plan(game, setup.learners, setup.feedback == EXPECTED, setup.runs)
        for learner, seat in zip(setup.learners, plan.seats, strict=True):
            if setup.horizon and seat.program.period > setup.horizon:
                raise InputError(
                    f"{learner.spec} has a period of {seat.program.period} rounds here, so "
                    f"{setup.horizon} rounds cannot hold even one: play many periods, or ask for "
                    "less precision"
                )
        super().__init__(setup, plan)

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> FiniteScores:
        match = Match(finite_plan(cast(FiniteGame, game), (), False, 1), 1, 0)
        match.play(len(actions), [match.trail("actions", actions[None], writes=False)])
        return FiniteScores(game, (), match)

    def _score(self) -> FiniteScores:
        return FiniteScores(self.game, self.learners, self._match)

    def _state(self, player: int) -> dict[str, Floats]:
        return self._match.state_of(player)

    def _shown(self, name: str) -> dict[int, Floats]:
        """An array of the state, for each player whose learner shows it."""
        seats = enumerate(self._match.plan.seats)
        return {k: self._state(k)[name] for k, seat in seats if name in seat.program.shown}

    @property
    def last(self) -> tuple[Floats, ...]:
        strategies = self._match.plan.stage.split(self._match["strategies"].copy())
        for k, mixture in self._shown("mixture").items():
            strategies[k] = mixture.copy()
        return tuple(strategies)

    @property
    def locked_at(self) -> Floats:
        locks = list(self._shown("locked_at").values())
        if not locks:
            return super().locked_at
        return np.where(np.all(locks, axis=0), np.max(locks, axis=0), np.nan)

    @property
    def converged(self) -> Bools | None:
        return self.locked if self._shown("locked_at") else None

    @property
    def promise(self) -> str | None:
        k = int(np.argmax(self.game.shape))
        return self.learners[k].promise(finite_settings(self.game, self.learners)[k])

    def _favorites(self) -> Table:
        rows = []
        for k, average in enumerate(self.average[:MOST_ROWS]):
            shares = average.mean(axis=0)
            order = np.argsort(-shares, kind="stable")[: len(_FAVORITES)]
            cells = [f"{self.game.actions[k][i][:12]}: {shares[i]:.0%}" for i in order]
            rows.append([self.game.players[k], *cells, *[""] * (len(_FAVORITES) - len(cells))])
        return Table(["player", *_FAVORITES], rows, 1 + len(_FAVORITES), len(self.game.shape))

    def _notes(self) -> Report:
        notes: Report = [self._favorites()]
        if self.promise:
            notes.append(self.promise)
        if self.converged is not None:
            notes.append(self._locking_note())
        return notes

    def _locking_note(self) -> str:
        note = f"{self.locked.sum():,} of {counted(self.runs, 'run')} locked"
        if self.locked.any():
            note += f", at round {number(np.nanmedian(self.locked_at))} in the median"
        note += "." if self.locked.all() else ". The others have not converged: play longer."
        return note + " The gaps above include the search; `last` is the profile held."
