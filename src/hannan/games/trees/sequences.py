"""Players' sequences of their own moves, and the passes up and down them.

Three vectors have an entry for each sequence, with all players end to end:

- a *behavior* is the probability of its last move, at that move's information set;
- a *plan* is the probability that its player makes all of its moves;
- its *value* is what the leaves that follow it directly pay her, weighted by the probability that
  chance and the others lead there. A player's payoff is her plan times her values.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats
from hannan.numerics.compiler import compiled, inline

# Unsigned, so that compiled loops need not look out for indices that count from the end.
Indices = NDArray[np.uint32]


class Sequences(NamedTuple):
    """A *choice* is an information set with several actions. Each comes after those above it.

    Attributes:
        roots: (K + 1,): where each player's sequences start. Her first is the empty one.
        choices: (K + 1,): where each player's choices start.
        firsts: For each choice, the sequence of its first action.
        ends: For each choice, one more than the sequence of its last action.
        parents: For each choice, the sequence that leads to it.
    """

    roots: Indices
    choices: Indices
    firsts: Indices
    ends: Indices
    parents: Indices


def as_indices(values: object) -> Indices:
    return np.ascontiguousarray(values, np.uint32)


@inline
def choices_down(sequences: Sequences, k: int) -> range:
    return range(np.int64(sequences.choices[k]), np.int64(sequences.choices[k + 1]))


@inline
def choices_up(sequences: Sequences, k: int) -> range:
    return range(np.int64(sequences.choices[k + 1]) - 1, np.int64(sequences.choices[k]) - 1, -1)


@inline
def actions_of(sequences: Sequences, choice: int) -> range:
    index = np.uint64(choice)
    return range(np.uint64(sequences.firsts[index]), np.uint64(sequences.ends[index]))


@inline
def sequences_of(sequences: Sequences, k: int) -> range:
    return range(np.uint64(sequences.roots[k]), np.uint64(sequences.roots[k + 1]))


@inline
def payoff_of(sequences: Sequences, k: int, plans: Floats, values: Floats) -> float:
    payoff = 0.0
    for s in sequences_of(sequences, k):
        payoff += plans[s] * values[s]
    return payoff


@inline
def best_payoff(sequences: Sequences, k: int, values: Floats) -> float:
    """What a best response earns. Each value grows by the most that can be had after it."""
    for choice in choices_up(sequences, k):
        best = -np.inf
        for s in actions_of(sequences, choice):
            best = max(best, values[s])
        values[sequences.parents[choice]] += best
    return values[sequences.roots[k]]


@compiled
def best_payoffs(sequences: Sequences, values: Floats, out: Floats) -> None:
    """`best_payoff` of every player."""
    for k in range(len(out)):
        out[k] = best_payoff(sequences, k, values)


@inline
def realize(sequences: Sequences, behavior: Floats, plans: Floats) -> None:
    for root in sequences.roots[:-1]:
        plans[root] = 1.0
    for choice in range(len(sequences.parents)):
        reach = plans[sequences.parents[choice]]
        for s in actions_of(sequences, choice):
            plans[s] = reach * behavior[s]


@compiled
def fill_plans(sequences: Sequences, behavior: Floats, plans: Floats) -> None:
    realize(sequences, behavior, plans)


@compiled
def fill_behavior(sequences: Sequences, plans: Floats, behavior: Floats) -> None:
    """Play in proportion to the plans, and evenly where they never come."""
    for root in sequences.roots[:-1]:
        behavior[root] = 1.0
    for choice in range(len(sequences.parents)):
        actions = actions_of(sequences, choice)
        reach = 0.0
        for s in actions:
            reach += plans[s]
        for s in actions:
            behavior[s] = plans[s] / reach if reach > 0.0 else 1.0 / len(actions)


@compiled
def fill_best_behavior(
    sequences: Sequences, totals: Floats, preferred: Floats, behavior: Floats
) -> None:
    """Pure play of the greatest totals, as `best_payoffs` leaves them. `preferred` breaks ties."""
    for root in sequences.roots[:-1]:
        behavior[root] = 1.0
    for choice in range(len(sequences.parents)):
        actions = actions_of(sequences, choice)
        best = actions.start
        for s in actions:
            behavior[s] = 0.0
            if (totals[s], preferred[s]) > (totals[best], preferred[best]):
                best = s
        behavior[best] = 1.0


@compiled
def fill_subtotals(sequences: Sequences, amounts: Floats) -> None:
    """Add to each amount those of all the sequences after it."""
    for choice in range(len(sequences.parents) - 1, -1, -1):
        for s in actions_of(sequences, choice):
            amounts[sequences.parents[choice]] += amounts[s]
