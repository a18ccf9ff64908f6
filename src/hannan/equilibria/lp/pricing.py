"""Choosing a simplex method's pivot, in floats or in decimals.

A search for the best entry is slow, as each comparison waits for the last. So each stretch of
entries is first asked whether any beats the best so far, which compiles to vector instructions.
"""

from __future__ import annotations

from typing import NamedTuple

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline

_STRETCH = 64


class Tolerances(NamedTuple):
    """How negative a value and a reduced cost may be, the least pivot, and the longest step."""

    value: float
    cost: float
    pivot: float
    step: float


@inline
def most_negative(values: Floats, lengths: Floats, tolerance: float) -> int:
    """The value that is most negative for its squared length, or -1 if none is negative."""
    chosen, steepest = -1, 0 * tolerance
    for start in range(0, len(values), _STRETCH):
        some, squares = values[start : start + _STRETCH], lengths[start : start + _STRETCH]
        better = 0
        for i in range(len(some)):
            better += (some[i] < -tolerance) & (some[i] * some[i] > steepest * squares[i])
        if better == 0:
            continue
        for i in range(len(some)):
            if some[i] < -tolerance and some[i] * some[i] > steepest * squares[i]:
                chosen, steepest = start + i, some[i] * some[i] / squares[i]
    return chosen


@inline
def _any_below(amounts: Floats, rates: Floats, step: float, leeway: float, least: float) -> bool:
    """Whether a step takes an amount more than `leeway` below 0, by a fall of over `least`."""
    count = 0
    for i in range(len(amounts)):
        fall = step * rates[i]
        count += (amounts[i] + leeway < fall) & (fall > least)
    return count > 0


@inline
def blocking(amounts: Floats, rates: Floats, sign: int, leeway: float, limits: Tolerances) -> int:
    """Harris's test: of the amounts that nearly reach 0 first, the fastest to fall, or -1.

    The amounts fall at `sign` times the rates.
    """
    step = limits.step
    for start in range(0, len(amounts), _STRETCH):
        some, speeds = amounts[start : start + _STRETCH], rates[start : start + _STRETCH]
        if _any_below(some, speeds, sign * step, leeway, step * limits.pivot):
            for i in range(len(some)):
                if sign * speeds[i] > limits.pivot:
                    step = min(step, (max(some[i], 0) + leeway) / (sign * speeds[i]))
    chosen, fastest = -1, limits.pivot
    for start in range(0, len(amounts), _STRETCH):
        some, speeds = amounts[start : start + _STRETCH], rates[start : start + _STRETCH]
        if _any_below(some, speeds, sign * step, 0 * leeway, step * fastest):
            for i in range(len(some)):
                if some[i] < step * sign * speeds[i] and sign * speeds[i] > fastest:
                    chosen, fastest = start + i, sign * speeds[i]
    return chosen
