"""Forecasts and outcomes as users hold them: arrays, frames or files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.forecasting.losses import Loss
from hannan.formats.forecasts import NOT_AN_EXPERT, time_and_experts
from hannan.formats.frames import Frame, as_pandas, is_frame, is_pandas
from hannan.formats.sources import Reading, opened
from hannan.formats.table import Table
from hannan.numerics.compiler import compiled

LARGEST = 1e100
Names = str | Sequence[object] | None  # of one column, or of several


class Forecasts(NamedTuple):
    """A table of forecasts, as `read_forecasts` gives it and `aggregate` takes it.

    Attributes:
        x: (T, K) forecasts, with NaN for an absent expert.
        y: T outcomes, with NaN for an unknown one.
        experts: The experts' names. An array has none.
        index: What results are indexed by: a frame's own index, or a file's dates.
        library: Whose arrays or frames the results are: "numpy", "pandas" or "polars".
        dates: Each round's date in microseconds, or its number.
        order: That of the day, month and year, if the dates depended on one.
        time: The user's own cells that say when each round was, with their columns' names.
        target: The name of the outcomes' column.
        place: Where a round's forecast by an expert stands in the source, or else its outcome.
    """

    x: Floats
    y: Floats
    experts: tuple[object, ...] | None = None
    index: Frame = None
    library: str = "numpy"
    dates: np.ndarray | None = None
    order: str | None = None
    time: tuple[tuple[str, Sequence[object]], ...] = ()
    target: str = "y"
    place: Callable[..., str] | None = None

    @property
    def outcomes_end(self) -> int:
        """The row after the last known outcome."""
        return int(np.flatnonzero(~np.isnan(self.y)).max(initial=-1)) + 1

    def since(self, start: int) -> Forecasts:
        """The rounds from row `start` on."""
        return self._replace(
            x=self.x[start:],
            y=self.y[start:],
            index=None if self.index is None else self.index[start:],
            dates=None if self.dates is None else self.dates[start:],
            time=tuple((name, cells[start:]) for name, cells in self.time),
        )

    def series(self, values: Floats, name: str) -> Floats | Frame:
        if self.library == "pandas":
            import pandas as pd

            return pd.Series(values, self.index, name=name)
        if self.library == "polars":
            import polars as pl

            return pl.Series(name, values)
        return values.copy()

    def table(self, values: Floats) -> Floats | Frame:
        if self.library == "pandas":
            import pandas as pd

            return pd.DataFrame(values, self.index, self.experts, copy=True)
        if self.library == "polars":
            import polars as pl

            return pl.DataFrame(values.copy(), list(self.experts or ()), orient="row")
        return values.copy()


def read_forecasts(
    source: object,
    y: object,
    *,
    time: Names = None,
    experts: Names = None,
    ignore: Names = None,
    dates: str | None = None,
    **reading: Unpack[Reading],
) -> Forecasts:
    """Read a file or a frame with a row for each round, for `aggregate`.

    Every column is the outcome, the time or an expert. The options are needed only where that
    leaves a doubt, and then the error names one.

    Args:
        source: A file or a frame.
        y: The name of the outcomes' column, or the outcomes themselves.
        time: The column that dates or numbers the rounds, or several, as a date and an hour.
        experts: Use only these columns as experts.
        ignore: Leave these columns out.
        dates: The order of day, month and year: "dmy", "mdy" or "ymd".
        reading: `decimal`, `sheet`, `encoding` and `separator`, as for `read_game`.
    """
    return _read(source, y, _Roles(time, experts, ignore, dates), reading)


class _Roles(NamedTuple):
    """The options of `read_forecasts`, and the experts that an aggregator already knows."""

    time: Names = None
    experts: Names = None
    ignore: Names = None
    dates: str | None = None
    known: Sequence[object] = ()


def _read(source: object, y: object, roles: _Roles, reading: Reading) -> Forecasts:
    library = "polars" if is_frame(source) and not is_pandas(source) else "pandas"
    frame = as_pandas(source) if is_frame(source) else None
    with opened(source if frame is None else frame, **reading) as table:
        if not len(table):
            raise InputError("it needs a header, and a row for each round")
        named_time = _columns(table, roles.time, "time")
        named_experts = _columns(table, roles.experts, "expert")
        taken = set(_columns(table, roles.ignore, "column"))
        known_names = set(map(str, roles.known))
        known = {j for j, name in enumerate(table.names) if name in known_names}
        if isinstance(y, str):
            target: int | None = table.find(y, "target")
        else:
            outcomes = _outcomes(y, len(table), source)
            target = _column_equal_to(
                outcomes, y, table, {*taken, *named_experts, *named_time, *known}
            )
        if target is not None:
            taken.add(target)
        timeline, chosen = time_and_experts(
            table, taken, named_time, named_experts, roles.dates, known
        )
        if isinstance(y, str) and target is not None:
            values = table.numbers([*chosen, target], holes=True, cure=NOT_AN_EXPERT)
            x, outcomes = values[:, :-1], values[:, -1]
        else:
            x = table.numbers(chosen, holes=True, cure=NOT_AN_EXPERT)
        times = timeline.times
        if times is not None and (times.dtype.kind == "M" or frame is None):
            require_order(times, lambda i: table.place(i, timeline.columns[0]))

    def place(i: int, k: int | None = None) -> str:
        j = target if k is None else chosen[k]
        where = f"y, row {i}" if j is None else table.place(i, j)
        return where if frame is not None else f"{source}: {where}"

    if frame is None:
        names, index = [table.names[j] for j in chosen], times
    else:
        own_names, index = list(frame.columns), frame.index
        names = [own_names[table.positions[j] - table.index_levels] for j in chosen]
    return Forecasts(
        x,
        outcomes,
        tuple(names),
        index if library == "pandas" else None,
        library,
        times,
        timeline.order,
        tuple((table.names[j] or "row", table.columns[j].as_given()) for j in timeline.columns),
        "y" if target is None else table.names[target],
        place,
    )


def _columns(table: Table, names: Names, what: str) -> list[int]:
    if names is None:
        return []
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return list(dict.fromkeys(table.find(name, what) for name in listed))


def _outcomes(y: object, rounds: int, forecasts: Frame) -> Floats:
    outcomes = np.full(rounds, np.nan) if y is None else numbers_in("y", y)
    if outcomes.shape not in ((rounds,), (rounds, 1)):
        raise InputError(
            f"the forecasts have {rounds:,} rows, but y has shape {outcomes.shape}: "
            "give an outcome for each row, NaN where it is unknown"
        )
    if is_pandas(y) and is_pandas(forecasts) and not forecasts.index.equals(y.index):  # type: ignore[attr-defined]
        raise InputError("y and the forecasts have different indexes: align them first")
    return outcomes.ravel()


def _column_equal_to(outcomes: Floats, y: object, table: Table, named: set[int]) -> int | None:
    """The column that the outcomes were taken from, which must not pass for an expert."""
    known = np.flatnonzero(~np.isnan(outcomes))
    free = [j for j in range(table.index_levels, table.width) if j not in named]
    by_name = [j for j in free if table.names[j] == str(getattr(y, "name", None))]
    # An expert may well get one round exactly right.
    for candidates in by_name, (free if len(known) > 1 else []):
        found = [j for j in candidates if _holds(table.columns[j].floats(), outcomes)]
        if len(found) > 1:
            names = brief([table.names[j] for j in found])
            raise InputError(f"the columns {names} all equal y: give the name of its own as y")
        if found:
            return found[0]
    return None


def _holds(values: Floats | None, outcomes: Floats) -> bool:
    return values is not None and np.array_equal(values, outcomes, equal_nan=True)


@compiled
def _copy_in(out: Floats, values: Floats) -> int:
    """Returns how many values are too large."""
    wild = 0
    for i in range(len(values)):
        out[i] = values[i]
        wild += abs(values[i]) > LARGEST
    return wild


def numbers_in(name: str, values: Frame) -> Floats:
    """Floats in which every missing value is NaN. Text is refused with its place."""
    if is_frame(values):
        values = as_pandas(values)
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


def _has_gaps(values: Frame) -> bool:
    kinds = values.dtypes if values.ndim == 2 else [values.dtype]
    return any(not isinstance(kind, np.dtype) or kind.kind == "O" for kind in kinds)


def require_order(dates: np.ndarray, place: Callable[[int], str]) -> None:
    backward = ~(dates[1:] >= dates[:-1])
    if backward.any():
        i = int(backward.argmax()) + 1
        raise InputError(f"{place(i)}: the dates are out of order; sort the rows, oldest first")


def is_table(forecasts: object) -> bool:
    """Whether forecasts come with named columns, rather than as an array."""
    return is_frame(forecasts) or isinstance(forecasts, str | os.PathLike | Forecasts)


def gathered(forecasts: object, y: object, loss: Loss, known: Sequence[object] = ()) -> Forecasts:
    """Checked data that is ours to keep. Columns named after `known` experts are theirs."""
    if isinstance(forecasts, Forecasts):
        if y is not None:
            raise InputError("these forecasts were read with their outcomes: give no y")
        data = forecasts
    elif is_table(forecasts):
        data = _read(forecasts, y, _Roles(known=known), {})
    else:
        x = numbers_in("the forecasts", forecasts)
        if x.ndim != 2 or not x.size:
            raise InputError(f"forecasts must be a (rounds, experts) table, not shape {x.shape}")
        data = Forecasts(x, _outcomes(y, len(x), forecasts))
    if data.dates is not None and data.dates.dtype.kind != "M":
        data = data._replace(dates=None)  # each table may number its own rows
    return fit_for(data, loss)


def fit_for(data: Forecasts, loss: Loss) -> Forecasts:
    """A copy with only values that the loss can take."""
    place = data.place or _place_in_arrays
    x, y = checked(data.x, loss, place), checked(data.y, loss, place)
    return data._replace(x=x, y=y, place=None)


def _place_in_arrays(i: int, k: int | None = None) -> str:
    return f"y, row {i}" if k is None else f"column {k}, row {i}"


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


def by_name(values: Frame, experts: Sequence[object], what: str) -> Any:
    """A dict or a pandas Series as a list in the experts' order. Those left out are NaN."""
    if not (isinstance(values, Mapping) or (is_pandas(values) and values.ndim == 1)):
        return values
    given = {str(name): value for name, value in values.items()}
    unnamed = not isinstance(values, Mapping) and list(values.index) == list(range(len(experts)))
    if unnamed and given.keys() != set(map(str, experts)):
        return values
    strangers = given.keys() - set(map(str, experts))
    if strangers:
        raise InputError(f"{what} names {brief(min(strangers))}, who is not among the experts")
    if any(np.ndim(value) for value in given.values()):
        raise InputError(f"{what} needs one number for each name: give several rounds as a frame")
    return [given.get(str(name), np.nan) for name in experts]
