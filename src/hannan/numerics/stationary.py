"""The stationary distribution of a Markov chain."""

from __future__ import annotations

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import load, store
from hannan.numerics.vectors import add, fill, padded, scale, total, whole


@inline
def stationary(out: Floats, rates: Floats) -> None:
    """Solve `out[i] * sum_j rates[i, j] = sum_j out[j] * rates[j, i]`, overwriting `rates`.

    `rates` is flat, with padded rows, and its diagonal is ignored. This is the elimination of
    Grassmann, Taksar and Heyman (1985): it never subtracts, so even the tiniest probability is
    exact to rounding. A reducible chain gets the distribution of one of its closed classes.
    """
    n = len(out)
    pitch = padded(n)
    closed = 0
    for k in range(n - 1, 0, -1):
        exits = part(rates, k * pitch, k)
        outflow = total(exits)
        if outflow == 0.0:
            closed = k
            break
        rates[k * pitch + k] = outflow
        # Whole packs are quicker to write, and the zero shares leave the rest unchanged.
        shares = whole(out, k)
        for j in range(0, k, WIDTH):
            store(shares, j, load(exits, j) / outflow)
        for i in range(k):
            add(part(rates, i * pitch, len(shares)), rates[i * pitch + k], shares)
    fill(whole(out, n), 0.0)
    out[closed] = 1.0
    for k in range(closed + 1, n):
        inflow = 0.0
        for i in range(closed, k):
            inflow += out[i] * rates[i * pitch + k]
        outflow = rates[k * pitch + k]
        if inflow > outflow:  # keep every entry at most 1, so that none overflows
            scale(part(out, 0, k), outflow / inflow, out)
            out[k] = 1.0
        else:
            out[k] = inflow / outflow
    scale(out, 1.0 / total(out), out)
