"""Numbers as people spell them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from hannan.base.arrays import Floats

MISSING = {
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "missing", "\\n"),
    *("-", "--", "\u2013", "\u2014", ".", "?"),
}
_TIDY = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"}
    | {"\uff0e": ".", "\uff0c": ",", "\uff0d": "-", "\uff05": "%"}  # full width
    | dict.fromkeys("$€£¥")
)
_SPELLINGS = {
    mark: re.compile(
        rf"([+-]?) ?([1-9]\d{{0,2}}([{other} '])\d{{3}}(?:\3\d{{3}})*|\d*+)"
        rf"(?:[{mark}](\d*+))?([eE][+-]?\d++)?( ?%)?"
    )
    for mark, other in (".,", ",.")
}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_FRACTION = re.compile(r"([+-]?\d{1,400}) ?/ ?(0{0,9}[1-9]\d{0,400})")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def number(cell: str, decimal: str = ".") -> float | None:
    """The value of a cell, which may be infinite, or None if it holds no number."""
    if decimal == "." and "_" not in cell:
        with suppress(ValueError):
            value = float(cell)
            return None if math.isnan(value) else value
    cell = cell.translate(_TIDY).strip()
    if cell.startswith("(") and cell.endswith(")"):
        inside = cell[1:-1]
        if "," not in inside or (decimal == "." and _THOUSANDS.fullmatch(inside)):
            cell = "-" + inside  # an accountant's minus, since it is not a pair
    if ratio := _FRACTION.fullmatch(cell):
        exact = Fraction(int(ratio[1]), int(ratio[2]))
        return float(exact) if abs(exact) < 1e308 else math.inf
    parts = _SPELLINGS[decimal].fullmatch(cell)
    if parts is None:
        return None
    sign, whole, grouping, fraction, exponent, percent = parts.groups("")
    if not (whole or fraction):
        return None
    whole = whole.replace(grouping, "")
    if percent:  # moving the point keeps 7.3% equal to 0.073
        whole, fraction = whole[:-2], whole[-2:].zfill(2) + fraction
    return float(f"{sign}0{whole}.{fraction}{exponent}")


def any_number(cell: str) -> float | None:
    """The value with a decimal point, or else with a decimal comma."""
    value = number(cell)
    return number(cell, ",") if value is None else value


def is_number(cell: str) -> bool:
    return any_number(cell) is not None


def counts_from(start: int, cells: Sequence[str]) -> bool:
    return list(cells) == list(map(str, range(start, start + len(cells))))


def pair(cell: str, decimal: str = ".") -> tuple[float, float] | None:
    """The two payoffs in a cell such as `3,1`, `(3, 1)` or `(0,5; 1)`."""
    separators = ["; ", ", ", ","]
    if cell[:1] + cell[-1:] in ("()", "[]"):
        cell = cell[1:-1]
        separators[0] = ";"
    for separator in separators:
        parts = cell.split(separator)
        if len(parts) == 2:
            first, second = (number(part.strip(), decimal) for part in parts)
            return None if first is None or second is None else (first, second)
    return None


def is_pair(cell: str) -> bool:
    return bool(pair(cell, ".") or pair(cell, ","))


def is_value(cell: str) -> bool:
    if cell[:1].isalpha() and cell[0] not in "iI":  # a quick answer for most labels, but inf
        return False
    return is_number(cell) or is_pair(cell)


def decimal_mark(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The mark that some cell proves, and else a cell such as `1,234` that has two readings."""
    doubtful = None
    for cell in cells:
        if "," in cell or "." in cell:
            point, comma = number(cell, "."), number(cell, ",")
            if (point is None) != (comma is None):
                return "," if point is None else ".", None
            if point != comma:
                doubtful = doubtful or cell
    return None, doubtful


def spelled(values: Floats) -> list[str]:
    """The shortest text that reads back as each value. Gambit 16 refuses a plus in an exponent."""
    return [text.removesuffix(".0").replace("+", "") for text in map(repr, values.tolist())]
