"""Excel workbooks, as the text of a table."""

from __future__ import annotations

import datetime
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.base.limits import require_memory
from hannan.base.paths import opened_zip

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 2**20, 2**14, 32_767
_UNCOMPUTED = "#UNCOMPUTED!"
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def _text(value: Any) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None else unescape(str(value)).replace("\r", "")


def _cells(page: Any) -> Iterator[Any]:
    page.reset_dimensions()  # the declared size may be anything
    cells = 0
    for row in page.iter_rows():
        require_memory(100 * (cells := cells + len(row) + 1), "this sheet")
        yield row


def _rows(page: Any, load: Callable[..., Any]) -> list[list[str]]:
    """`page` has formulas, and `load` opens the workbook with their values instead."""
    rows, formulas = [], []
    for i, row in enumerate(_cells(page)):
        rows.append([_text(cell.value) for cell in row])
        formulas += [(i, j) for j, cell in enumerate(row) if cell.data_type == "f"]
    saved = list(_cells(load(data_only=True)[page.title])) if formulas else []
    for i, j in formulas:
        # A formula that gives empty text is saved with the type of text.
        uncomputed = saved[i][j].value is None and saved[i][j].data_type == "n"
        rows[i][j] = _UNCOMPUTED if uncomputed else _text(saved[i][j].value)
    return rows


def read_workbook(path: Path, name: str | None) -> Iterable[list[str]]:
    """Rows of one width, or empty. Formulas give the values that were saved with them."""
    with (
        opened_zip(path, "a workbook"),
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore"),
    ):
        book = (load := partial(openpyxl.load_workbook, file, read_only=True))()
        pages = [page for page in book.worksheets if page.sheet_state == "visible"]
        if name is not None:
            pages = [book[choice("sheet", name, book.sheetnames)]]
        found = {page.title: _rows(page, load) for page in pages}
    filled = {title: rows for title, rows in found.items() if any(map(any, rows))}
    tables = {title: rows for title, rows in filled.items() if max(map(len, rows)) > 1} or filled
    if len(tables) > 1:
        raise InputError(f"it has the sheets {', '.join(tables)}: choose one with sheet= (--sheet)")
    rows = next(iter(tables.values()), [])
    for i, row in enumerate(rows):
        if _UNCOMPUTED in row:
            raise InputError(
                f"line {i + 1}, column {row.index(_UNCOMPUTED) + 1}: this formula has no saved "
                "value: open the workbook in a spreadsheet, and save it"
            )
    width = max(map(len, rows), default=0)
    require_memory(12 * width * sum(map(any, rows)), "this sheet")
    return (row + [""] * (width - len(row)) if any(row) else [] for row in rows)


def write_workbook(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet()

    def cell(value: str | float) -> Any:
        # Typed by hand, so that text is never a formula and numbers keep their last digit.
        if isinstance(value, str):
            if len(value) > _LONGEST_TEXT or _UNWRITABLE.search(value):
                raise InputError(f"a workbook cannot hold the label {value[:60]!r}: use .csv")
            value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value)
        made = WriteOnlyCell(page, str(value))
        made.data_type = "s" if isinstance(value, str) else "n"
        return made

    try:
        for i, row in enumerate(rows):
            if i == _MOST_ROWS or len(row) > _MOST_COLUMNS:
                raise InputError("a workbook has at most 1,048,576 rows and 16,384 columns")
            page.append([cell(value) if value == value else None for value in row])
    finally:
        book.save(path)
