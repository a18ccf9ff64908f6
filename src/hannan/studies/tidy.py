"""From finished cells to one tidy table, and its summary. Few cells are in memory at a time."""

from __future__ import annotations

import json
import numbers
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hannan.base.arrays import Floats
from hannan.regret.definitions import CONCEPTS, KINDS
from hannan.studies.cells import versions
from hannan.studies.design import Cell, Study
from hannan.studies.store import RESULTS, Store

_REGRETS = [f"{kind}_regret" for kind in KINDS]
_BOUNDS = [f"{kind}_bound" for kind in KINDS]
_GAPS = [f"{concept}_gap" for concept in CONCEPTS]
_MEASURES = ["welfare", *_REGRETS, *_GAPS]
_ROWS_AT_ONCE = 2**16
_CELLS_AT_ONCE = 200


class Interval(NamedTuple):
    """A row of the summary: one measure in one setting, with its 95% interval."""

    game: str
    learners: str
    feedback: str
    rounds: int
    measure: str
    runs: int
    mean: float
    low: float
    high: float


def write_results(study: Study, store: Store) -> list[Interval]:
    """Write the Parquet file in the study's order, and return the summary."""
    schema = _schema(study)
    summary: list[Interval] = []
    with store.writing(RESULTS) as draft, pq.ParquetWriter(draft, schema) as writer:
        batch = _Batch(writer)
        for setting in study.settings():
            moments = _Moments()
            for cell in map(setting.with_seed, study.seeds):
                if (stored := store.get(cell.key)) is not None:
                    rows = pa.ipc.open_stream(stored).read_all()
                    moments.add(_measures(rows, cell))
                    batch.add(_labeled(rows, cell, schema))
            summary += moments.intervals(setting)
        batch.flush()
    return summary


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


def _parameters(cell: Cell) -> dict[str, object]:
    of_game = {f"game_{name}": x for name, x in cell.game.parameters.items()}
    of_learners = {f"learner_{name}": x for name, x in cell.learners.parameters.items()}
    return of_game | of_learners


def _schema(study: Study) -> pa.Schema:
    text, whole, real = pa.string(), pa.int64(), pa.float64()
    columns = {"game": text, "learners": text}
    for setting in study.settings():
        for name, value in _parameters(setting).items():
            only_numbers = isinstance(value, numbers.Real) and columns.get(name) != text
            columns[name] = real if only_numbers else text
    columns["feedback"] = text
    columns |= dict.fromkeys(["rounds", "seed", "run", "round"], whole)
    columns |= dict.fromkeys(["player", "learner"], text)
    columns |= dict.fromkeys(["payoff", *_REGRETS, *_GAPS, *_BOUNDS, "locked_at"], real)
    columns |= dict.fromkeys(versions(), text)
    return pa.schema(columns)


def _labeled(rows: pa.Table, cell: Cell, schema: pa.Schema) -> pa.Table:
    """The cell's rows with every column of the schema."""
    labels = _parameters(cell) | {
        "game": cell.game.label,
        "learners": cell.learners.label,
        "feedback": cell.terms.feedback,
        "rounds": cell.terms.rounds,
        "seed": cell.terms.seed,
    }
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


def _measures(rows: pa.Table, cell: Cell) -> Floats:
    """(runs, measures) at the last round; NaN for those that the game lacks."""
    runs, players = cell.terms.runs, len(cell.game.value.players)
    own_columns = set(rows.column_names)

    def at_end(name: str) -> Floats:
        if name not in own_columns:
            return np.full((runs, players), np.nan)
        return rows[name].to_numpy().reshape(runs, -1, players)[:, -1]

    welfare = at_end("payoff").sum(axis=1)
    regrets = [at_end(name).max(axis=1) / cell.terms.rounds for name in _REGRETS]
    gaps = [at_end(name).max(axis=1) for name in _GAPS]
    return np.column_stack([welfare, *regrets, *gaps])


class _Moments:
    """Running sums of each measure over runs. They are taken from the first run, to keep digits."""

    def __init__(self) -> None:
        self._runs = 0
        self._first = np.zeros(len(_MEASURES))
        self._sums = np.zeros(len(_MEASURES))
        self._squares = np.zeros(len(_MEASURES))

    def add(self, measures: Floats) -> None:
        if self._runs == 0:
            self._first = measures[0]
        self._runs += len(measures)
        with np.errstate(over="ignore"):
            offsets = measures - self._first
            self._sums += offsets.sum(axis=0)
            self._squares += (offsets**2).sum(axis=0)

    def intervals(self, setting: Cell) -> Iterator[Interval]:
        """Student's intervals."""
        from scipy.special import stdtrit

        runs = self._runs
        if runs == 0:
            return
        means = self._first + self._sums / runs
        with np.errstate(all="ignore"):
            variances = np.maximum(self._squares - self._sums**2 / runs, 0) / (runs - 1)
            margins = stdtrit(runs - 1, 0.975) * np.sqrt(variances / runs)
        game, learners, terms = setting
        labels = game.label, learners.label, terms.feedback, terms.rounds
        for name, mean, margin in zip(_MEASURES, means.tolist(), margins.tolist(), strict=True):
            if not np.isnan(mean):
                yield Interval(*labels, name, runs, mean, mean - margin, mean + margin)
