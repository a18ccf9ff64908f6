"""From a file or a frame to a table."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice
from hannan.base.paths import about
from hannan.formats.delimited import read_delimited
from hannan.formats.frames import is_frame, table_of
from hannan.formats.table import Table
from hannan.formats.text import read_text


class Reading(TypedDict, total=False):
    """How a table was saved, which every reader takes where a file leaves a doubt.

    Attributes:
        decimal: The decimal mark, "." or ",".
        sheet: The name of a workbook's sheet.
        encoding: That of a text file which is not Unicode, such as "windows-1252".
        separator: What parts a text file's cells: ",", ";", "|", "tab" or "space".
    """

    decimal: str | None
    sheet: str | None
    encoding: str | None
    separator: str | None


def require_only(reading: Reading, allowed: tuple[str, ...], source: str) -> None:
    for name, value in reading.items():
        choice("option", name, Reading.__annotations__)
        if value is not None and name not in allowed:
            raise InputError(f"{name} does not apply to {source}")


@contextmanager
def opened(source: object, **reading: Unpack[Reading]) -> Iterator[Table]:
    """The table in a file or a frame. An error raised in the block names the file."""
    if isinstance(source, str | os.PathLike):
        with about(source) as path:
            yield read_table(path, **reading)
    elif is_frame(source):
        require_only(reading, ("decimal",), "a frame")
        yield _finished(table_of(source), reading)
    else:
        raise InputError(f"{brief(source)} is neither a file's name nor a frame")


def read_table(path: Path, **reading: Unpack[Reading]) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        from hannan.formats.workbooks import read_workbook

        require_only(reading, ("decimal", "sheet"), "a workbook")
        table = read_workbook(path, reading.get("sheet"))
    elif suffix == ".parquet":
        from hannan.formats.parquet import read_parquet

        require_only(reading, ("decimal",), "a Parquet file")
        table = table_of(read_parquet(path))
    else:
        require_only(reading, ("decimal", "encoding", "separator"), "a text file")
        table = read_delimited(read_text(path, reading.get("encoding")), reading.get("separator"))
    return _finished(table, reading)


def _finished(table: Table, reading: Reading) -> Table:
    decimal = reading.get("decimal")
    if decimal is not None:
        table = replace(table, decimal=choice("decimal mark", decimal, (".", ",")))
    return table.without_notes()
