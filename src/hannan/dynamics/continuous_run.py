"""The result of playing a continuous game."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.dynamics.continuous_scores import ContinuousScores
from hannan.dynamics.match_run import MatchRun
from hannan.dynamics.path import Leg
from hannan.dynamics.run import SavedPlay, Setup
from hannan.dynamics.scores import Scores
from hannan.dynamics.shocked_scores import ShockedScores
from hannan.dynamics.stretch import Stretch
from hannan.engine.conditions import USUAL, Conditions, Forced
from hannan.engine.match import Match
from hannan.engine.plan import Plan
from hannan.engine.recording import Recorded
from hannan.engine.round import Phase
from hannan.engine.seating import continuous_plan
from hannan.engine.shocks import moved_on
from hannan.engine.snapshot import restore_snapshot, snapshot_of
from hannan.games.continuous.game import ContinuousGame
from hannan.games.continuous.region import overlap
from hannan.games.kinds import AnyGame
from hannan.learners.contract.layout import require_fit

_MOST_COORDINATES = 8  # of an action, in the report


class _Era(NamedTuple):
    """The play in one game. `trail` has its scored profiles, if the game needs them."""

    match: Match
    trail: Floats

    def cleared(self) -> _Era:
        """The same era, with none of its rounds scored."""
        match = self.match.fork()
        match.clear_scores()
        return _Era(match, self.trail[:, :0])

    def since(self, earlier: _Era) -> _Era:
        return _Era(self.match.since(earlier.match), self.trail[:, earlier.trail.shape[1] :])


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


class ContinuousRun(MatchRun[ContinuousGame]):
    game_kinds = ("continuous",)
    default_learner = "gradient-ascent"
    offers = "burn_in", "record", "game", "force", "learn"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._trail: Floats = np.zeros((self.runs, 0, len(self.game.low)))
        self._ended: tuple[_Era, ...] = ()  # one for each game before the present one

    def _first_plan(self, horizon: int | None) -> Plan:
        return continuous_plan(self.game, self.learners)

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> ContinuousScores:
        game = cast(ContinuousGame, game)  # its kind has led here
        match = Match(continuous_plan(game, learners=()), runs=1, seed=0)
        reading = match.trail("strategies", actions[None], writes=False)
        _play(game, match, Stretch(len(actions)), [reading], USUAL)
        return ContinuousScores(game, (), match, actions[None])

    @property
    def _eras(self) -> tuple[_Era, ...]:
        return *self._ended, _Era(self._match, self._trail)

    def _take_eras(self, eras: Sequence[_Era]) -> None:
        self._ended = tuple(eras[:-1])
        self._match, self._trail = eras[-1]

    def _score(self) -> Scores:
        bounded = self._bounded_marks()
        eras = [
            ContinuousScores(game, self.learners, era.match, era.trail, bounded)
            for game, era in zip(self._story.games, self._eras, strict=True)
            if era.match.rounds > era.match.burn_in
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

    def _end_burn_in(self) -> None:
        self._take_eras([era.cleared() for era in self._eras])

    def _forced(self, player: int, action: object) -> Forced:
        game = self.game
        size = game.shape[player]
        points = inputs.finite("a forced action", action)
        one_for_each_run = [(self.runs, size), (self.runs,)] if size == 1 else [(self.runs, size)]
        if points.size != size and points.shape not in one_for_each_run:
            raise InputError(
                f"force needs {size} number(s) for this player, or that many for each of "
                f"{self.runs} runs, not shape {points.shape}"
            )
        own = game.owner == player
        profiles = np.tile(game.region.middle, (self.runs, 1))
        profiles[:, own] = points.reshape(-1, size)
        inside = game.inside("the forced profile", profiles)[:, own]
        return Forced(np.ascontiguousarray(inside), vector=0, first=int(game.starts[player]))

    def _change_game(self, game: ContinuousGame) -> None:
        regions = [each.region for each in (*self._story.games, game)]
        if (overlap(regions).sides < 0).any():
            raise InputError(
                "the changed game must leave each player some action that she had before"
            )
        self._void_bounds()
        plan = continuous_plan(game, self.learners)
        later = moved_on(self._match, plan, game.region.clip(self._profiles()))
        self._take_eras([*self._eras, _Era(later, self._trail[:, :0])])

    def _profiles(self) -> Floats:
        """(runs, coordinates): what would be played next."""
        return self._match["strategies"][:, : len(self.game.low)].copy()

    def _leg(self, recorded: Recorded) -> Leg:
        profiles = recorded.strategies
        distinct = profiles[: self._match.distinct]
        payoffs = self.game.utilities(distinct.reshape(-1, profiles.shape[-1]))
        payoffs = payoffs.reshape(*distinct.shape[:2], -1)
        payoffs = np.broadcast_to(payoffs, (self.runs, *payoffs.shape[1:]))
        return Leg(self.game, recorded.rounds, profiles, payoffs, profiles)

    def _subtract(self, earlier: Self) -> None:
        eras = list(self._eras)
        for i, before in enumerate(earlier._eras):
            eras[i] = eras[i].since(before)
        self._take_eras(eras)

    def snapshot(self) -> Mapping[str, object]:
        ended = [{"match": snapshot_of(era.match), "trail": era.trail} for era in self._ended]
        return {**super().snapshot(), "trail": self._trail, "earlier": ended}

    def restore(self, saved: SavedPlay) -> None:
        super().restore(saved)
        eras = []
        for era, parts in zip(self._ended, saved["earlier"], strict=True):
            restore_snapshot(era.match, parts["match"])
            era.match.require_history()
            eras.append(_Era(era.match, parts["trail"]))
        eras.append(_Era(self._match, saved["trail"]))
        for game, (match, trail) in zip(self._story.games, eras, strict=True):
            # Play writes to the trail by the round's number, so it must be just this long.
            kept = match.rounds - match.burn_in if game.needs_trail else 0
            require_fit(trail.shape == (self.runs, kept, len(game.low)))
        self._take_eras(eras)

    def _state(self, player: int) -> dict[str, Floats]:
        """Neighbors may share a seat, whose vectors then have an entry for each of them."""
        start, end = self.game.starts[player : player + 2]
        seats = self._match.plan.seats
        seat_number = max(i for i, seat in enumerate(seats) if seat.first <= start)
        seat = seats[seat_number]
        own = slice(start - seat.first, end - seat.first)
        state = self._match.state_of(seat_number)
        for name, array in state.items():
            if array.ndim > 1 and array.shape[-1] == seat.n:
                state[name] = array[..., own]
        return state

    @property
    def last(self) -> tuple[Floats, ...]:
        return self.game.split(self._profiles())

    def _notes(self) -> Report:
        actions = zip(self.game.players[:MOST_ROWS], self.average, self.last, strict=False)
        rows = [[name, _listed(average[0]), _listed(last[0])] for name, average, last in actions]
        table = Table(["player", "average action", "last"], rows, total=len(self.game.shape))
        if certificate := self.certificate:
            return [table, *certificate._report()]
        if any(start > self.burn_in for start in self._story.shocks):
            return [table, "The game changed during play, so no certificate is claimed."]
        return [table, "The game is not socially concave, so no certificate is claimed."]


def _listed(action: Floats) -> str:
    return ", ".join(map(number, action[:_MOST_COORDINATES]))
