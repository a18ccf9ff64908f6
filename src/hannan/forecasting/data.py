"""Reading forecasts and outcomes as users hold them: arrays, frames or files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Unpack, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.forecasting import arrays
from hannan.forecasting.columns import Roles, listed
from hannan.forecasting.forecasts import Forecasts
from hannan.forecasting.losses import Loss
from hannan.forecasting.rows import Rows
from hannan.formats.frames import as_pandas, is_frame, is_pandas
from hannan.formats.sources import Reading, opened


class TableOptions(Roles, Reading, total=False):
    """What a table's columns are, and how its file was saved."""


def read_forecasts(
    source: object, y: object, *, delay: object = None, **options: Unpack[TableOptions]
) -> Forecasts:
    """Read a file or a frame of forecasts, for `aggregate`, whose arguments these are."""
    return _read(source, y, delay, options, known=())


def is_table(forecasts: object) -> bool:
    """Whether forecasts come with named columns, rather than as an array."""
    return is_frame(forecasts) or isinstance(forecasts, str | os.PathLike | Forecasts)


def gathered(
    forecasts: object,
    y: object,
    delay: object = None,
    options: TableOptions | None = None,
    known: Sequence[object] = (),
) -> Forecasts:
    """Forecasts from any source. Columns named after `known` experts are theirs."""
    options = options or {}
    if isinstance(forecasts, Forecasts):
        _require_none(options, "is for read_forecasts, and these forecasts are already read")
        if y is not None:
            raise InputError("these forecasts were read with their outcomes: give no y")
        if delay is None:
            return forecasts
        if forecasts.delays is not None or forecasts.issued:
            raise InputError("these forecasts were read with their delays: give no delay")
        return forecasts._replace(delays=arrays.as_delays(delay, len(forecasts.y), None))
    if is_table(forecasts):
        return _read(forecasts, y, delay, options, known)
    _require_none({**options, "levels": None}, "is only for a frame or a file")
    x, levels = arrays.numbers_in("the forecasts", forecasts), _levels(options.get("levels"))
    if levels is None and (x.ndim != 2 or not x.size):
        raise InputError(f"forecasts must be a (rounds, experts) table, not shape {x.shape}")
    if levels is not None and (x.ndim != 3 or not x.size or x.shape[1] != len(levels)):
        raise InputError(
            f"forecasts must be (rounds, {len(levels)} levels, experts), not {x.shape}"
        )
    delays = None if delay is None else arrays.as_delays(delay, len(x), None)
    return Forecasts(x, arrays.as_outcomes(y, len(x), None), levels=levels, delays=delays)


def _require_none(options: Mapping[str, object], problem: str) -> None:
    for name, value in options.items():
        inputs.choice("option", name, TableOptions.__annotations__)
        if value is not None:
            raise InputError(f"{name} {problem}")


def _levels(levels: object) -> Floats | None:
    if levels is None:
        return None
    found = inputs.finite("levels", levels, ndim=1)
    arrays.require_levels(found, lambda i: f"levels, entry {i}")
    if (np.diff(found) <= 0).any():
        raise InputError("the levels must rise")
    return found.copy()


def fit_for(data: Forecasts, loss: Loss) -> Forecasts:
    """A copy with only values that the loss can take."""
    place = data.place or _place_in_arrays
    x, y = arrays.checked(data.x, loss, place), arrays.checked(data.y, loss, place)
    return data._replace(x=x, y=y, place=None)


def _place_in_arrays(t: int, *within: int) -> str:
    return f"column {within[-1]}, row {t}" if within else f"y, row {t}"


def _read(
    source: object, y: object, delay: object, options: TableOptions, known: Sequence[object]
) -> Forecasts:
    for name in options:
        inputs.choice("option", name, TableOptions.__annotations__)
    if delay is not None and options.get("issued") is not None:
        raise InputError("issued and delay both say which outcomes were known: give only one")
    reading = {name: value for name, value in options.items() if name in Reading.__annotations__}
    library = "polars" if is_frame(source) and not is_pandas(source) else "pandas"
    source = as_pandas(source) if is_frame(source) else source
    with opened(source, **cast(Reading, reading)) as table:
        if not len(table):
            raise InputError("it needs a header, and a row for each round")
        rows = Rows(source, table, y, delay, options, known)
        data = rows.regrouped() if rows.columns.any_order else rows.as_rounds()
        if data.given is None and not known:
            _require_wide(data, experts_named=bool(listed(options.get("experts"))))
    return data._replace(library=library)


def _require_wide(data: Forecasts, experts_named: bool) -> None:
    """Refuse a table whose rows for one time look like the parts of one round."""
    if data.dates is None:
        return
    tied = np.flatnonzero(data.dates[1:] == data.dates[:-1])
    if not len(tied):
        return
    agree = np.array_equal(data.y[tied], data.y[tied + 1], equal_nan=True)
    telling = agree and len(np.unique(data.y[tied])) > 1 and not experts_named
    if telling or data.x.shape[1] == 1:
        raise InputError(
            f"several rows are for {data.round_name(int(tied[0]))}: if each is one expert's, give "
            "long= (--long); if one quantile's, levels= (--levels); if one series', by= (--by). "
            "If each is a round, name two or more experts with experts= (--expert)"
        )
