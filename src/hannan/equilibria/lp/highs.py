"""The last resort: HiGHS, through SciPy."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.equilibria.search import DEADLINE

_BYTES_PER_ENTRY = 200


def _aside(function: Any, *args: Any, **options: Any) -> Generator[None, None, Any]:
    """Call it in another thread, as HiGHS is deaf to Ctrl-C and at times to its clock."""
    result: Future[Any] = Future()

    def work() -> None:
        try:
            result.set_result(function(*args, **options))
        except Exception as error:
            result.set_exception(error)

    Thread(target=work, daemon=True).start()
    while wait([result], timeout=0.1).not_done:
        yield None
    return result.result()


def highs(g: Any, cost: Floats | None) -> Iterator[tuple[Floats, Floats] | None]:
    """Distributions and multipliers: the least cost with G p <= 0, or the least max G p."""
    m, n = g.shape
    if _BYTES_PER_ENTRY * g.nnz > memory_limit():
        return
    # HiGHS drops tiny entries, so each row gets a size of 1 where that changes no answer.
    sizes = np.ones(m) if cost is None else np.maximum(abs(g).max(axis=1).toarray().ravel(), 1e-100)
    g = sparse.diags_array(1 / sizes) @ g
    for method, magnified in ("highs-ds", 1.0), ("highs-ipm", 1.0), ("highs-ds", 1e4):
        if (left := DEADLINE.get() - time.monotonic()) <= 0:
            return
        found = yield from _aside(
            linprog,
            np.r_[np.zeros(n), 1.0] if cost is None else np.r_[cost, 0.0],
            A_ub=magnified * sparse.hstack([g, np.full((m, 1), -float(cost is None))]),
            b_ub=np.zeros(m),
            A_eq=[np.r_[np.ones(n), 0.0]],
            b_eq=[1.0],
            bounds=np.c_[np.r_[np.zeros(n), -np.inf], np.full(n + 1, np.inf)],
            method=method,
            options={
                "primal_feasibility_tolerance": 1e-10,
                "dual_feasibility_tolerance": 1e-10,
                "time_limit": left,
            },
        )
        if found.success:
            yield found.x[:-1], np.maximum(-found.ineqlin.marginals, 0) * magnified / sizes
