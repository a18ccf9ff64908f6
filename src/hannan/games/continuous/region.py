"""A box of actions, and points that cover it at every scale.

People draw a box far wider than the part that matters. So lengths are measured by the size of a
point's own coordinates, and a box is covered by ladders as well as by even steps.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief

_LARGEST_BOUND = 1e100
_EVEN_STEPS = 512
_FINEST = 1e-9  # a ladder's first rung, as a share of the size of the place where it starts


class Region(NamedTuple):
    """The points between two corners."""

    low: Floats
    high: Floats

    @property
    def sides(self) -> Floats:
        return self.high - self.low

    @property
    def middle(self) -> Floats:
        return self.low / 2 + self.high / 2

    @property
    def origin(self) -> Floats:
        """The point nearest to zero."""
        return self.clip(np.zeros(len(self.low)))

    @property
    def units(self) -> Floats:
        """The length to go by where a coordinate has no size of its own."""
        return np.minimum(self.sides, 1.0)

    def clip(self, points: Floats) -> Floats:
        return np.minimum(np.maximum(points, self.low), self.high)

    def at(self, shares: Floats) -> Floats:
        """The points that lie these shares of the way along each side."""
        return self.clip(self.low + shares * self.sides)

    def along(self, axes: Bools) -> Region:
        return Region(self.low[axes], self.high[axes])

    def lengths(self, point: Floats) -> Floats:
        """For each coordinate, how long a large move from the point is."""
        sizes = np.abs(point)
        least = sizes.max() / 100 if sizes.any() else self.units / 100
        return np.minimum(self.sides, np.maximum(sizes, least))

    def around(self, point: Floats, radii: Floats | float) -> Region:
        return Region(self.clip(point - radii), self.clip(point + radii))

    def scatter(self, count: int, rng: np.random.Generator) -> Floats:
        """Random points whose distances from the origin or a corner are of every magnitude."""
        shape = count, len(self.low)
        anchors = np.array([self.origin, self.origin, self.low, self.high])[np.arange(count) % 4]
        depths = rng.random(shape)
        depths[: count // 2] = depths[: count // 2, :1]  # these have one magnitude on all axes
        radii = self.sides ** (1 - depths) * (self.units / 1000) ** depths
        low, high = self.clip(anchors - radii), self.clip(anchors + radii)
        return self.clip(low + rng.random(shape) * (high - low))


def overlap(regions: Sequence[Region]) -> Region:
    """The points that lie in every region. Some side is negative if there are none."""
    lows, highs = zip(*regions, strict=True)
    return Region(np.max(lows, axis=0), np.min(highs, axis=0))


def marks(low: float, high: float, landmarks: Iterable[float], density: float) -> Floats:
    """Sorted points of an interval: even steps, and ladders from zero, the ends and landmarks."""
    side = high - low
    if side == 0:
        return np.array([low])
    origin = min(max(0.0, low), high)
    rungs_per_doubling = dict.fromkeys([low, high, *landmarks], 1.5 * density)
    rungs_per_doubling[origin] = 8 * density
    parts = [np.linspace(low, high, round(_EVEN_STEPS * density) + 1)]
    for anchor, rungs in rungs_per_doubling.items():
        first = _FINEST * min(side, max(abs(anchor), 1.0))
        doublings = math.log2(side / first)
        steps = first * 2 ** (np.arange(math.ceil(doublings * rungs)) / rungs)
        parts += [anchor - steps, np.array([anchor]), anchor + steps]
    points = np.unique(np.concatenate(parts))
    return points[(low <= points) & (points <= high)]


def read_bounds(bounds: object) -> tuple[Region, list[int]]:
    """A user's bounds as one region, and each player's number of coordinates."""
    lows, highs = [], []
    for k, given in enumerate(inputs.listed("bounds", bounds)):
        name = f"bounds[{k}]"
        pair = inputs.listed(f"{name}, a (low, high) pair,", given)
        if len(pair) != 2:
            raise InputError(f"{name} must be a (low, high) pair, not {brief(pair)}")
        size = max(inputs.finite(f"{name}[{i}]", end).size for i, end in enumerate(pair))
        low = inputs.each(f"{name}[0]", pair[0], size)
        high = inputs.each(f"{name}[1]", pair[1], size)
        if (low > high).any():
            raise InputError(f"{name} is empty: its low {pair[0]} is above its high {pair[1]}")
        inputs.real(f"the size of {name}", max(-low.min(), high.max()), most=_LARGEST_BOUND)
        lows.append(low)
        highs.append(high)
    return Region(np.concatenate(lows), np.concatenate(highs)), [len(low) for low in lows]
