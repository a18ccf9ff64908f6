"""Strategies over time, and on a simplex."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hannan.base.arrays import Floats, Ints
from hannan.plots.figures import Destination, literal, panels

MOST_PLAYERS = 6
MOST_ROUNDS = 2000  # more than a figure can show apart
_MOST_PANELS = 3  # of probabilities
_MOST_LINES = 8
_PLAYER_COLORS = "black", "crimson", "darkcyan", "darkgoldenrod", "indigo", "gray"  # no action's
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
    count = len(others) + min(1, len(numeric)) + min(1, len(threes))
    with panels(title, count, path) as (figure, axes):
        free = iter(axes)
        if numeric:
            _draw_means(next(free), rounds, numeric)
        for mover in others:
            _draw_entries(next(free), rounds, mover)
        if threes:
            _draw_simplex(next(free), threes)
        runs = len(movers[0].strategies)
        if runs > 1:
            stopped = np.isnan(movers[0].strategies).any()
            whose = f"those of {runs:,} runs that still play" if stopped else f"{runs:,} runs"
            figure.supxlabel(f"Mean and middle 80% of {whose}", fontsize="small")
    return figure


def _draw_band(axes: Axes, rounds: Ints, values: Floats, label: str, shade: float = 0.18) -> None:
    """The line is the mean, since the medians of a strategy's probabilities need not add to 1."""
    played = ~np.isnan(values).all(axis=0)  # runs may have stopped
    rounds, values = rounds[played], values[:, played]
    marker = "o" if len(rounds) == 1 else None
    mean = np.nanmean(values, axis=0)
    (line,) = axes.plot(rounds, mean, label=literal(label), marker=marker, linewidth=1.2)
    if len(values) > 1 and len(rounds):
        low, high = np.nanquantile(values, [0.1, 0.9], axis=0)
        axes.fill_between(rounds, low, high, color=line.get_color(), alpha=shade, linewidth=0)


def _finish(axes: Axes, quantity: str) -> None:
    """The legend goes beside the panel, as paths may fill all of it."""
    axes.set(xlabel="round", ylabel=quantity)
    axes.xaxis.set_major_locator(MaxNLocator(nbins=6, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)


def _draw_means(axes: Axes, rounds: Ints, movers: Sequence[Mover]) -> None:
    for mover in movers:
        assert mover.mean is not None
        _draw_band(axes, rounds, mover.mean, mover.name)
    _finish(axes, "mean action" if movers[0].labels else "action")


def _draw_entries(axes: Axes, rounds: Ints, mover: Mover) -> None:
    """A line for each of her likeliest actions, or for each of her first coordinates."""
    entries = np.arange(mover.strategies.shape[-1])
    if mover.labels:
        entries = np.argsort(-np.nansum(mover.strategies, axis=(0, 1)), kind="stable")
    shown = np.sort(entries[:_MOST_LINES])
    shade = 0.2 / len(shown)  # bands may all overlap
    for i in shown:
        label = mover.labels[i] if mover.labels else f"coordinate {i + 1}"
        _draw_band(axes, rounds, mover.strategies[..., i], label, shade)
    axes.set_title(literal(mover.name))
    if mover.labels:
        axes.set_ylim(-0.02, 1.02)
    _finish(axes, "probability" if mover.labels else "action")


def _draw_simplex(axes: Axes, movers: Sequence[Mover]) -> None:
    """The first run's strategies, as points between the three actions."""
    axes.fill(*_CORNERS.T, facecolor="none", edgecolor="gray")
    for mover, color in zip(movers, _PLAYER_COLORS, strict=False):
        points = mover.strategies[0] @ _CORNERS
        points = points[~np.isnan(points[:, 0])]
        axes.plot(*points.T, label=literal(mover.name), color=color, linewidth=0.8, alpha=0.7)
        axes.plot(*points[-1:].T, "o", color=color)
    for i, (x, y) in enumerate(_CORNERS):
        labels = dict.fromkeys(mover.labels[i] for mover in movers if mover.labels)
        outward = 0.04 if y else -0.07
        axes.text(x, y + outward, literal(" / ".join(labels), 24), ha="center")
    axes.set(aspect="equal", xlim=(-0.15, 1.15), ylim=(-0.12, 0.98))
    axes.set_title("First run, ending at the dot")
    axes.set_axis_off()
    axes.legend(fontsize="small", loc="upper left")
