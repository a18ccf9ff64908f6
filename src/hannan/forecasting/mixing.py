"""Compiled steps that every rule shares: weighing those present, and teaching a bank's copy.

A *member* makes one mixture of the experts, and the combined forecast mixes the members.
"""

from __future__ import annotations

import math

from hannan.base.arrays import Floats
from hannan.forecasting.losses import OWN, loss_at, slope_at
from hannan.forecasting.memory import Cell, Memory, Scratch
from hannan.learners.contract.copies import bank_at, learn_rows, loss_of
from hannan.numerics.compiler import inline, view
from hannan.numerics.lanes import load, load_or, packs, store
from hannan.numerics.memory import WORD, address_of, call, part
from hannan.numerics.packs import fused, if_below, larger, magnitude, max_of, spread, sum_of
from hannan.numerics.vectors import add, fill, scale, shift, whole

_BURST = 2.0  # in a list of rules, a round counts for at most this times the largest before it
_NOISE = 2.0**-50  # forecasts this close, relative to their size, differ only by rounding


@inline
def _own_loss(memory: Memory, words: Floats, forecast: float, outcome: float, slope: bool) -> float:
    setup = memory.setup[0]
    if setup["failed"] or math.isnan(forecast):
        return math.nan
    words[0] = forecast
    words[1] = outcome
    words[2] = slope
    if not call(setup["own_loss"], setup["own_job"], 1, address_of(words), 3 * WORD, 1, 0):
        setup["failed"] = True
        setup["culprit"] = len(memory.banks)
    return words[0]


@inline
def loss_of_one(memory: Memory, scratch: Scratch, cell: Cell, forecast: float) -> float:
    kind = memory.setup[0]["kind"]
    if kind == OWN:
        return _own_loss(memory, scratch.words, forecast, cell.outcome, False)
    return loss_at(kind, cell.level, forecast, cell.outcome)


@inline
def _slope(memory: Memory, scratch: Scratch, cell: Cell, forecast: float) -> float:
    kind = memory.setup[0]["kind"]
    if kind == OWN:
        return _own_loss(memory, scratch.words, forecast, cell.outcome, True)
    return slope_at(kind, cell.level, forecast, cell.outcome)


@inline
def fill_losses(out: Floats, memory: Memory, scratch: Scratch, cell: Cell, x: Floats) -> None:
    """The loss of each forecast in `x`, which is NaN for an absent expert."""
    kind = memory.setup[0]["kind"]
    if kind == OWN:
        for i in range(len(x)):
            out[i] = _own_loss(memory, scratch.words, x[i], cell.outcome, False)
    else:
        for i in packs(x):
            store(out, i, loss_at(kind, cell.level, load(x, i), cell.outcome))


@inline
def mark_present(scratch: Scratch, prior: Floats) -> None:
    """Fill in `present` and `filled` from the `forecasts`."""
    for i in packs(scratch.forecasts):
        x = load(scratch.forecasts, i)
        store(scratch.present, i, if_below(x, math.inf, load(prior, i), 0.0))
        store(scratch.filled, i, if_below(x, math.inf, x, 0.0))


@view
def mixture_of(scratch: Scratch, member: int) -> Floats:
    n = len(scratch.forecasts)
    return part(scratch.mixtures, member * n, n)


@inline
def _weigh_once(out: Floats, strategy: Floats, prior: Floats, x: Floats) -> tuple[float, float]:
    mass, moment = spread(0.0), spread(0.0)
    for i in packs(out):
        weight = load(strategy, i) * load(prior, i)
        store(out, i, weight)
        mass = mass + weight
        moment = fused(weight, load(x, i), moment)
    return sum_of(mass), sum_of(moment)


@inline
def weigh(out: Floats, strategy: Floats, prior: Floats, x: Floats) -> float:
    """Weights in proportion to strategy times prior, and the mean of `x` under them."""
    mass, moment = _weigh_once(out, strategy, prior, x)
    if not mass > 1e-280:  # no one present has weight
        fill(out, 1.0)
        mass, moment = _weigh_once(out, out, prior, x)
    scale(out, 1.0 / mass, out)
    return moment / mass


