"""Cournot and differentiated Bertrand markets, continuous or on a grid.

In both, a firm's profit depends on her own action x and on the sum s of the others':

    u = x (linear - square * x + cross * s) + spill * s + constant
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.continuous.closed_form import ClosedFormGame, crossing
from hannan.games.continuous.game import ContinuousGame, Responses
from hannan.games.continuous.region import Region
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.grids import as_grid, grid_labels
from hannan.games.finite.structured import LARGEST_PAYOFF, StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, store
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.sums import dot, total
from hannan.numerics.vectors import padded


class Terms(NamedTuple):
    """The coefficients of profit: each is one number, or one for each firm."""

    linear: Floats | float
    square: Floats | float
    cross: Floats | float
    spill: Floats | float = 0.0
    constant: Floats | float = 0.0


# NumPy and the kernels share the formula, so this is a number, an array or one of Numba's packs.
Operand = Any


@inline
def profit(x: Operand, s: Operand, terms: Iterable[Operand]) -> Operand:
    linear, square, cross, spill, constant = terms
    return x * (linear - square * x + cross * s) + spill * s + constant


@rules
def trade(turn: Turn) -> None:
    # `reals` has a padded row for each term, with a column for each firm.
    n, table = turn.sizes[0], turn.reals
    pitch = padded(n)
    actions = part(turn.strategies, 0, n)
    market = total(actions)
    for i in range(0, n, WIDTH):
        x = load(actions, i)
        linear = load(table, i)
        square = load(table, pitch + i)
        cross = load(table, 2 * pitch + i)
        spill = load(table, 3 * pitch + i)
        constant = load(table, 4 * pitch + i)
        terms = linear, square, cross, spill, constant
        store(turn.payoffs, i, linear - 2.0 * square * x + cross * (market - x))
        store(turn.record, i, load(turn.record, i) + profit(x, market - x, terms))


@rules
def trade_on_grid(turn: Turn) -> None:
    # `reals` holds the grids, then each firm's terms. Profit is linear in the others' sum, so
    # mixtures count by their means.
    players = len(turn.sizes)
    expected = turn.ints[0]
    market = 0.0
    for k in range(players):
        grid = part(turn.reals, turn.offsets[k], turn.sizes[k])
        turn.scratch[k] = dot(grid, strategy_of(turn, k)) if expected else grid[turn.actions[k]]
        market += turn.scratch[k]
    for k in range(players):
        own = part(turn.reals, len(turn.payoffs) + 5 * k, 5)
        payoffs = payoffs_of(turn, k)
        terms = own[0], own[1], own[2], own[3], own[4]
        for i in range(0, len(payoffs), WIDTH):
            x = load(turn.reals, turn.offsets[k] + i)
            store(payoffs, i, profit(x, market - turn.scratch[k], terms))


class Oligopoly(ClosedFormGame):
    """Firms that each choose a number from 0 to `high`. `terms` has a column for each."""

    def __init__(
        self,
        title: str,
        players: Iterable[object] | None,
        terms: Terms,
        high: Floats,
        is_concave: bool,
    ) -> None:
        firms = len(high)
        if players is None:
            players = [f"Firm {k + 1}" for k in range(firms)]
        self._lay_out(Region(np.zeros(firms), high), [1] * firms, players, title)
        self.terms = np.array([np.broadcast_to(term, firms) for term in terms], float)
        if not max(np.abs(self.terms).max(), high.sum()) < LARGEST_PAYOFF**0.3:
            raise InputError("the market's numbers must stay below 1e30: use larger units")
        linear, square, cross = self.terms[:3]
        corner_slopes = [
            linear - 2 * square * x + cross * s for x in (0, high) for s in (0, high.sum() - high)
        ]
        self.lipschitz = np.abs(corner_slopes).max(axis=0)
        self.curvature = 2 * square
        self._state_weights(np.ones(firms) if is_concave else None)

    def utilities(self, profiles: Floats) -> Floats:
        return profit(profiles, profiles.sum(-1, keepdims=True) - profiles, self.terms)

    def stage(self) -> Stage:
        firms = len(self.shape)
        table = np.pad(self.terms, [(0, 0), (0, padded(firms) - firms)])
        return Stage(trade, np.array([firms]), table, record=firms)

    def best_responses(self, x: Floats) -> Responses:
        linear, square, cross = self.terms[:3]
        others = x.sum() - x
        best = np.clip((linear + cross * others) / (2 * square), self.low, self.high)
        return Responses(best, profit(best, others, self.terms))

    def best_in_hindsight(self, mean: Floats, record: Floats, trail: Floats) -> Responses:
        return self.best_responses(mean)  # since profit is linear in the others' sum

    def known_equilibrium(self) -> Floats:
        linear, square, cross = self.terms[:3]

        def supply(market: float) -> Floats:
            return np.clip((linear + cross * market) / (2 * square + cross), self.low, self.high)

        return supply(crossing(lambda market: supply(market).sum() - market, 0.0, self.high.sum()))

    def on_grid(self, points: int | Sequence[ArrayLike]) -> FiniteGame:
        grids = [grid.copy() for grid in self.grids(points)]
        return made_by("on_grid", GridOligopoly(self, grids), game=self, points=grids)


class GridOligopoly(StructuredGame):
    def __init__(self, market: Oligopoly, grids: list[Floats]) -> None:
        shape = [len(grid) for grid in grids]
        self._name(shape, market.players, list(map(grid_labels, grids)), market.title)
        self.action_values = tuple(grids)
        padded_grids = [np.resize(grid, padded(len(grid))) for grid in grids]
        self._reals = np.concatenate([*padded_grids, market.terms.T.ravel()])
        # Each action's profit is extreme where the others' sum is least or greatest.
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


def cournot(
    intercept: float = 10.0,
    slope: float = 1.0,
    costs: ArrayLike = (1.0, 2.0, 3.0),
    quadratic: ArrayLike = 0.0,
    capacity: ArrayLike | None = None,
    players: Iterable[object] | None = None,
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
    intercept = inputs.real("intercept", intercept, above=0)
    slope = inputs.real("slope", slope, above=0)
    costs = inputs.finite("costs", costs, ndim=1)
    quadratic = inputs.each("quadratic", quadratic, len(costs), least=0)
    if capacity is None:
        capacity = intercept / slope
    capacity = inputs.each("capacity", capacity, len(costs), least=0)
    terms = Terms(linear=intercept - costs, square=slope + quadratic, cross=-slope)
    return made_by(
        "cournot",
        Oligopoly("Cournot market", players, terms, capacity, is_concave=True),
        intercept=intercept,
        slope=slope,
        costs=costs,
        quadratic=quadratic,
        capacity=capacity,
    )


def grid_cournot(
    intercept: float,
    slope: float,
    costs: ArrayLike,
    quantities: ArrayLike,
    quadratic: ArrayLike = 0.0,
    players: Iterable[object] | None = None,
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
    players: Iterable[object] | None = None,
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
    intercept = inputs.real("intercept", intercept, above=0)
    slope = inputs.real("slope", slope, above=0)
    cross = inputs.real("cross", cross, least=0)
    costs = inputs.finite("costs", costs, ndim=1)
    rivals_pull = (len(costs) - 1) * cross
    if max_price is None:
        if rivals_pull >= 2 * slope:
            raise InputError(
                "with (K - 1) * cross >= 2 * slope, prices rise forever: give max_price"
            )
        max_price = 2 * (intercept + slope * max(costs.max(), 0)) / (2 * slope - rivals_pull)
    max_price = inputs.each("max_price", max_price, len(costs), least=0)
    terms = Terms(
        linear=intercept + slope * costs,
        square=slope,
        cross=cross,
        spill=-cross * costs,
        constant=-intercept * costs,
    )
    is_concave = rivals_pull <= slope * (1 + 1e-15)
    return made_by(
        "bertrand",
        Oligopoly("Bertrand market", players, terms, max_price, is_concave),
        intercept=intercept,
        slope=slope,
        cross=cross,
        costs=costs,
        max_price=max_price,
    )
