"""The values of bids in an auction with private values, in time values x bids.

A bid pays `value * wins[bid] - costs[bid]`, with the same `wins` and `costs` for all of a bidder's
values. Those depend on the others only through how often each of them makes each bid.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.sequences import Sequences, choices_down
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.memory import part

if TYPE_CHECKING:
    from scipy.sparse import sparray

RULES = ("first", "second", "all-pay")
FIRST, SECOND, ALL_PAY = range(3)


class Bidders(NamedTuple):
    """Bidders, each of whom may stand for several who bid alike. Each value is a choice.

    Attributes:
        counts: How many each bidder stands for.
        owners: For each value, its bidder.
        worths: The values.
        chances: For each value, its probability.
        lows: For each value, the least that a round can pay.
        highs: Likewise, the most.
        ranked: The bids' indices, from the lowest bid up.
        lots: Points in [0, 1] at which to integrate over the lot that breaks ties.
        lot_weights: Their weights.
    """

    rule: int
    reserve: float
    counts: Ints
    owners: Ints
    worths: Floats
    chances: Floats
    lows: Floats
    highs: Floats
    bids: Floats
    ranked: Ints
    lots: Floats
    lot_weights: Floats

    @property
    def workspace(self) -> int:
        """Room for each bidder's shares of the bids, then `wins`, `costs` and `lower`."""
        return (len(self.counts) + 2) * len(self.bids) + len(self.counts)

    @property
    def work(self) -> int:
        """About how many steps all bidders' values take."""
        return len(self.bids) * (len(self.worths) + len(self.counts) ** 2 * len(self.lots))

    @property
    def newton_work(self) -> int:
        """About how many steps it takes to set up and solve the equations of Newton's method."""
        shares = len(self.counts) * len(self.bids)
        slopes = 2 * shares**2 * int(self.counts.sum()) * len(self.lots)
        products = shares**3 + len(self.worths) * len(self.bids) ** 2  # which BLAS makes quick
        return slopes + products // 20 + 100 * len(self.worths) * len(self.bids)

    def unknowns(self, sequences: int) -> int:
        """How many unknowns Newton's method may have to solve for all at once."""
        return 3 * len(self.counts) * len(self.bids)

    def slopes(self, plans: Floats) -> list[sparray]:
        """The derivative of the values in the plans, as matrices to be multiplied."""
        from scipy.sparse import csr_array, hstack

        n, size = len(self.bids), len(self.counts) * len(self.bids)
        owners = np.repeat(self.owners, n)
        sequences = np.arange(len(owners)) + owners + 1  # each bidder's empty one comes first
        shares = owners * n + np.arange(len(owners)) % n

        def by_bid(amounts: Floats) -> sparray:
            return csr_array((np.repeat(amounts, n), (sequences, shares)), (len(plans), size))

        chances = by_bid(self.chances)
        to_values = hstack([by_bid(self.chances * self.worths), -chances])
        return [to_values, csr_array(self.term_slopes(chances.T @ plans)), chances.T]

    def terms(self, shares: Floats) -> Floats:
        """(2, K, bids): `wins` and `costs`, given each bidder's shares of the bids."""
        terms = np.empty((2, len(self.counts), len(self.bids)), shares.dtype)
        _fill_terms(self, shares, np.empty(len(self.counts), shares.dtype), terms)
        return terms

    def term_slopes(self, shares: Floats) -> Floats:
        """The derivative of the flattened `terms` in the shares."""
        # The terms are polynomials, so a tiny imaginary step gives a derivative to the last digit.
        step = 1e-30
        moved = shares + 1j * step * np.eye(len(shares))
        return np.array([self.terms(row).imag.ravel() / step for row in moved]).T


@inline
def _terms_of(
    bidders: Bidders, k: int, shares: Floats, lower: Floats, wins: Floats, costs: Floats
) -> None:
    """Bidder k's chance to win with each bid, and what she expects to pay."""
    n, counts = len(bidders.bids), bidders.counts
    for j in range(len(counts)):
        lower[j] = 0.0
    second_prices = 0.0  # what she pays, in expectation, for outbidding everyone
    for b in bidders.ranked:
        win = 0.0
        for q in range(len(bidders.lots)):
            beaten = bidders.lot_weights[q]
            for j in range(len(counts)):
                for _ in range(counts[j] - (j == k)):
                    beaten *= lower[j] + bidders.lots[q] * shares[j * n + b]
            win += beaten
        all_lower, none_higher = 1.0, 1.0
        for j in range(len(counts)):
            for _ in range(counts[j] - (j == k)):
                all_lower *= lower[j]
                none_higher *= lower[j] + shares[j * n + b]
            lower[j] += shares[j * n + b]

        bid = bidders.bids[b]
        wins[b] = win
        if bid < bidders.reserve:
            wins[b] = costs[b] = 0.0
        elif bidders.rule == FIRST:
            costs[b] = win * bid
        elif bidders.rule == SECOND:
            costs[b] = second_prices + (win - all_lower) * bid
        else:
            costs[b] = bid
        second_prices += (none_higher - all_lower) * max(bid, bidders.reserve)


@compiled
def _fill_terms(bidders: Bidders, shares: Floats, lower: Floats, terms: Floats) -> None:
    for k in range(len(bidders.counts)):
        _terms_of(bidders, k, shares, lower, terms[0, k], terms[1, k])


@inline
def note_bids(
    bidders: Bidders, sequences: Sequences, k: int, plans: Floats, workspace: Floats
) -> None:
    n = len(bidders.bids)
    shares = part(workspace, k * n, n)
    for b in range(n):
        shares[b] = 0.0
    for choice in choices_down(sequences, k):
        plan, chance = part(plans, sequences.firsts[choice], n), bidders.chances[choice]
        for b in range(n):
            shares[b] += chance * plan[b]


@inline
def expected_payment(bidders: Bidders, k: int, workspace: Floats) -> float:
    n, payment = len(bidders.bids), 0.0
    shares, costs = part(workspace, k * n, n), part(workspace, (len(bidders.counts) + 1) * n, n)
    for b in range(n):
        payment += shares[b] * costs[b]
    return payment


@inline
def bid_values(
    bidders: Bidders, sequences: Sequences, k: int, _: Floats, workspace: Floats, values: Floats
) -> None:
    n, players = len(bidders.bids), len(bidders.counts)
    wins = part(workspace, players * n, n)
    costs = part(workspace, (players + 1) * n, n)
    _terms_of(bidders, k, workspace, part(workspace, (players + 2) * n, players), wins, costs)
    values[sequences.roots[k]] = 0.0
    for choice in choices_down(sequences, k):
        paid = part(values, sequences.firsts[choice], n)
        chance, worth = bidders.chances[choice], bidders.worths[choice]
        for b in range(n):
            paid[b] = chance * (worth * wins[b] - costs[b])
