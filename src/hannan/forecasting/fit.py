"""Combining a whole table of forecasts, and judging the result."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.forecasting import oracles
from hannan.forecasting.aggregator import Aggregator
from hannan.forecasting.data import Forecasts, Names, gathered, is_table, read_forecasts
from hannan.forecasting.losses import SQUARE, Loss
from hannan.forecasting.rules import rule_name
from hannan.forecasting.state import Method
from hannan.formats.frames import Frame
from hannan.formats.sources import Reading

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_RIVALS = ("average", "expert", "convex")


def aggregate(
    forecasts: object,
    y: ArrayLike | str | None = None,
    rule: object = None,
    loss: object = "square",
    delay: int = 0,
    *,
    block: int = 1,
    quantile: float | None = None,
    gradient: bool = True,
    prior: ArrayLike | None = None,
    time: Names = None,
    experts: Names = None,
    ignore: Names = None,
    dates: str | None = None,
    **reading: Unpack[Reading],
) -> Fit:
    """Combine the experts' forecasts round by round, using only outcomes that were known.

    Args:
        forecasts: A (T, K) array, a frame or a file, in raw units. NaN marks an absent expert.
        y: The T outcomes, or the name of their column. NaN marks one that is unknown.

    From `time` on, the arguments are those of `read_forecasts`, and the others are `Aggregator`'s.
    """
    roles = {"time": time, "experts": experts, "ignore": ignore, "dates": dates, **reading}
    given = [name for name, value in roles.items() if value is not None]
    if not isinstance(forecasts, Forecasts) and y is None:
        raise InputError("give the outcomes, or the name of their column, as y")
    if is_table(forecasts) and not isinstance(forecasts, Forecasts):
        forecasts = read_forecasts(
            forecasts, y, time=time, experts=experts, ignore=ignore, dates=dates, **reading
        )
        y = None
    elif given:
        raise InputError(f"{given[0]} is only for a frame or a file")
    data = gathered(forecasts, y, Loss(loss, quantile))
    names = data.experts or data.x.shape[1]
    live = Aggregator(
        names, rule, loss, delay, block=block, quantile=quantile, gradient=gradient, prior=prior
    )
    return Fit(
        data._replace(experts=live.experts),
        live._state.method,
        *live._state.advance(data.x, data.y),
    )


@dataclass(frozen=True, repr=False, eq=False)
class Oracle(Printable):
    """A way to forecast, chosen in hindsight.

    Attributes:
        weights: (K,), or (T, K) for a sequence of experts.
        loss: Its mean loss.
        rmse: Its root mean squared error.
    """

    name: str
    predictions: Floats | Frame
    weights: Floats | Frame
    loss: float
    rmse: float

    def _report(self) -> Report:
        return [f"{self.name}: mean loss {number(self.loss, 6)}, RMSE {number(self.rmse, 6)}."]


class Fit(Printable):
    """The combined forecasts. Scores count the rounds that have an outcome and an expert."""

    def __init__(
        self, data: Forecasts, method: Method, predictions: Floats, weights: Floats
    ) -> None:
        self._data, self._method = data, method
        self._predictions, self._weights = predictions, weights
        self._scored = ~np.isnan(predictions + data.y)
        self.experts = data.experts or ()

    @cached_property
    def predictions(self) -> Floats | Frame:
        """(T,): each round's forecast, or NaN if no expert was present."""
        return self._data.series(self._predictions, "prediction")

    @cached_property
    def weights(self) -> Floats | Frame:
        """(T, K): the weights behind each forecast."""
        return self._data.table(self._weights)

    @property
    def loss(self) -> float:
        """The mean loss."""
        return self._scores(self._predictions)[0]

    @property
    def rmse(self) -> float:
        """The root mean squared error."""
        return self._scores(self._predictions)[1]

    def _scores(self, predictions: Floats) -> tuple[float, float]:
        made, y = predictions[self._scored], self._data.y[self._scored]
        if not len(y):
            return np.nan, np.nan
        return float(self._method.loss(made, y).mean()), float(np.mean((made - y) ** 2) ** 0.5)

    @cached_property
    def _filled(self) -> Floats:
        x = self._data.x
        return np.where(np.isnan(x), oracles.average(x)[:, None], x)

    def oracle(self, kind: str = "convex", switches: int | None = None) -> Oracle:
        """The best "expert", "convex" mixture or "switching" sequence, or the plain "average".

        A sequence changes expert at most `switches` times. An absent expert counts as the plain
        average of those present.
        """
        kind = inputs.choice("oracle", kind, [*_RIVALS, "switching"])
        if (kind == "switching") != (switches is not None):
            raise InputError("switches goes with oracle('switching', switches=m), and only there")
        if not self._scored.any():
            raise InputError("no round has both an outcome and an expert, so nothing is best")
        x, y, loss = self._filled[self._scored], self._data.y[self._scored], self._method.loss
        k = x.shape[1]
        if kind == "average":
            name, weights = "plain average", np.full(k, 1 / k)
        elif kind == "convex":
            name, weights = "best fixed mixture", oracles.best_mixture(x, y, loss)
        else:
            most = inputs.count("switches", switches or 0, least=0)
            path = oracles.best_sequence(oracles.expert_losses(x, y, loss), most)
            name, weights = f"best expert: {self.experts[path[0]]}", np.eye(1, k, path[0])[0]
        if kind == "switching":
            followed = path[np.maximum(np.cumsum(self._scored) - 1, 0)]
            name = f"best with {most:,} switches"
            weights = np.zeros((len(followed), k))
            weights[np.arange(len(followed)), followed] = 1
        made = (self._filled * weights).sum(axis=1)
        shown = self._data.table(weights) if weights.ndim == 2 else weights
        return Oracle(name, self._data.series(made, "prediction"), shown, *self._scores(made))

    @cached_property
    def _rivals(self) -> dict[str, Oracle]:
        if not self._scored.any():
            return {}
        switches = int(min(5, self._scored.sum() // 10))
        rivals = {kind: self.oracle(kind) for kind in _RIVALS}
        return rivals | ({"switching": self.oracle("switching", switches)} if switches else {})

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Weights over time, and cumulative loss beside the oracles'. Saved if given a path."""
        from hannan.plots.forecasts import weights_and_losses

        made = {rule_name(self._method.rules): self._predictions}
        made |= {rival.name: np.asarray(rival.predictions) for rival in self._rivals.values()}
        totals = {
            name: np.nancumsum(self._method.loss(x, self._data.y)) for name, x in made.items()
        }
        names = list(map(str, self.experts))
        return weights_and_losses(
            self._data.index, names, self._weights, totals, self._method.loss.name, path
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each round: its time as it was given, the outcome, forecast and weights."""
        import pandas as pd

        data = self._data
        names = [data.target, "prediction", *(f"weight_{name}" for name in self.experts)]
        frame = pd.DataFrame(np.c_[data.y, self._predictions, self._weights], columns=names)
        for name, cells in reversed(data.time):
            frame.insert(0, name, cells, allow_duplicates=True)
        return frame

    def _round_name(self, t: int) -> str:
        if self._data.time:
            return " ".join(when(cells[t]) for _, cells in self._data.time)
        return when(t + 1 if self._data.index is None else self._data.index[t])

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan aggregate --json` prints them."""
        return {
            "rule": rule_name(self._method.rules),
            **{name: getattr(self, name) for name in ("experts", "loss", "rmse")},
            "oracle": {
                kind: {"name": rival.name, "loss": rival.loss, "rmse": rival.rmse}
                for kind, rival in self._rivals.items()
            },
            "predictions": self._predictions.copy(),
            "weights": self._weights.copy(),
        }

    def _report(self) -> Report:
        scores = [(rule_name(self._method.rules), self.loss, self.rmse)]
        scores += [(rival.name, rival.loss, rival.rmse) for rival in self._rivals.values()]
        header = ["forecast", f"mean {self._method.loss.name} loss", "RMSE"]
        rows = [[name, number(loss, 6), number(rmse, 6)] for name, loss, rmse in scores]
        if self._method.loss.kind == SQUARE:  # the RMSE says it all
            for row in header, *rows:
                del row[1]
        last = self._weights[-1]
        heaviest = np.argsort(-last, kind="stable")[: min(5, np.count_nonzero(last))]
        weights = [[str(self.experts[k]), number(last[k], 3)] for k in heaviest]
        ahead = range(self._data.outcomes_end, len(self._scored))
        future = [[self._round_name(t), number(self._predictions[t], 6)] for t in ahead[:24]]
        return [
            f"{counted(len(self.experts), 'expert')} over {counted(len(self._scored), 'round')}, "
            f"{self._scored.sum():,} of them scored.",
            Table(header, rows),
            Table(["expert", "latest weight"], weights, total=int(np.count_nonzero(last))),
            *([Table(["no outcome yet", "forecast"], future, total=len(ahead))] if future else []),
        ]


def when(label: object) -> str:
    text = np.datetime_as_string(label, "auto") if isinstance(label, np.datetime64) else str(label)
    return text.removesuffix(" 00:00:00").removesuffix(".0")
