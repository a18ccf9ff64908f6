"""Weighted Gram matrices and their Cholesky factors, in steps between which the clock is heard."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import blas, lapack

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled
from hannan.numerics.lp.work import Work

Lines: TypeAlias = Floats | sparse.csr_array

_PRODUCTS_PER_STEP = 4 * 10**9
_SCATTERED_PER_STEP = 10**8


@compiled
def _add_outer_products(
    gram: Floats,
    entries: Floats,
    indices: NDArray[np.int32],
    ends: NDArray[np.int32],
    weights: Floats,
    places: Ints,
    kept: Floats,
    kept_places: NDArray[np.uint32],
) -> None:
    """Of some sparse lines. An index's place in `gram` is -1 if it has none."""
    for line in range(len(weights)):
        count = 0
        for at in range(ends[line], ends[line + 1]):
            if places[indices[at]] >= 0:
                kept[count], kept_places[count] = entries[at], places[indices[at]]
                count += 1
        for i in range(count):
            target, factor = gram[kept_places[i]], weights[line] * kept[i]
            later, later_places = kept[i:count], kept_places[i:count]
            for j in range(len(later)):
                target[later_places[j]] += factor * later[j]


def weighted_gram(lines: Lines, weights: Floats, chosen: Ints) -> Work[Floats]:
    """The lower triangle of L' diag(weights) L, for some columns of L, in Fortran's order."""
    size = len(chosen)
    gram = np.zeros((size, size), order="F")
    if isinstance(lines, np.ndarray):
        height = max(1, _PRODUCTS_PER_STEP // size**2)
        for top in range(0, len(lines), height):
            band = lines[top : top + height, chosen] * np.sqrt(weights[top : top + height, None])
            gram = blas.dsyrk(1.0, band.T, beta=1.0, c=gram, lower=1, overwrite_c=1)
            yield None
        return gram
    places = np.full(lines.shape[1], -1)
    places[chosen] = np.arange(size)
    room = np.empty(size), np.empty(size, np.uint32)
    height = max(1, _SCATTERED_PER_STEP * len(weights) ** 2 // (lines.nnz + 1) ** 2)
    for top in range(0, len(weights), height):
        ends, some = lines.indptr[top : top + height + 1], weights[top : top + height]
        _add_outer_products(gram.T, lines.data, lines.indices, ends, some, places, *room)
        yield None
    return gram


def cholesky(matrix: Floats) -> Work[Floats | None]:
    """Factor a lower triangle in place, a panel at a time. None if it is not positive definite."""
    n = len(matrix)
    width = max(32, 2 * _PRODUCTS_PER_STEP // n**2)
    if width >= n:
        factor, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1, clean=0)
        return None if failed else factor
    width = min(width, 256)
    for first in range(0, n, width):
        last = min(first + width, n)
        matrix[first:, first:last] -= (matrix[first:last, :first] @ matrix[first:, :first].T).T
        corner, failed = lapack.dpotrf(matrix[first:last, first:last], lower=1)
        if failed:
            return None
        matrix[first:last, first:last] = corner
        if last < n:
            below = matrix[last:, first:last]
            below[:] = blas.dtrsm(1.0, corner, below, side=1, lower=1, trans_a=1)
        yield None
    return matrix


def factor_by_qr(lines: Floats, weights: Floats, diagonal: Floats) -> Work[Floats]:
    """The Cholesky factor of L' diag(weights) L + diag(diagonal), without forming that.

    It is slower, but keeps the differences between lines that are nearly the same.
    """
    size = len(diagonal)
    triangle = np.diag(np.sqrt(diagonal)).T
    height = max(32, _PRODUCTS_PER_STEP // 4 // size**2)
    for top in range(0, len(lines), height):
        band = lines[top : top + height] * np.sqrt(weights[top : top + height, None])
        triangle = lapack.dtpqrt(0, min(size, 32), triangle, band, overwrite_a=1, overwrite_b=1)[0]
        yield None
    return np.asfortranarray(triangle.T)


def substituted(factor: Floats, side: Floats) -> Floats:
    """The solution of L L' x = side."""
    return blas.dtrsv(factor, blas.dtrsv(factor, side, lower=1), lower=1, trans=1)
