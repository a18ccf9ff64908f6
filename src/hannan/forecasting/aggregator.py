"""Combining one series' forecasts a round at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.base.savable import Savable
from hannan.forecasting.arrays import LARGEST, by_name, checked, copy_in, numbers_in
from hannan.forecasting.combining import Combined, timing_of
from hannan.forecasting.data import fit_for, gathered, is_table
from hannan.forecasting.fit import Fit
from hannan.forecasting.forecasts import Forecasts, Result
from hannan.forecasting.losses import PINBALL, Loss, LossLike
from hannan.forecasting.rows import require_order
from hannan.forecasting.rules import (
    Method,
    PriorLike,
    RuleLike,
    Rules,
    as_experts,
    as_prior,
    as_rules,
)
from hannan.forecasting.stream import Snapshot, Stream

_MOST_EXPERTS_SHOWN = 12


class Settings(TypedDict):
    """The arguments that make an aggregator afresh, but for its experts."""

    rule: Rules
    loss: LossLike
    quantile: float | None
    prior: Floats
    delay: int
    block: int
    gradient: bool


class Source(NamedTuple):
    """What the last table told of the rounds, so that a daily job can go on after them.

    Attributes:
        through: The last round's date in microseconds, or its number.
        calendar: Whether that is a date.
        target: The name of the outcomes' column.
        order: That of the day, month and year.
    """

    through: float | None = None
    calendar: bool = False
    target: str | None = None
    order: str | None = None


_NO_TABLE = Source()


class Parts(TypedDict):
    """An aggregator, as it is saved."""

    experts: tuple[object, ...]
    settings: Settings
    stream: Snapshot
    source: tuple[float | None, bool, str | None, str | None]


class Aggregator(Printable, Savable):
    """Combines one series' forecasts as they come, with exactly the result of `aggregate`.

    It does not grow with its history, so it cannot revise a round: for that, see `DailyJob`.

    Args:
        experts: How many experts there are, or their names.

    The other arguments are those of `aggregate`, but that `delay` is one number.

    Attributes:
        experts: Their names, or their indices.
        source: What the last table told of the rounds.
    """

    def __init__(
        self,
        experts: int | Sequence[object],
        rule: RuleLike = None,
        loss: LossLike = "square",
        delay: int = 0,
        *,
        block: int = 1,
        quantile: float | None = None,
        gradient: bool = True,
        prior: PriorLike = None,
    ) -> None:
        self.experts = as_experts(experts)
        self.source = _NO_TABLE
        self._loss = Loss(loss, quantile)
        method = Method(
            as_rules(rule),
            self._loss,
            inputs.flag("gradient", gradient),
            as_prior(prior, self.experts),
        )
        self._stream = Stream(
            method, inputs.count("delay", delay, least=0), inputs.count("block", block)
        )
        self._row = np.empty(len(self.experts))

    @property
    def rounds(self) -> int:
        """How many rounds it has been updated with."""
        return self._stream.rounds

    @property
    def weights(self) -> Floats:
        """The weights for the next round, if every expert is present and they all agree."""
        everyone = np.zeros((1, len(self.experts)))
        return self._stream.advance(everyone, np.full(1, np.nan), None, keep=False)[1][0]

    @property
    def last_forecasts(self) -> Floats | None:
        """The experts' own, in the last round that was counted."""
        return self._stream.last_forecasts() if self.rounds else None

    def predict(self, forecasts: object) -> Result:
        """The combined forecast for the next round, or the next several. Nothing changes.

        `forecasts` is a row, a dict by name, or a table. An absent expert is NaN or left out.
        """
        return self._forecast(forecasts, None, keep=False)

    def update(self, forecasts: object, y: ArrayLike | str | None) -> Result:
        """Count a round, or several, and return what was forecast. An unknown outcome is NaN."""
        return self._forecast(forecasts, y, keep=True)

    def preview(self, forecasts: object, y: ArrayLike | str | None = None) -> Fit:
        """The whole result of updating with a table of rounds. Nothing changes."""
        return Fit(self._advance(forecasts, y, keep=False))

    def add(self, expert: object, prior: float = 1.0) -> None:
        """Admit an expert, as if she had been absent so far."""
        experts = as_experts([*self.experts, expert])
        weights = [*self._stream.state.method.prior, inputs.real("prior", prior)]
        self._stream = self._stream.widened(as_prior(weights, experts))
        self._row = np.empty(len(experts))
        self.experts = experts

    def _forecast(self, forecasts: object, y: object, keep: bool) -> Result:
        if isinstance(forecasts, np.ndarray) and _is_plain_row(forecasts):
            return self._step(forecasts, y, keep)
        forecasts = by_name(forecasts, self.experts, "the row")
        if not is_table(forecasts):
            forecasts = numbers_in("the forecasts", forecasts)
            if forecasts.ndim == 1:
                return self._step(forecasts.copy(), y, keep)
        combined = self._advance(forecasts, y, keep)
        return combined.data.as_predictions(combined.predictions)

    def _step(self, row: Floats, y: object, keep: bool) -> float:
        outcome = y if isinstance(y, float) else _one_outcome(y)
        self._require_width(len(row))
        if copy_in(self._row, row) or abs(outcome) > LARGEST or not self._loss.takes_any_number:
            checked(row[None], self._loss, lambda _, k: f"forecast {k}")
            checked(np.array([outcome]), self._loss, lambda _: "y")
        forecast = self._stream.step(self._row, outcome, keep)
        if keep:
            self.source = _NO_TABLE
        return forecast

    def _advance(self, forecasts: object, y: object, keep: bool) -> Combined:
        data = gathered(forecasts, y, known=self.experts)
        if data.given is not None or data.levels is not None or data.delays is not None:
            raise InputError(
                "an Aggregator takes one series of point forecasts, with its own delay: give "
                "these to aggregate or to a DailyJob"
            )
        if not data.x.shape[1]:
            raise InputError("the table needs a column for each expert, besides the target")
        data, stream = self._aligned(fit_for(data, self._loss)), self._stream
        times, source = None, _NO_TABLE
        if data.dates is not None:
            times = data.dates.astype(float)
            target = data.target if isinstance(y, str) else None
            source = Source(float(times[-1]), data.dates.dtype.kind == "M", target, data.order)
            if keep and source.calendar and self.source.calendar:
                ends = np.array([self.source.through, times[0]])
                require_order(ends, lambda _: "row 0 and the last update")
        predictions, weights = stream.advance(data.x, data.y, times, keep)
        if keep:
            self.source = source
        timing = timing_of(data._replace(delays=np.full(len(data.y), stream.delay)), stream.block)
        return Combined(data, stream.state.method, timing, predictions[:, None], weights[:, None])

    def _require_width(self, width: int) -> None:
        if width != len(self.experts):
            raise InputError(f"a row needs {len(self.experts)} forecasts, not {width}")

    def _aligned(self, data: Forecasts) -> Forecasts:
        """The data with a column for each expert, in their order."""
        numbered = self.experts == tuple(range(data.x.shape[1]))
        if data.experts is None or (numbered and set(data.experts) != set(self.experts)):
            self._require_width(data.x.shape[1])
            return data._replace(experts=data.experts or self.experts)
        columns = {name: k for k, name in enumerate(data.experts)}
        places = np.array(by_name(columns, self.experts, "the table", missing=-1))
        x = np.where(places >= 0, data.x[:, places], np.nan)
        return data._replace(x=np.ascontiguousarray(x), experts=self.experts)

    @property
    def settings(self) -> Settings:
        """The arguments that make it afresh, but for the experts."""
        method = self._stream.state.method
        return Settings(
            rule=method.rules,
            loss=method.loss.given,
            quantile=float(method.loss.levels[0]) if method.loss.kind == PINBALL else None,
            prior=method.prior.copy(),
            delay=self._stream.delay,
            block=self._stream.block,
            gradient=method.gradient,
        )

    def __getstate__(self) -> Parts:
        stream = self._stream.snapshot()
        return Parts(
            experts=self.experts, settings=self.settings, stream=stream, source=self.source
        )

    def __setstate__(self, parts: Parts) -> None:
        Aggregator.__init__(self, parts["experts"], **parts["settings"])
        self._stream.restore(parts["stream"])
        self.source = Source(*parts["source"])

    def _report(self) -> Report:
        weights, method = self.weights, self._stream.state.method
        heaviest = np.argsort(-weights, kind="stable")[:_MOST_EXPERTS_SHOWN]
        rows = [[str(self.experts[k]), number(weights[k], 3)] for k in heaviest]
        heading = f"{method.name}, {method.loss.name} loss, after {counted(self.rounds, 'round')}"
        return [
            f"Aggregator: {heading}.",
            Table(["expert", "next weight"], rows, total=len(weights)),
        ]


def _is_plain_row(array: np.ndarray) -> bool:
    """Whether compiled code can take it as it is."""
    return (
        type(array) is np.ndarray
        and array.ndim == 1
        and array.dtype == float
        and array.flags.carray
    )


def _one_outcome(y: object) -> float:
    if y is None:
        return math.nan
    outcome = numbers_in("y", y)
    if outcome.size != 1:
        raise InputError(f"one row has one outcome, but y has shape {outcome.shape}")
    return float(outcome.item())
