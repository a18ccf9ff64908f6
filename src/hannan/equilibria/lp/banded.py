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

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.lp.interior import interior_solutions, value_bracket
from hannan.numerics.compiler import compiled
from hannan.numerics.lp.barrier import NewtonSolver, by_rows
from hannan.numerics.lp.matrix import Solution
from hannan.numerics.lp.work import Work

_MOST_PRODUCTS = 10**9  # in one factorization, which cannot be interrupted
_NARROW = 6  # a band pays if it is this many times narrower than the matrix
_DAMPING = 1e-13


@compiled
def _add_gram(band: Floats, starts: Ints, rows: Ints, values: Floats, weights: Floats) -> None:
    """band[i, d] += entry (i + d, i) of G diag(weights) G', for G in sorted sparse columns."""
    for j in range(len(weights)):
        for first in range(starts[j], starts[j + 1]):
            i, factor = rows[first], weights[j] * values[first]
            for second in range(first, starts[j + 1]):
                band[i, rows[second] - i] += factor * values[second]


class Banded:
    """A sparse game with a range of 1, its rows reordered so that each column's are close.

    As constraints it is scaled and shifted as `interior_solutions` asks.
    """

    def __init__(self, payoffs: sparse.csr_array) -> None:
        m, n = payoffs.shape
        by_column = payoffs.tocsc()
        neighbors = np.concatenate([payoffs.indices + m, by_column.indices])
        starts = np.concatenate([payoffs.indptr, payoffs.nnz + by_column.indptr[1:]])
        graph = sparse.csr_array((np.ones(len(neighbors)), neighbors, starts), (m + n, m + n))
        order = reverse_cuthill_mckee(graph, symmetric_mode=True)
        self._order = order[order < m]
        low, self._room = value_bracket(payoffs)
        self._g = payoffs[self._order].tocsc()
        self._g.data /= self._room
        self._shift = 1 - low / self._room
        self._turned = self._g.T
        self._starts, self._rows = self._g.indptr.astype(np.int64), self._g.indices.astype(np.int64)
        used = np.flatnonzero(np.diff(self._starts))
        reaches = self._rows[self._starts[used + 1] - 1] - self._rows[self._starts[used]]
        self._width = 1 + int(reaches.max(initial=0))

    @property
    def is_narrow(self) -> bool:
        shape = self._g.shape
        return _NARROW * self._width <= min(shape) and max(shape) * self._width**2 < _MOST_PRODUCTS

    def solutions(self) -> Iterator[Solution | None]:
        """Uniform play, which solves many cyclic games, and then each step's mixtures."""
        m, n = self._g.shape
        for found in interior_solutions(self, (m, n), self._room):
            if found is not None:
                x = np.empty(m)
                x[self._order] = found.strategies[0]
                found = found._replace(strategies=(x, found.strategies[1]))
            yield found

    def times(self, p: Floats) -> Floats:
        return self._g @ p + self._shift * p.sum()

    def weighed(self, multipliers: Floats) -> Floats:
        return self._turned @ multipliers + self._shift * multipliers.sum()

    def newton(self, stiff: Floats, soft: Floats) -> Work[NewtonSolver | None]:
        yield None
        give, band = 1 / stiff, np.zeros((len(soft), self._width))
        _add_gram(band, self._starts, self._rows, self._g.data, give)
        band[:, 0] = (band[:, 0] + soft) * (1 + _DAMPING)
        factor, failed = lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
        if failed:
            return None

        # The shift adds border' coupling border to the band, which Woodbury's formula allows for.
        border, shift = np.array([self._g @ give, np.ones(len(soft))]), self._shift
        coupling = np.array([[0.0, shift], [shift, shift**2 * give.sum()]])
        responses = lapack.dpbtrs(factor, border.T, lower=1)[0]
        _, _, feedback, failed = lapack.dgesv(np.eye(2) + coupling @ border @ responses, coupling)
        if failed:
            return None

        def roughly(side: Floats) -> Floats:
            unshifted = lapack.dpbtrs(factor, side, lower=1)[0]
            return unshifted - responses @ (feedback @ (border @ unshifted))

        def invert(side: Floats) -> Floats:
            # If the value is 0 the band becomes singular, and the formula needs a second pass.
            first = roughly(side)
            return first + roughly(side - self.times(give * self.weighed(first)) - soft * first)

        return by_rows(self, stiff, invert)
