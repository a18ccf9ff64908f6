"""Growing the built-in trees in compiled code.

A game's state is a vector of whole numbers, and its rules are three inline functions:

- `look(state, view)` says whether play goes on. If so it fills `view` with who moves, how many
  actions she has, and all that she knows. Nodes with the same view are one set.
- `act(state, action)` changes the state.
- `pay(state, payoffs)` fills in what a leaf pays.

Chance's moves are equally likely.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.builder import Labels
from hannan.games.trees.nodes import CHANCE, LEAF, Nodes, require_room
from hannan.games.trees.numbering import numbered
from hannan.games.trees.tree import Tree
from hannan.numerics.compiler import inline

OWNER, WIDTH, KNOWN = range(3)  # places in a view; what is known takes the rest
_DEEPEST = 128

Describe = Callable[[list[int]], tuple[str, tuple[str, ...]]]


class Growth(NamedTuple):
    """Room for a tree.

    Attributes:
        states: The state at each depth of the play at hand.
        steps: At each depth, how many actions have been taken, and how many there are.
        views: The view from each node that is not a leaf.
    """

    states: Ints
    steps: Ints
    views: Ints
    outcomes: Ints
    payoffs: Floats


@inline
def grow(
    look: Callable[[Ints, Ints], bool],
    act: Callable[[Ints, int], None],
    pay: Callable[[Ints, Floats], None],
    growth: Growth,
) -> int:
    """Visit every node, and return how many are leaves."""
    states, steps = growth.states, growth.steps
    depth = leaves = 0
    for node in range(len(growth.outcomes)):
        view = growth.views[node - leaves]
        if look(states[depth], view):
            steps[depth, 0], steps[depth, 1] = 0, view[WIDTH]
        else:
            leaves += 1
            growth.outcomes[node] = leaves
            pay(states[depth], growth.payoffs[leaves])
            depth -= 1
            while depth >= 0 and steps[depth, 0] == steps[depth, 1]:
                depth -= 1
            if depth < 0:
                break
        for i in range(states.shape[1]):
            states[depth + 1, i] = states[depth, i]
        act(states[depth + 1], steps[depth, 0])
        steps[depth, 0] += 1
        depth += 1
    return leaves


@inline
def nth_clear_bit(mask: int, n: int) -> int:
    """The card at place `n` among those that are not in `mask`."""
    card = -1
    while n >= 0:
        card += 1
        n -= 1 - (mask >> card & 1)
    return card


def grown_tree(
    title: str,
    players: tuple[str, ...],
    size: int,
    start: list[int],
    known: int,
    walk: Callable[[Growth], int],
    describe: Describe,
) -> Tree:
    """The tree of `size` nodes that a compiled call of `grow` makes.

    Args:
        title: The game's name.
        players: Their names.
        size: How many nodes there are.
        start: The first state.
        known: How many numbers say what a player knows.
        walk: Calls `grow` with the game's rules.
        describe: Gives a set's label and actions from its view.
    """
    require_room(size, len(players), f"the tree of {title}")
    growth = Growth(
        np.empty((_DEEPEST, len(start)), np.int64),
        np.empty((_DEEPEST, 2), np.int64),
        np.zeros((size, KNOWN + known), np.int64),
        np.zeros(size, np.int64),
        np.zeros((size, len(players))),
    )
    growth.states[0] = start
    leaves = walk(growth)
    numbers, firsts = numbered(growth.views[: size - leaves])
    sets = np.full(size, LEAF)
    sets[growth.outcomes == 0] = numbers
    views = growth.views[firsts]
    owners, widths = views[:, OWNER].copy(), views[:, WIDTH].copy()
    chances = (1 / np.where(owners == CHANCE, widths, 1)).repeat(widths)
    nodes = Nodes(sets, growth.outcomes, owners, widths, chances, growth.payoffs[: leaves + 1])
    return Tree(nodes, partial(_labels, views, describe), players, title)


def _labels(views: Ints, describe: Describe) -> Labels:
    labels = Labels()
    counts: dict[int, int] = {}
    for view in views.tolist():
        label, actions = describe(view)
        counts[view[OWNER]] = counts.get(view[OWNER], 0) + 1
        labels.sets.append(label)
        labels.numbers.append(counts[view[OWNER]])
        labels.actions.append(actions)
    return labels


def digits(number: int, base: int) -> list[int]:
    """Leading digit first; none for 0."""
    found = []
    while number:
        number, digit = divmod(number, base)
        found.append(digit)
    return found[::-1]
