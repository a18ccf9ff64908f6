"""The simplex method in long decimals, for programs that are too delicate for floats.

Beside a payoff of 1e12, a probability of 1e-12 changes who deviates, and one of 1e-16 still shows.
"""

from __future__ import annotations

import decimal
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.equilibria.lp.pricing import Tolerances
from hannan.equilibria.solvers.incentive_simplex import IncentiveSimplex
from hannan.equilibria.solvers.incentives import Incentives
from hannan.equilibria.spreads import ROUNDING

FEW_CELLS, MOST_CELLS = 150, 10**4  # up to which it is quick, and worth a try
_MOST_STEPS = 600  # each takes a few hundredths of a second
_TYPED_DIGITS = 11


class Optimum(NamedTuple):
    """The best distribution, and the bound on its worth that the multipliers prove."""

    weights: Floats
    limit: float


def in_decimals(g: Incentives, worth: Floats, possible: Bools) -> Iterator[Optimum | None]:
    """Heartbeats, and then the optimum, unless it takes too long."""
    largest = max(1.0, np.abs(worth).max(), *(np.abs(table).max() for table in g.tables))
    digits = math.ceil(math.log10(largest))
    context = decimal.Context(prec=60 + 5 * digits)
    with decimal.localcontext(context):
        exact = g.with_tables(list(map(_as_typed, g.tables, g.units)))
        exact_worth = np.array(list(map(Decimal, worth.tolist())), object)
        powers = -12 - digits, -12 - digits, -30 - 3 * digits, 100 + 5 * digits
        limits = Tolerances(*(Decimal(10) ** power for power in powers))  # type: ignore[arg-type]
        vertices = IncentiveSimplex(exact, exact_worth, possible, limits).vertices()
    for _ in range(_MOST_STEPS):
        # The context must not leak into the caller's code between steps.
        with decimal.localcontext(context):
            try:
                vertex = next(vertices)
            except StopIteration:
                return
            optimum = None
            if vertex is not None and vertex.optimal:
                limit = (exact_worth - exact.weighed(vertex.multipliers))[possible].max()
                weights = np.where(vertex.weights > limits.value, vertex.weights, 0)
                optimum = Optimum(weights.astype(float), float(limit))
        yield optimum


def _as_typed(table: Floats, unit: float) -> Floats:
    """A table in decimals. What is within rounding of a short decimal was meant as that."""
    values, places = np.unique(table, return_inverse=True)
    exact_unit = Decimal(unit)
    last_digit = Decimal(1).scaleb(exact_unit.adjusted() - _TYPED_DIGITS)
    rounding = Decimal(4 * ROUNDING) * exact_unit
    converted = []
    for value in values.tolist():
        payoff = Decimal(value) * exact_unit
        short = payoff.quantize(last_digit)
        converted.append((short if abs(short - payoff) <= rounding else payoff) / exact_unit)
    return np.array(converted, object)[places].reshape(table.shape)
