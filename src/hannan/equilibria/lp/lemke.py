"""Lemke's path to a Nash equilibrium of two players, kept on the supports alone.

Each player's weights stay at a corner of the region where no reply pays her rival more than 1.
Beside her actions she plays a fixed mixture, her prior, and both priors have the same weight. The
path starts with the priors alone, keeps every played action a best reply, and ends where the priors
have no weight left (van den Elzen and Talman, 1999). If one prior is an action and the other is
nothing, it is Lemke and Howson's path, which can be hundreds of times longer.

Only the edges that leave a corner are stored, in terms of the played actions. So a pivot costs
(support x actions), and a fresh start costs nothing.

The actions are numbered together, the rows first. A number labels both that action's weight and
its slack as a reply, and one of the two is always zero.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline, view
from hannan.numerics.memory import WIDTH, aligned, part
from hannan.numerics.packs import (
    fused,
    if_below,
    larger,
    load,
    load_or,
    max_of,
    smaller,
    spread,
    store,
)
from hannan.numerics.streams import uniform
from hannan.numerics.vectors import (
    add,
    copy,
    dot,
    favorite,
    fill,
    greatest,
    padded,
    row,
    scale,
    whole,
)

_PRIOR, _NOTHING = -1, -2  # labels that are no action's
_LEAST_RATE = 1e-11  # a slower fall is rounding
_SHIFT = 0.25  # what a player's safest action earns at least, which keeps the region bounded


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
def _edge(corner: Corner, place: int) -> Floats:
    return whole(row(corner.edges, place, len(corner.played)), corner.size[0])


@view
def _replies(corner: Corner, place: int) -> Floats:
    """What each reply earns against a played action."""
    return row(corner.payoffs, corner.rows[place], padded(len(corner.slack)))


@inline
def _place_of(labels: Ints, size: int, label: int) -> int:
    """Where a label is among the first `size`, or else `size`."""
    place = 0
    while place < size and labels[place] != label:
        place += 1
    return place


@inline
def _admit(corner: Corner, label: int) -> None:
    """Add an action with no weight yet, and the edge on which it gains some."""
    last = corner.size[0]
    corner.size[0] += 1
    corner.played[last] = corner.tight[last] = label
    corner.rows[last] = 0 if label == _PRIOR else 1 + label - corner.first_action
    corner.weights[last] = 0.0
    edge, replies = _edge(corner, last), _replies(corner, last)
    fill(edge, 0.0)
    for place in range(last):
        other = _edge(corner, place)
        if last % WIDTH == 0:  # a new pack, which may hold what an earlier path left
            store(other, last, 0.0)
        if corner.tight[place] != _PRIOR:
            add(edge, replies[corner.tight[place] - corner.first_reply], other)
    edge[last] = 1.0


@inline
def _dismiss(corner: Corner, action_place: int, edge_place: int) -> None:
    """Drop an action that has lost its weight, and the edge on which it would regain it."""
    last = corner.size[0] - 1
    copy(_edge(corner, edge_place), _edge(corner, last))
    corner.tight[edge_place] = corner.tight[last]
    for place in range(last):
        edge = _edge(corner, place)
        edge[action_place] = edge[last]
        edge[last] = 0.0
    corner.played[action_place] = corner.played[last]
    corner.rows[action_place] = corner.rows[last]
    corner.weights[action_place] = corner.weights[last]
    corner.size[0] = last


@inline
def _find_falls(corner: Corner, place: int) -> None:
    edge, size = _edge(corner, place), corner.size[0]
    falls = whole(corner.falls, len(corner.falls))
    fill(falls, 0.0)
    for i in range(0, size - 3, 4):  # four actions share a trip along `falls`
        a, b, c, d = edge[i], edge[i + 1], edge[i + 2], edge[i + 3]
        for j in range(0, len(falls), WIDTH):
            sums = fused(a, load(_replies(corner, i), j), load(falls, j))
            sums = fused(b, load(_replies(corner, i + 1), j), sums)
            sums = fused(c, load(_replies(corner, i + 2), j), sums)
            store(falls, j, fused(d, load(_replies(corner, i + 3), j), sums))
    for i in range(size - size % 4, size):
        add(falls, edge[i], _replies(corner, i))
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
def _blocking(corner: Corner, place: int, speed: float) -> tuple[int, float]:
    """The label that first falls to zero along an edge, and its haste."""
    _find_falls(corner, place)
    weights = part(corner.weights, 0, corner.size[0])
    action, action_haste = _soonest(weights, _edge(corner, place), -speed, corner.room)
    reply, reply_haste = _soonest(corner.slack, corner.falls, speed, corner.room)
    if action_haste >= reply_haste:
        return corner.played[action], action_haste
    return corner.first_reply + reply, reply_haste


@inline
def _exchange(corner: Corner, place: int, label: int) -> None:
    """Hold a label still instead of the one at `place`, and turn the edges to match."""
    size, edge = corner.size[0], _edge(corner, place)
    action, reply = _place_of(corner.played, size, label), label - corner.first_reply
    rises = whole(corner.room, size)  # how the label rises with each weight
    fill(rises, 0.0)
    if action < size:
        rises[action] = 1.0
    else:
        for i in range(size):
            rises[i] = -_replies(corner, i)[reply]
        corner.slack[reply] = 0.0
    scale(edge, 1.0 / dot(rises, edge), edge)
    for i in range(size):
        other = _edge(corner, i)
        if i != place and action < size:
            add(other, -other[action], edge)
            other[action] = 0.0
        elif i != place:
            add(other, -dot(rises, other), edge)
    corner.tight[place] = label
    if action < size and label != _PRIOR:
        _dismiss(corner, action, place)


@compiled
def _follow(corners: tuple[Corner, Corner], state: Ints, work: int) -> None:
    """Pivot for about `work` products. `state` has the label to raise, whose turn, and the count.

    One corner leads: its pivots change its prior's weight. The other holds its prior still in its
    own pivots, and follows the leader along that edge. If it is blocked first, they swap roles.
    """
    label, turn = state[0], state[1]
    while work > 0:
        mover, rival = corners[turn], corners[1 - turn]
        work -= (mover.size[0] + WIDTH) * (len(mover.slack) + 2 * mover.size[0] + 100)
        state[2] += 1
        place = _place_of(mover.tight, mover.size[0], label)
        if place == mover.size[0]:
            _admit(mover, label)
        prior_speed = _edge(mover, place)[0]
        sides, speeds = (mover, rival), (1.0, prior_speed)
        places = place, _place_of(rival.tight, rival.size[0], _PRIOR)
        moving = 1 if prior_speed == 0.0 else 2

        label, haste, blocked = _NOTHING, 0.0, 0
        for k in range(moving):
            found, found_haste = _blocking(sides[k], places[k], speeds[k])
            if found_haste > haste:
                label, haste, blocked = found, found_haste, k
        if label == _NOTHING:
            break
        for k in range(moving):
            side, step = sides[k], speeds[k] / haste
            add(part(side.weights, 0, side.size[0]), step, _edge(side, places[k]))
            add(side.slack, -step, side.falls)
        for k in range(blocked + 1):
            _exchange(sides[k], places[k], label if k == blocked else _PRIOR)
        if label == _PRIOR:
            break
        if blocked == 0:
            turn = 1 - turn
    state[0], state[1] = label, turn


@compiled
def _set_up(corner: Corner, table: Floats, turned: bool, origin: float, unit: float) -> None:
    """Copy the rival's payoffs, and bring her best replies' near 1, whatever the outliers."""
    replies = len(corner.slack)
    pitch = padded(replies)
    actions = len(corner.payoffs) // pitch - 1
    payoffs, worst = part(corner.payoffs, pitch, actions * pitch), corner.slack
    for first in range(0, replies if turned else 0, WIDTH):  # a band of rows stays in the cache
        for i in range(actions):
            for j in range(first, min(first + WIDTH, replies)):
                payoffs[i * pitch + j] = table[j * actions + i]
    fill(worst, math.inf)
    for i in range(actions):
        line, best = row(payoffs, i, replies), spread(-math.inf)
        if not turned:
            copy(line, part(table, i * replies, replies))
        for j in range(0, replies, WIDTH):
            paid = (load_or(line, j, -math.inf) - origin) / unit
            store(line, j, paid)
            store(worst, j, smaller(load(worst, j), paid))
            best = larger(best, paid)
        corner.room[i] = max_of(best)

    safe, logs, count = greatest(worst), 0.0, 0
    for i in range(actions):
        if corner.room[i] > safe + 1e-15:
            logs += math.log(corner.room[i] - safe)
            count += 1
    factor = math.exp(-logs / max(count, 1))
    for i in range(0, len(payoffs), WIDTH):
        store(payoffs, i, fused(load(payoffs, i) - safe, factor, _SHIFT))


@compiled
def _start(corner: Corner, prior: Floats, nudge: float, key: int) -> None:
    corner.size[0] = 0
    _admit(corner, _PRIOR)
    mixed = _replies(corner, 0)
    fill(mixed, 0.0)
    for i in range(len(prior)):
        if prior[i] > 0.0:
            add(mixed, prior[i], row(corner.payoffs, 1 + i, len(mixed)))
    for j in range(len(corner.slack)):
        corner.slack[j] = 1.0 + nudge * uniform(key, corner.first_reply + j)


@compiled
def _read_off(corner: Corner, strategy: Floats) -> None:
    """Solve for the weights at the path's end, free of the nudges and of built-up rounding."""
    size = corner.size[0]
    weights, misses = part(corner.weights, 0, size), part(corner.room, 0, size)
    for _ in range(2):
        for place in range(size):
            misses[place] = 0.0
            if corner.tight[place] != _PRIOR:
                misses[place] = -1.0
                for i in range(1, size):
                    reply = corner.tight[place] - corner.first_reply
                    misses[place] += weights[i] * _replies(corner, i)[reply]
        for place in range(size):
            add(weights, misses[place], _edge(corner, place))
    dust, mass = 1e-14 * greatest(weights), 0.0
    for i in range(1, size):
        mass += weights[i] if weights[i] > dust else 0.0
    for i in range(1, size):
        if weights[i] > dust:
            strategy[corner.played[i] - corner.first_action] = weights[i] / mass


