"""A table of forecasts: which columns are the experts, the outcome and the time."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.formats.dates import dates_in, is_date, order_shown
from hannan.formats.numbers import is_missing, is_number, number
from hannan.formats.series import (
    column_named,
    counts_rounds,
    is_index_name,
    is_timely,
    require_forward,
    with_hours,
)
from hannan.formats.sheet import Sheet, label_of

_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d*)?))?")


class ForecastTable(NamedTuple):
    sheet: Sheet
    names: Sequence[str]
    experts: Sequence[int]
    target: int
    when: int | None
    dates: Any
    order: str | None = None


def read_forecasts(
    sheet: Sheet,
    target: str,
    experts: Sequence[str] = (),
    ignore: Sequence[str] = (),
    dates: str | None = None,
    usual: str | None = None,
) -> ForecastTable:
    """`dates` is the order of day and month; `usual` is what to take if the table shows none."""
    if len(sheet) < 2:
        raise InputError("it needs a header, and a row for each round")
    outcome, header = column_named(sheet, target, "target"), sheet.row(0)
    chosen = [column_named(sheet, name, "expert") for name in experts]
    unused = {outcome, *(column_named(sheet, name, "column") for name in ignore)}
    others = [j for j in range(sheet.width) if j not in unused and j not in chosen]
    names, first, last = list(map(label_of, header)), sheet.row(1), sheet.row(-1)

    def is_dated(j: int) -> bool:
        ends = first[j], last[j]
        return all(not (is_missing(x) or is_number(x)) and is_date(x) for x in ends)

    def is_counter(j: int) -> bool:
        if chosen or not (header[j] or j == 0):
            return is_index_name(header[j])
        if not (is_index_name(header[j]) or is_timely(header[j])):
            return False
        cells = sheet.column(j, 1)
        if not any(map(is_number, cells)):
            return is_index_name(header[j])
        return counts_rounds(header[j], _counts(cells))

    dated = [j for j in others if is_dated(j)]
    indices = dated + [j for j in others if j not in dated and is_counter(j)]
    chosen = chosen or [j for j in others if j not in indices]
    if not chosen or outcome in chosen:
        raise InputError("it needs a column for each expert, besides the target")
    uses = Counter(names)
    for j in chosen:
        if not header[j]:
            raise sheet.error(0, j, "this column has no name")
        if uses[names[j]] > 1:
            column_named(sheet, names[j], "expert")  # which refuses it, with the place
    shown = (order_shown(sheet.column(j, 1)) for j in dated if not first[j][:4].isdigit())
    order = dates or next(filter(None, shown), usual)
    when, times = _times(sheet, indices, dated, order) if indices else (None, None)
    return ForecastTable(sheet, names, chosen, outcome, when, times, order)


def _counts(cells: Sequence[str]) -> Floats:
    return np.array(list(map(number, cells)), float)


def _hours(name: str, cells: Sequence[str]) -> Floats | None:
    """A column's times of day in hours, if that is what it holds."""
    if all(clocks := list(map(_CLOCK.fullmatch, cells))):
        return np.array([x.groups("0") for x in clocks if x], float) @ [1, 1 / 60, 1 / 3600]
    return _counts(cells) if name == "hour" and all(map(is_number, cells)) else None


def _times(
    sheet: Sheet, indices: Sequence[int], dated: Sequence[int], order: str | None
) -> tuple[int, Any]:
    """The column that names the rounds, and their dates or numbers if they have any."""
    names = {j: sheet.row(0)[j].lower() for j in indices}
    columns = {j: sheet.column(j, 1) for j in indices}
    hours = {j: x for j in indices if (x := _hours(names[j], columns[j])) is not None}
    for j, cells in columns.items():
        spelled = j in dated or ("date" in names[j] and not any(map(is_number, cells)))
        if spelled and j not in hours:
            times = dates_in(cells, order, lambda i, j=j: sheet.place(i + 1, j))  # type: ignore[misc]
            return j, with_hours(times, next(iter(hours.values()))) if hours else times
    for j, cells in columns.items():
        require_forward(names[j], counts := hours[j] if j in hours else _counts(cells))
    rises = len(indices) == 1 and names[j] not in ("day", "week", "month", "id") and j not in hours
    return indices[0], counts if rises and np.isfinite(counts).all() else None
