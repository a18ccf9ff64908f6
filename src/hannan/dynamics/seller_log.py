"""From a recorded run to the log that one seller would have kept."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.dynamics.run import Run
from hannan.dynamics.stretch import player_index
from hannan.engine.plan import SAMPLED
from hannan.formats.price_logs import PriceLog


@runtime_checkable
class HasValues(Protocol):
    """A game whose actions may be numbers."""

    @property
    def action_values(self) -> tuple[Floats | None, ...]: ...


@runtime_checkable
class KnowsDemand(Protocol):
    """A game that says how much each firm sells."""

    prices: Floats
    costs: Floats

    def sales(self, actions: Ints) -> Floats: ...


def price_log(
    run: Run, seller: int | str = 0, *, index: int | None = None, cost: float | None = None
) -> PriceLog:
    """A seller's log of the rounds that `run` recorded, for `audit_prices`.

    Args:
        run: Play with `record=`, in a game whose actions are prices.
        seller: Her index from 0, or her name.
        index: Which of the runs, from 0, if there are several.
        cost: Her cost per unit, by which demand follows from profit. It is not needed in
            `logit_bertrand` or `grid_bertrand`.
    """
    if not isinstance(run, Run):
        raise InputError(f"price_log takes the result of play, not {brief(run)}")
    if run.feedback != SAMPLED or not isinstance(run.game, HasValues):
        raise InputError("a log needs prices that were drawn: use a finite game's sampled feedback")
    if index is None and run.runs > 1:
        raise InputError(f"there are {run.runs:,} runs: choose one with index=")
    chosen = inputs.count("index", 0 if index is None else index, least=0, most=run.runs - 1)
    k = player_index(run.game, seller)
    grid = run.game.action_values[k]
    if grid is None or run.game.mean_action(k, np.ones(len(grid))) is None:
        raise InputError(f"the actions of {run.game.players[k]} are not numbers, so not prices")
    path = run.path
    assert path.actions is not None
    is_played = ~np.isnan(path.payoffs[chosen, :, k])  # a stable run stops before the others
    actions, profits = path.actions[chosen, is_played], path.payoffs[chosen, is_played, k]
    prices = grid[actions[:, k]]
    if cost is None:
        demands = _demands_in_market(run, k, actions, profits)
    else:
        demands = _demands_at_cost(prices, profits, inputs.real("cost", cost))
    return PriceLog(prices, demands, path.strategies[k][chosen, is_played], grid.copy())


def _demands_in_market(run: Run, k: int, actions: Ints, profits: Floats) -> Floats:
    market = run.game
    if not isinstance(market, KnowsDemand):
        raise InputError(f"{market.heading} does not say how much is sold: give her cost as cost=")
    demands = np.ascontiguousarray(market.sales(actions)[:, k])
    implied = (market.prices[actions[:, k]] - market.costs[k]) * demands
    if not np.allclose(implied, profits, rtol=0, atol=1e-9 * np.abs(profits).max()):
        raise InputError("the market changed during the record: use later.since(earlier)")
    return demands


def _demands_at_cost(prices: Floats, profits: Floats, cost: float) -> Floats:
    if np.isclose(prices, cost, rtol=1e-12, atol=0).any():
        raise InputError(f"she asked her cost of {cost:g}, where profit does not tell her demand")
    return profits / (prices - cost)
