"""The kernels that pay sellers under logit demand, at a cost linear in their number.

A firm's share is her weight over the sum of all weights, the outside option's included. `reals`
holds that option's weight, then each firm's weights and each firm's margins, by price.
"""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import require_memory
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.memory import part
from hannan.numerics.sums import dot
from hannan.numerics.vectors import add, fill

_NODE_SPACING = 0.25  # the trapezoid rule's error is then below rounding


@rules
def sell(turn: Turn) -> None:
    n, firms = turn.sizes[0], len(turn.sizes)
    # Rivals are summed from both sides: to subtract a firm from the total would lose digits.
    earlier, total = turn.scratch, turn.reals[0]
    for k in range(firms):
        earlier[k] = total
        total += turn.reals[1 + k * n + turn.actions[k]]
    later = 0.0
    for k in range(firms - 1, -1, -1):
        weights = part(turn.reals, 1 + k * n, n)
        margins = part(turn.reals, 1 + (firms + k) * n, n)
        payoffs, rivals = payoffs_of(turn, k), earlier[k] + later
        for i in range(n):
            payoffs[i] = margins[i] * (weights[i] / (weights[i] + rivals))
        later += weights[turn.actions[k]]


@rules
def sell_in_expectation(turn: Turn) -> None:
    # 1 / total is the integral of exp(-s total) over s > 0, which is a product over the firms.
    # After the margins come a factor for each of m nodes s, then exp(-s weight) by firm and price.
    n, firms, m = turn.sizes[0], len(turn.sizes), turn.ints[0]
    factors = part(turn.reals, 1 + 2 * firms * n, m)
    decays = part(turn.reals, 1 + 2 * firms * n + m, firms * n * m)
    running = part(turn.scratch, 0, m)
    fill(running, 1.0)
    for k in range(firms):
        rivals, own = part(turn.scratch, (1 + 2 * k) * m, m), part(turn.scratch, (2 + 2 * k) * m, m)
        strategy = strategy_of(turn, k)
        fill(own, 0.0)
        for i in range(n):
            add(own, strategy[i], part(decays, (k * n + i) * m, m))
        for q in range(m):
            rivals[q] = running[q] * factors[q]
            running[q] *= own[q]
    fill(running, 1.0)
    for k in range(firms - 1, -1, -1):
        rivals, own = part(turn.scratch, (1 + 2 * k) * m, m), part(turn.scratch, (2 + 2 * k) * m, m)
        for q in range(m):
            rivals[q] *= running[q]
            running[q] *= own[q]
        weights = part(turn.reals, 1 + k * n, n)
        margins = part(turn.reals, 1 + (firms + k) * n, n)
        payoffs = payoffs_of(turn, k)
        for i in range(n):
            payoffs[i] = margins[i] * (weights[i] * dot(rivals, part(decays, (k * n + i) * m, m)))


def logit_stage(outside: float, weights: Floats, margins: Floats, expected: bool) -> Stage:
    """The stage for (firms, prices) weights and margins."""
    firms, n = weights.shape
    sizes = np.full(firms, n)
    reals = np.r_[outside, weights.ravel(), margins.ravel()]
    if not expected:
        return Stage(sell, sizes, reals, scratch=firms)
    least, greatest = outside + weights.min(axis=1).sum(), outside + weights.max(axis=1).sum()
    nodes, widths = _quadrature(least, greatest)
    m = len(nodes)
    require_memory(32.0 * weights.size * m, "expected feedback here", "use sampled feedback")
    decays = np.exp(-weights[:, :, None] * nodes)
    reals = np.r_[reals, widths * np.exp(-outside * nodes), decays.ravel()]
    return Stage(sell_in_expectation, sizes, reals, np.array([m]), scratch=(1 + 2 * firms) * m)


def _quadrature(least: float, greatest: float) -> tuple[Floats, Floats]:
    """Nodes and widths that integrate exp(-s total) over s > 0, for any total in the range.

    It is the trapezoid rule in u, where s = exp(u - exp(-u)) / greatest.
    """
    u = np.arange(-3.75, math.log(greatest / least) + 4, _NODE_SPACING)
    nodes = np.exp(u - np.exp(-u)) / greatest
    return nodes, _NODE_SPACING * nodes * (1 + np.exp(-u))
