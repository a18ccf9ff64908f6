"""Strategies over time, and on a simplex."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hannan.base.arrays import Floats, Ints
from hannan.plots.figures import Destination, literal, panels

MOST_PLAYERS = 6
MOST_ROUNDS = 2000  # more than a figure can show apart
_MOST_PANELS = 3  # of probabilities
_MOST_LINES = 8
_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, 0.75**0.5]])


class Mover(NamedTuple):
    """One player's path.

    Attributes:
        labels: Her actions' labels; None if her strategies are continuous points.
        strategies: (runs, rounds, actions or coordinates).
        mean: (runs, rounds): her mean action, if her actions are numbers such as prices.
    """

    name: str
    labels: Sequence[str] | None
    strategies: Floats
    mean: Floats | None


def strategies_over_time(
    title: str, rounds: Ints, movers: Sequence[Mover], path: Destination
) -> Figure:
    numeric = [mover for mover in movers if mover.mean is not None]
    others = [mover for mover in movers if mover.mean is None][:_MOST_PANELS]
    threes = [mover for mover in movers if mover.labels and len(mover.labels) == 3]
    with panels(title, bool(numeric) + len(others) + bool(threes), path) as (figure, axes):
        free = list(axes)
        if numeric:
            _draw_means(free.pop(0), rounds, numeric)
        for mover in others:
            _draw_entries(free.pop(0), rounds, mover)
        if threes:
            _draw_simplex(free.pop(0), threes)
        runs = len(movers[0].strategies)
        if runs > 1:
            figure.supxlabel(f"Median and middle 80% of {runs:,} runs", fontsize="small")
    return figure


def _draw_band(axes: Axes, rounds: Ints, values: Floats, label: str) -> None:
    played = ~np.isnan(values).all(axis=0)  # runs may have stopped
    low, median, high = np.nanquantile(values[:, played], [0.1, 0.5, 0.9], axis=0)
    marker = "o" if played.sum() == 1 else None
    (line,) = axes.plot(rounds[played], median, label=literal(label), marker=marker, linewidth=1.2)
    axes.fill_between(rounds[played], low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def _draw_means(axes: Axes, rounds: Ints, movers: Sequence[Mover]) -> None:
    for mover in movers:
        assert mover.mean is not None
        _draw_band(axes, rounds, mover.mean, mover.name)
    axes.set(xlabel="round", ylabel="mean action" if movers[0].labels else "action")
    axes.legend(fontsize="small")


def _draw_entries(axes: Axes, rounds: Ints, mover: Mover) -> None:
    """A line for each of her likeliest actions, or for each of her first coordinates."""
    shown = np.arange(mover.strategies.shape[-1])
    if mover.labels:
        shown = np.argsort(-np.nansum(mover.strategies, axis=(0, 1)), kind="stable")
    for i in np.sort(shown[:_MOST_LINES]):
        label = mover.labels[i] if mover.labels else f"coordinate {i + 1}"
        _draw_band(axes, rounds, mover.strategies[..., i], label)
    axes.set(title=literal(mover.name), xlabel="round", ylabel="action")
    if mover.labels:
        axes.set(ylabel="probability", ylim=(-0.02, 1.02))
    axes.legend(fontsize="small", loc="upper right")


def _draw_simplex(axes: Axes, movers: Sequence[Mover]) -> None:
    """The first run's strategies, as points between the three actions."""
    axes.fill(*_CORNERS.T, facecolor="none", edgecolor="gray")
    for mover in movers:
        points = mover.strategies[0] @ _CORNERS
        points = points[~np.isnan(points[:, 0])]
        (line,) = axes.plot(*points.T, label=literal(mover.name), linewidth=0.8, alpha=0.8)
        axes.plot(*points[-1:].T, "o", color=line.get_color())
    for i, (x, y) in enumerate(_CORNERS):
        labels = dict.fromkeys(mover.labels[i] for mover in movers if mover.labels)
        axes.text(x, y + (0.04 if y else -0.07), literal(" / ".join(labels), 24), ha="center")
    axes.set(
        aspect="equal", xlim=(-0.15, 1.15), ylim=(-0.12, 0.98), title="first run, ending at the dot"
    )
    axes.set_axis_off()
    axes.legend(fontsize="small", loc="upper left")
