"""The default rule, in compiled code.

1. Each forecast is pulled to within a radius of the median, so that a wild one does little harm.
2. Six members each mix the pulled forecasts, and hardly heed one that came from far outside.
3. The members are trusted by their recent losses.
4. The guard steps in if the result falls far behind an expert.

Pulling a forecast in can only help it, unless the outcome is itself beyond the radius. The median
has then missed by more than twice its worst so far, and the pulled forecast loses at most what the
median does. So the guard's bound holds against the experts' own forecasts too, once the median's
loss in those rounds is added.
"""

from __future__ import annotations

import math

from hannan.base.arrays import Floats
from hannan.forecasting.guard import guarded, note_regrets
from hannan.forecasting.losses import OWN
from hannan.forecasting.medians import median_weights, middle_pair
from hannan.forecasting.memory import Cell, Memory, Record, Rounds, Scratch
from hannan.forecasting.mixing import (
    blend,
    fill_losses,
    follow,
    loss_of_one,
    mark_present,
    mixture_of,
    teach,
    weigh,
)
from hannan.forecasting.schedule import NEW_PERIOD
from hannan.forecasting.tracks import faded, fill_skills, record, start_period
from hannan.learners.algorithms.second_order import BOA, MLPoly
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import part, row_of
from hannan.numerics.packs import if_below, larger, magnitude, min_of, smaller, spread, sum_of
from hannan.numerics.vectors import add, copy, fill, least, softmin

# The first members are learners: BOA suits steady data, and a memory of 33 rounds drifting data.
LEARNERS = (BOA(), MLPoly(discount=0.97))
MEAN, MEDIAN, OWN_TRACK, POOLED_TRACK, MEMBERS = range(len(LEARNERS), len(LEARNERS) + 5)

_DEVIATIONS = 3 * 1.4826  # three standard deviations, in median absolute deviations
_ENOUGH = 5.0  # forecasts: the spread of fewer rests on one or two gaps, which chance may widen
_MISSES = 2.0  # the radius is at least this times the median's worst miss
_WILD = 10.0  # radii from the median, beyond which the members hardly heed a forecast
_TRUST_RATE = 0.3
# Against 1 for each other member: these two are the hardest to beat on short series.
_MEAN_PRIOR = 4.0
_POOLED_PRIOR = 3.0

# How much of the past is kept with each new outcome or period.
_KEEP_TRUST = 0.99
_KEEP_OWN_TRACK = 0.9
_KEEP_POOLED_TRACK = 0.85
_KEEP_USUAL_LOSS = 0.8


@inline
def _radius(scratch: Scratch, median: float, reach: float, worst_miss: float) -> float:
    """How far from the median a forecast may lie. None lies further than `reach` now."""
    radius = _MISSES * worst_miss
    if reach <= radius:  # a larger one would change nothing
        return radius
    distances, present = scratch.losses, spread(0.0)
    for i in packs(distances):
        distance = magnitude(load(scratch.forecasts, i) - median)
        store(distances, i, distance)
        present = present + if_below(distance, math.inf, 1.0, 0.0)
    if sum_of(present) < _ENOUGH and worst_miss > 0.0:
        return radius
    low, high = middle_pair(distances, scratch.spare)
    return max(radius, _DEVIATIONS * 0.5 * (low + high))


@inline
def _pull_in(x: Floats, note: Record) -> None:
    low, high = note["median"] - note["radius"], note["median"] + note["radius"]
    for i in packs(x):
        store(x, i, smaller(high, larger(low, load(x, i))))  # NaN stays


@inline
def _doubt_the_wild(present: Floats, given: Floats, note: Record) -> None:
    """Lower their prior weights, but not to zero: to the guard they are still present."""
    limit = _WILD * note["radius"]
    for i in packs(given):
        distance = magnitude(load(given, i) - note["median"])
        nearness = if_below(limit, distance, larger(limit / distance, 1e-50), 1.0)
        store(present, i, load(present, i) * nearness * nearness)


@inline
def _credit_the_median(scratch: Scratch, given: Floats, note: Record) -> None:
    """Turn weights on the pulled forecasts into weights on the `given` ones.

    A pulled forecast is a mixture of the given one and the median.
    """
    moved = spread(0.0)
    for i in packs(given):
        distance = magnitude(load(given, i) - note["median"])
        weight = load(scratch.weights, i)
        kept = if_below(note["radius"], distance, weight * (note["radius"] / distance), weight)
        store(scratch.weights, i, kept)
        moved = moved + (weight - kept)
    add(scratch.weights, sum_of(moved), scratch.middle)


@inline
def _advise(advice: Floats, memory: Memory, scratch: Scratch, cell: Cell) -> None:
    """Each member's mixture, and its forecast."""
    for member in range(MEMBERS):
        mixture = mixture_of(scratch, member)
        if member < MEAN:
            advice[member] = follow(
                mixture, memory, member, cell.copy, scratch.present, scratch.filled
            )
            continue
        if member == MEAN:
            fill(mixture, 1.0)
        elif member == MEDIAN:
            copy(mixture, scratch.middle)
        else:
            fill_skills(mixture, memory, cell.copy if member == OWN_TRACK else cell.pooled_track)
        advice[member] = weigh(mixture, mixture, scratch.present, scratch.filled)


