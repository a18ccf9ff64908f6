"""Gradients by finite differences, written once for plain and for compiled utilities."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba.extending import register_jitable

from hannan.base.arrays import Floats, Ints

_STEP = 6e-6  # the cube root of the precision, best for a second-order difference
_VISIBLE = 1e-12  # a smaller relative change of a payoff is mostly rounding

ProfileFunction = Callable[[Floats], Floats]


@register_jitable
def own_slopes(
    utility: ProfileFunction, x: Floats, here: Floats, low: Floats, high: Floats, owner: Ints
) -> Floats:
    """The slope of each coordinate's owner's utility, given the payoffs `here` at `x`.

    A step follows the coordinate's size and not the box's, which may be far too wide. It grows
    only while the payoff does not visibly change.
    """
    slopes = np.zeros(len(x))
    for i in range(len(x)):
        side, k = high[i] - low[i], owner[i]
        step = _STEP * min(side, max(abs(x[i]), min(side, 1.0) / 100))
        step = max(step, min(4e-16 * abs(x[i]), side / 2))
        while step > 0:
            slopes[i], change = _difference(utility, x, here[k], i, k, step, low[i], high[i])
            if change >= _VISIBLE * abs(here[k]) or 10 * step > _STEP * side:
                break
            step *= 10
    return slopes


@register_jitable
def _difference(
    utility: ProfileFunction,
    x: Floats,
    here: float,
    i: int,
    k: int,
    step: float,
    low: float,
    high: float,
) -> tuple[float, float]:
    """A second-order difference that stays in the box, and how far the payoff changed."""
    first, second = x.copy(), x.copy()
    is_central = low <= x[i] - step and x[i] + step <= high
    if is_central:
        first[i], second[i] = x[i] - step, x[i] + step
    else:
        step = step if x[i] - step < low else -step
        first[i], second[i] = x[i] + step, min(max(x[i] + 2 * step, low), high)
    first_rise = utility(first)[k] - here
    second_rise = utility(second)[k] - here
    change = max(abs(first_rise), abs(second_rise))
    if is_central:
        return (second_rise - first_rise) / (second[i] - first[i]), change
    return (4 * first_rise - second_rise) / (2 * step), change
