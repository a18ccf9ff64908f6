"""The rows of a wide text file of plain numbers, converted by NumPy.

Arrow pays a price for each column, which makes it twice as slow on a matrix.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from hannan.base.arrays import Floats
from hannan.formats.cells import Cells, TextCells

WIDE = 50  # columns
_LEADING = 8  # columns whose cells are found without parting the rest of a line


class _Lines:
    """The rows as they are spelled, parted only when a cell's text is asked for."""

    def __init__(self, lines: Sequence[str], mark: str | None) -> None:
        self._lines = lines
        self._mark = mark
        self._parted = cache(lambda i: lines[i].split(mark))
        self.has_point = any("." in line for line in lines)

    def text(self, i: int, j: int) -> str:
        cells = self._lines[i].split(self._mark, j + 1) if j < _LEADING else self._parted(i)
        return cells[j].strip()


class NumberCells(Cells):
    """Column j of a matrix, whose row 0 is kept free for a `top` cell."""

    def __init__(self, matrix: Floats, j: int, lines: _Lines, top: str | None = None) -> None:
        self._matrix = matrix
        self._j = j
        self._lines = lines
        self._top = top
        self._start = 1 if top is None else 0

    def __len__(self) -> int:
        return len(self._matrix) - self._start

    def text(self, i: int) -> str:
        row = self._start + i
        return self._lines.text(row - 1, self._j) if row else self._top or ""

    def contains(self, character: str) -> bool:
        if character == "," or (character == "." and not self._lines.has_point):
            return character in (self._top or "")
        return super().contains(character)

    def floats(self, decimal: str = ".") -> Floats | None:
        return self._matrix[self._start :, self._j] if decimal == "." else None

    def block(self, columns: Sequence[Cells]) -> Floats | None:
        for j, cells in enumerate(columns, self._j):
            if not (isinstance(cells, NumberCells) and cells._j == j):
                return None
        return self._matrix[self._start :, self._j : self._j + len(columns)]

    def under(self, text: str) -> Cells:
        top = TextCells([text]).floats()
        if top is None or self._top is not None:
            return super().under(text)
        self._matrix[0, self._j] = top[0]
        return NumberCells(self._matrix, self._j, self._lines, text)


def read_wide(lines: Sequence[str], separator: str, width: int) -> list[Cells] | None:
    """The columns, if no cell is quoted and all but each line's first are plain numbers."""
    mark = None if separator == " " else separator
    if any('"' in line or not line for line in lines):
        return None
    with_free_row = [lines[0], *lines]
    try:
        matrix = np.loadtxt(with_free_row, delimiter=mark, converters={0: len}, comments=None)
    except ValueError:
        return None
    if matrix.shape != (len(with_free_row), width):
        return None
    spelled = _Lines(lines, mark)
    columns: list[Cells] = [NumberCells(matrix, j, spelled) for j in range(width)]
    first = TextCells(columns[0].texts())
    first_numbers = first.floats()
    if first_numbers is None:
        return [first, *columns[1:]]
    matrix[1:, 0] = first_numbers
    return columns
