"""The default rule on real data: `python -m benchmarks.accuracy FOLDER`, the tests' corpus.

In sorted order, every other series, station or location was used to choose the rule. The others
were held out, and each half is combined by itself.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks.timing import geometric_mean

HALVES = "chosen on", "held out"
TIMING = {"epf_np": {"block": 24}, "boe_cpi": {"delay": 1}}
HUB = {
    "time": "target_end_date",
    "by": ["location", "horizon"],
    "long": ("model", "value"),
    "delay": "horizon",
}


def errors(table, options):
    """Each series' RMSE: of the default rule, ML-Poly, the mean and the median."""
    fit = hn.aggregate(table, "y", **options)
    rivals = hn.aggregate(table, "y", "ml-poly", **options), *map(fit.oracle, ("average", "median"))
    rounds = fit.to_frame()
    made = pd.DataFrame(np.transpose([one.predictions for one in (fit, *rivals)]))
    series = [rounds[name] for name in options.get("by", [])] or np.zeros(len(rounds))
    return (made.sub(rounds.y, axis=0) ** 2).groupby(series).mean().to_numpy().T ** 0.5


def show(name, half, table, options):
    ours, ml_poly, mean, median = errors(table, options)
    ratios = [geometric_mean(ours / rival) for rival in (ml_poly, mean, median)]
    ratios.append(max(ours / np.minimum(mean, median)))
    print(f"| {name} | {half} | {len(ours)} |", " | ".join(f"{x:.3f}" for x in ratios), "|")
    return ratios[0]


def halves(table, column):
    names = sorted(table[column].unique())
    return [(half, table[table[column].isin(names[i::2])]) for i, half in enumerate(HALVES)]


def main(folder):
    print("| Source | Half | Series | Over ML-Poly | Over the mean | Over the median | Worst |")
    print("|---|---|--:|--:|--:|--:|--:|")
    paths = [path for path in sorted(folder.glob("forecasts/*.csv")) if path.stem != "opera_rmse"]
    for i, half in enumerate(HALVES):
        ratios = [show(path.stem, half, path, TIMING.get(path.stem, {})) for path in paths[i::2]]
        print(f"| geometric mean | {half} | {len(ratios)} | {geometric_mean(ratios):.3f} | | | |")
    weather = pd.read_csv(folder / "panels/weather_stations.csv", dtype={"unique_id": str})
    for half, table in halves(weather, "unique_id"):
        show("weather", half, table, {"time": "ds", "by": ["unique_id"], "delay": 1})
    hubs = {
        name: pd.read_parquet(folder / f"panels/{name}.parquet") for name in ("flusight", "rsv")
    }
    for name, hub in hubs.items():
        for half, table in halves(hub, "location"):
            show(f"{name}, level 0.5", half, table[table.level == 0.5], HUB)
    print("\n| Hub | Half | Interval score over the median's | In the 50% band | In the 95% band |")
    print("|---|---|--:|--:|--:|")
    for name, hub in hubs.items():
        for half, table in halves(hub, "location"):
            fit = hn.aggregate(table, "y", levels="level", **HUB)
            ratio, held = fit.wis / fit.oracle("median").wis, fit.coverage
            print(f"| {name} | {half} | {ratio:.3f} | {held[0.5]:.0%} | {held[0.95]:.0%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
