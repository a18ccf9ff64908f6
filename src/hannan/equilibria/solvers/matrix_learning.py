"""Alternating predictive regret matching on a matrix game, as fast as memory allows.

Products dominate, and they wait on memory. So the matrix is rounded to 16 bits, kept by rows and
by columns, and read only for actions that have weight. The result is a guess, to be checked.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats, Ints
from hannan.learners.algorithms.regret_matching import RegretMatching
from hannan.learners.contract.bank import Bank
from hannan.learners.contract.copies import Copies, learn, loss_of, strategy_of
from hannan.learners.contract.setting import Setting
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lp.work import Work
from hannan.numerics.memory import aligned
from hannan.numerics.vectors import add, least

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# When players alternate, a partial forecast converges soonest.
_LEARNER = RegretMatching(plus=True, predictive=1 / 3)
_LEVELS = 65534  # across the payoff range
_MOST_TURNED = 5 * 10**7  # a larger matrix is kept by rows only, to save memory
_LANES, _BAND = 256, 32
_PRODUCTS_PER_STEP, _CELLS_PER_STEP = 5 * 10**8, 10**7  # between heartbeats

Rounded = NDArray[np.int16]
Singles = NDArray[np.float32]
Indices = NDArray[np.uint32]


class Losses(NamedTuple):
    """One player's losses: `factor` times a matrix, in whichever of three forms is not empty.

    Attributes:
        by_rival: A row for each of the rival's actions.
        by_own: A row for each of her own.
        starts: With `columns` and `values`, a sparse row for each of the rival's actions.
    """

    factor: float
    by_rival: Rounded = np.zeros((0, 0), np.int16)
    by_own: Rounded = np.zeros((0, 0), np.int16)
    starts: Ints = np.zeros(0, np.int64)
    columns: Indices = np.zeros(0, np.uint32)
    values: Singles = np.zeros(0, np.float32)


class Side(NamedTuple):
    """One player.

    Attributes:
        sums: Room for the product of her matrix and the rival's strategy.
        played: Room for the rival's actions that have weight.
        weights: Room for their weights.
        lanes: Room for partial sums.
    """

    losses: Losses
    learner: Copies
    strategy_total: Floats
    loss_total: Floats
    sums: Singles
    played: Indices
    weights: Singles
    lanes: Singles


@inline
def _multiply_by_own(side: Side, rival: Floats) -> None:
    """Sums in many lanes, since the compiler may not reorder a single one."""
    matrix, lanes, n = side.losses.by_own, side.lanes, len(rival)
    for j in range(n):
        side.weights[j] = rival[j]
    for i in range(len(matrix)):
        for lane in range(_LANES):
            lanes[lane] = 0.0
        for start in range(0, n, _LANES):
            line, weights = matrix[i, start:], side.weights[start:]
            for lane in range(min(_LANES, n - start)):
                lanes[lane] += np.float32(line[lane]) * weights[lane]
        for lane in range(_LANES):
            side.sums[i] += lanes[lane]


@inline
def _multiply_by_rival(side: Side, count: int) -> None:
    """Four rows share a trip along the sums. Weights of zero fill out the last four."""
    matrix, sums, played, weights = side.losses.by_rival, side.sums, side.played, side.weights
    for at in range(count, count + 3):
        played[at], weights[at] = 0, 0.0
    for at in range(0, count, 4):
        i0, i1, i2, i3 = played[at], played[at + 1], played[at + 2], played[at + 3]
        w0, w1, w2, w3 = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        for j in range(matrix.shape[1]):
            first = w0 * np.float32(matrix[i0, j]) + w1 * np.float32(matrix[i1, j])
            sums[j] += first + (w2 * np.float32(matrix[i2, j]) + w3 * np.float32(matrix[i3, j]))


@inline
def _find_losses(side: Side, rival: Floats) -> None:
    losses, sums, count = side.losses, side.sums, 0
    for j in range(len(sums)):
        sums[j] = 0.0
    for i in range(len(rival)):  # always written, and kept only if played: this needs no branch
        side.played[count], side.weights[count] = i, rival[i]
        count += rival[i] > 0.0
    if len(losses.by_rival):
        _multiply_by_rival(side, count)
    elif len(losses.by_own):
        _multiply_by_own(side, rival)
    else:
        for i in side.played[:count]:
            for at in range(losses.starts[i], losses.starts[i + 1]):
                sums[losses.columns[at]] += rival[i] * losses.values[at]
    loss = loss_of(side.learner, 0)
    for j in range(len(sums)):
        loss[j] = losses.factor * sums[j]


@compiled
def _learn(rows: Side, columns: Side, start: int, stop: int, enough: float) -> tuple[int, float]:
    gap = np.inf
    for t in range(start + 1, stop + 1):
        for side, rival in (rows, columns), (columns, rows):
            opposed = strategy_of(rival.learner, 0)
            _find_losses(side, opposed)
            add(rival.strategy_total, float(t) ** 2, opposed)
            add(side.loss_total, float(t) ** 2, loss_of(side.learner, 0))
            learn(side.learner, t)
        total_weight = t * (t + 1.0) * (2 * t + 1.0) / 6
        gap = -(least(rows.loss_total) + least(columns.loss_total)) / total_weight
        if gap <= enough:
            return t, gap
    return stop, gap


@compiled
def _round_off(
    matrix: Floats,
    rows: tuple[int, int],
    limits: tuple[float, float],
    rounded: Rounded,
    turned: Rounded,
) -> None:
    middle, half_range = limits[0] / 2 + limits[1] / 2, limits[1] / 2 - limits[0] / 2
    for top in range(rows[0], rows[1], _BAND):
        bottom = min(top + _BAND, rows[1])
        for i in range(top, bottom):
            for j in range(matrix.shape[1]):
                level = (matrix[i, j] - middle) / half_range * (_LEVELS / 2)
                rounded[i, j] = np.int32(level + 32768.5) - 32768  # truncating a positive rounds it
        for j in range(len(turned)):
            for i in range(top, bottom):
                turned[j, i] = rounded[i, j]


def _side(losses: Losses, bank: Bank, rivals: int) -> Side:
    return Side(
        losses,
        bank.copies,
        strategy_total=aligned(bank.n),
        loss_total=aligned(bank.n),
        sums=np.zeros(bank.n, np.float32),
        played=np.zeros(rivals + 3, np.uint32),
        weights=np.zeros(rivals + 3, np.float32),
        lanes=np.zeros(_LANES, np.float32),
    )


class Learning:
    """Both players' learning so far.

    Attributes:
        cost: Of a round, in products of rounded numbers.
        gap: That of the quadratically weighted averages, as a share of the payoff range.
    """

    def __init__(self, losses: Sequence[Losses], shape: Sequence[int], cost: int) -> None:
        self._banks = [Bank(_LEARNER.prepared(Setting(n, reduced=True)), n) for n in shape]
        self._sides = list(map(_side, losses, self._banks, reversed(shape)))
        self.cost, self.rounds, self.gap = cost, 0, np.inf

    def advance(self, most: int, enough: float) -> None:
        """Learn for a moment, but not past round `most` or below the gap `enough`."""
        stop = min(most, self.rounds + 1 + _PRODUCTS_PER_STEP // self.cost)
        self.rounds, self.gap = _learn(self._sides[0], self._sides[1], self.rounds, stop, enough)

    def averages(self) -> list[Floats]:
        return [side.strategy_total / side.strategy_total.sum() for side in self._sides]


def sparse_learning(matrix: csr_array) -> Learning:
    """Prepare to learn on the row player's payoffs, which have a range of 1."""
    losses = [
        Losses(
            factor,
            starts=rows.indptr.astype(np.int64),
            columns=rows.indices.astype(np.uint32),
            values=rows.data.astype(np.float32),
        )
        for factor, rows in ((-1.0, matrix.T.tocsr()), (1.0, matrix))
    ]
    return Learning(losses, matrix.shape, cost=20 * (matrix.nnz + sum(matrix.shape)))


def dense_learning(matrix: Floats, low: float, high: float) -> Work[Learning]:
    """Prepare to learn on the row player's payoffs, which lie between `low` and `high`."""
    m, n = matrix.shape
    keeps_both = m * n <= _MOST_TURNED
    rounded, turned = np.empty((m, n), np.int16), np.empty((n if keeps_both else 0, m), np.int16)
    height = max(_BAND, _CELLS_PER_STEP // n)
    for top in range(0, m, height):
        _round_off(matrix, (top, min(top + height, m)), (low, high), rounded, turned)
        yield None
    unit = 1 / _LEVELS
    row_losses = Losses(-unit, by_rival=turned) if keeps_both else Losses(-unit, by_own=rounded)
    return Learning([row_losses, Losses(unit, by_rival=rounded)], (m, n), cost=m * n)
