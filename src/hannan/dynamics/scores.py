"""Payoffs, regrets and gaps over the rounds of play, which a run and an audit both show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.games.kinds import AnyGame
from hannan.learners.contract.learner import Learner
from hannan.regret import definitions
from hannan.regret.certificate import Certificate
from hannan.regret.deviation import Deviation

END, ALL = slice(-1, None), slice(None)  # which marks to score

Found = TypeVar("Found")


class Scores:
    """The scores of play so far. Each kind of game has a subclass.

    Methods that take `when` give figures per round, in the game's units, at the marks that it
    selects: (runs, marks, ...).

    Attributes:
        learners: Empty for logged play.
        marks: The counts of scored rounds at which history was kept, ending with the last.
        burn_in: How many rounds came before those.
        kinds: The kinds of regret that this game has.
        concepts: The kinds of equilibrium that it has gaps for.
        proven: Whether regrets and gaps weigh every deviation, or were found by search.
    """

    kinds: ClassVar[tuple[str, ...]]
    concepts: ClassVar[tuple[str, ...]]
    proven: bool = True
    burn_in: int = 0

    def __init__(self, game: AnyGame, learners: Sequence[Learner], runs: int, marks: Ints) -> None:
        self.game = game
        self.learners = learners
        self.runs = runs
        self.marks = marks
        self._known: dict[tuple[str, int | None], object] = {}

    def rounds(self, when: slice) -> Floats:
        """(runs, marks, 1): how many rounds were scored."""
        rounds = self.marks[when, None].astype(float)
        return np.broadcast_to(rounds, (self.runs, *rounds.shape))

    def payoffs(self, when: slice) -> Floats:
        """(runs, marks, K)."""
        raise NotImplementedError

    def averages(self, when: slice) -> list[Floats]:
        """For each player, (runs, marks, n): her mean strategy."""
        raise NotImplementedError

    def joint(self) -> Floats:
        """(runs, n1, ..., nK): the empirical distribution of play."""
        raise InputError(f"a {self.game.kind} game has no joint table: use average, regret and gap")

    def regret(self, kind: str, when: slice) -> Floats:
        """(runs, marks, K)."""
        raise NotImplementedError

    def bound(self, kind: str, when: slice) -> Floats:
        """(runs, marks, K): what the learners' guarantees imply for `regret`; NaN for nothing."""
        return np.full(self.payoffs(when).shape, np.nan)

    def nash_gains(self, when: slice) -> Floats:
        """(runs, marks, K): each player's gain by her best response to the others' average play."""
        raise NotImplementedError

    def deviation(self, kind: str, player: int) -> Deviation:
        """A player's best fixed action, or best single swap, in the first run."""
        raise NotImplementedError

    def certificate(self) -> Certificate | None:
        """What the regrets prove in a socially concave game."""
        return None

    def gap(self, concept: str, when: slice) -> Floats:
        if concept == "nash":
            return definitions.gap(self.once(self.nash_gains, when))
        return definitions.gap(self.regret(definitions.REGRET_OF[concept], when))

    def total(self, per_round: Floats) -> Floats:
        """(runs, K) totals at the end, from the figures per round at `END`."""
        return (per_round * self.rounds(END))[:, 0]

    def once(self, compute: Callable[[slice], Found], when: slice) -> Found:
        """`compute(when)`, which is remembered."""
        key = compute.__name__, when.start
        if key not in self._known:
            self._known[key] = compute(when)
        return cast(Found, self._known[key])

    def checked_kind(self, kind: object) -> str:
        name = inputs.choice("kind of regret", kind, definitions.KINDS)
        if name not in self.kinds:
            offered = " or ".join(self.kinds)
            raise InputError(f"a {self.game.kind} game has no {name} regret here: use {offered}")
        return name

    def checked_concept(self, concept: object) -> str:
        name = definitions.concept_name(concept)
        if name not in self.concepts:
            raise InputError(f"this game has no {name} gap: use {' or '.join(self.concepts)}")
        return name

    def own_kind(self, player: int) -> str:
        """The kind of regret that a player's learner keeps low, as far as the game has it."""
        guarantee = self.learners[player].guarantee if self.learners else None
        return guarantee.regret if guarantee and guarantee.regret in self.kinds else "external"

    def columns(self, when: slice) -> dict[str, np.ndarray]:
        """A row for each run, mark and player."""
        marks, rounds = self.marks[when, None], self.rounds(when)
        shape = self.runs, len(marks), len(self.game.players)
        require_memory(300.0 * np.prod(shape), "the frame", "play fewer runs")
        columns = {
            "run": np.arange(self.runs)[:, None, None],
            "round": self.burn_in + marks,
            "player": np.array(self.game.players, object),
            "payoff": self.payoffs(when),
        }
        means = [self.game.mean_action(k, mean) for k, mean in enumerate(self.averages(when))]
        if any(mean is not None for mean in means):
            unknown = np.full(shape[:2], np.nan)
            columns["mean_action"] = np.stack([unknown if x is None else x for x in means], axis=-1)
        if self.burn_in or (rounds != marks).any():
            columns["scored_rounds"] = rounds
        for kind in self.kinds:
            columns[f"{kind}_regret"] = self.regret(kind, when) * rounds
            columns[f"{kind}_bound"] = self.bound(kind, when) * rounds
        for concept in self.concepts:
            columns[f"{concept}_gap"] = self.gap(concept, when)[:, :, None]
        return {name: np.broadcast_to(x, shape).flatten() for name, x in columns.items()}
