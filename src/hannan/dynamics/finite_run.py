"""The result of playing a finite game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number, spread
from hannan.dynamics.finite_scores import FiniteScores
from hannan.dynamics.match_run import MatchRun
from hannan.dynamics.path import Leg
from hannan.dynamics.run import Setup
from hannan.dynamics.scores import END
from hannan.dynamics.stretch import Stretch
from hannan.engine.conditions import Conditions
from hannan.engine.match import Match
from hannan.engine.plan import EXPECTED, SAMPLED
from hannan.engine.recording import Recorded
from hannan.engine.seating import finite_plan, finite_settings, shocked_plan
from hannan.engine.shocks import carried_over
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame

_FAVORITES = ("most played", "second", "third")


class FiniteRun(MatchRun):
    game: FiniteGame
    default_learner = "ada-hedge:recover=true"
    offers = "burn_in", "record", "until_stable", "game", "force", "learn"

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
        self._low, self._high = game.low, game.high  # the payoffs that the learners' losses span
        self._scored_at_shocks: tuple[Floats, ...] = ()

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> FiniteScores:
        match = Match(finite_plan(cast(FiniteGame, game), (), False, 1), 1, 0)
        match.play(len(actions), [match.trail("actions", actions[None], writes=False)])
        return FiniteScores(game, (), match)

    def _score(self) -> FiniteScores:
        scores = FiniteScores(self.game, self.learners, self._match, self._bounded_marks())
        games = cast(tuple[FiniteGame, ...], self._games)
        scores.earlier = list(zip(games, self._scored_at_shocks, strict=False))
        return scores

    def _forced(self, player: int, action: object) -> tuple[tuple[int, int], Floats]:
        given = [action] * self.runs if np.isscalar(action) else inputs.listed("force", action)
        if len(given) != self.runs:
            raise InputError(
                f"force needs one action for a player, or one for each of {self.runs} runs"
            )
        strategies = np.zeros((self.runs, self.game.shape[player]))
        strategies[np.arange(self.runs), [self._index(player, x) for x in given]] = 1.0
        return (player, 0), strategies

    def _index(self, player: int, action: object) -> int:
        labels = self.game.actions[player]
        if isinstance(action, str):
            return labels.index(inputs.choice("action", action, labels))
        if isinstance(action, float | np.floating):  # 2.0 might be a price or an index
            raise InputError(
                f"force takes an action's index or label, not the float {brief(action)}"
            )
        return inputs.count("the index of a forced action", action, least=0, most=len(labels) - 1)

    def _conditions(self, stretch: Stretch) -> Conditions:
        for learner, seat in zip(self.learners, self._match.plan.seats, strict=True):
            if stretch.until_stable and seat.program.period > 1:
                raise InputError(
                    f"{learner.spec} holds still for whole periods, so until_stable would stop it "
                    "in its search: leave until_stable out"
                )
        return super()._conditions(stretch)

    def _change_game(self, game: AnyGame) -> None:
        game, scores, match = cast(FiniteGame, game), self._score(), self._match
        # Losses must stay within [0, 1], so they now span both games' payoffs.
        low, high = np.minimum(self._low, game.low), np.maximum(self._high, game.high)
        self._void_bounds(np.flatnonzero((low < self._low) | (high > self._high)).tolist())
        plan = shocked_plan(match.plan, game, self.learners, self.runs, low, high)
        matrices = [scores.deviation_matrices(k) for k in range(len(game.shape))]
        both_sell = game.has_revenue and self.game.has_revenue
        self._match = carried_over(match, plan, matrices, scores.total_regrets(), both_sell)
        self._scored_at_shocks += (match["scored"][:, 0].copy(),)
        self._low, self._high = low, high

    def _leg(self, recorded: Recorded) -> Leg:
        actions = recorded.actions if self.feedback == SAMPLED else None
        return Leg(self.game, recorded.rounds, actions, recorded.payoffs, recorded.strategies)

    def _subtract(self, earlier: Self) -> None:
        if earlier.played == self.burn_in:  # the window is already this one
            return
        before = earlier._fork()
        for game in self._games[len(earlier._games) :]:
            before._shock(game)  # which puts its scores in the same units
        self._match = self._match.since(before._match)
        skipped = before._match["scored"][:, 0]
        self._scored_at_shocks = tuple(np.maximum(x - skipped, 0) for x in self._scored_at_shocks)

    def snapshot(self) -> Mapping[str, object]:
        return {**super().snapshot(), "scored_at_shocks": self._scored_at_shocks}

    def restore(self, saved: Mapping[str, Any]) -> None:
        super().restore(saved)
        self._scored_at_shocks = tuple(saved["scored_at_shocks"])

    @property
    def has_revenue(self) -> bool:
        scores = cast(FiniteScores, self.scores)
        met = [self.game, *(game for game, scored in scores.earlier if scored.any())]
        return all(game.has_revenue for game in met)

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

    @property
    def _is_watched(self) -> bool:
        """Whether play in the present game has been asked to stop once stable."""
        since = self._shocks[-1] if self._shocks else 0
        return any(x.until_stable and x.end > since for x in self._interventions)

    def _locks(self) -> list[Floats]:
        """(runs,) rounds that must all have come for a run to be locked; 0 until they have."""
        if self._is_watched:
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
        if self._shocks or self._interventions:
            return None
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
        if self._is_watched:
            return note + " A stable run stops, and is scored on the rounds that it played."
        return note + " The gaps above include the search; `last` is the profile held."
