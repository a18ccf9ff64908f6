"""Two-player constant-sum games: learn the neighborhood, then solve a working set exactly."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import memory_limit
from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Search, cleaned
from hannan.games.finite.table import ZeroSumGame
from hannan.numerics.lp.matrix import (
    FEW,
    SMALL,
    Matrix,
    Pair,
    Solution,
    by_simplex,
    first_sets,
    gap_of,
    grow,
    payoffs_in,
    polished,
)
from hannan.numerics.lp.simplex import simplex_steps
from hannan.numerics.lp.work import Work

if TYPE_CHECKING:
    from collections.abc import Generator

    from scipy.sparse import csr_array

_SMALL_IF_SPARSE = 260**2  # cells; sparse games have large supports, so shrinking them pays later
_MEDIUM = 1300**2  # cells up to which the simplex method is tried before the interior-point one
_LARGE = 600**2  # cells from which HiGHS can win
_THIN = 10  # entries for each action, up to which HiGHS beats dense methods on a large support
_MOST_ORDERED = 2 * 10**6  # entries that can be searched for a band between heartbeats
_COARSE = 2e-5  # the least gap that learning on a rounded matrix can be trusted to reach

Solutions = Iterator[Solution | None]


def matrix_of(game: ZeroSumGame) -> Matrix:
    return Matrix(game.matrix, float(game.low[0]), float(game.high[0]))


def minimax(game: ZeroSumGame, tol: float, start: Pair | None) -> Search:
    """Candidates for both players' optimal mixtures."""
    matrix = matrix_of(game)
    if matrix.cells <= SMALL:
        # This is nearly always right, so the driver's check is left to be the only one.
        strategies = yield from simplex_steps(matrix.entries if matrix.is_plain else matrix.block())
        yield Candidate(product(strategies), "simplex")
    for found in solutions(matrix, tol, start):
        if found is None:
            yield None
        else:
            yield Candidate(product(found.strategies), found.method, found.gap)


def solutions(matrix: Matrix, tol: float, start: Pair | None) -> Solutions:
    """Ever more costly attempts at a gap within `tol`."""
    m, n = matrix.shape
    sparse = None
    if matrix.cells > SMALL and min(m, n) > 1:
        sparse = yield from matrix.thinned()
        if sparse is not None and matrix.cells <= _SMALL_IF_SPARSE:
            yield (yield from by_simplex(matrix.block(), tol, None))
        elif sparse is not None and sparse.nnz <= _MOST_ORDERED:
            yield from _on_band(sparse, tol)
        yield from _on_working_sets(matrix, sparse, tol, start)
    if _fits(m, n) and (matrix.cells <= _MEDIUM or min(m, n) == 1):
        block = matrix.block()
        yield (yield from by_simplex(block, tol, None))
        yield (yield from _by_newton(block, tol))
    yield from _by_highs(matrix, sparse)


def _fits(m: int, n: int) -> bool:
    return m * n <= SMALL or (24 * m * n < memory_limit() and min(m, n) <= 12_000)


def _on_band(sparse: csr_array, tol: float) -> Solutions:
    from hannan.equilibria.lp.banded import Banded

    banded = Banded(sparse)
    yield None
    for found in banded.solutions() if banded.is_narrow else ():
        if found is not None and found.gap <= tol:
            x, y = _without_dust(found)
            yield Solution((x, y), float((sparse @ y).max() - (x @ sparse).min()), found.method)
        yield found


def _on_working_sets(
    matrix: Matrix, sparse: csr_array | None, tol: float, start: Pair | None
) -> Solutions:
    """Grow a small set in case the supports are small, and then a set that learning suggests."""
    sets, first = first_sets(matrix, start, tol)
    yield first
    started = int(max(map(np.count_nonzero, first.strategies)))
    most = FEW + 2 * started if tol < _COARSE else (FEW + started) // 3

    def is_small(m: int, n: int) -> bool:
        return min(m, n) <= most and _fits(m, n)

    yield from grow(matrix, sets, first.strategies, tol, _exactly, is_small)
    is_thin = sparse is not None and sparse.nnz <= _THIN * sum(matrix.shape)
    is_thin = is_thin and matrix.cells >= _LARGE
    guess = yield from _learn(matrix, sparse, is_thin, tol)
    sets = _likely_actions(guess, matrix.payoffs(guess))
    if is_thin and min(map(len, sets)) ** 2 > 1.5 * _LARGE:
        yield from _by_highs(matrix, sparse)
    yield from grow(matrix, sets, guess, tol, _exactly, _fits)


