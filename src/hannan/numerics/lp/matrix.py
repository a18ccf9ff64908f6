"""A zero-sum game as a bare matrix, and its exact solution on a growing set of actions."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.lp.simplex import simplex_steps
from hannan.numerics.lp.work import Work

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SMALL = 170**2  # cells that the simplex method solves faster than anything can shrink them
FEW = 90  # actions that it solves faster than it can start from a guess
_CELLS_PER_BAND = 2**20  # of a temporary copy
_MOST_ROUNDS = 200
_SAMPLE = np.arange(1, 513) * 0.6180339887498949 % 1  # places that line up with no row or column
_MOST_UNUSUAL = 0.07  # the share of payoffs up to which a matrix is treated as sparse

Pair = Sequence[Floats]  # a vector for the row player, and one for the column player
Actions = Ints | slice
_ALL = slice(None)


class Solution(NamedTuple):
    """Both players' mixtures.

    Attributes:
        gap: What both together gain by deviating.
        is_corner: Whether indifference on their supports determines them.
    """

    strategies: Pair
    gap: float
    method: str
    is_corner: bool = False


def gap_of(payoffs: Pair) -> float:
    return float(payoffs[0].max() + payoffs[1].max())


def payoffs_in(block: Floats, strategies: Pair) -> Pair:
    """What each player's actions pay her. Not through BLAS, whose idle threads would spin."""
    x, y = strategies
    return np.einsum("ij,j->i", block, y), -np.einsum("i,ij->j", x, block)


