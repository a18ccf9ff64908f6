"""Cournot and differentiated Bertrand markets, continuous or on a grid.

In both, a firm's profit depends on her own action x and on the sum s of the others':

    u = x (linear - square * x + cross * s) + spill * s + constant
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.continuous.built_in import BuiltInGame, crossing
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.contests import as_grid, grid_labels
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.structured import LARGEST_PAYOFF, StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import load, store
from hannan.numerics.vectors import dot, padded, total


@inline
def profit(x: Any, s: Any, terms: Any) -> Any:
    linear, square, cross, spill, constant = terms
    return x * (linear - square * x + cross * s) + spill * s + constant


@rules
def trade(turn: Turn) -> None:
    n, table = turn.sizes[0], turn.reals
    actions, pitch = part(turn.strategies, 0, n), padded(n)
    market = total(actions)
    for i in range(0, n, WIDTH):
        x = load(actions, i)
        linear, square, cross = load(table, i), load(table, pitch + i), load(table, 2 * pitch + i)
        terms = linear, square, cross, load(table, 3 * pitch + i), load(table, 4 * pitch + i)
        store(turn.payoffs, i, linear - 2.0 * square * x + cross * (market - x))
        store(turn.record, i, load(turn.record, i) + profit(x, market - x, terms))


@rules
def trade_on_grid(turn: Turn) -> None:
    # `reals` holds the grids, then each firm's terms. Profit is linear in the others' sum, so
    # mixtures count by their means.
    players, expected, market = len(turn.sizes), turn.ints[0], 0.0
    for k in range(players):
        grid = part(turn.reals, turn.offsets[k], turn.sizes[k])
        turn.scratch[k] = dot(grid, strategy_of(turn, k)) if expected else grid[turn.actions[k]]
        market += turn.scratch[k]
    for k in range(players):
        own, payoffs = part(turn.reals, len(turn.payoffs) + 5 * k, 5), payoffs_of(turn, k)
        terms = own[0], own[1], own[2], own[3], own[4]
        for i in range(0, len(payoffs), WIDTH):
            x = load(turn.reals, turn.offsets[k] + i)
            store(payoffs, i, profit(x, market - turn.scratch[k], terms))


class Oligopoly(BuiltInGame):
    def __init__(self, title: str, players: Any, terms: Any, high: Floats, concave: bool) -> None:
        firms = len(high)
        self._frame(np.zeros(firms), high, [1] * firms, players, title)
        self.terms = np.array([np.broadcast_to(term, firms) for term in terms], float)
        if not max(np.abs(self.terms).max(), high.sum()) < LARGEST_PAYOFF**0.3:
            raise InputError("the market's numbers must stay below 1e30: use larger units")
        linear, square, cross = self.terms[:3]
        corners = [
            linear - 2 * square * x + cross * s for x in (0, high) for s in (0, high.sum() - high)
        ]
        self.lipschitz, self.curvature = np.abs(corners).max(axis=0), 2 * square
        self._proven(np.ones(firms) if concave else None)

    def utilities(self, profiles: Floats) -> Floats:
        return profit(profiles, profiles.sum(-1, keepdims=True) - profiles, self.terms)

    def stage(self) -> Stage:
        firms = len(self.shape)
        table = np.pad(self.terms, [(0, 0), (0, padded(firms) - firms)])
        return Stage(trade, np.array([firms]), table, record=firms)

    def best_responses(self, x: Floats) -> tuple[Floats, Floats]:
        (linear, square, cross), others = self.terms[:3], x.sum() - x
        best = np.clip((linear + cross * others) / (2 * square), self.low, self.high)
        return best, profit(best, others, self.terms)

    def best_in_hindsight(
        self, mean: Floats, record: Floats, trail: Floats
    ) -> tuple[Floats, Floats]:
        return self.best_responses(mean)

    def known_equilibrium(self) -> Floats:
        linear, square, cross = self.terms[:3]

        def supply(market: float) -> Floats:
            return np.clip((linear + cross * market) / (2 * square + cross), self.low, self.high)

        return supply(crossing(lambda market: supply(market).sum() - market, 0.0, self.high.sum()))

    def on_grid(self, points: int | Sequence[Any]) -> FiniteGame:
        grids = [grid.copy() for grid in self.grids(points)]
        return made_by("on_grid", GridOligopoly(self, grids), game=self, points=grids)


class GridOligopoly(StructuredGame):
    def __init__(self, market: Oligopoly, grids: list[Floats]) -> None:
        shape = [len(grid) for grid in grids]
        self._name(shape, market.players, list(map(grid_labels, grids)), market.title)
        self._reals = np.concatenate(
            [*(np.resize(grid, padded(len(grid))) for grid in grids), market.terms.T.ravel()]
        )
        ends = np.array([[grid.min(), grid.max()] for grid in grids])
        others = np.repeat(ends.sum(axis=0) - ends, shape, axis=0).T
        profits = profit(np.concatenate(grids), others, np.repeat(market.terms, shape, axis=1))
        starts = np.cumsum(shape) - shape
        self._limit(
            np.minimum.reduceat(profits.min(axis=0), starts),
            np.maximum.reduceat(profits.max(axis=0), starts),
        )

    def stage(self, expected: bool) -> Stage:
        sizes = np.array(self.shape)
        return Stage(trade_on_grid, sizes, self._reals, np.array([expected]), scratch=len(sizes))


def _firms(players: Any, count: int) -> Any:
    return [f"Firm {k + 1}" for k in range(count)] if players is None else players


def cournot(
    intercept: float = 10.0,
    slope: float = 1.0,
    costs: ArrayLike = (1.0, 2.0, 3.0),
    quadratic: ArrayLike = 0.0,
    capacity: ArrayLike | None = None,
    players: Sequence[Any] | None = None,
) -> ContinuousGame:
    """Firms choose quantities, and the price is `intercept - slope * total`, even below zero.

    Args:
        intercept: The price when nothing is sold.
        slope: How far each unit lowers the price.
        costs: Each firm's cost per unit.
        quadratic: Making x also costs this times x squared; one number, or one for each firm.
        capacity: The most that a firm can make; `intercept / slope` by default.
        players: The firms' names.
    """
    a, b = inputs.real("intercept", intercept, above=0), inputs.real("slope", slope, above=0)
    c = inputs.finite("costs", costs, ndim=1)
    d = inputs.each("quadratic", quadratic, len(c), least=0)
    high = inputs.each("capacity", a / b if capacity is None else capacity, len(c), least=0)
    terms = a - c, b + d, -b, 0, 0
    game = Oligopoly("Cournot market", _firms(players, len(c)), terms, high, True)
    return made_by("cournot", game, intercept=a, slope=b, costs=c, quadratic=d, capacity=high)


def grid_cournot(
    intercept: float,
    slope: float,
    costs: ArrayLike,
    quantities: ArrayLike,
    quadratic: ArrayLike = 0.0,
    players: Sequence[Any] | None = None,
) -> FiniteGame:
    """The `cournot` market in which every firm chooses among the given `quantities`."""
    grid = as_grid("quantities", quantities, inputs.finite("costs", costs).size)
    inputs.real("each quantity", grid.min(), least=0)
    return cournot(intercept, slope, costs, quadratic, grid.max(), players).on_grid(grid.tolist())


def bertrand(
    intercept: float = 10.0,
    slope: float = 2.0,
    cross: float = 1.0,
    costs: ArrayLike = (1.0, 1.0),
    max_price: ArrayLike | None = None,
    players: Sequence[Any] | None = None,
) -> ContinuousGame:
    """Firms price differentiated goods; each sells `intercept - slope * own + cross * others`.

    It is socially concave exactly when `slope >= (K - 1) * cross`.

    Args:
        intercept: A firm's sales when all prices are zero.
        slope: The sales lost for each unit of her own price.
        cross: The sales gained for each unit of the sum of the others' prices.
        costs: Each firm's cost per unit.
        max_price: The highest price allowed; by default twice what the dearest firm would ask
            in a market of firms like her.
        players: The firms' names.
    """
    a, b = inputs.real("intercept", intercept, above=0), inputs.real("slope", slope, above=0)
    g, c = inputs.real("cross", cross, least=0), inputs.finite("costs", costs, ndim=1)
    pull = (len(c) - 1) * g
    if max_price is None:
        if pull >= 2 * b:
            raise InputError(
                "with (K - 1) * cross >= 2 * slope, prices rise forever: give max_price"
            )
        max_price = 2 * (a + b * max(c.max(), 0)) / (2 * b - pull)
    high = inputs.each("max_price", max_price, len(c), least=0)
    terms = a + b * c, b, g, -g * c, -a * c
    concave = pull <= b * (1 + 1e-15)
    game = Oligopoly("Bertrand market", _firms(players, len(c)), terms, high, concave)
    return made_by("bertrand", game, intercept=a, slope=b, cross=g, costs=c, max_price=high)
