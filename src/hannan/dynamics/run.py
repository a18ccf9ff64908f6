"""The result of repeated play, whatever the kind of game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, counted
from hannan.base.savable import Savable
from hannan.dynamics import summary
from hannan.dynamics.path import Path, no_path
from hannan.dynamics.scores import ALL, END, Scores
from hannan.dynamics.stretch import Stretch, checked_force, checked_stretch, player_index
from hannan.engine.plan import SAMPLED
from hannan.engine.workers import Progress
from hannan.formats.interop import as_game
from hannan.games.kinds import AnyGame
from hannan.learners.contract.learner import Learner
from hannan.regret.certificate import Certificate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SavedPlay = Mapping[str, Any]  # a snapshot as it comes from a file, unchecked


class Setup(NamedTuple):
    """The checked arguments of `play` that a run keeps for good.

    Attributes:
        horizon: How many rounds are planned, or None if that is not known.
        options: The keyword arguments that only this kind of game takes, unchecked.
        burn_in: How many rounds are played before scoring begins.
    """

    game: AnyGame
    learners: tuple[Learner, ...]
    runs: int
    seed: int
    feedback: str
    horizon: int | None
    options: Mapping[str, object]
    burn_in: int = 0


class Run(Printable, Savable):
    """Several runs of a repeated game. Every figure is in the game's own units.

    Attributes:
        game: The game.
        learners: Each player's learner.
        runs: How many independent runs there are.
        seed: The seed that fixes them.
        feedback: How the players were answered: "sampled", "expected" or "gradient".
        burn_in: How many rounds came before those that are scored.
        options: Any arguments of `play` that only this kind of game takes.
    """

    default_learner: ClassVar[str]
    option_names: ClassVar[tuple[str, ...]] = ()
    # Which of burn_in, record, until_stable, game, force and learn this kind of run takes.
    offers: ClassVar[tuple[str, ...]] = ()

    def __init__(self, setup: Setup) -> None:
        self.game = setup.game
        self.learners = setup.learners
        self.runs = setup.runs
        self.seed = setup.seed
        self.feedback = setup.feedback
        self.burn_in = setup.burn_in
        self.options = dict(setup.options)
        self._scores: Scores | None = None

    # Each kind of game has a subclass that defines the next group.

    @property
    def rounds(self) -> int:
        """How many rounds are scored."""
        raise NotImplementedError

    @property
    def last(self) -> tuple[Floats, ...]:
        """For each player, (runs, n): the strategy that she holds at the end."""
        raise NotImplementedError

    def _state(self, player: int) -> dict[str, Floats]:
        """The (runs, ...) arrays of a player's learner, which may be live."""
        raise NotImplementedError

    def _advance(self, stretch: Stretch) -> None:
        """Play on, in place."""
        raise NotImplementedError

    def _fork(self) -> Self:
        """An independent run in the same state."""
        raise NotImplementedError

    def _score(self) -> Scores:
        """The scores of the play so far."""
        raise NotImplementedError

    def _notes(self) -> Report:
        """What the printed report says after its tables."""
        return []

    def snapshot(self) -> Mapping[str, object]:
        """All that play has changed, as plain values and arrays by name. Saving uses it."""
        raise NotImplementedError

    def restore(self, saved: SavedPlay) -> None:
        """Take up the `snapshot` of a run with the same setup. Loading uses it."""
        raise NotImplementedError

    @classmethod
    def score_log(cls, game: AnyGame, actions: np.ndarray) -> Scores:
        """The scores of play that was only observed."""
        raise InputError(f"play in a {game.kind} game cannot be audited: use check")

    @property
    def scores(self) -> Scores:
        """The figures per round at every mark, from which the results below come."""
        if self._scores is None:
            if not self.rounds:  # as in a checkpoint that was cut short
                raise InputError(
                    f"no round is scored yet, as the burn-in lasts until round {self.burn_in:,}: "
                    "resume the run"
                )
            self._scores = self._score()
        return self._scores

    @property
    def played(self) -> int:
        """How many rounds have gone by, with those of any burn-in."""
        return self.burn_in + self.rounds

    @property
    def record(self) -> int | None:
        """The stride with which `resume` would go on recording, if any."""
        return None

    @property
    def until_stable(self) -> int | None:
        """The `until_stable` with which the latest round was played, if any."""
        return None

    @property
    def path(self) -> Path:
        """The actions, payoffs and strategies of the rounds that `record=` kept."""
        raise no_path()

    @property
    def _is_recorded(self) -> bool:
        return False

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of regret that this game has."""
        return self.scores.kinds

    @property
    def concepts(self) -> tuple[str, ...]:
        """The kinds of equilibrium that it has gaps for."""
        return self.scores.concepts

    @property
    def proven(self) -> bool:
        """Whether regrets and gaps weigh every deviation. If not, they were found by search."""
        return self.scores.proven

    @property
    def payoffs(self) -> Floats:
        """(runs, K): the mean payoff per round."""
        return self.scores.payoffs(END)[:, 0]

    @property
    def welfare(self) -> Floats:
        """(runs,): the sum of the players' mean payoffs."""
        return self.payoffs.sum(axis=1)

    @property
    def revenue(self) -> Floats:
        """(runs,): in an auction, what the seller receives per round."""
        raise InputError(
            f"{self.game.heading} has no revenue: only a built-in auction has a seller"
        )

    @property
    def has_revenue(self) -> bool:
        """Whether it has a `revenue`."""
        return False

    @property
    def average(self) -> tuple[Floats, ...]:
        """For each player, (runs, n): how often she played each action, or her mean action."""
        return tuple(mean[:, 0] for mean in self.scores.averages(END))

    @property
    def joint(self) -> Floats:
        """(runs, n1, ..., nK): the empirical distribution of play."""
        return self.scores.joint()

    @property
    def locked_at(self) -> Floats:
        """(runs,): the round at which a run became stable, or its regret testers locked; or NaN."""
        return np.full(self.runs, np.nan)

    @property
    def locked(self) -> Bools:
        """(runs,): whether a run has become stable, or its regret testers have locked."""
        return ~np.isnan(self.locked_at)

    @property
    def converged(self) -> Bools | None:
        """(runs,): `locked`, if play is of a kind that locks. Otherwise None."""
        return None

    @property
    def certificate(self) -> Certificate | None:
        """What the regrets prove, if the game is continuous and socially concave."""
        return self.scores.certificate()

    @property
    def promise(self) -> str | None:
        """What is proven of this table of learners as a whole, if anything."""
        return None

    def state(self, player: int | str) -> dict[str, Floats]:
        """What a player's learner has learned: copies of its arrays by name, each (runs, ...).

        Args:
            player: Her index from 0, or her name.
        """
        return {name: x.copy() for name, x in self._state(player_index(self.game, player)).items()}

    def regret(self, kind: str = "external") -> Floats:
        """(runs, K): the cumulative, signed regret: "external", "internal" or "swap"."""
        return self.scores.total(self.scores.regret(self.scores.checked_kind(kind), END))

    def bound(self, kind: str = "external") -> Floats:
        """(runs, K): what each learner's guarantee implies for `regret(kind)`; NaN for nothing."""
        return self.scores.total(self.scores.bound(self.scores.checked_kind(kind), END))

    def gap(self, concept: str = "nash") -> Floats:
        """(runs,): the distance from "nash", "correlated" or "coarse" equilibrium."""
        return self.scores.gap(self.scores.checked_concept(concept), END)[:, 0]

    def resume(
        self,
        rounds: int,
        *,
        game: object = None,
        force: Mapping[int | str, object] | None = None,
        learn: bool = True,
        record: int | None = None,
        until_stable: int | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """The run after `rounds` more rounds, as if it had never stopped. This one is unchanged.

        Args:
            rounds: How many more rounds to play.
            game: A changed game of the same shape, to play from now on.
            force: The action that some players must play in these rounds, by player. It is an
                index, a label or a continuous action, or a list with one for each run.
            learn: If False, learners keep what they have learned as it is in these rounds.
            record: As for `play`. By default the stride stays as it was, and 0 ends recording.
            until_stable: As for `play`. Without it, runs that had stopped play again.
            threads: As for `play`.
            progress: As for `play`.
        """
        stretch = checked_stretch(rounds, threads, progress, record, until_stable)
        if game is not None:
            stretch = stretch._replace(game=as_game(game))
        if force is not None:
            stretch = stretch._replace(force=checked_force(stretch.game or self.game, force))
        if not inputs.flag("learn", learn):
            stretch = stretch._replace(learn=False)
        self.require_playable(stretch)
        longer = self._fork()
        longer._scores = None
        longer._advance(stretch)
        return longer

    def require_playable(self, stretch: Stretch) -> None:
        """Refuse, before any of it is played, a stretch that this run could not play to its end."""
        self.require_offered(self.game, stretch.unusual())

    @classmethod
    def require_offered(cls, game: AnyGame, arguments: list[str]) -> None:
        """Refuse the arguments of `play` or `resume` that this kind of run does not take."""
        for name in arguments:
            if name not in cls.offers:
                raise InputError(f"play in a {game.kind} game does not take {name}=")

    def since(self, earlier: Run) -> Self:
        """The results of the rounds that were played after an `earlier` state of this run.

        It claims no bound, since none holds for part of the play.
        """
        raise InputError(f"play in a {self.game.kind} game has no windows: use the whole run")

    def columns(self, history: bool = True) -> dict[str, np.ndarray]:
        """The columns of `to_frame` as arrays; without `history`, for the last round only."""
        return self.scores.columns(ALL if history else END)

    def to_frame(self) -> pd.DataFrame:
        """A row for each run, log-spaced round and player: payoff, regrets, bounds and gaps."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def plot(self, path: PathName | None = None, *, kind: str = "regrets") -> Figure:
        """A figure, with bands over runs. Saved if given a path.

        Args:
            path: The file.
            kind: "regrets" draws them under their bounds, beside the gaps. "strategies" draws
                those that `record=` kept.
        """
        if inputs.choice("kind of plot", kind, ("regrets", "strategies")) == "strategies":
            return self.path.plot(path)
        return summary.plot_convergence(self.scores, path)

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan play --json` prints them."""
        found: dict[str, object] = {
            "game": self.game.heading,
            "players": self.game.players,
            "learners": [learner.spec for learner in self.learners],
            "rounds": self.rounds,
            "runs": self.runs,
            "seed": self.seed,
            "feedback": self.feedback,
            "payoffs": self.payoffs,
            "average": self.average,
            "last": self.last,
            "proven": self.proven,
            "burn_in": self.burn_in,
            "welfare": self.welfare,
        }
        if self.has_revenue:
            found["revenue"] = self.revenue
        if self.converged is not None:
            found["locked"] = self.locked
            found["locked_at"] = self.locked_at
            found["converged"] = self.converged
        found["regret"] = {kind: self.regret(kind) for kind in self.kinds}
        found["bound"] = {kind: self.bound(kind) for kind in self.kinds}
        found["gap"] = {concept: self.gap(concept) for concept in self.concepts}
        if self._is_recorded:
            found["path"] = self.path.to_dict()
        if certificate := self.certificate:
            found["certificate"] = vars(certificate)
        return found

    def _report(self) -> Report:
        length = counted(self.rounds, "round")
        if (self.scores.rounds(END) != self.rounds).any():  # some have stopped
            length = f"up to {length}"
        if self.burn_in:
            length += f" after the first {self.burn_in:,}"
        return [
            f"{self.game.heading}: {counted(self.runs, 'run')} of {length}, "
            f"{self.feedback} feedback, seed {self.seed}.",
            *summary.regret_table(self.scores),
            summary.bound_table(self.scores, "realized" if self.feedback == SAMPLED else "mixed"),
            *summary.gap_table(self.scores),
            *self._notes(),
        ]
