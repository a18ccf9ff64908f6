"""Arithmetic on vectors, for kernels. Vectors must come from `aligned`, and nothing allocates.

All of it serves both layouts of `lanes`, but for the functions that say otherwise.
"""

from __future__ import annotations

import math
from typing import TypeVar

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline, view
from hannan.numerics.lanes import load, load_or, max_over, min_over, move, packs, pitch, store
from hannan.numerics.memory import WIDTH, part, resized
from hannan.numerics.packs import (
    Pack,
    bits_below,
    fused,
    if_below,
    larger,
    low_bits_as_exponent,
    lowest_bit,
    smaller,
    spread,
    sum_of,
)
from hannan.numerics.sums import total

Sizes = TypeVar("Sizes", int, Ints)

_LEAST_MASS = 1e-300  # a smaller sum may have no finite inverse
_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves a rounded, biased exponent in the lowest bits
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13))
NEGLIGIBLE = -345.0  # e^-345 is 1e-150: a product of two weights is never subnormal, hence slow


@inline
def padded(n: Sizes) -> Sizes:
    """`n` rounded up to whole packs."""
    return (n + WIDTH - 1) & -WIDTH


@view
def whole(x: Floats, n: int) -> Floats:
    """The first `n` entries with their padding: quicker to work on, if the padding is harmless."""
    return resized(x, pitch(x, n))


@view
def row(matrix: Floats, i: int, n: int) -> Floats:
    """Row `i` of a flat matrix whose rows of `n` are padded."""
    return part(matrix, i * pitch(matrix, n), n)


@inline
def exp(x: Pack) -> Pack:
    """e^x to within two units in the last place for x <= 700, and 0 below `NEGLIGIBLE`."""
    shifted = fused(x, _LOG2_E, _ROUNDER)
    k = shifted - _ROUNDER
    r = fused(k, -_LN2_LOW, fused(k, -_LN2_HIGH, x))
    r2, c = r * r, _TAYLOR
    r4 = r2 * r2
    low = fused(fused(c[3], r, c[2]), r2, r)
    middle = fused(fused(c[7], r, c[6]), r2, fused(c[5], r, c[4]))
    high = fused(c[12], r4, fused(fused(c[11], r, c[10]), r2, fused(c[9], r, c[8])))
    power = low_bits_as_exponent(shifted)
    series = fused(fused(high, r4, middle), r4, low)
    return if_below(x, NEGLIGIBLE, 0.0, fused(series, power, power))


@inline
def rounding_error(terms: int) -> float:
    """How far rounding can move a sum of terms near 1. Sums this close are tied."""
    return 2.0**-50 * (terms + 16)


@inline
def fill(out: Floats, value: float) -> None:
    for i in packs(out):
        store(out, i, value)


@inline
def copy(out: Floats, x: Floats) -> None:
    """The one operation that is safe on any arrays. Along the lanes only."""
    last = len(out) & -WIDTH
    for i in range(0, last, WIDTH):  # whole packs need no mask, which some processors find slow
        move(part(out, i, WIDTH), part(x, i, WIDTH), 0)
    if last < len(out):
        move(out, x, last)


@inline
def scale(out: Floats, factor: float, x: Floats) -> None:
    """out = factor * x."""
    for i in packs(out):
        store(out, i, factor * load(x, i))


@inline
def shift(out: Floats, amount: float) -> None:
    for i in packs(out):
        store(out, i, load(out, i) + amount)


@inline
def add(out: Floats, factor: float, x: Floats) -> None:
    """out += factor * x."""
    for i in packs(out):
        store(out, i, fused(factor, load(x, i), load(out, i)))


@inline
def add_excess(out: Floats, factor: float, x: Floats, level: float) -> None:
    """out += factor * (x - level)."""
    for i in packs(out):
        store(out, i, fused(factor, load(x, i) - level, load(out, i)))


@inline
def least(x: Floats) -> float:
    best = spread(math.inf)
    for i in packs(x):
        best = smaller(best, load_or(x, i, math.inf))
    return min_over(x, best)


