"""Play in a finite game that needs no joint table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats


class Mixture(NamedTuple):
    """Draw a component by `weights`; then each player draws from her row of `strategies`."""

    weights: Floats
    strategies: tuple[Floats, ...]


FinitePlay = Mixture | Floats  # the array is a joint table


def product(strategies: Iterable[Floats]) -> Mixture:
    """Each player draws from her own strategy, independently."""
    return Mixture(np.array([1.0]), tuple([strategy[None] for strategy in strategies]))


def pure(shape: Sequence[int], actions: Iterable[int | np.integer]) -> Mixture:
    """Each player plays one action for certain."""
    strategies = [np.zeros(n) for n in shape]
    for strategy, action in zip(strategies, actions, strict=True):
        strategy[action] = 1.0
    return product(strategies)
