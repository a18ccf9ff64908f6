"""A game given by its payoff table."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.reports import Report, Table, number
from hannan.games.finite.game import MOST_AXES, FiniteGame
from hannan.games.finite.lookup import look_up, weigh
from hannan.games.kinds import Recipe
from hannan.games.stage import Stage
from hannan.numerics.memory import aligned


def own_axis_last(table: Floats, k: int) -> Floats:
    """A view for player k. `np.moveaxis` would cost more than a small table's sums."""
    return table.transpose(*range(k), *range(k + 1, table.ndim), k)


def _in_cells(rows: object) -> bool:
    return isinstance(rows, list) and all(
        isinstance(x, list) and isinstance(x[0], tuple) for x in rows
    )


def _ends(table: Floats) -> tuple[Floats, Floats]:
    """Each player's least and greatest payoff, which also show whether all are finite."""
    if table.size == 0:
        inputs.finite("payoffs", table)  # it names the fault
    by_player = table.reshape(len(table) if table.ndim else 1, -1)
    low, high = by_player.min(axis=1), by_player.max(axis=1)
    if not all(map(math.isfinite, low.tolist() + high.tolist())):
        inputs.finite("payoffs", table)
    return low, high


def frame_labels(tables: Sequence[Any]) -> list[list[object]] | None:
    """The actions that pandas frames name, or None."""
    frames = [table for table in tables if hasattr(table, "iloc") and table.ndim == 2]
    named = [[list(frame.index), list(frame.columns)] for frame in frames]
    if any(labels != named[0] for labels in named):
        raise InputError("the frames differ in their rows or columns: put both in the same order")
    return named[0] if named else None


