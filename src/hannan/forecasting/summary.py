"""What combined forecasts print."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import brief
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.forecasting.combining import Combined
from hannan.forecasting.hindsight import Oracle
from hannan.forecasting.losses import SQUARE
from hannan.formats.headers import names_rounds

_MOST_EXPERTS = 5
_MOST_INTERVALS = 3
_MOST_LEVELS = 5


def summary(combined: Combined, rivals: Iterable[Oracle]) -> Report:
    report: Report = [_heading(combined), _scores(combined, rivals), _latest_weights(combined)]
    ahead = _rounds_ahead(combined)
    if len(ahead):
        report.append(_forecasts(combined, ahead))
    return report


def _heading(combined: Combined) -> str:
    data = combined.data
    size = f"{counted(len(data.experts or ()), 'expert')} over {counted(len(data.y), 'round')}"
    if data.series is not None:
        size += f" of {data.series[-1] + 1:,} series"
    if data.levels is not None:
        size += f", at {counted(len(data.levels), 'level')}"
    heading = f"{size}, {combined.scored.any(axis=1).sum():,} of them scored."
    # A column such as "day" could have been an expert, so the user is told what became of it.
    doubtful = [brief(column.name) for column in data.time if not names_rounds(column.name)]
    return f"{heading} The time is in {' and '.join(doubtful)}." if doubtful else heading


def _spaced(count: int, most: int) -> list[int]:
    """At most so many indices, evenly from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _scores(combined: Combined, rivals: Iterable[Oracle]) -> Table:
    loss, coverage = combined.method.loss, list(combined.coverage(combined.predictions))
    intervals = [coverage[i] for i in _spaced(len(coverage), _MOST_INTERVALS)]

    def figures(predictions: Floats) -> dict[str, str]:
        scores = combined.scores(predictions)
        if combined.data.levels is not None:
            held = combined.coverage(predictions)
            shares = {f"in {100 * x:g}% band": f"{number(100 * held[x], 3)}%" for x in intervals}
            return {"weighted interval score": number(2 * scores.loss, 6), **shares}
        if loss.kind == SQUARE:  # the RMSE says it all
            return {"RMSE": number(scores.rmse, 6)}
        return {f"mean {loss.name} loss": number(scores.loss, 6), "RMSE": number(scores.rmse, 6)}

    own = figures(combined.predictions)
    rows = [[combined.method.name, *own.values()]]
    rows += [[rival.name, *figures(rival.by_level).values()] for rival in rivals]
    return Table(["forecast", *own], rows)


def _last_rounds(combined: Combined) -> Ints:
    return np.cumsum(np.bincount(combined.timing.series)) - 1


def _latest_weights(combined: Combined) -> Table:
    """Those of each series' last round, averaged over the series and the levels."""
    latest = combined.weights[_last_rounds(combined)].sum(axis=(0, 1))
    weighted = int(np.count_nonzero(latest))
    heaviest = np.argsort(-latest, kind="stable")[: min(_MOST_EXPERTS, weighted)]
    names = combined.data.experts or ()
    rows = [[str(names[k]), number(latest[k] / latest.sum(), 3)] for k in heaviest]
    return Table(["expert", "latest weight"], rows, total=weighted)


def _rounds_ahead(combined: Combined) -> Ints:
    """Those after the last known outcome of their series."""
    y, series = combined.data.y, combined.timing.series
    known_so_far = np.cumsum(~np.isnan(y))
    none_later = known_so_far == known_so_far[_last_rounds(combined)][series]
    return np.flatnonzero(np.isnan(y) & none_later)


def _forecasts(combined: Combined, rounds: Ints) -> Table:
    data, shown, header = combined.data, [0], ["forecast"]
    if data.levels is not None:
        shown = _spaced(len(data.levels), _MOST_LEVELS)
        header = [f"{data.levels[j]:g}" for j in shown]
    rows = [
        [data.round_name(t), *(number(combined.predictions[t, j], 6) for j in shown)]
        for t in rounds[:MOST_ROWS].tolist()
    ]
    return Table(["no outcome yet", *header], rows, total=len(rounds))
