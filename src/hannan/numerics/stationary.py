"""The stationary distribution of a Markov chain."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import WIDTH, part, resized, row_of
from hannan.numerics.packs import any_below, fused, if_below, larger
from hannan.numerics.sums import total
from hannan.numerics.vectors import add, fill, scale, whole


@inline
def stationary(out: Floats, rates: Floats) -> None:
    """Solve `out[i] * sum_j rates[i, j] = sum_j out[j] * rates[j, i]`, overwriting `rates`.

    The diagonal is ignored. This is the elimination of Grassmann, Taksar and Heyman (1985): it
    never subtracts, so even the tiniest probability is exact to rounding. A reducible chain gets
    the distribution of one of its closed classes.
    """
    closed = _eliminate(rates, out)
    fill(whole(out, len(out)), 0.0)
    out[0] = if_below(0.0, closed, 0.0, 1.0)
    for k in range(1, len(out)):
        inflow, outflow = out[0] * rates[0, k], rates[k, k]
        for i in range(1, k):
            inflow += out[i] * rates[i, k]
        weight = inflow / outflow
        if any_below(outflow, inflow):  # keep every entry at most 1, so that none overflows
            scale(part(out, 0, k), if_below(outflow, inflow, outflow / inflow, 1.0), out)
            weight = if_below(outflow, inflow, 1.0, weight)
        out[k] = if_below(closed, k, weight, if_below(k, closed, 0.0, 1.0))
    scale(out, 1.0 / total(out), out)


@inline
def _eliminate(rates: Floats, room: Floats) -> float:
    """Remove the states from the last down, and leave each one's outflow on the diagonal.

    Returns the last state from which no earlier one can be reached.
    """
    closed = 0.0
    for k in range(len(rates) - 1, 0, -1):
        exits = part(row_of(rates, k), 0, k)
        outflow = total(exits)
        rates[k, k] = outflow
        closed = larger(closed, if_below(0.0, outflow, 0.0, k))
        _pass_on(rates, exits, if_below(0.0, outflow, outflow, 1.0), room)
    return closed


@inline
def _pass_on(rates: Floats, exits: Floats, outflow: float, room: Floats) -> None:
    """Share each earlier state's rate into state k among k's exits.

    Whole packs are quicker to write, and the zero shares leave the rest unchanged. The row that
    the next step waits for comes first.
    """
    k = len(exits)
    if len(rates) <= 2 * WIDTH:  # a pack of shares at a time stays in a register
        for j in packs(exits):
            shares = load(exits, j) / outflow
            for i in range(k - 1, -1, -1):
                line = whole(row_of(rates, i), len(rates))
                store(line, j, fused(line[np.uint64(k)], shares, load(line, j)))
        return
    all_shares = whole(room, k)
    for j in packs(exits):
        store(all_shares, j, load(exits, j) / outflow)
    for i in range(k - 1, -1, -1):
        add(resized(row_of(rates, i), len(all_shares)), rates[i, k], all_shares)
