"""Two-player constant-sum games: learn the neighborhood, then solve a working set exactly."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.equilibria.checking import product
from hannan.equilibria.lp.simplex import simplex
from hannan.equilibria.search import Candidate, Search, Steps, cleaned, grown, placed
from hannan.games.finite.table import ZeroSumGame

_SMALL = 170**2  # cells that the simplex method solves faster than anything can shrink them
_MEDIUM = 1300**2  # cells up to which it is tried before the interior-point method
_WORTH_THINNING = 600**2  # cells from which an array of mostly zeros is treated as sparse
_THIN = 10  # entries for each action, up to which HiGHS beats dense methods on a large support
_FEW = 90  # actions in a working set that is grown without learning first
_COARSE = 2e-5  # the least gap that learning on a rounded matrix can be trusted to reach

Pair = Sequence[Floats]


def _products(matrix: Floats, x: Floats, y: Floats) -> list[Floats]:
    """Not through BLAS, whose idle threads would spin against the solver's."""
    return [np.einsum("ij,j->i", matrix, y), -np.einsum("i,ij->j", x, matrix)]


class Matrix:
    """The row player's payoffs, with a range of 1."""

    def __init__(self, game: ZeroSumGame) -> None:
        self.game, self.shape = game, game.shape
        self.origin, self.unit = float(game.units[0][0]), float(game.units[1][0])
        self.span = float(game.limits[1][0] - game.limits[0][0]) or 1.0

    @cached_property
    def sparse(self) -> Any:
        """The matrix in SciPy's form, or None if it is dense."""
        raw = self.game.matrix
        if not isinstance(raw, np.ndarray):
            return raw
        if raw.size < _WORTH_THINNING or np.count_nonzero(raw[::16]) > raw[::16].size / 50:
            return None
        from scipy.sparse import csr_array

        cells = np.flatnonzero(raw != 0)
        return csr_array((raw.ravel()[cells], np.divmod(cells, self.shape[1])), self.shape)

    @property
    def is_thin(self) -> bool:
        large = self.game.cells >= _WORTH_THINNING
        return large and self.sparse is not None and self.sparse.nnz <= _THIN * sum(self.shape)

    def block(self, rows: Any = slice(None), columns: Any = slice(None)) -> Floats:
        matrix = self.game.matrix
        if not isinstance(matrix, np.ndarray):
            block = matrix[rows][:, columns].toarray()
        elif isinstance(rows, slice) or isinstance(columns, slice):
            block = matrix[rows, columns]
        else:
            block = matrix[np.ix_(rows, columns)]
        block = block - self.origin
        block /= self.unit
        block /= self.span
        return block

    def payoffs(self, pair: Pair) -> list[Floats]:
        """What each player's actions pay her against the other's mixture."""
        (m, n), (rows, columns) = self.shape, map(np.flatnonzero, pair)
        if 16 * (len(rows) * n + 4 * len(columns) * m) < m * n:
            return [
                self.block(columns=columns) @ pair[1][columns],
                -pair[0][rows] @ self.block(rows),
            ]
        if isinstance(self.game.matrix, np.ndarray) and self.game.is_plain:
            paid = _products(self.game.matrix, *pair)
            return [
                (u - sign * self.origin) / self.unit / self.span
                for u, sign in zip(paid, (1, -1), strict=True)
            ]
        return [x[0] / self.span for x in self.game.action_payoffs([p[None] for p in pair])]


def _gap(payoffs: Pair) -> float:
    return float(payoffs[0].max() + payoffs[1].max())


