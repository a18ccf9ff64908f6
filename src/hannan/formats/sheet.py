"""The one table reader: a rectangle of cells, whatever the file."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice
from hannan.base.paths import read_text
from hannan.base.reports import counted
from hannan.formats import dialects
from hannan.formats.dialects import SPACE
from hannan.formats.numbers import (
    counts_from,
    decimal_mark,
    is_missing,
    is_number,
    is_value,
    number,
)

_SAMPLE, _SAMPLED_LENGTH = 40, 400
_FILLED = re.compile(r'[^\s;,|"]')
_FORMULA = ("=", "+", "-", "@", "'")
_FENCE = "```"  # around a table that was pasted from Markdown
_ASIDE = ("#", _FENCE)
_NOTES = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)
_TOTALS = {"total", "totals", "grand total", "sum"}


class Sheet:
    """Rows of equal width, without the titles, notes and blank rows and columns around them.

    Rows stay text until they are asked for, so that NumPy can convert the numbers in bulk.
    """

    def __init__(self, text: str, delimiter: str | None = None, decimal: str | None = None) -> None:
        self.decimal = decimal and choice("decimal mark", decimal, (".", ","))
        if hint := re.match(r'"?sep=([\t;,|])"?[;,]*\n', text):
            text, delimiter = text[hint.end() - 1 :], hint[1]
        records = dialects.records(text)
        kept = np.fromiter(map(bool, map(_FILLED.search, records)), bool, len(records))
        self._records, self._lines = list(itertools.compress(records, kept)), kept.nonzero()[0] + 1
        if not self._records:
            raise InputError("it holds no table")
        last = self._records[-_SAMPLE:]
        sample = [record for record in last if not record.startswith(_ASIDE)] or last
        self.delimiter = delimiter or dialects.delimiter_of(list(map(_start_of, sample)))
        self._plain = dialects.is_plain(text, self.delimiter)
        widths = Counter(map(self._width_of, sample))
        self.width = max(widths, key=lambda width: (width > 1, widths[width], width))
        self.title, self.spanning = "", ""
        self._trim()
        self._square_up()

    def __len__(self) -> int:
        return len(self._records)

    def _split(self, record: str) -> list[str]:
        return dialects.split(record, self.delimiter)

    def _is_prose(self, i: int) -> bool:
        """Whether a row is a title or a note, rather than part of the table."""
        cells = self._split(self._records[i])
        filled = [cell for cell in cells if cell]
        if not filled or is_value(filled[0]):
            return not filled
        if cells[0].startswith(_ASIDE) and len(cells) != self.width:
            return True
        if len(filled) == 1 and self.width > 1:
            return self.width > 2 or bool(cells[0])
        apart = i + 1 < len(self) and self._lines[i + 1] > self._lines[i] + 1
        if self.delimiter == SPACE and len(cells) not in (self.width - 1, self.width):
            return apart or sum(map(is_number, cells)) < len(cells) / 3
        below = self._split(self._records[i + 1]) if i + 1 < len(self) else cells
        headed = not any(map(is_value, below)) and is_value(self._split(self._records[-1])[-1])
        narrower = len(filled) < len(below) - (bool(below[0]) and not all(below))
        return (apart and len(filled) < self.width - 1) or (headed and narrower and bool(cells[0]))

    def _trim(self) -> None:
        top, end = 0, len(self)
        while top < min(end - 1, _SAMPLE) and self._is_prose(top):
            top += 1
        # Notes under the table stand apart from it, unlike a last row that was cut short.
        for i in range(end - 1, max(top, end - _SAMPLE), -1):
            if not self._is_prose(i) or self._split(self._records[i])[0][:1].isdigit():
                break
            if self._lines[i] > self._lines[i - 1] + 1 or self._records[i].startswith(_ASIDE):
                end = i
        if top and not (above := self._split(self._records[top - 1]))[0]:
            self.spanning = "".join(above)  # a name that is centered over the columns
        if top and not (top == 1 and self.spanning):
            title = " ".join(filter(None, self._split(self._records[0])))
            self.title = "" if title.startswith(_FENCE) else title.lstrip("# ")
        outside = itertools.chain(range(top), range(end, len(self)))
        self.asides = {int(self._lines[i]): self._split(self._records[i]) for i in outside}
        self._records, self._lines = self._records[top:end], self._lines[top:end]

    def _square_up(self) -> None:
        mark = self.delimiter
        if self._plain and mark != SPACE:
            marks = map(str.count, self._records, itertools.repeat(mark))
            widths = np.fromiter(marks, np.int64, len(self)) + 1
        else:
            widths = np.fromiter(map(self._width_of, self._records), np.int64, len(self))
        self._columns: Sequence[int] = range(self.width)
        if len(self) > 1 and widths[0] == self.width - 1 == widths[1] - 1:
            head, body = self._split(self._records[0]), self._split(self._records[1])
            # R writes no corner, so its header is a cell short.
            if body[-1] and not any(map(is_value, head)) and self._has_row_names():
                self._records[0], widths[0] = '""' + mark + self._records[0], self.width
                self._plain = False
        if len(uneven := np.flatnonzero(widths != self.width).tolist()):
            whole = (self._records[i] for i in np.flatnonzero(widths >= self.width)[:_SAMPLE])
            used = max(
                (j + 1 for x in whole for j, cell in enumerate(self._split(x)) if cell), default=0
            )
            for i in uneven:
                self._records[i] = self._refitted(i, min(used, self.width))
        ends = list(enumerate(zip(self.row(0), self.row(-1), strict=True)))
        self._columns = [
            j
            for j, (head, foot) in ends
            if (head or foot or any(self._cells(j)))
            and not (j and _NOTES.fullmatch(head) and not any(map(is_value, self._cells(j))))
        ]
        self.width = len(self._columns)
        if not self.width:
            raise InputError("it holds no table")
        if len(self) > 2 and self.row(-1)[0].lower().rstrip(":") in _TOTALS:
            raise self.error(len(self) - 1, None, "a row of totals is not data: remove it")

    def _has_row_names(self) -> bool:
        names = [self._split(record)[0] for record in self._records[1:_SAMPLE]]
        return counts_from(1, names) or not any(map(is_value, names))

    def _width_of(self, record: str) -> int:
        if self.delimiter != SPACE and dialects.is_plain(record, self.delimiter):
            return record.count(self.delimiter) + 1
        return len(self._split(record))

    def _refitted(self, i: int, used: int) -> str:
        """A row with the table's width, if it differs only by empty cells at its end."""
        cells = self._split(self._records[i])
        if len(cells) < used or any(cells[self.width :]) or self.delimiter == SPACE:
            problem = f"this row has {counted(len(cells), 'cell')}, and others {self.width}"
            raise self.error(i, None, problem)
        return joined([(cells + [""] * self.width)[: self.width]], self.delimiter).rstrip("\n")

    def _cells(self, j: int, top: int = 0) -> Iterator[str]:
        mark = None if self.delimiter == SPACE else self.delimiter
        for record in itertools.islice(self._records, top, None):
            if dialects.is_plain(record, self.delimiter):
                yield record.split(mark, j + 1)[j].strip()
            else:
                yield self._split(record)[j]

    def drop_first_column(self) -> None:
        self._columns, self.width = self._columns[1:], self.width - 1

    def has_numbered_header(self) -> bool:
        """Whether the first row is 0, 1, 2, ..., as pandas names columns, over no other integer."""
        first = self.row(0)
        skipped = int(not first[0])
        if len(self) < 2 or not counts_from(0, first[skipped:]):
            return False
        below = itertools.islice(self.cells(1, range(skipped, self.width)), _SAMPLE**2)
        return not any(cell.lstrip("-").isdigit() for cell in below)

    def has_gap(self) -> bool:
        """Whether a blank column, or a lone blank line halfway down, parts two blocks."""
        if self._columns[-1] - self._columns[0] >= self.width:
            return True
        gaps = np.flatnonzero(np.diff(self._lines) > 1) + 1
        if len(gaps) != 1 or gaps[0] < 2 or len(self) < 4:
            return False
        first, second = (  # whether each block has a header
            not row[0] or not re.search(r"\d", row[-1]) for row in (self.row(0), self.row(gaps[0]))
        )
        return bool(0 <= 2 * gaps[0] - len(self) - (first and not second) <= 1)

    def row(self, i: int) -> list[str]:
        cells = self._split(self._records[i])
        return cells if len(cells) == len(self._columns) else [cells[j] for j in self._columns]

    def column(self, j: int, top: int = 0) -> list[str]:
        j, mark = self._columns[j], None if self.delimiter == SPACE else self.delimiter
        if self._plain:
            return [record.split(mark, j + 1)[j].strip() for record in self._records[top:]]
        return list(self._cells(j, top))

    def cells(self, top: int, columns: Sequence[int]) -> Iterator[str]:
        for row in map(self.row, range(top, len(self))):
            yield from map(row.__getitem__, columns)

    def place(self, i: int, j: int | None = None) -> str:
        return f"line {self._lines[i]}" + ("" if j is None else f", column {self._columns[j] + 1}")

    def error(self, i: int, j: int | None, problem: str) -> InputError:
        return InputError(f"{self.place(i, j)}: {problem}")

    def mark(self, cells: Iterable[str]) -> str:
        """The decimal mark of some cells."""
        if self.decimal:
            return self.decimal
        proven, doubtful = decimal_mark(cells)
        # A comma-separated file has decimal points, and one with semicolons has commas.
        usual = {",": ".", ";": ","}.get(self.delimiter, ".")
        if doubtful is None or usual in doubtful or self.delimiter == ",":
            return proven or (usual if doubtful else ".")
        raise InputError(
            f"{brief(doubtful)} may have decimals or thousands: give the decimal mark, as "
            "decimal=',' or '.' (--decimal)"
        )

    def numbers(self, top: int, columns: Sequence[int], holes: bool = False) -> Floats:
        """The finite numbers from row `top` down. With `holes`, missing ones are NaN."""
        if top >= len(self) or not columns:
            raise InputError("it holds labels, but no numbers")
        simple = self.delimiter != ";" and self.decimal != ","
        if simple and (values := self._in_bulk(top, columns, ".", holes)) is not None:
            return values
        marked = any("," in x or "." in x for x in self._records[top:])
        mark = self.mark(self.cells(top, columns) if marked else ())
        if (values := self._in_bulk(top, columns, mark, holes)) is not None:
            return values
        values = np.empty((len(self) - top, len(columns)))
        for i, row in enumerate(map(self.row, range(top, len(self)))):
            values[i] = [number(row[j], mark) for j in columns]
            for j in itertools.compress(columns, ~np.isfinite(values[i])):
                if not (holes and is_missing(row[j])):
                    named = f" (under {brief(self.row(0)[j])})" if top else ""
                    raise self.error(top + i, j, _complaint(row[j], mark) + named)
        return values

    def _in_bulk(self, top: int, columns: Sequence[int], mark: str, holes: bool) -> Floats | None:
        records: Any = self._records[top:]
        if mark == "," and self.delimiter != ",":
            records = (x.replace(".", "?").replace(",", ".") for x in records)
        elif mark == "," or any("(" in x for x in records):
            return None
        if holes and self.delimiter != SPACE:
            records = (_filled(record, self.delimiter) for record in records)
        try:
            values = np.loadtxt(
                records,
                delimiter=None if self.delimiter == SPACE else self.delimiter,
                usecols=[self._columns[j] for j in columns],
                quotechar='"',
                comments=None,
                ndmin=2,
            )
        except ValueError:
            return None
        good = ~np.isinf(values) if holes else np.isfinite(values)
        return values if good.all() and len(values) == len(self) - top else None


