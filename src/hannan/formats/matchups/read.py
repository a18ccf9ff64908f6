"""Which layout some results have."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

from hannan.base.errors import InputError
from hannan.base.paths import as_path
from hannan.formats.arrays import SUFFIXES, array_file
from hannan.formats.frames import is_frame
from hannan.formats.matchups.charts import read_chart
from hannan.formats.matchups.lists import read_list
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.records import is_word
from hannan.formats.matchups.results import Results
from hannan.formats.matchups.roles import Header
from hannan.formats.matchups.sheets import Sheet, sheet_of_array, sheet_of_table
from hannan.formats.matchups.tasks import read_tasks, task_sheet
from hannan.formats.sources import Reading, opened, require_only
from hannan.formats.table import Table

_FOR_LISTS = {"sides", "spellings", "winner", "outcomes", "record", "rate", "cluster"}
_FOR_MATRICES = {"counts", "tasks", "labels", "ignore"}
_FIRST = 20  # rows and columns, which show a table's layout


def read_results(data: object, meaning: Meaning, **reading: Unpack[Reading]) -> Results:
    with _opened(data, reading) as table:
        if table is None:
            if _asks_for_list(meaning):
                raise InputError("an array has no columns to name: give a frame or a file")
            sheet = _array_sheet(data, meaning)
        elif _is_list(header := Header(table), meaning):
            return read_list(header, meaning)
        else:
            sheet = task_sheet(table, meaning) if meaning.tasks else sheet_of_table(table, meaning)
        if meaning.tasks:
            return read_tasks(sheet, meaning)
        return read_chart(sheet, meaning, _games_sheet(meaning.games, reading))


@contextmanager
def _opened(data: object, reading: Reading) -> Iterator[Table | None]:
    """The table in a file or a frame, or None for an array."""
    if is_frame(data) or (isinstance(data, str | os.PathLike) and not _is_array_file(data)):
        with opened(data, **reading) as table:
            yield table
    else:
        require_only(reading, (), "an array")
        yield None


def _is_array_file(path: str | os.PathLike[str]) -> bool:
    return as_path(path).suffix.lower() in SUFFIXES


def _array_sheet(data: object, meaning: Meaning) -> Sheet:
    saved = array_file(data)
    return sheet_of_array(data if saved is None else saved, meaning)


def _games_sheet(games: object, reading: Reading) -> Sheet | None:
    if games is None or isinstance(games, numbers.Number):
        return None
    with _opened(games, reading if isinstance(games, str | os.PathLike) else {}) as table:
        return _array_sheet(games, Meaning()) if table is None else sheet_of_table(table, Meaning())


def _asks_for_list(meaning: Meaning) -> bool:
    names_scores = bool(meaning.scores) and meaning.scores is not True
    return names_scores or not _FOR_LISTS.isdisjoint(meaning.given)


def _is_list(header: Header, meaning: Meaning) -> bool:
    """Whether two columns name the agents, rather than one column and the header."""
    table = header.table
    if _asks_for_list(meaning):
        return True
    if meaning.scores or not _FOR_MATRICES.isdisjoint(meaning.given):
        return False
    if len(table) <= 2 * table.width and set(table.names[1:]) & set(table.labels(0).distinct):
        return False
    if not len(table):
        return bool(header.possible_sides())
    for sides in header.possible_sides():
        if header.result(sides) or all(is_word(table.columns[j].text(0)) for j in sides):
            return True
    # A chart has words only in its first column and on its diagonal.
    top = range(min(len(table), _FIRST))
    words = [sum(map(is_word, map(cells.text, top))) for cells in table.columns[:_FIRST]]
    return len(table) > table.width and sum(count > 1 for count in words) > 1


def holds_matchups(table: Table) -> bool:
    """Whether a table that is no game has the look of a list of battles, or of a chart."""
    is_chart = set(table.names[1:]) == set(table.labels(0).distinct)
    return is_chart or bool(Header(table).possible_sides())
