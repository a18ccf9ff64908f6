"""What all games with finitely many actions offer, whether or not they are tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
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
        has_revenue: Whether it is an auction, whose stage's record is the seller's total revenue.
        low: Each player's least payoff, or a bound on it.
        high: Each player's greatest payoff, or a bound on it.
    """

    concepts = ("nash", "correlated", "coarse")
    has_table: ClassVar[bool] = False
    has_revenue = False
    shape: tuple[int, ...]
    low: Floats
    high: Floats

    def _name(
        self, shape: Sequence[int], players: Iterable[object] | None, actions: object, title: str
    ) -> None:
        self.shape = tuple(map(int, shape))
        self.title = str(title)
        self.players = player_names(players, len(shape))
        if actions is None:
            return
        actions = inputs.listed("actions", actions)
        if len(actions) != len(shape):
            raise InputError(f"actions needs {len(shape)} lists of labels, one for each player")
        known: dict[tuple[int, int], tuple[str, ...]] = {}  # many players may share one list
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
    def action_values(self) -> tuple[Floats | None, ...]:
        """For each player, her actions as numbers, such as prices; None if they are not numbers."""
        distinct = {id(labels): labels for labels in self.actions}
        values = {key: _numbers(labels) for key, labels in distinct.items()}
        return tuple(values[id(labels)] for labels in self.actions)

    def action_labels(self, player: int) -> tuple[str, ...]:
        return self.actions[player]

    def mean_action(self, player: int, strategies: Floats) -> Floats | None:
        values = self.action_values[player]
        if values is None:
            return None
        if not self.recipe and np.array_equal(values, 1 + np.arange(len(values))):
            return None  # a table's actions are numbered from 1 if they have no names
        return strategies @ values

    def _shown_actions(self) -> list[np.ndarray]:
        """Each player's actions as a frame shows them."""
        pairs = zip(self.action_values, self.actions, strict=True)
        return [np.array(labels, object) if values is None else values for values, labels in pairs]

    def action_columns(self, actions: np.ndarray | None) -> dict[str, np.ndarray]:
        if actions is None:
            return {}
        shown = [own[actions[..., k]] for k, own in enumerate(self._shown_actions())]
        return {"action": np.stack(shown, axis=-1)}

    def strategy_columns(self, strategies: Floats) -> dict[str, np.ndarray]:
        return {"action": np.concatenate(self._shown_actions()), "probability": strategies}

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
    def binary(self) -> Bools:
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


def _numbers(labels: Sequence[str]) -> Floats | None:
    try:
        values = np.array(labels, float)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None
