"""Writing a table, in the format that the extension names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hannan.base.inputs import choice
from hannan.base.paths import write_lines
from hannan.formats.sheet import guarded

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": " "}
_NEEDS_QUOTES = re.compile(r'[\s,;|"()]')


def table_format(path: Path) -> str:
    return choice("table format", path.suffix.lower(), [*_DELIMITERS, ".xlsx"])


def write_rows(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Text stays text, numbers keep every digit, and NaN is left empty."""
    if (kind := table_format(path)) == ".xlsx":
        from hannan.formats.workbooks import write_workbook

        write_workbook(path, ([guarded(x) if isinstance(x, str) else x for x in r] for r in rows))
        return

    def cell(value: str | float) -> str:
        if not isinstance(value, str):
            return repr(value).removesuffix(".0") if value == value else "NA" * (kind == ".txt")
        text = guarded(value)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    write_lines(path, (_DELIMITERS[kind].join(map(cell, row)) for row in rows))
