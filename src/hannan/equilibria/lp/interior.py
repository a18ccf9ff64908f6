"""One primal-dual interior-point method for minimax, correlated and most-even equilibria.

Over distributions p and a level t >= 0, it solves

    minimize  cost . p - evenness * entropy(p) + penalty * t   subject to   G p <= t.

The level makes every start feasible and keeps the multipliers bounded, even where `G p <= 0` has
no interior, as is usual for equilibria.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.linalg import blas, lapack

from hannan.base.arrays import Floats
from hannan.equilibria.search import DEADLINE

_MOST_STEPS = 90
_QUICKEST = 1e11  # cubed unknowns a second, to guess how long the first step takes


class Constraints(Protocol):
    """G. Gram matrices need only upper triangles, and the columns' has a spare row and column."""

    shape: tuple[int, int]

    def times(self, p: Floats) -> Floats: ...
    def weighed(self, multipliers: Floats) -> Floats: ...
    def row_gram(self, weights: Floats) -> Floats: ...
    def column_gram(self, weights: Floats) -> Floats: ...


class Dense:
    """All its algebra is SciPy's, as NumPy's BLAS has rival threads that spin while idle."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.shape = np.ascontiguousarray(matrix), matrix.shape

    def times(self, p: Floats) -> Floats:
        return blas.dgemv(1.0, self.matrix.T, p, trans=1)

    def weighed(self, multipliers: Floats) -> Floats:
        return blas.dgemv(1.0, self.matrix.T, multipliers)

    def row_gram(self, weights: Floats) -> Floats:
        return blas.dsyrk(1.0, (self.matrix * np.sqrt(weights)).T, trans=1, lower=1).T

    def column_gram(self, weights: Floats) -> Floats:
        scaled = np.zeros((self.shape[0], self.shape[1] + 1))
        np.multiply(self.matrix, np.sqrt(weights)[:, None], out=scaled[:, :-1])
        return blas.dsyrk(1.0, scaled.T, lower=1).T


class Iterate(NamedTuple):
    p: Floats
    multipliers: Floats
    level: float
    slackness: float  # the duality gap of the penalized problem, once it is feasible


def _dot(x: Floats, y: Floats) -> float:
    return float((x * y).sum())


def _substitute(factor: Floats, side: Floats) -> Floats:
    return blas.dtrsv(factor, blas.dtrsv(factor, side, lower=1), lower=1, trans=1)


def _factored(build: Callable[[], Floats], diagonal: Floats) -> Callable[[Floats], Floats]:
    """Solves with `build() + diag(diagonal)`. Degenerate games need a little regularizing."""
    for damping in 1e-15, 1e-13, 1e-10, 1e-6:
        gram = build()
        np.fill_diagonal(gram, (gram.diagonal() + diagonal) * (1 + damping))
        factor, failed = lapack.dpotrf(gram.T, lower=1, overwrite_a=1, clean=0)
        if not failed:
            return partial(_substitute, factor)
    raise FloatingPointError


def _newton(g: Constraints, stiff: Floats, soft: Floats) -> Callable[..., Any]:
    """Solves for (dz, dy, dv), where z = (p, t), H = [G, -1] and e = (1, ..., 1, 0):

    stiff dz + H'dy - e dv = a,   H dz - soft dy = b,   e . dz = c.
    """

    def forward(z: Floats) -> Floats:
        return g.times(z[:-1]) - z[-1]

    def backward(y: Floats) -> Floats:
        return np.append(g.weighed(y), -y.sum())

    def by_rows() -> Floats:
        gram = g.row_gram(1 / stiff[:-1])
        gram += 1 / stiff[-1]
        return gram

    def by_columns() -> Floats:
        gram = g.column_gram(1 / soft)
        gram[:, -1] = -backward(1 / soft)
        return gram

    rows_are_fewer = g.shape[0] <= g.shape[1]
    invert = _factored(by_rows, soft) if rows_are_fewer else _factored(by_columns, stiff)

    def unbordered(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        if rows_are_fewer:
            dy = invert(forward(a / stiff) - b)
            return (a - backward(dy)) / stiff, dy
        dz = invert(a + backward(b / soft))
        return dz, (forward(dz) - b) / soft

    e = np.append(np.ones(g.shape[1]), 0.0)
    ez, ey = unbordered(e, np.zeros(g.shape[0]))

    def solve(a: Floats, b: Floats, c: float, refinements: int) -> Any:
        dz, dy = unbordered(a, b)
        dv = (c - dz[:-1].sum()) / ez[:-1].sum()
        dz, dy = dz + dv * ez, dy + dv * ey
        if not refinements:
            return dz, dy, dv
        left = (
            a - stiff * dz - backward(dy) + e * dv,
            b - forward(dz) + soft * dy,
            c - dz[:-1].sum(),
        )
        more = solve(*left, refinements - 1)
        return dz + more[0], dy + more[1], dv + more[2]

    return solve


def _reach(x: Floats, dx: Floats) -> float:
    """How far `x` can go along `dx` and stay positive."""
    return 1 / max(float((-dx / x).max()), 1e-9)


def interior(g: Constraints, cost: Any, penalty: float, evenness: float = 0.0) -> Iterator[Iterate]:
    """Mehrotra's predictor-corrector steps, until they stall."""
    m, n = g.shape
    p, y = np.full(n, 1 / n), np.full(m, min(penalty / 2, m**0.5) / m)
    loads, prices = g.times(p), cost + g.weighed(y) + evenness * np.log(p)
    level = max(loads.max(), 0) + max(np.ptp(loads), 1e-2)
    v = prices.min() - max(np.ptp(prices), 1e-2)
    # Primal (p, t, slacks) and dual (reduced costs, multipliers) pair off entry by entry.
    primal = np.r_[p, level, level - loads]
    dual = np.r_[prices - v, penalty - y.sum(), y]
    seconds = min(m, n) ** 3 / _QUICKEST
    for _ in range(_MOST_STEPS):
        z, slack, q, y = primal[: n + 1], primal[n + 1 :], dual[: n + 1], dual[n + 1 :]
        p, total = z[:-1], _dot(primal, dual)
        yield Iterate(p, y, z[-1], total)
        # A step cannot be cut short, so none starts that would end far past the deadline.
        if not 1e-17 < total < np.inf or (began := time.monotonic()) + seconds / 2 > DEADLINE.get():
            return
        prices = np.append(cost + g.weighed(y) + evenness * np.log(p) - v, penalty - y.sum())
        misses = z[-1] - g.times(p) - slack, 1 - p.sum()
        try:
            solve = _newton(g, (q + np.append(np.full(n, evenness), 0)) / z, slack / y)
        except FloatingPointError:
            return
        wanted = -primal * dual
        for correcting in False, True:
            a, b = wanted[: n + 1] / z + q - prices, misses[0] - wanted[n + 1 :] / y
            dz, dy, dv = solve(
                a, b, misses[1], refinements=correcting * ((total < 1e-3) + (total < 1e-7))
            )
            d_primal = np.append(dz, (wanted[n + 1 :] - slack * dy) / y)
            d_dual = np.append((wanted[: n + 1] - q * dz) / z, dy)
            eagerness = 0.9 if evenness else 0.995 if correcting else 1.0
            steps = [min(1.0, eagerness * _reach(*x)) for x in ((primal, d_primal), (dual, d_dual))]
            if evenness:
                steps = [min(steps)] * 2
            moved = primal + steps[0] * d_primal, dual + steps[1] * d_dual
            centering = min(1.0, _dot(*moved) / total) ** 3 * total / len(primal)
            wanted = centering - primal * dual - d_primal * d_dual
        if not all(np.isfinite(x).all() and x.min() > 1e-100 for x in moved):
            return
        (primal, dual), v, seconds = moved, v + steps[1] * dv, time.monotonic() - began
