"""Combining 50 experts over 100,000 rounds, and a forecast hub's 1.5 million rows."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks.accuracy import HUB
from benchmarks.timing import Row, best, once, side_by_side

KEYS = ["location", "horizon", "target_end_date", "level"]


def numpy_ml_poly(x, y):
    sums, squares, largest = np.zeros(x.shape[1]), np.zeros(x.shape[1]), 1e-300
    predictions, weights = np.empty(len(y)), np.empty(x.shape)
    for t, row in enumerate(x):
        present = ~np.isnan(row)
        own = np.maximum(sums, 0) / (largest + squares) * present
        total = own.sum()
        weights[t] = own / total if total else present / present.sum()
        forecast = predictions[t] = weights[t] @ np.where(present, row, 0)
        regrets = np.where(present, 2 * (forecast - y[t]) * (forecast - row), 0)
        energy = regrets * regrets
        sums += regrets
        squares += energy
        largest = max(largest, energy.max())


def one_series():
    rng = np.random.default_rng(0)
    y = rng.normal(size=100_000).cumsum()
    x = y[:, None] + rng.normal(size=(100_000, 50)) * rng.uniform(1, 3, 50)
    theirs = best(lambda: numpy_ml_poly(x, y))
    rules = ("ML-Poly", hn.MLPoly(), 30), ("BOA", hn.BOA(), None), ("Default rule", None, 3)
    for name, rule, target in rules:
        ours = best(lambda rule=rule: hn.aggregate(x, y, rule))
        yield Row(f"{name}, 100,000 x 50", ours, "NumPy ML-Poly", theirs, target)
    yield Row("The same with its summary", best(lambda: repr(hn.aggregate(x, y))))
    for name, rule, history in ("ML-Poly", "ml-poly", 10), ("default rule", None, 100_000):
        live = hn.Aggregator(50, rule)
        live.update(x[:history], y[:history])
        ours, theirs = side_by_side(
            lambda live=live: list(map(live.update, x[:2000], y[:2000])),
            lambda: numpy_ml_poly(x[:2000], y[:2000]),
        )
        job = f"`Aggregator.update`, {name}, after {history:,} rounds"
        yield Row(job, ours / 2000, "NumPy ML-Poly", theirs / 2000, 2)


def combine(table):
    return hn.aggregate(table, "y", levels="level", **HUB).predictions


def series_by_series(table):
    for (_, horizon, _), rows in table.groupby(["location", "horizon", "level"]):
        x = rows.pivot(index="target_end_date", columns="model", values="value")
        y = rows.groupby("target_end_date").y.first()
        hn.aggregate(x, y, loss="pinball", quantile=rows.level.iloc[0], delay=horizon)


def daily_update(state, week):
    job = hn.load(state)
    job.update(week)
    job.save(state.with_suffix(".next"))


def hub(path):
    table = pd.read_parquet(path)
    ours, theirs = side_by_side(
        lambda: combine(table), lambda: table.pivot(index=KEYS, columns="model", values="value"), 3
    )
    yield Row("FluSight, 1.5 million rows", ours, "pandas, only to pivot", theirs, 0.5)
    loop = once(lambda: series_by_series(table))
    yield Row("The same", ours, "a loop over series and levels", loop, 10)
    with tempfile.TemporaryDirectory() as folder:
        state, job = Path(folder, "state"), hn.DailyJob()
        last = table.reference_date == table.reference_date.max()
        job.update(table[~last], "y", levels="level", **HUB)
        job.save(state)
        week = table[last]
        daily, batch = side_by_side(lambda: daily_update(state, week), lambda: combine(path), 3)
    yield Row("Its last week, from a saved job", daily, "the batch, from its file", batch, 1)
    copies = [table.assign(location=table.location + f"-{i}") for i in range(10)]
    tenfold = pd.concat(copies, ignore_index=True)
    larger = min(once(lambda: combine(tenfold)) for _ in range(2))
    yield Row("Ten times its series", larger, "ten times the above", 10 * ours)


def rows():
    yield from one_series()
    if os.environ.get("HANNAN_CORPUS"):
        yield from hub(Path(os.environ["HANNAN_CORPUS"], "panels/flusight.parquet"))
