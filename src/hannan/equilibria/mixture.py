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
    return Mixture(np.ones(1), tuple(strategy[None] for strategy in strategies))


def pure(shape: Sequence[int], actions: Iterable[int | np.integer]) -> Mixture:
    """Each player plays one action for certain."""
    return product(np.eye(1, n, int(action))[0] for n, action in zip(shape, actions, strict=True))
