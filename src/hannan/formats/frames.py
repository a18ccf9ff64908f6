"""pandas and Polars frames, whose columns keep their types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.formats.cells import Cells, Coded, Instants
from hannan.formats.table import Table

if TYPE_CHECKING:
    import pandas as pd

Frame = Any  # of pandas or Polars, neither of which is imported until one is met
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


def is_frame(value: object) -> bool:
    # Asking a lazy frame itself for its columns would make it work them out.
    return hasattr(type(value), "columns") and hasattr(type(value), "dtypes")


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def as_pandas(frame: Frame) -> pd.DataFrame:
    if is_pandas(frame):
        return frame
    return frame.lazy().collect().to_pandas()


def has_index(frame: pd.DataFrame) -> bool:
    """Whether a frame's rows have labels, rather than the positions that pandas gave them."""
    index = frame.index
    if any(index.names) or index.dtype.kind != "i":
        return True
    return not (index.is_unique and index.min() == 0 and index.max() == len(index) - 1)


def table_of(frame: Frame) -> Table:
    """The levels of a pandas index come first, as they would in a file."""
    frame = as_pandas(frame)
    if 0 in frame.shape:
        raise InputError(f"the frame is empty: it has shape {frame.shape}")
    levels = range(frame.index.nlevels if has_index(frame) else 0)
    named = [(frame.index.names[k], frame.index.get_level_values(k).to_series()) for k in levels]
    named += frame.items()
    if any(series.dtype.kind == "c" for _, series in named):
        raise InputError("the frame has complex numbers")
    header = ["" if name in (None, "Unnamed: 0") else str(name) for name, _ in named]
    columns = [SeriesCells(series) for _, series in named]
    return Table(header, columns, range(len(header)), index_levels=len(levels))


class SeriesCells(Cells):
    """A frame's column."""

    def __init__(self, series: pd.Series) -> None:
        self._series = series

    def __len__(self) -> int:
        return len(self._series)

    def text(self, i: int) -> str:
        return _text(self._series.array[i])

    def texts(self) -> list[str]:
        distinct, codes = self.coded()
        return list(map(distinct.__getitem__, codes.tolist()))

    def coded(self) -> Coded:
        try:
            codes, distinct = self._series.factorize(use_na_sentinel=False)
        except TypeError:  # lists have no hash
            codes, distinct = self._series.map(_text).factorize()
        return Coded(distinct.tolist(), codes).mapped(_text)

    def contains(self, character: str) -> bool:
        return not self._is_numeric() and character in "".join(self.coded().distinct)

    def _is_numeric(self) -> bool:
        from pandas.api.types import infer_dtype

        return self._series.dtype.kind in "biuf" or infer_dtype(self._series) in _NUMERIC

    def floats(self, decimal: str = ".") -> Floats | None:
        return self._series.to_numpy(float, na_value=np.nan) if self._is_numeric() else None

    def instants(self) -> Instants | None:
        series = self._series
        if str(series.dtype).startswith("period"):
            series = series.dt.to_timestamp()
        return series.to_numpy("M8[us]") if series.dtype.kind == "M" else None

    def as_given(self) -> Sequence[object]:
        return self._series.array


def _text(value: object) -> str:
    from pandas import isna

    if isinstance(value, np.ndarray):
        value = value.tolist()
    return "" if isna(value) is True else str(value)
