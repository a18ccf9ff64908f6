"""Dates as people spell them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice

ORDERS = ("dmy", "mdy")


def _read(cells: Sequence[str], spelling: str | None, day_first: bool = False) -> Any:
    options: Any = {"dayfirst": day_first, "errors": "coerce", "utc": True}
    with warnings.catch_warnings(action="ignore"):
        if spelling is None:
            spelling = guess_datetime_format(cells[0], dayfirst=day_first) or "mixed"
        return pd.to_datetime(cells, format=spelling, **options).tz_localize(None)


def iso_dates(cells: Any) -> Any:
    """The dates in microseconds, or None unless all are spelled as ISO 8601."""
    return None if (dates := _read(cells, "ISO8601")).hasnans else dates.to_numpy("M8[us]")


def _by_order(cells: Sequence[str], day_first: bool) -> Any:
    dates = _read(cells, None, day_first and not cells[0][:4].isdigit())
    if not dates.hasnans:
        return dates
    # Mixed spellings are read one by one, but a year in front always has its month next.
    iso = _read(cells, "ISO8601")
    return iso.where(iso.notna(), _read(cells, "mixed", day_first))


def is_date(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and not _by_order([cell], False).hasnans


def dates_in(cells: Sequence[str], order: str | None, place: Callable[[int], str]) -> Any:
    """A column of dates. Where the day and month could be either way, only one may be in order."""
    orders = ORDERS if order is None else [choice("order of dates", order, ORDERS)]
    if (dates := iso_dates(cells)) is not None:
        return dates
    readings = [_by_order(cells, name == "dmy") for name in orders]
    if all(dates.hasnans for dates in readings):
        i = int(np.argmax(readings[0].isna()))
        raise InputError(f"{place(i)}: {brief(cells[i])} is not a date")
    readings = [dates for dates in readings if not dates.hasnans]
    rising = [dates for dates in readings if dates.is_monotonic_increasing] or readings[:1]
    if not rising[0].equals(rising[-1]):
        # A day over 12 cannot be a month, which a lenient reading would overlook.
        strict = [
            dates
            for dates, day_first in zip(rising, (True, False), strict=True)
            if (_leading(cells) == (dates.day if day_first else dates.month)).all()
        ]
        if len(strict) != 1:
            i = int(np.argmax(rising[0] != rising[-1]))
            raise InputError(
                f"{place(i)}: {brief(cells[i])} may have its day or its month first: give "
                "--dates dmy or --dates mdy"
            )
        rising = strict
    return rising[0].to_numpy("M8[us]")


def _leading(cells: Sequence[str]) -> Any:
    return pd.Series(cells).str.extract(r"(\d+)")[0].astype(float).to_numpy()


def order_shown(cells: Sequence[str]) -> str | None:
    """The order that a day over 12 proves, if any."""
    parts = pd.Series(cells).str.extract(r"^(\d\d?)[-/. ](\d\d?)[-/. ]\d").astype(float)
    shown = [order for order, j in zip(ORDERS, parts, strict=True) if (parts[j] > 12).any()]
    return shown[0] if len(shown) == 1 else None
