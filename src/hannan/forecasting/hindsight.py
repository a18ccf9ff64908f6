"""Other ways to forecast the same rounds, to judge the combined forecasts by."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Printable, Report, number
from hannan.forecasting import oracles
from hannan.forecasting.combining import Combined
from hannan.forecasting.forecasts import Forecasts, Result
from hannan.forecasting.medians import median_weights
from hannan.numerics.compiler import compiled
from hannan.numerics.memory import aligned, part, row_of
from hannan.numerics.vectors import copy, padded

KINDS = ("average", "median", "expert", "convex", "switching")
_SWITCHES_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Oracle(Printable):
    """A way to forecast: a plain one, or the best of its kind in hindsight.

    Attributes:
        loss: Its mean loss.
        rmse: Its root mean squared error.
        coverage: With levels, the share of outcomes within each central interval.
        by_level: Its forecasts as a (T, L) array.
    """

    name: str
    loss: float
    rmse: float
    coverage: dict[float, float]
    by_level: Floats
    _weights: Floats
    _data: Forecasts

    @cached_property
    def predictions(self) -> Result:
        """Shaped as the fit's."""
        return self._data.as_predictions(self.by_level)

    @cached_property
    def weights(self) -> Result:
        """(K,); or shaped as the fit's, for the median and for a sequence of experts."""
        return self._weights if self._weights.ndim == 1 else self._data.as_weights(self._weights)

    @property
    def wis(self) -> float | None:
        """With levels, the weighted interval score."""
        return None if self._data.levels is None else 2 * self.loss

    def _report(self) -> Report:
        return [f"{self.name}: mean loss {number(self.loss, 6)}, RMSE {number(self.rmse, 6)}."]


@compiled
def _fill_medians(medians: Floats, weights: Floats, x: Floats, room: Floats) -> None:
    n = x.shape[1]
    row, middle = part(room, 0, n), part(room, padded(n), n)
    spare = part(room, 2 * padded(n), n)
    for cell in range(len(x)):
        if not math.isnan(medians[cell]):
            copy(row, row_of(x, cell))
            medians[cell] = median_weights(middle, row, spare)
            copy(row_of(weights, cell), middle)


class Hindsight:
    """The oracles of some combined forecasts."""

    def __init__(self, combined: Combined) -> None:
        self._combined = combined
        self._x = combined.data.by_level
        self._names = combined.data.experts or ()

    @cached_property
    def _average(self) -> Floats:
        return oracles.average(self._x)

    @cached_property
    def _filled(self) -> Floats:
        """An absent expert counts as the plain average of those present."""
        return np.where(np.isnan(self._x), self._average[:, :, None], self._x)

    @property
    def is_one_sequence(self) -> bool:
        return self._combined.data.levels is None and not self._combined.timing.series[-1]

    @cached_property
    def rivals(self) -> dict[str, Oracle]:
        """Those that a summary shows, by kind."""
        scored = int(self._combined.scored.sum())
        if not scored:
            return {}
        rivals = {kind: self.oracle(kind) for kind in ("average", "median", "expert")}
        if self.is_one_sequence:
            rivals["convex"] = self.oracle("convex")
            if scored >= 10:
                rivals["switching"] = self.oracle("switching", min(_SWITCHES_SHOWN, scored // 10))
        return rivals

    def oracle(self, kind: str, switches: int | None = None) -> Oracle:
        kind = inputs.choice("oracle", kind, KINDS)
        if (kind == "switching") != (switches is not None):
            raise InputError("switches goes with oracle('switching', switches=m), and only there")
        if not self._combined.scored.any():
            raise InputError("no round has both an outcome and an expert, so nothing is best")
        experts = len(self._names)
        if kind == "average":
            return self._scored("plain average", self._average, np.full(experts, 1 / experts))
        if kind == "median":
            return self._median()
        if kind == "expert":
            return self._best_expert()
        if kind == "convex":
            return self._best_mixture()
        return self._best_sequence(inputs.count("switches", switches, least=0))

    def _scored(self, name: str, predictions: Floats, weights: Floats) -> Oracle:
        combined = self._combined
        loss, rmse = combined.scores(predictions)
        coverage = combined.coverage(predictions)
        return Oracle(name, loss, rmse, coverage, predictions, weights, combined.data)

    def _median(self) -> Oracle:
        experts = len(self._names)
        medians = self._combined.predictions.copy()  # NaN where no one is present
        weights = np.zeros(self._x.shape)
        cells = weights.reshape(-1, experts), self._x.reshape(-1, experts)
        _fill_medians(medians.ravel(), *cells, aligned(3 * padded(experts)))
        return self._scored("median", medians, weights)

    @cached_property
    def _losses(self) -> Floats:
        """(scored cells, K)."""
        combined = self._combined
        return oracles.expert_losses(self._filled, combined.data.y, combined.method.loss)[
            combined.scored
        ]

    def _best_expert(self) -> Oracle:
        best = int(self._losses.sum(axis=0).argmin())
        weights = np.zeros(len(self._names))
        weights[best] = 1.0
        return self._scored(f"best expert: {self._names[best]}", self._filled[:, :, best], weights)

    def _best_mixture(self) -> Oracle:
        combined, loss = self._combined, self._combined.method.loss
        rounds, levels = np.nonzero(combined.scored)
        x, y = self._filled[rounds, levels], combined.data.y[rounds]
        weights = oracles.best_mixture(x, y, loss, loss.levels[levels])
        return self._scored("best fixed mixture", self._filled @ weights, weights)

    def _best_sequence(self, switches: int) -> Oracle:
        if not self.is_one_sequence:
            raise InputError("a sequence of experts is for one series of point forecasts")
        path = oracles.best_sequence(self._losses, switches)
        followed = path[np.maximum(np.cumsum(self._combined.scored) - 1, 0)]
        rounds, weights = np.arange(len(followed)), np.zeros(self._x.shape)
        weights[rounds, 0, followed] = 1.0
        name = f"best with {switches:,} switches"
        return self._scored(name, self._filled[rounds, :, followed], weights)
