"""Combining all the rounds of a table at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError
from hannan.forecasting.forecasts import Forecasts
from hannan.forecasting.rules import Method
from hannan.forecasting.schedule import Timing, schedule
from hannan.forecasting.state import State


class Scores(NamedTuple):
    """The mean loss, and the root mean squared error: of the 0.5 level, if there are levels."""

    loss: float
    rmse: float


class Combined(NamedTuple):
    """Forecasts that were combined: `predictions` are (T, L), and `weights` (T, L, K)."""

    data: Forecasts
    method: Method
    timing: Timing
    predictions: Floats
    weights: Floats

    @property
    def scored(self) -> Bools:
        """(T, L): where there is both an outcome and an expert."""
        return ~np.isnan(self.predictions + self.data.y[:, None])

    def scores(self, predictions: Floats) -> Scores:
        """Of these or other (T, L) predictions."""
        scored, y, levels = self.scored, self.data.y, self.data.levels
        losses = self.method.loss(predictions, y)[scored]
        central = scored if levels is None else scored & (levels == 0.5)
        errors = (predictions - y[:, None])[central]
        return Scores(_mean(losses), _mean(errors**2) ** 0.5)

    def coverage(self, predictions: Floats) -> dict[float, float]:
        """For each central interval between two levels, the share of outcomes that it held."""
        levels, y, found = self.data.levels, self.data.y, {}
        if levels is None:
            return {}
        for lower in np.flatnonzero(levels < 0.5)[::-1]:
            for upper in np.flatnonzero(np.isclose(levels, 1 - levels[lower], rtol=0, atol=1e-9)):
                low, high = predictions[:, lower], predictions[:, upper]
                inside = ((low <= y) & (y <= high))[~np.isnan(low + high + y)]
                found[round(float(1 - 2 * levels[lower]), 9)] = _mean(inside)
        return found


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if values.size else np.nan


def timing_of(data: Forecasts, block: int) -> Timing:
    if data.issued and block > 1:
        raise InputError("issued and block both say which outcomes were known: give only one")
    delays = np.zeros(len(data.y), np.int64) if data.delays is None else data.delays
    issued = data.issued.cells if data.issued else None
    return Timing(data.series_numbers, data.dates, issued, delays, block)


def combine(data: Forecasts, method: Method, block: int) -> Combined:
    timing, x = timing_of(data, block), data.by_level
    events, pools = schedule(timing, sharing=method.rules is None)
    state = State(method, int(timing.series[-1]) + 1, int(pools.max()) + 1)
    rounds = state.rounds_for(x, data.y, timing.series, pools)
    state.run(rounds, events)
    predictions = rounds.notes["forecast"].reshape(x.shape[:2]).copy()
    weights = rounds.weights.reshape(x.shape)
    if data.levels is not None:
        _uncross(predictions, weights, x)
    return Combined(data, method, timing, predictions, weights)


def _uncross(predictions: Floats, weights: Floats, x: Floats) -> None:
    """Sort each round's quantiles, which never adds to their total loss.

    The weights of a quantile that moves are shifted toward the expert who lies furthest that way.
    """
    rounds = np.flatnonzero((predictions < np.fmax.accumulate(predictions, axis=1)).any(axis=1))
    crossed = predictions[rounds]
    ordered = np.sort(crossed, axis=1)
    rows, levels = np.nonzero(~np.isnan(crossed))
    before, after = crossed[rows, levels], ordered[~np.isnan(ordered)]
    moved = before != after
    t, levels, before, after = rounds[rows[moved]], levels[moved], before[moved], after[moved]
    predictions[t, levels] = after
    if not len(t):
        return
    leads = (x[t, levels] - before[:, None]) * np.sign(after - before)[:, None]
    distance, reach = np.abs(after - before), np.nanmax(leads, axis=1)
    furthest = leads == reach[:, None]
    share = (distance / np.maximum(reach, distance))[:, None]
    target = furthest / furthest.sum(axis=1, keepdims=True)
    weights[t, levels] = (1 - share) * weights[t, levels] + share * target