def _corner(actions: int, replies: int, first_action: int, first_reply: int) -> Corner:
    most = min(actions, replies) + 2  # with the prior, and an action on its way in
    played, rows, tight = np.zeros((3, most), np.int64)
    weights, slack, falls, room = aligned(4, padded(max(actions, replies) + 2))
    return Corner(
        payoffs=aligned((1 + actions) * padded(replies)),
        first_action=first_action,
        first_reply=first_reply,
        size=np.zeros(1, np.int64),
        played=played,
        rows=rows,
        tight=tight,
        weights=weights,
        slack=slack[:replies],
        edges=aligned(most * padded(most)),
        falls=falls[:replies],
        room=room,
    )


class Path:
    """A path through a game of two players, which can start again from other priors.

    Args:
        tables: Both players' payoffs, (2, m, n).
        origins: For each player, what to subtract from her payoffs so that none overflows.
        units: Likewise, what to divide them by.
    """

    def __init__(self, tables: Floats, origins: Floats, units: Floats) -> None:
        _, m, n = tables.shape
        self._shape = m, n
        self._corners = _corner(m, n, 0, m), _corner(n, m, m, 0)
        self._state = np.zeros(3, np.int64)
        _set_up(self._corners[0], tables[1].ravel(), False, origins[1], units[1])
        _set_up(self._corners[1], tables[0].ravel(), True, origins[0], units[0])

    def start(self, priors: Sequence[Floats], nudge: float, key: int) -> None:
        """The column player's prior may be nothing. Nudges drawn from `key` break the ties."""
        for corner, prior in zip(self._corners, priors, strict=True):
            _start(corner, prior, nudge, key)
        self._state[:] = _PRIOR, 0, 0

    def advance(self, work: int) -> bool:
        """Pivot for about `work` products, and say whether the path goes on."""
        _follow(self._corners, self._state, work)
        return bool(self._state[0] >= 0)

    @property
    def pivots(self) -> int:
        """How long the path is so far."""
        return int(self._state[2])

    @property
    def support(self) -> int:
        """How many actions each player uses at present, give or take one."""
        return int(self._corners[0].size[0])

    def equilibrium(self) -> list[Floats] | None:
        """Both strategies if the path has reached its end, and None if not."""
        if self._state[0] != _PRIOR:
            return None
        strategies = [np.zeros(n) for n in self._shape]
        for corner, strategy in zip(self._corners, strategies, strict=True):
            _read_off(corner, strategy)
        return strategies if strategies[0].any() and strategies[1].any() else None
