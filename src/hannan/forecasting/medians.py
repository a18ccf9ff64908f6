"""The median of the forecasts that are present, in compiled code."""

from __future__ import annotations

import math

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, load_or, packs, store
from hannan.numerics.memory import part
from hannan.numerics.packs import Pack, if_below, larger, max_of, spread, sum_of

_FEW = 64  # values that are quicker to rank against each other than to partition


@inline
def _narrow(values: Floats, rank: int) -> tuple[int, int]:
    """Move a few values that include the one of this rank to the front: how many, and its rank."""
    count, draw = len(values), 1
    while count > _FEW:
        draw = draw * 48271 % 2147483647  # so that no usual order of the values is slow
        pivot = values[draw % count]
        below, above = 0, 0
        for i in range(count):
            below += values[i] < pivot
            above += values[i] > pivot
        if below <= rank < count - above:
            values[0] = pivot
            return 1, 0
        side = -1.0
        if rank >= below:
            side, rank = 1.0, rank - (count - above)
        kept = 0
        for i in range(count):
            values[kept] = values[i]
            kept += side * (values[i] - pivot) > 0.0
        count = kept
    return count, rank


@inline
def _ranked(values: Floats, low_rank: int, high_rank: int) -> tuple[float, float]:
    """The values of two ranks from 0, found by counting how many are below each."""
    low, high = spread(-math.inf), spread(-math.inf)
    for i in packs(values):
        candidates, below = load_or(values, i, -math.inf), spread(0.0)
        for j in range(len(values)):
            below = if_below(values[j], candidates, below + 1.0, below)
        low = larger(low, if_below(below, low_rank + 0.5, candidates, -math.inf))
        high = larger(high, if_below(below, high_rank + 0.5, candidates, -math.inf))
    return max_of(low), max_of(high)


@inline
def _gather(out: Floats, x: Floats) -> int:
    count = 0
    for i in range(len(x)):
        out[count] = x[i]
        count += not math.isnan(x[i])
    return count


@inline
def middle_pair(x: Floats, spare: Floats) -> tuple[float, float]:
    """The two middle values, or the one twice. At least one must not be NaN."""
    count = _gather(spare, x)
    if count <= _FEW:
        return _ranked(part(spare, 0, count), (count - 1) // 2, count // 2)
    few, rank = _narrow(part(spare, 0, count), (count - 1) // 2)
    low, _ = _ranked(part(spare, 0, few), rank, rank)
    at_most, next_up = 0, math.inf
    for i in range(len(x)):
        at_most += x[i] <= low
        if low < x[i] < next_up:
            next_up = x[i]
    return low, low if at_most > count // 2 else next_up


@inline
def _is(x: Pack, value: float) -> Pack:
    """1 where x is the value, and 0 elsewhere, also for NaN."""
    present = if_below(x, math.inf, 1.0, 0.0)
    return if_below(x, value, 0.0, if_below(value, x, 0.0, present))


@inline
def median_weights(out: Floats, x: Floats, spare: Floats) -> float:
    """The median, and in `out` the weights that make it. Equal forecasts have equal weights."""
    low, high = middle_pair(x, spare)
    lows, highs = spread(0.0), spread(0.0)
    for i in packs(x):
        lows = lows + _is(load_or(x, i, math.nan), low)
        highs = highs + _is(load_or(x, i, math.nan), high)
    low_share, high_share = 0.5 / sum_of(lows), 0.5 / sum_of(highs)
    for i in packs(x):
        store(out, i, low_share * _is(load(x, i), low) + high_share * _is(load(x, i), high))
    return 0.5 * (low + high)
