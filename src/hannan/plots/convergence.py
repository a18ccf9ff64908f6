"""Regrets and gaps over time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hannan.base.arrays import Floats, Ints
from hannan.plots.figures import Destination, literal, panels


class Curve(NamedTuple):
    """(runs, marks) values, and their bound if there is one."""

    label: str
    values: Floats
    bound: Floats | None = None


def draw_curves(axes: Axes, rounds: Ints, curves: Sequence[Curve]) -> None:
    """Medians, with bands over the middle 80% of runs, on logarithmic axes."""
    bands = [np.quantile(curve.values, [0.1, 0.5, 0.9], axis=0) for curve in curves]
    bounded = False
    for curve, (low, median, high) in zip(curves, bands, strict=True):
        marker = "o" if np.isfinite(median).sum() == 1 else None
        (line,) = axes.plot(rounds, median, label=literal(curve.label), marker=marker)
        axes.fill_between(rounds, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
        if curve.bound is not None and np.isfinite(curve.bound).any():
            axes.plot(rounds, np.median(curve.bound, axis=0), "--", color=line.get_color(), lw=1)
            bounded = True
    if bounded:
        axes.plot([], [], "--", color="gray", lw=1, label="proven bound")
    _scale_to(axes, np.nan_to_num([median for _, median, _ in bands]))
    axes.set(xscale="log", xlabel="round")
    axes.legend(fontsize="small")


def _scale_to(axes: Axes, medians: Floats) -> None:
    """A logarithmic axis that shows them all, rounding errors apart."""
    sizes = np.abs(medians[np.abs(medians) > 1e-12 * np.abs(medians).max()])
    if sizes.size and medians.min() > 0:
        axes.set_yscale("log")
        axes.set_ylim(bottom=sizes.min() / 3)
    elif sizes.size:  # zero and negative values need an axis that is linear near zero
        linear = 10 ** np.floor(np.log10(np.quantile(sizes, 0.05)))
        axes.set_yscale("symlog", linthresh=linear, linscale=0.5)
        axes.set_ylim(bottom=min(2 * medians.min(), -linear / 4))


def convergence(
    title: str,
    rounds: Ints,
    regrets: Sequence[Curve],
    gaps: Sequence[Curve],
    path: Destination,
    burn_in: int = 0,
) -> Figure:
    by_panel = {"regret per round": regrets}
    if gaps:
        by_panel["equilibrium gap"] = gaps
    runs = len(regrets[0].values)
    with panels(title, len(by_panel), path) as (figure, axes):
        for panel, (name, curves) in zip(axes, by_panel.items(), strict=True):
            draw_curves(panel, rounds, curves)
            panel.set_ylabel(name)
            if burn_in:
                panel.set_xlabel(f"round after the first {burn_in:,}")
        if runs > 1:
            figure.supxlabel(f"Median and middle 80% of {runs:,} runs", fontsize="small")
    return figure
