"""The interior-point method on the incentive constraints: for entropy, and for large supports."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hannan.base.arrays import Bools, Floats, Ints
from hannan.base.limits import memory_limit
from hannan.equilibria.lp.normal_equations import NormalEquations
from hannan.equilibria.search import placed
from hannan.equilibria.solvers.incentives import Incentives
from hannan.numerics.lp.barrier import Iterate, barrier_path
from hannan.numerics.lp.work import Work

BYTES_PER_ENTRY = 60
_ENTRIES_PER_STEP = 2 * 10**6
_FEW_ENTRIES = 5 * 10**4  # up to which the sparse matrix is quicker than the operator
_PATIENCE = 20  # steps in which the slackness must halve
_LEAST_SLACKNESS = 1e-17
# Multipliers shrink quickly but grow slowly, so a path that stalls starts again from larger ones.
_MULTIPLIER_SCALES = 20.0, 1e6, 1e3, 1e9


def leeways(tol: float) -> list[float]:
    """Gains to allow where floats cannot reach the optimum, as when payoffs are all but tied.

    The equilibria then have an interior, and its best point is no worse than the true optimum.
    """
    return [tol / 10, tol / 300, tol / 10_000]


def fits_in_memory(g: Incentives, possible: Bools) -> bool:
    entries = int(possible.sum()) * sum(g.shape)
    return BYTES_PER_ENTRY * entries <= memory_limit() and entries < 2**31


def violable(g: Incentives, cells: Ints) -> Work[tuple[sparse.csr_array, Ints]]:
    """G on some cells, without the deviations that gain in none of them; and those that do."""
    width = max(1, _ENTRIES_PER_STEP // sum(g.shape))
    blocks = []
    for first in range(0, len(cells), width):
        blocks.append(g.columns(cells[first : first + width]))
        blocks[-1].eliminate_zeros()
        yield None
    matrix = sparse.hstack(blocks, format="csc")
    deviations = np.flatnonzero(np.bincount(matrix.indices[matrix.data > 0]))
    yield None
    matrix = matrix.tocsr()
    yield None
    return matrix[deviations], deviations


def path(
    g: Incentives,
    possible: Bools,
    worth: Floats | None,
    guess: Floats | None = None,
    leeway: float = 0.0,
) -> Iterator[Iterate | None]:
    """Distributions and multipliers on the way to the greatest worth, or else entropy.

    G p <= 0 is a cone. So entropy needs no constraint on the total weight, and a positive worth
    needs only an upper limit on it. Each deviation may gain about `leeway`.
    """
    cells = np.flatnonzero(possible)
    matrix, deviations = yield from violable(g, cells)
    # A cell in which someone gains hugely can have only a tiny weight.
    weights = np.ones(len(cells))
    is_ordinary = matrix.nnz == 0 or np.abs(matrix.data).max() < 4 * max(g.spreads)
    if not is_ordinary:
        weights /= np.maximum(matrix.max(axis=0).toarray().ravel(), 1)
    if guess is not None:
        weights *= 0.5 + 0.5 * len(cells) * guess[cells]
    total = weights.sum()
    # The last row limits the total. With entropy it never binds.
    matrix = sparse.vstack([matrix, np.ones((1, len(cells)))], format="csr")
    limits = np.full(len(deviations) + 1, leeway * total)
    limits[-1] = 2 * len(cells) if worth is None else total
    yield None

    def times(p: Floats) -> Floats:
        return np.append(g.times(placed(p, cells, g.cells))[deviations], p.sum())

    def weighed(y: Floats) -> Floats:
        return g.weighed(placed(y[:-1], deviations, g.deviations))[cells] + y[-1]

    by_operator = matrix.nnz > _FEW_ENTRIES and is_ordinary
    equations = NormalEquations(matrix, (times, weighed) if by_operator else None)
    slacks = np.maximum(limits - equations.times(weights), 0) + equations.sizes(weights)
    cost = np.zeros(len(cells)) if worth is None else worth[cells].min() - 1 - worth[cells]
    evenness = 1.0 if worth is None else 0.0
    for scale in _MULTIPLIER_SCALES:
        steps = barrier_path(equations, limits, cost / scale, evenness / scale, (weights, slacks))
        for step in _until_stalled(steps):
            if step is None:
                yield None
                continue
            total = step.p.sum()
            p = placed(step.p / total, cells, g.cells)
            multipliers = placed(scale * step.multipliers[:-1], deviations, g.deviations)
            slackness = scale * step.slackness / total
            yield Iterate(p, multipliers, slackness)
            if slackness < _LEAST_SLACKNESS:
                break


def _until_stalled(steps: Iterator[Iterate | None]) -> Iterator[Iterate | None]:
    target, idle = np.inf, 0
    for step in steps:
        yield step
        if step is None:
            continue
        idle += 1
        if step.slackness < target:
            target, idle = step.slackness / 2, 0
        if idle > _PATIENCE:
            return
