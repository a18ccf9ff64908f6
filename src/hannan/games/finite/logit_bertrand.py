"""Price competition under logit demand: the usual market of experiments on algorithmic pricing."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.grids import as_grid, grid_labels
from hannan.games.finite.logit_demand import LogitDemand
from hannan.games.finite.logit_kernels import logit_stage
from hannan.games.finite.structured import StructuredGame
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame, Recipe, made_by
from hannan.games.stage import Stage

_LARGEST_TABLE = 2**18  # payoffs: four firms with 15 prices
_LEAST_TOTAL_WEIGHT = 1e-250  # against a greatest weight of 1
_LARGEST_APPEAL = 1e12  # past it, a price's last digit moves demand


class LogitMarket(FiniteGame):
    """The game that `logit_bertrand` makes.

    Attributes:
        prices: The prices that each firm may ask.
        costs: Each firm's cost per unit.
    """

    prices: Floats
    costs: Floats
    _demand: LogitDemand

    def _open(self, demand: LogitDemand, costs: Floats, prices: Floats) -> None:
        self._demand, self.costs, self.prices = demand, costs.copy(), prices.copy()
        self.costs.flags.writeable = self.prices.flags.writeable = False
        self.action_values = (self.prices,) * len(costs)

    def to_recipe(self) -> Recipe:
        return AnyGame.to_recipe(self)  # even where it is a table, so that it loads as a market

    @property
    def nash_prices(self) -> Floats:
        """Each firm's price in the one-round equilibrium, if any price could be asked."""
        return self._demand.nash_prices(self.costs)

    @property
    def monopoly_prices(self) -> Floats:
        """The prices that maximize the firms' total profit, if any price could be asked."""
        return self._demand.monopoly_prices(self.costs)

    def demands(self, prices: ArrayLike) -> Floats:
        """Each firm's share of the buyers, at prices (..., firms) on the grid or off it."""
        return self._demand.shares(self._by_firm("prices", prices))

    def sales(self, actions: Ints) -> Floats:
        """`demands`, for the indices (..., firms) of the prices."""
        return self._demand.shares(self.prices[actions])

    def profits(self, prices: ArrayLike) -> Floats:
        """Each firm's profit, at prices (..., firms) on the grid or off it."""
        asked = self._by_firm("prices", prices)
        return (asked - self.costs) * self._demand.shares(asked)

    def profit_gain(self, payoffs: ArrayLike) -> Floats:
        """Total profit on a scale from 0 at Nash to 1 at monopoly, for payoffs (..., firms)."""
        total = self._by_firm("payoffs", payoffs).sum(axis=-1)
        nash, monopoly = self._reference_profits
        if monopoly - nash <= 1e-12 * monopoly:
            raise InputError("monopoly earns no more than Nash here, so profit gain has no scale")
        return (total - nash) / (monopoly - nash)

    @cached_property
    def _reference_profits(self) -> list[float]:
        return self.profits([self.nash_prices, self.monopoly_prices]).sum(axis=1).tolist()

    def _by_firm(self, name: str, values: ArrayLike) -> Floats:
        array = inputs.finite(name, values)
        if array.shape[-1:] != self.costs.shape:
            raise InputError(
                f"{name} must have one number for each of the {len(self.costs)} firms along its "
                f"last axis, but has shape {array.shape}"
            )
        return array


class _ComputedMarket(LogitMarket, StructuredGame):
    """Computes the profits each round, so it holds any number of firms."""

    def __init__(
        self, demand: LogitDemand, costs: Floats, prices: Floats, names: Iterable[object] | None
    ) -> None:
        firms = len(costs)
        self._name([len(prices)] * firms, names, [grid_labels(prices)] * firms, "Logit Bertrand")
        self._open(demand, costs, prices)
        appeals = demand.appeals(prices[:, None]).T
        greatest = max(appeals.max(), 0.0)
        self._outside, self._weights = float(np.exp(-greatest)), np.exp(appeals - greatest)
        if self._outside + self._weights.min(axis=1).sum() < _LEAST_TOTAL_WEIGHT:
            raise InputError(
                "differentiation is too small beside the range of prices: where the cheapest "
                "sellers take all, use grid_bertrand"
            )
        self._margins = prices - costs[:, None]
        # A price's best and worst come when all rivals are at one end of the grid.
        ends = np.array([[prices.argmin()] * firms, [prices.argmax()] * firms])
        extremes = np.array(self.stage(expected=False).evaluate(actions=ends))
        self._limit(extremes.min(axis=(1, 2)), extremes.max(axis=(1, 2)))

    def stage(self, expected: bool) -> Stage:
        return logit_stage(self._outside, self._weights, self._margins, expected)


