"""A seller's regret against her cost."""

from __future__ import annotations

from collections.abc import Mapping

from matplotlib.figure import Figure

from hannan.base.arrays import Floats
from hannan.plots.figures import Destination, panels


def regret_by_cost(
    curve: Mapping[str, Floats], best_cost: float, level: str, path: Destination
) -> Figure:
    """`curve` has each `cost` with its `regret`, and the `low` and `high` ends of the interval."""
    with panels("A seller's regret at each cost", 1, path) as (figure, (panel,)):
        costs, regrets = curve["cost"], curve["regret"]
        band = {"color": "C0", "alpha": 0.2, "label": f"{level} interval"}
        panel.plot(costs, regrets, label="estimate")
        if len(costs) == 1:
            panel.vlines(costs, curve["low"], curve["high"], linewidth=12, **band)
        else:
            panel.fill_between(costs, curve["low"], curve["high"], linewidth=0, **band)
        panel.plot(best_cost, regrets.min(), "o", color="C1", label=f"least, at {best_cost:.4g}")
        panel.set(xlabel="cost per unit", ylabel="swap regret per round", ylim=(0, None))
        panel.legend()
    return figure
