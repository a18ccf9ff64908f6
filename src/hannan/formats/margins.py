"""Whether a matrix has labels in its first row, its first column, both or neither."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice
from hannan.formats.cells import Cells, TextCells
from hannan.formats.headers import names_payoffs
from hannan.formats.numbers import counts_from, is_missing, is_value
from hannan.formats.table import HEADER, Table, floats_or_none

SAY_WHICH = "say which have labels, as labels='none', 'rows', 'columns' or 'both' (--labels)"
MEND_OR_SAY = f"mend it, or {SAY_WHICH}"
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_SUMMARY = re.compile(
    r"(?i)(totals?|sum|average|avg\.?|mean|probability"
    r"|(row|col|column|grand) (total|sum|average|mean|(min|max)(imum|ima)?)):?"
)
_HEADS_LABELS = re.compile(r"(?i)(name|label|action|strategy|player|price|bid|quantity)s?|\D+/\D+")


class Margins(NamedTuple):
    """Whether the columns have labels on `top`, and the rows on the `left`."""

    top: bool
    left: bool

    def body(self, table: Table) -> Table:
        """The cells that are not labels."""
        inside = table.select(range(1, table.width)) if self.left else table
        return inside if self.top else inside.headless()

    def row_labels(self, table: Table) -> list[str] | None:
        if not self.left:
            return None
        cells = table.columns[0].texts()
        return list(map(table.label, cells if self.top else [table.header[0], *cells]))


LABELS = {
    "none": Margins(False, False),
    "columns": Margins(True, False),
    "rows": Margins(False, True),
    "both": Margins(True, True),
}


class _Edge(Enum):
    """What the first row or column holds, apart from the corner and from gaps."""

    WORDS = auto()
    VALUES = auto()
    MIXED = auto()


def margins_of(
    table: Table, labels: str | None, is_entry: Callable[[str], bool] = is_value
) -> Margins:
    """The margins that the user gave, or the only ones that fit. `is_entry` knows an inner cell."""
    if labels is not None:
        return LABELS[choice("labels", labels, LABELS)]
    corner = table.header[0]
    head, side = TextCells(table.header[1:]), table.columns[0]
    if table.index_levels or ("\\" in corner and len(head) and len(side)):
        return LABELS["both"]
    top, left = _edge(head, is_entry), _edge(side, is_entry)
    if table.is_frame and is_entry("1") and side.floats() is not None:
        left = _Edge.VALUES  # though True and False are spelled as words
    if top is left is _Edge.WORDS:
        return LABELS["both"]
    if table.is_frame and corner and (is_entry(corner) or not len(head)):
        return Margins(True, left is _Edge.WORDS)
    if not _is_word(corner, is_entry) and corner:
        _require_unnumbered(table)
        return LABELS["none"]
    if not len(side) and top is not _Edge.VALUES:
        raise InputError("it holds labels, but no numbers")
    if not (len(head) and len(side)):
        return Margins(top=len(side) > 0, left=len(head) > 0)
    if not corner and _Edge.WORDS in (top, left):
        return LABELS["both"]
    if _Edge.WORDS not in (top, left):
        same = len(head) == len(side) and head.texts() == side.texts()
        if same or _HEADS_LABELS.fullmatch(corner) or all(map(_is_scale, (head, side))):
            return LABELS["both"]
        raise table.error(HEADER, 0, f"{brief(corner)} is not a number: {MEND_OR_SAY}")
    # A word in the corner is one of the labels, or stands over labels that are numbers.
    words, numbers = (head, side) if top is _Edge.WORDS else (side, head)
    if _may_be_labels(numbers, corner, words):
        which = "column" if top is _Edge.WORDS else "row"
        raise InputError(f"the first {which} may be labels or numbers: {SAY_WHICH}")
    return Margins(top is _Edge.WORDS, left is _Edge.WORDS)


def holds_words(table: Table, j: int) -> bool:
    """Whether a column has neither values nor gaps."""
    if is_value(table.columns[j].text(0)):
        return False
    distinct = table.columns[j].coded().distinct
    return not any(is_value(cell) or is_missing(cell) for cell in distinct)


def without_row_numbers(table: Table) -> Table:
    """pandas and R write a nameless first column of numbers, even before the rows' own labels."""
    if table.width < 3 or not len(table) or table.header[0] or not table.header[1]:
        return table
    profiled = table.width > 3 and 2 * sum(map(names_payoffs, table.header)) + 1 == table.width
    if (profiled or holds_words(table, 1)) and all(map(str.isdigit, table.columns[0].texts())):
        return table.select(range(1, table.width))
    return table


