"""The guard, which gives the default rule its regret bound whatever the rest of it does.

Let r_t be the vector of a round's regrets against the experts present, R their sum, and V the sum
of all |r_t|^2. While |R+| <= sqrt(V) the guard does nothing. From |R+| >= 2 sqrt(V) on, the
forecast is that of regret matching, with weights in proportion to R+. In between it is a mixture.

If no outcome waits for more than d further rounds, then |R+|^2 <= (5 + 3d) V at all times:

1. Take the last round that was not left to regret matching. What was known then had
   |R+| <= 2 sqrt(V), and that round and at most d waiting ones add their lengths. By
   Cauchy-Schwarz, |R+|^2 <= (4 + d + 1) V after it.
2. In each later round the loss is convex, so r_t makes no acute angle with the R+ that was known.
   Hence |R+|^2 grows by at most |r_t|^2, and 2 |r_s| |r_t| <= |r_s|^2 + |r_t|^2 for each waiting
   round s. Each round is in at most 2d such pairs.
"""

from __future__ import annotations

import math

from hannan.base.arrays import Floats
from hannan.forecasting.memory import Memory, Scratch
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import row_of
from hannan.numerics.packs import fused, if_below, larger, magnitude, max_of, spread, sum_of
from hannan.numerics.sums import dot, total
from hannan.numerics.vectors import add, scale


@inline
def note_regrets(memory: Memory, copy: int, losses: Floats, own_loss: float, spare: Floats) -> None:
    """Count a round, in which an absent expert's loss is NaN."""
    tally, regrets = memory.tallies[copy], row_of(memory.regrets, copy)
    largest = spread(tally["regret_norm"])
    for i in packs(regrets):
        regret = if_below(load(losses, i), math.inf, own_loss - load(losses, i), 0.0)
        store(spare, i, regret)
        store(regrets, i, load(regrets, i) + regret)
        largest = larger(largest, magnitude(regret))
    unit = max_of(largest)  # squares of the losses themselves could overflow
    if unit < 1e-300:
        return
    per_unit = 1.0 / unit
    added, positive = spread(0.0), spread(0.0)
    for i in packs(regrets):
        regret = per_unit * load(spare, i)
        summed = per_unit * larger(load(regrets, i), 0.0)
        added = fused(regret, regret, added)
        positive = fused(summed, summed, positive)
    energy = (per_unit * tally["regret_norm"]) ** 2 + sum_of(added)
    tally["regret_norm"] = unit * math.sqrt(energy)
    tally["alarm"] = math.sqrt(sum_of(positive) / energy)


@inline
def guarded(memory: Memory, scratch: Scratch, copy: int, forecast: float) -> float:
    """Move a forecast, and its `weights`, toward regret matching's as far as the alarm asks."""
    share = min(memory.tallies[copy]["alarm"] - 1.0, 1.0)
    if share <= 0.0:
        return forecast
    regrets, matched = row_of(memory.regrets, copy), scratch.spare
    for i in packs(regrets):
        positive = larger(load(regrets, i), 0.0)
        store(matched, i, if_below(0.0, load(scratch.present, i), positive, 0.0))
    mass = total(matched)
    if mass < 1e-300:  # no one present is ahead, so any forecast will do
        return forecast
    scale(matched, 1.0 / mass, matched)
    scale(scratch.weights, 1.0 - share, scratch.weights)
    add(scratch.weights, share, matched)
    return (1.0 - share) * forecast + share * dot(matched, scratch.filled)
