"""Combined forecasts in their band, with their weights and losses."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from hannan.base.arrays import Floats, Ints
from hannan.plots.figures import Destination, literal, panels

_MOST_NAMED = 7
_MOST_POINTS = 400
_SERIES_ABREAST = 3


class SeriesBand(NamedTuple):
    """One series: for each round its time, outcome and forecast, and the ends of its band."""

    name: str
    times: np.ndarray
    outcomes: Floats
    forecasts: Floats
    low: Floats
    high: Floats


class Overview(NamedTuple):
    """For each time, the experts' weights and each forecaster's loss so far."""

    times: np.ndarray
    experts: Sequence[str]
    weights: Floats
    totals: Mapping[str, Floats]
    loss: str


def combined_forecasts(
    series: Sequence[SeriesBand], target: str, band: str, overview: Overview, path: Destination
) -> Figure:
    columns = min(len(series), _SERIES_ABREAST)
    rows = math.ceil(len(series) / columns)
    with panels("Combined forecasts", 2, path) as (figure, (left, right)):
        figure.set_figheight(figure.get_figheight() + 2.6 * rows)
        grid = figure.add_gridspec(rows + 1, 2 * columns, height_ratios=[1] * rows + [1.2])
        left.set_subplotspec(grid[-1, :columns])
        right.set_subplotspec(grid[-1, columns:])
        for i, one in enumerate(series):
            row, column = divmod(i, columns)
            axes = figure.add_subplot(grid[row, 2 * column : 2 * column + 2])
            _draw_series(axes, one, band)
            if column == 0:
                axes.set_ylabel(literal(target))
            if i == 0:
                axes.legend(fontsize="small", ncols=3 if columns == 1 else 1, loc="upper left")
        _draw_weights(left, overview)
        _draw_losses(right, overview)
    return figure


def _stretches(count: int) -> Ints:
    """Where each of a few equal stretches of time starts."""
    return np.arange(0, count, math.ceil(count / _MOST_POINTS))


def _draw_series(axes: Axes, series: SeriesBand, band: str) -> None:
    """A band says little where the rounds run together, so a long series shows its latest."""
    name, latest = literal(series.name), slice(-_MOST_POINTS, None)
    if len(series.times) > _MOST_POINTS:
        name = f"{name} (the last {_MOST_POINTS} rounds)".strip()
    times = series.times[latest]
    axes.plot(times, series.outcomes[latest], ".", color="black", markersize=3, label="outcome")
    axes.plot(times, series.forecasts[latest], color="C0", linewidth=1, label="forecast")
    low, high = series.low[latest], series.high[latest]
    axes.fill_between(times, low, high, color="C0", alpha=0.25, linewidth=0, label=band)
    axes.set_title(name, fontsize="medium")
    axes.set_xmargin(0.01)
    _label_time(axes, times)


def _draw_weights(axes: Axes, overview: Overview) -> None:
    starts = _stretches(len(overview.times))
    lengths = np.diff(starts, append=len(overview.times))
    means = np.add.reduceat(overview.weights, starts) / lengths[:, None]
    order = np.argsort(-means.sum(axis=0), kind="stable")
    named, rest = order[:_MOST_NAMED], order[_MOST_NAMED:]
    layers = list(means.T[named])
    labels = [literal(overview.experts[k], 22) for k in named]
    if len(rest):
        layers.append(means[:, rest].sum(axis=1))
        labels.append(f"{len(rest)} more")
    colors = [f"C{k}" for k in range(len(named))] + ["lightgray"]
    times = overview.times[starts]
    axes.stackplot(times, layers, labels=labels, colors=colors, linewidth=0, step="post")
    axes.set(ylabel="weight", ylim=(0, 1), xmargin=0)
    _label_time(axes, times)
    _legend_below(axes, columns=3)


def _draw_losses(axes: Axes, overview: Overview) -> None:
    ends = np.append(_stretches(len(overview.times))[1:], len(overview.times)) - 1
    times = overview.times[ends]
    (own_name, own), *rivals = overview.totals.items()
    axes.plot(times, own[ends], label=literal(own_name), color="black", linewidth=2, zorder=3)
    for name, total in rivals:
        axes.plot(times, total[ends], label=literal(name), linewidth=1)
    axes.set_ylabel(f"cumulative {literal(overview.loss)} loss")
    _label_time(axes, times)
    _legend_below(axes, columns=2)


def _label_time(axes: Axes, times: np.ndarray) -> None:
    if times.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.set_xlabel("round")


def _legend_below(axes: Axes, columns: int) -> None:
    axes.legend(fontsize="small", ncols=columns, loc="upper center", bbox_to_anchor=(0.5, -0.18))
