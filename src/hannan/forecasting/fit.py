"""`aggregate`, and its result."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report
from hannan.forecasting.combining import Combined, combine
from hannan.forecasting.data import TableOptions, fit_for, gathered
from hannan.forecasting.forecasts import Column, Forecasts, Result, label_text
from hannan.forecasting.hindsight import Hindsight, Oracle
from hannan.forecasting.intervals import interval
from hannan.forecasting.losses import Loss, LossLike
from hannan.forecasting.rules import Method, PriorLike, RuleLike, as_experts, as_prior, as_rules
from hannan.forecasting.summary import summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def aggregate(
    forecasts: object,
    y: ArrayLike | str | None = None,
    rule: RuleLike = None,
    loss: LossLike | None = None,
    delay: ArrayLike | str | None = None,
    *,
    block: int = 1,
    quantile: float | None = None,
    gradient: bool = True,
    prior: PriorLike = None,
    **options: Unpack[TableOptions],
) -> Fit:
    """Combine the experts' forecasts round by round, using only outcomes that were known.

    Args:
        forecasts: A (T, K) array, a frame or a file, in raw units. NaN marks an absent expert.
        y: The outcomes, or the name of their column. NaN marks one that is unknown.
        rule: `MLPoly()`, `BOA()`, any external-regret learner, or a list of them for ML-Poly to
            combine. The default needs no tuning, and is safe from wild forecasts.
        loss: "square" (the default), "absolute", "percentage", "pinball" or "log"; or a convex
            function `loss(forecast, outcome)`; or a pair of it and its derivative in the forecast.
        delay: How many further rounds of its series an outcome takes: a number, one for each row,
            or a column. With 0, the default, the next forecast uses it.
        block: Learn only after each block of this many rounds, such as a day of 24 hours.
        quantile: The level of the pinball loss; 0.5 by default.
        gradient: Whether learners are fed the loss's tangent, which competes with every fixed
            mixture of experts rather than only with the best one.
        prior: A positive weight for each expert, which multiplies the rule's. In a dict by name,
            one who is left out has 1.
        options: What a table's columns are, and how to read its file. `time` dates or numbers the
            rounds, `by` tells the series apart, `long` is the pair of columns with an expert's
            name and forecast, `levels` has the quantiles' levels, and `issued` says when each
            forecast was made. With any of those, the rows may come in any order. `experts` and
            `ignore` choose among the rest. `dates` is "dmy", "mdy" or "ymd", and `decimal`,
            `sheet`, `encoding` and `separator` are as for `read_game`.
    """
    if not isinstance(forecasts, Forecasts) and y is None:
        raise InputError("give the outcomes, or the name of their column, as y")
    rules = as_rules(rule)
    data = gathered(forecasts, y, delay, options)
    experts = as_experts(data.experts or data.x.shape[-1])
    method = Method(
        rules,
        Loss(loss, quantile, data.levels),
        inputs.flag("gradient", gradient),
        as_prior(prior, experts),
    )
    data = fit_for(data._replace(experts=experts), method.loss)
    return Fit(combine(data, method, inputs.count("block", block)))


class Fit(Printable):
    """The combined forecasts. Scores count the rounds that have an outcome and an expert.

    Attributes:
        experts: Their names, or their indices.
        levels: Those of the quantiles, or None for point forecasts.
    """

    def __init__(self, combined: Combined) -> None:
        self._combined = combined
        self._data = combined.data
        self._method = combined.method
        self._hindsight = Hindsight(combined)
        self.experts = combined.data.experts or ()
        self.levels = None if combined.data.levels is None else combined.data.levels.tolist()

    @cached_property
    def predictions(self) -> Result:
        """Each round's forecast, or NaN if no expert was present. Each level has a column."""
        return self._data.as_predictions(self._combined.predictions)

    @cached_property
    def weights(self) -> Result:
        """The weights behind each forecast, with a column for each expert."""
        return self._data.as_weights(self._combined.weights)

    @property
    def loss(self) -> float:
        """The mean loss."""
        return self._combined.scores(self._combined.predictions).loss

    @property
    def rmse(self) -> float:
        """The root mean squared error. With levels, it is that of the level 0.5."""
        return self._combined.scores(self._combined.predictions).rmse

    @property
    def wis(self) -> float | None:
        """With levels, the weighted interval score: twice the mean pinball loss."""
        return None if self.levels is None else 2 * self.loss

    @property
    def coverage(self) -> dict[float, float]:
        """With levels, the share of outcomes within each central interval, by its nominal share."""
        return self._combined.coverage(self._combined.predictions)

    def interval(self, coverage: float = 0.9) -> tuple[Result, Result]:
        """The low and the high end for each round, to hold this share of the outcomes.

        A point forecast's is learned from the earlier errors of its series, and is infinite until
        there is one. With levels, it is the two quantiles that bound it.
        """
        low, high = interval(self._combined, inputs.real("coverage", coverage, above=0, below=1))
        points = self._data._replace(levels=None)
        lows = points.as_predictions(low[:, None], "low")
        highs = points.as_predictions(high[:, None], "high")
        return lows, highs

    def oracle(self, kind: str = "convex", switches: int | None = None) -> Oracle:
        """The plain "average" or "median", or the best "expert", "convex" mixture or "switching".

        A switching sequence changes expert at most `switches` times. In the last three, an absent
        expert counts as the plain average of those present, and one choice serves all series.
        """
        return self._hindsight.oracle(kind, switches)

    def plot(self, path: PathName | None = None, series: object = None) -> Figure:
        """The forecasts in their band, the weights, and the losses. Saved if given a path.

        Of several series it shows the first six, or those that `series` lists by their `by` cells.
        """
        from hannan.forecasting.figure import draw

        return draw(self._combined, self._hindsight.rivals.values(), series, path)

    def to_frame(self, interval: float | None = None) -> pd.DataFrame:
        """A row for each round and level: its keys, outcome, forecast and weights.

        With an `interval`, such as 0.9, its ends are in the columns `low` and `high`.
        """
        import pandas as pd

        data, combined = self._data, self._combined
        columns = data.with_levels(data.key_columns)
        levels = combined.predictions.shape[1]
        columns.append(Column(data.target, np.repeat(data.y, levels)))
        columns.append(Column("prediction", combined.predictions.ravel()))
        for name, end in self._ends(interval).items():
            columns.append(Column(name, np.repeat(end, levels)))
        weights = combined.weights.reshape(-1, len(self.experts))
        frame = pd.DataFrame(
            weights, columns=[f"weight_{name}" for name in self.experts], copy=True
        )
        for name, cells in reversed(columns):
            frame.insert(0, name, cells, allow_duplicates=True)
        return frame

    def _ends(self, coverage: float | None) -> dict[str, np.ndarray]:
        if coverage is None:
            return {}
        low, high = interval(self._combined, inputs.real("interval", coverage, above=0, below=1))
        return {"low": low, "high": high}

    def to_dict(self, interval: float | None = None) -> dict[str, object]:
        """The results by name, as `hannan aggregate --json` prints them."""
        data, combined = self._data, self._combined
        facts = {"rule": self._method.name, "experts": self.experts, **self._figures(self)}
        facts["oracle"] = {
            kind: {"name": rival.name, **self._figures(rival)}
            for kind, rival in self._hindsight.rivals.items()
        }
        if self.levels is not None:
            facts["levels"] = self.levels
        if data.dates is not None or data.by:
            facts["index"] = {
                name: list(map(label_text, cells)) for name, cells in data.key_columns
            }
        facts["predictions"] = combined.predictions.reshape(data.x.shape[:-1]).copy()
        facts["weights"] = combined.weights.reshape(data.x.shape).copy()
        return facts | self._ends(interval)

    def _figures(self, forecaster: Fit | Oracle) -> dict[str, object]:
        figures: dict[str, object] = {"loss": forecaster.loss, "rmse": forecaster.rmse}
        if self.levels is not None:
            figures["wis"] = forecaster.wis
            figures["coverage"] = {f"{x:g}": held for x, held in forecaster.coverage.items()}
        return figures

    def _report(self) -> Report:
        return summary(self._combined, self._hindsight.rivals.values())
