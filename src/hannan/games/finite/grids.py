"""Actions that are numbers, such as bids, prices and quantities."""

from __future__ import annotations

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory


def grid_labels(grid: Floats) -> list[str]:
    return [f"{x:.12g}" for x in grid.tolist()]


def as_grid(name: str, values: object, players: int) -> Floats:
    """Distinct numbers that every player chooses from."""
    grid = inputs.finite(name, values, ndim=1)
    if len(np.unique(grid)) < len(grid):
        raise InputError(f"{name} must not repeat a value")
    require_memory(100.0 * players * len(grid), f"so many players and {name}")
    return grid
