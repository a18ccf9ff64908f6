"""Forecasts and outcomes as users hold them: arrays, or pandas and Polars frames."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.forecasting.losses import Loss
from hannan.formats.frames import is_frame, is_pandas
from hannan.formats.series import counts_rounds, require_forward, with_hours
from hannan.numerics.compiler import compiled

LARGEST = 1e100


class Forecasts(NamedTuple):
    """(T, K) forecasts, T outcomes, and how to dress results as the input was."""

    x: Floats
    y: Floats
    experts: tuple[Any, ...] | None = None
    index: Any = None
    library: str = "numpy"
    dates: Any = None  # in microseconds, or round numbers

    @property
    def outcomes_end(self) -> int:
        """The row after the last known outcome."""
        return int(np.flatnonzero(~np.isnan(self.y)).max(initial=-1)) + 1

    def series(self, values: Floats, name: str) -> Any:
        if self.library == "pandas":
            import pandas as pd

            return pd.Series(values, self.index, name=name)
        if self.library == "polars":
            import polars as pl

            return pl.Series(name, values)
        return values.copy()

    def table(self, values: Floats) -> Any:
        if self.library == "pandas":
            import pandas as pd

            return pd.DataFrame(values, self.index, self.experts, copy=True)
        if self.library == "polars":
            import polars as pl

            return pl.DataFrame(values.copy(), list(self.experts or ()), orient="row")
        return values.copy()


@compiled
def _copy_in(out: Floats, values: Floats) -> int:
    """Returns how many values are too large."""
    wild = 0
    for i in range(len(values)):
        out[i] = values[i]
        wild += abs(values[i]) > LARGEST
    return wild


def numbers_in(name: str, values: Any) -> Floats:
    """Floats in which every missing value is NaN. Text is refused with its place."""
    if is_pandas(values):
        values = values.to_numpy(na_value=np.nan) if _has_gaps(values) else values.to_numpy()
    try:
        return inputs.floats(name, values)
    except InputError:
        cells = np.asarray(values, object)
        for place in np.ndindex(cells.shape) if cells.ndim in (1, 2) else ():
            if isinstance(cells[place], str):
                where = ", column ".join(map(str, place))
                raise InputError(
                    f"{name}, row {where}: {brief(cells[place])} is not a number"
                ) from None
        raise


def _has_gaps(values: Any) -> bool:
    kinds = values.dtypes if values.ndim == 2 else [values.dtype]
    return any(not isinstance(kind, np.dtype) or kind.kind == "O" for kind in kinds)


def _dates(column: Any) -> Any:
    """The column as dates, if it holds dates or their ISO spelling."""
    values = np.asarray(column)
    if values.dtype.kind not in "OUT":
        return values if values.dtype.kind == "M" else None
    if not len(values) or not re.match(r"\d{4}-\d\d", str(values[0])):
        return None
    from hannan.formats.dates import iso_dates

    return iso_dates(values.astype(str))


def require_order(dates: Any, place: Callable[[int], str]) -> None:
    if (back := ~(dates[1:] >= dates[:-1])).any():
        i = int(back.argmax()) + 1
        raise InputError(f"{place(i)}: the dates are out of order; sort the rows, oldest first")


def _from_frame(frame: Any, y: Any) -> Forecasts:
    names, pandas = list(frame.columns), is_pandas(frame)
    if len(set(names)) < len(names):
        raise InputError("two columns have the same name: each expert needs her own")
    if isinstance(y, str):
        texts = list(map(str, names))
        y = frame[names.pop(texts.index(inputs.choice("target", y, texts)))]
    elif pandas and is_pandas(y) and len(y) == len(frame) and not y.index.equals(frame.index):
        raise InputError("y and the forecasts have different indexes: align them first")
    elif getattr(y, "name", None) in names and frame[y.name].equals(y):
        names.remove(y.name)  # the outcome is no expert
    index: Any = frame.index if pandas else None
    times = {name: x for name in names if (x := _dates(frame[name])) is not None}
    dates = _dates(index) if pandas else None
    dates = next(iter(times.values()), None) if dates is None else dates
    columns = {x: numbers_in(f"column {brief(x)}", frame[x]) for x in names if x not in times}
    experts = tuple(name for name, x in columns.items() if not counts_rounds(str(name), x))
    counters = {str(name).lower(): columns[name] for name in columns.keys() - experts}
    if dates is not None:
        dates = with_hours(dates.astype("M8[us]"), counters.get("hour", np.zeros(1)))
        require_order(dates, "row {}".format)
    for name, counts in counters.items() if dates is None else ():
        require_forward(name, counts)
    require_memory(24 * len(frame) * len(experts), "the forecasts")
    x = np.empty((len(experts), len(frame)))
    for line, name in zip(x, experts, strict=True):
        line[:] = columns[name]
    library = "pandas" if pandas else "polars"
    return Forecasts(np.ascontiguousarray(x.T), y, experts, index, library, dates)


def gathered(forecasts: Any, y: Any, loss: Loss) -> Forecasts:
    """Checked data that is ours to keep."""
    if isinstance(forecasts, str | os.PathLike):
        raise InputError("forecasts must be an array or a frame: read the file with pandas first")
    if is_frame(forecasts):
        data = _from_frame(forecasts, y)
    else:
        data = Forecasts(numbers_in("the forecasts", forecasts), y)
    if data.x.ndim != 2 or not data.x.size:
        raise InputError(f"forecasts must be a (rounds, experts) table, not shape {data.x.shape}")
    outcomes = np.full(len(data.x), np.nan) if data.y is None else numbers_in("y", data.y)
    if outcomes.shape not in ((len(data.x),), (len(data.x), 1)):
        raise InputError(
            f"the forecasts have {len(data.x):,} rows, but y has shape {outcomes.shape}: "
            "give an outcome for each row, NaN where it is unknown"
        )

    def place(i: int, j: int | None = None) -> str:
        column = "y" if j is None else f"column {brief(data.experts[j] if data.experts else j)}"
        return f"{column}, row {i}" + ("" if data.index is None else f" ({data.index[i]})")

    x, outcomes = checked(data.x, loss, place), checked(outcomes.ravel(), loss, place)
    return data._replace(x=x, y=outcomes)


def checked(values: Floats, loss: Loss, place: Callable[..., str]) -> Floats:
    """A copy of forecasts (T, K) or outcomes (T,) that the loss can take."""
    kept, refusal = np.empty(values.shape), loss.refusal(values, values.ndim == 1)
    source = values.ravel()
    if _copy_in(kept.ravel(), source if source.flags.writeable else source.copy()):
        refusal = np.abs(values) > LARGEST, f"is not finite, or is over {LARGEST:g}"
    if refusal and refusal[0].any():
        at = inputs.first(refusal[0])
        raise InputError(f"{place(*at)}: {values[at]:g} {refusal[1]}")
    return kept


def by_name(values: Any, experts: Sequence[Any], what: str) -> Any:
    """A dict or a pandas Series as a list in the experts' order. Those left out are NaN."""
    if not (isinstance(values, Mapping) or (is_pandas(values) and values.ndim == 1)):
        return values
    given = {str(name): value for name, value in values.items()}
    unnamed = not isinstance(values, Mapping) and list(values.index) == list(range(len(experts)))
    if unnamed and given.keys() != set(map(str, experts)):
        return values
    for name in given.keys() - set(map(str, experts)):
        raise InputError(f"{what} names {brief(name)}, who is not among the experts")
    if any(np.ndim(value) for value in given.values()):
        raise InputError(f"{what} needs one number for each name: give several rounds as a frame")
    return [given.get(str(name), np.nan) for name in experts]