def minimax(game: ZeroSumGame, tol: float, start: Pair | None) -> Search:
    matrix, (m, n) = Matrix(game), game.shape
    if m * n > _SMALL and min(m, n) > 1:
        pair = start or [np.eye(1, m)[0], np.eye(1, n)[0]]
        sets = [np.flatnonzero(p) for p in pair]
        most = _FEW + max(map(len, sets)) * (1 if tol >= _COARSE else 2)
        yield from _grow(matrix, sets, pair, tol, most if tol < _COARSE else most // 3)
        pair = yield from _learn(matrix, tol)
        payoffs = matrix.payoffs(pair)
        # An action may belong if it is played, or if it trails the best by little more than noise.
        sets = [
            np.flatnonzero((u.max() - u <= 25 * _gap(payoffs)) | (p > 0.02 * (p @ p)))
            for p, u in zip(pair, payoffs, strict=True)
        ]
        if matrix.is_thin and min(map(len, sets)) ** 2 > 1.5 * _WORTH_THINNING:
            yield from _by_highs(matrix)
        yield from _grow(matrix, sets, pair, tol, m + n, margin=payoffs)
    if _fits(m, n):
        for exact in (_by_simplex, _by_newton) if m * n <= _MEDIUM or min(m, n) == 1 else ():
            pair = yield from exact(matrix.block(), tol, None)
            yield Candidate(product(pair), _NAMES[exact])
    yield from _by_highs(matrix)


def _fits(m: int, n: int) -> bool:
    return m * n <= _SMALL or (24 * m * n < memory_limit() and min(m, n) <= 12_000)


def _learn(matrix: Matrix, tol: float) -> Steps[Pair]:
    from hannan.equilibria.solvers.matrix_learning import Learning

    entries = matrix.game.matrix if matrix.sparse is None else matrix.sparse
    learning = Learning(entries, matrix.game.low[0], matrix.game.high[0])
    # Spend a part of what Newton's method would, or most of it if learning may be enough.
    newton: float = 30 * min(matrix.shape) * matrix.game.cells / learning.cost
    newton /= 10 if matrix.is_thin else 1  # HiGHS can finish instead
    most = 200 + int(newton / (3 if tol >= _COARSE else 40))
    enough = 0.98 * tol if tol >= _COARSE else _COARSE
    while True:
        learning.advance(most, enough)
        yield Candidate(product(learning.averages()), "learning", max(learning.gap, _COARSE / 2))
        if learning.gap <= enough:
            enough = 0.8 * learning.gap
        if learning.rounds >= most or enough < _COARSE * 0.9:
            return learning.averages()


def _grow(
    matrix: Matrix, sets: Any, pair: Pair, tol: float, most: int, margin: Any = None
) -> Search:
    """Solve the game on sets of actions, and add the best responses, until none gains."""
    payoffs = margin or matrix.payoffs(pair)
    if margin is None:
        yield Candidate(product(pair), "start", _gap(payoffs))
    for attempt in range(200):
        if attempt or margin is None:
            sizes = list(map(len, sets))
            for k, u in enumerate(payoffs):
                gaining = int(np.count_nonzero(u > u[sets[k]].max() + tol / 4))
                # Those that nearly gain come along, as they tend to gain next.
                extra = min(gaining, 2 + sizes[k] // 2) + sizes[k] * min(attempt, 4) // 16
                sets[k] = grown(sets[k], u, -np.inf, extra)
            if attempt and sizes == list(map(len, sets)):
                return
        sizes = list(map(len, sets))
        if min(sizes) > most or not _fits(*sizes):
            return
        block = matrix.block(*sets)
        guess = [p[own] for p, own in zip(pair, sets, strict=True)]
        for exact in (_by_simplex, _by_newton)[not _suits_simplex(block) :]:
            x, y = yield from exact(block, tol / 2, guess if min(sizes) > _FEW else None)
            if _gap(_products(block, x, y)) <= tol:
                break
        pair = [placed(*part) for part in zip((x, y), sets, matrix.shape, strict=True)]
        payoffs = matrix.payoffs(pair)
        yield Candidate(product(pair), _NAMES[exact], _gap(payoffs))


def _by_simplex(block: Floats, tol: float, guess: Pair | None) -> Steps[Pair]:
    # A large game gets as many pivots as Newton's method would cost.
    pivots = 3 * min(block.shape) if min(block.shape) > 400 else None
    for _ in range(3):  # starting again from the answer clears the rounding that has built up
        yield None
        guess = [cleaned(p, 1e-14 * p.sum()) for p in simplex(block, guess, pivots)]
        if pivots is None or not tol < _gap(_products(block, *guess)) < 1e-4:
            break
    assert guess is not None
    return guess


def _suits_simplex(block: Floats) -> bool:
    """A large game needs a guess, and learning gives none if rare outliers dwarf the rest."""
    if min(block.shape) <= 400:
        return block.size <= _MEDIUM or min(block.shape) <= _FEW
    steps = np.abs(np.diff(block[::50]))
    return block.size <= _MEDIUM and bool((steps > 30 * _COARSE).sum() >= (steps > 0).sum() / 20)


def _by_newton(block: Floats, tol: float, _: Pair | None) -> Steps[Pair]:
    from hannan.equilibria.lp.interior import Dense, interior

    # The level is the value, so the payoffs are moved to make it positive.
    shift = 0.05 - max(block.min(axis=1).max(), block.mean(axis=0).min())
    g, best, least = Dense(block + shift), [], np.inf
    for step in interior(g, 0.0, 1.0):
        x, y = cleaned(step.multipliers), cleaned(step.p)
        if (gap := g.times(y).max() - g.weighed(x).min()) < least:
            best, least = [x, y], gap
        if gap <= tol / 2:
            break
        yield None
    # Weights that are still on their way to zero would only clutter the support.
    x, y = (cleaned(p, least**0.5 / len(p)) for p in best)
    return [x, y] if g.times(y).max() - g.weighed(x).min() <= max(least, tol) else best


_NAMES = {_by_simplex: "simplex", _by_newton: "interior point"}


def _by_highs(matrix: Matrix) -> Search:
    from scipy.sparse import csr_array

    from hannan.equilibria.lp.highs import highs

    rows = matrix.block() if matrix.sparse is None else matrix.sparse / matrix.unit / matrix.span
    for found in highs(csr_array(rows), None):
        yield found and Candidate(product(map(cleaned, found[::-1])), "HiGHS")
