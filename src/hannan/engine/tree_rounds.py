"""Rounds of play in a tree, and of expected play in an auction."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine.counterfactual import (
    Board,
    add_own,
    let_learn,
    take_up_plan,
    take_values,
    tell_losses,
)
from hannan.games.trees.form import payment_of
from hannan.games.trees.sequences import actions_of, choices_down, payoff_of
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.memory import floats_at, ints_at
from hannan.numerics.streams import uniform


class Manner(NamedTuple):
    """How one run is played.

    Attributes:
        averaging: Scored round t counts t to this power in the average play.
        burn_in: How many rounds come before those that are scored.
        key: Of the run's random stream.
        actions: For each choice, the address of the action drawn for its learner. Empty if none is.
    """

    alternate: bool
    averaging: float
    burn_in: int
    key: int
    actions: Ints


class Tally(NamedTuple):
    """Sums over the scored rounds, in the units of the sequence form.

    Attributes:
        plans: Weighted as `Manner.averaging` says.
        payments: What each bidder has paid the seller.
        visits: For each choice, how many rounds it has learned from, scored or not, if that varies.
    """

    plans: Floats
    values: Floats
    payoffs: Floats
    payments: Floats
    visits: Floats


@inline
def drawn_from(probabilities: Floats, pitch: int, draw: float) -> int:
    """Where a uniform draw falls. Rounding never carries it to what has no probability."""
    chosen = 0
    for a in range(len(probabilities) // pitch):
        if probabilities[a * pitch] > 0.0:
            chosen = a
            draw -= probabilities[a * pitch]
            if draw < 0.0:
                break
    return chosen


@inline
def draw_action(board: Board, manner: Manner, choice: int, draw: float) -> int:
    pitch = board.seats.pitches[choice]
    size = pitch * len(actions_of(board.sequences, choice))
    action = drawn_from(floats_at(board.seats.strategies[choice], size), pitch, draw)
    ints_at(manner.actions[choice], 1)[0] = action
    return action


@inline
def _renew_plan(board: Board, manner: Manner, k: int, moment: int) -> None:
    """Player k takes up her learners' strategies, or draws an action from each."""
    if not len(manner.actions):
        take_up_plan(board, k)
        return
    sequences, plans = board.sequences, board.plans
    for choice in choices_down(sequences, k):
        draw = uniform(manner.key, moment * len(manner.actions) + choice)
        action = draw_action(board, manner, choice, draw)
        for s in actions_of(sequences, choice):
            plans[s] = 0.0
        plans[sequences.firsts[choice] + action] = plans[sequences.parents[choice]]


@compiled
def play_rounds(board: Board, manner: Manner, tally: Tally, done: int, last: int) -> int:
    """Returns 0, or one more than the index of a bank that failed."""
    sequences, players = board.sequences, range(len(tally.payoffs))
    for k in players:
        _renew_plan(board, manner, k, 2 * done + 1)
    for t in range(done + 1, last + 1):
        scored = t - manner.burn_in
        weight = float(scored) ** manner.averaging if manner.averaging and scored > 0 else 1.0
        for k in players:
            if manner.alternate and len(manner.actions):
                _renew_plan(board, manner, k, 2 * t)  # the others have answered her last draw
            take_values(board, k)
            if scored > 0:
                add_own(sequences, k, tally.plans, weight, board.plans)
                add_own(sequences, k, tally.values, 1.0, board.values)
                tally.payoffs[k] += payoff_of(sequences, k, board.plans, board.values)
                tally.payments[k] += payment_of(board.payoffs, k, board.workspace)
            tell_losses(board, k)
            failed = let_learn(board.seats, k, t)
            if failed:
                return failed
            if manner.alternate:
                _renew_plan(board, manner, k, 2 * t + 1)
        if not manner.alternate:
            for k in players:
                _renew_plan(board, manner, k, 2 * t + 1)
    return 0


@compiled
def fill_strategies(board: Board, behavior: Floats) -> None:
    """What the learners now play."""
    for choice in range(len(board.seats.pitches)):
        actions, pitch = actions_of(board.sequences, choice), board.seats.pitches[choice]
        strategy = floats_at(board.seats.strategies[choice], len(actions) * pitch)
        for a, s in enumerate(actions):
            behavior[s] = strategy[np.uint64(a * pitch)]
