"""The losses that forecasts are judged by."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.packs import Pack, if_below, larger, logarithm, smaller

NAMES = ("square", "absolute", "percentage", "pinball", "log")
SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, LOG, OWN = range(6)
_SUREST = 1e-15  # log loss reads 0 and 1 as this far from certain

OwnLoss = Callable[[float, float], float]
LossLike = str | OwnLoss | tuple[OwnLoss, OwnLoss | None]


@inline
def _probability(forecast: Pack) -> Pack:
    return smaller(1.0 - _SUREST, larger(_SUREST, forecast))


@inline
def slope_at(kind: int, level: float, forecast: Pack, outcome: float) -> Pack:
    """A named loss's derivative in the forecast. Only the pinball loss uses the `level`."""
    error = forecast - outcome
    if kind == SQUARE:
        return 2.0 * error
    if kind == PINBALL:
        return if_below(0.0, error, 1.0 - level, -level)
    if kind == LOG:
        p = _probability(forecast)
        return (p - outcome) / (p * (1.0 - p))
    size = 1.0 / abs(outcome) if kind == PERCENTAGE else 1.0
    return if_below(0.0, error, size, if_below(error, 0.0, -size, 0.0))


@inline
def loss_at(kind: int, level: float, forecast: Pack, outcome: float) -> Pack:
    """A named loss, of one forecast or a pack of them. It is NaN where they are."""
    error = forecast - outcome
    if kind == SQUARE:
        return error * error
    if kind == LOG:
        p = _probability(forecast)
        return (outcome - 1.0) * logarithm(1.0 - p) - outcome * logarithm(p)
    return slope_at(kind, level, forecast, outcome) * error


@compiled
def _fill(out: Floats, kind: int, levels: Floats, x: Floats, y: Floats, slope: bool) -> None:
    for t in range(len(y)):
        for j in range(len(levels)):
            for k in range(x.shape[2]):
                if slope:
                    out[t, j, k] = slope_at(kind, levels[j], x[t, j, k], y[t])
                else:
                    out[t, j, k] = loss_at(kind, levels[j], x[t, j, k], y[t])


class Refusal(NamedTuple):
    """Which values cannot be taken, and why."""

    where: Bools
    reason: str


class Loss:
    """A named loss, or a user's `loss(forecast, outcome)` with an optional derivative.

    Attributes:
        given: The loss as the user gave it.
        levels: The level of each quantile that a round forecasts. A point forecast has one.
    """

    def __init__(
        self,
        loss: LossLike | None = None,
        quantile: float | None = None,
        levels: Floats | None = None,
    ) -> None:
        if loss is None:
            loss = "square" if levels is None else "pinball"
        self.given = loss
        pair = (loss, None) if callable(loss) else loss
        if isinstance(pair, tuple | list) and len(pair) == 2 and callable(pair[0]):
            self.kind = OWN
            self.name: str = getattr(pair[0], "__name__", "own")
            self._value, self._slope = pair
        else:
            self.name = inputs.choice("loss", loss, NAMES)
            self.kind = NAMES.index(self.name)
        if quantile is not None and self.kind != PINBALL:
            raise InputError("quantile goes with loss='pinball' only")
        if levels is None:
            level = inputs.real("quantile", 0.5 if quantile is None else quantile, above=0, below=1)
            levels = np.array([level])
        elif self.kind != PINBALL or quantile is not None:
            raise InputError("each level has its own pinball loss: give no loss or quantile")
        self.levels = levels

    def __call__(self, forecasts: Floats, y: Floats, slope: bool = False) -> Floats:
        """The loss or its derivative, for (rounds, ...) forecasts. It is NaN where either is."""
        x = np.require(forecasts, float, ["C", "W"]).reshape(len(y), len(self.levels), -1)
        out = np.full(x.shape, np.nan)
        if self.kind == OWN:
            outcomes = np.broadcast_to(y[:, None, None], x.shape)
            known = ~np.isnan(x + outcomes)
            pairs = zip(x[known].tolist(), outcomes[known].tolist(), strict=True)
            out[known] = [self.own(forecast, outcome, slope) for forecast, outcome in pairs]
        else:
            _fill(out, self.kind, self.levels, x, np.array(y), slope)
        return out.reshape(forecasts.shape)

    def own(self, forecast: float, outcome: float, slope: bool) -> float:
        """The user's loss, or its derivative."""
        function = self._slope if slope else self._value
        if function is None:
            step = 1e-6 * (abs(forecast - outcome) + 1e-3 * abs(forecast))
            if step == 0:
                step = 1e-9
            above = self.own(forecast + step, outcome, False)
            below = self.own(forecast - step, outcome, False)
            return (above - below) / (2 * step)
        at = forecast, outcome
        try:
            value = function(*at)
        except (ArithmeticError, ValueError, TypeError) as error:
            raise InputError(f"the loss failed at {at}: {error!r}") from error
        return float(inputs.returned("the loss", value, 1, at)[0])

    @property
    def takes_any_number(self) -> bool:
        return self.kind not in (LOG, PERCENTAGE)

    def refusal(self, values: Floats, outcomes: bool) -> Refusal | None:
        """The forecasts, or the outcomes, that this loss cannot take."""
        if self.kind == LOG:
            return Refusal((values < 0) | (values > 1), "is no probability, as log loss needs")
        if self.kind == PERCENTAGE and outcomes:
            tiny = np.abs(values) < 1e-100
            return Refusal(tiny, "cannot be divided by, as percentage loss needs")
        return None
