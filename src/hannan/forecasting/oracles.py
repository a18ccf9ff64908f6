"""The best that could have been done in hindsight. An absent expert counts as the plain average."""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.forecasting.losses import ABSOLUTE, PERCENTAGE, PINBALL, SQUARE, Loss
from hannan.numerics.compiler import compiled

_SUBSET = 2000  # rounds in a first linear program


def average(x: Floats) -> Floats:
    present = ~np.isnan(x)
    counts = np.count_nonzero(present, axis=-1)
    return np.sum(x, axis=-1, where=present) / np.where(counts, counts, np.nan)


def expert_losses(x: Floats, y: Floats, loss: Loss) -> Floats:
    return loss(x, y)


def best_mixture(x: Floats, y: Floats, loss: Loss, levels: Floats) -> Floats:
    """The weights with the least loss, on rows that each have an outcome and a level."""
    errors = x - y[:, None]
    if loss.kind == PERCENTAGE:
        errors /= np.abs(y)[:, None]
    errors /= np.abs(errors).max() or 1.0
    if loss.kind in (ABSOLUTE, PERCENTAGE, PINBALL):
        weights = _least_pinball(errors, levels)
    elif loss.kind == SQUARE:
        weights = _least_squares(errors)
    else:
        weights = _least_smooth(x, y, loss)
    return np.maximum(weights, 0) / np.maximum(weights, 0).sum()


def _least_squares(errors: Floats) -> Floats:
    """The point of a hull nearest the origin is a non-negative least-squares solution, scaled."""
    from scipy.optimize import nnls

    factor = np.asarray(np.linalg.qr(errors, mode="r"))
    factor /= np.linalg.norm(factor, axis=0).min() + 1e-9 * np.abs(factor).max() or 1.0
    system = np.vstack([factor, np.ones(factor.shape[1])])
    return nnls(system, np.eye(len(system))[-1], maxiter=100 * system.shape[1])[0]


def _least_pinball(errors: Floats, levels: Floats) -> Floats:
    """The dual linear program, on the rounds whose error may change sign."""
    from scipy.optimize import linprog

    rounds, k = errors.shape
    free = np.ones(rounds, bool)
    slopes: Floats = np.zeros(rounds)
    if rounds >= 2 * max(_SUBSET, 10 * k):  # a sample shows which rounds are in doubt
        sample = np.random.default_rng(0).permutation(rounds)[: rounds // 4]
        missed = errors @ _least_pinball(errors[sample], levels[sample])
        slopes = (missed > 0) - levels
        nearness = np.abs(missed) / (errors.std(axis=1) + 1e-300)
        free = nearness <= np.quantile(nearness, min(1.0, 4 * math.sqrt(k / rounds)))
    while True:
        found = linprog(
            np.r_[np.zeros(free.sum()), -1.0],
            A_ub=np.c_[-errors[free].T, np.ones(k)],
            b_ub=slopes[~free] @ errors[~free],
            bounds=np.vstack([np.c_[-levels[free], 1 - levels[free]], [-np.inf, np.inf]]),
        )
        weights = -found.ineqlin.marginals
        wrong = ~free & (errors @ weights * slopes < 0)
        if not wrong.any():
            return weights
        free |= wrong


def _least_smooth(x: Floats, y: Floats, loss: Loss) -> Floats:
    from scipy.optimize import LinearConstraint, minimize

    k, spreads = x.shape[1], x - x.mean(axis=1)[:, None]
    even = np.full(k, 1 / k)
    unit = np.abs(loss(x @ even, y, slope=True) @ spreads).max() or 1.0

    def total(weights: Floats) -> tuple[float, Floats]:
        forecast = x @ weights / weights.sum()
        slopes = loss(forecast, y, slope=True) @ spreads
        return loss(forecast, y).sum() / unit, slopes / unit

    whole = LinearConstraint(np.ones(k), 1, 1)
    options = {"ftol": 1e-14, "maxiter": 500}
    return minimize(
        total, even, jac=True, bounds=[(0, 1)] * k, constraints=whole, options=options
    ).x


@compiled
def _switch(losses: Floats, totals: Floats, since: Ints, leaders: Ints, starts: Ints) -> None:
    # totals[j, k]: the least loss with up to j switches that ends on k, who took over at `since`.
    for t in range(len(losses)):
        for j in range(len(totals) - 1, -1, -1):
            arrival = totals[j - 1, leaders[t - 1, j - 1]] if j > 0 and t > 0 else math.inf
            best = 0
            for k in range(losses.shape[1]):
                if arrival < totals[j, k]:
                    totals[j, k], since[j, k] = arrival, t
                totals[j, k] += losses[t, k]
                if totals[j, k] < totals[j, best]:
                    best = k
            leaders[t, j], starts[t, j] = best, since[j, best]


def best_sequence(losses: Floats, switches: int) -> Ints:
    """The expert to follow in each round."""
    rounds, k = losses.shape
    path = losses.argmin(axis=1)
    if np.count_nonzero(np.diff(path)) <= switches:
        return path
    require_memory(16.0 * (rounds + k) * (switches + 1), "this oracle", "allow fewer switches")
    leaders, starts = np.empty((2, rounds, switches + 1), np.int64)
    totals = np.zeros((switches + 1, k))
    _switch(np.ascontiguousarray(losses), totals, totals.astype(np.int64), leaders, starts)
    while rounds:
        start = starts[rounds - 1, switches]
        path[start:rounds] = leaders[rounds - 1, switches]
        rounds, switches = start, switches - 1
    return path
