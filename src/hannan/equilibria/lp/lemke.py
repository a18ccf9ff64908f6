"""Lemke's path to a Nash equilibrium of two players, kept on the supports alone.

Each player's weights stay at a corner of the region where no reply pays her rival more than 1.
Beside her actions she plays a fixed mixture, her prior, and both priors have the same weight. The
path starts with the priors alone, keeps every played action a best reply, and ends where the priors
have no weight left (van den Elzen and Talman, 1999). If one prior is an action and the other is
nothing, it is Lemke and Howson's path, which can be hundreds of times longer.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.lp.corners import (
    PRIOR,
    Corner,
    admit,
    blocking,
    edge_at,
    exchange,
    new_corner,
    place_of,
    replies_to,
)
from hannan.numerics.compiler import compiled
from hannan.numerics.lanes import load, load_or, store
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import fused, larger, max_of, smaller, spread
from hannan.numerics.streams import uniform
from hannan.numerics.vectors import add, copy, fill, greatest, padded, row

_NOTHING = -2  # in place of a label, where rounding has lost the path
_SHIFT = 0.25  # what a player's safest action earns at least, which keeps the region bounded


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
        place = place_of(mover.tight, mover.size[0], label)
        if place == mover.size[0]:
            admit(mover, label)
        prior_speed = edge_at(mover, place)[0]
        sides, speeds = (mover, rival), (1.0, prior_speed)
        places = place, place_of(rival.tight, rival.size[0], PRIOR)
        moving = 1 if prior_speed == 0.0 else 2

        label, haste, blocked = _NOTHING, 0.0, 0
        for k in range(moving):
            found, found_haste = blocking(sides[k], places[k], speeds[k])
            if found_haste > haste:
                label, haste, blocked = found, found_haste, k
        if label == _NOTHING:
            break
        for k in range(moving):
            side, step = sides[k], speeds[k] / haste
            add(part(side.weights, 0, side.size[0]), step, edge_at(side, places[k]))
            add(side.slack, -step, side.falls)
        for k in range(blocked + 1):
            exchange(sides[k], places[k], label if k == blocked else PRIOR)
        if label == PRIOR:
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
    admit(corner, PRIOR)
    mixed = replies_to(corner, 0)
    fill(mixed, 0.0)
    for i in range(len(prior)):
        if prior[i] > 0.0:
            add(mixed, prior[i], row(corner.payoffs, 1 + i, len(mixed)))
    for j in range(len(corner.slack)):
        corner.slack[j] = 1.0 + nudge * uniform(key, corner.first_reply + j)


@compiled
def _read_off(corner: Corner, strategy: Floats) -> bool:
    """The weights at the path's end, free of nudges and rounding. False if none is left."""
    size = corner.size[0]
    weights, misses = part(corner.weights, 0, size), part(corner.room, 0, size)
    for _ in range(2):
        for place in range(size):
            misses[place] = 0.0
            if corner.tight[place] != PRIOR:
                misses[place] = -1.0
                for i in range(1, size):
                    reply = corner.tight[place] - corner.first_reply
                    misses[place] += weights[i] * replies_to(corner, i)[reply]
        for place in range(size):
            add(weights, misses[place], edge_at(corner, place))
    dust, mass = 1e-14 * greatest(weights), 0.0
    for i in range(1, size):
        mass += weights[i] if weights[i] > dust else 0.0
    for i in range(1, size):
        if weights[i] > dust:
            strategy[corner.played[i] - corner.first_action] = weights[i] / mass
    return mass > 0.0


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
        self._corners = new_corner(m, n, 0, m), new_corner(n, m, m, 0)
        self._state = np.zeros(3, np.int64)
        _set_up(self._corners[0], tables[1].ravel(), False, origins[1], units[1])
        _set_up(self._corners[1], tables[0].ravel(), True, origins[0], units[0])

    def start(self, priors: Sequence[Floats], nudge: float, key: int) -> None:
        """The column player's prior may be nothing. Nudges drawn from `key` break the ties."""
        for corner, prior in zip(self._corners, priors, strict=True):
            _start(corner, prior, nudge, key)
        self._state[:] = PRIOR, 0, 0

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
        if self._state[0] != PRIOR:
            return None
        strategies = [np.zeros(n) for n in self._shape]
        for corner, strategy in zip(self._corners, strategies, strict=True):
            if not _read_off(corner, strategy):
                return None
        return strategies
