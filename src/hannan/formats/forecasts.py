"""A table of forecasts: which columns are the outcome, the time and the experts."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.formats.cells import Instants
from hannan.formats.dates import clock_hours, holds_dates, read_dates
from hannan.formats.headers import may_name_rounds, names_rounds
from hannan.formats.numbers import is_number
from hannan.formats.table import HEADER, Table, floats_or_none

_CYCLES = {"hour": 24, "day": 366, "week": 53, "month": 12, "quarter": 4}
_TIMELY = re.compile(r"week|year|month|day|date|time|round|period|index|hour", re.IGNORECASE)
_KEY = re.compile(
    r"h|(.*[ _])?(id|key|code|horizon|lead|level|location|series|shop|store|station|region|fold)"
    r"|.*[ _]ahead|lead[ _]?time",
    re.IGNORECASE,
)
_ROW_NUMBERS = re.compile(r"|unnamed: 0|#|row|index", re.IGNORECASE)
_BOUND = re.compile(r".+-(lo|hi)-[\d.]+")  # of a model's interval, as Nixtla's libraries name it
_ISSUE = re.compile(r"cut-?off|issued|origin", re.IGNORECASE)
_HORIZON = re.compile(r"h|(.*[ _])?(horizon|lead|ahead)|lead[ _]?time", re.IGNORECASE)
_RADIX = 1000  # of a time that is several numbers, such as a year and a week
NOT_AN_EXPERT = (
    "mend it, or say if the column tells series apart (by=, --by), names the experts (long=, "
    "--long), dates the forecasts (issued=, --issued) or is to be left out (ignore=, --ignore)"
)


class Timeline(NamedTuple):
    """When the rounds were.

    Attributes:
        columns: Those that say so. The first has the dates, if any has.
        times: Each round's date or number, unless the columns only label the rounds.
        order: That of the day, month and year, if the dates depend on one.
    """

    columns: Sequence[int] = ()
    times: Instants | Floats | None = None
    order: str | None = None


def time_and_experts(
    table: Table,
    taken: set[int],
    time: Sequence[int] = (),
    experts: Sequence[int] = (),
    order: str | None = None,
    known: Collection[int] = (),
    any_order: bool = False,
) -> tuple[Timeline, list[int]]:
    """The roles of the columns that the user has not `taken` for the outcome or to ignore.

    Unless the user named the `experts`, every column is the time or an expert, or is asked about.
    Those that are `known` to be experts raise no doubt. Unless the rows may come in `any_order`,
    their order helps to tell what the time is.
    """
    named = {*taken, *time, *experts}
    if len(named) < len(taken) + len(time) + len(experts):
        raise InputError("a column is named for two roles: the target, time, an expert or ignored")
    free = [j for j in range(table.width) if j not in named]
    dated = [j for j in free if holds_dates(table, j, may_name_rounds(table.names[j]))]
    free = [j for j in free if j not in dated and j >= table.index_levels]
    # A column that was also made the index is one column of dates.
    dated = list({table.names[j]: j for j in dated}.values())
    named_time = bool(time)
    if not time:
        if len(dated) > 1:
            raise InputError(
                f"the columns {brief([table.names[j] for j in dated])} all hold dates: name the "
                "rounds' with time= (--time), the forecasts' with issued= (--issued), and any "
                "others with ignore= (--ignore)"
            )
        unknown = [j for j in free if j not in known and (table.header[j] or j == 0)]
        counters = [j for j in unknown if may_name_rounds(table.names[j])]
        alone = len(dated) + len(counters) == 1
        beside = dated and not all(names_rounds(table.names[j]) for j in counters)
        dates = read_dates(table, dated[0], order, not any_order).instants if beside else None
        time = dated + [j for j in counters if _counts_rounds(table, j, dates, alone)]
    elif not experts:
        free += [j for j in dated if j >= table.index_levels]
    timeline = _timeline(table, time, order, named_time, any_order)
    if not experts:
        experts = [j for j in free if j not in time]
        times = timeline.times
        shared = times is not None and bool((times[1:] == times[:-1]).any())
        for j in experts:
            if not table.header[j]:
                raise table.error(HEADER, j, "this column has no name")
            table.find(table.names[j], "expert")  # refuses a name that two columns have
            if j not in known:
                _require_expert(table, j, timeline.times if shared else None)
    return timeline, list(experts)


def require_no_lead(table: Table, by: Sequence[int], unused: Sequence[int]) -> None:
    """Forecasts that were made ahead must not be taken to know the latest outcomes."""
    names = table.names
    signs = [j for j in (*by, *unused) if _HORIZON.fullmatch(names[j])]
    signs += [j for j in unused if _ISSUE.fullmatch(names[j]) or holds_dates(table, j)]
    if signs:
        raise InputError(
            f"the column {brief(names[signs[0]])} may say that forecasts were made ahead: "
            "give delay= (--delay), which may be 0, or issued= (--issued)"
        )


def require_no_time(table: Table, columns: Sequence[int]) -> None:
    """The order of the rows must not stand for the time if one of these columns might."""
    for name in (table.names[j] for j in columns):
        if may_name_rounds(name) and not _ROW_NUMBERS.fullmatch(name):
            raise InputError(
                f"the column {brief(name)} may say when the rounds were: to have the rows sorted, "
                "name dates or numbers with time= (--time). If each series' rows already run from "
                "oldest to newest, leave it out with ignore= (--ignore)"
            )


def _is_whole(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 0 and bool((known == known.round()).all())


def _counts_rounds(table: Table, j: int, dates: Instants | None, alone: bool) -> bool:
    """Whether a column with a name such as "day" holds labels, or numbers that go up by one."""
    name, cells = table.names[j].lower(), table.columns[j]
    if names_rounds(name):
        return True
    values = floats_or_none(cells)
    if values is None:
        return not any(map(is_number, cells.coded().distinct))
    if not _is_whole(values):
        return False
    if name == "hour" and not alone:
        return bool(((values >= 0) & (values <= 24)).all())
    steps = np.diff(values)
    if dates is not None:
        counted = len(values) > 1 and values[0] <= 1 and bool((steps == 1).all())
        return counted or np.array_equal(values, _part_of(dates, name))
    if len(values) > 2 and (steps == -1).all():
        return True  # and it is refused for running backward
    fits = steps == 1
    if name in _CYCLES:
        fits |= (steps < 0) & (values[1:] <= 1) & (values[:-1] <= _CYCLES[name])
    if not alone:  # it may stand still, as the year does beside the month
        low, high = (1000, 9999) if name == "year" else (0, _CYCLES.get(name, 0))
        fits |= (steps == 0) & (values[1:] >= low) & (values[1:] <= high)
    return len(values) > 1 and bool(fits.all())


def _part_of(dates: Instants, name: str) -> Sequence[int]:
    """The dates' own year, month or the like, if the name is one of those."""
    import pandas as pd

    index = pd.DatetimeIndex(dates)
    if name == "week":
        return index.isocalendar().week.tolist()
    return getattr(index, name).tolist() if name in (*_CYCLES, "year") else []


