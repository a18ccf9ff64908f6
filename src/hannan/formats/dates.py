"""A column of dates, times, weeks, months or quarters, as people spell them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from hannan.base.errors import brief
from hannan.base.inputs import choice
from hannan.formats.cells import Coded, Instants, coded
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
_BETWEEN_FIELDS = re.compile(r"[-/.,'\s年月日]+")
_PANDAS_WEEK = re.compile(r"(?<=-\d\d)/\d{4}-\d\d-\d\d$")  # its last day follows its first
_LETTER = re.compile("[A-Za-z]")
_RESPELLINGS = [  # of quarters and weeks, with the year first
    (r"(?i)^([QW]\d\d?)-?(\d{4})$", r"\2-\1"),
    (r"(?i)^Q(\d)-?(\d\d)$|^(\d)Q(\d\d)$", r"20\2\4-Q\1\3"),
    (r"(?i)^(\d{4})-?W(\d\d?)$", r"\1-W\2-1"),
]
_CLOCK = r"(?i:\d\d?:\d\d(?::\d\d(?:\.\d*)?)? ?(?:[AP]M)? ?(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?)"
_IN_WORDS = re.compile(r"(?=.*[A-Za-z])(?=.*(?<!\d)\d{4}(?!\d))")  # with letters and a year
_SLASHED_MONTH = re.compile(r"\d\d?/(19|20)\d\d|(19|20)\d\d/\d\d?")
_NUMERIC_MONTH = re.compile(r"\d\d?[./](19|20)\d\d|\d\d?/\d\d|(19|20)\d\d\.\d\d")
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
        named_month = named_for_time and _NUMERIC_MONTH.fullmatch(first)
        if not (named_month or _SLASHED_MONTH.fullmatch(first)):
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
    texts = table.columns[j].texts()
    readings = _readings(texts, orders)
    fitting = [Dates(found, name) for name, found in readings.items() if not np.isnat(found).any()]
    if not fitting:
        i = max(int(np.isnat(found).argmax()) for found in readings.values())
        cell = texts[i]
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
            problem = f"{brief(texts[i])} may have its day, month and year in two orders"
            raise table.error(i, j, f"{problem}: give dates={names} (--dates)")
    return fitting[0] if len(fitting) == 1 else Dates(fitting[0].instants)


def _parsed(texts: Sequence[str], spelling: str) -> Instants:
    """NaT where a text does not have the spelling."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        found = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    return np.array(found.tz_localize(None), "M8[us]")


def _since_midnight(clocks: Sequence[str]) -> np.ndarray:
    valid = (not clock or re.fullmatch(_CLOCK, clock) for clock in clocks)
    texts = [f"{_MIDNIGHT} {clock}" if ok else "" for clock, ok in zip(clocks, valid, strict=True)]
    moments = _parsed(list(map(str.strip, texts)), "mixed")
    return moments - np.datetime64(_MIDNIGHT)


def _readings(texts: Sequence[str], orders: Sequence[str]) -> dict[str | None, Instants]:
    """The dates under each order, or under None if the order makes no difference."""
    if all(text[:4].isdigit() for text in texts):
        standard = _parsed(texts, "ISO8601")
        if not np.isnat(standard).any():
            return {None: standard}
    days, clocks = _days_and_clocks(texts)
    since_midnight = _since_midnight(clocks.distinct)[clocks.codes]
    spelled = np.array(list(map(_hyphenated, days.distinct)), object)
    plain = _filled(np.full(len(spelled), np.datetime64("NaT", "us")), spelled, _DAYS + _PERIODS)
    wordy = np.isnat(plain) & [bool(_IN_WORDS.match(day)) for day in spelled]
    if wordy.any():
        plain[wordy] = _parsed([_spaced(day) for day in spelled[wordy]], "mixed")
    if not np.isnat(plain).any():
        return {None: plain[days.codes] + since_midnight}
    by_order = {order: _filled(plain, spelled, ORDERS[order]) for order in orders}
    return {order: found[days.codes] + since_midnight for order, found in by_order.items()}


def _days_and_clocks(texts: Sequence[str]) -> tuple[Coded, Coded]:
    """Many rows share a day or a time of day, and each of those is then parsed once."""
    cuts = [text.find(":") - 2 if ":" in text else len(text) for text in texts]
    days = coded([text[:cut] for text, cut in zip(texts, cuts, strict=True)])
    clocks = coded([text[cut:] for text, cut in zip(texts, cuts, strict=True)])
    return days.mapped(lambda day: re.sub(r"(?<=\d)T$", "", day)), clocks.mapped(str.strip)


def _hyphenated(day: str) -> str:
    day = _BETWEEN_FIELDS.sub("-", _PANDAS_WEEK.sub("", day)).strip("-")
    if _LETTER.search(day):
        for pattern, replacement in _RESPELLINGS:
            day = re.sub(pattern, replacement, day)
    return day


def _spaced(day: str) -> str:
    return day if re.fullmatch(r"(?i)\d{4}-Q\d", day) else day.replace("-", " ")


def _filled(known: Instants, days: np.ndarray, spellings: Sequence[str]) -> Instants:
    """`known`, with each gap filled by the first spelling that its day has."""
    found = known.copy()
    shapes = np.array(list(map(_shape, days)))
    for spelling in spellings:
        gaps = np.isnat(found) & (shapes == _shape(date(2000, 1, 3).strftime(spelling)))
        if gaps.any():
            found[gaps] = _parsed(days[gaps].tolist(), spelling)
    return found


def _shape(day: str) -> str:
    """How many fields a day has, and whether any is a word. Failing to parse it is slower."""
    return f"{day.count('-')} {'words' if _LETTER.search(day) else 'digits'}"
