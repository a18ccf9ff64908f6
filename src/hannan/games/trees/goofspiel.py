"""Goofspiel with hidden bids."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.games.kinds import made_by, player_names
from hannan.games.trees.growing import (
    KNOWN,
    OWNER,
    WIDTH,
    Growth,
    digits,
    grow,
    grown_tree,
    nth_clear_bit,
)
from hannan.games.trees.tree import Tree
from hannan.numerics.compiler import compiled, inline

_BASE = 16  # of the numbers whose digits are a player's bids, and the results
_LOST, _TIED, _WON = range(1, 4)  # for the first player
_RESULTS = "", "lost", "tied", "won"

# The state. `_LEAD` is the first player's. Each player has a mask of cards used, and her bids.
_PRIZE, _MOVER, _LEAD, _RESULTS_SO_FAR, _USED, _BIDS = 0, 1, 2, 3, 4, 6


def goofspiel(cards: int = 5, *, players: Sequence[object] | None = None) -> Tree:
    """Two players bid the cards 1 to `cards`, each once, for prizes worth `cards` down to 1.

    They bid at the same time, and learn only who won. A tie wins nothing, and whoever ends with
    fewer points pays 1. It is worth 0.
    """
    cards = inputs.count("cards", cards, least=2, most=_BASE - 1)
    size = 1
    for hand in range(2, cards + 1):
        size = 1 + hand + hand**2 * size
    start = [cards] + [0] * (_BIDS + 1)
    describe = functools.partial(_describe, cards)
    tree = grown_tree("Goofspiel", player_names(players, 2), size, start, 2, _walk, describe)
    return made_by("goofspiel", tree, cards=cards)


@inline
def _look(state: Ints, view: Ints) -> bool:
    if state[_PRIZE] == 1:  # the last cards leave no choice
        return False
    view[OWNER], view[WIDTH] = state[_MOVER], state[_PRIZE]
    view[KNOWN], view[KNOWN + 1] = state[_BIDS + state[_MOVER]], state[_RESULTS_SO_FAR]
    return True


@inline
def _winner(first: int, second: int) -> int:
    """1 for the first player, -1 for the second, and 0 for neither."""
    return int(first > second) - int(first < second)


@inline
def _act(state: Ints, action: int) -> None:
    mover = state[_MOVER]
    card = nth_clear_bit(state[_USED + mover], action)
    state[_USED + mover] |= 1 << card
    state[_BIDS + mover] = _BASE * state[_BIDS + mover] + card + 1
    state[_MOVER] = 1 - mover
    if mover == 1:
        winner = _winner(state[_BIDS] % _BASE, card + 1)
        state[_LEAD] += winner * state[_PRIZE]
        state[_RESULTS_SO_FAR] = _BASE * state[_RESULTS_SO_FAR] + _TIED + winner
        state[_PRIZE] -= 1


@inline
def _pay(state: Ints, payoffs: Floats) -> None:
    last = _winner(nth_clear_bit(state[_USED], 0), nth_clear_bit(state[_USED + 1], 0))
    payoffs[0] = _winner(state[_LEAD] + last, 0)
    payoffs[1] = _winner(0, state[_LEAD] + last)


@compiled
def _walk(growth: Growth) -> int:
    return grow(_look, _act, _pay, growth)


def _describe(cards: int, view: list[int]) -> tuple[str, tuple[str, ...]]:
    bids, results = (digits(number, _BASE) for number in view[KNOWN:])
    if view[OWNER] == 1:
        results = [_WON + _LOST - result for result in results]
    past = [f"{bid} {_RESULTS[result]}" for bid, result in zip(bids, results, strict=True)]
    hand = tuple(str(card) for card in range(1, cards + 1) if card not in bids)
    return ", ".join(past) or "start", hand
