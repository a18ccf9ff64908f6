"""Writing a table, in the format that the extension names."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.paths import PathName, as_path, replacing
from hannan.base.suffixes import table_format
from hannan.formats.frames import as_pandas, has_index, is_frame
from hannan.formats.numbers import is_missing
from hannan.formats.outline import COMMENT, TOTALS
from hannan.formats.table import NOTES
from hannan.formats.text import write_lines

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " "}

_NEEDS_QUOTES = re.compile(r'[\s,;|"()]')
_FORMULA = ("=", "+", "-", "@", "'")


def write_table(table: object, path: PathName, *, columns: Sequence[object] | None = None) -> None:
    """Write a table as `.csv`, `.tsv`, `.txt`, `.xlsx` or `.parquet`, whole or not at all.

    Text never becomes a spreadsheet's formula, and numbers keep every digit.

    Args:
        table: A pandas or Polars frame, or a matrix of numbers. An index with labels comes first.
        path: The file.
        columns: The names of a matrix's columns.
    """
    suffix = table_format(as_path(path))
    if is_frame(table) == (columns is not None):
        raise InputError("give a frame, or a matrix with the names of its columns as columns=")
    with replacing(path) as draft:
        if columns is not None:
            matrix = inputs.floats("the table", table)
            if matrix.ndim != 2:
                raise InputError(f"the table must be a matrix, not of shape {matrix.shape}")
            header = inputs.labels("columns", columns, matrix.shape[1])
            write_rows(draft, itertools.chain([header], (row.tolist() for row in matrix)))
            return
        frame = as_pandas(table)
        if len(frame) and has_index(frame):
            frame = frame.reset_index(allow_duplicates=True)
        frame = frame.set_axis(list(map(str, frame.columns)), axis=1)
        if suffix == ".parquet":
            from hannan.formats.parquet import write_parquet

            write_parquet(draft, frame)
            return
        cells = []
        for _, column in frame.items():
            shown = column if column.dtype.kind in "iuf" else column.astype(str)
            cells.append(shown.astype(object).where(column.notna(), float("nan")).tolist())
        write_rows(draft, itertools.chain([list(frame.columns)], zip(*cells, strict=True)))


def write_rows(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """The first row is the header. NaN is left empty."""
    suffix = table_format(path)
    if suffix == ".parquet":
        import pandas as pd

        from hannan.formats.parquet import write_parquet

        header, *body = rows
        write_parquet(path, pd.DataFrame(body, columns=header))
    elif suffix == ".xlsx":
        from hannan.formats.workbooks import write_workbook

        write_workbook(path, ([_guarded(x) if isinstance(x, str) else x for x in r] for r in rows))
    else:
        gap = "NA" if suffix == ".txt" else ""  # spaces cannot part an empty cell
        lines = (_SEPARATORS[suffix].join([_cell(x, gap) for x in row]) for row in rows)
        write_lines(path, lines)


def _cell(value: str | float, gap: str) -> str:
    if not isinstance(value, str):
        return str(value).removesuffix(".0") if value == value else gap
    text = _guarded(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _guarded(label: str) -> str:
    """A label in apostrophes, if it would otherwise be a formula or be misread."""
    formula = label.startswith(_FORMULA) and not re.fullmatch(r"-[0-9.]+", label)
    gap = label != label.strip() or is_missing(label)
    aside = label.startswith(COMMENT) or label.lower().rstrip(":") in TOTALS
    return f"'{label}'" if formula or gap or aside or NOTES.fullmatch(label) else label
