"""Alternating predictive regret matching on a matrix game, as fast as memory allows.

Products dominate, and they wait on memory. So the matrix is rounded to 16 bits, kept by rows and
by columns, and read only for actions that have weight. The result is a guess, to be checked.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.learners.regret_matching import match_regrets
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.memory import aligned
from hannan.numerics.vectors import add, least, padded, row

_LEVELS = 65534  # across the payoff range
_MOST_TURNED, _LANES = 5 * 10**7, 256  # a larger matrix is kept by rows only, to save memory
_STRATEGY, _REGRETS, _LOSS, _SUM, _LOSS_SUM = range(5)


class Side(NamedTuple):
    """One player: her state, and how to find her losses from the rival's strategy.

    They are `sign` times the product with `dense`, whose rows are the rival's actions, or else
    with the sparse rows in `starts`, `columns` and `values`. If `across`, the rows of `dense`
    are her own actions, and `values` is room to work in.
    """

    n: int
    state: Floats
    sums: Any
    active: Any
    sign: float
    dense: Any
    starts: Any
    columns: Any
    values: Any
    across: bool = False


@inline
def _multiply_across(side: Side, rival: Floats) -> None:
    """Sums in many lanes, since the compiler may not reorder a single one."""
    m, n = side.dense.shape
    weights, lanes = side.values[:n], side.values[n:]
    for j in range(n):
        weights[j] = rival[j]
    for i in range(m):
        for lane in range(_LANES):
            lanes[lane] = 0.0
        for start in range(0, n, _LANES):
            line, own = side.dense[i, start:], weights[start:]
            for lane in range(min(_LANES, n - start)):
                lanes[lane] += np.float32(line[lane]) * own[lane]
        for lane in range(_LANES):
            side.sums[i] += lanes[lane]


@inline
def _multiply(side: Side, rival: Floats) -> None:
    sums, active, dense, count = side.sums, side.active, side.dense, 0
    for j in range(side.n):
        sums[j] = 0.0
    for i in range(len(rival)):
        active[count] = i
        count += rival[i] > 0.0
    if len(side.starts):
        for i in active[:count]:
            for at in range(side.starts[i], side.starts[i + 1]):
                sums[side.columns[at]] += rival[i] * side.values[at]
        return
    if side.across:
        _multiply_across(side, rival)
        return
    for at in range(0, count, 4):
        last = count - 1
        i0, i1, i2, i3 = (
            active[at],
            active[min(at + 1, last)],
            active[min(at + 2, last)],
            active[min(at + 3, last)],
        )
        w0, w1 = np.float32(rival[i0]), np.float32(rival[i1] * (at + 1 < count))
        w2, w3 = np.float32(rival[i2] * (at + 2 < count)), np.float32(rival[i3] * (at + 3 < count))
        for j in range(dense.shape[1]):
            first = w0 * np.float32(dense[i0, j]) + w1 * np.float32(dense[i1, j])
            sums[j] += first + (w2 * np.float32(dense[i2, j]) + w3 * np.float32(dense[i3, j]))


@inline
def _turn(side: Side, rival: Side, weight: float) -> None:
    """Face the rival's strategy, count both into the averages, and respond."""
    n, opposed = side.n, row(rival.state, _STRATEGY, rival.n)
    loss = row(side.state, _LOSS, n)
    _multiply(side, opposed)
    for j in range(n):
        loss[j] = side.sign * side.sums[j]
    add(row(rival.state, _SUM, rival.n), weight, opposed)
    add(row(side.state, _LOSS_SUM, n), weight, loss)
    match_regrets(row(side.state, _STRATEGY, n), row(side.state, _REGRETS, n), loss)


@compiled
def _learn(rows: Side, columns: Side, start: int, stop: int, enough: float) -> tuple[int, float]:
    gap = np.inf
    for t in range(start + 1, stop + 1):
        for side, rival in (rows, columns), (columns, rows):
            _turn(side, rival, float(t) ** 2)
        best = least(row(rows.state, _LOSS_SUM, rows.n)) + least(
            row(columns.state, _LOSS_SUM, columns.n)
        )
        gap = -best / (t * (t + 1.0) * (2 * t + 1.0) / 6)
        if gap <= enough:
            return t, gap
    return stop, gap


@compiled
def _round_off(matrix: Floats, middle: float, half_range: float, rounded: Any, turned: Any) -> None:
    m, n = matrix.shape
    for top in range(0, m, 32):
        for i in range(top, min(top + 32, m)):
            for j in range(n):
                rounded[i, j] = (
                    np.int32((matrix[i, j] - middle) / half_range * (_LEVELS / 2) + 32768.5) - 32768
                )
        for j in range(len(turned)):
            for i in range(top, min(top + 32, m)):
                turned[j, i] = rounded[i, j]


class Learning:
    """`gap` is that of the quadratically weighted averages, as a share of the payoff range."""

    def __init__(self, matrix: Any, low: float, high: float) -> None:
        (m, n), half_range = matrix.shape, high / 2 - low / 2
        nothing = np.zeros(0, np.int64), np.zeros(0, np.uint32), np.zeros(0, np.float32)
        parts: list[Any]
        if isinstance(matrix, np.ndarray):
            rounded, turned = (
                np.empty((m, n), np.int16),
                np.empty((n * (m * n <= _MOST_TURNED), m), np.int16),
            )
            _round_off(matrix, low / 2 + high / 2, half_range, rounded, turned)
            parts, unit, self.cost = [(turned, *nothing), (rounded, *nothing)], 1 / _LEVELS, m * n
            if not len(turned):
                parts[0] = rounded, *nothing[:2], np.zeros(n + _LANES, np.float32), True
        else:
            parts = [
                (
                    np.zeros((0, 0), np.int16),
                    x.indptr.astype(np.int64),
                    x.indices.astype(np.uint32),
                    (x.data / half_range).astype(np.float32),
                )
                for x in (matrix.T.tocsr(), matrix)
            ]
            unit, self.cost = 0.5, 20 * (matrix.nnz + m + n)
        self._sides = [
            Side(
                size,
                aligned(5 * padded(size)),
                np.zeros(size, np.float32),
                np.zeros(m + n, np.uint32),
                sign,
                *part,
            )
            for size, sign, part in zip((m, n), (-unit, unit), parts, strict=True)
        ]
        for side in self._sides:
            side.state[: side.n] = 1 / side.n
        self.rounds, self.gap = 0, np.inf

    def advance(self, most: int, enough: float) -> None:
        """Learn for a moment, but not past round `most` or below the gap `enough`."""
        stop = min(most, self.rounds + 1 + 10**9 // self.cost)
        rows, columns = self._sides
        self.rounds, self.gap = _learn(rows, columns, self.rounds, stop, enough)

    def averages(self) -> list[Floats]:
        sums = [side.state.reshape(5, -1)[_SUM, : side.n] for side in self._sides]
        return [total / total.sum() for total in sums]
