"""Excel workbooks."""

from __future__ import annotations

import datetime
import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import openpyxl
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.worksheet import Worksheet

from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.base.limits import require_memory
from hannan.base.paths import opened_zip
from hannan.formats.outline import Outline, Row
from hannan.formats.table import Table

_MOST_ROWS = 2**20
_MOST_COLUMNS = 2**14
_LONGEST_TEXT = 32_767
_UNCOMPUTED = "#UNCOMPUTED!"
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def read_workbook(path: Path, name: str | None) -> Table:
    """The one visible sheet that has a table, or the named one."""
    with (
        opened_zip(path, "a workbook"),
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore"),
    ):
        book = openpyxl.load_workbook(file, read_only=True)
        pages = [page for page in book.worksheets if page.sheet_state == "visible"]
        if name is not None:
            pages = [book[choice("sheet", name, book.sheetnames)]]
        sheets = {page.title: _rows(page, file) for page in pages}
    filled = {title: rows for title, rows in sheets.items() if rows}
    tables = {title: rows for title, rows in filled.items() if len(rows[0].cells) > 1} or filled
    if len(tables) > 1:
        raise InputError(f"it has the sheets {', '.join(tables)}: choose one with sheet= (--sheet)")
    rows = next(iter(tables.values()), [])
    for line, cells in rows:
        if _UNCOMPUTED in cells:
            raise InputError(
                f"line {line}, column {cells.index(_UNCOMPUTED) + 1}: this formula has no saved "
                "value: open the workbook in a spreadsheet, and save it"
            )
    return Outline(rows).table()


def _rows(page: Worksheet, file: IO[bytes]) -> list[Row]:
    """The rows that are not blank, at one width. Formulas give their saved values."""
    texts, formulas = [], []
    for i, row in enumerate(_cells(page)):
        texts.append([_text(cell.value) for cell in row])
        formulas += [(i, j) for j, cell in enumerate(row) if cell.data_type == "f"]
    if formulas:
        computed = openpyxl.load_workbook(file, read_only=True, data_only=True)
        saved = list(_cells(computed[page.title]))
        for i, j in formulas:
            # A formula that gives empty text is saved with the type of text.
            uncomputed = saved[i][j].value is None and saved[i][j].data_type == "n"
            texts[i][j] = _UNCOMPUTED if uncomputed else _text(saved[i][j].value)
    rows = [Row(i + 1, row) for i, row in enumerate(texts) if any(row)]
    width = max((len(row.cells) for row in rows), default=0)
    require_memory(24 * width * len(rows), "this sheet")
    return [Row(line, row + [""] * (width - len(row))) for line, row in rows]


def _cells(page: Worksheet) -> Iterator[Sequence[Cell]]:
    page.reset_dimensions()  # the declared size may be anything
    count = 0
    for row in page.iter_rows():
        count += len(row) + 1
        require_memory(100 * count, "this sheet")
        yield row


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, str):
        return unescape(value).replace("\r", "").strip()
    return "" if value is None else str(value)


def write_workbook(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet()

    def cell(value: str | float) -> Cell | None:
        if value != value:
            return None
        if value in (math.inf, -math.inf):  # which a workbook has no number for
            value = str(value)
        if isinstance(value, str):
            if len(value) > _LONGEST_TEXT or _UNWRITABLE.search(value):
                raise InputError(f"a workbook cannot hold the label {value[:60]!r}: use .csv")
            value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value)
        # Typed by hand, so that text is never a formula and numbers keep their last digit.
        made = WriteOnlyCell(page, str(value))
        made.data_type = "s" if isinstance(value, str) else "n"
        return made

    try:
        for i, row in enumerate(rows):
            if i == _MOST_ROWS or len(row) > _MOST_COLUMNS:
                raise InputError("a workbook has at most 1,048,576 rows and 16,384 columns")
            page.append(list(map(cell, row)))
    finally:
        page.close()
    # In memory first: after a failed write, openpyxl would leave its file open and complain later.
    content = io.BytesIO()
    book.save(content)
    path.write_bytes(content.getbuffer())
