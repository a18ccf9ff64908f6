"""What the runs of all games that the engine plays have in common."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import memory_limit, require_memory
from hannan.dynamics import summary
from hannan.dynamics.path import Leg, Path, no_path
from hannan.dynamics.run import Run, Setup
from hannan.dynamics.stretch import Stretch
from hannan.engine.conditions import USUAL, Conditions
from hannan.engine.match import Match
from hannan.engine.plan import Plan
from hannan.engine.recording import Recorded, words_per_round
from hannan.engine.snapshot import restore_snapshot, snapshot_of
from hannan.games.kinds import AnyGame, same_values
from hannan.numerics.memory import WORD


class Intervention(NamedTuple):
    """The rounds after `start` and up to `end`, in which play was not left alone."""

    start: int
    end: int
    force: dict[int, Floats]
    learn: bool
    until_stable: int


class MatchRun(Run):
    """A run's story is its games and its interventions. Two runs with one story are the same."""

    def __init__(self, setup: Setup, plan: Plan) -> None:
        super().__init__(setup._replace(feedback=plan.feedback))
        self._match = Match(plan, setup.runs, setup.seed, setup.horizon or 1)
        self._games: tuple[AnyGame, ...] = (setup.game,)
        self._shocks: tuple[int, ...] = ()  # the rounds after which the game changed
        self._interventions: tuple[Intervention, ...] = ()
        # For each player, the last round up to which her learner's bound holds.
        self._bounded_until: Floats = np.full(len(setup.game.players), math.inf)
        self._legs: tuple[Leg, ...] = ()
        self._stride = 0

    # Finite and continuous runs define the next group.

    def _forced(self, player: int, action: object) -> tuple[tuple[int, int], Floats]:
        """Where a player's strategy lies, and the (runs, n) strategies that force an action."""
        raise NotImplementedError

    def _change_game(self, game: AnyGame) -> None:
        """Make the match go on in another game of the same shape."""
        raise NotImplementedError

    def _leg(self, recorded: Recorded) -> Leg:
        raise NotImplementedError

    def _subtract(self, earlier: Self) -> None:
        """Leave only the scores of the rounds after an earlier state."""
        raise NotImplementedError

    def _play(self, stretch: Stretch, conditions: Conditions) -> Recorded | None:
        return self._match.play(stretch.rounds, (), stretch.threads, stretch.progress, conditions)

    def _clear_scores(self) -> None:
        self._match.clear_scores()

    @property
    def played(self) -> int:
        return self._match.rounds

    @property
    def rounds(self) -> int:
        return max(0, self.played - self.burn_in)

    @property
    def path(self) -> Path:
        if not self._legs:
            raise no_path()
        return Path(self._legs, self.game.shape, summary.title(self.scores))  # type: ignore[attr-defined]

    @property
    def _is_recorded(self) -> bool:
        return bool(self._legs)

    def _fork(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _match=self._match.fork(), _scores=None)
        return twin

    def _advance(self, stretch: Stretch) -> None:
        if stretch.record is not None:
            self._stride = stretch.record
        if self._stride:
            self._require_room_for_path(stretch.rounds)
        if stretch.game is not None and stretch.game is not self.game:
            self._shock(stretch.game)
        unscored = self.burn_in - self.played
        if unscored <= 0:
            self._play_stretch(stretch)
            return
        burning, rest = stretch.split(min(unscored, stretch.rounds))
        self._play_stretch(burning._replace(until_stable=None))  # so that every run is scored
        if self.played == self.burn_in:
            self._clear_scores()
        if rest.rounds:
            self._play_stretch(rest)

    def _play_stretch(self, stretch: Stretch) -> None:
        conditions = USUAL
        if self._stride or stretch.force or stretch.until_stable or not stretch.learn:
            conditions = self._conditions(stretch)
        recorded = self._play(stretch, conditions)
        if recorded:
            self._legs += (self._leg(recorded),)

    def _conditions(self, stretch: Stretch) -> Conditions:
        """The engine's conditions for a stretch, which is noted if it intervenes."""
        placed = {k: self._forced(k, action) for k, action in sorted((stretch.force or {}).items())}
        force, patience = (
            {k: strategies for k, (_, strategies) in placed.items()},
            stretch.until_stable or 0,
        )
        if any((strategies != strategies[0]).any() for strategies in force.values()):
            self._match.let_runs_differ()
        if force or patience or not stretch.learn:
            end = self.played + stretch.rounds
            self._note(Intervention(self.played, end, force, stretch.learn, patience))
        return Conditions((), dict(placed.values()), stretch.learn, self._stride, patience)

    def _note(self, new: Intervention) -> None:
        self._void_bounds(list(new.force) if new.learn and not new.until_stable else slice(None))
        last = self._interventions[-1] if self._interventions else None
        if (
            last
            and last.end == new.start
            and new.start not in self._shocks
            and same_values(last[2:], new[2:])
        ):
            self._interventions = (*self._interventions[:-1], last._replace(end=new.end))
            return
        self._interventions += (new,)
        if new.until_stable:
            self._match.start_watching()

    def _void_bounds(self, players: list[int] | slice) -> None:
        """From here on, these players' guarantees say nothing."""
        self._bounded_until = self._bounded_until.copy()
        self._bounded_until[players] = np.minimum(self._bounded_until[players], self.played)

    def _bounded_marks(self) -> Floats:
        """For each player, the last mark at which her bound holds. None holds for a window."""
        return np.zeros_like(self._bounded_until) if self.burn_in else self._bounded_until

    def _shock(self, game: AnyGame) -> None:
        old = self.game
        if game.concepts != old.concepts or getattr(game, "shape", None) != getattr(
            old, "shape", ()
        ):
            raise InputError(
                f"play can go on only in a game of the same kind and shape: {game.heading} "
                f"does not fit {old.heading}"
            )
        self._change_game(game)
        self._match["stable at"][:] = 0.0
        self._games, self._shocks = (*self._games, game), (*self._shocks, self.played)
        self.game = game

    def _require_room_for_path(self, rounds: int) -> None:
        per_round = float(WORD * words_per_round(self._match.plan) * self._match.runs)
        held = per_round * sum(len(leg.rounds) for leg in self._legs)
        room = (memory_limit() - held) // per_round
        cure = f"use record={math.ceil(rounds / room):,}" if room >= 1 else "record no more"
        require_memory(held + per_round * (rounds // self._stride), "the path", cure)

    def since(self, earlier: Run) -> Self:
        if not (isinstance(earlier, type(self)) and self._goes_on_from(earlier)):
            raise InputError(
                "since needs an earlier state of this same play, such as the run that was resumed"
            )
        later = self._fork()
        later._subtract(earlier)
        later.burn_in = earlier.played
        legs = (leg.after(earlier.played) for leg in self._legs)
        later._legs = tuple(leg for leg in legs if len(leg.rounds))
        return later

    def _goes_on_from(self, earlier: MatchRun) -> bool:
        if not self.burn_in <= earlier.played < self.played:
            return False
        if earlier.burn_in != self.burn_in and earlier.played != self.burn_in:
            return False
        return same_values(self._story(earlier.played), earlier._story(earlier.played))

    def _story(self, round: int) -> list[object]:
        """All that fixes play up to a round."""
        shocks = [start for start in self._shocks if start < round]
        interventions = [
            x._replace(end=min(x.end, round)) for x in self._interventions if x.start < round
        ]
        setup = (
            self.runs,
            str(self.seed),
            self.feedback,
            [learner.spec for learner in self.learners],
        )
        return [setup, shocks, self._games[: len(shocks) + 1], interventions]

    def snapshot(self) -> Mapping[str, object]:
        numbers = {id(game): number for number, game in enumerate(self._games)}
        return {
            "match": snapshot_of(self._match),
            "games": self._games,
            "shocks": self._shocks,
            "interventions": [x._asdict() for x in self._interventions],
            "bounded_until": self._bounded_until,
            "burn_in": self.burn_in,
            "record": self._stride,
            "path": [leg._asdict() | {"game": numbers[id(leg.game)]} for leg in self._legs],
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        for game in saved["games"][1:]:
            self._shock(game)
        restore_snapshot(self._match, saved["match"])
        self._shocks, self.burn_in = tuple(saved["shocks"]), saved["burn_in"]
        self._interventions = tuple(Intervention(**parts) for parts in saved["interventions"])
        self._bounded_until, self._stride = saved["bounded_until"], saved["record"]
        self._legs = tuple(Leg(**x | {"game": self._games[x["game"]]}) for x in saved["path"])
