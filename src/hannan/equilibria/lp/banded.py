"""An interior-point method for games in which each action meets only its neighbors.

Such are patrols on a line or a ring, and diagonal games. Their supports are large, which is the
worst case for every other method, but in the right order their Newton systems are narrow bands.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.lp.central_path import Point, stepped
from hannan.equilibria.lp.matrix import Solution
from hannan.numerics.compiler import compiled

_MOST_STEPS = 60
_MOST_PRODUCTS = 10**9  # in one factorization, which cannot be interrupted
_NARROW = 6  # a band pays if it is this many times narrower than the matrix
_DAMPING = 1e-14


@compiled
def _add_gram(band: Floats, starts: Ints, rows: Ints, values: Floats, weights: Floats) -> None:
    """band[i, d] += entry (i + d, i) of G diag(weights) G', for G in sorted sparse columns."""
    for j in range(len(weights)):
        for first in range(starts[j], starts[j + 1]):
            i, factor = rows[first], weights[j] * values[first]
            for second in range(first, starts[j + 1]):
                band[i, rows[second] - i] += factor * values[second]


class Banded:
    """A sparse game with a range of 1, its rows reordered so that each column's are close."""

    def __init__(self, payoffs: sparse.csr_array) -> None:
        m, n = payoffs.shape
        by_column = payoffs.tocsc()
        neighbors = np.concatenate([payoffs.indices + m, by_column.indices])
        starts = np.concatenate([payoffs.indptr, payoffs.nnz + by_column.indptr[1:]])
        graph = sparse.csr_array((np.ones(len(neighbors)), neighbors, starts), (m + n, m + n))
        order = reverse_cuthill_mckee(graph, symmetric_mode=True)
        self._order = order[order < m]
        self._g = payoffs[self._order].tocsc()
        self._turned = self._g.T
        self._starts, self._rows = self._g.indptr.astype(np.int64), self._g.indices.astype(np.int64)
        used = np.flatnonzero(np.diff(self._starts))
        reaches = self._rows[self._starts[used + 1] - 1] - self._rows[self._starts[used]]
        self._width = 1 + int(reaches.max(initial=0))

    @property
    def is_narrow(self) -> bool:
        shape = self._g.shape
        return _NARROW * self._width <= min(shape) and max(shape) * self._width**2 < _MOST_PRODUCTS

    def solutions(self) -> Iterator[Solution]:
        """Uniform play, which solves many cyclic games, and then each step's mixtures."""
        m, n = self._g.shape
        x, y = np.full(m, 1 / m), np.full(n, 1 / n)
        to_rows, to_columns = self._g @ y, self._turned @ x
        low, high = to_columns.min(), to_rows.max()
        room = max(high - low, 1e-12)
        # The primal is y and how far each row trails; the dual is how far each column does, and x.
        point: Point | None = (
            np.concatenate([y, high + room - to_rows]),
            np.concatenate([to_columns - low + room, x]),
        )
        for _ in range(_MOST_STEPS):
            if point is None or point[0] @ point[1] < 1e-17:
                return
            x, y = point[1][n:] / point[1][n:].sum(), point[0][:n] / point[0][:n].sum()
            unordered = np.empty(m)
            unordered[self._order] = x
            gap = float((self._g @ y).max() - (self._turned @ x).min())
            yield Solution((unordered, y), gap, "interior point")
            newton = self._newton(point)
            point = None if newton is None else stepped(point, newton)

    def _newton(self, point: Point) -> Callable[[Floats], Point] | None:
        g, turned, (m, n) = self._g, self._turned, self._g.shape
        y, row_slack, column_slack, x = point[0][:n], point[0][n:], point[1][:n], point[1][n:]
        give = y / column_slack
        band = np.zeros((m, self._width))
        _add_gram(band, self._starts, self._rows, g.data, give)
        band[:, 0] = (band[:, 0] + row_slack / x) * (1 + _DAMPING)
        factor, failed = lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
        if failed:
            return None

        # Each player's value is a further unknown, which keeps her rival's weights summing to 1.
        border = np.array([g @ give, np.ones(m)])
        responses = lapack.dpbtrs(factor, border.T, lower=1)[0]
        corner = border @ responses
        corner[0, 0] -= give.sum()
        try:
            inverse = np.linalg.inv(corner)
        except np.linalg.LinAlgError:
            return None
        row_miss, column_miss = g @ y + row_slack, turned @ x - column_slack
        row_miss -= row_miss @ x
        column_miss -= column_miss @ y

        def move(wanted: Floats) -> Point:
            pull = give * (wanted[:n] / y - column_miss)
            dx = lapack.dpbtrs(factor, g @ pull + wanted[n:] / x + row_miss, lower=1)[0]
            values = inverse @ ([pull.sum() + y.sum() - 1, 1 - x.sum()] - border @ dx)
            dx += responses @ values
            dy = pull + give * (values[0] - turned @ dx)
            d_row_slack = (wanted[n:] - row_slack * dx) / x
            d_column_slack = (wanted[:n] - column_slack * dy) / y
            return np.concatenate([dy, d_row_slack]), np.concatenate([d_column_slack, dx])

        return move
