"""Pure profiles of a table: an equilibrium if there is one, and the nearest if there is none."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.mixture import Mixture, pure
from hannan.equilibria.search import Candidate, Search, largest
from hannan.equilibria.spreads import rounding_in, usual_spans
from hannan.games.finite.table import Game, ZeroSumGame
from hannan.numerics.compiler import compiled, inline

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_LINES = 1000  # of a sparse matrix, among which its zeros are compared
_BLOCK = 2**16  # cells, which stay in the cache


@inline
def _greatest(table: Floats, first: int, stride: int, count: int) -> float:
    best = table[first]
    for at in range(first, first + stride * count, stride):
        best = max(best, table[at])
    return best


@compiled
def _first_stable(tables: Floats, shape: Ints, roundings: Floats, bests: Floats) -> int:
    """The first cell in which all play best responses, or -1.

    `bests` remembers each player's best payoff against each profile of the others, and starts NaN.
    """
    last, n = len(shape) - 1, shape[-1]
    for first in range(0, tables.shape[1], n):
        enough = _greatest(tables[last], first, 1, n) - roundings[last]
        for cell in range(first, first + n):
            is_stable, k, stride = tables[last, cell] >= enough, last, n
            while is_stable and k > 0:
                k -= 1
                earlier, later = cell // (stride * shape[k]), cell % stride
                others = earlier * stride + later
                if math.isnan(bests[k, others]):
                    start = earlier * stride * shape[k] + later
                    bests[k, others] = _greatest(tables[k], start, stride, shape[k])
                is_stable = tables[k, cell] >= bests[k, others] - roundings[k]
                stride *= shape[k]
            if is_stable:
                return cell
    return -1


def pure_equilibrium(game: Game, tol: float = 1e-9) -> Search:
    """The first profile from which no player gains more than rounding, if there is one."""
    shape = game.shape
    roundings = np.array([rounding_in(span, tol) for span in usual_spans(game)])
    bests = np.full((len(shape), int(game.cells) // min(shape)), np.nan)
    cell = _first_stable(game.payoffs.reshape(len(shape), -1), np.array(shape), roundings, bests)
    if cell >= 0:
        yield Candidate(pure(shape, np.unravel_index(cell, shape)), "pure equilibrium")


def best_pure_profile(game: Game) -> Mixture:
    """The profile with the least gap."""
    with np.errstate(over="ignore"):
        if not hasattr(game, "matrix"):
            gaps = np.zeros(game.shape)
            for k, table in enumerate(game.payoffs):
                np.maximum(gaps, table.max(axis=k, keepdims=True) - table, out=gaps)
            return pure(game.shape, np.unravel_index(gaps.argmin(), game.shape))
        matrix = cast(ZeroSumGame, game).matrix
        if isinstance(matrix, np.ndarray):
            return pure(game.shape, _in_matrix(matrix, matrix.min(axis=1), matrix.max(axis=0))[1:])
        return pure(game.shape, _in_sparse_matrix(matrix))


def _in_matrix(matrix: Floats, row_lows: Floats, column_highs: Floats) -> tuple[float, int, int]:
    """The least gap in a zero-sum game, with its row and its column."""
    height = max(1, _BLOCK // matrix.shape[1])
    best = []
    for top in range(0, len(matrix), height):
        block = matrix[top : top + height]
        gaps = np.maximum(column_highs - block, block - row_lows[top : top + height, None])
        row, column = divmod(int(gaps.argmin()), matrix.shape[1])
        best.append((float(gaps[row, column]), top + row, column))
    return min(best)


def _in_sparse_matrix(matrix: csr_array) -> tuple[int, int]:
    """Among the stored cells, and all cells of the safest rows and columns."""
    row_lows = matrix.min(axis=1).toarray().ravel()
    column_highs = matrix.max(axis=0).toarray().ravel()
    rows, columns = largest(row_lows, _MOST_LINES), largest(-column_highs, _MOST_LINES)
    block = matrix[rows][:, columns].toarray()
    least, row, column = _in_matrix(block, row_lows[rows], column_highs[columns])
    stored = matrix.tocoo()
    gaps = np.maximum(column_highs[stored.col] - stored.data, stored.data - row_lows[stored.row])
    if gaps.min(initial=np.inf) < least:
        return stored.row[gaps.argmin()], stored.col[gaps.argmin()]
    return rows[row], columns[column]
