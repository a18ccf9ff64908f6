"""From finished cells to one tidy table, and its summary. Few cells are in memory at a time."""

from __future__ import annotations

import json
import numbers
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq

from hannan.base.arrays import Floats
from hannan.studies.cells import versions
from hannan.studies.design import Cell, Study
from hannan.studies.measures import COUNTS, FIGURES, Moments, measured
from hannan.studies.store import RESULTS, Store
from hannan.studies.summary import Summary

_ROWS_AT_ONCE = 2**16
_CELLS_AT_ONCE = 200


def write_results(study: Study, store: Store) -> Summary:
    """Write the Parquet file in the study's order, and return the summary."""
    schema = _schema(study)
    summary = []
    with store.writing(RESULTS) as draft, pq.ParquetWriter(draft, schema) as writer:
        batch = _Batch(writer)
        for first_cell in study.settings():
            moments: defaultdict[str, Moments] = defaultdict(Moments)
            for cell in map(first_cell.with_seed, study.seeds):
                stored = store.get(cell.key)
                if stored is None:  # it failed
                    continue
                rows = pa.ipc.open_stream(stored).read_all()
                batch.add(_labeled(rows, cell, schema))
                for name, values in _measures(rows, cell).items():
                    moments[name].add(values)
            intervals = {name: sums.interval() for name, sums in moments.items() if sums.runs}
            summary.append((first_cell.setting, intervals))
        batch.flush()
    return summary


def _measures(rows: pa.Table, cell: Cell) -> dict[str, Floats]:
    players, statistics = len(cell.game.value.players), list(cell.statistics.value)
    may_lock = cell.terms.options.get("until_stable") is not None
    return measured(rows, cell.terms.runs, players, statistics, may_lock)


class _Batch:
    """Gathers cells, since Parquet is slow and large when written a few rows at a time."""

    def __init__(self, writer: pq.ParquetWriter) -> None:
        self._writer = writer
        self._cells: list[pa.Table] = []
        self._rows = 0

    def add(self, cell: pa.Table) -> None:
        self._cells.append(cell)
        self._rows += len(cell)
        if self._rows > _ROWS_AT_ONCE or len(self._cells) > _CELLS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        if self._cells:
            self._writer.write_table(pa.concat_tables(self._cells))
        self._cells = []
        self._rows = 0


def _schema(study: Study) -> pa.Schema:
    text, whole, real = pa.string(), pa.int64(), pa.float64()
    columns = {"game": text, "learners": text}
    for cell in study.settings():
        for name, value in cell.setting.parameters.items():
            only_numbers = isinstance(value, numbers.Real) and columns.get(name) != text
            columns[name] = real if only_numbers else text
    columns |= {name: pa.array(values).type for name, values in study.options.items()}
    columns["feedback"] = text
    columns |= dict.fromkeys(COUNTS, whole)
    columns |= dict.fromkeys(["player", "learner"], text)
    columns |= dict.fromkeys([*FIGURES, *study.statistics.value], real)
    columns |= dict.fromkeys(versions(), text)
    return pa.schema(columns)


def _labeled(rows: pa.Table, cell: Cell, schema: pa.Schema) -> pa.Table:
    """The cell's rows with every column of the schema."""
    labels: dict[str, object]
    labels = {"game": cell.game.label, "learners": cell.learners.label, "seed": cell.terms.seed}
    labels |= cell.setting.choices
    own_columns = set(rows.column_names)
    columns = []
    for field in schema:
        if field.name in own_columns:
            columns.append(rows[field.name])
        else:
            columns.append(pa.repeat(_scalar(labels.get(field.name), field.type), len(rows)))
    return pa.table(columns, schema=schema)


def _scalar(value: object, kind: pa.DataType) -> pa.Scalar:
    if isinstance(value, numbers.Real) and kind == pa.float64():
        value = float(value)
    elif not isinstance(value, str | None) and kind == pa.string():
        value = json.dumps(value, default=str)
    return pa.scalar(value, kind)
