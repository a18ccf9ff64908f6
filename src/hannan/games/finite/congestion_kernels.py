"""A round of a congestion game: the cost of every route, given what the others chose.

Each use of a resource has three `ints`: the resource, the player and her action. Uses are sorted
in that order, so each resource's are together, and within them each player's.
"""

from __future__ import annotations

from hannan.games.stage import Turn, rules
from hannan.numerics.memory import part
from hannan.numerics.sums import dot
from hannan.numerics.vectors import add, fill, scale

_RESOURCE, _PLAYER, _ACTION = range(3)
_USE = 3  # ints


@rules
def count_loads(turn: Turn) -> None:
    # `reals` has a row for each resource: its cost when 0, 1, ... others use it.
    players, uses = len(turn.sizes), turn.ints
    # For each player, 1 more than the last resource that she was seen to use.
    marks = turn.scratch
    fill(turn.payoffs, 0.0)
    fill(marks, 0.0)
    start = 0
    while start < len(uses):
        resource = uses[start + _RESOURCE]
        end, load = start, 0
        while end < len(uses) and uses[end + _RESOURCE] == resource:
            k = uses[end + _PLAYER]
            if turn.actions[k] == uses[end + _ACTION]:
                load += 1
                marks[k] = resource + 1
            end += _USE
        for use in range(start, end, _USE):
            k = uses[use + _PLAYER]
            others = load - int(marks[k] == resource + 1)
            cost = turn.reals[resource * players + others]
            turn.payoffs[turn.offsets[k] + uses[use + _ACTION]] -= cost
        start = end


@rules
def expect_loads(turn: Turn) -> None:
    # The expected cost is a row's dot product with the coefficients of the product, over the other
    # players, of 1 + q (z - fade), where q is her chance to use the resource. With fade = 1 those
    # are the chances of each load. With fade = 0 they are its binomial moments, of which a
    # polynomial cost needs only a few. `reals` holds fade, the rows' length m, and the rows.
    players, uses = len(turn.sizes), turn.ints
    fade, m = turn.reals[0], int(turn.reals[1])
    chances = part(turn.scratch, 0, players)
    # The row with the later players multiplied in, and each product over the earlier ones.
    later = part(turn.scratch, players, m)
    earlier = part(turn.scratch, players + m, (players + 1) * m)
    fill(turn.payoffs, 0.0)
    start = 0
    while start < len(uses):
        resource = uses[start + _RESOURCE]
        end = start
        while end < len(uses) and uses[end + _RESOURCE] == resource:
            chances[uses[end + _PLAYER]] = 0.0
            end += _USE
        for use in range(start, end, _USE):
            k = uses[use + _PLAYER]
            chances[k] += turn.strategies[turn.offsets[k] + uses[use + _ACTION]]

        fill(part(earlier, 0, m), 0.0)
        earlier[0] = 1.0
        at = 0
        for use in range(start, end, _USE):
            k = uses[use + _PLAYER]
            is_her_first = use == start or k != uses[use - _USE + _PLAYER]
            if is_her_first:
                q = chances[k]
                scale(part(earlier, at + m, m), 1.0 - fade * q, part(earlier, at, m))
                add(part(earlier, at + m + 1, m - 1), q, part(earlier, at, m - 1))
                at += m

        scale(later, 1.0, part(turn.reals, 2 + resource * m, m))
        cost = 0.0
        for use in range(end - _USE, start - _USE, -_USE):
            k = uses[use + _PLAYER]
            is_her_last = use == end - _USE or k != uses[use + _USE + _PLAYER]
            if is_her_last:
                at -= m
                cost = dot(part(earlier, at, m), later)
                for d in range(m):
                    following = later[d + 1] if d + 1 < m else 0.0
                    later[d] += chances[k] * (following - fade * later[d])
            turn.payoffs[turn.offsets[k] + uses[use + _ACTION]] -= cost
        start = end