@inline
def _trust(memory: Memory, scratch: Scratch, cell: Cell, advice: Floats) -> float:
    """Weigh the members exponentially by their losses over the best one's, and mix them."""
    losses = part(row_of(memory.member_losses, cell.copy), 0, MEMBERS)
    best, relative = least(losses) + 1e-280, part(scratch.spare, 0, MEMBERS)
    for i in packs(losses):
        store(relative, i, smaller(load(losses, i) / best, 1e100))
    rate = _TRUST_RATE * memory.tallies[cell.copy]["evidence"] + 1e-280
    softmin(part(scratch.trust, 0, MEMBERS), rate, relative)
    scratch.trust[MEAN] *= _MEAN_PRIOR
    scratch.trust[POOLED_TRACK] *= _POOLED_PRIOR
    return weigh(scratch.trust, scratch.trust, scratch.everyone, advice)


@inline
def forecast_by_default(
    memory: Memory, scratch: Scratch, rounds: Rounds, cell: Cell, low: float, high: float
) -> float:
    """The combined forecast and its `weights`. The experts' lie between `low` and `high`."""
    tally, note = memory.tallies[cell.copy], rounds.notes[cell.row]
    median = median_weights(scratch.middle, scratch.forecasts, scratch.spare)
    reach = max(high - median, median - low)
    note["informed"] = tally["outcomes"] > 0.0
    note["median"] = median
    note["radius"] = _radius(scratch, median, reach, tally["worst_miss"])
    pulled, given = reach > note["radius"], scratch.losses
    if pulled:
        copy(given, scratch.forecasts)
        _pull_in(scratch.forecasts, note)
    mark_present(scratch, memory.prior)
    if pulled:
        _doubt_the_wild(scratch.present, given, note)
    advice = row_of(rounds.advice, cell.row)
    _advise(advice, memory, scratch, cell)
    forecast = _trust(memory, scratch, cell, advice)
    blend(scratch, MEMBERS)
    forecast = guarded(memory, scratch, cell.copy, forecast)
    if pulled:
        _credit_the_median(scratch, given, note)
    return forecast


@inline
def _score_experts(
    memory: Memory, scratch: Scratch, cell: Cell, note: Record
) -> tuple[float, float]:
    """Fill in the pulled forecasts' `losses`. Returns the median's, and the zero of them all.

    A user's loss may be negative, so it is measured from the round's least.
    """
    _pull_in(scratch.forecasts, note)
    losses = scratch.losses
    fill_losses(losses, memory, scratch, cell, scratch.forecasts)
    median_loss = loss_of_one(memory, scratch, cell, note["median"])
    if memory.setup[0]["kind"] != OWN:
        return median_loss, 0.0
    lowest = spread(median_loss)
    for i in packs(losses):
        lowest = smaller(load(losses, i), lowest)
    zero = min_of(lowest)
    for i in packs(losses):
        store(losses, i, load(losses, i) - zero)
    return median_loss - zero, zero


@inline
def _judge_members(
    memory: Memory, scratch: Scratch, cell: Cell, advice: Floats, wait: int, zero: float
) -> None:
    """An outcome with a `wait` is weaker evidence, as its neighbors in time tell much the same."""
    tally, totals = memory.tallies[cell.copy], row_of(memory.member_losses, cell.copy)
    tally["evidence"] = _KEEP_TRUST * tally["evidence"] + 1.0 / (1.0 + wait)
    losses = part(scratch.spare, 0, MEMBERS)
    fill_losses(losses, memory, scratch, cell, part(advice, 0, MEMBERS))
    zero = min(zero, least(losses))
    for i in packs(losses):
        store(totals, i, faded(load(totals, i), _KEEP_TRUST) + (load(losses, i) - zero))


@inline
def learn_by_default(
    memory: Memory, scratch: Scratch, rounds: Rounds, cell: Cell, wait: int
) -> None:
    tally, note = memory.tallies[cell.copy], rounds.notes[cell.row]
    advice = row_of(rounds.advice, cell.row)
    median_loss, zero = _score_experts(memory, scratch, cell, note)
    tally["outcomes"] += 1.0
    tally["worst_miss"] = max(tally["worst_miss"], abs(note["median"] - cell.outcome))
    start_period(memory, cell.copy, _KEEP_OWN_TRACK)
    record(memory, cell.copy, scratch.losses, median_loss, 1.0)
    own_loss = loss_of_one(memory, scratch, cell, note["forecast"]) - zero
    note_regrets(memory, cell.copy, scratch.losses, own_loss, scratch.spare)
    if note["informed"]:  # a blind round's loss, however large, says nothing of the members
        _judge_members(memory, scratch, cell, advice, wait, zero)
    for member in range(MEAN):
        teach(memory, scratch, cell, member, scratch.forecasts, advice[member])


@inline
def share(memory: Memory, scratch: Scratch, rounds: Rounds, cell: Cell, period: int) -> None:
    """Add a round to its pool's track record, in units of its own series' usual loss."""
    tally, totals = memory.tallies[cell.copy], memory.tracks[cell.pooled_track]
    median_loss, _ = _score_experts(memory, scratch, cell, rounds.notes[cell.row])
    summed, present = spread(0.0), spread(0.0)
    for i in packs(scratch.losses):
        loss = load(scratch.losses, i)
        summed = summed + if_below(loss, math.inf, loss, 0.0)
        present = present + if_below(loss, math.inf, 1.0, 0.0)
    mean_loss = sum_of(summed) / sum_of(present)
    tally["usual_loss"] = faded(tally["usual_loss"], _KEEP_USUAL_LOSS) + mean_loss
    tally["usual_rounds"] = _KEEP_USUAL_LOSS * tally["usual_rounds"] + 1.0
    if period == NEW_PERIOD or period != totals["last_period"]:
        totals["last_period"] = period
        start_period(memory, cell.pooled_track, _KEEP_POOLED_TRACK)
    weight = tally["usual_rounds"] / (tally["usual_loss"] + 1e-280)
    record(memory, cell.pooled_track, scratch.losses, median_loss, weight)
