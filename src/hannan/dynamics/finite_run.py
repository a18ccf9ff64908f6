"""The result of playing a finite game."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import Self, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number, spread
from hannan.dynamics.finite_scores import EndedEra, FiniteScores
from hannan.dynamics.match_run import MatchRun
from hannan.dynamics.path import Leg
from hannan.dynamics.run import SavedPlay, Setup
from hannan.dynamics.scores import END
from hannan.dynamics.stretch import Stretch
from hannan.engine.conditions import Forced
from hannan.engine.match import Match
from hannan.engine.plan import EXPECTED, SAMPLED, Plan
from hannan.engine.recording import Recorded
from hannan.engine.recount import recount
from hannan.engine.seating import finite_plan, finite_settings, shocked_plan
from hannan.engine.shocks import carried_over
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame
from hannan.learners.contract.layout import require_fit

_FAVORITES = ("most played", "second", "third")
_LONGEST_LABEL, _LONGEST_NUMBER = 12, 8  # characters, in the report


class FiniteRun(MatchRun[FiniteGame]):
    game_kinds = "table", "structured"
    default_learner = "ada-hedge:recover=true"
    offers = "burn_in", "record", "until_stable", "game", "force", "learn"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._low, self._high = self.game.low, self.game.high  # the payoffs that losses span
        self._ended: tuple[EndedEra, ...] = ()

    def _first_plan(self, horizon: int | None) -> Plan:
        plan = finite_plan(self.game, self.learners, self.feedback == EXPECTED, self.runs)
        for learner, seat in zip(self.learners, plan.seats, strict=True):
            if horizon and seat.program.period > horizon:
                raise InputError(
                    f"{learner.spec} has a period of {seat.program.period} rounds here, so "
                    f"{horizon} rounds cannot hold even one: play many periods, or ask for "
                    "less precision"
                )
        return plan

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> FiniteScores:
        game = cast(FiniteGame, game)  # its kind has led here
        match = Match(finite_plan(game, learners=(), expected=False, runs=1), runs=1, seed=0)
        match.play(len(actions), [match.trail("actions", actions[None], writes=False)])
        return FiniteScores(game, (), match)

    def _score(self) -> FiniteScores:
        bounded = self._bounded_marks()
        return FiniteScores(self.game, self.learners, self._match, bounded, self._ended)

    def _forced(self, player: int, action: object) -> Forced:
        if isinstance(action, np.ndarray):
            action = action.tolist()  # an array without axes is then one action
        if isinstance(action, str | Set) or not isinstance(action, Iterable):
            indices = [self._index(player, action)] * self.runs
        else:
            indices = [self._index(player, x) for x in inputs.listed("force", action)]
        if len(indices) != self.runs:
            raise InputError(
                f"force needs one action for a player, or one for each of {self.runs} runs"
            )
        strategies = np.zeros((self.runs, self.game.shape[player]))
        strategies[np.arange(self.runs), indices] = 1.0
        return Forced(strategies, vector=player)

    def _index(self, player: int, action: object) -> int:
        labels = self.game.actions[player]
        if isinstance(action, str):
            return labels.index(inputs.choice("action", action, labels))
        if isinstance(action, float | np.floating):  # 2.0 might be a price or an index
            raise InputError(
                f"force takes an action's index or label, not the float {brief(action)}"
            )
        return inputs.count("the index of a forced action", action, least=0, most=len(labels) - 1)

    def require_playable(self, stretch: Stretch) -> None:
        super().require_playable(stretch)
        if not stretch.until_stable:
            return
        for learner, seat in zip(self.learners, self._match.plan.seats, strict=True):
            if seat.program.period > 1:
                raise InputError(
                    f"{learner.spec} holds still for whole periods, so until_stable would stop it "
                    "in its search: leave until_stable out"
                )

    def _change_game(self, game: FiniteGame) -> None:
        match = self._match
        scores = self._score()
        # Losses must stay within [0, 1], so they now span both games' payoffs.
        low, high = np.minimum(self._low, game.low), np.maximum(self._high, game.high)
        widened = (low < self._low) | (high > self._high)
        self._void_bounds(np.flatnonzero(widened).tolist())
        self._low, self._high = low, high

        self._ended += (EndedEra(self.game, match["scored"][:, 0].copy()),)
        self._match = carried_over(
            match,
            shocked_plan(match.plan, game, self.learners, self.runs, low, high),
            matrices=[scores.deviation_matrices(k) for k in range(len(game.shape))],
            regrets=scores.total_regrets(),
            keeps_record=game.has_revenue and self.game.has_revenue,
        )

    def _end_burn_in(self) -> None:
        self._ended = tuple(era.without(self._match["scored"][:, 0]) for era in self._ended)
        super()._end_burn_in()

    def _leg(self, recorded: Recorded) -> Leg:
        actions = recorded.actions if self.feedback == SAMPLED else None
        return Leg(self.game, recorded.rounds, actions, recorded.payoffs, recorded.strategies)

    def _subtract(self, earlier: Self) -> None:
        before = earlier._fork()
        for game in self._story.games[len(earlier._story.games) :]:
            before._shock(game)  # which puts its scores in the same units
        self._match = self._match.since(before._match)
        self._ended = tuple(era.without(before._match["scored"][:, 0]) for era in self._ended)
        in_one_game = not any(era.end.any() for era in self._ended)
        if in_one_game and self.game.has_table and self._match.plan.joint:
            recount(self._match, self.game)

    def snapshot(self) -> Mapping[str, object]:
        return {**super().snapshot(), "scored_at_shocks": tuple(era.end for era in self._ended)}

    def restore(self, saved: SavedPlay) -> None:
        super().restore(saved)
        ends = saved["scored_at_shocks"]
        require_fit([end.shape for end in ends] == [(self.runs,)] * len(self._ended))
        self._ended = tuple(map(EndedEra, self._story.games, ends))
        for leg in self._legs:
            if leg.actions is not None:
                in_range = (leg.actions >= -1) & (leg.actions < self.game.shape)
                require_fit(leg.actions.dtype.kind == "i" and bool(in_range.all()))

    @property
    def has_revenue(self) -> bool:
        scored = [era.game for era in self._ended if era.end.any()]
        return all(game.has_revenue for game in [*scored, self.game])

    @property
    def revenue(self) -> Floats:
        if not self.has_revenue:
            return super().revenue
        return self._match["record"][:, 0] / self.scores.rounds(END)[:, 0, 0]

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

    def _locks(self) -> list[Floats]:
        """(runs,) rounds that must all have come for a run to be locked; 0 until they have."""
        if self._story.is_watched:
            return [self._match["stable at"][:, 0]]
        return list(self._shown("locked_at").values())

    @property
    def locked_at(self) -> Floats:
        locks = self._locks()
        if not locks:
            return super().locked_at
        return np.where(np.all(locks, axis=0), np.max(locks, axis=0), np.nan)

    @property
    def converged(self) -> Bools | None:
        return self.locked if self._locks() else None

    @property
    def promise(self) -> str | None:
        if not self._story.is_plain:
            return None
        k = int(np.argmax(self.game.shape))  # any player who has a choice speaks for the table
        return self.learners[k].promise(finite_settings(self.game, self.learners)[k])

    def _short_labels(self, player: int) -> list[str]:
        """Long numbers are rounded, if that leaves them distinct."""
        labels = self.game.actions[player]
        values = self.game.action_values[player]
        if values is not None and max(map(len, labels)) > _LONGEST_NUMBER:
            rounded = [number(value, 4) for value in values]
            if len(set(rounded)) == len(rounded):
                return rounded
        return [label[:_LONGEST_LABEL] for label in labels]

    def _favorites(self) -> Table:
        rows = []
        for k, average in enumerate(self.average[:MOST_ROWS]):
            shares = average.mean(axis=0)
            order = np.argsort(-shares, kind="stable")[: len(_FAVORITES)]
            labels = self._short_labels(k)
            cells = [f"{labels[i]}: {shares[i]:.0%}" for i in order]
            blanks = [""] * (len(_FAVORITES) - len(cells))
            rows.append([self.game.players[k], *cells, *blanks])
        return Table(["player", *_FAVORITES], rows, 1 + len(_FAVORITES), len(self.game.shape))

    def _notes(self) -> Report:
        notes: Report = [self._favorites()]
        if self.has_revenue:
            notes.append(f"The seller's revenue per round is {spread(self.revenue)}.")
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
        if self._story.is_watched:
            return note + " A stable run stops, and is scored on the rounds that it played."
        return note + " The gaps above include the search; `last` is the profile held."
