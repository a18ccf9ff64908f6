"""A tree as arrays, and the passes over its nodes. None recurses, so any depth will do."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import memory_limit, require_memory
from hannan.numerics.compiler import compiled

CHANCE = -1  # the owner of a chance set
LEAF = -1  # the set of a node that ends the game
NO_MOVE = -1


class Nodes(NamedTuple):
    """The nodes depth first, and their sets in the order first met. Chance has sets too.

    A *move* is an action of a set. Moves are numbered set by set.

    Attributes:
        sets: For each node, its set, or `LEAF`.
        outcomes: For each node, its row of `payoffs`. They add up along a path.
        owners: For each set, its player, or `CHANCE`.
        widths: For each set, how many actions it has.
        chances: For each move, its probability if it is chance's, and otherwise 1.
        payoffs: (outcomes, K). Outcome 0 pays nothing.
    """

    sets: Ints
    outcomes: Ints
    owners: Ints
    widths: Ints
    chances: Floats
    payoffs: Floats

    @property
    def first_moves(self) -> Ints:
        """For each set, its first move."""
        return np.cumsum(self.widths) - self.widths


class Links(NamedTuple):
    """For each node but the root, its parent and the move that leads from there."""

    parents: Ints
    moves: Ints


def _bytes_per_node(players: int) -> int:
    """The tree's own arrays, and those that making its sequence form takes."""
    return 80 + 40 * players


def most_nodes(players: int) -> float:
    return memory_limit() / _bytes_per_node(players)


def require_room(nodes: float, players: int, what: str) -> None:
    require_memory(nodes * _bytes_per_node(players), what, "make the game smaller")


def linked(nodes: Nodes) -> Links | None:
    """None if the nodes are too few or too many for their sets' actions."""
    links = Links(*np.full((2, len(nodes.sets)), NO_MOVE))
    return links if _link(nodes, nodes.first_moves, links) else None


@compiled
def _link(nodes: Nodes, first_moves: Ints, links: Links) -> bool:
    parents, moves = links
    for node in range(len(parents)):
        if nodes.sets[node] != LEAF:
            parent, move = node, first_moves[nodes.sets[node]]
        else:  # climb to the nearest node with a move left
            child = node
            while child > 0:
                above = nodes.sets[parents[child]]
                if moves[child] + 1 < first_moves[above] + nodes.widths[above]:
                    break
                child = parents[child]
            if child == 0:
                return node == len(parents) - 1
            parent, move = parents[child], moves[child] + 1
        if node + 1 < len(parents):
            parents[node + 1], moves[node + 1] = parent, move
    return False


def reach(links: Links, probabilities: Floats) -> Floats:
    """The probability of each node, given that of each move."""
    reached = np.ones(len(links.parents))
    _multiply_down(links, probabilities, reached)
    return reached


@compiled
def _multiply_down(links: Links, factors: Floats, out: Floats) -> None:
    for node in range(1, len(out)):
        out[node] = out[links.parents[node]] * factors[links.moves[node]]


def path_totals(links: Links, amounts: Floats) -> Floats:
    """For each node, the sum of the amounts from the root down to it."""
    totals = np.array(amounts, np.float64)
    _add_down(links, totals)
    return totals


@compiled
def _add_down(links: Links, amounts: Floats) -> None:
    for node in range(1, len(amounts)):
        amounts[node] += amounts[links.parents[node]]


def induced_backward(nodes: Nodes, links: Links) -> Floats:
    """The probability of each move, if everyone sees all and takes her first best action."""
    taken = np.full(len(nodes.sets), NO_MOVE)
    worth = np.zeros((len(nodes.sets), nodes.payoffs.shape[1]))
    _induce(nodes, links, worth, taken)
    probabilities = np.zeros(len(nodes.chances))
    probabilities[taken[taken != NO_MOVE]] = 1.0
    return probabilities


@compiled
def _induce(nodes: Nodes, links: Links, worth: Floats, taken: Ints) -> None:
    players = range(worth.shape[1])
    for node in range(len(taken) - 1, 0, -1):
        for k in players:
            worth[node, k] += nodes.payoffs[nodes.outcomes[node], k]
        parent, move = links.parents[node], links.moves[node]
        mover = nodes.owners[nodes.sets[parent]]
        if mover == CHANCE:
            for k in players:
                worth[parent, k] += nodes.chances[move] * worth[node, k]
        elif taken[parent] == NO_MOVE or worth[node, mover] >= worth[parent, mover]:
            taken[parent] = move
            for k in players:
                worth[parent, k] = worth[node, k]
