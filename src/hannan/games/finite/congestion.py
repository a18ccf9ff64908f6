"""Congestion games: players choose sets of resources, which cost more the more they are used."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.games.finite.congestion_kernels import count_loads, expect_loads
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.structured import StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage

_MOST_MOMENTS = 6  # a polynomial with more terms loses accuracy in its differences

Name = TypeVar("Name", bound=Hashable)
Route = list[Hashable]


class Cost(NamedTuple):
    """A resource's cost at each load from 1 up, and its coefficients if it is a polynomial."""

    by_load: Floats
    polynomial: Floats | None

    def plain(self) -> Floats | dict[int, float]:
        """A form that `congestion` takes and a file can hold."""
        if self.polynomial is None:
            return dict(enumerate(self.by_load.tolist(), 1))
        return self.polynomial


class Congestion(StructuredGame):
    def __init__(
        self,
        menus: list[list[Route]],
        costs: dict[Hashable, Cost],
        players: Iterable[object] | None,
    ) -> None:
        labels = [["+".join(map(str, route)) or "none" for route in menu] for menu in menus]
        self._name([len(menu) for menu in menus], players, labels, "Congestion game")
        numbers = {name: i for i, name in enumerate(costs)}
        uses = [
            (numbers[resource], k, action)
            for k, menu in enumerate(menus)
            for action, route in enumerate(menu)
            for resource in route
        ]
        self._uses = np.array(sorted(uses), np.int64).reshape(-1, 3)
        self._costs = np.array([cost.by_load for cost in costs.values()]).reshape(-1, len(menus))
        self._polynomials = [cost.polynomial for cost in costs.values()]
        self._limit(self._extreme_payoffs(np.maximum), self._extreme_payoffs(np.minimum))

    def _extreme_payoffs(self, extreme: np.ufunc) -> Floats:
        """Each player's payoff if every cost on her route, and the route too, were extreme."""
        resource, player, action = self._uses.T
        users = np.bincount(np.unique(self._uses[:, :2], axis=0)[:, 0], minlength=len(self._costs))
        starts = np.cumsum(self.shape) - self.shape
        by_use = extreme.accumulate(self._costs, axis=1)[resource, users[resource] - 1]
        by_route = np.bincount(starts[player] + action, by_use, sum(self.shape))
        return 0.0 - extreme.reduceat(by_route, starts)  # a bare minus would give -0.0

    def _moments_needed(self) -> int | None:
        """How many moments of a load give every expected cost, if a few do."""
        moments = 1
        for polynomial in self._polynomials:
            if polynomial is None:
                return None
            moments = max(moments, len(polynomial))
        return moments if moments <= min(len(self.shape), _MOST_MOMENTS) else None

    def stage(self, expected: bool) -> Stage:
        sizes = np.array(self.shape)
        players = len(self.shape)
        if not expected:
            return Stage(count_loads, sizes, self._costs, self._uses, scratch=players)
        moments = self._moments_needed()
        if moments is None:
            fade, rows = 1, self._costs
        else:
            differences = [np.diff(self._costs[:, :moments], d)[:, 0] for d in range(moments)]
            fade, rows = 0, np.transpose(differences)
        length = rows.shape[1]
        room = players + (players + 2) * length
        require_memory(8 * room, "expected costs", "give the costs as polynomials")
        reals = np.r_[fade, length, rows.ravel()]
        return Stage(expect_loads, sizes, reals, self._uses, scratch=room)


def _read_route(route: object, known: set[Hashable]) -> Route:
    if not isinstance(route, list | tuple | set | frozenset | range | np.ndarray):
        raise InputError(f"a route is a list of resources, not {brief(route)}")
    try:
        resources = set(route)
    except TypeError:
        resources = None
    if resources is None or not resources <= known:
        raise InputError(f"the route {brief(route)} has a resource with no cost")
    if len(resources) < len(route):
        raise InputError(f"the route {brief(route)} uses a resource twice")
    return list(route)


def _read_cost(name: Hashable, cost: object, players: int) -> Cost:
    what = f"the cost of {name!r}"
    loads = range(1, players + 1)
    if isinstance(cost, Mapping):
        for load in loads:
            if load not in cost:
                raise InputError(f"{what} has no entry for {load} user(s)")
        return Cost(inputs.finite(what, [cost[load] for load in loads], ndim=1), None)
    if callable(cost):
        return Cost(inputs.finite(what, [cost(load) for load in loads], ndim=1), None)
    polynomial = inputs.finite(what, np.atleast_1d(inputs.floats(what, cost)), ndim=1).copy()
    with np.errstate(over="ignore"):
        by_load = np.polynomial.polynomial.polyval(np.arange(1.0, players + 1), polynomial)
    return Cost(inputs.finite(what, by_load), polynomial)


def congestion(
    routes: Sequence[Sequence[Sequence[Name]]],
    costs: Mapping[Name, object] | Sequence[object],
    players: Iterable[object] | None = None,
) -> FiniteGame:
    """Each player picks a route, and pays the costs of its resources at their loads.

    Args:
        routes: For each player, her routes; each is a list of resources.
        costs: For each resource, by name or index, its cost to each user: a function or dict of
            the number of users, or a polynomial's coefficients from the constant up.
        players: The players' names.
    """
    named: dict[Hashable, object]
    if isinstance(costs, Mapping):
        named = dict(costs.items())
    else:
        named = dict(enumerate(inputs.listed("costs", costs)))
    given = [inputs.listed("a player's routes", menu) for menu in inputs.listed("routes", routes)]
    require_memory(32.0 * len(named) * len(given), "the costs at every load")
    known = set(named)
    menus = [[_read_route(route, known) for route in menu] for menu in given]
    checked = {name: _read_cost(name, cost, len(menus)) for name, cost in named.items()}
    # A file holds a resource's name as text.
    return made_by(
        "congestion",
        Congestion(menus, checked, players),
        routes=[[[str(name) for name in route] for route in menu] for menu in menus],
        costs={str(name): cost.plain() for name, cost in checked.items()},
    )
