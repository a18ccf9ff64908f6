"""The sequence form (von Stengel, 1996): all that solvers, checks and runs need of a game."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.bidders import Bidders, bid_values, expected_payment, note_bids
from hannan.games.trees.leaves import Leaves, leaf_values, no_payment, note_nothing
from hannan.games.trees.sequences import (
    Sequences,
    best_payoffs,
    fill_behavior,
    fill_best_behavior,
    fill_plans,
    realize,
)
from hannan.numerics.compiler import OPTIONS, compiled, inline

Payoffs = Leaves | Bidders


def note_plan(
    payoffs: Payoffs, sequences: Sequences, k: int, plans: Floats, workspace: Floats
) -> None:
    """In compiled code, take note that player k's plan has changed."""
    raise NotImplementedError


def fill_values(
    payoffs: Payoffs, sequences: Sequences, k: int, plans: Floats, workspace: Floats, values: Floats
) -> None:
    """In compiled code, player k's values against the plans that were noted."""
    raise NotImplementedError


def payment_of(payoffs: Payoffs, k: int, workspace: Floats) -> float:
    """In compiled code, what player k pays a seller, just after her values were filled."""
    raise NotImplementedError


def _by_kind(stub: Callable[..., object], versions: dict[type, Callable[..., object]]) -> None:
    @overload(stub, jit_options=OPTIONS, strict=False)
    def choose(*args: types.Type) -> Callable[..., object]:
        return versions[args[0].instance_class]


_by_kind(note_plan, {Leaves: note_nothing, Bidders: note_bids})
_by_kind(fill_values, {Leaves: leaf_values, Bidders: bid_values})
_by_kind(payment_of, {Leaves: no_payment, Bidders: expected_payment})


@inline
def fill_all_values(
    payoffs: Payoffs, sequences: Sequences, plans: Floats, workspace: Floats, values: Floats
) -> None:
    players = len(sequences.roots) - 1
    for k in range(players):
        note_plan(payoffs, sequences, k, plans, workspace)
    for k in range(players):
        fill_values(payoffs, sequences, k, plans, workspace, values)


@compiled
def _face(
    payoffs: Payoffs,
    sequences: Sequences,
    behaviors: Floats,
    workspace: Floats,
    plans: Floats,
    values: Floats,
) -> None:
    for i in range(len(behaviors)):
        realize(sequences, behaviors[i], plans[i])
        fill_all_values(payoffs, sequences, plans[i], workspace, values[i])


@compiled
def _fill_all_values(
    payoffs: Payoffs, sequences: Sequences, plans: Floats, workspace: Floats, values: Floats
) -> None:
    fill_all_values(payoffs, sequences, plans, workspace, values)


