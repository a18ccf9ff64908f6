"""The minimax strategies of greatest entropy, which are unique and share weight among copies."""

from __future__ import annotations

import math

from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Search
from hannan.equilibria.solvers.minimax import matrix_of, solutions
from hannan.games.finite.table import ZeroSumGame
from hannan.numerics.lp.even import evened
from hannan.numerics.lp.matrix import Pair, Solution


def even_minimax(game: ZeroSumGame, tol: float, start: Pair | None) -> Search:
    """Any exact solution, as a fallback, and then the most even one."""
    matrix = matrix_of(game)
    most_entropy = math.log(max(matrix.cells, 2))
    exact = min(tol / 10, 1e-11)  # ties are told by it, so it must be far within the tolerance
    best: Solution | None = None
    for found in solutions(matrix, exact, start):
        if found is None or (best is not None and found.gap >= best.gap):
            yield None
            continue
        best = found
        yield Candidate(product(best.strategies), best.method, best.gap, 1.0, most_entropy)
        if best.gap <= exact:
            break
    if best is not None:
        even = yield from evened(matrix, best, tol)
        doubt = (even.bound - even.entropy) / most_entropy
        yield Candidate(product(even.strategies), even.method, even.gap / 2, doubt, even.bound)
