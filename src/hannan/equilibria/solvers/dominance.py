"""Cells that no correlated equilibrium plays.

If action b pays at least as much as a in every cell that is left, then a player who is told a
obeys only if she never faces a cell in which b pays more. Removing those may expose others.
Games with many ties, such as auctions and price grids, are slow to solve without this.
"""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.equilibria.solvers.incentives import Incentives
from hannan.numerics.compiler import compiled
from hannan.numerics.lp.work import Work

_WORK = 5 * 10**7  # comparisons, at the most, between two looks at the clock


@compiled
def _rule_out(table: Floats, possible: Bools, witnesses: Ints, first: int, last: int) -> int:
    """Compare some actions with all others, and count the cells that this removes.

    `witnesses[a, b]` is the first profile of the others against which b may still pay less than a.
    """
    actions, profiles = table.shape
    removed = 0
    for a in range(first, min(last, actions)):
        for b in range(actions):
            witness = witnesses[a, b]
            if witness == profiles:
                continue
            while witness < profiles:
                if possible[a, witness] and table[b, witness] < table[a, witness]:
                    break
                witness += 1
            witnesses[a, b] = witness
            if witness < profiles:
                continue
            for others in range(profiles):
                if possible[a, others] and table[b, others] > table[a, others]:
                    possible[a, others] = False
                    removed += 1
    return removed


def possible_cells(g: Incentives) -> Work[Bools]:
    """Which cells an equilibrium might play. A coarse one can play even a dominated action."""
    possible = np.ones(g.cells, bool)
    if g.coarse:
        return possible
    witnesses = [np.zeros((n, n), np.int64) for n in g.shape]
    batch = max(1, _WORK // g.cells)
    removed = 1
    while removed:
        removed = 0
        for k, table in enumerate(g.tables):
            cells = possible.reshape(math.prod(g.shape[:k]), g.shape[k], -1).swapaxes(0, 1)
            own = cells.copy().reshape(table.shape)
            for first in range(0, len(table), batch):
                removed += _rule_out(table, own, witnesses[k], first, first + batch)
                yield None
            cells[:] = own.reshape(cells.shape)
    return possible