@inline
def greatest(x: Floats) -> float:
    best = spread(-math.inf)
    for i in packs(x):
        best = larger(best, load_or(x, i, -math.inf))
    return max_over(x, best)


@inline
def favorite(x: Floats) -> int:
    """The index of the first greatest entry. Along the lanes only."""
    index, most = 0, greatest(x)
    for i in range(padded(len(x)) - WIDTH, -1, -WIDTH):  # no branch, as none could be foreseen
        place = lowest_bit(~bits_below(load_or(x, i, -math.inf), most))
        index = i + place if place < WIDTH else index
    return index


@inline
def softmin(out: Floats, eta: float, x: Floats) -> float:
    """out ~ exp(-eta * x), for eta > 0, and 0 in its padding.

    Returns the sum of exp(-eta * (x - min x)).
    """
    floor, weights = least(x), whole(out, len(x))
    for i in packs(x):
        store(weights, i, exp((floor - load_or(x, i, math.inf)) * eta))
    mass = total(weights)
    scale(weights, 1.0 / mass, weights)
    return mass


@inline
def leaders(out: Floats, x: Floats, slack: float) -> None:
    """Uniform over the entries within `slack` of the least."""
    limit = least(x) + slack
    for i in packs(x):
        store(out, i, if_below(limit, load(x, i), 0.0, 1.0))
    scale(out, 1.0 / total(out), out)


@inline
def positive_share(out: Floats, x: Floats, noise: float) -> None:
    """out ~ max(x, 0), or uniform if the positive parts add up to no more than `noise`."""
    for i in packs(x):
        store(out, i, larger(load(x, i), 0.0))
    mass, noise = total(out), max(noise, _LEAST_MASS)
    factor = if_below(noise, mass, 1.0 / mass, 0.0)
    even = if_below(noise, mass, 0.0, 1.0 / len(x))
    for i in packs(out):
        store(out, i, fused(load(out, i), factor, even))


@inline
def project(x: Floats) -> None:
    """Move `x` to the nearest distribution, by Newton's method on the level to cut it at.

    Along the lanes only.
    """
    top, level, kept = greatest(x), -1.0, math.inf
    while True:
        sums, counts = spread(0.0), spread(0.0)
        for i in packs(x):
            value = load_or(x, i, -math.inf) - top
            sums = sums + if_below(level, value, value, 0.0)
            counts = counts + if_below(level, value, 1.0, 0.0)
        if not sum_of(counts) < kept:
            break
        kept = sum_of(counts)
        level = (sum_of(sums) - 1.0) / kept
    for i in packs(x):
        store(x, i, larger(load(x, i) - top - level, 0.0))


@inline
def add_rows(out: Floats, weights: Floats, matrix: Floats) -> None:
    """out += weights @ matrix, for a flat matrix without padding. It spoils `out`'s padding.

    Along the lanes only.
    """
    n, waiting, sums = len(out), -1, whole(out, len(out))
    if n <= 2 * WIDTH:  # the sums fit two registers
        last = padded(n) - WIDTH
        head, tail = load(sums, 0), load(sums, last)
        for i in range(len(weights)):
            line = whole(part(matrix, i * n, n), n)
            head, tail = (
                fused(weights[i], load(line, 0), head),
                fused(weights[i], load(line, last), tail),
            )
        store(sums, 0, head)
        store(sums, last, tail)
        return
    for i in range(len(weights)):
        if weights[i] == 0.0:
            continue
        if waiting < 0:  # two rows at a time halve the trips to `out`
            waiting = i
            continue
        a, b, x, y = (
            weights[waiting],
            weights[i],
            whole(part(matrix, waiting * n, n), n),
            whole(part(matrix, i * n, n), n),
        )
        for j in range(0, n, WIDTH):
            store(sums, j, load(sums, j) + fused(a, load(x, j), b * load(y, j)))
        waiting = -1
    if waiting >= 0:
        add(sums, weights[waiting], whole(part(matrix, waiting * n, n), n))
