"""Sums of a vector's entries, added in the same order in both layouts.

Along the lanes, each of the eight lanes sums its own entries, and then the lanes meet in pairs.
Across the lanes, entry i plays the part of lane i mod 8.
"""

from __future__ import annotations

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, or_across
from hannan.numerics.memory import WIDTH
from hannan.numerics.packs import Pack, fused, spread, sum_of

_NOTHING = -0.0  # the one number whose addition the compiler may drop


@inline
def lane_total(x: Floats, lane: int) -> Pack:
    if lane + WIDTH < len(x):
        return load(x, lane) + load(x, lane + WIDTH)
    return load(x, lane) if lane < len(x) else spread(_NOTHING)


def _total_across(x: Floats) -> Pack:
    even = (lane_total(x, 0) + lane_total(x, 4)) + (lane_total(x, 2) + lane_total(x, 6))
    odd = (lane_total(x, 1) + lane_total(x, 5)) + (lane_total(x, 3) + lane_total(x, 7))
    return even + odd


@or_across(_total_across)
def total(x: Floats) -> float:
    sums = load(x, 0)
    for i in range(WIDTH, len(x), WIDTH):
        sums = sums + load(x, i)
    return sum_of(sums)


@inline
def _lane_dot(x: Floats, y: Floats, lane: int) -> Pack:
    if lane >= len(x):
        return spread(_NOTHING)
    first = load(x, lane) * load(y, lane)
    if lane + WIDTH >= len(x):
        return first
    return fused(load(x, lane + WIDTH), load(y, lane + WIDTH), first)


def _dot_across(x: Floats, y: Floats) -> Pack:
    even = (_lane_dot(x, y, 0) + _lane_dot(x, y, 4)) + (_lane_dot(x, y, 2) + _lane_dot(x, y, 6))
    odd = (_lane_dot(x, y, 1) + _lane_dot(x, y, 5)) + (_lane_dot(x, y, 3) + _lane_dot(x, y, 7))
    return even + odd


@or_across(_dot_across)
def dot(x: Floats, y: Floats) -> float:
    sums = spread(0.0)
    for i in range(0, len(x), WIDTH):
        sums = fused(load(x, i), load(y, i), sums)
    return sum_of(sums)
