"""What a seller would have sold at other prices, estimated from the rounds when she tried them."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import counted
from hannan.formats.price_logs import PriceLog
from hannan.numerics.compiler import compiled

_FEWEST_TRIALS = 0.01  # a price that is worth fewer than these had no chance
_LONGEST_BLOCK = 2**12  # rounds
_MOST_NAMED = 20


class Sales(NamedTuple):
    """Matrices by the price p that she meant to ask, and the price q that might have replaced it.

    Entry [p, q] is the mean over rounds of the chance of p times the demand at q.

    Attributes:
        estimate: Each round that tried q counts with the inverse of q's chance.
        low: With `high`, limits that hold for all entries at once, with the chosen confidence.
    """

    estimate: Floats
    low: Floats
    high: Floats


class _Block(NamedTuple):
    """Sums over some rounds. A round that tried q has the weight chance[p] / chance[q] at [q, p].

    Attributes:
        errors: The squares of the weighted differences between demand and its guess.
        least: For each price, its least chance.
    """

    weights: Floats
    demands: Floats
    errors: Floats
    chances: Floats
    inverse_chances: Floats
    least: Floats
    most: Floats

    @classmethod
    def empty(cls, n: int) -> _Block:
        weights, demands, errors = np.zeros((3, n, n))
        chances, inverse_chances, most = np.zeros((3, n))
        return cls(weights, demands, errors, chances, inverse_chances, np.ones(n), most)


@compiled
def _fill(block: _Block, positions: Ints, demands: Floats, chances: Floats, guess: Floats) -> None:
    for t in range(len(positions)):
        q, demand = positions[t], demands[t]
        own_chance = chances[t, q]
        for p in range(chances.shape[1]):
            chance = chances[t, p]
            weight = chance / own_chance
            block.weights[q, p] += weight
            block.demands[q, p] += weight * demand
            block.errors[q, p] += (weight * (demand - guess[q, p])) ** 2
            block.chances[p] += chance
            block.inverse_chances[p] += 1 / abs(chance)  # -0.0 is no chance either
            block.least[p] = min(block.least[p], chance)
            block.most[p] = max(block.most[p], chance)


class _Totals:
    """Over all blocks so far, by [q, p], with demands between 0 and 1.

    Most of the noise in `demands` is only in how often each price happened to be tried. So the
    limits start from a guess, made from earlier blocks alone, and weigh just its errors. That is
    unbiased however poor the guess.
    """

    def __init__(self, n: int) -> None:
        self.weights, self.demands, self.corrected, self.errors = np.zeros((4, n, n))
        self.chances, self.inverse_chances = np.zeros((2, n))
        # The most that one round could have taken from `corrected`, or added to it.
        self.greatest_fall, self.greatest_rise = np.zeros((2, n, n))

    def add(self, positions: Ints, demands: Floats, chances: Floats) -> None:
        guess = self.demands / np.where(self.weights > 0, self.weights, 1.0)
        block = _Block.empty(len(guess))
        _fill(block, positions, demands, np.array(chances, order="C"), guess)
        self.weights += block.weights
        self.demands += block.demands
        self.corrected += block.demands + guess * (block.chances - block.weights)
        self.errors += block.errors
        self.chances += block.chances
        self.inverse_chances += block.inverse_chances
        heaviest = block.most / block.least[:, None]
        np.fill_diagonal(heaviest, 1.0)
        self.greatest_fall = np.maximum(self.greatest_fall, heaviest * guess)
        self.greatest_rise = np.maximum(self.greatest_rise, heaviest * (1 - guess))

    def limits(self, confidence: float) -> tuple[Floats, Floats]:
        z = -NormalDist().inv_cdf((1 - confidence) / (2 * self.errors.size))

        def margin(greatest_step: Floats) -> Floats:
            # The observed variance misses rare, heavy rounds that never came. As in Wilson's
            # interval, add the variance that an error as large as the margin would have brought.
            half = z * greatest_step / 2
            return z * (half + np.sqrt(self.errors + half**2))

        low = self.corrected - margin(self.greatest_fall)
        high = self.corrected + margin(self.greatest_rise)
        return np.clip(low, 0, self.chances), np.clip(high, 0, self.chances)


def estimate_sales(log: PriceLog, positions: Ints, confidence: float) -> Sales:
    """In time linear in the size of the log."""
    rounds, n = log.propensities.shape
    require_memory(160.0 * n * n, "a grid of so many prices")
    greatest_demand = log.demands.max()
    if greatest_demand == 0:
        raise InputError("every demand is 0, so the log says nothing about profit")
    totals = _Totals(n)
    with np.errstate(all="ignore"):  # chances of 0 are refused next
        for rows in _blocks(rounds, n):
            totals.add(positions[rows], log.demands[rows] / greatest_demand, log.propensities[rows])
    _require_chances(log, trials=rounds**2 / totals.inverse_chances)
    matrices = totals.demands, *totals.limits(confidence)
    return Sales(*(matrix.T * (greatest_demand / rounds) for matrix in matrices))


def _blocks(rounds: int, n: int) -> Iterator[slice]:
    """Short at first, while guesses improve quickly. Closing a block costs as much as n rounds."""
    start = 0
    while start < rounds:
        length = max(n, min(start // 4, _LONGEST_BLOCK))
        yield slice(start, start + length)
        start += length


def _require_chances(log: PriceLog, trials: Floats) -> None:
    """`trials`: for each price, how many evenly spread trials its chances are worth."""
    hopeless = np.flatnonzero(trials < _FEWEST_TRIALS)
    if not len(hopeless):
        return
    names = [f"{price:.7g}" for price in log.grid[hopeless[:_MOST_NAMED]]]
    if len(hopeless) > _MOST_NAMED:
        names.append("...")
    chances = log.propensities[:, hopeless[0]]
    raise InputError(
        f"{counted(len(hopeless), 'price')} had no chance of being tried in some rounds, so the "
        f"log cannot tell what they would have earned: {', '.join(names)}. The chance of "
        f"{names[0]} is {chances.min():.2g} in round {chances.argmin() + 1:,}. A seller can be "
        "audited only over rounds in which she explores every price"
    )
