"""A column of dates, times, weeks, months or quarters, as people spell them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.errors import brief
from hannan.base.inputs import choice
from hannan.formats.cells import Instants, coded
from hannan.formats.numbers import is_missing, is_number
from hannan.formats.table import Table

# The formats below are for cells whose fields have been joined by hyphens.
ORDERS = {
    "dmy": ["%d-%m-%Y", "%d-%m-%y"],
    "mdy": ["%m-%d-%Y", "%m-%d-%y"],
    "ymd": ["%y-%m-%d"],
}
_DAYS = ["%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y", "%d-%B-%y", "%B-%d-%y"]
_PERIODS = ["%Y-%m", "%m-%Y", "%YM%m", "%b-%y", "%B-%y", "%m-%y", "%G-W%V-%u"]
_RESPELLINGS = [
    (r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1"),  # a week, as pandas writes it
    (r"[-/.,'\s年月日]+", "-"),
    (r"-$", ""),
    (r"(?i)^([QW]\d\d?)-?(\d{4})$", r"\2-\1"),
    (r"(?i)^Q(\d)-?(\d\d)$|^(\d)Q(\d\d)$", r"20\2\4-Q\1\3"),
    (r"(?i)^(\d{4})-?W(\d\d?)$", r"\1-W\2-1"),
]
_CLOCK = r"(?i:\d\d?:\d\d(?::\d\d(?:\.\d*)?)? ?(?:[AP]M)? ?(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?)"
_DAY_AND_CLOCK = re.compile(rf"(.*?)(?:[T ,]+({_CLOCK}))?", re.DOTALL)
_IN_WORDS = re.compile(r"(?=.*[A-Za-z])(?=.*(?<!\d)\d{4}(?!\d))")  # with letters and a year
_SLASHED_MONTH = re.compile(r"\d\d?/(19|20)\d\d|(19|20)\d\d/\d\d?")
_NUMERIC_MONTH = re.compile(r"\d\d?[./](19|20)\d\d|\d\d?/\d\d")
_MIDNIGHT = "2000-01-01"


class Dates(NamedTuple):
    """`order` is that of the day, month and year, where the cells depend on one."""

    instants: Instants
    order: str | None = None


def holds_dates(table: Table, j: int, named_for_time: bool = False) -> bool:
    """Whether a column's first value is a date. 10/26 and 10.2026 need a name that says so."""
    cells = table.columns[j]
    texts = map(cells.text, range(len(cells)))
    first = next((text for text in texts if not is_missing(text)), "")
    if is_number(first):
        month = _NUMERIC_MONTH if named_for_time else _SLASHED_MONTH
        if not (_SLASHED_MONTH.fullmatch(first) or month.fullmatch(first)):
            return False
    elif not re.search(r"\d", first):
        return False
    elif re.match(r"\d{4}-\d\d-\d\d", first):
        return True
    return any(not np.isnat(found[0]) for found in _readings([first], list(ORDERS)).values())


def clock_hours(table: Table, j: int) -> np.ndarray | None:
    """A column's times of day in hours, if that is what it holds."""
    if not re.fullmatch(_CLOCK, table.columns[j].text(0)):
        return None
    distinct, codes = table.columns[j].coded()
    return (_since_midnight(distinct) / np.timedelta64(1, "h"))[codes]


def read_dates(table: Table, j: int, order: str | None = None, rising: bool = False) -> Dates:
    """A column of dates, in the one order of day, month and year that fits every cell.

    If the rows are known to be `rising` in time, only an order that makes them so fits.
    """
    orders = list(ORDERS) if order is None else [choice("order of dates", order, ORDERS)]
    instants = table.columns[j].instants()
    if instants is not None and not np.isnat(instants).any():
        return Dates(instants)
    distinct, codes = table.columns[j].coded()
    readings = {name: found[codes] for name, found in _readings(distinct, orders).items()}
    fitting = [Dates(found, name) for name, found in readings.items() if not np.isnat(found).any()]
    if not fitting:
        i = max(int(np.isnat(found).argmax()) for found in readings.values())
        cell = distinct[codes[i]]
        problem = "a date is missing" if is_missing(cell) else f"{brief(cell)} is not a date"
        raise table.error(i, j, problem + (f" in the order {order} (--dates)" if order else ""))
    if rising:
        in_order = [x for x in fitting if (x.instants[1:] >= x.instants[:-1]).all()]
        fitting = in_order or fitting[:1]
    for other in fitting[1:]:
        differs = other.instants != fitting[0].instants
        if differs.any():
            i = int(differs.argmax())
            names = " or ".join(repr(x.order) for x in fitting)
            problem = f"{brief(distinct[codes[i]])} may have its day, month and year in two orders"
            raise table.error(i, j, f"{problem}: give dates={names} (--dates)")
    return fitting[0] if len(fitting) == 1 else Dates(fitting[0].instants)


def _parsed(texts: Sequence[str], spelling: str) -> Instants:
    """NaT where a text does not have the spelling."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        found = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    return np.array(found.tz_localize(None), "M8[us]")


def _since_midnight(clocks: Sequence[str]) -> np.ndarray:
    moments = _parsed([f"{_MIDNIGHT} {clock}".strip() for clock in clocks], "mixed")
    return moments - np.datetime64(_MIDNIGHT)


def _readings(texts: Sequence[str], orders: Sequence[str]) -> dict[str | None, Instants]:
    """The dates under each order, or under None if the order makes no difference."""
    if all(text[:4].isdigit() for text in texts):
        standard = _parsed(texts, "ISO8601")
        if not np.isnat(standard).any():
            return {None: standard}
    # Many rows share a day or a time of day, and each of those is parsed once.
    parts = [match.groups("") for match in map(_DAY_AND_CLOCK.fullmatch, texts) if match]
    days = coded([day for day, _ in parts])
    clocks = coded([clock for _, clock in parts])
    since_midnight = _since_midnight(clocks.distinct)[clocks.codes]
    spelled = np.array(days.distinct, object)
    for pattern, replacement in _RESPELLINGS:
        spelled[:] = [re.sub(pattern, replacement, day) for day in spelled]
    plain = _filled(np.full(len(spelled), np.datetime64("NaT", "us")), spelled, _DAYS + _PERIODS)
    wordy = np.isnat(plain) & [bool(_IN_WORDS.match(day)) for day in spelled]
    plain[wordy] = _parsed([_for_pandas(day) for day in spelled[wordy]], "mixed")
    if not np.isnat(plain).any():
        return {None: plain[days.codes] + since_midnight}
    by_order = {order: _filled(plain, spelled, ORDERS[order]) for order in orders}
    return {order: found[days.codes] + since_midnight for order, found in by_order.items()}


def _for_pandas(day: str) -> str:
    return day if re.fullmatch(r"(?i)\d{4}-Q\d", day) else day.replace("-", " ")


def _filled(known: Instants, days: np.ndarray, spellings: Sequence[str]) -> Instants:
    """`known`, with each gap filled by the first spelling that its day has."""
    found = known.copy()
    for spelling in spellings:
        gaps = np.isnat(found)
        if gaps.any():
            found[gaps] = _parsed(days[gaps].tolist(), spelling)
    return found
