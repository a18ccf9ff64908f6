"""Counterfactual regret minimization (Zinkevich, Johanson, Bowling and Piccione, 2007).

Each choice has a learner, whose losses are its actions' values under its player's later play. Her
regret over whole strategies is then at most the sum of her learners' regrets.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.engine.set_banks import Seats
from hannan.games.trees.form import Payoffs, SequenceForm, fill_values, note_plan
from hannan.games.trees.sequences import Sequences, choices_down, choices_up
from hannan.learners.contract.copies import bank_at, learn
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, floats_at, part

# Values that differ by less than this share of their size are tied, or rounding would choose among
# them. It cannot be an absolute amount, since values shrink with the chance of reaching their set.
_TIED = 1e-13


class Board(NamedTuple):
    """A game with its learners, and what they play. `workspace` is for its `payoffs`."""

    payoffs: Payoffs
    sequences: Sequences
    seats: Seats
    plans: Floats
    values: Floats
    workspace: Floats


def board_of(form: SequenceForm, seats: Seats) -> Board:
    plans, values = np.ones((2, form.size))
    return Board(
        form.payoffs, form.sequences, seats, plans, values, np.zeros(form.payoffs.workspace)
    )


@inline
def take_values(board: Board, k: int) -> None:
    """Player k's values against the others' plans."""
    fill_values(board.payoffs, board.sequences, k, board.plans, board.workspace, board.values)


@inline
def _tell_one(values: Floats, strategy_at: int, losses_at: int, pitch: int, scale: float) -> float:
    """Write a learner's losses, and return what its strategy earns."""
    n = len(values)
    strategy, losses = floats_at(strategy_at, n * pitch), floats_at(losses_at, n * pitch)
    best, earned = values[0], 0.0
    for a in range(n):
        best = max(best, values[a])
        earned += strategy[a * pitch] * values[a]
    tied = _TIED * abs(best)
    for a in range(n):
        behind = best - values[a]
        losses[a * pitch] = scale * behind if behind > tied else 0.0
    return earned


@inline
def tell_losses(board: Board, k: int) -> None:
    """From player k's values. Each grows by what her learners earn after it."""
    sequences, seats, values = board.sequences, board.seats, board.values
    for index in choices_up(sequences, k):
        choice = np.uint64(index)
        first = np.int64(sequences.firsts[choice])
        n, scale = sequences.ends[choice] - first, seats.scales[choice]
        strategy, losses = seats.strategies[choice], seats.losses[choice]
        # In each branch the compiler knows the pitch, and in the first two it unrolls the loops.
        if seats.pitches[choice] == 1:
            earned = _tell_one(part(values, first, n), strategy, losses, 1, scale)
        elif n == 2:
            earned = _tell_one(part(values, first, 2), strategy, losses, WIDTH, scale)
        elif n == 3:
            earned = _tell_one(part(values, first, 3), strategy, losses, WIDTH, scale)
        else:
            earned = _tell_one(part(values, first, n), strategy, losses, WIDTH, scale)
        values[sequences.parents[choice]] += earned


@inline
def let_learn(seats: Seats, k: int, t: int) -> int:
    """Returns 0, or one more than the index of a bank that failed."""
    for bank in range(seats.banks[k], seats.banks[k + 1]):
        if not learn(bank_at(seats.table, bank), t):
            return bank + 1
    return 0


@inline
def _plan_one(plan: Floats, reach: float, strategy_at: int, pitch: int) -> None:
    strategy = floats_at(strategy_at, len(plan) * pitch)
    for a in range(len(plan)):
        plan[a] = reach * strategy[a * pitch]


@inline
def take_up_plan(board: Board, k: int) -> None:
    """Let player k play as her learners now do."""
    sequences, seats, plans = board.sequences, board.seats, board.plans
    for index in choices_down(sequences, k):
        choice = np.uint64(index)
        first = np.int64(sequences.firsts[choice])
        n, reach = sequences.ends[choice] - first, plans[sequences.parents[choice]]
        strategy = seats.strategies[choice]
        if seats.pitches[choice] == 1:
            _plan_one(part(plans, first, n), reach, strategy, 1)
        elif n == 2:
            _plan_one(part(plans, first, 2), reach, strategy, WIDTH)
        elif n == 3:
            _plan_one(part(plans, first, 3), reach, strategy, WIDTH)
        else:
            _plan_one(part(plans, first, n), reach, strategy, WIDTH)
    note_plan(board.payoffs, sequences, k, plans, board.workspace)


@inline
def add_own(sequences: Sequences, k: int, sums: Floats, weight: float, amounts: Floats) -> None:
    """Add player k's part of the amounts to the sums."""
    first = np.int64(sequences.roots[k])
    n = sequences.roots[k + 1] - first
    own_sums, own = part(sums, first, n), part(amounts, first, n)
    for s in range(n):
        own_sums[s] += weight * own[s]
