"""One player's corner on Lemke's path: her weights, where no reply pays her rival more than 1.

Only the edges that leave a corner are stored, in terms of the played actions. So a pivot costs
(support x actions), and a fresh start costs nothing.

Both players' actions are numbered together, the rows first. A number labels both that action's
weight and its slack as a reply.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline, view
from hannan.numerics.lanes import load, store
from hannan.numerics.memory import WIDTH, aligned, part
from hannan.numerics.packs import fused, if_below, larger
from hannan.numerics.sums import dot
from hannan.numerics.vectors import add, copy, favorite, fill, padded, row, scale, whole

PRIOR = -1  # the label of a player's prior, a fixed mixture that she plays like an action
_LEAST_RATE = 1e-11  # a slower fall is rounding


class Corner(NamedTuple):
    """One player's place on the path. Of `played`, `tight` and `weights`, `size[0]` are in use.

    Attributes:
        payoffs: The rival's payoffs, in a padded row for the prior and then for each action.
        first_action: The label of her first action.
        first_reply: The label of her rival's first action.
        played: Her prior, and then the labels of her actions that have weight.
        rows: Where the payoffs of each of those are.
        tight: As many labels, which are held still.
        slack: How far each reply is from paying 1.
        edges: For each tight label, how the weights move as it alone rises.
        falls: Room for how fast each slack falls along an edge.
        room: Room for a number for each action of either player.
    """

    payoffs: Floats
    first_action: int
    first_reply: int
    size: Ints
    played: Ints
    rows: Ints
    tight: Ints
    weights: Floats
    slack: Floats
    edges: Floats
    falls: Floats
    room: Floats


@view
def edge_at(corner: Corner, place: int) -> Floats:
    return whole(row(corner.edges, place, len(corner.played)), corner.size[0])


@view
def replies_to(corner: Corner, place: int) -> Floats:
    """What each reply earns against a played action."""
    return row(corner.payoffs, corner.rows[place], padded(len(corner.slack)))


@inline
def place_of(labels: Ints, size: int, label: int) -> int:
    """Where a label is among the first `size`, or else `size`."""
    place = 0
    while place < size and labels[place] != label:
        place += 1
    return place


@inline
def admit(corner: Corner, label: int) -> None:
    """Add an action with no weight yet, and the edge on which it gains some."""
    last = corner.size[0]
    corner.size[0] += 1
    corner.played[last] = corner.tight[last] = label
    corner.rows[last] = 0 if label == PRIOR else 1 + label - corner.first_action
    corner.weights[last] = 0.0
    edge, replies = edge_at(corner, last), replies_to(corner, last)
    fill(edge, 0.0)
    for place in range(last):
        other = edge_at(corner, place)
        if last % WIDTH == 0:  # a new pack, which may hold what an earlier path left
            store(other, last, 0.0)
        if corner.tight[place] != PRIOR:
            add(edge, replies[corner.tight[place] - corner.first_reply], other)
    edge[last] = 1.0


@inline
def _dismiss(corner: Corner, action_place: int, edge_place: int) -> None:
    """Drop an action that has lost its weight, and the edge on which it would regain it."""
    last = corner.size[0] - 1
    copy(edge_at(corner, edge_place), edge_at(corner, last))
    corner.tight[edge_place] = corner.tight[last]
    for place in range(last):
        edge = edge_at(corner, place)
        edge[action_place] = edge[last]
        edge[last] = 0.0
    corner.played[action_place] = corner.played[last]
    corner.rows[action_place] = corner.rows[last]
    corner.weights[action_place] = corner.weights[last]
    corner.size[0] = last


@inline
def _find_falls(corner: Corner, place: int) -> None:
    edge, size = edge_at(corner, place), corner.size[0]
    falls = whole(corner.falls, len(corner.falls))
    fill(falls, 0.0)
    for i in range(0, size - 3, 4):  # four actions share a trip along `falls`
        a, b, c, d = edge[i], edge[i + 1], edge[i + 2], edge[i + 3]
        for j in range(0, len(falls), WIDTH):
            sums = fused(a, load(replies_to(corner, i), j), load(falls, j))
            sums = fused(b, load(replies_to(corner, i + 1), j), sums)
            sums = fused(c, load(replies_to(corner, i + 2), j), sums)
            store(falls, j, fused(d, load(replies_to(corner, i + 3), j), sums))
    for i in range(size - size % 4, size):
        add(falls, edge[i], replies_to(corner, i))
    for other in range(size):  # these are known without rounding
        reply = corner.tight[other] - corner.first_reply
        if 0 <= reply < len(corner.slack):
            falls[reply] = -1.0 if other == place else 0.0


@inline
def _soonest(amounts: Floats, falls: Floats, speed: float, room: Floats) -> tuple[int, float]:
    """The amount that `speed * falls` uses up first, and its haste: one over the time it takes."""
    for i in range(0, len(amounts), WIDTH):
        rate = speed * load(falls, i)
        haste = rate / larger(load(amounts, i), 1e-200)
        store(room, i, if_below(_LEAST_RATE, rate, haste, 0.0))
    first = favorite(part(room, 0, len(amounts)))
    return first, room[first]


@inline
def blocking(corner: Corner, place: int, speed: float) -> tuple[int, float]:
    """The label that first falls to zero along an edge, and its haste."""
    _find_falls(corner, place)
    weights = part(corner.weights, 0, corner.size[0])
    action, action_haste = _soonest(weights, edge_at(corner, place), -speed, corner.room)
    reply, reply_haste = _soonest(corner.slack, corner.falls, speed, corner.room)
    if action_haste >= reply_haste:
        return corner.played[action], action_haste
    return corner.first_reply + reply, reply_haste


@inline
def exchange(corner: Corner, place: int, label: int) -> None:
    """Hold a label still instead of the one at `place`, and turn the edges to match."""
    size, edge = corner.size[0], edge_at(corner, place)
    action, reply = place_of(corner.played, size, label), label - corner.first_reply
    rises = whole(corner.room, size)  # how the label rises with each weight
    fill(rises, 0.0)
    if action < size:
        rises[action] = 1.0
    else:
        for i in range(size):
            rises[i] = -replies_to(corner, i)[reply]
        corner.slack[reply] = 0.0
    scale(edge, 1.0 / dot(rises, edge), edge)
    for i in range(size):
        other = edge_at(corner, i)
        if i != place and action < size:
            add(other, -other[action], edge)
            other[action] = 0.0
        elif i != place:
            add(other, -dot(rises, other), edge)
    corner.tight[place] = label
    if action < size and label != PRIOR:
        _dismiss(corner, action, place)


def new_corner(actions: int, replies: int, first_action: int, first_reply: int) -> Corner:
    most = min(actions, replies) + 2  # with the prior, and an action on its way in
    width = padded(max(actions, replies) + 2)
    edges_start = 4 * width
    payoffs_start = edges_start + most * padded(most)
    memory = aligned(payoffs_start + (1 + actions) * padded(replies))
    return Corner(
        payoffs=memory[payoffs_start:],
        first_action=first_action,
        first_reply=first_reply,
        size=np.zeros(1, np.int64),
        played=np.zeros(most, np.int64),
        rows=np.zeros(most, np.int64),
        tight=np.zeros(most, np.int64),
        weights=memory[:width],
        slack=memory[width : width + replies],
        edges=memory[edges_start:payoffs_start],
        falls=memory[2 * width : 2 * width + replies],
        room=memory[3 * width : edges_start],
    )
