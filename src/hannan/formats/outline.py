"""Where the table stands among a file's rows: under its titles, and above its notes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Ints
from hannan.base.errors import InputError
from hannan.base.reports import counted
from hannan.formats.cells import Cells, TextCells
from hannan.formats.numbers import counts_from, is_missing, is_number, is_value
from hannan.formats.table import Table

_FENCE = "```"  # around a table that was pasted from Markdown
COMMENT = ("#", _FENCE)
TOTALS = {"total", "totals", "grand total", "sum"}


class Row(NamedTuple):
    """A row that is not blank."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


class Outline:
    """The table is `rows[top:end]`, and most of its rows have `width` cells."""

    def __init__(self, rows: Sequence[Row], separator: str = ",") -> None:
        if not rows:
            raise InputError("it holds no table")
        self.rows = rows
        self.separator = separator
        plain = [row for row in rows if not row.cells[0].startswith(COMMENT)] or rows
        widths = Counter(len(row.cells) for row in plain)
        self.width = max(widths, key=lambda width: (width > 1, widths[width], width))
        self.top = 0
        while self.top < len(rows) - 1 and self._is_prose(self.top):
            self.top += 1
        self.end = len(rows)
        for i in range(len(rows) - 1, self.top, -1):
            if not self._is_note(i):
                break
            # Notes stand apart from the table, unlike a last row that was cut short.
            if self._is_apart(i - 1) or rows[i].cells[0].startswith(COMMENT):
                self.end = i

    def _is_apart(self, i: int) -> bool:
        """Whether a blank line follows row i."""
        return i + 1 < len(self.rows) and self.rows[i + 1].line > self.rows[i].line + 1

    def _is_prose(self, i: int) -> bool:
        """Whether a row starts with a word, and does not have the shape of the table's rows."""
        cells, filled = self.rows[i].cells, self.rows[i].filled
        if is_value(filled[0]):
            return False
        if cells[0].startswith(COMMENT) and len(cells) != self.width:
            return True
        if len(filled) == 1 and self.width > 1:
            return self.width > 2 or bool(cells[0])
        alone = self._is_apart(i) and not self._is_apart(i + 1)
        if self.separator == " " and len(cells) != self.width:
            if len(cells) != self.width - 1:  # which R's header is
                return self._is_apart(i) or not all(map(is_number, cells[1:]))
            if alone:
                return True
        if self._is_apart(i) and not self.width - 1 <= len(filled) <= self.width:
            return True
        if i + 1 == len(self.rows) or not cells[0]:
            return False
        below = self.rows[i + 1]
        if any(map(is_value, below.cells)) or not is_value(self.rows[-1].filled[-1]):
            return False
        # The row below is a header, whose corner may be empty.
        header_width = len(below.filled) if below.cells[0] else len(below.filled) + 1
        return len(filled) not in (header_width, self.width) or alone

    def _is_note(self, i: int) -> bool:
        """As `_is_prose`, and also a sentence under numbers that spaces part."""
        row = self.rows[i]
        if row.cells[0][:1].isdigit():  # a date whose numbers are yet to come
            return False
        words = not any(is_value(cell) or is_missing(cell) for cell in row.filled)
        numbers = is_value(self.rows[(self.top + i + 1) // 2].filled[-1])
        return self._is_prose(i) or (self.separator == " " and words and numbers)

    def table(self, body: tuple[list[Cells], Ints] | None = None) -> Table:
        """`body` has the columns under the first row and their lines, if they were read in bulk."""
        rows = self._squared()
        if body is None:
            texts = zip(*(row.cells for row in rows), strict=True)
            columns: list[Cells] = [TextCells(cells[1:]) for cells in texts]
            lines = np.array([row.line for row in rows])
        else:
            columns, lines = body[0], np.append(rows[0].line, body[1])
        above = self.rows[: self.top]
        spanning = "".join(above[-1].cells) if above and not above[-1].cells[0] else ""
        titles = above[:-1] if spanning else above
        title = " ".join(titles[0].filled) if titles else ""
        table = Table(
            rows[0].cells,
            columns,
            range(self.width),
            lines,
            separator=self.separator,
            title="" if title.startswith(_FENCE) else title.lstrip("# "),
            spanning=spanning,
            asides=dict([*above, *self.rows[self.end :]]),
        )
        if len(rows) > 2 and rows[-1].filled[0].lower().rstrip(":") in TOTALS:
            raise table.error(len(table) - 1, None, "a row of totals is not data: remove it")
        ends = zip(rows[0].cells, rows[-1].cells, columns, strict=True)
        used = [head or foot or any(cells.coded().distinct) for head, foot, cells in ends]
        return table.select([j for j in range(self.width) if used[j]])

    def _squared(self) -> list[Row]:
        """The table's rows at one width. They may differ only by empty cells at their ends."""
        rows = list(self.rows[self.top : self.end])
        if self._lacks_corner(rows):
            rows[0] = Row(rows[0].line, ["", *rows[0].cells])
        uneven = [i for i, row in enumerate(rows) if len(row.cells) != self.width]
        whole = [row.cells for row in rows if len(row.cells) >= self.width] if uneven else []
        for i in uneven:
            line, cells = rows[i]
            lacking = range(len(cells), self.width)
            if any(cells[self.width :]) or any(row[j] for j in lacking for row in whole):
                found = counted(len(cells), "cell")
                raise InputError(f"line {line}: this row has {found}, and others {self.width}")
            rows[i] = Row(line, cells[: self.width] + [""] * len(lacking))
        return rows

    def _lacks_corner(self, rows: Sequence[Row]) -> bool:
        """R writes no cell above the rows' names, so its header is a cell short."""
        if len(rows) < 2 or not len(rows[0].cells) + 1 == len(rows[1].cells) == self.width:
            return False
        names = [row.cells[0] for row in rows[1:10]]
        named = counts_from(1, names) or not any(map(is_value, names))
        return named and bool(rows[1].cells[-1]) and not any(map(is_value, rows[0].cells))
