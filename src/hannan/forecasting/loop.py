"""The compiled loop that forecasts, and learns from each outcome once it is due.

Each rule mixes the experts who are present, and one more rule, the last, mixes the rules.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hannan.base.arrays import Floats, Ints
from hannan.forecasting.losses import OWN, loss_at
from hannan.learners.contract.copies import bank_at, learn, loss_of
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lanes import load, load_or, store
from hannan.numerics.memory import WIDTH, WORD, address_of, call, part, row_of
from hannan.numerics.packs import fused, if_below, larger, max_of, min_of, smaller, spread, sum_of
from hannan.numerics.vectors import add, copy, fill, padded, scale, shift, whole

SCALE_FREE, SQUARES = range(2)  # a rule's traits
UNIT, UPDATES, LARGEST = range(3)  # a rule's scales
_BURST = 2.0
_NOISE = 2.0**-50  # forecasts this close, relative to their size, differ only by rounding


class Desk(NamedTuple):
    """Everything that the loop needs.

    A slot of `waiting` has the experts' forecasts and the rules', both padded, and then a pack
    with the forecast made and the outcome. Each rule is a bank of one copy. Its traits say
    whether it is free of units, and where BOA keeps its squares (0 for other rules).
    """

    banks: Ints
    traits: Ints
    scales: Floats
    own_words: Floats
    waiting: Floats
    prior: Floats
    scratch: Floats
    delay: int
    block: int
    kind: int
    quantile: float
    gradient: bool
    own_loss: int
    own_job: int


@inline
def _extremes(x: Floats) -> tuple[float, float]:
    low, high = spread(math.inf), spread(-math.inf)
    for i in range(0, len(x), WIDTH):
        low, high = smaller(load(x, i), low), larger(load(x, i), high)  # NaN compares false
    return min_of(low), max_of(high)


@inline
def _weigh(out: Floats, strategy: Floats, prior: Floats, x: Floats) -> tuple[float, float]:
    """Weights that are not yet scaled, their sum, and their sum with the forecasts."""
    mass, moment = spread(0.0), spread(0.0)
    for i in range(0, len(x), WIDTH):
        weight = load(strategy, i) * load(prior, i)
        store(out, i, weight)
        mass, moment = mass + weight, fused(weight, load(x, i), moment)
    return sum_of(mass), sum_of(moment)


@inline
def _keep_first_shares(out: Floats, row: Floats, squares: Floats, prior: Floats) -> None:
    """BOA's weights among those present, where an untried expert keeps her prior share."""
    n = len(out)
    share, mass = spread(0.0), spread(0.0)
    for i in range(0, n, WIDTH):
        share = share + if_below(0.0, load(squares, i), load(prior, i), 0.0)
        mass = fused(load(row, i), load(prior, i), mass)
    factor = sum_of(share) / max(sum_of(mass), 1e-300)
    for i in range(0, n, WIDTH):
        store(out, i, if_below(0.0, load(squares, i), factor * load(row, i), 1.0))


@inline
def _mix(desk: Desk, rule: int, out: Floats, prior: Floats, x: Floats) -> tuple[float, float]:
    strategy = bank_at(desk.banks, rule).memory
    if desk.traits[rule, SQUARES]:
        squares = part(strategy, desk.traits[rule, SQUARES], len(out))
        _keep_first_shares(out, strategy, squares, prior)
        strategy = out
    mass, moment = _weigh(out, part(strategy, 0, len(x)), prior, x)
    if not mass > 1e-280:  # no one present has weight
        fill(out, 1.0)
        mass, moment = _weigh(out, out, prior, x)
    return 1.0 / mass, moment / mass


@inline
def _forecast(desk: Desk, slot: Floats, weights: Floats) -> float:
    n, m = padded(len(desk.prior)), len(desk.banks) - 1
    x, advice = part(slot, 0, n), part(slot, n, padded(m))
    present, filled, mixed = (
        part(desk.scratch, 0, n),
        part(desk.scratch, n, n),
        2 * n + 3 * padded(m),
    )
    trust, shrink = part(desk.scratch, 2 * n, padded(m)), part(desk.scratch, 2 * n + padded(m), m)
    even = part(desk.scratch, 2 * n + 2 * padded(m), padded(m))
    low, high = _extremes(x)
    if low > high:
        fill(weights, 0.0)
        return math.nan
    for i in range(0, n, WIDTH):
        store(present, i, if_below(load(x, i), math.inf, load(desk.prior, i), 0.0))
        store(filled, i, if_below(load(x, i), math.inf, load(x, i), 0.0))
    for rule in range(m):
        own = part(desk.scratch, mixed + rule * n, n)
        shrink[rule], forecast = _mix(desk, rule, own, present, filled)
        advice[rule] = min(max(forecast, low), high)
    if m == 1:
        scale(weights, shrink[0], part(desk.scratch, mixed, n))
        return advice[0]
    factor, forecast = _mix(desk, m, trust, even, advice)
    fill(weights, 0.0)
    for rule in range(m):
        add(weights, factor * trust[rule] * shrink[rule], part(desk.scratch, mixed + rule * n, n))
    return min(max(forecast, low), high)


