"""Parquet files, which are frames."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from pyarrow import ArrowException, parquet

from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.paths import damaged


def read_parquet(path: Path) -> pd.DataFrame:
    with damaged("a Parquet file"), path.open("rb") as file:
        stored = parquet.ParquetFile(file)
        declared = stored.metadata
        require_memory(16 * declared.num_rows * declared.num_columns, "the table declared")
        return stored.read().to_pandas()


def write_parquet(path: Path, frame: pd.DataFrame) -> None:
    if not frame.columns.is_unique:
        raise InputError("a Parquet file cannot hold two columns of the same name: use .csv")
    try:
        frame.to_parquet(path, index=False)
    except ArrowException as error:
        raise InputError(f"a Parquet column holds one type of value ({error})") from None
