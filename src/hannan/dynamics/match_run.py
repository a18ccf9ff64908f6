"""What the runs of all games that the engine plays have in common."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar, Generic, Self, TypeVar, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import memory_limit, require_memory
from hannan.dynamics import summary
from hannan.dynamics.path import Leg, Path, no_path
from hannan.dynamics.run import Run, SavedPlay, Setup
from hannan.dynamics.story import Intervention, Story
from hannan.dynamics.stretch import Stretch
from hannan.engine.conditions import USUAL, Conditions, Forced
from hannan.engine.match import Match
from hannan.engine.plan import Plan
from hannan.engine.recording import Recorded, words_per_round
from hannan.engine.snapshot import restore_snapshot, snapshot_of
from hannan.games.kinds import AnyGame, same_values
from hannan.learners.contract.layout import require_fit
from hannan.numerics.memory import WORD

if TYPE_CHECKING:
    from hannan.games.continuous.game import ContinuousGame
    from hannan.games.finite.game import FiniteGame

Played = TypeVar("Played", bound="FiniteGame | ContinuousGame")


class MatchRun(Run, Generic[Played]):
    """A match, with its story and the legs of its path."""

    game: Played
    game_kinds: ClassVar[tuple[str, ...]]  # those among which a shock may move

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        plan = self._first_plan(setup.horizon)
        self.feedback = plan.feedback
        self._match = Match(plan, self.runs, self.seed, setup.horizon or 1)
        self._story: Story[Played] = Story((self.game,))
        # For each player, the last round up to which her learner's bound holds.
        self._bounded_until: Floats = np.full(len(self.game.players), math.inf)
        self._legs: tuple[Leg, ...] = ()
        self._stride = 0  # of recording, or 0 for none

    # Finite and continuous runs define the next group.

    def _first_plan(self, horizon: int | None) -> Plan:
        raise NotImplementedError

    def _forced(self, player: int, action: object) -> Forced:
        """What makes a player take an action, as the user gave it."""
        raise NotImplementedError

    def _change_game(self, game: Played) -> None:
        """Make the match go on in another game of the same shape."""
        raise NotImplementedError

    def _leg(self, recorded: Recorded) -> Leg:
        raise NotImplementedError

    def _subtract(self, earlier: Self) -> None:
        """Leave only the scores of the rounds after an earlier state."""
        raise NotImplementedError

    def _play(self, stretch: Stretch, conditions: Conditions) -> Recorded | None:
        return self._match.play(stretch.rounds, (), stretch.threads, stretch.progress, conditions)

    def _end_burn_in(self) -> None:
        self._match.clear_scores()

    @property
    def played(self) -> int:
        return self._match.rounds

    @property
    def rounds(self) -> int:
        return max(0, self.played - self.burn_in)

    @property
    def record(self) -> int | None:
        return self._stride or None

    @property
    def until_stable(self) -> int | None:
        interventions = self._story.interventions
        if not interventions or interventions[-1].end < self.played:
            return None
        return interventions[-1].until_stable or None

    @property
    def path(self) -> Path:
        if not self._legs:
            raise no_path()
        return Path(self._legs, self.game.shape, summary.title(self.game, self.learners))

    @property
    def _is_recorded(self) -> bool:
        return bool(self._legs)

    def _fork(self) -> Self:
        twin = object.__new__(type(self))  # `copy.copy` would double the time of a short resume
        vars(twin).update(vars(self))
        twin._match = self._match.fork()
        twin._scores = None
        return twin

    def require_playable(self, stretch: Stretch) -> None:
        super().require_playable(stretch)
        stride = self._stride if stretch.record is None else stretch.record
        if stride:
            self._require_room_for_path(stretch.rounds, stride)

    def _require_room_for_path(self, rounds: int, stride: int) -> None:
        per_round = float(WORD * words_per_round(self._match.plan) * self.runs)
        held = per_round * sum(len(leg.rounds) for leg in self._legs)
        room = (memory_limit() - held) // per_round
        cure = f"use record={math.ceil(rounds / room):,}" if room >= 1 else "record no more"
        require_memory(held + per_round * (rounds // stride), "the path", cure)

    def _advance(self, stretch: Stretch) -> None:
        if stretch.record is not None:
            self._stride = stretch.record
        if stretch.game is not None and stretch.game is not self.game:
            self._shock(stretch.game)
        unscored = self.burn_in - self.played
        if unscored <= 0:
            self._play_stretch(stretch)
            return
        burning, rest = stretch.split(min(unscored, stretch.rounds))
        self._play_stretch(burning._replace(until_stable=None))  # so that every run is scored
        if self.played == self.burn_in:
            self._end_burn_in()
        if rest.rounds:
            self._play_stretch(rest)

    def _play_stretch(self, stretch: Stretch) -> None:
        conditions = USUAL
        if stretch.force or stretch.until_stable or not stretch.learn:
            conditions = self._intervene(stretch)
        if self._stride:
            conditions = conditions._replace(record=self._stride)
        recorded = self._play(stretch, conditions)
        if recorded is not None:
            self._legs += (self._leg(recorded),)

    def _intervene(self, stretch: Stretch) -> Conditions:
        """Note an intervention, make the match ready for it, and give the engine's conditions."""
        actions = stretch.force or {}
        forced = {k: self._forced(k, actions[k]) for k in sorted(actions)}
        strategies = {k: own.strategies for k, own in forced.items()}
        if any((by_run != by_run[0]).any() for by_run in strategies.values()):
            self._match.let_runs_differ()

        patience = stretch.until_stable or 0
        end = self.played + stretch.rounds
        new = Intervention(self.played, end, strategies, stretch.learn, patience)
        if patience and not self._story.is_continued_by(new):
            self._match.start_watching()
        self._story = self._story.with_intervention(new)

        if patience or not stretch.learn:
            self._void_bounds()
        else:
            self._void_bounds(forced)
        return Conditions(forced=tuple(forced.values()), learn=stretch.learn, patience=patience)

    def _void_bounds(self, players: Iterable[int] | None = None) -> None:
        """From here on, these players' guarantees say nothing. By default, nobody's does."""
        chosen = slice(None) if players is None else list(players)
        limits = self._bounded_until.copy()  # earlier runs share the array
        limits[chosen] = np.minimum(limits[chosen], self.played)
        self._bounded_until = limits

    def _bounded_marks(self) -> Floats:
        """For each player, the last mark at which her bound holds. None holds for a window."""
        return np.zeros_like(self._bounded_until) if self.burn_in else self._bounded_until

    def _shock(self, given: AnyGame) -> None:
        game = self._fitting(given)
        self._change_game(game)
        self._match["stable at"][:] = 0.0
        self._story = self._story.with_shock(game, self.played)
        self.game = game

    def _fitting(self, given: AnyGame) -> Played:
        game = cast(Played, given)  # which it is, if its kind is one of these
        if given.kind not in self.game_kinds or game.shape != self.game.shape:
            raise InputError(
                f"play can go on only in a game of the same kind and shape: {given.heading} "
                f"does not fit {self.game.heading}"
            )
        return game

    def since(self, earlier: Run) -> Self:
        if not (isinstance(earlier, type(self)) and self._goes_on_from(earlier)):
            raise InputError(
                "since needs an earlier state of this same play, such as the run that was resumed"
            )
        later = self._fork()
        if earlier.played > self.burn_in:
            later._subtract(earlier)
        later.burn_in = earlier.played
        legs = (leg.after(earlier.played) for leg in self._legs)
        later._legs = tuple(leg for leg in legs if len(leg.rounds))
        return later

    def _goes_on_from(self, earlier: Self) -> bool:
        start = earlier.played
        if not self.burn_in <= start < self.played:
            return False
        if start > self.burn_in and earlier.burn_in != self.burn_in:
            return False  # its scores began elsewhere, so they cannot be taken from these
        if earlier._identity() != self._identity():
            return False
        return same_values(self._story.through(start), earlier._story.through(start))

    def _identity(self) -> tuple[int, int, str, list[str]]:
        """What fixes play, apart from the story."""
        return self.runs, self.seed, self.feedback, [learner.spec for learner in self.learners]

    def snapshot(self) -> Mapping[str, object]:
        story = self._story
        numbers = {id(game): number for number, game in enumerate(story.games)}
        return {
            "match": snapshot_of(self._match),
            "games": story.games,
            "shocks": story.shocks,
            "interventions": [x._asdict() for x in story.interventions],
            "bounded_until": self._bounded_until,
            "burn_in": self.burn_in,
            "record": self._stride,
            "path": [leg._asdict() | {"game": numbers[id(leg.game)]} for leg in self._legs],
        }

    def restore(self, saved: SavedPlay) -> None:
        for game in saved["games"][1:]:
            self._shock(game)  # which lays the match out for it
        games = self._story.games
        restore_snapshot(self._match, saved["match"])
        self._match.require_history()
        self.burn_in = inputs.count("burn_in", saved["burn_in"], least=0)
        self._stride = inputs.count("record", saved["record"], least=0)

        shocks = tuple(inputs.count("a shock's round", x) for x in saved["shocks"])
        interventions = tuple(Intervention(**parts) for parts in saved["interventions"])
        require_fit(len(shocks) == len(games) - 1)
        self._story = Story(games, shocks, interventions)

        require_fit(saved["bounded_until"].shape == self._bounded_until.shape)
        self._bounded_until = saved["bounded_until"]

        self._legs = tuple(Leg(**parts | {"game": games[parts["game"]]}) for parts in saved["path"])
        require_fit(all(leg.fits(self.runs, self.game.shape) for leg in self._legs))
