"""Proportional allocation of a resource among bidders."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.continuous.built_in import BuiltInGame, crossing
from hannan.games.continuous.game import ContinuousGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, rules
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.packs import load, store
from hannan.numerics.vectors import total


@rules
def allocate(turn: Turn) -> None:
    # `reals` holds the values, then some trial bids. After the utilities, the record keeps the
    # share that each trial bid would have won for each bidder.
    n = turn.sizes[0]
    bids, trials = part(turn.strategies, 0, n), part(turn.reals, n, len(turn.reals) - n)
    market = total(bids)
    for k in range(n):
        others, value = market - bids[k], turn.reals[k]
        turn.payoffs[k] = value / market * (others / market) - 1.0
        turn.record[k] += value * (bids[k] / market) - bids[k]
        shares = part(turn.record, n + k * len(trials), len(trials))
        for i in range(0, len(trials), WIDTH):
            store(shares, i, load(shares, i) + load(trials, i) / (load(trials, i) + others))


class Allocation(BuiltInGame):
    """A fixed bid's total share is smooth in its logarithm, so a few trial bids determine it."""

    def __init__(self, values: Floats, floor: float, players: Any) -> None:
        n, top = len(values), values.max()
        self._frame(np.full(n, floor), np.full(n, top), [1] * n, players, "Resource allocation")
        self.values, self._width = values.copy(), math.log(top / floor)
        self.lipschitz = np.maximum(1, values / (4 * floor))
        self.curvature = values * min(
            2 * s / (top + s) / (top + s) ** 2 for s in (n - 1) * np.r_[floor, top]
        )
        self._proven(1 / values)
        # Chebyshev interpolation gains this many e-folds for each node; 32 reach rounding.
        nodes = math.ceil(32 / math.asinh(2 * math.pi / self._width)) + 2
        self._nodes = chebyshev.chebpts1(nodes)
        self._fit = np.linalg.inv(chebyshev.chebvander(self._nodes, nodes - 1))

    def _bid(self, position: Floats) -> Floats:
        return self.low[0] * np.exp((position + 1) / 2 * self._width)

    def utilities(self, profiles: Floats) -> Floats:
        return self.values * (profiles / profiles.sum(-1, keepdims=True)) - profiles

    def stage(self) -> Stage:
        n, reals = len(self.shape), np.r_[self.values, self._bid(self._nodes)]
        return Stage(allocate, np.array([n]), reals, record=n * (1 + len(self._nodes)))

    def best_responses(self, x: Floats) -> tuple[Floats, Floats]:
        others = x.sum() - x
        best = np.clip(np.sqrt(self.values * others) - others, self.low, self.high)
        return best, self.values * (best / (best + others)) - best

    def best_in_hindsight(
        self, mean: Floats, record: Floats, trail: Floats
    ) -> tuple[Floats, Floats]:
        n = len(self.shape)
        worth = self._fit @ record[n:].reshape(n, -1).T * self.values
        slopes, position, orders = (
            chebyshev.chebder(worth),
            np.zeros(n),
            np.arange(len(worth))[:, None],
        )
        for step in 0.5 ** np.arange(1, 45):  # bisection, as utility is concave in the bid
            rise = (slopes * np.cos(orders[:-1] * np.arccos(position))).sum(axis=0)
            position += step * np.sign(rise - self._bid(position) * self._width / 2)
        best = self._bid(position)
        return best, (worth * np.cos(orders * np.arccos(position))).sum(axis=0) - best

    def known_equilibrium(self) -> Floats:
        def bids(market: float) -> Floats:
            return np.maximum(self.low, market * (1 - market / self.values))

        return bids(crossing(lambda s: bids(s).sum() - s, self.low.sum(), self.high.sum()))


def resource_allocation(
    values: ArrayLike = (3.0, 2.0, 1.0),
    floor: float | None = None,
    players: Sequence[Any] | None = None,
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
    return made_by(
        "resource_allocation", Allocation(worth, floor, players), values=worth, floor=floor
    )
