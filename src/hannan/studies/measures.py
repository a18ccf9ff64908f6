"""The names of a study's results, and their means over runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hannan.base.arrays import Floats

_KINDS = "external", "internal", "swap"
CONCEPTS = "coarse", "correlated", "nash"
REGRETS = [f"{kind}_regret" for kind in _KINDS]
BOUNDS = [f"{kind}_bound" for kind in _KINDS]
GAPS = [f"{concept}_gap" for concept in CONCEPTS]

# The columns of the results that every study has, apart from versions.
LABELS = ["game", "learners", "feedback", "player", "learner"]
COUNTS = ["rounds", "seed", "run", "round"]
FIGURES = ["payoff", *REGRETS, *GAPS, *BOUNDS, "locked_at", "scored_rounds", "mean_action"]

MEASURES = ["welfare", *REGRETS, *GAPS, "mean_action", "locked", "locked_at"]


class Interval(NamedTuple):
    """A measure's mean over the runs that have it, with its 95% interval."""

    runs: int
    mean: float
    low: float
    high: float


def measured(
    rows: pa.Table, runs: int, players: int, statistics: Sequence[str], may_lock: bool
) -> dict[str, Floats]:
    """Each measure of a cell's runs at the last round. It is NaN for a run that lacks it."""
    present = set(rows.column_names)

    def at_end(name: str) -> Floats:
        if name not in present:
            return np.full((runs, players), np.nan)
        return rows[name].to_numpy().reshape(runs, -1, players)[:, -1]

    found = {"welfare": at_end("payoff").sum(axis=1)}
    for name in REGRETS:
        found[name] = (at_end(name) / at_end("scored_rounds")).max(axis=1)
    for name in GAPS:
        found[name] = at_end(name).max(axis=1)
    found["mean_action"] = _mean_over_players(at_end("mean_action"))
    if may_lock:
        locked_at = at_end("locked_at")[:, 0]
        found |= {"locked": 1.0 - np.isnan(locked_at), "locked_at": locked_at}
    return found | {name: _mean_over_players(at_end(name)) for name in statistics}


def _mean_over_players(values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.nansum(values, axis=1) / (~np.isnan(values)).sum(axis=1)


class Moments:
    """Running sums of one measure over runs. They start from its first value, to keep digits."""

    def __init__(self) -> None:
        self.runs = 0
        self._first = self._sum = self._squares = np.float64(0)

    def add(self, values: Floats) -> None:
        known = values[~np.isnan(values)]
        if not len(known):
            return
        if self.runs == 0 and np.isfinite(known[0]):
            self._first = np.float64(known[0])
        self.runs += len(known)
        with np.errstate(all="ignore"):
            offsets = known - self._first
            self._sum += offsets.sum()
            self._squares += np.square(offsets).sum()

    def interval(self) -> Interval:
        """Student's interval."""
        from scipy.special import stdtrit

        runs = self.runs
        with np.errstate(all="ignore"):
            mean = float(self._first + self._sum / runs)
            variance = np.maximum(self._squares - self._sum**2 / runs, 0) / (runs - 1)
            margin = float(stdtrit(runs - 1, 0.975) * np.sqrt(variance / runs))
        return Interval(runs, mean, mean - margin, mean + margin)
