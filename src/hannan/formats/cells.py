"""The cells of one column, kept as their source gave them.

Whatever depends on a cell's spelling is worked out once for each distinct text, by `Table`.
A kind of column only lists those texts, and hands over what it can convert in bulk.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats, Ints

Instants = NDArray[np.datetime64]  # in microseconds; zoned times are in UTC


class Coded(NamedTuple):
    """The distinct texts in order of appearance, and each row's index among them."""

    distinct: list[str]
    codes: Ints

    def mapped(self, change: Callable[[str], str]) -> Coded:
        """With each text changed, and those that become equal merged."""
        changed = coded(list(map(change, self.distinct)))
        if len(changed.distinct) == len(self.distinct):
            return Coded(changed.distinct, self.codes)
        return Coded(changed.distinct, changed.codes[self.codes])

    def first_row(self, text: str) -> int:
        return int(np.argmax(self.codes == self.distinct.index(text)))


def coded(texts: Sequence[str]) -> Coded:
    index = {text: i for i, text in enumerate(dict.fromkeys(texts))}
    return Coded(list(index), np.fromiter(map(index.__getitem__, texts), np.int64, len(texts)))


class Cells:
    """A column. The text of a cell without a value is empty."""

    def __len__(self) -> int:
        raise NotImplementedError

    def text(self, i: int) -> str:
        raise NotImplementedError

    def texts(self) -> list[str]:
        return list(map(self.text, range(len(self))))

    def coded(self) -> Coded:
        return coded(self.texts())

    def floats(self, decimal: str = ".") -> Floats | None:
        """The numbers, with NaN for missing ones, if the column converts in bulk."""
        raise NotImplementedError

    def block(self, columns: Sequence[Cells]) -> Floats | None:
        """The numbers of `columns`, which start with this one, if they are stored side by side."""
        return None

    def instants(self) -> Instants | None:
        """The dates, if the column converts in bulk."""
        return None

    def contains(self, character: str) -> bool:
        """Whether a cell that is stored as text has the character."""
        return any(character in self.text(i) for i in range(len(self)))

    def as_given(self) -> Sequence[object]:
        """The user's own cells, to repeat in an output."""
        return self.texts()

    def under(self, text: str) -> Cells:
        """The column with one more cell on top."""
        return TextCells([text, *self.texts()])


class TextCells(Cells):
    """A column of a small file or a workbook."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def text(self, i: int) -> str:
        return self._texts[i]

    def texts(self) -> list[str]:
        return list(self._texts)

    def contains(self, character: str) -> bool:
        return character in "".join(self._texts)

    def floats(self, decimal: str = ".") -> Floats | None:
        if decimal != "." or self.contains("_"):  # Python would read 1_0 as ten
            return None
        try:
            return np.array([text or "nan" for text in self._texts], float)
        except ValueError:
            return None
