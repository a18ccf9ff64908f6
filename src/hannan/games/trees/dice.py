"""Liar's dice, with one die each."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.games.kinds import made_by, player_names
from hannan.games.trees.growing import KNOWN, OWNER, WIDTH, Growth, grow, grown_tree
from hannan.games.trees.nodes import CHANCE
from hannan.games.trees.tree import Tree
from hannan.numerics.compiler import compiled, inline

# The state. Bids count from 0, for one 1, and the call of "liar" follows the highest.
_SIDES, _ROLLED, _MOVER, _LOWEST, _LATEST, _MADE, _DICE = range(7)


def liars_dice(sides: int = 6, *, players: Sequence[object] | None = None) -> Tree:
    """Two players each roll a die in secret, and bid in turn on how many dice show some face.

    The highest face is wild. Each bid must beat the last, until someone calls "liar", and whoever
    was wrong pays 1. With six sides it is worth -7/258.
    """
    sides = inputs.count("sides", sides, most=30)
    size = 1 + sides + sides**2 * (2 * 4**sides - 1)
    start = [sides] + [0] * (_DICE + 1)
    describe = functools.partial(_describe, sides)
    tree = grown_tree("Liar's dice", player_names(players, 2), size, start, 2, _walk, describe)
    return made_by("liars_dice", tree, sides=sides)


@inline
def _look(state: Ints, view: Ints) -> bool:
    bids = 2 * state[_SIDES]
    if state[_LOWEST] > bids:
        return False
    if state[_ROLLED] < 2:
        view[OWNER], view[WIDTH] = CHANCE, state[_SIDES]
    else:
        view[OWNER], view[WIDTH] = state[_MOVER], bids - state[_LOWEST] + (state[_MADE] != 0)
        view[KNOWN], view[KNOWN + 1] = state[_DICE + state[_MOVER]], state[_MADE]
    return True


@inline
def _act(state: Ints, action: int) -> None:
    if state[_ROLLED] < 2:
        state[_DICE + state[_ROLLED]] = action
        state[_ROLLED] += 1
        return
    bid = state[_LOWEST] + action
    state[_LOWEST] = bid + 1
    if bid < 2 * state[_SIDES]:
        state[_LATEST] = bid
        state[_MADE] |= 1 << bid
        state[_MOVER] = 1 - state[_MOVER]


@inline
def _pay(state: Ints, payoffs: Floats) -> None:
    sides, caller = state[_SIDES], state[_MOVER]
    claimed = 1 if state[_LATEST] < sides else 2
    face = state[_LATEST] - (claimed - 1) * sides
    shown = 0
    for k in range(2):
        shown += state[_DICE + k] in (face, sides - 1)
    payoffs[caller] = 1.0 if shown < claimed else -1.0
    payoffs[1 - caller] = -payoffs[caller]


@compiled
def _walk(growth: Growth) -> int:
    return grow(_look, _act, _pay, growth)


@functools.cache
def _calls(sides: int) -> tuple[str, ...]:
    return *(f"{count}-{face + 1}" for count in (1, 2) for face in range(sides)), "liar"


def _describe(sides: int, view: list[int]) -> tuple[str, tuple[str, ...]]:
    if view[OWNER] == CHANCE:
        return "", tuple(str(face + 1) for face in range(sides))
    die, made = view[KNOWN:]
    calls, lowest = _calls(sides), made.bit_length()
    bids = [calls[bid] for bid in range(lowest) if made >> bid & 1]
    return " ".join([str(die + 1), *bids]), calls[lowest : lowest + view[WIDTH]]
