"""What the figure of combined forecasts shows."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.paths import PathName
from hannan.forecasting.combining import Combined
from hannan.forecasting.forecasts import Forecasts, label_text
from hannan.forecasting.hindsight import Oracle
from hannan.forecasting.intervals import interval
from hannan.plots.forecasts import Overview, SeriesBand, combined_forecasts

_SERIES_SHOWN = 6
_MOST_SERIES = 30
_COVERAGE = 0.9


def draw(
    combined: Combined, rivals: Iterable[Oracle], series: object, path: PathName | None
) -> Figure:
    data, times = combined.data, _times(combined.data)
    if data.levels is None:
        band = f"{_COVERAGE:.0%} interval"
        low, high = interval(combined, _COVERAGE)
        center = combined.predictions[:, 0]
    else:
        band = f"levels {data.levels[0]:g} to {data.levels[-1]:g}"
        low, high = combined.predictions[:, 0], combined.predictions[:, -1]
        center = combined.predictions[:, np.abs(data.levels - 0.5).argmin()]
    bands = []
    for number in _chosen(data, series):
        own = data.series_numbers == number
        name = data.series_name(number)
        bands.append(SeriesBand(name, times[own], data.y[own], center[own], low[own], high[own]))
    overview = _overview(combined, rivals, times)
    return combined_forecasts(bands, data.target, band, overview, path)


def _times(data: Forecasts) -> np.ndarray:
    if data.dates is not None and (data.by or (data.dates[1:] >= data.dates[:-1]).all()):
        return data.dates
    series = data.series_numbers
    return 1 + np.arange(len(series)) - np.searchsorted(series, series)


def _chosen(data: Forecasts, series: object) -> list[int]:
    count = int(data.series_numbers[-1]) + 1
    if series is None:
        return list(range(min(count, _SERIES_SHOWN)))
    if not data.by:
        raise InputError("series chooses among several, but these forecasts have no by= columns")
    wanted = inputs.listed("series", series) if isinstance(series, list) else [series]
    if len(wanted) > _MOST_SERIES:
        raise InputError(f"a figure shows at most {_MOST_SERIES} series, not {len(wanted):,}")
    numbers = {data.series_name(number): number for number in range(count)}
    keys = [key if isinstance(key, tuple) else (key,) for key in wanted]
    names = [", ".join(map(label_text, key)) for key in keys]
    return [numbers[inputs.choice("series", name, numbers)] for name in names]


def _overview(combined: Combined, rivals: Iterable[Oracle], times: np.ndarray) -> Overview:
    """At each time, the weights averaged over the series and levels, and the losses summed."""
    moments, moment_of = np.unique(times, return_inverse=True)
    weights = np.zeros((len(moments), combined.weights.shape[2]))
    np.add.at(weights, moment_of, combined.weights.sum(axis=1))
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1.0)
    loss = combined.method.loss

    def running_loss(predictions: Floats) -> Floats:
        by_round = np.nansum(loss(predictions, combined.data.y), axis=1)
        return np.cumsum(np.bincount(moment_of, by_round))

    totals = {combined.method.name: running_loss(combined.predictions)}
    totals |= {rival.name: running_loss(rival.by_level) for rival in rivals}
    return Overview(
        moments, list(map(str, combined.data.experts or ())), weights, totals, loss.name
    )
