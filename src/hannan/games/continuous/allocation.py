"""Proportional allocation of a resource among bidders."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.continuous.closed_form import ClosedFormGame, crossing
from hannan.games.continuous.game import ContinuousGame, Responses
from hannan.games.continuous.region import Region
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, rules
from hannan.numerics.lanes import load, store
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.sums import total


@rules
def allocate(turn: Turn) -> None:
    # `reals` holds the values, then some trial bids. After the utilities, the record keeps the
    # share that each trial bid would have won for each bidder.
    n = turn.sizes[0]
    bids = part(turn.strategies, 0, n)
    trials = part(turn.reals, n, len(turn.reals) - n)
    market = total(bids)
    for k in range(n):
        others = market - bids[k]
        value = turn.reals[k]
        turn.payoffs[k] = value / market * (others / market) - 1.0
        turn.record[k] += value * (bids[k] / market) - bids[k]
        shares = part(turn.record, n + k * len(trials), len(trials))
        for i in range(0, len(trials), WIDTH):
            store(shares, i, load(shares, i) + load(trials, i) / (load(trials, i) + others))


class Allocation(ClosedFormGame):
    """A fixed bid's total share is smooth in its logarithm, so a few trial bids determine it."""

    def __init__(self, values: Floats, floor: float, players: Iterable[object] | None) -> None:
        n, top = len(values), values.max()
        region = Region(np.full(n, floor), np.full(n, top))
        self._lay_out(region, [1] * n, players, "Resource allocation")
        self.values = values.copy()
        self.lipschitz = np.maximum(1, values / (4 * floor))
        extreme_rival_totals = (n - 1) * np.r_[floor, top]
        bends = [
            2 * others / (top + others) / (top + others) ** 2 for others in extreme_rival_totals
        ]
        self.curvature = values * min(bends)
        self._state_weights(1 / values)

        self._log_width = math.log(top / floor)
        # Chebyshev interpolation gains this many e-folds for each node; 32 reach rounding.
        folds_per_node = math.asinh(2 * math.pi / self._log_width)
        nodes = math.ceil(32 / folds_per_node) + 2
        self._nodes = chebyshev.chebpts1(nodes)
        self._to_series = np.linalg.inv(chebyshev.chebvander(self._nodes, nodes - 1))

    def _bid(self, position: Floats) -> Floats:
        """The bids at positions from -1 to 1 on a logarithmic scale."""
        return self.low[0] * np.exp((position + 1) / 2 * self._log_width)

    def utilities(self, profiles: Floats) -> Floats:
        return self.values * (profiles / profiles.sum(-1, keepdims=True)) - profiles

    def stage(self) -> Stage:
        n = len(self.shape)
        reals = np.r_[self.values, self._bid(self._nodes)]
        return Stage(allocate, np.array([n]), reals, record=n * (1 + len(self._nodes)))

    def best_responses(self, x: Floats) -> Responses:
        others = x.sum() - x
        best = np.clip(np.sqrt(self.values * others) - others, self.low, self.high)
        return Responses(best, self.values * (best / (best + others)) - best)

    def _winnings(self, record: Floats) -> Floats:
        """What a fixed bid would have won for each bidder, as a series in the bid's position."""
        n = len(self.shape)
        return self._to_series @ record[n:].reshape(n, -1).T * self.values

    def hindsight(
        self, player: int, mean: Floats, record: Floats, trail: Floats
    ) -> Callable[[Floats], Floats]:
        series = self._winnings(record)[:, player]

        def paid(bids: Floats) -> Floats:
            positions = 2 * np.log(bids[:, 0] / self.low[0]) / self._log_width - 1
            return chebyshev.chebval(positions, series) - bids[:, 0]

        return paid

    def best_in_hindsight(self, mean: Floats, record: Floats, trail: Floats) -> Responses:
        n = len(self.shape)
        winnings = self._winnings(record)
        marginal_winnings = np.asarray(chebyshev.chebder(winnings), np.float64)
        position = np.zeros(n)
        for step in 0.5 ** np.arange(1, 45):  # bisection, as utility is concave in the bid
            marginal_cost = self._bid(position) * self._log_width / 2
            position += step * np.sign(_sum_series(marginal_winnings, position) - marginal_cost)
        best = self._bid(position)
        return Responses(best, _sum_series(winnings, position) - best)

    def known_equilibrium(self) -> Floats:
        def bids(market: float) -> Floats:
            return np.maximum(self.low, market * (1 - market / self.values))

        def excess(market: float) -> float:
            return bids(market).sum() - market

        return bids(crossing(excess, self.low.sum(), self.high.sum()))


def _sum_series(series: Floats, positions: Floats) -> Floats:
    """Each column's Chebyshev series at its own position, without a loop over the terms."""
    orders = np.arange(len(series))[:, None]
    return (series * np.cos(orders * np.arccos(positions))).sum(axis=0)


def resource_allocation(
    values: ArrayLike = (3.0, 2.0, 1.0),
    floor: float | None = None,
    players: Iterable[object] | None = None,
) -> ContinuousGame:
    """Bidders pay their bids, and share a resource in proportion to them.

    Args:
        values: What the whole resource is worth to each bidder. Bids go up to the largest.
        floor: The least bid, which keeps gradients bounded; a hundredth of the least value by
            default.
        players: The bidders' names.
    """
    worth = inputs.finite("values", values, ndim=1)
    if len(worth) < 2:
        raise InputError("resource allocation needs at least two bidders")
    for end in worth.min(), worth.max():
        inputs.real("each value", end, least=1e-50, most=1e50)
    floor = worth.min() / 100 if floor is None else floor
    floor = inputs.real("floor", floor, above=1e-15 * worth.max(), below=worth.max())
    game = Allocation(worth, floor, players)
    return made_by("resource_allocation", game, values=worth, floor=floor)
