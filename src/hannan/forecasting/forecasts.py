"""Forecasts round by round, and results in the shape that the user's own data had."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.formats.frames import Frame

Cells = Frame  # a NumPy or pandas array of the user's own values, or a list of texts
Result = Floats | Frame


class Column(NamedTuple):
    name: str
    cells: Cells

    def at(self, rows: Ints) -> Column:
        cells = np.array(self.cells, object) if isinstance(self.cells, list) else self.cells
        return Column(self.name, cells.take(rows))


class Forecasts(NamedTuple):
    """A table of forecasts, as `read_forecasts` gives it and `aggregate` takes it.

    Its T rounds are sorted by series, then by time, and then by when they were issued.

    Attributes:
        x: (T, K) forecasts, or (T, L, K) with `levels`. An absent expert's are NaN.
        y: T outcomes, with NaN for an unknown one.
        experts: The experts' names. An array has none.
        index: What results are indexed by, after the series: a frame's own index, or the time.
        library: Whose arrays or frames the results are: "numpy", "pandas" or "polars".
        dates: Each round's date in microseconds, or its number.
        order: That of the day, month and year, if the dates depended on one.
        time: The user's own cells that say when each round was, with their columns' names.
        target: The name of the outcomes' column.
        place: Where an entry of `x` stands in the source, or with one index an entry of `y`.
        levels: The L levels of the quantiles, rising.
        series: Each round's series, counted from 0, if there are `by` columns.
        by: Those columns, with a cell for each series.
        issued: When each round was forecast, in the units of `dates`.
        delays: Each round's delay.
        given: Which entries of `x` had a row in the source: (T, L, K) in a long table, and
            (T, L, 1) if a row held all the experts. None without key columns.
        regrouped: Whether the source's rows were sorted by their keys.
    """

    x: Floats
    y: Floats
    experts: tuple[object, ...] | None = None
    index: Frame = None
    library: str = "numpy"
    dates: np.ndarray | None = None
    order: str | None = None
    time: tuple[Column, ...] = ()
    target: str = "y"
    place: Callable[..., str] | None = None
    levels: Floats | None = None
    series: Ints | None = None
    by: tuple[Column, ...] = ()
    issued: Column | None = None
    delays: Ints | None = None
    given: Bools | None = None
    regrouped: bool = False

    @property
    def by_level(self) -> Floats:
        """`x` as (T, L, K), where a point forecast has one level."""
        return self.x if self.x.ndim == 3 else self.x[:, None]

    @property
    def series_numbers(self) -> Ints:
        return np.zeros(len(self.y), np.int64) if self.series is None else self.series

    @property
    def key_columns(self) -> list[Column]:
        """The cells that say which round is which."""
        by = [column.at(self.series_numbers) for column in self.by]
        return [*by, *self.time, *([self.issued] if self.issued else [])]

    def since(self, start: int) -> Forecasts:
        """The rounds from `start` on, with nothing that refers to the source."""
        rounds = np.arange(start, len(self.y))
        return self._replace(
            x=self.x[start:],
            y=self.y[start:],
            index=None,
            dates=None if self.dates is None else self.dates[start:],
            time=tuple(column.at(rounds) for column in self.time),
            place=None,
            series=None if self.series is None else self.series[start:],
            issued=self.issued.at(rounds) if self.issued else None,
            delays=None if self.delays is None else self.delays[start:],
            given=None if self.given is None else self.given[start:],
        )

    def series_name(self, series: int) -> str:
        return ", ".join(label_text(column.cells[series]) for column in self.by)

    def round_name(self, t: int) -> str:
        if self.time:
            time = " ".join(label_text(column.cells[t]) for column in self.time)
        else:
            time = label_text(t + 1 if self.index is None else self.index[t])
        return time if self.series is None else f"{self.series_name(self.series[t])}, {time}"

    def as_predictions(self, values: Floats, name: str = "prediction") -> Result:
        """(T, L) values as the user is given them."""
        if self.levels is not None:
            return self._as_frame(values, self.levels.tolist())
        if self.library == "numpy":
            return values[:, 0].copy()
        frame = self._as_frame(values, [name])
        return frame[name] if len(frame.columns) == 1 else frame

    def as_weights(self, values: Floats) -> Result:
        """(T, L, K) values as the user is given them. Each level has a row of a frame."""
        if self.library == "numpy":
            return values.reshape(self.x.shape).copy()
        rows = values.reshape(-1, values.shape[-1])
        return self._as_frame(rows, self.experts or (), by_level=self.levels is not None)

    def with_levels(self, columns: Sequence[Column]) -> list[Column]:
        """The rounds' columns with a row for each level of each round, and one of the levels."""
        if self.levels is None:
            return list(columns)
        rounds = np.repeat(np.arange(len(self.y)), len(self.levels))
        levels = Column("level", np.tile(self.levels, len(self.y)))
        return [*(column.at(rounds) for column in columns), levels]

    def _as_frame(self, values: Floats, names: Sequence[object], by_level: bool = False) -> Frame:
        if self.library == "numpy":
            return values.copy()
        import pandas as pd

        keys = self._index_columns()
        if by_level:
            keys = self.with_levels(keys)
        if self.library == "polars":  # it has no index, so rows that were regrouped need their keys
            import polars as pl

            frame = pl.DataFrame(values.copy(), list(map(str, names)), orient="row")
            if not self.regrouped:
                return frame
            own = [pl.from_pandas(pd.Series(cells, name=name or "row")) for name, cells in keys]
            return frame.select(*own, pl.all())
        index = self.index
        if isinstance(index, np.ndarray):
            index = pd.Index(index, name=self.time[0].name)
        if len(keys) > 1:
            index = pd.MultiIndex.from_arrays(
                [key.cells for key in keys], names=[key.name for key in keys]
            )
        return pd.DataFrame(values, index, pd.Index(names, tupleize_cols=False), copy=True)

    def _index_columns(self) -> list[Column]:
        keys = [column.at(self.series_numbers) for column in self.by]
        numbered = self.dates is not None and self.dates.dtype.kind != "M"
        if self.regrouped and numbered and len(self.time) > 1:  # as a year and a week
            keys.extend(self.time)
        elif isinstance(self.index, np.ndarray):
            keys.append(Column(self.time[0].name, self.index))
        elif self.index is not None:
            keys.append(Column(self.index.name, self.index))
        if self.issued and self.dates is not None:
            same_series = np.diff(self.series_numbers) == 0
            if (same_series & (self.dates[1:] == self.dates[:-1])).any():
                keys.append(self.issued)
        return keys


def label_text(label: object) -> str:
    """A date without a midnight, and a whole number without a point."""
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, "auto"))
    if isinstance(label, str):
        return label
    return str(label).removesuffix(" 00:00:00").removesuffix(".0")