def _start_of(record: str) -> str:
    """Enough of a row to judge it by, without an unclosed quote."""
    start = record[:_SAMPLED_LENGTH]
    return (
        start[: start.rindex('"')] or record if start.count('"') % 2 and start != record else start
    )


def _filled(record: str, mark: str) -> str:
    """The row with NaN for the commonest spellings of a missing value."""
    record = mark + record + mark
    for hole in 2 * [mark + mark, f"{mark}NA{mark}"]:  # twice, as neighbors share a mark
        record = record.replace(hole, f"{mark}nan{mark}")
    return record[1:-1]


def _complaint(cell: str, mark: str) -> str:
    if is_missing(cell):
        return "a number is missing"
    if math.isinf(number(cell, mark) or 0):
        return f"{brief(cell)} is not finite"
    if is_number(cell):
        return f"{brief(cell)} does not have the decimal mark {mark!r} that other cells have"
    return f"{brief(cell)} is not a number"


def joined(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def guarded(label: str) -> str:
    """A label in apostrophes, if it would otherwise be a formula or be misread."""
    risky = label.startswith(_FORMULA) and not re.fullmatch(r"-[0-9.]+", label)
    blank = label != label.strip() or is_missing(label) or not _FILLED.search(label)
    odd = (
        label.startswith(_ASIDE)
        or (label.startswith("(") and ")" not in label)
        or label.lower().rstrip(":") in _TOTALS
        or _NOTES.fullmatch(label)
    )
    return f"'{label}'" if risky or blank or odd else label


def label_of(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == "'" == cell[-1] else cell


def read_sheet(path: Path, sheet: str | None = None, decimal: str | None = None) -> Sheet:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from hannan.formats.workbooks import read_workbook

        return Sheet(joined(read_workbook(path, sheet)), ",", decimal)
    if sheet is not None:
        raise InputError("only a workbook has sheets to choose from")
    return Sheet(read_text(path), decimal=decimal)
