"""Random streams: SplitMix64 (Steele, Lea and Flood, 2014) read at any position.

A draw depends only on a key and a counter, so threads, batches and resuming cannot change it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH
from hannan.numerics.packs import count_at_most, if_below, load, max_of, running_sum
from hannan.numerics.vectors import favorite, scale, total, whole

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_11, _27, _30, _31 = map(np.uint64, (11, 27, 30, 31))


@inline
def splitmix(key: Any, counter: Any) -> Any:
    z = key + counter * _GOLDEN
    z = (z ^ (z >> _30)) * _FIRST
    z = (z ^ (z >> _27)) * _SECOND
    return z ^ (z >> _31)


def keys(seed: int, runs: int, streams: int) -> Ints:
    """A (runs, streams) table of keys. Each depends on its own indices, not on the table's size."""
    root = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    by_run = splitmix(root, np.arange(1, runs + 1, dtype=np.uint64))
    return splitmix(by_run[:, None], np.arange(1, streams + 1, dtype=np.uint64)).view(np.int64)


@inline
def uniform(key: int, counter: int) -> float:
    """The stream's draw from [0, 1) at `counter`."""
    return np.int64(splitmix(np.uint64(key), np.uint64(counter)) >> _11) * 2.0**-53


@inline
def sample(strategy: Floats, draw: float) -> int:
    """The action on which a uniform draw falls: first its place in a pack, then which pack.

    The strategy's padding must be zero.
    """
    n, packs = len(strategy), whole(strategy, len(strategy))
    by_place = load(packs, 0)
    for i in range(WIDTH, n, WIDTH):
        by_place = by_place + load(packs, i)
    ends = running_sum(by_place)
    action = min(count_at_most(ends, draw), min(n, WIDTH) - 1)
    if n > WIDTH:
        draw -= max_of(if_below(draw, ends, 0.0, ends))
        place = action
        for i in range(0, n - WIDTH, WIDTH):
            draw -= packs[np.uint64(place + i)]
            action += WIDTH * (draw >= 0.0)
    if packs[np.uint64(action)] == 0.0:  # rounding carried the draw past an action's end
        return favorite(strategy)
    return action


@inline
def random_mixture(out: Floats, key: int, counter: int) -> None:
    """A uniform draw from the simplex, which uses `len(out)` counters."""
    for i in range(len(out)):
        out[i] = 1e-300 - math.log1p(-uniform(key, counter + i))
    scale(out, 1.0 / total(out), out)
