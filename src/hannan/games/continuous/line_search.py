"""The peaks of a function of one number, which may have kinks, jumps and plateaus."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats

ROUNDING = 2e-15  # heights that differ by this share of their size are level
_GOLDEN = (3 - math.sqrt(5)) / 2
_MOST_PEAKS = 16
_MOST_STEPS = 150

# The heights at a batch of places.
Heights = Callable[[Floats], Floats]


class Spot(NamedTuple):
    place: float
    height: float


def scan(heights: Heights, places: Floats) -> list[Spot]:
    """The highest peaks that show among sorted places, each refined. The best comes first."""
    found = heights(places)

    def spot(i: int) -> Spot:
        i = min(max(i, 0), len(places) - 1)
        return Spot(float(places[i]), float(found[i]))

    peaks = []
    for first, last in _crests(found):
        if last - first <= 1:
            top = max(first, last, key=lambda i: found[i])
            brackets = [(first - 1, top, last + 1)]
        else:
            # Profit often hides at a plateau's edge, between prices that lose and prices that
            # sell nothing.
            brackets = [(first - 1, first, first + 1), (last - 1, last, last + 1)]
        refined = [_refine(heights, *map(spot, bracket)) for bracket in brackets]
        peaks.append(max(refined, key=lambda peak: peak.height))
    return sorted(peaks, key=lambda peak: -peak.height)


def _crests(heights: Floats) -> list[tuple[int, int]]:
    """The first and last index of the highest level stretches that fall away on both sides."""
    rises = np.diff(heights)
    rises[np.abs(rises) <= ROUNDING * np.abs(heights[1:])] = 0
    rises = np.r_[1.0, rises, -1.0]  # beyond the ends, the function falls
    changes = np.flatnonzero(rises)
    is_crest = (rises[changes[:-1]] > 0) & (rises[changes[1:]] < 0)
    firsts, lasts = changes[:-1][is_crest], changes[1:][is_crest] - 1
    highest = np.argsort(-heights[firsts], kind="stable")[:_MOST_PEAKS]
    return list(zip(firsts[highest].tolist(), lasts[highest].tolist(), strict=True))


def ascend(heights: Heights, start: Spot, step: float, low: float, high: float) -> Spot:
    """The peak that is reached by walking uphill, in few evaluations."""

    def beside(spot: Spot, offset: float) -> Spot:
        place = min(max(spot.place + offset, low), high)
        return spot if place == spot.place else _measure(heights, place)

    left, top, right = beside(start, -step), start, beside(start, step)
    while max(left.height, right.height) > top.height:
        step *= 4
        if right.height > left.height:
            left, top, right = top, right, beside(right, step)
        else:
            left, top, right = beside(left, -step), left, top
    return _refine(heights, left, top, right)


def _measure(heights: Heights, place: float) -> Spot:
    return Spot(place, float(heights(np.array([place]))[0]))


def _refine(heights: Heights, left: Spot, top: Spot, right: Spot) -> Spot:
    """Close a bracket on its peak: by parabolas while they help, and else by golden sections."""
    if top.place in (left.place, right.place):
        # The top is an end of the interval, and is the peak unless the function rises inward.
        inward = (left.place - top.place) + (right.place - top.place)
        inside = _measure(heights, top.place + 1e-6 * inward)
        if inside.height <= top.height:
            return top
        top = inside
    widths = [math.inf] * 3
    for _ in range(_MOST_STEPS):
        level = ROUNDING * abs(top.height)
        if top.height - min(left.height, right.height) <= 4 * level:
            break
        widths.append(right.place - left.place)
        is_closing = widths[-1] < widths[-4] / 2
        place = _next_place(left, top, right, level, by_parabola=is_closing)
        if place in (left.place, top.place, right.place):
            break
        trial = _measure(heights, place)
        near, far = (left, right) if place < top.place else (right, left)
        # On a plateau, the top moves toward the edge.
        if trial.height > top.height or (trial.height == top.height and near.height < far.height):
            top, far = trial, top
        else:
            near = trial
        left, right = sorted([near, far])
    return top


def _next_place(left: Spot, top: Spot, right: Spot, level: float, by_parabola: bool) -> float:
    before, after = top.place - left.place, right.place - top.place
    longer_side = after if after > before else -before
    rise, fall = (top.height - left.height) / before, (top.height - right.height) / after
    bend = (rise + fall) / (before + after)
    if by_parabola and 0 < bend < math.inf:
        move = (rise / bend - before) / 2
        # A shorter move would be lost in rounding. One of this length brings an end in.
        shortest = max(math.sqrt(level / bend), 2 * math.ulp(top.place))
        if abs(move) < shortest:
            move = math.copysign(shortest, longer_side)
        if left.place < top.place + move < right.place:
            return top.place + move
    return top.place + _GOLDEN * longer_side
