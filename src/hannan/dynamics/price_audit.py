"""One seller's swap regret from her own log, with no game and an unknown cost."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.dynamics.price_estimates import Sales, estimate_sales
from hannan.formats.price_logs import PriceLog, as_price_log, positions_on_grid, read_price_log

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CURVE_POINTS = 101
_PRINTED_POINTS = 11
_HALVINGS = 64
_LARGEST = 1e100  # price, cost or demand, so that no product overflows


def audit_prices(
    prices: object,
    demands: ArrayLike | None = None,
    propensities: ArrayLike | None = None,
    grid: ArrayLike | None = None,
    *,
    costs: tuple[float, float] | None = None,
    confidence: float = 0.95,
) -> PriceAudit:
    """Estimate how much a seller would have gained by swapping some of her prices for others.

    A seller who competes leaves little such gain, at her true cost. One who colludes leaves more.
    Neither the demand curve nor her rivals need be known. After Hartline, Long and Zhang (2024).

    Args:
        prices: (T,) the price that she asked in each round. Or her whole log, alone: a
            `PriceLog`, or a file or frame that `read_price_log` takes.
        demands: (T,) how much she sold in each round.
        propensities: (T, n) the distribution that each price was drawn from, or (n,) if it never
            changed. Every price needs a chance in every round.
        grid: (n,) the prices that she could ask. A frame of propensities may be headed by them.
        costs: The least and greatest cost per unit that she could have. By default, from 0 to her
            highest price.
        confidence: The chance that the intervals hold, at all costs together.
    """
    confidence = inputs.real("confidence", confidence, above=0, below=1)
    log = _log_of(prices, demands, propensities, grid)
    if max(np.abs(log.grid).max(), log.demands.max()) > _LARGEST:
        raise InputError(f"prices and demands must stay within {_LARGEST:g}: use larger units")
    if costs is None:
        costs = min(0.0, log.grid.min()), log.grid.max()
    ends = _as_costs("costs", costs)
    if ends.shape != (2,) or ends[0] > ends[1]:
        raise InputError(f"costs must be the least and the greatest cost, not {brief(costs)}")
    sales = estimate_sales(log, positions_on_grid(log), confidence)
    return PriceAudit(sales, log.grid.copy(), len(log.prices), ends.tolist(), confidence)


def _log_of(prices: object, demands: object, propensities: object, grid: object) -> PriceLog:
    if demands is not None and propensities is not None:
        return as_price_log(prices, demands, propensities, grid)
    is_alone = demands is None and propensities is None and grid is None
    if not is_alone or isinstance(prices, list | np.ndarray):
        raise InputError("give prices, demands and propensities, or one log that holds all three")
    return as_price_log(*prices) if isinstance(prices, PriceLog) else read_price_log(prices)


def _as_costs(name: str, value: object) -> Floats:
    costs = inputs.finite(name, value)
    inputs.real(name, float(np.abs(costs).max()), most=_LARGEST)
    return costs


class PriceAudit(Printable):
    """A seller's estimated swap regret per round, for each cost that she might have.

    Attributes:
        grid: The prices that she could ask.
        rounds: How many rounds her log has.
        costs: The least and greatest cost that were considered.
        confidence: The chance that the intervals hold, at all costs together.
    """

    def __init__(
        self, sales: Sales, grid: Floats, rounds: int, costs: list[float], confidence: float
    ) -> None:
        self._sales = sales
        self.grid = grid
        self.rounds = rounds
        self.costs = costs[0], costs[1]
        self.confidence = confidence

    def regret(self, cost: ArrayLike) -> Floats:
        """The estimate at one cost, or at each of several. Noise tends to raise it."""
        return _at_each(cost, self._estimate)

    def interval(self, cost: ArrayLike) -> tuple[Floats, Floats]:
        """(low, high): limits on her true regret at one cost, or at each of several."""
        limits = _at_each(cost, self._limits)
        return limits[..., 0][()], limits[..., 1][()]

    def _estimate(self, cost: float) -> float:
        profits = (self.grid - cost) * self._sales.estimate
        return _swap_regret(profits, profits)

    def _limits(self, cost: float) -> tuple[float, float]:
        """The least and greatest regret that the limits on sales allow, around the estimate."""
        ends = (self.grid - cost) * np.array([self._sales.low, self._sales.high])
        least, most = ends.min(axis=0), ends.max(axis=0)
        estimate = self._estimate(cost)
        return min(_swap_regret(least, most), estimate), max(_swap_regret(most, least), estimate)

    @cached_property
    def cost(self) -> float:
        """The cost within `costs` at which her estimated regret is least: her best defense."""
        low, high = self.costs
        if self._slope(low) >= 0:
            return low
        for _ in range(_HALVINGS):  # the curve is convex
            middle = (low + high) / 2
            if self._slope(middle) < 0:
                low = middle
            else:
                high = middle
        return high

    def _slope(self, cost: float) -> float:
        sales = self._sales.estimate
        profits = (self.grid - cost) * sales
        swaps = _gains(profits, profits).argmax(axis=1)
        return float((sales.diagonal() - sales[np.arange(len(swaps)), swaps]).sum())

    def _columns(self, points: int) -> dict[str, Floats]:
        """The curve at evenly spaced costs, and at that of least regret."""
        costs = np.union1d(np.linspace(*self.costs, points), self.cost)
        low, high = self.interval(costs)
        return {"cost": costs, "regret": self.regret(costs), "low": low, "high": high}

    def to_frame(self) -> pd.DataFrame:
        """The curve: a row for each of about a hundred costs, with the regret and its interval."""
        import pandas as pd

        return pd.DataFrame(self._columns(_CURVE_POINTS))

    def plot(self, path: PathName | None = None) -> Figure:
        """The regret against the cost, with its interval. Saved if given a path."""
        from hannan.plots.prices import regret_by_cost

        return regret_by_cost(self._columns(_CURVE_POINTS), self.cost, self._level, path)

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan audit-prices --json` prints them."""
        return {
            "rounds": self.rounds,
            "grid": self.grid,
            "costs": self.costs,
            "confidence": self.confidence,
            "cost": self.cost,
            "regret": self.regret(self.cost),
            "interval": self.interval(self.cost),
            "curve": self._columns(_CURVE_POINTS),
        }

    @property
    def _level(self) -> str:
        return f"{100 * self.confidence:g}%"

    def _report(self) -> Report:
        columns = self._columns(_PRINTED_POINTS)
        rows = [
            [number(cost), *(number(value, 3) for value in values)]
            for cost, *values in zip(*columns.values(), strict=True)
        ]
        return [
            f"A seller's swap regret per round, from {counted(self.rounds, 'round')} at "
            f"{len(self.grid):,} prices, with {self._level} intervals:",
            Table(list(columns), rows, labeled=0),
            f"It is least at the cost {number(self.cost)}. A colluder looks competitive at a cost "
            "above her own, so judge her at the costs that you find plausible.",
        ]


def _gains(swapped: Floats, kept: Floats) -> Floats:
    """[p, q]: the gain from asking q whenever she asked p, given the profits to count for each."""
    gains = swapped - kept.diagonal()[:, None]
    np.fill_diagonal(gains, 0.0)
    return gains


def _swap_regret(swapped: Floats, kept: Floats) -> float:
    return float(_gains(swapped, kept).max(axis=1).sum())


def _at_each(cost: ArrayLike, function: Callable[[float], object]) -> Floats:
    costs = _as_costs("cost", cost)
    values = np.array([function(c) for c in costs.ravel().tolist()])
    return values.reshape(costs.shape + values.shape[1:])[()]