@dataclass(frozen=True, eq=False)
class SequenceForm:
    """A game with perfect recall. Its values are (payoff - `origin`) / `unit`, for each player.

    Attributes:
        moves: For each player, the sequence that each of her moves ends, set by set as users see
            them. A forced move has her empty sequence, whose behavior is always 1.
        spans: The range of each player's values.
        stakes: For each choice, the most by which what its actions lead to can differ in value.
    """

    sequences: Sequences
    payoffs: Payoffs
    moves: tuple[Ints, ...]
    origin: Floats
    unit: Floats
    spans: Floats
    stakes: Floats

    @property
    def players(self) -> int:
        return len(self.spans)

    @cached_property
    def size(self) -> int:
        """How many sequences there are."""
        return int(self.sequences.roots[-1])

    @cached_property
    def work(self) -> int:
        """About how many steps a round of learning takes."""
        return self.payoffs.work + 4 * self.size

    @cached_property
    def widths(self) -> Ints:
        """How many actions each choice has."""
        return (self.sequences.ends - self.sequences.firsts).astype(np.int64)

    @cached_property
    def roots(self) -> Ints:
        """Each player's empty sequence."""
        return self.sequences.roots[:-1].astype(np.int64)

    @cached_property
    def actions(self) -> Ints:
        """All the other sequences, choice by choice."""
        return np.delete(np.arange(self.size), self.roots)

    @cached_property
    def scales(self) -> Floats:
        """What turns each player's gain into a share of her range."""
        return 1 / np.where(self.spans > 0, self.spans, np.inf)

    def of_player(self, k: int) -> slice:
        return slice(self.sequences.roots[k], self.sequences.roots[k + 1])

    def by_player(self, amounts: Floats) -> Floats:
        """Sums over each player's sequences, which are on the last axis."""
        return np.add.reduceat(amounts, self.roots, axis=-1)

    def plans(self, behavior: Floats) -> Floats:
        plans = np.empty(self.size)
        fill_plans(self.sequences, behavior, plans)
        return plans

    def behavior(self, plans: Floats) -> Floats:
        """How to play the plans, which need not be scaled. Where they never come, it is even."""
        behavior = np.empty(self.size)
        fill_behavior(self.sequences, plans, behavior)
        return behavior

    def values(self, plans: Floats) -> Floats:
        values, workspace = np.empty(self.size), np.empty(self.payoffs.workspace)
        _fill_all_values(self.payoffs, self.sequences, plans, workspace, values)
        return values

    def face(self, behaviors: Floats) -> tuple[Floats, Floats]:
        """The plans and the values of a behavior, or of each of several."""
        rows = behaviors.reshape(-1, self.size)
        plans, values = np.empty((2, *rows.shape))
        _face(self.payoffs, self.sequences, rows, np.empty(self.payoffs.workspace), plans, values)
        return plans.reshape(behaviors.shape), values.reshape(behaviors.shape)

    def best_responses(self, values: Floats) -> tuple[Floats, Floats]:
        """The most that each player can earn, and that each sequence can from there on."""
        best, totals = np.empty(self.players), values.copy()
        best_payoffs(self.sequences, totals, best)
        return best, totals

    def best_behavior(self, values: Floats, preferred: Floats) -> Floats:
        """Everyone's best response. Among equal actions it takes the most preferred."""
        behavior = np.empty(self.size)
        fill_best_behavior(self.sequences, self.best_responses(values)[1], preferred, behavior)
        return behavior

    def relative_gap(self, behavior: Floats) -> float:
        """The most that any player gains by deviating, as a share of her range."""
        plans, values = self.face(behavior)
        gains = self.best_responses(values)[0] - self.by_player(plans * values)
        return max(float((gains * self.scales).max()), 0.0)

    def by_move(self, behaviors: Floats) -> tuple[Floats, ...]:
        """For each player, the probabilities of her moves."""
        return tuple(behaviors.take(moves, axis=-1) for moves in self.moves)

    def by_sequence(self, by_move: Sequence[Floats]) -> Floats:
        """The reverse of `by_move`."""
        behaviors = np.ones((*by_move[0].shape[:-1], self.size))
        for moves, probabilities in zip(self.moves, by_move, strict=True):
            behaviors[..., moves] = probabilities
        return behaviors


class Quotient(NamedTuple):
    """A smaller game whose equilibria give those of a whole one: what is alike is played alike.

    Attributes:
        images: For each sequence of `whole`, the one of `form` that stands for it.
        shares: For each sequence of `whole`, its plan as a share of its image's.
        chosen: The sequences of `whole` that end in a move which `form` still has to choose.
    """

    whole: SequenceForm
    form: SequenceForm
    images: Ints
    shares: Floats
    chosen: Ints

    def lifted(self, plans: Floats) -> Floats:
        """The behavior in the whole game."""
        return self.whole.behavior(plans[self.images] * self.shares)

    def lowered(self, behavior: Floats) -> Floats:
        """The nearest to a behavior in the whole game."""
        plans = self.whole.plans(behavior)[self.chosen]
        summed = np.bincount(self.images[self.chosen], plans, self.form.size)
        return self.form.behavior(summed.astype(np.float64))


def units_of(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """An origin no farther than the payoffs and a power of two, which lose no digits."""
    origin = np.clip(0.0, low, high)
    reach = np.maximum(high - origin, origin - low)
    return origin, np.ldexp(1.0, np.frexp(reach)[1] - 1)
