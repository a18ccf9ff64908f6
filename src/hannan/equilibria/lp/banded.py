"""An interior-point method for games in which each action meets only its neighbors.

Such are patrols on a line or a ring, and diagonal games. Their supports are large, which is the
worst case for every other method, but in the right order their Newton systems are narrow bands.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee

from hannan.base.arrays import Floats
from hannan.equilibria.lp.interior import interior_solutions, value_bracket
from hannan.numerics.lp.barrier import NewtonSolver
from hannan.numerics.lp.matrix import Solution
from hannan.numerics.lp.work import Work

_MOST_PRODUCTS = 10**9  # in one factorization, which cannot be interrupted
_NARROW = 8  # a band pays if it is this many times narrower than the matrix


class Banded:
    """A sparse game with a range of 1, as the constraints that `interior_solutions` asks for.

    Newton's equations are solved for both players' actions at once. Reducing them to one player's
    would square their condition, and in a game of value 0 that costs the ninth digit.
    """

    def __init__(self, payoffs: sparse.csr_array) -> None:
        m, n = self._shape = payoffs.shape
        low, self._room = value_bracket(payoffs)
        self._g, self._shift = payoffs / self._room, 1 - low / self._room
        self._turned = self._g.T.tocsr()
        # A graph of the columns and then the rows, with an edge each way for each payoff.
        neighbors = np.concatenate([self._turned.indices + n, self._g.indices])
        starts = np.concatenate([self._turned.indptr, payoffs.nnz + self._g.indptr[1:]])
        self._entries = np.concatenate([self._turned.data, self._g.data])
        graph = sparse.csr_array((self._entries, neighbors, starts), (n + m, n + m))
        self._order = reverse_cuthill_mckee(graph, symmetric_mode=True).astype(np.int64)
        self._places = np.argsort(self._order)
        self._ends = np.repeat(self._places, np.diff(starts)), self._places[neighbors]
        self._width = int((self._ends[0] - self._ends[1]).max(initial=0))

    @property
    def is_narrow(self) -> bool:
        products = 2 * len(self._order) * self._width**2
        return _NARROW * self._width <= 2 * min(self._shape) and products < _MOST_PRODUCTS

    def solutions(self) -> Iterator[Solution | None]:
        """Uniform play, which solves many cyclic games, and then each step's mixtures."""
        return interior_solutions(self, self._shape, self._room)

    def times(self, p: Floats) -> Floats:
        return self._g @ p + self._shift * p.sum()

    def weighed(self, multipliers: Floats) -> Floats:
        return self._turned @ multipliers + self._shift * multipliers.sum()

    def newton(self, stiff: Floats, soft: Floats) -> Work[NewtonSolver | None]:
        yield None
        n, width, order = len(stiff), self._width, self._order
        diagonal = np.concatenate([stiff, -soft])[order]
        scales = np.abs(diagonal) ** -0.5
        band = np.zeros((len(order), 3 * width + 1))  # LAPACK's form, with room for row swaps
        band[:, 2 * width] = np.sign(diagonal)
        i, j = self._ends
        band[j, 2 * width + i - j] = self._entries * scales[i] * scales[j]
        factors, swaps, failed = lapack.dgbtrf(band.T, width, width, overwrite_ab=1)
        if failed:
            return None

        def without_shift(sides: Floats) -> Floats:
            return scales * lapack.dgbtrs(factors, width, width, (scales * sides).T, swaps)[0].T

        # The shift joins each player's total weight to all of the other's equations. That is a
        # change of rank 2, which Woodbury's formula allows for.
        totals = np.array([order < n, order >= n], float)
        responses = without_shift(self._shift * totals[::-1])
        _, _, feedback, failed = lapack.dgesv(np.eye(2) + totals @ responses.T, np.eye(2))
        if failed:
            return None

        def solve(first: Floats, second: Floats, _: float) -> Work[tuple[Floats, Floats]]:
            yield None
            move = without_shift(np.concatenate([first, second])[order])
            move = (move - feedback @ (totals @ move) @ responses)[self._places]
            return move[:n], move[n:]

        return solve
