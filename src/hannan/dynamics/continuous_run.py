"""The result of playing a continuous game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Self, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.dynamics.continuous_scores import ContinuousScores
from hannan.dynamics.match_run import MatchRun
from hannan.dynamics.path import Leg
from hannan.dynamics.run import Setup
from hannan.dynamics.scores import Scores
from hannan.dynamics.shocked_scores import ShockedScores
from hannan.dynamics.stretch import Stretch
from hannan.engine.conditions import USUAL, Conditions
from hannan.engine.match import Match
from hannan.engine.recording import Recorded
from hannan.engine.round import Phase
from hannan.engine.seating import continuous_plan
from hannan.engine.snapshot import restore_snapshot, snapshot_of
from hannan.games.continuous.game import ContinuousGame
from hannan.games.continuous.region import overlap
from hannan.games.kinds import AnyGame


class _Era(NamedTuple):
    """The play in one game. `trail` has its scored profiles, if the game needs them."""

    match: Match
    trail: Floats


def _play(
    game: ContinuousGame,
    match: Match,
    stretch: Stretch,
    before: list[Phase],
    conditions: Conditions,
) -> Recorded | None:
    try:
        return match.play(stretch.rounds, before, stretch.threads, stretch.progress, conditions)
    except InputError:
        # A compiled utility cannot say where it failed, but play has stopped at that point.
        for x in match["strategies"][:, : len(game.low)]:
            game.gradients(x[None])
        raise


class ContinuousRun(MatchRun):
    game: ContinuousGame
    default_learner = "gradient-ascent"
    offers = "burn_in", "record", "game", "force", "learn"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, continuous_plan(cast(ContinuousGame, setup.game), setup.learners))
        self._trail: Floats = np.zeros((self.runs, 0, len(self.game.low)))
        self._earlier: tuple[_Era, ...] = ()  # one for each game before the present one

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> ContinuousScores:
        game = cast(ContinuousGame, game)
        match = Match(continuous_plan(game, ()), 1, 0)
        reading = match.trail("strategies", actions[None], writes=False)
        _play(game, match, Stretch(len(actions)), [reading], USUAL)
        return ContinuousScores(game, (), match, actions[None])

    @property
    def _eras(self) -> tuple[_Era, ...]:
        return *self._earlier, _Era(self._match, self._trail)

    def _score(self) -> Scores:
        games, bounded = cast(tuple[ContinuousGame, ...], self._games), self._bounded_marks()
        eras = [
            ContinuousScores(game, self.learners, match, trail, bounded)
            for game, (match, trail) in zip(games, self._eras, strict=True)
            if match.rounds > match.burn_in
        ]
        return eras[0] if len(eras) == 1 else ShockedScores(self.game, eras)

    def _play(self, stretch: Stretch, conditions: Conditions) -> Recorded | None:
        before = []
        if self.game.needs_trail:
            earlier = self._trail
            shape = self.runs, earlier.shape[1] + stretch.rounds, len(self.game.low)
            cure = "play fewer rounds or runs, as true regret for your own utility needs them all"
            require_memory(16 * np.prod(shape, dtype=float), "the profiles played", cure)
            self._trail = np.empty(shape)
            self._trail[:, : earlier.shape[1]] = earlier
            before.append(self._match.trail("strategies", self._trail, writes=True))
        return _play(self.game, self._match, stretch, before, conditions)

    def _clear_scores(self) -> None:
        super()._clear_scores()
        self._trail = self._trail[:, :0]

    def _forced(self, player: int, action: object) -> tuple[tuple[int, int], Floats]:
        game, size = self.game, self.game.shape[player]
        points = inputs.finite("a forced action", action)
        one_for_each_run = [(self.runs, size), (self.runs,)] if size == 1 else [(self.runs, size)]
        if points.size != size and points.shape not in one_for_each_run:
            raise InputError(
                f"force needs {size} number(s) for this player, or that many for each of "
                f"{self.runs} runs, not shape {points.shape}"
            )
        profiles = np.tile(game.region.middle, (self.runs, 1))
        profiles[:, game.owner == player] = points.reshape(-1, size)
        inside = game.inside("the forced profile", profiles)[:, game.owner == player]
        return (0, int(game.starts[player])), np.ascontiguousarray(inside)

    def _change_game(self, game: AnyGame) -> None:
        games = cast(tuple[ContinuousGame, ...], (*self._games, game))
        if (overlap([each.region for each in games]).sides < 0).any():
            raise InputError(
                "the changed game must leave each player some action that she had before"
            )
        saved, later = (
            snapshot_of(self._match),
            Match(continuous_plan(games[-1], self.learners), self.runs, self.seed),
        )
        saved["arrays"]["strategies"] = games[-1].region.clip(saved["arrays"]["strategies"])
        saved["arrays"]["record"] = later["record"]
        saved["marks"], saved["alike"] = later.history.marks, saved["alike"] and later.plan.alike
        if not saved["alike"]:
            later.let_runs_differ()
        saved["history"] = snapshot_of(later)["history"]
        restore_snapshot(later, saved)
        self._void_bounds(slice(None))
        self._earlier, self._match = self._eras, later
        self._clear_scores()

    def _leg(self, recorded: Recorded) -> Leg:
        profiles = recorded.strategies
        distinct = profiles[: self._match.distinct]
        payoffs = self.game.utilities(distinct.reshape(-1, profiles.shape[-1]))
        payoffs = payoffs.reshape(*distinct.shape[:2], -1)
        payoffs = np.broadcast_to(payoffs, (self.runs, *payoffs.shape[1:]))
        return Leg(self.game, recorded.rounds, profiles, payoffs, profiles)

    def _subtract(self, earlier: Self) -> None:
        if earlier.played == self.burn_in:  # the window is already this one
            return
        eras = list(self._eras)
        for i, before in enumerate(earlier._eras):
            match, trail = eras[i]
            eras[i] = _Era(match.since(before.match), trail[:, before.trail.shape[1] :])
        self._earlier, (self._match, self._trail) = tuple(eras[:-1]), eras[-1]

    def snapshot(self) -> Mapping[str, object]:
        earlier = [{"match": snapshot_of(match), "trail": trail} for match, trail in self._earlier]
        return {**super().snapshot(), "trail": self._trail, "earlier": earlier}

    def restore(self, saved: Mapping[str, Any]) -> None:
        super().restore(saved)
        for era, parts in zip(self._earlier, saved["earlier"], strict=True):
            restore_snapshot(era.match, parts["match"])
        trails = (parts["trail"] for parts in saved["earlier"])
        self._earlier = tuple(map(_Era, (era.match for era in self._earlier), trails))
        self._trail = saved["trail"]

    def _state(self, player: int) -> dict[str, Floats]:
        """Neighbors may share a seat, whose vectors then have an entry for each of them."""
        start, end = self.game.starts[player : player + 2]
        seats = self._match.plan.seats
        seat_number = max(i for i, seat in enumerate(seats) if seat.first <= start)
        seat, own = (
            seats[seat_number],
            slice(start - seats[seat_number].first, end - seats[seat_number].first),
        )
        return {
            name: array[..., own] if array.shape[1:][-1:] == (seat.n,) else array
            for name, array in self._match.state_of(seat_number).items()
        }

    @property
    def last(self) -> tuple[Floats, ...]:
        return self.game.split(self._match["strategies"][:, : len(self.game.low)].copy())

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
        if isinstance(self.scores, ShockedScores):
            return [table, "The game changed during play, so no certificate is claimed."]
        return [table, "The game is not socially concave, so no certificate is claimed."]
