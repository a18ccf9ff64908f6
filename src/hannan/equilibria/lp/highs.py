"""HiGHS, for the linear programs that our own methods leave: sparse or badly conditioned ones."""

from __future__ import annotations

import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait

import highspy
import numpy as np
from scipy import sparse

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.equilibria.search import DEADLINE

BYTES_PER_ENTRY = 200
_HEARTBEAT = 0.05  # seconds
_PIVOTS_PER_LINE = 50  # for each row and column; a solve that needs more is going in circles
_MOST_NEWTON_STEPS = 200

# Each attempt is a method, and a factor on the constraints that tightens HiGHS's tolerance.
_ATTEMPTS = ("simplex", 1.0), ("ipm", 1.0), ("simplex", 1e4)


def highs(
    g: sparse.sparray, cost: Floats | None
) -> Generator[tuple[Floats, Floats] | None, None, None]:
    """Distributions and multipliers: the least cost with G p <= 0, or the least max G p.

    It yields None while HiGHS works. Closing it stops HiGHS.
    """
    if BYTES_PER_ENTRY * g.nnz > memory_limit():
        return
    # HiGHS drops tiny entries, so each row gets a size of 1 where that changes no answer.
    row_scales = np.ones(g.shape[0])
    if cost is not None:
        row_scales /= np.maximum(abs(g).max(axis=1).toarray().ravel(), 1e-100)
    for method, factor in _ATTEMPTS:
        if time.monotonic() >= DEADLINE.get():
            return
        scales = factor * row_scales
        solver = _loaded(sparse.diags_array(scales) @ g, cost, method)
        yield from _run(solver)
        solution = solver.getSolution()
        if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            multipliers = np.maximum(-np.array(solution.row_dual[:-1]), 0)
            if cost is None:
                multipliers /= factor
            yield np.array(solution.col_value[: g.shape[1]]), multipliers * scales


def _loaded(g: sparse.sparray, cost: Floats | None, method: str) -> highspy.Highs:
    """The program over p and a level t: G p <= t. With a cost, t is 0; without, it is the cost."""
    m, n = g.shape
    level_limit = np.inf if cost is None else 0.0
    matrix = sparse.block_array([[g, -np.ones((m, 1))], [np.ones((1, n)), None]], format="csc")
    program = highspy.HighsLp()
    program.num_row_, program.num_col_ = matrix.shape
    program.col_cost_ = np.append(np.zeros(n), 1.0) if cost is None else np.append(cost, 0.0)
    program.col_lower_ = np.append(np.zeros(n), -level_limit)
    program.col_upper_ = np.append(np.full(n, np.inf), level_limit)
    program.row_lower_ = np.append(np.full(m, -np.inf), 1.0)
    program.row_upper_ = np.append(np.zeros(m), 1.0)
    program.a_matrix_.start_ = matrix.indptr
    program.a_matrix_.index_ = matrix.indices
    program.a_matrix_.value_ = matrix.data

    solver = highspy.Highs()
    options: dict[str, bool | int | float | str] = {
        "output_flag": False,
        "solver": method,
        "presolve": "off",  # it cannot be cancelled
        "primal_feasibility_tolerance": 1e-10,
        "dual_feasibility_tolerance": 1e-10,
        "simplex_iteration_limit": min(_PIVOTS_PER_LINE * (m + n), 2**31 - 1),
        "ipm_iteration_limit": _MOST_NEWTON_STEPS,
    }
    for name, value in options.items():
        solver.setOptionValue(name, value)
    solver.passModel(program)
    solver.HandleUserInterrupt = True
    return solver


def _run(solver: highspy.Highs) -> Generator[None, None, None]:
    """Solve in another thread, so that this one hears the clock and Ctrl-C, and outlive it."""
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(solver.run)
            while wait([running], timeout=_HEARTBEAT).not_done:
                yield None
            running.result()
        finally:
            solver.cancelSolve()