class _TabledMarket(LogitMarket, Game):
    """Holds every profit, which is quicker for a few firms and suits every solver."""

    def __init__(
        self, demand: LogitDemand, costs: Floats, prices: Floats, names: Iterable[object] | None
    ) -> None:
        firms = len(costs)
        profiles = np.stack(np.meshgrid(*[prices] * firms, indexing="ij"), axis=-1)
        profits = np.moveaxis((profiles - costs) * demand.shares(profiles), -1, 0)
        players = None if names is None else inputs.labels("players", names, firms)
        Game.__init__(self, profits, players, [grid_labels(prices)] * firms, "Logit Bertrand")
        self._open(demand, costs, prices)


def logit_bertrand(
    firms: int = 2,
    prices: int | ArrayLike = 15,
    costs: ArrayLike = 1.0,
    qualities: ArrayLike = 2.0,
    differentiation: float = 0.25,
    outside: float = 0.0,
    players: Iterable[object] | None = None,
) -> LogitMarket:
    """Sellers of similar goods pick prices, and buyers lean toward the better deal.

    A firm's share of the buyers is proportional to exp((quality - price) / differentiation). The
    defaults are the market of Calvano, Calzolari, Denicolò and Pastorello (2020).

    Args:
        firms: How many sellers there are.
        prices: The prices that each may ask, or how many. So many are spaced evenly from below
            the Nash price to above the monopoly price, by a tenth of the distance between them.
        costs: The cost per unit: one number, or one for each firm.
        qualities: What the goods are worth: one number, or one for each firm.
        differentiation: How much tastes differ. Near 0, the best deal takes the whole market.
        outside: What it is worth to buy nothing.
        players: The sellers' names.
    """
    firms = inputs.count("firms", firms, least=2)
    require_memory(1000.0 * firms, "so many firms")
    unit_costs = inputs.each("costs", costs, firms)
    demand = LogitDemand(
        inputs.each("qualities", qualities, firms),
        inputs.real("outside", outside),
        inputs.real("differentiation", differentiation, above=0),
    )
    _require_moderate(demand, unit_costs)
    if inputs.floats("prices", prices).ndim == 0:
        prices = _usual_prices(demand, unit_costs, inputs.count("prices", prices, least=2))
    grid = as_grid("prices", prices, firms)
    _require_moderate(demand, grid[:, None])
    is_small = firms <= 16 and firms * len(grid) ** firms <= _LARGEST_TABLE
    market_type = _TabledMarket if is_small else _ComputedMarket
    market: LogitMarket = market_type(demand, unit_costs, grid, players)
    arguments = {"firms": firms, "prices": grid, "costs": unit_costs, **demand._asdict()}
    return made_by("logit_bertrand", market, **arguments)


def _require_moderate(demand: LogitDemand, prices: Floats) -> None:
    with np.errstate(over="ignore"):
        largest = np.abs(demand.appeals(prices)).max()
    if largest > _LARGEST_APPEAL:
        raise InputError(
            f"qualities, costs and prices must lie within {_LARGEST_APPEAL:g} times "
            "differentiation of each other"
        )


def _usual_prices(demand: LogitDemand, costs: Floats, count: int) -> Floats:
    require_memory(100.0 * len(costs) * count, "so many firms and prices")
    nash, monopoly = demand.nash_prices(costs).min(), demand.monopoly_prices(costs).max()
    if monopoly - nash <= 1e-9 * abs(monopoly):
        raise InputError("the Nash and monopoly prices are the same here: give a list of prices")
    beyond = (monopoly - nash) / 10
    return np.linspace(nash - beyond, monopoly + beyond, count)
