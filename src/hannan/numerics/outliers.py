"""Telling ordinary payoffs from the huge ones with which people forbid or force an action.

Payoffs are huge if a factor of several thousand, with nothing in between, parts them from all the
smaller ones, and if they are few: no more than the other nonzero payoffs, or than two actions have.
They must also be large in themselves, or else the rest is more likely to be noise on some zeros.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled

_LEAST_HUGE = 100.0
_EMPTY_OCTAVES = 12  # powers of two between ordinary and huge
_OCTAVES = 2048  # that a float can have
_NOISE_OCTAVES = 47  # this far below the largest payoff lies what rounding leaves of a zero,
_SURELY_HUGE = 5e11  # unless the largest is plainly a marker
_SAMPLE = 64
_GOLDEN_RATIO = 1.618033988749895  # its multiples line up with no row or column


class Span(NamedTuple):
    """The least and the greatest of some payoffs."""

    low: float
    high: float

    @property
    def size(self) -> float:
        """The greatest magnitude."""
        return max(-self.low, self.high)

    @property
    def spread(self) -> float:
        """How much the payoffs differ. If they are all the same, their size stands in, or 1."""
        return self.high - self.low or self.size or 1.0


def ordinary_span(values: Floats, shape: Sequence[int], size: float) -> Span | None:
    """The span of the ordinary payoffs, or None if none is huge.

    Args:
        values: A player's payoffs, or the stored ones of a sparse table.
        shape: The shape of her whole table.
        size: The greatest magnitude among them.
    """
    if size < _LEAST_HUGE:
        return None
    values = values.ravel().view()
    values.flags.writeable = False  # as a game's are, so that one compilation serves
    fewest_actions = min((n for n in shape if n > 1), default=1)
    two_actions = min(0.75, 2 / fewest_actions)  # as a share of the table
    if _plainly_ordinary(values, size, two_actions):
        return None

    counts = np.zeros(_OCTAVES, np.int64)
    _count_octaves(values.view(np.int64), counts)
    noise_octaves = _NOISE_OCTAVES if size < _SURELY_HUGE else _OCTAVES
    octave = _last_ordinary_octave(counts, noise_octaves, two_actions * math.prod(shape))
    if octave < 0:
        return None
    kept = values[np.abs(values) < math.ldexp(1.0, octave - 1022)]
    if len(values) < math.prod(shape):
        kept = np.append(kept, 0.0)
    return Span(float(kept.min()), float(kept.max()))


@compiled
def _plainly_ordinary(values: Floats, size: float, two_actions: float) -> bool:
    """A quick look: whether all payoffs are near the largest, or far too many for it to be huge."""
    least_large = size / 2**_EMPTY_OCTAVES
    seen = min(len(values), _SAMPLE)
    large = small = 0
    for i in range(seen):
        at = i if seen == len(values) else int((i + 1) * _GOLDEN_RATIO % 1 * len(values))
        if abs(values[at]) > least_large:
            large += 1
        elif values[at] != 0:
            small += 1
    if large > min(0.85, two_actions + 0.25) * seen and large > 6 * small:
        return True
    if small == 0:  # as in a sparse table; making sure is far quicker than counting octaves
        for i in range(len(values)):
            small += (values[i] != 0) & (abs(values[i]) <= least_large)
    return small == 0


@compiled
def _count_octaves(bits: Ints, counts: Ints) -> None:
    """How many floats, given as their bits, have each binary exponent. Zeros are left out."""
    for word in bits:
        octave = (word >> 52) & (_OCTAVES - 1)
        if octave:
            counts[octave] += 1


@compiled
def _last_ordinary_octave(counts: Ints, noise_octaves: int, few: float) -> int:
    """The lowest octave above which the payoffs are far larger and few, or -1."""
    total, top = 0, 0
    for octave in range(_OCTAVES):
        if counts[octave]:
            top = octave
    lowest = max(0, top - noise_octaves)
    for octave in range(lowest, top + 1):
        total += counts[octave]
    ordinary, last = 0, -1
    for octave in range(lowest, top + 1):
        if counts[octave] == 0:
            continue
        is_apart = last >= 0 and octave - last > _EMPTY_OCTAVES
        if is_apart and total - ordinary <= max(ordinary, few):
            return last
        ordinary += counts[octave]
        last = octave
    return -1
