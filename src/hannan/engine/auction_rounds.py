"""Rounds of an auction in which each bidder's value and bid are drawn.

Only the learner of the value that was drawn learns, and it counts its own rounds.
"""

from __future__ import annotations

from typing import NamedTuple

from hannan.base.arrays import Bools, Ints
from hannan.engine.counterfactual import Board
from hannan.engine.tree_rounds import Manner, Tally, draw_action, drawn_from
from hannan.games.trees.bidders import ALL_PAY, FIRST, Bidders
from hannan.learners.contract.copies import bank_at, learn_rows, loss_of
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.memory import part
from hannan.numerics.streams import uniform


class Room(NamedTuple):
    """The bidders in one round.

    Attributes:
        is_bandit: For each bidder, whether she is told only her own payoff.
        choices: For each bidder, the choice of the value that she drew.
        actions: The index of each one's bid.
    """

    is_bandit: Bools
    choices: Ints
    actions: Ints


@inline
def _highest_rival(bidders: Bidders, actions: Ints, k: int) -> tuple[float, int]:
    """The highest of the others' bids, or the reserve, and how many of them made it."""
    highest, tied = bidders.reserve, 0
    for j, action in enumerate(actions):
        bid = bidders.bids[action]
        if j != k and bid >= highest:
            tied = tied + 1 if bid == highest else 1
            highest = bid
    return highest, tied


@inline
def _outcome(bidders: Bidders, bid: float, rival: float, tied: int) -> tuple[float, float]:
    """The share of the item that a bid gets, and what it pays."""
    share = 1.0 if bid > rival else 0.0
    if bid == rival:
        share = 1.0 / (tied + 1)
    if bidders.rule == ALL_PAY:
        return share, bid if bid >= bidders.reserve else 0.0
    return share, share * (bid if bidders.rule == FIRST else rival)


@compiled
def play_auctions(
    board: Board, manner: Manner, room: Room, tally: Tally, done: int, last: int
) -> int:
    """Returns 0, or one more than the index of a bank that failed. A bidder has one bank."""
    bidders: Bidders = board.payoffs  # type: ignore[assignment]
    starts, players, n = board.sequences.choices, len(room.actions), len(bidders.bids)
    for t in range(done + 1, last + 1):
        scored = t - manner.burn_in
        weight = float(scored) ** manner.averaging if manner.averaging and scored > 0 else 1.0
        for k in range(players):
            counter = 2 * (t * players + k)
            chances = part(bidders.chances, starts[k], starts[k + 1] - starts[k])
            choice = starts[k] + drawn_from(chances, 1, uniform(manner.key, counter))
            room.choices[k] = choice
            room.actions[k] = draw_action(board, manner, choice, uniform(manner.key, counter + 1))
        for k in range(players):
            choice, action = room.choices[k], room.actions[k]
            first, worth = board.sequences.firsts[choice], bidders.worths[choice]
            rival, tied = _highest_rival(bidders, room.actions, k)
            paid = part(board.values, first, n)
            for b in range(n):
                share, price = _outcome(bidders, bidders.bids[b], rival, tied)
                paid[b] = share * worth - price
            if scored > 0:
                summed = part(tally.values, first, n)
                for b in range(n):
                    summed[b] += paid[b]
                tally.plans[first + action] += weight
                tally.payoffs[k] += paid[action]
                tally.payments[k] += _outcome(bidders, bidders.bids[action], rival, tied)[1]

            bank, row = bank_at(board.seats.table, k), choice - starts[k]
            losses, best = loss_of(bank, row), bidders.highs[choice]
            scale = 1.0 / max(best - bidders.lows[choice], 1e-300)
            if room.is_bandit[k]:
                losses[0] = min(scale * (best - paid[action]), 1.0)
            else:
                for b in range(n):
                    losses[b] = min(scale * (best - paid[b]), 1.0)
            tally.visits[choice] += 1.0
            if not learn_rows(bank, row, 1, int(tally.visits[choice])):
                return k + 1
    return 0
