"""The cells of a matrix with their labels, from a table or an array."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.formats.margins import LABELS, Margins, margins_of
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.records import Entry, entry_in, is_entry, is_word
from hannan.formats.matchups.results import some_of
from hannan.formats.numbers import is_missing
from hannan.formats.table import Table

_SUMMARY = re.compile(
    r"(?i)\W*(total|sum|average|avg|mean|overall|rank|tier|id)( (score|win ?rate|games))?\W*|#"
)


@dataclass(frozen=True)
class Sheet:
    """Labeled cells.

    Attributes:
        rows: The rows' labels, if they have any; and likewise the `columns`.
        values: The numbers, with NaN for a cell that is blank or holds something else.
        details: If any cell has more than a number: each cell's games, wins, losses and ties.
        words: The cells that hold neither numbers nor records, by row and column.
    """

    rows: Sequence[str] | None
    columns: Sequence[str] | None
    values: Floats
    place: Callable[[int, int], str]
    details: Floats | None = None
    words: Sequence[tuple[int, int, str]] = ()
    note: str = ""


def sheet_of_array(data: object, meaning: Meaning) -> Sheet:
    if meaning.labels or meaning.ignore:
        raise InputError("an array has no labels, so labels and ignore do not apply")
    values = inputs.floats("the data", data)
    if values.ndim != 2 or not values.size:
        raise InputError(f"the data must be a file, a frame or a matrix, not {brief(data)}")
    if np.isinf(values).any():
        i, j = inputs.first(np.isinf(values))
        raise InputError(f"entry {[i, j]}: {values[i, j]} is not finite")
    return Sheet(None, None, values, lambda i, j: f"entry {[i, j]}")


def without_ignored(table: Table, meaning: Meaning) -> tuple[Table, str]:
    """The table without the `ignore`d columns and those that sum up the rest, and a note of it."""
    ignored = {table.find(name) for name in meaning.ignore}
    summaries = [j for j, name in enumerate(table.names) if _SUMMARY.fullmatch(name)]
    if summaries and table.width > 3:
        agents = table.labels(0).distinct  # one of whom may be called Average
        ignored.update(j for j in summaries if _sums_up(table, j, agents))
    if not ignored:
        return table, ""
    note = f"Not used: {some_of([table.names[j] for j in sorted(ignored)])}."
    return table.select([j for j in range(table.width) if j not in ignored]), note


def _sums_up(table: Table, j: int, agents: Sequence[str]) -> bool:
    """A first column that is headed ID or Rank may be all that names the rows."""
    names_rows = j == 0 and not (len(table) and is_word(table.columns[1].text(len(table) - 1)))
    return table.names[j] not in agents and not names_rows


def sheet_of_table(table: Table, meaning: Meaning) -> Sheet:
    table, note = without_ignored(table, meaning)
    if meaning.labels is None:
        table = _with_names_first(table)
    margins = _margins(table, meaning)
    body = margins.body(table)
    if not len(body):
        raise InputError("it holds labels, but no numbers")
    require_memory(48.0 * len(body) * body.width, "the table's numbers")
    decimal = body.decimal_mark(range(body.width))
    values = np.empty((len(body), body.width))
    details: Floats | None = None
    words = []
    for j, cells in enumerate(body.columns):
        numbers = cells.floats(decimal)
        if numbers is not None and not np.isinf(numbers).any():
            values[:, j] = numbers
            continue
        distinct, codes = cells.coded()
        entries = [Entry() if is_missing(cell) else entry_in(cell, decimal) for cell in distinct]
        unread = np.array([entry is None for entry in entries])[codes]
        words += [(i, j, distinct[codes[i]]) for i in np.flatnonzero(unread)[:2].tolist()]
        said = np.array([entry or Entry() for entry in entries])[codes].T
        values[:, j] = said[0]
        if not np.isnan(said[1:]).all():
            details = np.full((4, *values.shape), np.nan) if details is None else details
            details[:, :, j] = said[1:]
    rows, columns = margins.row_labels(table), body.names if margins.top else None
    return Sheet(_normal(rows), _normal(columns), values, body.place, details, words, note)


def _with_names_first(table: Table) -> Table:
    """The one column of names may stand anywhere, as after the row numbers that pandas writes."""
    if len(table) < 2:
        return table
    worded = [
        j for j, cells in enumerate(table.columns) if all(is_word(cells.text(i)) for i in (0, 1))
    ]
    if len(worded) != 1 or worded == [0]:
        return table
    others = [j for j in range(table.width) if j != worded[0]]
    if not table.header[0] and all(map(str.isdecimal, table.columns[0].texts())):
        others.remove(0)
    return table.select([*worded, *others])


def require_no_summary(rows: Sequence[str], place: Callable[[int], str]) -> None:
    for i, label in enumerate(rows):
        if _SUMMARY.fullmatch(label):
            raise InputError(f"{place(i)}: the row {brief(label)} sums up the others: remove it")


def _normal(labels: Sequence[str] | None) -> list[str] | None:
    return None if labels is None else [unicodedata.normalize("NFC", x) for x in labels]


def _margins(table: Table, meaning: Meaning) -> Margins:
    """The agents are on both axes, which settles what a blank or worded corner leaves open."""
    if meaning.labels is None and len(table) and table.width > 1:
        top, left = table.header[1:], table.columns[0].texts()
        has_corner = not is_entry(table.header[0])
        if has_corner and len(set(top)) == len(top) > 1 and set(top) == set(left):
            return LABELS["both"]
        is_bare = not any(map(is_word, [*top, *left]))
        is_square = len(table) + 1 == table.width and not table.is_frame
        if has_corner and is_bare and is_square and not meaning.tasks:
            return LABELS["none"]
        if meaning.tasks and has_corner and table.header[0] and not any(map(is_entry, left)):
            return LABELS["both"]
    return margins_of(table, meaning.labels, is_entry)


def require_distinct(
    labels: Sequence[str], what: str, place: Callable[[int], str], cure: str = "mend one"
) -> None:
    seen: set[str] = set()
    for i, label in enumerate(labels):
        if not label:
            raise InputError(f"{place(i)}: this {what} has no name")
        if label in seen:
            raise InputError(f"{place(i)}: two {what}s are named {brief(label)}: {cure}")
        seen.add(label)


def numbered(count: int) -> list[str]:
    """Names for what has none: its index, as a frame would give it."""
    return list(map(str, range(count)))
