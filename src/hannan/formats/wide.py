"""The rows of a wide text file of plain numbers, converted by NumPy.

Arrow pays a price for each column, which makes it twice as slow on a matrix.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from hannan.base.arrays import Floats
from hannan.formats.cells import Cells, TextCells

WIDE = 50  # columns
_LEADING = 8  # columns whose cells are found without parting the rest of a line


class NumberCells(Cells):
    """A column of numbers. Their spellings stay in the file's lines until they are asked for."""

    def __init__(self, values: Floats, text_at: Callable[[int], str]) -> None:
        self._values = values
        self._text_at = text_at

    def __len__(self) -> int:
        return len(self._values)

    def text(self, i: int) -> str:
        return self._text_at(i)

    def contains(self, character: str) -> bool:
        return character != "," and super().contains(character)

    def floats(self, decimal: str = ".") -> Floats | None:
        return self._values if decimal == "." else None

    def under(self, text: str) -> Cells:
        top = TextCells([text]).floats()
        if top is None:
            return super().under(text)
        values = np.concatenate([top, self._values])
        return NumberCells(values, lambda i: self.text(i - 1) if i else text)


def read_wide(lines: Sequence[str], separator: str, width: int) -> list[Cells] | None:
    """The columns, if no cell is quoted and all but each line's first are plain numbers."""
    mark = None if separator == " " else separator
    if any('"' in line or not line for line in lines):
        return None
    try:
        values = np.loadtxt(lines, delimiter=mark, converters={0: len}, comments=None, ndmin=2)
    except ValueError:
        return None
    if values.shape != (len(lines), width):
        return None

    @cache
    def parted(i: int) -> list[str]:
        return lines[i].split(mark)

    def text_at(j: int, i: int) -> str:
        cells = lines[i].split(mark, j + 1) if j < _LEADING else parted(i)
        return cells[j].strip()

    first = TextCells([text_at(0, i) for i in range(len(lines))])
    return [first, *(NumberCells(values[:, j], partial(text_at, j)) for j in range(1, width))]
