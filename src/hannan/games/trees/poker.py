"""Kuhn and Leduc poker: one private card each, an ante of 1, and limit betting."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.games.kinds import made_by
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
from hannan.games.trees.nodes import CHANCE
from hannan.games.trees.rules import counted_players
from hannan.games.trees.tree import Tree
from hannan.numerics.compiler import compiled, inline

_RANKS, _SUITS = "23456789TJQK", "sh"
_CHECK, _BET, _FOLD, _CALL, _RAISE = range(1, 6)
_WORDS = "", "check", "bet", "fold", "call", "raise"
_BASE = 8  # of the number whose digits are a round's betting
_NO_CARD = -1
_MOST_PLAYERS = {1: 11, 2: 7}  # whose round of betting fits one number

# The state. `_LEVELS` is how many suits, rounds, and bets in a round there are: 1 or 2 of each.
# Then come the cards, the board's last, and what each player has put in.
_PLAYERS, _LEVELS, _DEALT, _USED, _ROUND, _MOVER, _WAITING, _BETS, _STAKE = range(9)
_FOLDED, _LEFT, _BETTING, _CARDS = 9, 10, 11, 13


def kuhn(players: int | Sequence[object] = 2) -> Tree:
    """Kuhn poker: a deck with one card to spare, and one bet of 1. It is worth -1/18 for two.

    `players` is how many there are, or their names.
    """
    return made_by("kuhn", _poker("Kuhn poker", counted_players(players), 1))


def leduc(players: int | Sequence[object] = 2) -> Tree:
    """Leduc poker: two suits, and two rounds of at most two bets, of 2 and then of 4.

    A shared card is turned up between the rounds, and a pair beats a high card. `players` is how
    many there are, or their names.
    """
    return made_by("leduc", _poker("Leduc poker", counted_players(players), 2))


def _poker(title: str, names: tuple[str, ...], levels: int) -> Tree:
    players = inputs.count("players", len(names), least=2, most=_MOST_PLAYERS[levels])
    start = [0] * _CARDS + [_NO_CARD] * (players + 1) + [1] * players
    start[_PLAYERS] = start[_WAITING] = start[_LEFT] = players
    start[_LEVELS], start[_STAKE] = levels, 1
    describe = functools.partial(_describe, players, levels)
    return grown_tree(title, names, _size(players, levels), start, 4, _walk, describe)


@functools.cache
def _size(players: int, levels: int) -> int:
    deck = levels * (players + 1)

    @functools.cache
    def betting(rounds: int, left: int, waiting: int, bets: int) -> int:
        if left == 1 or (waiting == 0 and rounds == 1):
            return 1
        if waiting == 0:
            return 1 + (deck - players) * betting(rounds - 1, left, left, 0)
        nodes = 1 + betting(rounds, left, waiting - 1, bets)
        if bets > 0:
            nodes += betting(rounds, left - 1, waiting - 1, bets)
        if bets < levels:
            nodes += betting(rounds, left, left - 1, bets + 1)
        return nodes

    dealing = sum(math.perm(deck, dealt) for dealt in range(players))
    return dealing + math.perm(deck, players) * betting(levels, players, players, 0)


@inline
def _is_dealing(state: Ints) -> bool:
    return state[_DEALT] < state[_PLAYERS] or state[_WAITING] == 0


@inline
def _look(state: Ints, view: Ints) -> bool:
    players, levels = state[_PLAYERS], state[_LEVELS]
    if state[_LEFT] == 1 or (state[_WAITING] == 0 and state[_ROUND] == levels - 1):
        return False
    if _is_dealing(state):
        view[OWNER], view[WIDTH] = CHANCE, levels * (players + 1) - state[_DEALT]
        view[KNOWN] = state[_USED]
        return True
    view[OWNER] = state[_MOVER]
    view[WIDTH] = 1 + (state[_BETS] > 0) + (state[_BETS] < levels)
    view[KNOWN], view[KNOWN + 1] = state[_CARDS + state[_MOVER]], state[_CARDS + players]
    view[KNOWN + 2], view[KNOWN + 3] = state[_BETTING], state[_BETTING + 1]
    return True


@inline
def _pass_turn(state: Ints, mover: int) -> None:
    """To the first player from `mover` on who has not folded."""
    while mover == state[_PLAYERS] or state[_FOLDED] >> mover & 1:
        mover = 0 if mover == state[_PLAYERS] else mover + 1
    state[_MOVER] = mover


@inline
def _act(state: Ints, action: int) -> None:
    if _is_dealing(state):
        card = nth_clear_bit(state[_USED], action)
        state[_CARDS + state[_DEALT]] = card
        state[_USED] |= 1 << card
        state[_DEALT] += 1
        if state[_WAITING] == 0:
            state[_ROUND] += 1
            state[_WAITING], state[_BETS] = state[_LEFT], 0
            _pass_turn(state, 0)
        return
    mover = state[_MOVER]
    move = action + (_FOLD if state[_BETS] else _CHECK)
    state[_BETTING + state[_ROUND]] = _BASE * state[_BETTING + state[_ROUND]] + move
    state[_WAITING] -= 1
    if move in (_BET, _RAISE):
        state[_STAKE] += state[_LEVELS] * (1 + state[_ROUND])
        state[_BETS] += 1
        state[_WAITING] = state[_LEFT] - 1
    if move == _FOLD:
        state[_FOLDED] |= 1 << mover
        state[_LEFT] -= 1
    else:
        state[_CARDS + state[_PLAYERS] + 1 + mover] = state[_STAKE]
    _pass_turn(state, mover + 1)


@inline
def _strength(state: Ints, k: int) -> int:
    if state[_FOLDED] >> k & 1:
        return -1
    suit_bits = state[_LEVELS] - 1
    rank, board = state[_CARDS + k] >> suit_bits, state[_CARDS + state[_PLAYERS]] >> suit_bits
    return len(_RANKS) if rank == board else rank


@inline
def _pay(state: Ints, payoffs: Floats) -> None:
    put_in = _CARDS + len(payoffs) + 1
    pot = best = winners = 0
    for k in range(len(payoffs)):
        pot += state[put_in + k]
        strength = _strength(state, k)
        if strength > best:
            best, winners = strength, 0
        winners += strength == best
    for k in range(len(payoffs)):
        won = pot / winners if _strength(state, k) == best else 0.0
        payoffs[k] = won - state[put_in + k]


@compiled
def _walk(growth: Growth) -> int:
    return grow(_look, _act, _pay, growth)


def _describe(players: int, levels: int, view: list[int]) -> tuple[str, tuple[str, ...]]:
    ranks = _RANKS[-players - 1 :]
    deck = list(ranks) if levels == 1 else [rank + suit for rank in ranks for suit in _SUITS]
    if view[OWNER] == CHANCE:
        return "", tuple(name for card, name in enumerate(deck) if not view[KNOWN] >> card & 1)
    card, board, first_round, second_round = view[KNOWN:]
    moves = digits(first_round, _BASE)
    words = [deck[card], *(_WORDS[move] for move in moves)]
    if board != _NO_CARD:
        moves = digits(second_round, _BASE)
        words += [deck[board], *(_WORDS[move] for move in moves)]
    first_action = _FOLD if _BET in moves else _CHECK
    return " ".join(words), _WORDS[first_action : first_action + view[WIDTH]]
