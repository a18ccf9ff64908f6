"""The losses that forecasts are judged by."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.numerics.compiler import compiled, inline

NAMES = ("square", "absolute", "percentage", "pinball", "log")
SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, LOG, OWN = range(6)
_SUREST = 1e-15  # log loss reads 0 and 1 as this far from certain


@inline
def loss_at(kind: int, quantile: float, forecast: float, outcome: float, slope: bool) -> float:
    """The loss, or its derivative in the forecast."""
    error = forecast - outcome
    if kind == SQUARE:
        return 2.0 * error if slope else error * error
    if kind == LOG:
        p = min(max(forecast, _SUREST), 1.0 - _SUREST)
        if slope:
            return (p - outcome) / (p * (1.0 - p))
        return -outcome * math.log(p) - (1.0 - outcome) * math.log1p(-p)
    rate = 1.0 * (error > 0.0) - 1.0 * (error < 0.0)
    if kind == PERCENTAGE:
        rate /= abs(outcome)
    elif kind == PINBALL:
        rate = 1.0 - quantile if error > 0.0 else -quantile
    return rate if slope else rate * error


@compiled
def _fill(
    out: Floats, kind: int, quantile: float, forecasts: Floats, y: Floats, slope: bool
) -> None:
    for i in range(len(out)):
        out[i] = loss_at(kind, quantile, forecasts[i], y[i], slope)


class Loss:
    """A named loss, or a user's `loss(forecast, outcome)` with an optional derivative."""

    def __init__(self, loss: Any, quantile: float | None = None) -> None:
        self.given, own = loss, (loss, None) if callable(loss) else loss
        if isinstance(own, tuple | list) and len(own) == 2 and callable(own[0]):
            self.kind, self.name = OWN, getattr(own[0], "__name__", "own")
            self._value: Callable[[float, float], float] = own[0]
            self._slope: Any = own[1]
        else:
            self.name = inputs.choice("loss", loss, NAMES)
            self.kind = NAMES.index(self.name)
        if quantile is not None and self.kind != PINBALL:
            raise InputError("quantile goes with loss='pinball' only")
        self.quantile = inputs.real(
            "quantile", 0.5 if quantile is None else quantile, above=0, below=1
        )

    def __call__(self, forecasts: Floats, y: Floats, slope: bool = False) -> Floats:
        """The loss, or its derivative, for each row. Rows with a NaN get NaN."""
        out, known = np.full(len(y), np.nan), ~np.isnan(forecasts + y)
        if self.kind == OWN:
            pairs = zip(forecasts[known].tolist(), y[known].tolist(), strict=True)
            out[known] = [self.own(*pair, slope) for pair in pairs]
        else:
            _fill(out, self.kind, self.quantile, np.array(forecasts), np.array(y), slope)
        return np.where(known, out, np.nan)

    def own(self, forecast: float, outcome: float, slope: bool) -> float:
        if slope and self._slope is None:
            step = 1e-6 * (abs(forecast - outcome) + 1e-3 * abs(forecast)) or 1e-9
            ends = (self.own(forecast + side * step, outcome, False) for side in (1, -1))
            return (next(ends) - next(ends)) / (2 * step)
        at = forecast, outcome
        try:
            value = (self._slope if slope else self._value)(*at)
        except (ArithmeticError, ValueError, TypeError) as error:
            raise InputError(f"the loss failed at {at}: {error!r}") from error
        return float(inputs.returned("the loss", value, 1, at)[0])

    def refusal(self, values: Floats, outcomes: bool) -> tuple[Any, str] | None:
        """Which values this loss cannot take, and why."""
        if self.kind == LOG:
            return (values < 0) | (values > 1), "is no probability, as log loss needs"
        if self.kind == PERCENTAGE and outcomes:
            return np.abs(values) < 1e-100, "cannot be divided by, as percentage loss needs"
        return None
