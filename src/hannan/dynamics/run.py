"""The result of repeated play: what finite and continuous games have in common."""

from __future__ import annotations

import copy
import os
from collections import Counter
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Printable, Report, Table, counted, spread
from hannan.base.savable import Savable
from hannan.engine.loop import Progress
from hannan.engine.match import Match
from hannan.learners.base import LIKELY, Learner
from hannan.regret import definitions
from hannan.regret.certificate import Certificate
from hannan.regret.deviation import Deviation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

END, ALL = slice(-1, None), slice(None)
_MOST_CURVES = 6


class Run(Printable, Savable):
    """Several runs of a repeated game. Every figure is in the game's own units.

    Attributes:
        game: The game.
        learners: Each player's learner.
        kinds: The kinds of regret that this game has.
        concepts: The kinds of equilibrium that it has gaps for.
    """

    kinds: tuple[str, ...]
    concepts: tuple[str, ...]

    def __init__(self, game: Any, learners: tuple[Learner, ...], match: Match) -> None:
        self.game, self.learners, self._match = game, learners, match
        self._known: dict[Any, Any] = {}

    @property
    def rounds(self) -> int:
        return self._match.rounds

    @property
    def runs(self) -> int:
        return self._match.runs

    @property
    def seed(self) -> int:
        return self._match.seed

    @property
    def feedback(self) -> str:
        """How the players were answered: "sampled", "expected" or "gradient"."""
        return {"drawn": "sampled", "mixed": "expected", "point": "gradient"}[self._match.plan.mode]

    @property
    def payoffs(self) -> Floats:
        """(runs, K): the mean payoff per round."""
        return self._payoffs(END)[:, 0]

    @property
    def average(self) -> tuple[Floats, ...]:
        """For each player, (runs, n): how often she played each action, or her mean action."""
        return tuple(mean[:, 0] for mean in self._averages(END))

    @property
    def last(self) -> tuple[Floats, ...]:
        """For each player, (runs, n): the strategy that she holds at the end."""
        raise NotImplementedError

    @property
    def joint(self) -> Floats:
        """(runs, n1, ..., nK): the empirical distribution of play."""
        raise InputError("a continuous game has no joint table: use average, regret and gap")

    @property
    def locked_at(self) -> Any:
        """(runs,): the round at which regret testers locked, and NaN if they have not."""
        return np.full(self.runs, np.nan)

    @property
    def locked(self) -> Any:
        """(runs,): whether regret testers have locked."""
        return ~np.isnan(self.locked_at)

    @property
    def converged(self) -> Any:
        """(runs,): `locked`, if the learners are of a kind that locks. Otherwise None."""
        return None

    @property
    def certificate(self) -> Certificate | None:
        """What the regrets prove, if the game is continuous and socially concave."""
        return None

    @property
    def promise(self) -> str | None:
        """What is proven of this table of learners as a whole, if anything."""
        return None

    def regret(self, kind: str = "external") -> Floats:
        """(runs, K): the cumulative, signed regret: "external", "internal" or "swap"."""
        return self._regret(self._kind(kind), END)[:, 0] * self.rounds

    def bound(self, kind: str = "external") -> Floats:
        """(runs, K): what each learner's guarantee implies for `regret(kind)`; NaN for nothing."""
        return self._bound(self._kind(kind), END)[:, 0] * self.rounds

    def gap(self, concept: str = "nash") -> Floats:
        """(runs,): the distance from "nash", "correlated" or "coarse" equilibrium."""
        if definitions.concept_name(concept) not in self.concepts:
            raise InputError(f"this game has no {concept} gap: use {' or '.join(self.concepts)}")
        return self._gap(concept, END)[:, 0]

    def resume(
        self, rounds: int, *, threads: int | None = None, progress: Progress | None = None
    ) -> Self:
        """The run after `rounds` more rounds, as if it had never stopped. This one is unchanged."""
        rounds, longer = inputs.count("rounds", rounds), copy.copy(self)
        longer._match = self._match.fork()
        longer._play(rounds, threads, progress)
        return longer

    def to_frame(self) -> pd.DataFrame:
        """A row for each run, log-spaced round and player: payoff, regrets, bounds and gaps."""
        import pandas as pd

        return pd.DataFrame(self._columns(ALL))

    def _columns(self, when: slice) -> dict[str, Any]:
        marks = self._match.marks[when, None]
        shape = self.runs, len(marks), len(self.game.shape)
        require_memory(300.0 * np.prod(shape), "the frame", "play fewer runs")
        columns = {
            "run": np.arange(self.runs)[:, None, None],
            "round": marks,
            "player": np.array(self.game.players, object),
            "payoff": self._payoffs(when),
        }
        for kind in self.kinds:
            columns[f"{kind}_regret"] = self._regret(kind, when) * marks
            columns[f"{kind}_bound"] = self._bound(kind, when) * marks
        for concept in self.concepts:
            columns[f"{concept}_gap"] = self._gap(concept, when)[:, :, None]
        return {name: np.broadcast_to(x, shape).flatten() for name, x in columns.items()}

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Regrets under their bounds, and the gaps, with bands over runs. Saved if given a path."""
        from hannan.plots.convergence import Curve, convergence

        kinds = [self._own_kind(k) for k in range(len(self.game.shape))]
        history = {kind: (self._regret(kind, ALL), self._bound(kind, ALL)) for kind in set(kinds)}
        if len(kinds) <= _MOST_CURVES:
            regrets = [
                Curve(f"{name}: {kind}", *(part[:, :, k] for part in history[kind]))
                for k, (name, kind) in enumerate(zip(self.game.players, kinds, strict=True))
            ]
        else:
            regrets = [
                Curve(
                    f"worst player: {kind}", *(x[..., np.equal(kinds, kind)].max(-1) for x in parts)
                )
                for kind, parts in sorted(history.items())
            ]
        gaps = [Curve(concept, self._gap(concept, ALL)) for concept in self.concepts]
        return convergence(self._title(), self._match.marks, regrets, gaps, path)

    def to_dict(self) -> dict[str, Any]:
        """The results by name, as `hannan play --json` prints them."""
        found = {
            "game": self.game.heading,
            "players": self.game.players,
            "learners": [learner.spec for learner in self.learners],
            **{name: getattr(self, name) for name in ("rounds", "runs", "seed", "feedback")},
            **{name: getattr(self, name) for name in ("payoffs", "average", "last")},
            "regret": {kind: self.regret(kind) for kind in self.kinds},
            "bound": {kind: self.bound(kind) for kind in self.kinds},
            "gap": {concept: self.gap(concept) for concept in self.concepts},
        }
        if self.converged is not None:
            found |= {name: getattr(self, name) for name in ("locked", "locked_at", "converged")}
        if certificate := self.certificate:
            found["certificate"] = vars(certificate)
        return found

    # Subclasses give these per round, at the marks that `when` selects: (runs, marks, ...).

    def _payoffs(self, when: slice) -> Floats:
        raise NotImplementedError

    def _averages(self, when: slice) -> list[Floats]:
        raise NotImplementedError

    def _regret(self, kind: str, when: slice) -> Floats:
        raise NotImplementedError

    def _bound(self, kind: str, when: slice) -> Floats:
        raise NotImplementedError

    def _nash_gains(self, when: slice) -> Floats:
        raise NotImplementedError

    def _deviation(self, kind: str, k: int) -> Deviation:
        """Player k's best fixed action, or best single swap, in the first run."""
        raise NotImplementedError

    def _gap(self, concept: str, when: slice) -> Floats:
        if concept != "nash":
            return definitions.gap(self._regret(definitions.REGRET_OF[concept], when))
        return definitions.gap(self._once(self._nash_gains, when))

    def _once(self, compute: Any, when: slice) -> Any:
        if (key := (compute.__name__, when.start)) not in self._known:
            self._known[key] = compute(when)
        return self._known[key]

    def _play(self, rounds: int, threads: Any, progress: Any, before: Any = ()) -> None:
        inputs.watcher(progress)
        self._known = {}
        threads = None if threads is None else inputs.count("threads", threads, most=4096)
        self._match.play(rounds, before, threads=threads, progress=progress)

    def _kind(self, kind: str) -> str:
        if inputs.choice("kind of regret", kind, definitions.KINDS) not in self.kinds:
            raise InputError(f"a continuous game has no {kind} regret here: use external")
        return kind

    def _own_kind(self, k: int) -> str:
        guarantee = self.learners[k].guarantee if self.learners else None
        return guarantee.regret if guarantee else "external"

    def _title(self) -> str:
        specs = Counter(learner.spec for learner, _ in zip(self.learners, range(100), strict=False))
        who = ", ".join(list(specs)[:3]) + ", ..." * (len(specs) > 3)
        return f"{self.game.heading}: {who or 'logged play'}"

    def _notes(self) -> Report:
        return []

    def _regret_table(self) -> Report:
        columns = [self.payoffs, *(self._regret(kind, END)[:, 0] for kind in self.kinds)]
        rows = [
            [name, *(spread(x[:, k], 3) for x in columns)]
            for k, name in enumerate(self.game.players[:MOST_ROWS])
        ]
        over_runs = " (mean ± standard deviation over runs)" * (self.runs > 1)
        table = Table(["player", "payoff", *self.kinds], rows, total=len(self.game.shape))
        return [f"Payoff and regrets per round{over_runs}:", table]

    def _bound_table(self) -> Table:
        kinds = [self._own_kind(k) for k in range(min(len(self.learners), MOST_ROWS))]
        bounds, rows = {kind: self._bound(kind, END)[:, 0] for kind in set(kinds)}, []
        for k, kind in enumerate(kinds):
            learner, bound, claim = self.learners[k], bounds[kind][:, k], "none"
            if learner.guarantee and not np.isnan(bound).any():
                own = learner.guarantee.on("realized" if self.feedback == "sampled" else "mixed")
                claim = f"{kind}, {own.strength.replace(LIKELY, '95%')}"
            rows.append([self.game.players[k], learner.spec, claim, spread(bound, 3)])
        return Table(["player", "learner", "guarantee", "bound"], rows, 3, len(self.learners))

    def _gap_table(self) -> Table:
        gaps, width = {concept: self.gap(concept) for concept in self.concepts}, 2 + (self.runs > 1)
        rows = [[name, spread(x, 3), spread(x.max(), 3)][:width] for name, x in gaps.items()]
        return Table(["equilibrium", "gap", "worst run"][:width], rows)

    def _report(self) -> Report:
        return [
            f"{self.game.heading}: {counted(self.runs, 'run')} of {counted(self.rounds, 'round')}, "
            f"{self.feedback} feedback, seed {self.seed}.",
            *self._regret_table(),
            self._bound_table(),
            self._gap_table(),
            *self._notes(),
        ]
