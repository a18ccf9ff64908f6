"""Telling ordinary payoffs from the huge ones with which people forbid or force an action.

Payoffs are huge if a factor of several thousand, with nothing in between, parts them from all the
smaller ones, and if they are few: no more than the other nonzero payoffs, or than two actions have.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled

_EMPTY_OCTAVES = 12  # powers of two between ordinary and huge
_OCTAVES = 2048  # that a float can have
_NOISE_OCTAVES = 47  # this far below the largest payoff lies what rounding leaves of a zero,
_SURELY_HUGE = 5e11  # unless the largest is plainly a marker
_SAMPLE = 64
_GOLDEN_RATIO = 1.618033988749895  # its multiples line up with no row or column
_BLOCK = 2**16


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
    values = values.ravel().view()
    values.flags.writeable = False  # as a game's are, so that one compilation serves
    fewest_actions = min((n for n in shape if n > 1), default=1)
    two_actions = min(0.75, 2 / fewest_actions)  # as a share of the table
    if size == 0 or _plainly_ordinary(values, size, two_actions):
        return None

    counts = _octave_counts(values)
    counts[0] = 0  # zeros
    if size < _SURELY_HUGE:
        counts[: max(0, np.flatnonzero(counts).max(initial=0) - _NOISE_OCTAVES)] = 0
    octaves = np.flatnonzero(counts)
    for octave in octaves[:-1][np.diff(octaves) > _EMPTY_OCTAVES]:
        ordinary, huge = counts[: octave + 1].sum(), counts[octave + 1 :].sum()
        if huge <= max(ordinary, two_actions * math.prod(shape)):
            kept = values[np.abs(values) < math.ldexp(1.0, int(octave) - 1022)]
            if len(values) < math.prod(shape):
                kept = np.append(kept, 0.0)
            return Span(float(kept.min()), float(kept.max()))
    return None


@compiled
def _plainly_ordinary(values: Floats, size: float, two_actions: float) -> bool:
    """A quick look: whether far too many payoffs are near the largest for it to be huge."""
    seen = min(len(values), _SAMPLE)
    large = small = 0
    for i in range(seen):
        at = i if seen == len(values) else int((i + 1) * _GOLDEN_RATIO % 1 * len(values))
        if abs(values[at]) > size / 2**_EMPTY_OCTAVES:
            large += 1
        elif values[at] != 0:
            small += 1
    if seen == len(values) and small == 0:
        return True
    return large > min(0.85, two_actions + 0.25) * seen and large > 6 * small


def _octave_counts(values: Floats) -> Ints:
    """How many values have each binary exponent, as it is stored in their bits."""
    counts = np.zeros(_OCTAVES, np.int64)
    for start in range(0, len(values), _BLOCK):
        bits = values[start : start + _BLOCK].view(np.int64)
        counts += np.bincount((bits >> 52) & (_OCTAVES - 1), minlength=_OCTAVES)
    return counts
