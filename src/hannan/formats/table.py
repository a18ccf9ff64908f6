"""The one table behind every file and frame: columns under a first row, and each cell's place.

It says nothing of what the table means. `sources.opened` makes one; `game_tables`, `logs`,
`losses` and `forecasts` give it a meaning.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice, first
from hannan.base.limits import require_memory
from hannan.formats.cells import Cells, Coded
from hannan.formats.numbers import decimal_mark, is_missing, is_number, is_value, number

HEADER = -1  # the row above row 0
NOTES = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)


def unquoted(cell: str) -> str:
    """A label without the apostrophes that keep it from being a formula or a gap."""
    return cell[1:-1] if len(cell) > 1 and cell[0] == "'" == cell[-1] else cell


@dataclass(frozen=True)
class Table:
    """Rows count from 0 under the header, and columns from 0.

    Attributes:
        header: A frame's names, or a file's first row. Whether that row names the columns is for
            the table's meaning to say; if it does not, use `headless`.
        lines: The file's line for the header and then for each row. A frame has none.
        positions: Each column's place in the source, from 0.
        index_levels: How many of the first columns were a pandas frame's index.
        separator: What parted the cells, in a text file.
        decimal: The decimal mark, if the user gave it.
        title: The first line above the table.
        spanning: A name that stands alone, centered over the columns.
        asides: The titles' and notes' cells, by line.
    """

    header: Sequence[str]
    columns: Sequence[Cells]
    positions: Sequence[int]
    lines: Ints | None = None
    index_levels: int = 0
    separator: str = ","
    decimal: str | None = None
    title: str = ""
    spanning: str = ""
    asides: Mapping[int, Sequence[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def is_frame(self) -> bool:
        """Whether the source was a frame or a Parquet file, whose header is surely one."""
        return self.lines is None

    @cached_property
    def names(self) -> list[str]:
        return list(map(self.label, self.header))

    def label(self, cell: str) -> str:
        return cell if self.is_frame else unquoted(cell)

    def labels(self, j: int) -> Coded:
        """A column of keys, such as actions, agents or series."""
        return self.columns[j].coded().mapped(lambda x: unicodedata.normalize("NFC", self.label(x)))

    def row(self, i: int) -> list[str]:
        return [cells.text(i) for cells in self.columns]

    def select(self, columns: Sequence[int]) -> Table:
        """The table with only these columns."""
        if not columns:
            raise InputError("it holds labels, but no numbers")
        return replace(
            self,
            header=[self.header[j] for j in columns],
            columns=[self.columns[j] for j in columns],
            positions=[self.positions[j] for j in columns],
            index_levels=sum(j < self.index_levels for j in columns),
        )

    def headless(self) -> Table:
        """The table with its first row as data, under an empty header."""
        columns = [cells.under(text) for cells, text in zip(self.columns, self.header, strict=True)]
        lines = None if self.lines is None else np.append(self.lines[0], self.lines)
        return replace(self, header=[""] * self.width, columns=columns, lines=lines)

    def without_notes(self) -> Table:
        """The table without columns of words that are headed Notes, Remarks or Comments."""
        kept = [
            j
            for j, name in enumerate(self.header)
            if j == 0
            or not NOTES.fullmatch(name)
            or any(map(is_value, self.columns[j].coded().distinct))
        ]
        return self.select(kept)

    def find(self, name: object, what: str = "column") -> int:
        """The column with this name, or else with this name in another case."""
        wanted = str(name)
        found = self._by_name.get(wanted) or [
            j for j, own in enumerate(self.names) if own.lower() == wanted.strip().lower()
        ]
        if len(found) > 1:
            raise self.error(HEADER, found[1], f"two columns are named {brief(wanted)}")
        return found[0] if found else self.names.index(choice(what, wanted, self.names))

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            columns.setdefault(name, []).append(j)
        return columns

    def place(self, i: int, j: int | None = None) -> str:
        if self.lines is not None:
            line = f"line {self.lines[i + 1]}"
            return line if j is None else f"{line}, column {self.positions[j] + 1}"
        row = "the header" if i == HEADER else f"row {i}"
        return row if j is None else f"column {brief(self.header[j])}, {row}"

    def error(self, i: int, j: int | None, problem: str) -> InputError:
        return InputError(f"{self.place(i, j)}: {problem}")

    def numbers(self, columns: Sequence[int], holes: bool = False, cure: str = "") -> Floats:
        """(rows, columns) finite numbers. With `holes`, missing ones are NaN.

        Any other cell is refused with its place, and with the `cure` if it is a word.
        """
        if not len(self) or not columns:
            raise InputError("it holds labels, but no numbers")
        require_memory(16 * len(self) * len(columns), "the table's numbers")
        decimal = self.decimal_mark(columns)
        chosen = [self.columns[j] for j in columns]
        values = chosen[0].block(chosen) if decimal == "." else None
        if values is None:
            values = np.empty((len(self), len(chosen)), order="F")
            for k, cells in enumerate(chosen):
                values[:, k] = _floats(cells, decimal)
        right = ~np.isinf(values) if holes else np.isfinite(values)
        if not right.all():
            i, k = first(~right)
            j = columns[k]
            problem = _complaint(self.columns[j].text(i), decimal, cure)
            under = f" (under {brief(self.names[j])})" if self.header[j] else ""
            raise self.error(i, j, problem if self.is_frame else problem + under)
        return values

    def decimal_mark(self, columns: Sequence[int]) -> str:
        """The mark that the user gave, that a cell proves, or that goes with the separator."""
        if self.decimal:
            return self.decimal
        usual = "," if self.separator == ";" else "."
        marks = ",." if usual == "," else ","
        chosen = [self.columns[j] for j in columns]
        if not any(cells.contains(mark) for cells in chosen for mark in marks):
            return "."
        marked = (cells for cells in chosen if cells.contains(",") or cells.contains("."))
        proven, doubtful = decimal_mark(x for cells in marked for x in cells.coded().distinct)
        if proven or doubtful is None or usual in doubtful or self.separator == ",":
            return proven or usual
        raise InputError(
            f"{brief(doubtful)} may have decimals or thousands: give the decimal mark, as "
            "decimal=',' or '.' (--decimal)"
        )


def _floats(cells: Cells, decimal: str) -> Floats:
    """NaN stands for a missing number, and infinity for a cell that holds something else."""
    values = cells.floats(decimal)
    if values is not None:
        return values

    def value_of(text: str) -> float:
        value = math.nan if is_missing(text) else number(text, decimal)
        return math.inf if value is None else value

    distinct, codes = cells.coded()
    return np.array(list(map(value_of, distinct)))[codes]


def floats_or_none(cells: Cells) -> Floats | None:
    """A column's numbers, with NaN for missing ones, or None if it holds anything else."""
    if len(cells) and not (is_number(cells.text(0)) or is_missing(cells.text(0))):
        return None
    for decimal in ",." if cells.contains(",") else ".":
        values = _floats(cells, decimal)
        if not np.isinf(values).any():
            return values
    return None


def _complaint(cell: str, decimal: str, cure: str) -> str:
    if is_missing(cell):
        return "a number is missing"
    if math.isinf(number(cell, decimal) or 0):
        return f"{brief(cell)} is not finite"
    if is_number(cell):
        return f"{brief(cell)} does not have the decimal mark {decimal!r} that other cells have"
    return f"{brief(cell)} is not a number" + (f": {cure}" if cure else "")
