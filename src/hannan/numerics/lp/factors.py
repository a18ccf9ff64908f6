"""Gaussian elimination in steps, between which the clock and Ctrl-C are heard."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from hannan.base.arrays import Floats
from hannan.numerics.lp.work import Work

_PRODUCTS_PER_STEP = 2e9


class Factors(NamedTuple):
    """A square matrix as LAPACK's LU factors, with the row that each row was swapped with."""

    lu: Floats
    swaps: NDArray[np.int32]

    def solve(self, side: Floats, transposed: bool = False) -> Floats:
        return lapack.dgetrs(self.lu, self.swaps, side, trans=int(transposed))[0]

    @property
    def least_pivot(self) -> float:
        return float(np.abs(self.lu.diagonal()).min())

    @property
    def is_positive(self) -> bool:
        """Whether the determinant is."""
        swapped = np.count_nonzero(self.swaps != np.arange(len(self.swaps)))
        return bool((swapped + np.count_nonzero(self.lu.diagonal() < 0)) % 2 == 0)


def factored(matrix: Floats) -> Work[Factors]:
    """Factor a matrix, in place if it is in Fortran's order, a panel of columns at a time."""
    lu, n = np.asfortranarray(matrix), len(matrix)
    width = max(32, int(_PRODUCTS_PER_STEP / n**2))
    if width >= n:
        return Factors(*lapack.dgetrf(lu, overwrite_a=1)[:2])
    swaps = np.zeros(n, np.int32)
    for first in range(0, n, width):
        last = min(first + width, n)
        panel, panel_swaps, _ = lapack.dgetrf(lu[first:, first:last])
        swaps[first:last] = first + panel_swaps
        lu = lapack.dlaswp(lu, swaps, k1=first, k2=last - 1, overwrite_a=1)
        lu[first:, first:last] = panel
        if last < n:
            top = blas.dtrsm(1.0, panel[: last - first], lu[first:last, last:], lower=1, diag=1)
            lu[first:last, last:] = top
            lu[last:, last:] -= blas.dgemm(1.0, panel[last - first :], top)
        yield None
    return Factors(lu, swaps)
