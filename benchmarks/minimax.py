"""Zero-sum games. A peer is stopped once it is slower than another peer."""

import multiprocessing
import tracemalloc
from contextlib import suppress
from functools import partial

import numpy as np
from quantecon.optimize import minmax
from scipy.optimize import linprog
from scipy.sparse import csr_array, hstack, issparse

import hannan as hn
from benchmarks.families import BANDED, MATRICES
from benchmarks.timing import Row, best, geometric_mean, once

LIMIT = 30.0
METHODS = {"HiGHS interior": "highs-ipm", "HiGHS simplex": "highs-ds"}


def highs(matrix, method, limit=LIMIT):
    m, n = matrix.shape
    bounds = [(0, None)] * n + [(None, None)]
    stack = hstack if issparse(matrix) else np.hstack
    rows, whole = stack([matrix, -np.ones((m, 1))]), [np.r_[np.ones(n), 0]]
    linprog(
        np.eye(1, n + 1, n)[0],
        rows,
        np.zeros(m),
        whole,
        [1],
        bounds,
        method,
        options={"time_limit": limit},
    )


def quantecon(matrix):
    """Its time, if its answer is right."""
    minmax(np.eye(2))
    found = []
    seconds = min(
        once(lambda: found.append(minmax(matrix))) for _ in range(1 if matrix.size > 10**5 else 5)
    )
    _, x, y = found[0]
    return seconds if (matrix @ y).max() - (x @ matrix).min() < 1e-6 * np.ptp(matrix) else LIMIT


def fastest_peer(matrix):
    times = {}
    for name, method in METHODS.items():
        limit, clock = min(times.values(), default=LIMIT), once if matrix.size > 10**5 else best
        times[name] = clock(partial(highs, matrix, method, 1.1 * limit))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(quantecon, [np.eye(2)])
        with suppress(multiprocessing.TimeoutError):
            times["QuantEcon"] = pool.apply_async(quantecon, [matrix]).get(
                min(times.values()) + 0.2
            )
    return min(times.items(), key=lambda item: item[1])


def numpy_learning(matrix, tol):
    """Alternating predictive RM+ with quadratic averages, until each gain is within tol."""
    span, tables = np.ptp(matrix), (matrix, -matrix.T)
    strategies = [np.full(n, 1 / n) for n in matrix.shape]
    regrets, sums = ([np.zeros(n) for n in matrix.shape] for _ in range(2))
    for t in range(1, 10**6):
        for k, table in enumerate(tables):
            gains = table @ strategies[1 - k]
            gains -= gains @ strategies[k]
            np.maximum(regrets[k] + gains, 0, out=regrets[k])
            if (weights := np.maximum(regrets[k] + gains, 0)).any():
                strategies[k] = weights / weights.sum()
            sums[k] += t * t * strategies[k]
        if t % 10 == 0:
            x, y = (total / total.sum() for total in sums)
            rows, columns = matrix @ y, x @ matrix
            if max(rows.max() - x @ rows, x @ rows - columns.min()) <= tol * span:
                return


def ours(matrix, tol=1e-9):
    return best(lambda: hn.solve(hn.Game.zero_sum(matrix), tol=tol), 3)


def mean_of(rows, job, peer, target):
    return Row(
        job,
        geometric_mean([x.ours for x in rows]),
        peer,
        geometric_mean([x.theirs for x in rows]),
        target,
    )


def banded_rows():
    for family in BANDED:
        for n in 300, 2000:
            x = family(n, np.random.default_rng(n))
            x = csr_array(x - np.median(x))
            theirs = min(once(partial(highs, x, method, 1)) for method in METHODS.values())
            yield Row(f"Minimax, sparse {n} x {n}, {family.__name__}", ours(x), "HiGHS", theirs, 1)


def rows():
    games = {
        n: {f.__name__: np.array(f(n, np.random.default_rng(n))) for f in MATRICES}
        for n in (9, 100, 1000)
    }
    small = [Row("", ours(x), "", best(lambda x=x: highs(x, "highs"))) for x in games[9].values()]
    yield mean_of(small, "Minimax, 9 x 9, mean", "`linprog`", 5)
    medium = [Row("", ours(x), *fastest_peer(x)) for x in games[100].values()]
    yield mean_of(medium, "Minimax, 100 x 100, mean", "fastest of three", 2)
    large, rough = [], []
    for name, x in games[1000].items():
        large.append(Row(f"Minimax, 1000 x 1000, {name}", ours(x), *fastest_peer(x), 2))
        rough.append(
            Row(
                f"The same to 1e-4, {name}",
                ours(x, 1e-4),
                "NumPy RM+",
                once(lambda x=x: numpy_learning(x, 1e-4)),
            )
        )
        yield from (large[-1], rough[-1])
    yield mean_of(large, "Minimax, 1000 x 1000, mean", "fastest of three", 10)
    yield mean_of(rough, "Minimax to 1e-4, 1000 x 1000, mean", "NumPy RM+", 4)
    yield from banded_rows()
    tracemalloc.start()
    matrix = np.random.default_rng(0).random((10_000, 10_000))
    seconds = once(lambda: hn.solve(hn.Game.zero_sum(matrix), tol=1e-4))
    peak = tracemalloc.get_traced_memory()[1] / matrix.nbytes
    tracemalloc.stop()
    yield Row(f"Minimax to 1e-4, 10,000 x 10,000, in {peak:.2f} times its memory", seconds)
