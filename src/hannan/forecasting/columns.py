"""Which column of a table is what, from the user's options and the table itself."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.formats.forecasts import Timeline, require_no_lead, require_no_time, time_and_experts
from hannan.formats.table import Table

Names = str | Sequence[object] | None  # of one column, or of several


class Roles(TypedDict, total=False):
    """The options that say what a table's columns are.

    Attributes:
        time: The column that dates or numbers the rounds, or several, as a date and an hour.
        by: The columns that tell the series apart.
        long: In a table with a row for each expert, the columns of her name and of her forecast.
        levels: The column of quantile levels. With an array (T, L, K), the L levels themselves.
        issued: The column that says when each forecast was made.
        experts: Use only these experts.
        ignore: Leave these columns out.
        dates: The order of day, month and year: "dmy", "mdy" or "ymd".
    """

    time: Names
    by: Names
    long: Sequence[object] | None
    levels: str | Sequence[float] | None
    issued: str | None
    experts: Names
    ignore: Names
    dates: str | None


class Columns(NamedTuple):
    """The columns with each role. `forecasts` are the experts', or a long table's one."""

    target: int | None
    timeline: Timeline
    forecasts: list[int]
    by: list[int]
    expert: int | None
    level: int | None
    issued: int | None
    delay: int | None
    any_order: bool


def listed(names: object) -> list[object]:
    """One name or several."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _find_all(table: Table, names: object, what: str) -> list[int]:
    return list(dict.fromkeys(table.find(name, what) for name in listed(names)))


def _find_one(table: Table, name: object, what: str) -> int | None:
    if name is None:
        return None
    if len(listed(name)) != 1 or listed(name)[0] is not name:
        raise InputError(f"with a table, {what} is the name of one column, not {brief(name)}")
    return table.find(name, f"{what} column")


def find_columns(
    table: Table,
    y: object,
    outcomes: Floats | None,
    delay: object,
    roles: Roles,
    known: Sequence[object],
) -> Columns:
    """`y` names a column, or else gave the `outcomes`. `known` experts raise no doubt."""
    time = _find_all(table, roles.get("time"), "time")
    by = _find_all(table, roles.get("by"), "by column")
    level = _find_one(table, roles.get("levels"), "levels")
    issued = _find_one(table, roles.get("issued"), "issued")
    delays = table.find(delay, "delay column") if isinstance(delay, str) else None
    ignored = _find_all(table, roles.get("ignore"), "column")
    if roles.get("long") is None:
        expert, forecasts = None, _find_all(table, roles.get("experts"), "expert")
    else:
        expert, *forecasts = _long_columns(table, roles.get("long"))
    keys = [j for j in (*by, expert, level, issued) if j is not None]
    known_names = set(map(str, known))
    theirs = {j for j, name in enumerate(table.names) if name in known_names}
    taken = [*keys, *ignored]
    if delays is not None and delays not in by:  # a horizon may be both
        taken.append(delays)
    if outcomes is None:
        target: int | None = table.find(y, "target")
    else:
        target = _column_equal_to(outcomes, y, table, {*taken, *forecasts, *time, *theirs})
    if target is not None:
        taken.append(target)
    if len(set(taken)) < len(taken):
        twice = next(j for j in taken if taken.count(j) > 1)
        raise InputError(f"the column {brief(table.names[twice])} is named for two roles")
    any_order = bool(keys or time)
    timeline, forecasts = time_and_experts(
        table, set(taken), time, forecasts, roles.get("dates"), theirs, any_order
    )
    if not forecasts and not known:  # a later table may bring nothing but outcomes
        raise InputError("it needs a column for each expert, besides the target")
    used = {*taken, *timeline.columns, *forecasts}
    unused = [j for j in range(table.width) if j not in used]
    if any_order and delay is None and issued is None:
        require_no_lead(table, by, unused)
    if by and timeline.times is None:
        require_no_time(table, [*timeline.columns, *unused])
    return Columns(target, timeline, forecasts, by, expert, level, issued, delays, any_order)


def _long_columns(table: Table, names: object) -> list[int]:
    found = _find_all(table, names, "long column")
    if len(found) != 2:
        raise InputError(
            f"long names two columns, the experts' names and their forecasts, not {brief(names)}"
        )
    return found


def _column_equal_to(outcomes: Floats, y: object, table: Table, named: set[int]) -> int | None:
    """The column that the outcomes were taken from, which must not pass for an expert."""
    free = [j for j in range(table.index_levels, table.width) if j not in named]
    same_name = [j for j in free if table.names[j] == str(getattr(y, "name", None))]
    found = [j for j in same_name if _holds(table, j, outcomes)]
    # An expert may well get one round exactly right.
    if not found and np.count_nonzero(~np.isnan(outcomes)) > 1:
        found = [j for j in free if _holds(table, j, outcomes)]
    if len(found) > 1:
        names = brief([table.names[j] for j in found])
        raise InputError(f"the columns {names} all equal y: give the name of its own as y")
    return found[0] if found else None


def _holds(table: Table, j: int, outcomes: Floats) -> bool:
    values = table.columns[j].floats()
    return values is not None and np.array_equal(values, outcomes, equal_nan=True)