@inline
def _keep_first_shares(out: Floats, strategy: Floats, squares: Floats, prior: Floats) -> None:
    """BOA's weights among those present, where an untried expert keeps her prior share."""
    share, mass = spread(0.0), spread(0.0)
    for i in packs(out):
        share = share + if_below(0.0, load(squares, i), load(prior, i), 0.0)
        mass = fused(load(strategy, i), load(prior, i), mass)
    factor = sum_of(share) / max(sum_of(mass), 1e-300)
    for i in packs(out):
        store(out, i, if_below(0.0, load(squares, i), factor * load(strategy, i), 1.0))


@inline
def follow(out: Floats, memory: Memory, rule: int, copy: int, prior: Floats, x: Floats) -> float:
    """A rule's weights, and its forecast."""
    bank = bank_at(memory.banks, rule)
    start = copy * bank.width
    strategy = part(bank.memory, start, len(out))
    squares_at = memory.traits[rule]["squares"]
    if squares_at:
        _keep_first_shares(out, strategy, part(bank.memory, start + squares_at, len(out)), prior)
        strategy = out
    return weigh(out, strategy, prior, x)


@inline
def blend(scratch: Scratch, members: int) -> None:
    """The experts' `weights`, from each member's mixture and the `trust` in it."""
    fill(scratch.weights, 0.0)
    for member in range(members):
        add(scratch.weights, scratch.trust[member], mixture_of(scratch, member))


@inline
def _excess_losses(
    out: Floats, memory: Memory, scratch: Scratch, cell: Cell, x: Floats, forecast: float
) -> float:
    """Each loss less the `forecast`'s, or the same on its tangent. Returns the largest size."""
    noise, largest = _NOISE * abs(forecast), spread(0.0)
    gradient = memory.setup[0]["gradient"]
    if gradient:
        own = _slope(memory, scratch, cell, forecast)
    else:
        own = loss_of_one(memory, scratch, cell, forecast)
        fill_losses(out, memory, scratch, cell, x)
    for i in packs(x):
        lead = load_or(x, i, forecast) - forecast
        excess = own * lead if gradient else load(out, i) - own
        excess = if_below(noise, magnitude(lead), excess, 0.0)  # also 0 for an absent expert
        store(whole(out, len(x)), i, excess)
        largest = larger(magnitude(excess), largest)
    return max_of(largest)


@inline
def teach(
    memory: Memory, scratch: Scratch, cell: Cell, rule: int, x: Floats, forecast: float
) -> None:
    """Feed a rule minus its regrets, in a unit that makes the data's own unit irrelevant."""
    setup, feed = memory.setup[0], memory.feeds[cell.copy, rule]
    bank, scale_free = bank_at(memory.banks, rule), memory.traits[rule]["scale_free"]
    loss = loss_of(bank, cell.copy)
    most = _excess_losses(loss, memory, scratch, cell, part(x, 0, bank.n), forecast)
    if setup["members"] > 1 and not setup["default"]:
        # One wild forecast would dwarf all later rounds, so sizes may only grow step by step.
        allowed = _BURST * feed["largest"]
        if 0.0 < allowed < most:
            scale(loss, allowed / most, loss)
            most = allowed
        feed["largest"] = max(feed["largest"], most)
    if not scale_free:
        feed["unit"] = max(feed["unit"], 2.0 * most)
    elif feed["unit"] == 0.0 and most > 1e-300:
        feed["unit"] = most
    if feed["unit"] <= 1e-300 or not bank.kernel or setup["failed"]:
        return
    scale(loss, 1.0 / max(feed["unit"], 1e-140 * most), loss)
    if not scale_free:
        shift(loss, 0.5)
    feed["updates"] += 1.0
    if not learn_rows(bank, cell.copy, 1, int(feed["updates"])):
        setup["failed"] = True
        setup["culprit"] = rule
