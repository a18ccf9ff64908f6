"""The incentive constraints G p <= 0 of correlated and coarse equilibria.

A column of G is a cell: a profile of actions. A row is a deviation: player k plays j whenever she
is told i, or in the coarse case always. The entry is what she gains by it in that cell, in units
of about her ordinary spread.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.equilibria.spreads import rounding_in, usual_spans
from hannan.games.finite.table import Game, own_axis_last
from hannan.numerics.lp.work import Work
from hannan.numerics.outliers import Span

if TYPE_CHECKING:
    from scipy.sparse import csc_array

HUGE_GAIN = 1e3
_WORTH_SKIPPING = 200**2  # cells from which products skip the actions without weight
_BLOCK = 2**20  # payoffs that are sorted between two looks at the clock


class Incentives:
    """G as an operator: each product is one matrix product for each player.

    Attributes:
        tables: For each player, her payoffs by her own action and then by the others' profile.
            They may hold floats of any width, or decimals.
        units: For each player, the payoff that counts as 1 in her table.
        spreads: For each player, her ordinary spread in that unit.
        starts: Where each player's deviations start, and where the last end.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        coarse: bool,
        tables: Sequence[Floats],
        units: Sequence[float],
        spreads: Sequence[float],
    ) -> None:
        self.shape, self.coarse = shape, coarse
        self.tables, self.units, self.spreads = tables, units, spreads
        self.cells = math.prod(shape)
        self.starts = np.cumsum([0, *(n if coarse else n * n for n in shape)])
        self.deviations = int(self.starts[-1])

    def with_tables(self, tables: Sequence[Floats]) -> Incentives:
        """The same constraints in another type of number."""
        return Incentives(self.shape, self.coarse, tables, self.units, self.spreads)

    @cached_property
    def has_huge_gains(self) -> bool:
        return any(np.ptp(table, axis=0).max() > HUGE_GAIN for table in self.tables)

    def of_player(self, k: int, values: Floats) -> Floats:
        """Player k's part of a value for each deviation, by what she is told and what she plays."""
        return values[self.starts[k] : self.starts[k + 1]].reshape(-1, self.shape[k])

    def around_player(self, k: int, values: Floats) -> Floats:
        """A value for each cell, by player k's action, the earlier players' and the later ones'."""
        return values.reshape(math.prod(self.shape[:k]), self.shape[k], -1).swapaxes(0, 1)

    def times(self, p: Floats) -> Floats:
        """G p: what each deviation gains."""
        p = p.astype(self.tables[0].dtype, copy=False)
        gains = []
        for k, table in enumerate(self.tables):
            told = self.around_player(k, p).reshape(table.shape)
            if self.coarse and p.dtype == float and self.has_huge_gains:
                # Subtracting first keeps a huge payoff that cancels from taking the digits along.
                gains.append(sum((table - table[i]) @ told[i] for i in range(len(table))))
            elif self.coarse:
                gains.append(table @ told.sum(axis=0) - told.ravel() @ table.ravel())
            else:
                gains.append(_swap_gains(told, table).ravel())
        return np.concatenate(gains)

    def weighed(self, multipliers: Floats) -> Floats:
        """G'y: the weighted sum of the deviations' gains, in each cell."""
        total = np.zeros(self.cells, self.tables[0].dtype)
        for k, table in enumerate(self.tables):
            rates = self.of_player(k, multipliers).astype(table.dtype)
            if self.coarse:
                gains = rates @ table - rates.sum() * table
            else:
                gains = _weighed_swaps(rates, table)
            cells = self.around_player(k, total)
            cells += gains.reshape(cells.shape)
        return total

    def weighed_at_least(self, multipliers: Floats) -> Floats:
        """G'y for a proof. Where gains are huge, it allows for what rounding can do."""
        if not self.has_huge_gains:
            return self.weighed(multipliers)
        total = np.zeros(self.cells)
        for k, table in enumerate(self.tables):
            rates, cells = self.of_player(k, multipliers), self.around_player(k, total)
            for action, obeying in enumerate(table):
                gains = table - obeying
                gains -= np.finfo(float).eps * np.abs(gains)
                weighed = rates[0 if self.coarse else action] @ gains
                cells[action] += weighed.reshape(cells.shape[1:])
        return total

    def regrets(self) -> Floats:
        """In each cell, the sum of what the players gain by their best deviations."""
        total = np.zeros(self.cells)
        for k, table in enumerate(self.tables):
            cells = self.around_player(k, total)
            cells += (table.max(axis=0) - table).reshape(cells.shape)
        return total

    def greatest_gains(self) -> Floats:
        """In each cell, the most that any deviation wins."""
        gains = np.zeros(self.cells)
        for k, table in enumerate(self.tables):
            cells = self.around_player(k, gains)
            np.maximum(cells, (table.max(axis=0) - table).reshape(cells.shape), out=cells)
        return gains

    def gap(self, gains: Floats) -> float:
        """The gap as a share of the ordinary spread, from `times(p)`."""
        best = [float(self.of_player(k, gains).max(axis=1).sum()) for k in range(len(self.shape))]
        return max(0.0, *(gain / spread for gain, spread in zip(best, self.spreads, strict=True)))

    def locate(self, k: int, cells: Ints) -> tuple[Ints, Ints]:
        """Some cells' places in player k's table: her action, and the others' profile."""
        stride = math.prod(self.shape[k + 1 :])
        leading, later = np.divmod(cells, stride)
        earlier, action = np.divmod(leading, self.shape[k])
        return action, earlier * stride + later

    def columns(self, cells: Ints) -> csc_array:
        """Some columns of G."""
        from scipy.sparse import csc_array

        gains, rows = [], []
        for k, table in enumerate(self.tables):
            action, others = self.locate(k, cells)
            gains.append(table.T[others] - table[action, others][:, None])
            told = np.zeros_like(action) if self.coarse else action
            first = (self.starts[k] + len(table) * told).astype(np.int32)
            rows.append(first[:, None] + np.arange(len(table), dtype=np.int32))
        ends = np.arange(len(cells) + 1, dtype=np.int32) * sum(self.shape)
        entries = np.hstack(gains).ravel(), np.hstack(rows).ravel(), ends
        return csc_array(entries, shape=(self.deviations, len(cells)))


