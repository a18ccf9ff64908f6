"""The formats of table and figure that can be written, by a file's suffix."""

from __future__ import annotations

from pathlib import Path

from hannan.base import inputs
from hannan.base.paths import PathName

TABLE_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx", ".parquet"


def table_format(path: Path) -> str:
    return inputs.choice("table format", path.suffix.lower(), TABLE_SUFFIXES)


def figure_format(path: PathName) -> str:
    from matplotlib.backend_bases import FigureCanvasBase

    formats = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}  # pgf would run TeX
    return inputs.choice("figure format", Path(path).suffix[1:].lower(), sorted(formats))