def _learn(
    matrix: Matrix, sparse: csr_array | None, is_thin: bool, tol: float
) -> Generator[Solution | None, None, Pair]:
    from hannan.equilibria.solvers.matrix_learning import dense_learning, sparse_learning

    is_dense = isinstance(matrix.entries, np.ndarray)
    if sparse is not None and (not is_dense or sparse.nnz <= matrix.cells / 50):
        learning = sparse_learning(sparse)
    else:
        learning = yield from dense_learning(matrix.entries, matrix.low, matrix.high)
    # Spend a part of what Newton's method would, or most of it if learning may be enough.
    newton_rounds = 30 * min(matrix.shape) * matrix.cells / learning.cost
    if is_thin:
        newton_rounds /= 10  # HiGHS can finish instead
    most = 200 + int(newton_rounds / (3 if tol >= _COARSE else 40))
    enough = 0.98 * tol if tol >= _COARSE else _COARSE
    while True:
        learning.advance(most, enough)
        yield Solution(learning.averages(), max(learning.gap, _COARSE / 2), "learning")
        if learning.gap <= enough:
            enough = 0.8 * learning.gap
        if learning.rounds >= most or enough < _COARSE * 0.9:
            return learning.averages()


def _likely_actions(guess: Pair, payoffs: Pair) -> list[Ints]:
    """Those that are played, or that trail the best by little more than noise."""
    noise = 25 * gap_of(payoffs)
    return [
        np.flatnonzero((paid.max() - paid <= noise) | (p > 0.02 * (p @ p)))
        for p, paid in zip(guess, payoffs, strict=True)
    ]


def _exactly(block: Floats, tol: float, guess: Pair | None) -> Work[Solution]:
    if not _suits_simplex(block):
        return (yield from _by_newton(block, tol))
    pivoted = yield from by_simplex(block, tol, guess)
    if pivoted.gap <= 2 * tol:
        return pivoted
    interior = yield from _by_newton(block, tol)
    return interior if interior.gap < pivoted.gap else pivoted


def _suits_simplex(block: Floats) -> bool:
    """A large game needs a guess, and learning gives none if rare outliers dwarf the rest."""
    if min(block.shape) <= 400:
        return block.size <= _MEDIUM or min(block.shape) <= FEW
    steps = np.abs(np.diff(block[::50]))
    return block.size <= _MEDIUM and bool((steps > 30 * _COARSE).sum() >= (steps > 0).sum() / 20)


def _by_newton(block: Floats, tol: float) -> Work[Solution]:
    from hannan.equilibria.lp.interior import dense_solutions

    best = None
    for found in dense_solutions(block):
        best = found or best
        if best is not None and best.gap <= tol / 2:
            break
        yield None
    assert best is not None
    strategies = _without_dust(best)
    clean = Solution(strategies, gap_of(payoffs_in(block, strategies)), best.method)
    if clean.gap > max(best.gap, tol):
        clean = yield from polished(Matrix(block, 0.0, 1.0), clean)
    return clean if clean.gap <= max(best.gap, tol) else best


def _without_dust(found: Solution) -> Pair:
    """An interior point's weights that are still on their way to zero clutter the support."""
    return [cleaned(p, abs(found.gap) ** 0.5 / len(p)) for p in found.strategies]


def _by_highs(matrix: Matrix, sparse: csr_array | None) -> Solutions:
    from scipy.sparse import csr_array

    from hannan.equilibria.lp.highs import BYTES_PER_ENTRY, highs

    if sparse is None:
        if BYTES_PER_ENTRY * matrix.cells > memory_limit():
            return
        sparse = csr_array(matrix.block())
    for found in highs(sparse):
        if found is None:
            yield None
            continue
        strategies = cleaned(found[0]), cleaned(found[1])
        yield Solution(strategies, gap_of(matrix.payoffs(strategies)), "HiGHS")