class Matrix:
    """The row player's payoffs, dense or sparse, read as if their range were 1.

    Attributes:
        origin: What is subtracted from each: of all between `low` and `high`, the nearest to 0.
        offset: How many times the range that is.
    """

    def __init__(self, entries: Floats | csr_array, low: float, high: float) -> None:
        self.entries, self.low, self.high = entries, low, high
        self.shape: tuple[int, int] = entries.shape[0], entries.shape[1]
        self.cells = self.shape[0] * self.shape[1]
        self.origin = min(max(0.0, low), high)
        # The range itself may overflow, so it is kept as two factors.
        self._reach = max(high - self.origin, self.origin - low) or 1.0
        self._span = (high - self.origin) / self._reach + (self.origin - low) / self._reach or 1.0
        self.offset = abs(self.origin) / self._reach / self._span

    @property
    def is_plain(self) -> bool:
        """Whether the entries are an array whose sums neither overflow nor lose digits."""
        moderate = self.offset < 16 and 1e-100 < self._reach < 1e100
        return moderate and isinstance(self.entries, np.ndarray)

    def block(self, rows: Actions = _ALL, columns: Actions = _ALL) -> Floats:
        if not isinstance(self.entries, np.ndarray):
            block = self.entries[rows][:, columns].toarray()
        elif isinstance(rows, slice) or isinstance(columns, slice):
            block = self.entries[rows, columns]
        else:
            block = self.entries[np.ix_(rows, columns)]
        return self.in_ranges(block - self.origin)

    def in_ranges(self, differences: Floats) -> Floats:
        """Divide differences between payoffs by the range, in place."""
        if 1e-300 < self._reach < 1e300:
            differences *= 1 / (self._reach * self._span)
        else:
            differences /= self._reach
            differences /= self._span
        return differences

    def payoffs(self, strategies: Pair) -> Pair:
        """What each player's actions pay her against the other's mixture."""
        (m, n), (x, y) = self.shape, strategies
        raw: Pair
        if not isinstance(self.entries, np.ndarray):
            raw = self.entries @ y, -(x @ self.entries)
        elif self.cells > SMALL and self._is_quicker_on_supports(x, y):
            rows, columns = np.flatnonzero(x), np.flatnonzero(y)
            return self.block(columns=columns) @ y[columns], -x[rows] @ self.block(rows)
        elif self.is_plain:
            raw = payoffs_in(self.entries, strategies)
        else:
            paid, height = (np.zeros(m), np.zeros(n)), math.ceil(_CELLS_PER_BAND / n)
            for top in range(0, m, height):
                band = slice(top, top + height)
                paid[0][band], to_columns = payoffs_in(self.block(band), (x[band], y))
                paid[1][:] += to_columns
            return paid
        return self.in_ranges(raw[0] - self.origin), self.in_ranges(raw[1] + self.origin)

    def _is_quicker_on_supports(self, x: Floats, y: Floats) -> bool:
        m, n = self.shape
        return bool(16 * (np.count_nonzero(x) * n + 4 * np.count_nonzero(y) * m) < self.cells)

    def thinned(self) -> Work[csr_array | None]:
        """If nearly all payoffs are the same, how the others differ from that; or else None."""
        if not isinstance(self.entries, np.ndarray):
            sparse = self.entries.copy()
            self.in_ranges(sparse.data)
            return sparse
        cells = self.entries.ravel()
        sample = np.sort(cells[(_SAMPLE * len(cells)).astype(np.int64)])
        usual = sample[len(sample) // 2]
        if np.count_nonzero(sample != usual) > _MOST_UNUSUAL * len(sample):
            return None
        from scipy.sparse import csr_array

        found = []
        for first in range(0, len(cells), _CELLS_PER_BAND):
            found.append(first + np.flatnonzero(cells[first : first + _CELLS_PER_BAND] != usual))
            yield None
        places, (m, n) = np.concatenate(found), self.shape
        values = self.in_ranges(cells[places] - self.origin)
        values -= self.in_ranges(np.array([usual - self.origin]))
        return csr_array(
            (values, places % n, np.searchsorted(places, n * np.arange(m + 1))), (m, n)
        )

    def widened(self, strategies: Pair, sets: Sequence[Ints]) -> Pair:
        """Mixtures over sets of actions, as mixtures over all."""
        x, y = np.zeros(self.shape[0]), np.zeros(self.shape[1])
        x[sets[0]], y[sets[1]] = strategies
        return x, y


def equalized(block: Floats) -> Work[Pair | None]:
    """The mixtures that make both players indifferent in a square block, if just one pair does.

    Each weight is right to nearly its last digit, even a tiny one that offsets a huge payoff.
    """
    from hannan.numerics.lp.factors import factored

    n = len(block)
    sizes = np.abs(block)
    row_tops, column_tops = sizes.max(axis=1), sizes.max(axis=0)
    usual = float(np.median(row_tops)) or 1.0
    # Sharing an outlier's size between its row and its column lets it be their pivot.
    left, right = (np.append(np.maximum(x / usual, 1) ** -0.5, 1) for x in (row_tops, column_tops))
    system = np.zeros((n + 1, n + 1), order="F")
    system[:n, :n] = block / usual
    system[n, :n] = system[:n, n] = 1.0
    factors = yield from factored(system * left[:, None] * right)
    if not factors.least_pivot > 1e-11:
        return None
    side = np.eye(1, n + 1, n)[0]
    x, y = np.zeros((2, n + 1))
    for _ in range(3):  # each pass solves for what the last one missed
        x += left * factors.solve(right * (side - x @ system), transposed=True)
        y += right * factors.solve(left * (side - system @ y))
    x, y = np.maximum(x[:n], 0), np.maximum(y[:n], 0)
    return x / x.sum(), y / y.sum()


def polished(matrix: Matrix, found: Solution) -> Work[Solution]:
    """The corner that has the same supports, if there is one and it is no worse."""
    sets = [np.flatnonzero(p) for p in found.strategies]
    corner = None
    if len(sets[0]) == len(sets[1]):
        corner = yield from equalized(matrix.block(*sets))
    if corner is None:
        return found
    strategies = matrix.widened(corner, sets)
    gap = gap_of(matrix.payoffs(strategies))
    return Solution(strategies, gap, found.method, True) if gap <= found.gap + 1e-15 else found


def by_simplex(block: Floats, tol: float, guess: Pair | None) -> Work[Solution]:
    """A block is a matrix with a range of at most 1."""
    # A large game gets as many pivots as Newton's method would cost.
    most_pivots = 3 * min(block.shape) if min(block.shape) > 400 else None
    for _ in range(3):
        guess = yield from simplex_steps(block, guess, most_pivots)
        found = Solution(guess, gap_of(payoffs_in(block, guess)), "simplex", True)
        if found.gap > tol:
            found = yield from polished(Matrix(block, 0.0, 1.0), found)
        # Starting again from a near answer clears the rounding that has built up.
        if not tol < found.gap < 1e-4:
            break
        yield None
    return found


def _with_challengers(chosen: Ints, payoffs: Floats, tol: float, round_: int) -> Ints:
    """Add the actions that gain most. Those that nearly gain come along, as they tend to next."""
    gaining = int(np.count_nonzero(payoffs > payoffs[chosen].max() + tol / 4))
    count = min(gaining, 2 + len(chosen) // 2) + len(chosen) * min(round_, 4) // 16
    scores = payoffs.copy()
    scores[chosen] = np.inf
    count = min(len(chosen) + count, len(scores))
    return np.sort(np.argpartition(-scores, count - 1)[:count])


def grow(
    matrix: Matrix,
    sets: Sequence[Ints],
    guess: Pair,
    tol: float,
    solve: Callable[[Floats, float, Pair | None], Work[Solution]],
    affordable: Callable[[int, int], bool],
) -> Iterator[Solution | None]:
    """Solve the game on sets of actions, and add the best responses, until none gains."""
    for round_ in range(1, _MOST_ROUNDS):
        sizes = len(sets[0]), len(sets[1])
        if not affordable(*sizes):
            return
        own_guess = (guess[0][sets[0]], guess[1][sets[1]]) if min(sizes) > FEW else None
        found = yield from solve(matrix.block(*sets), tol / 2, own_guess)
        guess = matrix.widened(found.strategies, sets)
        payoffs = matrix.payoffs(guess)
        yield found._replace(strategies=guess, gap=gap_of(payoffs))
        sets = [_with_challengers(*own, tol, round_) for own in zip(sets, payoffs, strict=True)]
        if sizes == (len(sets[0]), len(sets[1])):
            return


def first_sets(matrix: Matrix, start: Pair | None, tol: float) -> tuple[list[Ints], Solution]:
    """A start's supports with the best responses to it, and the start with its gap."""
    if start is None:
        start = np.eye(1, matrix.shape[0])[0], np.eye(1, matrix.shape[1])[0]
    payoffs = matrix.payoffs(start)
    sets = [
        _with_challengers(np.flatnonzero(p), paid, tol, 0)
        for p, paid in zip(start, payoffs, strict=True)
    ]
    return sets, Solution(start, gap_of(payoffs), "start")
