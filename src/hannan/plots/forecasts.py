"""Weights and losses of combined forecasts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from hannan.base.arrays import Floats
from hannan.plots.figures import Destination, literal, panels

_MOST_NAMED, _MOST_POINTS = 7, 400


def weights_and_losses(
    index: Any,
    experts: Sequence[str],
    weights: Floats,
    totals: Mapping[str, Floats],
    loss: str,
    path: Destination,
) -> Figure:
    dated = index is not None and np.asarray(index).dtype.kind == "M"
    times = np.asarray(index) if dated else np.arange(1, len(weights) + 1)
    starts = np.arange(0, len(weights), -(-len(weights) // _MOST_POINTS))
    ends = np.append(starts[1:], len(weights))
    means = np.add.reduceat(weights, starts) / (ends - starts)[:, None]
    order = np.argsort(-means.sum(axis=0), kind="stable")
    named, rest = order[:_MOST_NAMED], order[_MOST_NAMED:]
    layers, labels = list(means.T[named]), [literal(experts[k], 22) for k in named]
    if len(rest):
        layers.append(means[:, rest].sum(axis=1))
        labels.append(f"{len(rest)} more")
    with panels("Combined forecasts", 2, path) as (figure, (left, right)):
        colors = [f"C{k}" for k in range(len(named))] + ["lightgray"]
        left.stackplot(
            times[starts], layers, labels=labels, colors=colors, linewidth=0, step="post"
        )
        left.set(ylabel="weight", ylim=(0, 1), xmargin=0)
        for i, (name, total) in enumerate(totals.items()):
            style = {"color": "black", "linewidth": 2, "zorder": 3} if i == 0 else {"linewidth": 1}
            right.plot(times[ends - 1], total[ends - 1], label=literal(name), **style)
        right.set_ylabel(f"cumulative {literal(loss)} loss")
        for axes, columns in (left, 3), (right, 2):
            axes.legend(
                fontsize="small", ncols=columns, loc="upper center", bbox_to_anchor=(0.5, -0.14)
            )
            if dated:
                axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
            else:
                axes.set_xlabel("round")
    return figure