class Game(FiniteGame):
    """A finite game for any number of players. Higher payoffs are better.

    Args:
        payoffs: A table (n1, ..., nK) for each of the K players, or one array (K, n1, ..., nK).
        players: The players' names.
        actions: A list of labels for each player.
        title: The game's name.
    """

    kind = "table"
    has_table = True

    def __init__(
        self,
        payoffs: ArrayLike | Sequence[ArrayLike],
        players: Sequence[object] | None = None,
        actions: Sequence[Sequence[object]] | None = None,
        title: str = "",
    ) -> None:
        table = inputs.floats("payoffs", payoffs)
        self.low, self.high = _ends(table)
        if table.ndim != len(self.low) + 1:
            raise InputError(
                f"payoffs has shape {table.shape}, but K players need (K, n1, ..., nK): write "
                "Game([A, B]) for two players, or Game.zero_sum(A) for a single matrix"
            )
        if table.shape == (2, 2, 2) and _in_cells(payoffs):
            raise InputError(
                "these tuples look like cells with both payoffs, but Game takes a table for each "
                "player: write Game([A, B]) with lists, or Game(np.moveaxis(cells, -1, 0))"
            )
        if len(table) > MOST_AXES:
            raise InputError(f"a table can have at most {MOST_AXES} players")
        shared = not isinstance(payoffs, list | tuple) and np.may_share_memory(table, payoffs)
        self._table = table.copy() if shared else table
        self._table.flags.writeable = False
        if actions is None and isinstance(payoffs, list | tuple):
            actions = frame_labels(payoffs)
        self._name(table.shape[1:], players, actions, title)

    @staticmethod
    def zero_sum(
        matrix: Any,
        players: Sequence[object] | None = None,
        actions: Sequence[Sequence[object]] | None = None,
        title: str = "",
    ) -> Game:
        """Two players, where the column player pays `matrix`, dense or SciPy sparse, to the row."""
        return ZeroSumGame(matrix, players, actions, title)

    @staticmethod
    def from_function(
        function: Callable[..., ArrayLike],
        actions: Sequence[Sequence[object]],
        players: Sequence[object] | None = None,
        title: str = "",
    ) -> Game:
        """Tabulate `function(*profile)`, which returns a payoff for each player."""
        if not callable(function):
            raise InputError(f"from_function needs a function, not {brief(function)}")
        choices = [
            inputs.listed("each player's actions", a) for a in inputs.listed("actions", actions)
        ]
        shape = [len(options) for options in choices]
        size = math.prod(map(float, shape))
        require_memory(16 * len(shape) * size, "the payoff table", "use a structured game")
        if len(shape) > MOST_AXES:
            raise InputError(f"a table can have at most {MOST_AXES} players")
        table = np.empty((len(shape), int(size)))
        for cell, profile in enumerate(itertools.product(*choices)):
            table[:, cell] = inputs.returned(
                "the function", function(*profile), len(shape), profile
            )
        return Game(table.reshape(len(shape), *shape), players, choices, title)

    @property
    def payoffs(self) -> Floats:
        """The read-only table (K, n1, ..., nK)."""
        return self._table

    def payoffs_to(self, k: int) -> Floats:
        """One player's table."""
        return self._table[k]

    def to_recipe(self) -> Recipe:
        return Recipe("table", {"payoffs": self.payoffs, "actions": self.actions})

    def tabulate(self) -> Game:
        return self

    @cached_property
    def units(self) -> tuple[Floats, Floats]:
        # A power of two, and an origin no farther than the payoffs, lose no digits.
        origin = np.minimum(np.maximum(0.0, self.low), self.high)
        reach = np.maximum(self.high - origin, origin - self.low)
        return origin, np.ldexp(1.0, np.frexp(reach)[1] - 1)

    @cached_property
    def is_plain(self) -> bool:
        """Whether products with the payoffs as they stand lose no digits."""
        pairs = zip(*(part.tolist() for part in self.units), strict=True)
        return all(abs(origin) / 16 < unit and 1e-100 < unit < 1e100 for origin, unit in pairs)

    def faced_by(self, k: int, units: tuple[Floats, Floats] | None = None) -> Floats:
        """Player k's payoffs in `units`: by the others' profile, then by her action."""
        origin, unit = units or self.units
        table = np.subtract(own_axis_last(self.payoffs_to(k), k), origin[k], order="C")
        table /= unit[k]
        return table.reshape(-1, self.shape[k])

    @cached_property
    def _faced(self) -> Floats:
        self.require_table("playing the table", 2 * len(self.shape), "use a structured game")
        tables = aligned(len(self.shape), int(self.cells))
        for k, table in enumerate(tables):
            table[:] = self.faced_by(k).ravel()
        return tables

    @cached_property
    def binary(self) -> Bools:
        tables = map(self.payoffs_to, range(len(self.shape)))
        ends = zip(tables, self.low, self.high, strict=True)
        return np.array([((table == low) | (table == high)).all() for table, low, high in ends])

    @cached_property
    def is_constant_sum(self) -> bool:
        """Whether there are two players whose payoffs add up to a constant, up to rounding."""
        if len(self.shape) != 2:
            return False
        size = max(map(abs, self.low.tolist() + self.high.tolist()))
        first, last = self._table[:, 0, 0].tolist(), self._table[:, -1, -1].tolist()
        if abs(sum(first) - sum(last)) > 1e-9 * size:
            return False  # as two cells show of most games
        totals = self._table[0] / 2 + self._table[1] / 2
        rounding = min(1e-15 * size, 1e-10 * (self.high / 2 - self.low / 2).min())
        return bool(totals.max() / 2 - totals.min() / 2 <= rounding)

    def stage(self, expected: bool) -> Stage:
        cells = int(self.cells)
        layout = np.append(cells // np.cumprod(self.shape), cells)
        room = cells // min(self.shape) if expected else 0
        kernel = weigh if expected else look_up
        return Stage(kernel, np.array(self.shape), self._faced, layout, scratch=room)

    def action_payoffs(self, strategies: Sequence[Floats]) -> list[Floats]:
        origin, unit = self.units
        if len(self.shape) == 2 and self.is_plain:
            rows, columns = strategies
            products = columns @ self._table[0].T, rows @ self._table[1]
            return [(product - origin[k]) / unit[k] for k, product in enumerate(products)]
        answers, batch = [], len(strategies[0])
        for k, n in enumerate(self.shape):
            table, answer = self.faced_by(k), np.empty((batch, n))
            height = max(1, 2**20 // len(table))
            for top in range(0, batch, height):
                others = np.ones((min(height, batch - top), 1))
                for strategy in (*strategies[:k], *strategies[k + 1 :]):
                    product = others[:, :, None] * strategy[top : top + height, None, :]
                    others = product.reshape(len(others), -1)
                answer[top : top + height] = others @ table
            answers.append(answer)
        return answers

    def _report(self) -> Report:
        if len(self.shape) != 2 or self.shape[0] > 12 or self.shape[1] > 5:
            return super()._report()
        rows = [
            [label, *(", ".join(map(number, cell)) for cell in self.payoffs[:, i].T)]
            for i, label in enumerate(self.actions[0])
        ]
        return [self.heading, Table([" \\ ".join(self.players), *self.actions[1]], rows)]


class ZeroSumGame(Game):
    """Holds the row player's `matrix`, dense or sparse, and builds the full table on request."""

    is_constant_sum = True

    def __init__(
        self,
        matrix: Any,
        players: Sequence[object] | None,
        actions: Sequence[Sequence[object]] | None,
        title: str,
    ) -> None:
        if hasattr(matrix, "tocsr"):
            self.matrix = _sparse(matrix)
            low, high = float(self.matrix.min()), float(self.matrix.max())
        else:
            self.matrix, low, high = inputs.ranged("the matrix", matrix, ndim=2)
            if not isinstance(matrix, list | tuple) and np.may_share_memory(self.matrix, matrix):
                self.matrix = self.matrix.copy()
            self.matrix.flags.writeable = False
        actions = frame_labels([matrix]) if actions is None else actions
        self._name(
            self.matrix.shape, ("Row", "Column") if players is None else players, actions, title
        )
        self.low, self.high = np.array([low, 0.0 - high]), np.array([high, 0.0 - low])

    def payoffs_to(self, k: int) -> Floats:
        matrix = inputs.floats("the matrix", self.matrix)
        return 0.0 - matrix if k else matrix

    @cached_property
    def payoffs(self) -> Floats:
        self.require_table("the payoff table", 4, "use game.matrix")
        table = np.stack([self.payoffs_to(0), self.payoffs_to(1)])
        table.flags.writeable = False
        return table

    def to_recipe(self) -> Recipe:
        if isinstance(self.matrix, np.ndarray):
            return Recipe("zero_sum", {"matrix": self.matrix, "actions": self.actions})
        parts = self.matrix.data, self.matrix.indices, self.matrix.indptr
        return Recipe("sparse", {"parts": parts, "shape": self.shape, "actions": self.actions})

    def action_payoffs(self, strategies: Sequence[Floats]) -> list[Floats]:
        origin, unit = self.units[0][0], self.units[1][0]
        if isinstance(self.matrix, np.ndarray) and not self.is_plain:
            rows, columns = np.empty_like(strategies[0]), np.zeros_like(strategies[1])
            height = max(1, 2**20 // self.shape[1])
            for top in range(0, self.shape[0], height):
                block = (self.matrix[top : top + height] - origin) / unit
                rows[:, top : top + height] = strategies[1] @ block.T
                columns -= strategies[0][:, top : top + height] @ block
            return [rows, columns]
        rows, columns = (self.matrix @ strategies[1].T).T, strategies[0] @ self.matrix
        return [(rows - origin) / unit, (origin - columns) / unit]


def from_sparse_parts(
    parts: tuple[np.ndarray, ...],
    shape: tuple[int, int],
    players: Sequence[object],
    actions: Sequence[Sequence[object]],
) -> Game:
    """A zero-sum game from the arrays of a compressed sparse matrix, as its recipe has them."""
    from scipy.sparse import csr_array

    matrix = csr_array(parts, shape)
    matrix.check_format()
    return Game.zero_sum(matrix, players, actions)


def _sparse(matrix: Any) -> Any:
    from scipy.sparse import csr_array

    if len(matrix.shape) != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise InputError(f"the matrix must be real, with rows and columns, not {matrix!r}")
    require_memory(200.0 * sum(matrix.shape), "a game with so many actions")
    matrix = csr_array(matrix, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        entries = matrix.tocoo()
        i = np.isfinite(entries.data).argmin()
        place = f"[{entries.row[i]}, {entries.col[i]}] is {entries.data[i]}"
        raise InputError(f"the matrix{place}: every value must be finite")
    return matrix
