"""Newton's equations for an auction, reduced to one unknown for each bidder and bid.

Bidders feel each other only through their shares of the bids. Given those, the equations of each
value stand alone, and can be solved in closed form.
"""

from __future__ import annotations

from itertools import pairwise
from typing import cast

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs

from hannan.base.arrays import Floats
from hannan.equilibria.solvers.trees.conditions import OVERHEAD, Conditions, System
from hannan.games.trees.bidders import Bidders
from hannan.games.trees.form import SequenceForm

_STEPS_PER_ENTRY = 50  # steps that take as long as an entry of a sparse factor


class BidConditions(Conditions):
    def linearized(self, plans: Floats, slacks: Floats) -> System | None:
        system = _BidSystem(self.form, plans, slacks)
        self.work += OVERHEAD + self.form.payoffs.newton_work // _STEPS_PER_ENTRY
        return None if system.is_singular else system


class _BidSystem:
    """Its arrays by value and bid have a row for each value."""

    def __init__(self, form: SequenceForm, plans: Floats, slacks: Floats) -> None:
        self._form = form
        self._bidders = bidders = cast(Bidders, form.payoffs)
        self._plans, self._slacks = self._by_bid(plans), self._by_bid(slacks)
        self._root_plans, self._root_slacks = plans[form.roots], slacks[form.roots]
        self._yields = self._plans / self._slacks  # how a plan grows with its value
        self._weights = form.scales[bidders.owners] * bidders.chances

        shares = self._shares(self._plans)
        self._slopes = bidders.term_slopes(shares).reshape(2, form.players, -1, len(shares))
        matrix = np.eye(len(shares)) - self._feedback()
        self._factors, self._pivots, zero_pivot = dgetrf(matrix)
        self.is_singular = zero_pivot != 0 or not np.isfinite(self._factors).all()
        swaps = np.count_nonzero(self._pivots != np.arange(len(shares)))
        flips = swaps + np.count_nonzero(self._factors.diagonal() < 0)
        self.sign = -1 if flips % 2 else 1

    def _by_bid(self, amounts: Floats) -> Floats:
        return amounts[self._form.actions].reshape(-1, len(self._bidders.bids))

    def _by_bidder(self, amounts: Floats) -> Floats:
        return np.add.reduceat(amounts, self._form.sequences.choices[:-1].astype(np.int64))

    def _shares(self, plans: Floats) -> Floats:
        return self._by_bidder(self._bidders.chances[:, None] * plans).ravel()

    def _feedback(self) -> Floats:
        """How the shares move in answer to a move of the shares."""
        bidders, blocks = self._bidders, []
        weights = bidders.chances * self._weights
        for k, (first, end) in enumerate(pairwise(self._form.sequences.choices.tolist())):
            own = slice(first, end)
            to_wins = _answers(self._yields[own], weights[own] * bidders.worths[own])
            to_costs = _answers(self._yields[own], -weights[own])
            blocks.append(to_wins @ self._slopes[0, k] + to_costs @ self._slopes[1, k])
        return np.vstack(blocks)

    def _alone(self, excess: Floats, growth: Floats) -> tuple[Floats, Floats]:
        """Each value's moves in log(plans), and of its dual, if its plans add up to `growth`."""
        duals = ((self._yields * excess).sum(axis=1) - growth) / self._yields.sum(axis=1)
        return (excess - duals[:, None]) / self._slacks, duals

    def solve(self, side: Floats) -> Floats:
        form, bidders, owners = self._form, self._bidders, self._bidders.owners
        flows = np.zeros(form.players + len(owners))
        flows[: len(side) - form.size] = side[form.size :]
        root_moves = flows[: form.players]
        growth = self._root_plans[owners] * (flows[form.players :] + root_moves[owners])

        excess = -self._by_bid(side)
        unanswered, _ = self._alone(excess, growth)
        shares, _ = dgetrs(self._factors, self._pivots, self._shares(self._plans * unanswered))
        wins, costs = self._slopes @ shares
        excess += self._weights[:, None] * (bidders.worths[:, None] * wins[owners] - costs[owners])
        bid_moves, duals = self._alone(excess, growth)

        moves = np.empty(form.size)
        moves[form.roots], moves[form.actions] = root_moves, bid_moves.ravel()
        root_duals = self._by_bidder(duals) - self._root_slacks * root_moves - side[form.roots]
        return np.concatenate([moves, root_duals, duals])


def _answers(yields: Floats, weights: Floats) -> Floats:
    """(bids, bids): how a weighted sum of one bidder's plans moves with what each bid pays."""
    answers = -(yields * (weights / yields.sum(axis=1))[:, None]).T @ yields
    # What one bid gains the others lose. Found by subtraction, it would be mostly rounding.
    np.fill_diagonal(answers, 0.0)
    np.fill_diagonal(answers, -answers.sum(axis=1))
    return answers
