"""HiGHS, for the matrix games that our own methods leave: sparse or badly conditioned ones."""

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


def highs(matrix: sparse.sparray) -> Generator[tuple[Floats, Floats] | None, None, None]:
    """Attempts at the row player's and the column player's minimax strategies.

    It yields None while HiGHS works. Closing it stops HiGHS.
    """
    if BYTES_PER_ENTRY * matrix.nnz > memory_limit():
        return
    for method, factor in _ATTEMPTS:
        if time.monotonic() >= DEADLINE.get():
            return
        solver = _loaded(factor * matrix, method)
        yield from _run(solver)
        solution = solver.getSolution()
        if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            yield -np.array(solution.row_dual[:-1]), np.array(solution.col_value[:-1])


def _loaded(payoffs: sparse.sparray, method: str) -> highspy.Highs:
    """The column player's program: a mixture, and the least level that no row earns more than."""
    m, n = payoffs.shape
    blocks = [[payoffs, -np.ones((m, 1))], [np.ones((1, n)), None]]
    matrix = sparse.block_array(blocks, format="csc")
    program = highspy.HighsLp()
    program.num_row_, program.num_col_ = matrix.shape
    program.col_cost_ = np.append(np.zeros(n), 1.0)
    program.col_lower_ = np.append(np.zeros(n), -np.inf)
    program.col_upper_ = np.full(n + 1, np.inf)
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
