"""What all games with finitely many actions offer, whether or not they are tables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.games.kinds import AnyGame, player_names
from hannan.games.stage import Stage

MOST_AXES = 60  # NumPy allows 64, and results add a few


class FiniteGame(AnyGame):
    """A game in which each player has finitely many actions.

    Attributes:
        shape: How many actions each player has.
        players: The players' names.
        title: The game's name.
        has_table: Whether it holds every payoff, so that `tabulate` costs nothing.
        low: Each player's least payoff, or a bound on it.
        high: Each player's greatest payoff, or a bound on it.
    """

    concepts = ("nash", "correlated", "coarse")
    has_table: ClassVar[bool] = False
    shape: tuple[int, ...]
    low: Floats
    high: Floats

    def _name(self, shape: Sequence[int], players: Any, actions: Any, title: str) -> None:
        self.shape, self.title = tuple(map(int, shape)), str(title)
        self.players = player_names(players, len(shape))
        if actions is None:
            return
        if len(actions := inputs.listed("actions", actions)) != len(shape):
            raise InputError(f"actions needs {len(shape)} lists of labels, one for each player")
        known: dict[tuple[int, int], tuple[str, ...]] = {}
        for k, (labels, n) in enumerate(zip(actions, shape, strict=True)):
            if (id(labels), n) not in known:
                known[id(labels), n] = inputs.labels(f"actions[{k}]", labels, n)
        self.actions = tuple(known[id(labels), n] for labels, n in zip(actions, shape, strict=True))

    @cached_property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        """The labels of each player's actions; they count from 1 if none were given."""
        numbered = {n: tuple(map(str, range(1, n + 1))) for n in set(self.shape)}
        return tuple(numbered[n] for n in self.shape)

    @cached_property
    def cells(self) -> float:
        """How many action profiles there are."""
        return math.prod(map(float, self.shape))

    @property
    def payoffs(self) -> Floats:
        """The read-only table (K, n1, ..., nK). A structured game builds it on request."""
        return self.tabulate().payoffs

    @cached_property
    def units(self) -> tuple[Floats, Floats]:
        """Each player's `origin` and `unit`: kernels work on (payoff - origin) / unit."""
        return np.zeros(len(self.shape)), np.ones(len(self.shape))

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """`low` and `high` as kernels see them."""
        origin, unit = self.units
        return (self.low - origin) / unit, (self.high - origin) / unit

    @property
    def binary(self) -> Any:
        """For each player, whether she is known to earn only her least or greatest payoff."""
        return np.zeros(len(self.shape), bool)

    def stage(self, expected: bool) -> Stage:
        """The kernel that answers mixtures if `expected`, and else drawn actions."""
        raise NotImplementedError

    def action_payoffs(self, strategies: Sequence[Floats]) -> list[Floats]:
        """What each action pays against the others' mixtures, in `units`, for (batch, n) arrays."""
        return self.stage(expected=True).evaluate(strategies)

    def require_table(self, what: str, copies: float, instead: str) -> None:
        """Refuse to build `copies` numbers for each profile if they cannot fit."""
        require_memory(8 * copies * self.cells, what, instead)
        if len(self.shape) > MOST_AXES:
            raise InputError(f"{what} can have at most {MOST_AXES} players: {instead}")

    @property
    def heading(self) -> str:
        """The game in a few words."""
        size = " x ".join(map(str, self.shape))
        if len(self.shape) > 6:
            size = f"{counted(len(self.shape), 'player')}, up to {max(self.shape)} actions each"
        reading = f", read as {self.reading}" if self.reading else ""
        return f"{self.title or 'Game'} ({size}{reading})"

    def _report(self) -> Report:
        rows = [
            [name, ", ".join(self.actions[k][:20]), number(self.low[k]), number(self.high[k])]
            for k, name in enumerate(self.players[:MOST_ROWS])
        ]
        header = ["player", "actions", "least payoff", "greatest"]
        return [self.heading, Table(header, rows, labeled=2, total=len(self.shape))]