def _require_expert(table: Table, j: int, times: Instants | Floats | None) -> None:
    """Refuse a column that may have another role. `times` are given if rows share some."""
    name = table.names[j]
    if _ISSUE.fullmatch(name):
        raise InputError(
            f"the column {brief(name)} may say when the forecasts were made, or be an expert: say "
            "which, with issued=, ignore= or experts= (--issued, --ignore, --expert)"
        )
    if _BOUND.fullmatch(name):
        raise InputError(
            f"the column {brief(name)} may bound an interval, or be an expert: choose the columns "
            "with ignore= or experts= (--ignore, --expert)"
        )
    timely, keyed = may_name_rounds(name), bool(_KEY.fullmatch(name))
    if not (timely or keyed or times is not None or _TIMELY.search(name)):
        return
    values = floats_or_none(table.columns[j])
    if values is None:
        return  # it is refused with the place of its first word
    whole, rising = _is_whole(values), len(values) > 2 and bool((np.diff(values) > 0).all())
    if (timely and (whole or rising)) or (whole and rising and _TIMELY.search(name)):
        role = "count the rounds"
    elif whole and (keyed or (times is not None and _repeats_at_each(values, times))):
        role = "tell series apart"
    else:
        return
    raise InputError(
        f"the column {brief(name)} may {role}, or be an expert: say which, with time=, by=, "
        "delay=, ignore= or experts= (--time, --by, --delay, --ignore, --expert)"
    )


