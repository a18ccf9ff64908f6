"""From a table's rows, in any order, to the rounds of its series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.forecasting.forecasts import Column
from hannan.formats.cells import Coded
from hannan.formats.table import Table


class Ranks(NamedTuple):
    """Each row's rank among the distinct values of a key, and how many of those there are."""

    of_row: Ints
    distinct: int

    def some_rows(self) -> Ints:
        """A row with each value."""
        rows = np.empty(self.distinct, np.int64)
        rows[self.of_row] = np.arange(len(self.of_row))
        return rows


def ranks_of(values: np.ndarray) -> Ranks:
    from pandas import factorize

    codes, distinct = factorize(values, sort=True)
    return Ranks(codes, len(distinct))


def joined(keys: Sequence[Ranks]) -> Ranks:
    """The ranks by the first key, then by the second, and so on."""
    if len(keys) == 1:
        return keys[0]
    codes, size = keys[0].of_row.copy(), keys[0].distinct
    for key in keys[1:]:
        if size * key.distinct >= 2**63:
            codes, size = ranks_of(codes)
        codes *= key.distinct
        codes += key.of_row
        size *= key.distinct
    return ranks_of(codes)


def text_order(texts: Sequence[str]) -> list[int]:
    """The order of labels: as numbers if they all are, and otherwise as text."""
    by_text = sorted(range(len(texts)), key=texts.__getitem__)
    try:
        values = np.array([texts[i] for i in by_text], float)
    except ValueError:
        return by_text
    return np.take(by_text, np.argsort(values, kind="stable")).tolist()


def series_key(label: str) -> str:
    """A whole number names the same series with a decimal point as without."""
    whole, point, fraction = label.partition(".")
    return whole if point and fraction == "0" and whole.lstrip("-").isdigit() else label


def label_ranks(table: Table, j: int, labels: Coded) -> tuple[Ranks, list[str]]:
    """The `labels` of a column, and their distinct texts in order."""
    if "" in labels.distinct:
        raise table.error(labels.first_row(""), j, "a label is missing")
    order = text_order(labels.distinct)
    ranks = Ranks(np.argsort(order)[labels.codes], len(order))
    return ranks, [labels.distinct[i] for i in order]


def cells_at(table: Table, j: int, rows: Ints) -> Column:
    """The user's own cells in some rows."""
    return Column(table.names[j] or "row", table.columns[j].as_given()).at(rows)


def one_for_each_round(
    table: Table, j: int | None, values: Floats, rounds: Ranks, what: str
) -> Floats:
    """The value that the rows of each round agree on. A row may leave it blank."""
    shared = np.full(rounds.distinct, np.nan)
    known = ~np.isnan(values)
    if known.all():
        shared[rounds.of_row] = values
    else:
        shared[rounds.of_row[known]] = values[known]
    differs = known & (shared[rounds.of_row] != values)
    if differs.any():
        rows = np.flatnonzero(known & (rounds.of_row == rounds.of_row[differs.argmax()]))
        first = int(rows[0])
        other = int(rows[(values[rows] != values[first]).argmax()])
        problem = (
            f"the {what} {values[other]:.15g} disagrees with {values[first]:.15g} at "
            f"{table.place(first)}, in the same round: mend it, or tell the series apart with by= "
            "(--by)"
        )
        raise table.error(other, j, problem)
    return shared


def require_distinct(table: Table, places: Ints, size: int, keys: Sequence[int]) -> Bools:
    """Which of `size` places have a row. No two rows may have the same."""
    require_memory(32.0 * size, "a forecast by each expert in each round")
    given = np.zeros(size, bool)
    given[places] = True
    if np.count_nonzero(given) == len(places):
        return given
    _, firsts, groups = np.unique(places, return_index=True, return_inverse=True)
    row = int((firsts[groups] != np.arange(len(places))).argmax())
    names = brief([table.names[j] for j in keys])
    raise InputError(
        f"{table.place(row)}: a duplicate of {table.place(int(firsts[groups[row]]))} in {names}: "
        "remove one, or name the column that tells them apart, with by=, long=, levels= or "
        "issued= (--by, --long, --levels, --issued)"
    )
