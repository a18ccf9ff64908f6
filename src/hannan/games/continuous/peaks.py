"""The highest point of a user's function on the unit cube."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from hannan.base.arrays import Floats

_SCAN = 17  # points that are tried before the best is refined, as there may be several peaks
_PROBE = 1e-5


def peak(
    function: Callable[[Floats], float], guess: Floats, thorough: bool
) -> tuple[Floats, float]:
    best, least, most = guess, np.inf, -np.inf

    def cost(point: Any) -> float:
        nonlocal best, least, most
        value = -function(point := np.clip(np.atleast_1d(point), 0, 1))
        best, least, most = point if value < least else best, min(least, value), max(most, value)
        return value

    if len(guess) == 1:
        scan = np.unique([*np.linspace(0, 1, _SCAN * (15 if thorough else 1)), *guess])
        i = int(np.argmin(list(map(cost, scan))))
        near = scan[max(i - 1, 0)], scan[min(i + 1, len(scan) - 1)]
        minimize_scalar(cost, bounds=near, method="bounded", options={"xatol": 1e-9})
        return best, -least
    scan = np.random.default_rng(0).random((_SCAN, len(guess)))
    starts = min([*scan, *scan.round()], key=cost), guess
    level, size = least, most - least or 1.0

    def scaled(point: Floats) -> float:
        return (cost(point) - level) / size

    options = {"ftol": 1e-15, "gtol": 1e-8}
    for start in starts:
        minimize(scaled, start, method="L-BFGS-B", bounds=[(0, 1)] * len(guess), options=options)
    if _is_kink(scaled, best):
        _shrink_ellipsoid(scaled, len(guess))
    return best, -least


def _is_kink(cost: Callable[[Floats], float], x: Floats) -> bool:
    """Whether small steps fail to add up. Methods for smooth functions stall at such points."""
    steps, here = np.diag(np.where(x < 0.5, _PROBE, -_PROBE)), cost(x)
    rises = np.array([cost(x + step) - here for step in steps])
    bends = [cost(x + steps.sum(axis=0)) - here - rises.sum()]
    inside = np.flatnonzero((x > _PROBE) & (x < 1 - _PROBE))
    bends += [cost(x - steps[i]) - here + rises[i] for i in inside]
    return bool(np.abs(bends).max() > 1e-3 * _PROBE * len(x))


def _shrink_ellipsoid(cost: Callable[[Floats], float], n: int) -> None:
    """The ellipsoid method, which is slow, but sure for any convex cost."""
    x, axes = 0.5 + np.random.default_rng(0).uniform(-0.01, 0.01, n), np.eye(n) * n**0.5
    for _ in range(50 * n * (n + 1)):
        slope = (x > 1) * 1.0 - (x < 0)
        if inside := not slope.any():
            steps = np.where(x < 0.5, 1, -1) * np.clip(1e-4 * np.abs(axes).max(axis=1), 1e-12, 1e-7)
            here = cost(x)
            slope = np.array([cost(x + step) - here for step in np.diag(steps)]) / steps
        if (reach := np.linalg.norm(cut := slope @ axes)) < 1e-11 * inside + 1e-100:
            return
        move = axes @ cut / reach
        x = x - move / (n + 1)
        axes = (
            n
            / (n * n - 1) ** 0.5
            * (axes - (1 - ((n - 1) / (n + 1)) ** 0.5) * np.outer(move, cut / reach))
        )