def require_no_summary(labels: Sequence[str]) -> None:
    """A last row or column such as Mean, after two others, is asked about."""
    if len(labels) > 2 and _SUMMARY.fullmatch(labels[-1]):
        raise InputError(
            f"if {brief(labels[-1])} sums up the others, remove it; if not, {SAY_WHICH}"
        )


def _require_unnumbered(table: Table) -> None:
    """pandas numbers nameless columns and rows 0, 1, 2, ..., which could as well be data."""
    if table.header[0] != "0":
        return
    # Labels that would leave a player one action are meant by nobody.
    if counts_from(0, table.header) and len(table) > (1 if table.width <= 2 else 0):
        raise table.error(HEADER, None, f"this row may number the columns, or be data: {SAY_WHICH}")
    side = table.columns[0]
    if len(side) > 1 and table.width > 2 and side.text(0) == "1" and counts_from(1, side.texts()):
        raise InputError(f"the first column may number the rows, or be data: {SAY_WHICH}")


def _is_word(cell: str, is_entry: Callable[[str], bool]) -> bool:
    return not (is_entry(cell) or is_missing(cell) or _SPREADSHEET_ERROR.fullmatch(cell))


def _edge(cells: Cells, is_entry: Callable[[str], bool]) -> _Edge:
    if len(cells) and is_entry(cells.text(0)) and floats_or_none(cells) is not None:
        return _Edge.VALUES
    distinct = cells.coded().distinct
    if not any(_is_word(cell, is_entry) for cell in distinct):
        return _Edge.VALUES
    return _Edge.MIXED if any(map(is_entry, distinct)) else _Edge.WORDS


def _steps(cells: Cells) -> Floats | None:
    """The differences between numbers that rise throughout, or three or more that fall."""
    values = floats_or_none(cells)
    if values is None or not (np.abs(values) < 1e100).all():
        return None
    steps = np.diff(values)
    falling = len(steps) > 1 and (steps < 0).all()
    return steps if falling or (steps > 0).all() else None


def _is_scale(cells: Cells) -> bool:
    """Whether cells count from 0 or 1, or are three or more in equal steps."""
    steps = _steps(cells)
    if steps is None:
        return False
    sizes = {f"{step:.12g}" for step in steps.tolist()}  # in binary, 0.3 - 0.2 is not quite 0.1
    counted = cells.text(0) in ("0", "1") and sizes <= {"1"}
    return counted or (len(cells) > 2 and len(sizes) == 1)


def _may_be_labels(numbers: Cells, corner: str, words: Cells) -> bool:
    """Whether a margin of numbers could be actions, such as prices."""
    if len(numbers) < 2:
        return False
    steps = _steps(numbers)
    counts = steps is not None and numbers.text(0) in ("0", "1") and (steps == 1).all()
    if _HEADS_LABELS.fullmatch(corner) or (counts and len(numbers) > 2):
        return True
    square = len(numbers) == len(words) + 1  # if the corner is one of the words
    if steps is None or len(words) < 2 or (square and _are_alike([corner, *words.texts()])):
        return False
    return _is_scale(numbers) or all(map(str.isdecimal, numbers.texts()))


def _are_alike(names: Sequence[str]) -> bool:
    """Whether names differ only in their last character, as A, B, C and s1, s2, s3 do."""
    return len({name[:-1] for name in names}) == 1
