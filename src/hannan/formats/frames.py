"""What pandas and Polars frames have in common."""

from __future__ import annotations

from typing import Any

from hannan.base.errors import InputError
from hannan.formats.sheet import Sheet, guarded, joined


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "dtypes")


def is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def has_index(frame: Any) -> bool:
    """Whether a frame's rows have labels, rather than the positions that pandas gave them."""
    if not is_pandas(frame):
        return False
    index = frame.index
    return any(index.names) or index.dtype.kind != "i" or set(index) != set(range(len(index)))


def sheet_of(frame: Any) -> Sheet:
    """The frame as a table with a header, so that it means what the same file would."""
    if 0 in frame.shape:
        raise InputError(f"the frame is empty: it has shape {frame.shape}")
    names = ["" if name == "Unnamed: 0" else str(name) for name in frame.columns]
    rows = frame.to_numpy(object).tolist() if is_pandas(frame) else frame.rows()
    if has_index(frame):
        levels = frame.index.to_frame().to_numpy(object).tolist()
        names = [str(name or "row") for name in frame.index.names] + names
        rows = [[*map(_label, level), *row] for level, row in zip(levels, rows, strict=True)]
    return Sheet(joined([[name and guarded(name) for name in names], *rows]), ",", ".")


def _label(value: Any) -> str:
    return guarded(str(value))
