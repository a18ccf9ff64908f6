"""Cells that hold more than a number: records such as `6-4-1 (59%)`, and scores such as `2:1`."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from hannan.formats.numbers import any_number, is_missing, number

_COUNT = r"(\d{1,15}(?:[.,]\d{1,15})?|\d{0,15}½|1/2)"
_DASH = r" ?[-:\u2013\u2014\u2212] ?"
_RECORD = re.compile(rf"{_COUNT}{_DASH}{_COUNT}(?:{_DASH}{_COUNT})?")
_LETTERED = re.compile(r"(?i)(\d{1,15}) ?([WLDT])[ ,/-]*")
_REMARKED = re.compile(r"([^()\n]{1,60}?)\s*(?:\(([^()]{1,60})\)|\n([^()]{1,60}))")
_GAMES = re.compile(r"(?i)(?:n ?= ?)?(\d[\d,]{0,18})(?: (?:games?|match(?:es)?))?")


class Entry(NamedTuple):
    """What a cell says. What it does not say is NaN."""

    value: float = math.nan
    games: float = math.nan
    wins: float = math.nan
    losses: float = math.nan
    ties: float = math.nan


def entry_in(cell: str, decimal: str = ".") -> Entry | None:
    """A number without its ±, a record, or a rate with its games, as in `55% (120)`."""
    value = number(cell.partition("±")[0].strip(), decimal)
    if value is not None:
        return Entry(value) if math.isfinite(value) else None
    if record := record_in(cell):
        return record
    remarked = _REMARKED.fullmatch(cell)
    if remarked is None:
        return None
    main, remark = remarked[1], (remarked[2] or remarked[3]).strip()
    # A percentage beside a record only repeats it, by one of several rules for ties.
    for tallies, rate in (main, remark), (remark, main):
        if (record := record_in(tallies)) and any_number(rate) is not None:
            return record
    value, games = any_number(main), _GAMES.fullmatch(remark)
    if value is None or games is None or not math.isfinite(value):
        return None
    return Entry(value, games=float(games[1].replace(",", "")))


def is_entry(cell: str) -> bool:
    return bool(entry_in(cell) or entry_in(cell, ","))


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_entry(cell))


def record_in(cell: str) -> Entry | None:
    """Wins, losses and perhaps ties, as in `6-4`, `6-4-1` or `6W 1D 4L`."""
    if parts := _RECORD.fullmatch(cell):
        ties = math.nan if parts[3] is None else _count(parts[3])
        return Entry(wins=_count(parts[1]), losses=_count(parts[2]), ties=ties)
    lettered = _LETTERED.findall(cell)
    counts = {letter.upper().replace("D", "T"): float(count) for count, letter in lettered}
    if _LETTERED.sub("", cell) or len(counts) < len(lettered) or not {"W", "L"} <= counts.keys():
        return None
    return Entry(wins=counts["W"], losses=counts["L"], ties=counts.get("T", 0.0))


def _count(text: str) -> float:
    return float(text.replace("1/2", "½").replace("½", ".5").replace(",", "."))
