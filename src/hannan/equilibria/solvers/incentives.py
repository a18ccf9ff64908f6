"""The incentive constraints G p <= 0 of correlated and coarse equilibria.

A row of G is a deviation: player k plays j whenever told i, or in the coarse case always. Its
entry for a profile is what she gains there, as a share of her payoff range.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.dominance import possible_profiles
from hannan.games.finite.table import Game
from hannan.numerics.compiler import compiled
from hannan.numerics.memory import WIDTH, aligned, part
from hannan.numerics.vectors import add


class Incentives:
    """G as an operator that is never built: each product is one matrix product for each player."""

    def __init__(self, game: Game, coarse: bool, dtype: Any = np.float64) -> None:
        self.game, self.shape, self.coarse, self.cells = game, game.shape, coarse, int(game.cells)
        low, high = game.limits
        spans = np.where(high > low, high - low, 1.0)
        # Each table has the player's own action first, and is centered on it for accuracy.
        faced = (game.faced_by(k).T / span for k, span in enumerate(spans))
        self.tables = [np.ascontiguousarray(x - x.mean(axis=0), dtype) for x in faced]
        self.sizes = [n * (1 if coarse else n) for n in self.shape]
        self.starts = np.cumsum([0, *self.sizes])
        self._axes = [(math.prod(self.shape[:k]), n, -1) for k, n in enumerate(self.shape)]

    @cached_property
    def possible(self) -> Any:
        """Which profiles an equilibrium might play."""
        return np.ones(self.cells, bool) if self.coarse else possible_profiles(self.game)

    def times(self, p: Floats) -> Floats:
        gains, p = [], p.astype(self.tables[0].dtype, copy=False)
        for table, axes in zip(self.tables, self._axes, strict=True):
            told = p.reshape(axes).swapaxes(0, 1).reshape(len(table), -1)
            if self.coarse:
                gains.append(table @ told.sum(axis=0) - np.vdot(told, table))
            else:
                paid = told @ table.T
                gains.append((paid - paid.diagonal()[:, None]).ravel())
        return np.concatenate(gains)

    def weighed(self, multipliers: Floats) -> Floats:
        total = np.zeros(self.cells, self.tables[0].dtype)
        for table, axes, start in zip(self.tables, self._axes, self.starts, strict=False):
            n = len(table)
            rates = multipliers[start : start + (n if self.coarse else n * n)].astype(table.dtype)
            if self.coarse:
                gains = rates @ table - rates.sum() * table
            else:
                rates[:: n + 1] -= rates.reshape(n, n).sum(axis=1)
                gains = rates.reshape(n, n) @ table
            view = total.reshape(axes)
            view += gains.reshape(n, axes[0], -1).swapaxes(0, 1)
        return total

    def gains_at(self, k: int, cells: Ints) -> tuple[Ints, Floats]:
        """At some profiles: what player k is told, and (cells, n) what each action gains her."""
        stride, table = math.prod(self.shape[k + 1 :]), self.tables[k]
        action = cells // stride % len(table)
        others = cells // (stride * len(table)) * stride + cells % stride
        return action * (not self.coarse), table[:, others].T - table[action, others][:, None]

    def entries(self, cells: Ints, rows: Ints) -> Floats:
        """The transpose of a block of G, for sorted rows."""
        blocks = []
        for k, own in enumerate(np.split(rows, np.searchsorted(rows, self.starts[1:-1]))):
            (told, gains), (i, j) = (
                self.gains_at(k, cells),
                np.divmod(own - self.starts[k], self.shape[k]),
            )
            blocks.append(gains[:, j] * (told[:, None] == i))
        return np.hstack(blocks)

    def gap(self, gains: Floats) -> float:
        """The relative gap, from `times(p)`."""
        blocks = zip(self.starts, self.sizes, self.shape, strict=False)
        best = (gains[at : at + size].reshape(-1, n).max(axis=1).sum() for at, size, n in blocks)
        return max(0.0, *map(float, best))


@compiled
def _row_gram(
    gains: Floats, rows: Ints, starts: Ints, weights: Floats, size: int, out: Floats
) -> None:
    width, players = starts[-1], len(starts) - 1
    for cell in range(len(weights)):
        line = part(gains, cell * width, width)
        for k in range(players):
            for j in range(starts[k + 1] - starts[k]):
                factor, at = weights[cell] * line[starts[k] + j], (rows[cell, k] + j) * size
                for other in range(k, players if factor else k):
                    n = starts[other + 1] - starts[other]
                    add(part(out, at + rows[cell, other], n), factor, part(line, starts[other], n))


@compiled
def _select(gram: Floats, kept: Ints, out: Floats) -> None:
    for i in range(len(kept)):
        for j in range(len(kept)):
            out[i, j] = gram[kept[i], kept[j]] if j >= i else 0.0


class Columns:
    """The columns of G for some profiles, without the rows that none of them could violate."""

    def __init__(self, whole: Incentives, cells: Ints) -> None:
        from scipy.sparse import csr_array

        self._starts = np.cumsum([0, *whole.shape])
        self._gains = aligned(len(cells), self._starts[-1])
        self._rows = np.empty((len(cells), len(whole.shape)), np.int64)
        index, labels, size = np.empty(self._gains.shape, np.int32), [], 0
        for k, n in enumerate(whole.shape):
            own = slice(*self._starts[k : k + 2])
            actions, self._gains[:, own] = whole.gains_at(k, cells)
            told, group = np.unique(actions, return_inverse=True)
            self._rows[:, k] = size + n * group
            index[:, own] = self._rows[:, k, None] + np.arange(n)
            labels.append((whole.starts[k] + n * told[:, None] + np.arange(n)).ravel())
            size += n * len(told)
        self._size, self._coarse = size, whole.coarse
        violable = np.bincount(index[self._gains > 0], minlength=size) > 0
        violable[0] |= not violable.any()
        self._live = np.flatnonzero(violable)
        ends = np.arange(len(cells) + 1) * self._starts[-1]
        self._by_cell = csr_array((self._gains.ravel(), index.ravel(), ends), (len(cells), size))
        self.deviations = np.concatenate(labels)[self._live]
        self.shape = len(self._live), len(cells)

    def _spread(self, values: Floats) -> Floats:
        full = np.zeros(self._size)
        full[self._live] = values
        return full

    def sparse(self) -> Any:
        return self._by_cell.T.tocsr()[self._live]

    def times(self, p: Floats) -> Floats:
        return (self._by_cell.T @ p)[self._live]

    def weighed(self, multipliers: Floats) -> Floats:
        return self._by_cell @ self._spread(multipliers)

    def row_gram(self, weights: Floats) -> Floats:
        gram = aligned(self._size, self._size + WIDTH)
        _row_gram(
            self._gains.ravel(), self._rows, self._starts, weights, gram.shape[1], gram.ravel()
        )
        live = np.empty((len(self._live),) * 2)
        _select(gram, self._live, live)
        return live

    @cached_property
    def _room(self) -> Floats:
        """Reused, as fresh pages cost as much as the factoring."""
        return np.empty((self.shape[1] + 1,) * 2)

    def column_gram(self, weights: Floats) -> Floats:
        from scipy.linalg.blas import dsyrk

        # Two profiles meet only in the rows of an action that they share.
        gram, roots = self._room, np.sqrt(self._spread(weights))
        gram.fill(0.0)
        for k, rows in enumerate(self._rows.T):
            start, end = self._starts[k : k + 2]
            order = np.argsort(rows, kind="stable")
            for group in np.split(order, np.flatnonzero(np.diff(rows[order])) + 1):
                block = self._gains[group, start:end] * roots[rows[group[0]] :][: end - start]
                gram[group[:, None], group] += dsyrk(1.0, block.T, trans=1)
        return gram

    def constraints(self) -> Any:
        """Itself, or a dense matrix if that is what it is."""
        from hannan.equilibria.lp.interior import Dense

        return Dense(self._gains.T[self._live]) if self._coarse else self
