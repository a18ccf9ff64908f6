"""Online conformal intervals around point forecasts.

The half-width is a factor times the series' recent mean error. The factor's logarithm rises by
rate x coverage after a miss, and falls by rate x (1 - coverage) after a hit. So at a steady rate,
the share of misses is off by the net change of that logarithm over rate x rounds, on any data.
This is the quantile tracking of Angelopoulos, Candès and Tibshirani (2023), on scaled errors.
"""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.forecasting.combining import Combined
from hannan.forecasting.memory import Records
from hannan.forecasting.schedule import ACTION, FORECAST, ROUND, WAIT, schedule
from hannan.numerics.compiler import compiled

_TRACKER = np.dtype([("errors", float), ("rounds", float), ("log_factor", float)])
_KEEP = 0.95  # of the past errors, with each new one
_RATE = 0.15
_LOG_FACTOR_RANGE = 12.0  # so that a long run of exact forecasts is soon forgotten


@compiled
def _track(
    widths: Floats, trackers: Records, events: Ints, series: Ints, errors: Floats, coverage: float
) -> None:
    for event in range(len(events)):
        t = events[event, ROUND]
        tracker = trackers[series[t]]
        rounds = tracker["rounds"]
        if events[event, ACTION] == FORECAST:
            if rounds > 0.0:
                caution = 1.0 + 2.0 / rounds**2  # a mean of few errors may be far too low
                widths[t] = caution * math.exp(tracker["log_factor"]) * tracker["errors"] / rounds
        elif not math.isnan(errors[t]):
            missed = errors[t] > widths[t]
            step = _RATE * (missed - (1.0 - coverage)) / math.sqrt(1.0 + events[event, WAIT])
            moved = tracker["log_factor"] + step
            tracker["log_factor"] = min(max(moved, -_LOG_FACTOR_RANGE), _LOG_FACTOR_RANGE)
            tracker["errors"] = _KEEP * tracker["errors"] + errors[t]
            tracker["rounds"] = _KEEP * rounds + 1.0


def interval(combined: Combined, coverage: float) -> tuple[Floats, Floats]:
    """Each round's low and high end. They are infinite until its series has an outcome."""
    if combined.data.levels is not None:
        return _between_levels(combined, combined.data.levels, coverage)
    forecasts, series = combined.predictions[:, 0], combined.timing.series
    trackers = np.zeros(series[-1] + 1, _TRACKER)
    # The factor starts where it would be for normal errors.
    normal_factor = -NormalDist().inv_cdf((1 - coverage) / 2) * math.sqrt(math.pi / 2)
    trackers["log_factor"] = math.log(max(normal_factor, 1e-9))
    widths = np.full(len(forecasts), np.inf)
    events = schedule(combined.timing, sharing=False).events
    _track(widths, trackers, events, series, np.abs(forecasts - combined.data.y), coverage)
    return forecasts - widths, forecasts + widths


def _between_levels(combined: Combined, levels: Floats, coverage: float) -> tuple[Floats, Floats]:
    ends = []
    for level in (1 - coverage) / 2, (1 + coverage) / 2:
        nearest = int(np.abs(levels - level).argmin())
        if abs(levels[nearest] - level) > 1e-9:
            offered = ", ".join(f"{x:g}" for x in combined.coverage(combined.predictions))
            raise InputError(
                f"the forecasts have no level {level:g}: the intervals between their levels are "
                f"{offered or 'none'}"
            )
        ends.append(combined.predictions[:, nearest])
    return ends[0], ends[1]
