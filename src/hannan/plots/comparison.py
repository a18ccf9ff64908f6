"""A study's settings side by side."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from hannan.base.reports import number
from hannan.plots.figures import Destination, literal, panels

_MOST_GAMES, _MOST_LEARNERS = 12, 20
_MOST_TICKS = 12
_MOST_LABELED_SQUARES = 100
_PANELS_ACROSS = 3


class Estimate(Protocol):
    """A mean, and the upper end of its interval."""

    @property
    def mean(self) -> float: ...

    @property
    def high(self) -> float: ...


Results = Mapping[str, Mapping[str, Mapping[str, Estimate]]]  # by game, learners and measure
Squares = Mapping[tuple[object, object], float]  # by the values across and up


def comparison(results: Results, measures: Sequence[str], path: Destination) -> Figure:
    """A panel for each measure, with a row for each game and a point for each of its learners."""
    games = list(results)
    learners = list(dict.fromkeys(label for game in games for label in results[game]))
    title = "Mean gaps, with 95% intervals"
    if len(games) > _MOST_GAMES or len(learners) > _MOST_LEARNERS:
        title += f" (the first {_MOST_GAMES} games and {_MOST_LEARNERS} learners)"
    games, learners = games[:_MOST_GAMES], learners[:_MOST_LEARNERS]
    with panels(title, len(measures), path) as (figure, axes):
        row_height, legend_height = 0.3 + 0.1 * len(learners), len(learners) / 20
        figure.set_size_inches(12, 2.2 + len(games) * row_height + legend_height)
        for panel, measure in zip(axes, measures, strict=True):
            positive_means = []
            for i, learner in enumerate(learners):
                estimates = [results[game].get(learner, {}).get(measure) for game in games]
                means = np.array([x.mean if x else np.nan for x in estimates])
                highs = np.array([x.high if x else np.nan for x in estimates])
                places = np.arange(len(games)) + 0.7 * ((i + 0.5) / len(learners) - 0.5)
                marker = "o" if i < 10 else "s"  # colors repeat after ten
                style = {"fmt": marker, "color": f"C{i}", "markersize": 4}
                panel.errorbar(means, places, xerr=highs - means, label=literal(learner), **style)
                positive_means += means[means > 0].tolist()
            _scale_gaps(panel, positive_means)
            panel.set(xlabel=measure.replace("_", " "), ylim=(max(len(games), 1) - 0.5, -0.5))
            names = [literal(game) if panel is axes[0] else "" for game in games]
            panel.set_yticks(range(len(games)), names)
        if learners:
            figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _scale_gaps(panel: Axes, gaps: Sequence[float]) -> None:
    least, greatest = min(gaps, default=1.0), max(gaps, default=1.0)
    if greatest > 30 * least:  # logarithmic, but linear near zero, which gaps can reach
        linear = 10 ** np.floor(np.log10(max(least, 1e-4 * greatest)))
        panel.set_xscale("symlog", linthresh=linear, linscale=0.5)
    else:
        panel.locator_params("x", nbins=4)
    panel.set_xlim(left=max(panel.get_xlim()[0], -least / 10))  # no gap is negative


def heat_map(
    maps: Mapping[str, Squares], x: str, y: str, measure: str, path: Destination
) -> Figure:
    """A panel for each of the titled `maps`, on one scale of color."""
    values = [value for squares in maps.values() for value in squares.values()]
    finite = [value for value in values if math.isfinite(value)]
    scale = Normalize(min(finite, default=0), max(finite, default=1))
    across = min(len(maps), _PANELS_ACROSS)
    down = math.ceil(len(maps) / across)
    with panels(f"Mean {measure}", across, path) as (figure, axes):
        for unused in axes:
            unused.remove()
        figure.set_size_inches(1.5 + 5 * across, 0.5 + 4.2 * down)
        for place, (title, squares) in enumerate(maps.items(), 1):
            panel = figure.add_subplot(down, across, place)
            _draw_squares(panel, squares, scale)
            panel.set(xlabel=literal(x), ylabel=literal(y))
            panel.set_title(literal(title, 70), fontsize="small")
        figure.colorbar(panel.images[0], ax=figure.axes)
    return figure


def _draw_squares(panel: Axes, squares: Squares, scale: Normalize) -> None:
    columns = _in_order([across for across, _ in squares])
    rows = _in_order([up for _, up in squares])
    grid = np.array([[squares.get((across, up), np.nan) for across in columns] for up in rows])
    panel.imshow(grid, origin="lower", aspect="auto", norm=scale, cmap="viridis")
    panel.grid(False)
    for axis, values in (panel.xaxis, columns), (panel.yaxis, rows):
        ticks = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
        axis.set_ticks(ticks, [_tick_label(values[i]) for i in ticks])
    if len(columns) > _MOST_TICKS / 2:
        panel.tick_params("x", labelrotation=45)
    if grid.size <= _MOST_LABELED_SQUARES and len(columns) <= _MOST_TICKS:
        for (i, j), value in np.ndenumerate(grid):
            color = "white" if scale(value) < 0.5 else "black"
            panel.text(j, i, number(value, 2), ha="center", va="center", color=color, size="small")


def _in_order(values: Sequence[object]) -> Sequence[object]:
    """Numbers ascend. Other values stay as the study lists them."""
    distinct = list(dict.fromkeys(values))
    numeric = [value for value in distinct if isinstance(value, int | float)]
    return sorted(numeric) if len(numeric) == len(distinct) else distinct


def _tick_label(value: object) -> str:
    return number(value) if isinstance(value, float) else literal(str(value), 20)