def _swap_gains(told: Floats, table: Floats) -> Floats:
    """Entry (i, j) is what a player gains by j when told i. Large games leave most i untold."""
    if table.size < _WORTH_SKIPPING:
        paid = told @ table.T
        return paid - paid.diagonal()[:, None]
    gains = np.zeros((len(table),) * 2, table.dtype)
    used = np.flatnonzero(told.any(axis=1))
    paid = told[used] @ table.T
    gains[used] = paid - paid[np.arange(len(used)), used][:, None]
    return gains


def _weighed_swaps(rates: Floats, table: Floats) -> Floats:
    """In each cell, the gains of a player's swaps times their `rates`, which it overwrites."""
    rates.ravel()[:: len(table) + 1] -= rates.sum(axis=1)
    if table.size < _WORTH_SKIPPING:
        return rates @ table
    gains = np.zeros_like(table)
    used = np.flatnonzero(rates.any(axis=1))
    gains[used] = rates[used] @ table
    return gains


def incentives(game: Game, coarse: bool, tol: float) -> Work[Incentives]:
    """A game's constraints, in which payoffs that differ only by rounding are equal."""
    deviations = sum(n if coarse else n * n for n in game.shape)
    size = 8 * (8 * deviations + (6 * len(game.shape) + 10) * game.cells)
    require_memory(size, "this game's incentive constraints", "remove dominated actions first")
    tables, units, spreads = [], [], []
    for k, span in enumerate(usual_spans(game)):
        # Halves cannot overflow, and dividing by a power of two rounds nothing.
        half_spread = Span(span.low / 2, span.high / 2).spread
        unit = math.ldexp(1.0, math.frexp(half_spread)[1] - 1)
        spread = 2 * (half_spread / unit)
        rounding = rounding_in(span, tol) / unit
        faced = own_axis_last(game.payoffs_to(k), k).reshape(-1, game.shape[k])
        table = np.empty(faced.shape[::-1])
        height = max(1, _BLOCK // game.shape[k])
        for top in range(0, len(faced), height):
            table[:, top : top + height] = _tied(faced[top : top + height] / unit, rounding).T
            yield None
        tables.append(table)
        units.append(unit)
        spreads.append(spread)
    return Incentives(game.shape, coarse, tables, units, spreads)


def _tied(faced: Floats, rounding: float) -> Floats:
    """Near ties made exact, and each row less its entry nearest 0: a common part costs digits."""
    ranked = np.sort(faced, axis=1)
    steps = np.diff(ranked, axis=1)
    blurred = np.flatnonzero(((steps > 0) & (steps <= rounding)).any(axis=1))
    if len(blurred):
        is_new = np.insert(steps[blurred] > rounding, 0, True, axis=1)
        least_tied = np.maximum.accumulate(np.where(is_new, ranked[blurred], -np.inf), axis=1)
        faced[blurred[:, None], np.argsort(faced[blurred], axis=1)] = least_tied
    return faced - faced[np.arange(len(faced)), np.abs(faced).argmin(axis=1)][:, None]
