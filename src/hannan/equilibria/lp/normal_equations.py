"""The Newton systems of an interior-point method, for large and mostly idle constraints.

The system is reduced to one unknown for each row, or one for each column. Near the answer only
some of those are heavy: the constraints that bind, or the weights that stay positive. The heavy
block is factored, and conjugate gradients take care of the rest.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import memory_limit
from hannan.numerics.lp.barrier import NewtonSolver
from hannan.numerics.lp.cholesky import Lines, cholesky, factor_by_qr, substituted, weighted_gram
from hannan.numerics.lp.work import Work

Product = Callable[[Floats], Floats]

_ALL_HEAVY = 600  # unknowns up to which the whole system is factored
_HEAVY = 30  # times its own diagonal term, that the matrix adds to a heavy unknown's
_MOST_ROUNDS = 400  # of conjugate gradients
_BLURRED = 1e-13  # a pivot this small beside its diagonal entry is mostly rounding
_MOST_FOR_QR = 10**9  # products
_DAMPINGS = 1e-15, 1e-13, 1e-10, 1e-6  # degenerate games need a little


class _Side(NamedTuple):
    """The system  diag(own) + L' diag(1 / other) L,  where L is A or its transpose."""

    lines: Lines
    times: Product
    weighed: Product
    own: Floats
    other: Floats
    diagonal: Floats
    heavy: Ints

    def apply(self, x: Floats) -> Floats:
        return self.own * x + self.weighed(self.times(x) / self.other)


class NormalEquations:
    """A matrix as `barrier_path` takes it. `products` may give quicker ways to A p and A'y."""

    def __init__(self, matrix: Lines, products: tuple[Product, Product] | None = None) -> None:
        self._rows: Lines
        self._columns: Lines
        if not isinstance(matrix, np.ndarray) and math.prod(matrix.shape) < 10**4 + 5 * matrix.nnz:
            matrix = matrix.toarray()
        if isinstance(matrix, np.ndarray):
            self._rows, self._columns = matrix, matrix.T
        else:
            self._columns = matrix.T.tocsr()
            matrix.sort_indices()
            self._rows = matrix
        self._squares = self._rows**2
        self._squares_by_column = self._squares.T
        self._products = products or (self._rows.__matmul__, self._columns.__matmul__)

    def times(self, p: Floats) -> Floats:
        return self._products[0](p)

    def weighed(self, multipliers: Floats) -> Floats:
        return self._products[1](multipliers)

    def sizes(self, p: Floats) -> Floats:
        """For each row, the root of the sum of its terms' squares."""
        return np.sqrt(self._squares @ p**2)

    def newton(self, stiff: Floats, soft: Floats) -> Work[NewtonSolver | None]:
        row_diagonal = soft + self._squares @ (1 / stiff)
        column_diagonal = stiff + self._squares_by_column @ (1 / soft)
        heavy_rows, heavy_columns = _heavy(row_diagonal, soft), _heavy(column_diagonal, stiff)
        by_rows = len(heavy_rows) <= len(heavy_columns)
        if by_rows:
            side = _Side(
                self._columns, self.weighed, self.times, soft, stiff, row_diagonal, heavy_rows
            )
        else:
            side = _Side(
                self._rows, self.times, self.weighed, stiff, soft, column_diagonal, heavy_columns
            )
        factor = yield from _heavy_factor(side)
        if factor is None:
            return None

        def reduced(a: Floats, b: Floats, accuracy: float) -> Work[tuple[Floats, Floats]]:
            if by_rows:
                dy = yield from _conjugate(side, factor, self.times(a / stiff) - b, accuracy)
                return (a - self.weighed(dy)) / stiff, dy
            dp = yield from _conjugate(side, factor, a + self.weighed(b / soft), accuracy)
            return dp, (self.times(dp) - b) / soft

        def refined(a: Floats, b: Floats, accuracy: float) -> Work[tuple[Floats, Floats]]:
            dp, dy = yield from reduced(a, b, accuracy)
            if accuracy > 1e-2 or (side.diagonal < 1e8 * side.own).all():
                return dp, dy
            left = a - stiff * dp - self.weighed(dy), b - self.times(dp) + soft * dy
            more_p, more_y = yield from reduced(*left, 1.0)
            return dp + more_p, dy + more_y

        return refined


def _heavy(diagonal: Floats, own: Floats) -> Ints:
    if len(own) <= _ALL_HEAVY:
        return np.arange(len(own))
    heaviness = diagonal / own
    return np.flatnonzero(heaviness >= min(_HEAVY, heaviness.max()))


def _heavy_factor(side: _Side) -> Work[Floats | None]:
    """The Cholesky factor of the heavy block, or None if there is none to be had."""
    heavy = side.heavy
    if 12 * len(heavy) ** 2 > memory_limit():
        return None
    for damping in _DAMPINGS:
        gram = yield from weighted_gram(side.lines, 1 / side.other, heavy)
        np.fill_diagonal(gram, side.diagonal[heavy] * (1 + damping))
        factor = yield from cholesky(gram)
        is_blurred = (
            factor is None or (factor.diagonal() ** 2 < _BLURRED * side.diagonal[heavy]).any()
        )
        if is_blurred and side.lines.shape[0] * len(heavy) ** 2 <= _MOST_FOR_QR:
            lines = side.lines[:, heavy]
            dense = lines if isinstance(lines, np.ndarray) else lines.toarray()
            return (yield from factor_by_qr(dense, 1 / side.other, side.own[heavy]))
        if factor is not None:
            return factor
    return None


def _conjugate(side: _Side, factor: Floats, wanted: Floats, accuracy: float) -> Work[Floats]:
    """Conjugate gradients, until the residual has shrunk to `accuracy` of what it was.

    The heavy equations are met exactly all along, as the least error there would swamp the rest.
    """
    heavy = side.heavy
    x = np.zeros(len(wanted))
    x[heavy] = substituted(factor, wanted[heavy])
    if len(heavy) == len(wanted) or accuracy >= 1:
        return x

    def guess(residual: Floats) -> Floats:
        change = residual / side.diagonal
        change[heavy] = 0.0
        change[heavy] = substituted(factor, (residual - side.apply(change))[heavy])
        return change

    residual = wanted - side.apply(x)
    direction = guess(residual)
    error = float(residual @ direction)
    enough = accuracy**2 * error
    for _ in range(_MOST_ROUNDS):
        moved = side.apply(direction)
        curvature = float(direction @ moved)
        if not (error > enough and curvature > 0):
            break
        x += error / curvature * direction
        residual -= error / curvature * moved
        guessed = guess(residual)
        last_error, error = error, float(residual @ guessed)
        direction = guessed + error / last_error * direction
        yield None
    return x
