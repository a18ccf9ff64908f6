"""From a tree's nodes to its sequence form."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.base.limits import require_memory
from hannan.games.trees.form import SequenceForm, units_of
from hannan.games.trees.leaves import Terms, merged_leaves
from hannan.games.trees.nodes import CHANCE, LEAF, NO_MOVE, Links, Nodes, reach
from hannan.games.trees.sequences import Sequences, as_indices
from hannan.numerics.compiler import compiled

_UNMET = -2


class Recall(NamedTuple):
    """What each player did last.

    Attributes:
        before_sets: For each player's set, her last move before its first node, or `NO_MOVE`.
        before_leaves: (K, leaves): likewise.
        forgetful: The first set whose nodes follow different moves of its player, if any does.
    """

    before_sets: Ints
    before_leaves: Ints
    forgetful: int | None


def recall_of(nodes: Nodes, links: Links) -> Recall:
    players, leaves = nodes.payoffs.shape[1], np.count_nonzero(nodes.sets == LEAF)
    before_sets = np.where(nodes.owners == CHANCE, NO_MOVE, _UNMET)
    before_leaves = np.empty((players, leaves), np.int64)
    movers, latest = np.repeat(nodes.owners, nodes.widths), np.empty(len(nodes.sets), np.int64)
    first = _follow(nodes, links, movers, latest, before_sets, before_leaves)
    forgetful = int(nodes.sets[first]) if first < len(nodes.sets) else None
    return Recall(before_sets, before_leaves, forgetful)


@compiled
def _follow(
    nodes: Nodes, links: Links, movers: Ints, latest: Ints, before_sets: Ints, before_leaves: Ints
) -> int:
    """Returns the first node at which a player has forgotten, or the number of nodes."""
    forgotten = len(latest)
    for k in range(len(before_leaves)):
        latest[0], leaf = NO_MOVE, 0
        for node, index in enumerate(nodes.sets):
            if node > 0:
                move = links.moves[node]
                latest[node] = move if movers[move] == k else latest[links.parents[node]]
            if index == LEAF:
                before_leaves[k, leaf] = latest[node]
                leaf += 1
            elif nodes.owners[index] == k:
                if before_sets[index] == _UNMET:
                    before_sets[index] = latest[node]
                elif before_sets[index] != latest[node]:
                    forgotten = min(forgotten, node)
    return forgotten


def sequence_form(nodes: Nodes, links: Links, recall: Recall, paid: Floats) -> SequenceForm:
    """`paid` is (K, leaves)."""
    players = len(paid)
    require_memory(12.0 * players * paid.size, "the sequences of so many players")
    folded = Folded.of(nodes.owners, nodes.widths, recall.before_sets, players)
    roots = folded.sequences.roots[:-1].astype(np.int64)
    at_leaves = np.maximum(folded.ended[recall.before_leaves], roots[:, None])

    low, high = paid.min(axis=1), paid.max(axis=1)
    origin, unit = units_of(low, high)
    spans = (high - origin) / unit - (low - origin) / unit
    chances = reach(links, nodes.chances)
    at_leaf_chances = chances[nodes.sets == LEAF]
    terms = []
    for k in range(players):
        weights = (paid[k] - origin[k]) / unit[k] * at_leaf_chances
        terms.append(Terms(np.delete(at_leaves, k, axis=0).T, at_leaves[k], weights))

    # The others can lead to a set with at most the probability that chance leaves them.
    most_reach = np.bincount(nodes.sets + 1, chances)[1:][folded.choices]
    stakes = np.minimum(most_reach, 1.0) * spans[nodes.owners[folded.choices]]
    movers = np.repeat(nodes.owners, nodes.widths)
    moves = tuple(
        np.where(folded.is_free, folded.ended[:-1], roots[k])[movers == k] for k in range(players)
    )
    return SequenceForm(folded.sequences, merged_leaves(terms), moves, origin, unit, spans, stakes)


class Folded(NamedTuple):
    """Sets as choices. A forced move is folded into the sequence before it.

    Attributes:
        choices: The set of each choice.
        ended: For each move, the sequence that it ends. A last entry, for `NO_MOVE`, is 0.
        is_free: For each move, whether its set has others.
    """

    sequences: Sequences
    choices: Ints
    ended: Ints
    is_free: Bools

    @staticmethod
    def of(owners: Ints, widths: Ints, before_sets: Ints, players: int) -> Folded:
        """Each set must come after that of its player's move before it."""
        first_moves = np.cumsum(widths) - widths
        set_of_move = np.repeat(np.arange(len(widths)), widths)
        depths, before_free = np.zeros(len(widths), np.int64), before_sets.copy()
        _skip_forced(before_free, set_of_move, widths, depths)
        # Choices that are alike in depth and width come together, so that loops are foreseen.
        choices = np.flatnonzero((owners != CHANCE) & (widths > 1))
        choices = choices[np.lexsort((widths[choices], depths[choices], owners[choices]))]

        counted = np.append(0, np.cumsum(widths[choices]))
        starts = np.searchsorted(owners[choices], np.arange(players + 1))
        roots = counted[starts] + np.arange(players + 1)
        firsts = np.zeros(len(widths), np.int64)
        firsts[choices] = counted[:-1] + owners[choices] + 1

        ended = np.append((firsts - first_moves)[set_of_move] + np.arange(len(set_of_move)), 0)
        parents = np.maximum(ended[before_free], roots[owners])
        is_forced = widths == 1
        ended[first_moves[is_forced]] = parents[is_forced]
        ends = firsts + widths
        parts = roots, starts, firsts[choices], ends[choices], parents[choices]
        return Folded(Sequences(*map(as_indices, parts)), choices, ended, ~is_forced[set_of_move])


@compiled
def _skip_forced(before_sets: Ints, set_of_move: Ints, widths: Ints, depths: Ints) -> None:
    """Make each set's last move the last that was not forced, and count those before it."""
    for index, move in enumerate(before_sets):
        if move != NO_MOVE:
            above = set_of_move[move]
            if widths[above] == 1:
                before_sets[index] = before_sets[above]
            depths[index] = depths[above] + (widths[above] > 1)
