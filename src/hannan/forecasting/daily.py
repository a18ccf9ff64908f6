"""A job that is given new and revised rows again and again, and keeps them by series and time."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from hannan.base.errors import InputError, brief
from hannan.base.reports import Printable, Report, counted, report_of
from hannan.base.savable import Savable
from hannan.forecasting.aggregator import Aggregator
from hannan.forecasting.combining import combine
from hannan.forecasting.data import TableOptions, gathered, is_table
from hannan.forecasting.fit import Fit
from hannan.forecasting.forecasts import Column, Forecasts, label_text
from hannan.forecasting.job_parts import JobParts, take
from hannan.forecasting.job_settings import JobSettings, settings_of, settled
from hannan.forecasting.losses import Loss, LossLike
from hannan.forecasting.merging import RowCounts
from hannan.forecasting.rules import Method, PriorLike, RuleLike


@dataclass(frozen=True, repr=False, eq=False)
class DailyUpdate(Printable):
    """What a table did to a daily job.

    Attributes:
        fit: The result on all the rows kept, or None if there are none.
        new: How many of the table's rows were added.
        revised: How many replaced a row that differed.
        unchanged: How many were already kept as they are.
        erased: How many kept forecasts and outcomes the revised rows left blank.
        unrevisable: How many were left out, as an aggregator had counted their rounds.
        rounds: How many rounds the job now has.
        through: The date or number of the last.
    """

    fit: Fit | None
    new: int
    revised: int
    unchanged: int
    erased: int
    unrevisable: int
    rounds: int
    through: str

    def to_dict(self, interval: float | None = None) -> dict[str, object]:
        """The fit's results and the counts by name, as `hannan aggregate --json` prints them."""
        facts = self.fit.to_dict(interval) if self.fit else {"predictions": [], "weights": []}
        counts = {name: getattr(self, name) for name in RowCounts._fields}
        return {**facts, **counts, "rounds": self.rounds}

    def _report(self) -> Report:
        note = f"Rows: {self.new:,} new, {self.revised:,} revised, {self.unchanged:,} unchanged. "
        if self.erased:
            note += (
                f"Blanks in the revised rows erased {counted(self.erased, 'known value')}: if that "
                "was not meant, give those rows again in full. "
            )
        if self.unrevisable:
            note += (
                f"It cannot revise {counted(self.unrevisable, 'row')} from before the state kept "
                "its rows, and left them out. "
            )
        note += f"The state has {counted(self.rounds, 'round')}, through {self.through}."
        return [*report_of(self.fit), note] if self.fit else [note]


