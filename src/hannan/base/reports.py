"""Results as readable tables, in a terminal and in a notebook. Users' text stays text."""

from __future__ import annotations

import html
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MOST_ROWS = 24
_WIDEST_CELL = 32
_HIDDEN = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # Unicode's categories of characters that do not show


def plain(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _HIDDEN else c for c in text)


def number(value: float, digits: int = 4) -> str:
    """To so many significant digits, but whole below a billion. NaN is a dash."""
    if math.isnan(value):
        return "-"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding zero turns -0 into 0


def spread(values: ArrayLike, digits: int = 4) -> str:
    """The mean over runs, with the standard deviation where the runs differ."""
    import numpy as np  # not above, so that `--help` starts without it

    values = np.asarray(values, dtype=float)
    size = np.abs(values).max()
    if not np.isfinite(size) or values.min() == values.max():
        return number(values.flat[0], digits)
    scaled = values / size  # so that no square overflows
    return f"{number(scaled.mean() * size, digits)} ± {number(scaled.std(ddof=1) * size, 2)}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _WIDEST_CELL else cell[: _WIDEST_CELL - 3] + "..."


def _width(text: str) -> int:
    """In a terminal's columns."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


class Table(NamedTuple):
    """A table in a report.

    Attributes:
        labeled: How many of the first columns are text, and so align to the left.
        total: How many rows there are, if `rows` has only the first.
        whole: Whether to show every row, and cells of any width.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labeled: int = 1
    total: int = 0
    whole: bool = False

    def cells(self) -> list[list[str]]:
        """The header and the rows that are shown, and a count of any that are not."""
        rows = self.rows if self.whole else self.rows[:MOST_ROWS]
        shown = [[plain(cell) for cell in row] for row in [self.header, *rows]]
        hidden = max(self.total, len(self.rows)) - len(rows)
        if hidden > 0:
            shown.append([f"({hidden:,} more)"] + [""] * (len(self.header) - 1))
        return shown

    def text(self) -> str:
        rows = self.cells()
        if not self.whole:
            rows = [[_shortened(cell) for cell in row] for row in rows]
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])

        def pad(column: int, cell: str) -> str:
            gap = " " * (widths[column] - _width(cell))
            return cell + gap if column < self.labeled else gap + cell

        lines = ["  ".join(pad(column, cell) for column, cell in enumerate(row)) for row in rows]
        return "\n".join(line.rstrip() for line in lines)

    def html(self) -> str:
        header, *body = self.cells()
        rows = [_html_row("th", header), *(_html_row("td", row) for row in body)]
        return f"<table>{''.join(rows)}</table>"


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


Report = list[str | Table]


class Printable:
    """Prints its `_report()`, a list of paragraphs and tables."""

    def _report(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(
            textwrap.fill(plain(part), 80) if isinstance(part, str) else part.text()
            for part in self._report()
        )

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{html.escape(plain(part))}</p>" if isinstance(part, str) else part.html()
            for part in self._report()
        )
        # The classes keep notebooks from reading a label's dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def report_of(result: Printable) -> Report:
    """A result's paragraphs and tables, for a report that includes them."""
    return result._report()
