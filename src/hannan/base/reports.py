"""Results as readable tables, in a terminal and in a notebook. Users' text stays text."""

from __future__ import annotations

import html
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

MOST_ROWS = 24
_WIDEST_CELL = 32
_HIDDEN = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def plain(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _HIDDEN else c for c in text)


def number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "-"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def spread(values: Any, digits: int = 4) -> str:
    """The mean over runs, with the standard deviation where the runs differ."""
    import numpy as np  # not above, so that `--help` starts without it

    values = np.asarray(values, dtype=float)
    size = np.abs(values).max()
    if not np.isfinite(size) or values.min() == values.max():
        return number(values.flat[0], digits)
    mean, deviation = (values / size).mean(), (values / size).std(ddof=1)
    return f"{number(mean * size, digits)} ± {number(deviation * size, 2)}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


class Table(NamedTuple):
    """The first rows of a table of `total` rows. The first `labeled` columns are text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labeled: int = 1
    total: int = 0
    whole: bool = False

    def cells(self) -> list[list[str]]:
        shown = [
            [plain(cell) for cell in row]
            for row in [self.header, *self.rows[: None if self.whole else MOST_ROWS]]
        ]
        if (more := max(self.total, len(self.rows)) + 1 - len(shown)) > 0:
            shown.append([f"({more:,} more)"] + [""] * (len(self.header) - 1))
        return shown

    def text(self) -> str:
        rows = [
            [
                c if len(c) <= _WIDEST_CELL or self.whole else c[: _WIDEST_CELL - 3] + "..."
                for c in row
            ]
            for row in self.cells()
        ]
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])

        def pad(column: int, cell: str) -> str:
            gap = " " * (widths[column] - _width(cell))
            return cell + gap if column < self.labeled else gap + cell

        return "\n".join("  ".join(map(pad, range(len(row)), row)).rstrip() for row in rows)

    def html(self) -> str:
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for i, row in enumerate(self.cells())
            for tag in ["td" if i else "th"]
        )
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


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