class DailyJob(Printable, Savable):
    """Keeps every row that it is given, so that late and revised outcomes count.

    Its result is always that of `aggregate` on all the rows known so far.

    Args:
        after: An `Aggregator` to go on from, under its settings. Its rounds cannot be revised.
    """

    def __init__(self, after: Aggregator | None = None) -> None:
        self._parts = JobParts(settings=None, prior={}, kept=None, earlier=None)
        if after is None:
            return
        if not isinstance(after, Aggregator):
            raise InputError(f"a daily job goes on after an Aggregator, not {brief(after)}")
        prior = dict(zip(map(str, after.experts), after.settings["prior"].tolist(), strict=True))
        self._parts.update(
            {"settings": settings_of(after), "prior": prior, "earlier": copy.copy(after)}
        )

    @property
    def rounds(self) -> int:
        """How many rounds it has, of all its series."""
        kept, earlier = self._parts["kept"], self._parts["earlier"]
        return (len(kept.y) if kept else 0) + (earlier.rounds if earlier else 0)

    @property
    def fit(self) -> Fit | None:
        """The result on all the rows kept, worked out afresh. None if there are none."""
        return _fit_of(self._parts)

    def update(
        self,
        forecasts: object,
        y: ArrayLike | str | None = None,
        rule: RuleLike = None,
        loss: LossLike | None = None,
        delay: int | str | None = None,
        *,
        block: int | None = None,
        quantile: float | None = None,
        gradient: bool | None = None,
        prior: PriorLike = None,
        **options: Unpack[TableOptions],
    ) -> DailyUpdate:
        """Add the new rows of a frame or a file, and let the others replace those kept.

        The arguments are those of `aggregate`. The first call settles them, and later calls may
        leave them out. After an error the job is as it was.
        """
        if not is_table(forecasts) or isinstance(forecasts, Forecasts):
            raise InputError("a daily job takes a frame or a file, with dates or round numbers")
        reading = {name: x for name, x in options.items() if name not in JobSettings._fields}
        arguments = {name: x for name, x in options.items() if name in JobSettings._fields}
        arguments |= {"y": y if isinstance(y, str) else None, "rule": rule, "loss": loss}
        arguments |= {"delay": delay, "block": block, "quantile": quantile, "gradient": gradient}
        parts = self._parts.copy()
        settings = settled(parts["settings"], arguments)
        if y is None and settings.y is None:
            raise InputError("give the outcomes, or the name of their column, as y")
        # Until a job has a delay, the reader is to ask for one if the table seems to need it.
        is_first = parts["settings"] is None
        has_delay = delay is not None or not (is_first or settings.issued)
        table = gathered(
            forecasts,
            settings.y if y is None else y,
            settings.delay if has_delay else None,
            cast(TableOptions, {**settings.table_options(), **reading}),
            known=() if settings.long else tuple(parts["prior"]),
        )
        parts["settings"] = _with_clock_of(table, settings)
        counts = take(parts, settings, table, prior)
        fit = _fit_of(parts)
        self._parts = parts
        return DailyUpdate(fit, *counts, self.rounds, self._through())

    def _through(self) -> str:
        kept, earlier = self._parts["kept"], self._parts["earlier"]
        if kept is not None and kept.dates is not None:
            return label_text(kept.dates.max())
        if earlier is None or earlier.source.through is None:
            return "none"
        through, calendar = earlier.source.through, earlier.source.calendar
        return label_text(np.datetime64(int(through), "us") if calendar else through)

    def __getstate__(self) -> JobParts:
        return self._parts.copy()

    def __setstate__(self, parts: JobParts) -> None:
        self._parts = parts

    def _report(self) -> Report:
        if self._parts["kept"] is None:
            return [f"DailyJob: {counted(self.rounds, 'round')}, and no rows kept."]
        return [f"DailyJob: {counted(self.rounds, 'round')}, through {self._through()}."]


def _with_clock_of(table: Forecasts, settings: JobSettings) -> JobSettings:
    """Keep the column of round numbers and the order of dates, which one row may not show."""
    numbered = table.dates is not None and table.dates.dtype.kind != "M"
    if numbered and len(table.time) == 1 and not settings.time:
        settings = settings._replace(time=(table.time[0].name,))
    return settings._replace(dates=settings.dates or table.order)


def _as_shown(time: Column) -> Column:
    """Round numbers are kept as floats, but whole ones are given back as they came."""
    cells = time.cells
    if cells.dtype.kind == "f" and (cells == cells.round()).all() and np.abs(cells).max() < 2**53:
        return Column(time.name, cells.astype(np.int64))
    return time


def _fit_of(parts: JobParts) -> Fit | None:
    settings, kept, earlier = parts["settings"], parts["kept"], parts["earlier"]
    if settings is None or kept is None:
        return None
    time = _as_shown(kept.time[0])
    data = kept._replace(library="pandas", time=(time,), index=time.cells)
    if earlier is not None:
        return earlier.preview(data._replace(delays=None))
    prior = np.array([parts["prior"][str(name)] for name in kept.experts or ()])
    loss = Loss(settings.loss, settings.quantile, kept.levels)
    return Fit(combine(data, Method(settings.rule, loss, settings.gradient, prior), settings.block))
