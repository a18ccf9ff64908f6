"""Ratings with their intervals, beside the matrix that they come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hannan.base.arrays import Bools, Floats
from hannan.plots.figures import Destination, literal, panels

_MOST_LABELS = 70
_MOST_NUMBERS = 12  # rows or columns up to which each cell shows its value
_LONGEST_LABEL = 28


class Board(NamedTuple):
    """The agents, best first, in groups of the given sizes."""

    agents: Sequence[str]
    ratings: Floats
    low: Floats
    high: Floats
    in_equilibrium: Bools
    group_sizes: Sequence[int]


class _Scale(NamedTuple):
    rating: str
    cell: str
    even: float | None


_WIN_RATES = _Scale("win rate against the equilibrium", "row's win rate", 0.5)
_SCALES = {
    "games": _WIN_RATES,
    "rates": _WIN_RATES,
    "margins": _Scale("margin against the equilibrium", "row's margin", 0.0),
    "tasks": _Scale("score on the hardest mixture of tasks", "scaled score", None),
}


def ranking(
    board: Board, matrix: Floats, tasks: Sequence[str], kind: str, path: Destination
) -> Figure:
    has_intervals = not np.isnan(board.low).all()
    title = "Ratings, with 95% intervals" if has_intervals else "Ratings"
    with panels(title, 2, path) as (figure, (left, right)):
        rows = min(len(board.agents), _MOST_LABELS)
        figure.set_size_inches(11 + 0.1 * rows, max(4.6, 2.8 + 0.15 * rows))
        left.get_gridspec().set_width_ratios([2, 3])
        _draw_ratings(left, board, _SCALES[kind])
        _draw_matrix(figure, right, matrix, tasks or board.agents, _SCALES[kind])
    return figure


def _ticks(names: Sequence[str]) -> tuple[range, list[str], int]:
    """As many names as fit, evenly spaced, and their size in points."""
    places = range(0, len(names), -(-len(names) // _MOST_LABELS))
    return places, [literal(names[i], _LONGEST_LABEL) for i in places], 10 if len(names) < 20 else 7


def _draw_ratings(axes: Axes, board: Board, scale: _Scale) -> None:
    count = len(board.agents)
    places, size = np.arange(count), 5 if count <= _MOST_LABELS else 2
    tiers = [
        (~board.in_equilibrium, "tab:blue", "#9cc4e4", "lower tiers"),
        (board.in_equilibrium, "tab:orange", "#ffbf86", "tier 1"),
    ]
    for chosen, color, pale, label in tiers:
        if chosen.any():
            axes.hlines(places[chosen], board.low[chosen], board.high[chosen], pale)
            axes.plot(board.ratings[chosen], places[chosen], "o", c=color, ms=size, label=label)
    if scale.even is not None:
        axes.axvline(scale.even, color="gray", linewidth=0.8, linestyle=":")
    for end in np.cumsum(board.group_sizes)[:-1][:_MOST_LABELS]:
        axes.axhline(end - 0.5, color="black", linewidth=0.8)
    ticks, names, points = _ticks(board.agents)
    axes.set_yticks(ticks, names, fontsize=points)
    axes.set(xlabel=scale.rating, ylim=(count - 0.5, -0.5))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, reverse=True)


def _draw_matrix(
    figure: Figure, axes: Axes, matrix: Floats, columns: Sequence[str], scale: _Scale
) -> None:
    middle = 0.5 if scale.even is None else scale.even
    reach = float(np.nanmax(np.abs(matrix - middle))) or 0.5
    image = axes.imshow(matrix, "RdBu", aspect="auto", vmin=middle - reach, vmax=middle + reach)
    image.set_cmap(image.get_cmap().with_extremes(bad="0.6"))
    figure.colorbar(image, ax=axes, label=scale.cell)
    ticks, names, points = _ticks(columns)
    axes.set_xticks(ticks, names, fontsize=points, rotation=90)
    axes.set_yticks([])
    axes.grid(False)
    if max(matrix.shape) <= _MOST_NUMBERS:
        for i, j in np.argwhere(~np.isnan(matrix)):
            color = "white" if abs(matrix[i, j] - middle) > 0.6 * reach else "black"
            text = f"{matrix[i, j]:.3g}" if scale.even == 0 else f"{matrix[i, j]:.2f}"
            axes.text(j, i, text, ha="center", va="center", color=color, fontsize=8)
