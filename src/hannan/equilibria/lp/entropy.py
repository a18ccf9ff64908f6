"""The distribution of greatest entropy with G p <= 0, given one that satisfies it.

The constraints describe a cone, so weights of any total will do. Those that maximize
sum(w - w log w) are a multiple of the answer, and for any multipliers y >= 0 no feasible
distribution has more entropy than log sum(exp(-G'y)).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from hannan.base.arrays import Bools, Floats
from hannan.equilibria.lp.central_path import Point, stepped
from hannan.equilibria.lp.work import Work

_MOST_STEPS = 150
_ENOUGH = 2e-14  # an error that is only rounding
_PATIENCE = 6  # steps without gain, once near the end
_DUST = 1e-10  # weights that are on their way to zero
_PRODUCTS_PER_STEP = 10**9  # between heartbeats


class Spread(NamedTuple):
    """A distribution with its entropy, a proven bound on that, and its greatest G p."""

    p: Floats
    entropy: float
    bound: float
    violation: float

    @property
    def error(self) -> float:
        # Entropy is worth little beside feasibility, and is found to fewer digits.
        return max(self.violation, (self.bound - self.entropy) / 10)


def most_entropy(g: Floats, feasible: Floats) -> Work[Spread]:
    """Solve on the actions that may be played, and on the constraints that turn out to matter."""
    possible = yield from _possible(g, feasible > 0)
    g = g[:, possible]
    g = g[g.max(axis=1) > 0]
    loads = g @ feasible[possible]
    # Allow what the known distribution needs, so that rounding never leaves the cone empty.
    g -= np.maximum(loads, 0)[:, None]
    g /= np.maximum(np.abs(g).max(axis=1, keepdims=True), 1e-300)

    n = g.shape[1]
    best = _judged(g, np.ones(n), math.log(n))
    chosen, priority = np.zeros(len(g), bool), loads
    while (g[~chosen] @ best.p).max(initial=0.0) > _ENOUGH:
        chosen[np.argsort(np.where(chosen, np.inf, -priority))[: 2 * n + 20]] = True
        best = yield from _on_constraints(g[chosen])
        priority = g @ best.p
    p = np.zeros(len(feasible))
    p[possible] = best.p
    return best._replace(p=p)


def _possible(g: Floats, known: Bools) -> Work[Bools]:
    """A constraint that no action helps with rules out every action that adds to it."""
    helps, hurts = g < 0, g > 0
    possible, helpers = np.ones(g.shape[1], bool), helps.sum(axis=1)
    while True:
        ruled_out = hurts[helpers == 0].any(axis=0) & possible & ~known
        if not ruled_out.any():
            return possible
        possible &= ~ruled_out
        helpers -= helps[:, ruled_out].sum(axis=1)
        yield None


def _judged(g: Floats, weights: Floats, bound: float) -> Spread:
    p = weights / weights.sum()
    entropy = 0.0 - float(p @ np.log(np.maximum(p, 1e-300)))
    return Spread(p, entropy, bound, float((g @ p).max(initial=0.0)))


def _on_constraints(g: Floats) -> Work[Spread]:
    bound = math.log(g.shape[1])
    best, idle = _judged(g, np.ones(g.shape[1]), bound), 0
    for iterate in _interior(g):
        yield None
        if iterate is None or iterate.slackness > 1e-4:
            continue
        logits = -iterate.multipliers @ g
        top = logits.max()
        bound = min(bound, top + math.log(np.exp(logits - top).sum()))
        found, best = _judged(g, iterate.weights, bound), best._replace(bound=bound)
        if found.error < best.error:
            best, idle = found, 0
        elif iterate.slackness < 1e-12:
            idle += 1
        if (best.error <= _ENOUGH and iterate.slackness < 1e-12) or idle == _PATIENCE:
            break
    clean = _judged(g, np.where(best.p > _DUST, best.p, 0.0), bound)
    return clean if clean.error <= max(2 * best.error, _DUST / 10) else best


class _Iterate(NamedTuple):
    weights: Floats
    multipliers: Floats
    slackness: float  # for each unit of weight


def _triangle(g: Floats, weights: Floats, diagonal: Floats) -> Work[Floats]:
    """R, with R'R = G diag(weights) G' + diag(diagonal).

    It comes from QR, since forming that product would lose near-duplicates' differences.
    """
    m, n = g.shape
    triangle, scaled = np.diag(np.sqrt(diagonal)).T, (g * np.sqrt(weights)).T
    height = max(32, _PRODUCTS_PER_STEP // m**2)
    for top in range(0, n, height):
        if top:
            yield None
        band = scaled[top : top + height]
        triangle = lapack.dtpqrt(0, min(m, 32), triangle, band, overwrite_a=1, overwrite_b=1)[0]
    return triangle


def _interior(g: Floats) -> Iterator[_Iterate | None]:
    """Steps from a start that need not be feasible."""
    m, n = g.shape
    # The primal is the weights and slacks; the dual is the reduced costs and multipliers.
    point: Point | None = np.ones(n + m), np.ones(n + m)
    for _ in range(_MOST_STEPS):
        if point is None:
            return
        primal, dual = point
        yield _Iterate(primal[:n], dual[n:], float(primal @ dual / primal[:n].sum()))
        newton = yield from _newton(g, point)
        point = stepped(point, newton)


def _newton(g: Floats, point: Point) -> Work[Callable[[Floats], Point]]:
    n = g.shape[1]
    weights, slack, costs, multipliers = point[0][:n], point[0][n:], point[1][:n], point[1][n:]
    price_miss = np.log(weights) + multipliers @ g - costs
    load_miss = g @ weights + slack
    give = weights / (1 + costs)
    triangle = yield from _triangle(g, give, slack / multipliers)

    def move(wanted: Floats) -> Point:
        pull = give * (wanted[:n] / weights - price_miss)
        d_multipliers = lapack.dpotrs(triangle, g @ pull + load_miss + wanted[n:] / multipliers)[0]
        d_weights = pull - give * (d_multipliers @ g)
        d_costs = (wanted[:n] - costs * d_weights) / weights
        d_slack = (wanted[n:] - slack * d_multipliers) / multipliers
        return np.concatenate([d_weights, d_slack]), np.concatenate([d_costs, d_multipliers])

    return move
