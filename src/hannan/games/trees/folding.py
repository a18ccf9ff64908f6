"""From a tree's nodes to its sequence form."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.games.trees.form import SequenceForm, units_of
from hannan.games.trees.leaves import merged_leaves
from hannan.games.trees.nodes import CHANCE, LEAF, NO_MOVE, Links, Nodes, latest_moves, reach
from hannan.games.trees.sequences import Sequences, as_indices
from hannan.numerics.compiler import compiled


def forgetful_set(nodes: Nodes, links: Links) -> int | None:
    """The first set whose nodes follow different moves of its own player, if there is one."""
    movers = np.repeat(nodes.owners, nodes.widths)
    owners = np.append(nodes.owners, CHANCE)[nodes.sets]  # a leaf is nobody's
    earliest = len(nodes.sets)
    for k in range(nodes.payoffs.shape[1]):
        own = np.flatnonzero(owners == k)
        sets, latest = nodes.sets[own], latest_moves(links, movers == k)[own]
        at_first_node = np.empty(len(nodes.owners), np.int64)
        at_first_node[sets[::-1]] = latest[::-1]
        earliest = own[latest != at_first_node[sets]].min(initial=earliest)
    return None if earliest == len(nodes.sets) else int(nodes.sets[earliest])


def sequence_form(nodes: Nodes, links: Links, paid: Floats) -> SequenceForm:
    """`paid` is (K, leaves). Forced moves are folded into the sequence before them."""
    players = len(paid)
    require_memory(4.0 * players * paid.size, "the sequences of so many players")
    is_leaf = nodes.sets == LEAF
    movers = np.repeat(nodes.owners, nodes.widths)
    is_free = np.repeat(nodes.widths > 1, nodes.widths)
    owners = np.append(nodes.owners, CHANCE)[nodes.sets]

    before_leaves = np.empty((paid.shape[1], players), np.int64)
    before_sets = np.full(len(nodes.owners), NO_MOVE)
    for k in range(players):
        latest = latest_moves(links, (movers == k) & is_free)
        before_leaves[:, k] = latest[is_leaf]
        own = owners == k
        before_sets[nodes.sets[own]] = latest[own]

    choices = _ordered_choices(nodes, before_sets)
    sequences, ended = _numbered_sequences(nodes, choices, before_sets, players)
    roots = sequences.roots[:-1].astype(np.int64)

    low, high = paid.min(axis=1), paid.max(axis=1)
    origin, unit = units_of(low, high)
    spans = (high - origin) / unit - (low - origin) / unit
    chances = reach(links, nodes.chances)
    weights = (paid - origin[:, None]) / unit[:, None] * chances[is_leaf]
    # The others can lead to a set with at most the probability that chance leaves them.
    most_reach = np.bincount(nodes.sets[~is_leaf], chances[~is_leaf], len(nodes.owners))
    return SequenceForm(
        sequences,
        merged_leaves(np.maximum(ended[before_leaves], roots), weights),
        tuple(np.maximum(ended[:-1][movers == k], roots[k]) for k in range(players)),
        origin,
        unit,
        spans,
        np.minimum(most_reach[choices], 1.0) * spans[nodes.owners[choices]],
    )


def _ordered_choices(nodes: Nodes, before_sets: Ints) -> Ints:
    """By player and depth, and then by width, so that the processor foresees a pass's loops."""
    depths = np.zeros(len(nodes.owners), np.int64)
    _fill_depths(before_sets, np.repeat(np.arange(len(depths)), nodes.widths), depths)
    choices = np.flatnonzero((nodes.owners != CHANCE) & (nodes.widths > 1))
    return choices[np.lexsort((nodes.widths[choices], depths[choices], nodes.owners[choices]))]


@compiled
def _fill_depths(before_sets: Ints, set_of_move: Ints, depths: Ints) -> None:
    for index, move in enumerate(before_sets):
        if move != NO_MOVE:
            depths[index] = depths[set_of_move[move]] + 1


def _numbered_sequences(
    nodes: Nodes, choices: Ints, before_sets: Ints, players: int
) -> tuple[Sequences, Ints]:
    """Also the sequence that each move ends: 0 if it is forced, and in a last entry, `NO_MOVE`'s."""
    owners, widths = nodes.owners[choices], nodes.widths[choices]
    counted = np.append(0, np.cumsum(widths))
    starts = np.searchsorted(owners, np.arange(players + 1))
    roots = counted[starts] + np.arange(players + 1)
    firsts = counted[:-1] + owners + 1

    places = np.arange(counted[-1]) - np.repeat(counted[:-1], widths)
    ended = np.zeros(len(nodes.chances) + 1, np.int64)
    moves = np.repeat(nodes.first_moves[choices], widths) + places
    ended[moves] = np.repeat(firsts, widths) + places
    parents = np.maximum(ended[before_sets[choices]], roots[owners])
    return Sequences(*map(as_indices, (roots, starts, firsts, firsts + widths, parents))), ended
