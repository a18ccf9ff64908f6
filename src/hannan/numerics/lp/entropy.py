"""The distribution of greatest entropy with G p <= 0, given one that satisfies it.

The constraints describe a cone, so weights of any total will do. Those that maximize
sum(w - w log w) are a multiple of the answer, and for any multipliers y >= 0 no feasible
distribution has more entropy than log sum(exp(-G'y)).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.numerics.lp.barrier import NewtonSolver, barrier_path
from hannan.numerics.lp.cholesky import cholesky, factor_by_qr, substituted, weighted_gram
from hannan.numerics.lp.work import Work

_ENOUGH = 2e-14  # an error that is only rounding
_PATIENCE = 6  # steps without gain, once near the end
_BLURRED = 1e-9  # a pivot this small beside its diagonal entry has lost too many digits
_FEW = 64  # constraints, up to which QR costs no more than Cholesky's method
_MOST_PASSES = 4
_HUGE, _HOPELESS = 100.0, 1e16  # changes in multipliers that need, and that defy, a further pass
_DUST = 1e-10  # weights that are on their way to zero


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


class _Cone:
    """G, with Newton's equations by rows, and at last by QR: those digits decide the support."""

    def __init__(self, g: Floats) -> None:
        self._g, self._needs_qr = g, len(g) <= _FEW

    def times(self, p: Floats) -> Floats:
        return self._g @ p

    def weighed(self, multipliers: Floats) -> Floats:
        return multipliers @ self._g

    def _factored(self, weights: Floats, soft: Floats) -> Work[Floats]:
        if not self._needs_qr:
            gram = yield from weighted_gram(self._g.T, weights, np.arange(len(soft)))
            diagonal = gram.diagonal() + soft
            np.fill_diagonal(gram, diagonal)
            factor = yield from cholesky(gram)
            if factor is not None and (factor.diagonal() ** 2 > _BLURRED * diagonal).all():
                return factor
            self._needs_qr = True
        return (yield from factor_by_qr(self._g.T, weights, soft))

    def newton(self, stiff: Floats, soft: Floats) -> Work[NewtonSolver]:
        factor = yield from self._factored(1 / stiff, soft)

        def solve(first: Floats, second: Floats, _: float) -> Work[tuple[Floats, Floats]]:
            yield None
            dp, dy = first / stiff, np.zeros(len(soft))
            # Huge multipliers leave rounding in the weights, which a further pass takes out.
            for _pass in range(_MOST_PASSES):
                change = substituted(factor, self.times(dp) - soft * dy - second)
                dp -= self.weighed(change) / stiff
                dy += change
                if not _HUGE < np.abs(change).max() < _HOPELESS:
                    break
            return dp, dy

        return solve


def _on_constraints(g: Floats) -> Work[Spread]:
    """The best distribution and the least bound along the barrier path."""
    m, n = g.shape
    bound = math.log(n)
    best, idle = _judged(g, np.ones(n), bound), 0
    start = np.ones(n), np.ones(m)
    for iterate in barrier_path(_Cone(g), np.zeros(m), np.zeros(n), 1.0, start):
        yield None
        if iterate is None:
            continue
        slackness = iterate.slackness / iterate.p.sum()
        if slackness > 1e-4:
            continue
        logits = -iterate.multipliers @ g
        top = logits.max()
        bound = min(bound, top + math.log(np.exp(logits - top).sum()))
        found, best = _judged(g, iterate.p, bound), best._replace(bound=bound)
        if found.error < best.error:
            best, idle = found, 0
        elif slackness < 1e-12:
            idle += 1
        if (best.error <= _ENOUGH and slackness < 1e-12) or idle == _PATIENCE:
            break
    clean = _judged(g, np.where(best.p > _DUST, best.p, 0.0), bound)
    return clean if clean.error <= max(2 * best.error, _DUST / 10) else best