def _repeats_at_each(values: Floats, times: Instants | Floats) -> bool:
    """Whether several times each have the same few values once, as they would have keys."""
    keys, moments = len(np.unique(values)), len(np.unique(times))
    if min(keys, moments) < 2 or keys * moments != len(values):
        return False
    return len(set(zip(times.tolist(), values.tolist(), strict=True))) == len(values)


def _timeline(
    table: Table, columns: Sequence[int], order: str | None, named: bool, any_order: bool
) -> Timeline:
    """Numbers that the user has `named` as the time are taken at their word."""
    dated = [j for j in columns if holds_dates(table, j, named_for_time=True)]
    if len(dated) > 1:
        raise InputError("time takes one column of dates, and perhaps one of hours")
    counts: dict[int, Floats | None] = {}
    clocks = []
    for j in [j for j in columns if j not in dated]:
        hours = clock_hours(table, j)
        counts[j] = floats_or_none(table.columns[j]) if hours is None else hours
        if hours is not None or table.names[j].lower() == "hour":
            clocks.append(j)
    if dated:
        times, order = read_dates(table, dated[0], order, rising=not any_order)
        hours = counts[clocks[0]] if clocks else None
        if hours is not None and (times == times.astype("M8[D]")).all():
            if np.isnan(hours).any():
                raise table.error(int(np.isnan(hours).argmax()), clocks[0], "the hour is missing")
            times = times + (hours * 3.6e9).round().astype("m8[us]")
        if named:
            _require_undivided(table, times, [j for j in counts if j not in clocks[:1]])
        return Timeline([*dated, *counts], times, order)
    numeric = {j: values for j, values in counts.items() if values is not None}
    if named and len(numeric) == len(counts):
        return Timeline(columns, _as_one_number(table, numeric))
    for j, values in counts.items():
        name = table.names[j].lower()
        if _ROW_NUMBERS.fullmatch(name):  # each table numbers its own rows, so they date nothing
            continue
        if values is None and "date" in name:
            read_dates(table, j, order)  # refuses the first cell that is no date
        if values is None or np.isnan(values).any():
            continue
        alone = all(k == j or _ROW_NUMBERS.fullmatch(table.names[k]) for k in counts)
        if alone and not clocks and name not in (*_CYCLES, "id"):
            return Timeline(columns, values)
        # Weeks and hours start over now and then, but never fall twice running.
        steps = np.diff(values)
        falls = steps[steps != 0] < 0
        if name != "id" and (falls[1:] & falls[:-1]).any():
            raise InputError(f"the column {brief(name)} runs backward: sort the rows, oldest first")
    return Timeline(columns)


def _require_undivided(table: Table, times: Instants, columns: Sequence[int]) -> None:
    """Beside dates only hours count, so no other part of the time may tell rounds apart."""
    for j in columns:
        _, firsts, moments = np.unique(times, return_index=True, return_inverse=True)
        codes = table.columns[j].coded().codes
        if (codes != codes[firsts[moments]]).any():
            raise InputError(
                f"the column {brief(table.names[j])} divides a date, as only hours can: give times "
                "of day such as 13:30, or call it 'hour' if it counts hours"
            )


def _as_one_number(table: Table, counts: dict[int, Floats]) -> Floats:
    """Times that sort as the columns do, with the first the weightiest."""
    times = np.zeros(len(table))
    for place, (j, values) in enumerate(counts.items()):
        if np.isnan(values).any():
            raise table.error(int(np.isnan(values).argmax()), j, "the time is missing")
        wrong = (values < 0) | (values >= _RADIX)
        if place > 0 and wrong.any():
            problem = f"a later part of the time must be under {_RADIX}: name the largest first"
            raise table.error(int(wrong.argmax()), j, problem)
        times = _RADIX * times + values
    return times
