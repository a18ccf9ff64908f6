"""Congestion games: players choose sets of resources, which cost more the more they are used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.structured import StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, rules
from hannan.numerics.memory import part
from hannan.numerics.vectors import add, dot, fill, scale

# Each use of a resource has three `ints`: the resource, the player and her action, in that order.
# `reals` has a row for each resource.


@rules
def count_loads(turn: Turn) -> None:
    # A resource's row holds its cost when 0, 1, ... others use it.
    players, uses = len(turn.sizes), turn.ints
    fill(turn.payoffs, 0.0)
    fill(turn.scratch, 0.0)
    start = 0
    while start < len(uses):
        resource, end, load = uses[start], start, 0
        while end < len(uses) and uses[end] == resource:
            if turn.actions[uses[end + 1]] == uses[end + 2]:
                load += 1
                turn.scratch[uses[end + 1]] = resource + 1  # marks her as using it
            end += 3
        for use in range(start, end, 3):
            k = uses[use + 1]
            others = load - (turn.scratch[k] == resource + 1)
            turn.payoffs[turn.offsets[k] + uses[use + 2]] -= turn.reals[resource * players + others]
        start = end


@rules
def expect_loads(turn: Turn) -> None:
    # The expected cost is a row's dot product with the coefficients of the product, over the other
    # players, of 1 + q (z - fade), where q is her chance to use the resource. With fade = 1 those
    # are the chances of each load. With fade = 0 they are its binomial moments, of which a
    # polynomial cost needs only a few. `reals` starts with fade and the rows' length.
    players, uses, fade, m = len(turn.sizes), turn.ints, turn.reals[0], int(turn.reals[1])
    chances, later = part(turn.scratch, 0, players), part(turn.scratch, players, m)
    earlier = part(turn.scratch, players + m, (players + 1) * m)
    fill(turn.payoffs, 0.0)
    start = 0
    while start < len(uses):
        resource, end = uses[start], start
        while end < len(uses) and uses[end] == resource:
            chances[uses[end + 1]] = 0.0
            end += 3
        for use in range(start, end, 3):
            chances[uses[use + 1]] += turn.strategies[turn.offsets[uses[use + 1]] + uses[use + 2]]
        fill(part(earlier, 0, m), 0.0)
        earlier[0], at = 1.0, 0
        for use in range(start, end, 3):
            if use == start or uses[use + 1] != uses[use - 2]:
                q = chances[uses[use + 1]]
                scale(part(earlier, at + m, m), 1.0 - fade * q, part(earlier, at, m))
                add(part(earlier, at + m + 1, m - 1), q, part(earlier, at, m - 1))
                at += m
        scale(later, 1.0, part(turn.reals, 2 + resource * m, m))
        cost = 0.0
        for use in range(end - 3, start - 3, -3):
            k = uses[use + 1]
            if use == end - 3 or k != uses[use + 4]:
                at -= m
                cost = dot(part(earlier, at, m), later)
                for d in range(m):
                    following = later[d + 1] if d + 1 < m else 0.0
                    later[d] += chances[k] * (following - fade * later[d])
            turn.payoffs[turn.offsets[k] + uses[use + 2]] -= cost
        start = end


class Congestion(StructuredGame):
    def __init__(self, routes: Any, costs: Any, players: Any) -> None:
        named = (
            costs if isinstance(costs, Mapping) else dict(enumerate(inputs.listed("costs", costs)))
        )
        numbers = {name: i for i, name in enumerate(named)}
        menus = [
            inputs.listed("a player's routes", menu) for menu in inputs.listed("routes", routes)
        ]
        require_memory(32.0 * len(named) * len(menus), "the costs at every load")
        uses = [
            (number, k, action)
            for k, menu in enumerate(menus)
            for action, route in enumerate(menu)
            for number in _resources(route, numbers)
        ]
        labels = [["+".join(map(str, route)) or "none" for route in menu] for menu in menus]
        self._name([len(menu) for menu in menus], players, labels, "Congestion game")
        self._uses = np.array(sorted(uses), np.int64).reshape(-1, 3)
        loads = np.arange(1.0, len(menus) + 1)
        rows = [_cost_by_load(name, cost, loads) for name, cost in named.items()]
        self._costs = np.array([row for row, _ in rows]).reshape(len(rows), len(menus))
        self._terms: Any = max((terms for _, terms in rows), default=1)
        self._limit(*self._ranges())
        # A function is noted by its values, and a resource by its name as text.
        tables = [
            dict(enumerate(row.tolist(), 1)) if np.isinf(terms) else np.array(cost, float)
            for cost, (row, terms) in zip(named.values(), rows, strict=True)
        ]
        plain = [[[str(name) for name in route] for route in menu] for menu in menus]
        made_by(
            "congestion", self, routes=plain, costs=dict(zip(map(str, named), tables, strict=True))
        )

    def _ranges(self) -> tuple[Floats, Floats]:
        resource, player, action = self._uses.T
        users = np.bincount(np.unique(self._uses[:, :2], axis=0)[:, 0], minlength=len(self._costs))
        starts = np.cumsum(self.shape) - self.shape
        ends = []
        for extreme in np.maximum, np.minimum:
            costs = extreme.accumulate(self._costs, axis=1)[resource, users[resource] - 1]
            by_route = np.bincount(starts[player] + action, costs, sum(self.shape))
            ends.append(0.0 - extreme.reduceat(by_route, starts))
        return ends[0], ends[1]

    def stage(self, expected: bool) -> Stage:
        sizes, players, m = np.array(self.shape), len(self.shape), self._terms
        if not expected:
            return Stage(count_loads, sizes, self._costs, self._uses, scratch=players)
        if m <= min(players, 6):
            differences = [np.diff(self._costs[:, :m], d)[:, 0] for d in range(m)]
            reals = np.r_[0, m, np.transpose(differences).ravel()]
        else:
            m, reals = players, np.r_[1, players, self._costs.ravel()]
        room = players + (players + 2) * m
        require_memory(8 * room, "expected costs", "give the costs as polynomials")
        return Stage(expect_loads, sizes, reals, self._uses, scratch=room)


def _resources(route: Any, numbers: dict[Any, int]) -> set[int]:
    if not isinstance(route, list | tuple | set | frozenset | range | np.ndarray):
        raise InputError(f"a route is a list of resources, not {brief(route)}")
    try:
        found = {numbers[resource] for resource in route}
    except (KeyError, TypeError):
        raise InputError(f"the route {brief(route)} has a resource with no cost") from None
    if len(found) < len(route):
        raise InputError(f"the route {brief(route)} uses a resource twice")
    return found


def _cost_by_load(name: Any, cost: Any, loads: Floats) -> tuple[Floats, float]:
    """A resource's cost at each load, and how many terms it has as a polynomial."""
    what = f"the cost of {name!r}"
    if isinstance(cost, Mapping):
        if lacking := [int(load) for load in loads if load not in cost]:
            raise InputError(f"{what} has no entry for {lacking[0]} user(s)")
        cost = cost.__getitem__
    if callable(cost):
        return inputs.finite(what, [cost(int(load)) for load in loads], ndim=1), np.inf
    terms = inputs.finite(what, np.atleast_1d(inputs.floats(what, cost)), ndim=1)
    with np.errstate(over="ignore"):
        return inputs.finite(what, np.polynomial.polynomial.polyval(loads, terms)), len(terms)


def congestion(
    routes: Sequence[Sequence[Sequence[Any]]],
    costs: Mapping[Any, Any] | Sequence[Any],
    players: Sequence[Any] | None = None,
) -> FiniteGame:
    """Each player picks a route, and pays the costs of its resources at their loads.

    Args:
        routes: For each player, her routes; each is a list of resources.
        costs: For each resource, by name or index, its cost to each user: a function or dict of
            the number of users, or a polynomial's coefficients from the constant up.
        players: The players' names.
    """
    return Congestion(routes, costs, players)
