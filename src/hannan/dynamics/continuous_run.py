"""The result of playing a continuous game."""

from __future__ import annotations

from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.dynamics.run import END, Run
from hannan.engine.seating import teams
from hannan.games.continuous.game import ContinuousGame
from hannan.learners.setting import Seen
from hannan.regret.certificate import Certificate, certify
from hannan.regret.deviation import Deviation


class ContinuousRun(Run):
    game: ContinuousGame
    kinds, concepts = ("external",), ("coarse", "nash")
    _trail: Floats = np.zeros((0, 0, 0))

    def _play(self, rounds: int, threads: Any, progress: Any, before: Any = ()) -> None:
        if self.game.needs_trail:
            shape = self.runs, self.rounds + rounds, len(self.game.low)
            cure = "play fewer rounds or runs, as true regret for your own utility needs them all"
            require_memory(16 * np.prod(shape, dtype=float), "the profiles played", cure)
            earlier, self._trail = self._trail, np.empty(shape)
            if self.rounds:
                self._trail[:, : self.rounds] = earlier
            before = [*before, self._match.trail("strategies", self._trail, writes=True)]
        try:
            super()._play(rounds, threads, progress, before)
        except InputError:
            # A compiled utility cannot say where it failed, but play has stopped at that point.
            for x in self._match["strategies"][:, : len(self.game.low)]:
                self.game.gradients(x[None])
            raise

    @property
    def last(self) -> tuple[Floats, ...]:
        return self.game.split(self._match["strategies"][:, : len(self.game.low)].copy())

    @property
    def certificate(self) -> Certificate | None:
        if self.game.weights is None:
            return None
        return certify(self.game.weights, self._regret("external", END)[:, 0])

    def _mean(self, name: str, when: slice) -> Floats:
        return self._match.tallied(name)[:, when] / self._match.marks[when, None]

    def _profiles(self, when: slice) -> Floats:
        game = self.game
        return np.clip(self._mean("totals", when)[..., : len(game.low)], game.low, game.high)

    def _payoffs(self, when: slice) -> Floats:
        return self._mean("record", when)[..., : len(self.game.shape)]

    def _averages(self, when: slice) -> list[Floats]:
        return list(self.game.split(self._profiles(when)))

    def _each_mark(self, measure: Any, when: slice) -> Floats:
        """`measure(run, mark)` as (runs, marks, K). Runs that are alike are measured once."""
        history = self._match.history[:, when]
        found: list[Any] = []
        for run in range(self.runs):
            if run and np.array_equal(history[run], history[run - 1]):
                found.append(found[-1])
            else:
                found.append([measure(run, mark) for mark in range(history.shape[1])])
        return np.array(found)

    def _hindsight(self, when: slice) -> Floats:
        """(runs, marks, ...): the best fixed actions end to end, then what they pay."""
        means, records = self._profiles(when), self._mean("record", when)

        def best(run: int, mark: int) -> Floats:
            trail = self._trail[run : run + 1, : self._match.marks[when][mark]]
            seen = means[run, mark], records[run, mark], trail.reshape(-1, len(self.game.low))
            return np.concatenate(self.game.best_in_hindsight(*seen))

        return self._each_mark(best, when)

    def _regret(self, kind: str, when: slice) -> Floats:
        return self._once(self._hindsight, when)[..., len(self.game.low) :] - self._payoffs(when)

    def _deviation(self, kind: str, k: int) -> Deviation:
        best = self.game.split(self._once(self._hindsight, END)[0, 0, : len(self.game.low)])
        return Deviation(self.game.players[k], float(self._regret(kind, END)[0, 0, k]), best[k])

    def _nash_gains(self, when: slice) -> Floats:
        means = self._profiles(when)
        return self._each_mark(lambda run, mark: self.game.gains(means[run, mark]), when)

    def _bound(self, kind: str, when: slice) -> Floats:
        game, rounds = self.game, self._match.marks[when, None]
        squares = self._match.tallied("deviations")[:, when, : len(game.low)]
        bounds = np.full_like(squares, np.nan)
        # The bounds need utilities that are concave in one's own action.
        if not game.needs_trail or game.weights is not None:
            for learner, own, setting in teams(game, self.learners):
                seen = Seen(rounds, np.inf, squares=squares[..., own])
                if (value := learner.regret_bound(setting, seen)) is not None:
                    bounds[..., own] = value
        return bounds[..., game.starts[:-1]] / rounds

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