@inline
def _loss(desk: Desk, forecast: float, outcome: float, slope: bool) -> float:
    if desk.kind != OWN:
        return loss_at(desk.kind, desk.quantile, forecast, outcome, slope)
    words = desk.own_words
    words[0], words[1], words[2] = forecast, outcome, slope
    return (
        words[0]
        if call(desk.own_loss, desk.own_job, 1, address_of(words), 3 * WORD, 1, 0)
        else math.nan
    )


@inline
def _learn(desk: Desk, rule: int, x: Floats, forecast: float, outcome: float) -> bool:
    """Feed a rule minus its regrets, in a unit that makes the data's own unit irrelevant."""
    n, bank, notes = len(x), bank_at(desk.banks, rule), row_of(desk.scales, rule)
    loss = loss_of(bank, 0)
    own, largest, noise = (
        _loss(desk, forecast, outcome, desk.gradient),
        spread(0.0),
        _NOISE * abs(forecast),
    )
    if desk.gradient:
        for i in range(0, n, WIDTH):
            lead = load_or(x, i, forecast) - forecast
            size = larger(lead, 0.0 - lead)
            store(whole(loss, n), i, if_below(noise, size, own * lead, 0.0))
            largest = larger(if_below(noise, size, abs(own) * size, 0.0), largest)
    else:
        for i in range(n):
            loss[i] = (
                _loss(desk, x[i], outcome, False) - own if abs(x[i] - forecast) > noise else 0.0
            )
            own += 0.0 * loss[i]
            largest = larger(largest, abs(loss[i]))
    if math.isnan(own):
        return False
    most = max_of(largest)
    if len(desk.banks) > 2:
        # One wild forecast would dwarf all later rounds, so sizes may only grow step by step.
        allowed = _BURST * notes[LARGEST]
        if 0.0 < allowed < most:
            scale(loss, allowed / most, loss)
            most = allowed
        notes[LARGEST] = max(notes[LARGEST], most)
    if not desk.traits[rule, SCALE_FREE]:
        notes[UNIT] = max(notes[UNIT], 2.0 * most)
    elif notes[UNIT] == 0.0 and most > 1e-300:
        notes[UNIT] = most
    if notes[UNIT] > 1e-300 and bank.kernel:
        scale(loss, 1.0 / max(notes[UNIT], 1e-140 * most), loss)
        if not desk.traits[rule, SCALE_FREE]:
            shift(loss, 0.5)
        notes[UPDATES] += 1.0
        return learn(bank, int(notes[UPDATES]))
    return True


@compiled
def advance(desk: Desk, rounds: int, x: Floats, y: Floats, out: Floats, weights: Any) -> bool:
    """Go on from `rounds` rounds through the rows of `x`. Returns false if a user's code failed."""
    k, m = len(desk.prior), len(desk.banks) - 1
    n, slots = padded(k), desk.delay + desk.block
    width = n + padded(m) + WIDTH
    mixture, place, phase = (
        part(desk.scratch, len(desk.scratch) - n, n),
        rounds % slots,
        rounds % desk.block,
    )
    for t in range(len(y)):
        slot = part(desk.waiting, place * width, width)
        fill(part(slot, n - WIDTH, WIDTH), math.nan)
        copy(part(slot, 0, k), part(x, t * k, k))
        out[t] = slot[width - WIDTH] = _forecast(desk, slot, mixture)
        slot[width - WIDTH + 1] = y[t]
        copy(part(weights, t * k, k), mixture)
        place, phase = place + 1 if place + 1 < slots else 0, phase + 1
        if phase < desk.block:
            continue
        phase = 0
        for due in range(place, place + desk.block):  # the oldest slots, about to be reused
            slot = part(desk.waiting, (due if due < slots else due - slots) * width, width)
            made, outcome = slot[width - WIDTH], slot[width - WIDTH + 1]
            for rule in range(0 if math.isnan(made + outcome) else m + (m > 1)):
                seen = part(slot, 0, k) if rule < m else part(slot, n, m)
                if not _learn(desk, rule, seen, slot[n + rule] if rule < m else made, outcome):
                    return False
    return True
