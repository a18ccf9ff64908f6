"""Playing one cell of a study, wherever that is done."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

import hannan as hn
from hannan.base.sources import package_digest
from hannan.studies.statistics import Statistics, by_player

if TYPE_CHECKING:
    from hannan.games.kinds import AnyGame


@dataclass(frozen=True)
class Terms:
    """The plain values that a cell needs. `options` are further arguments of `play`."""

    rounds: int
    feedback: str
    runs: int
    history: bool
    options: Mapping[str, Any]
    seed: int


class Models(NamedTuple):
    """The objects that a cell needs, any of which may hold a user's code."""

    game: AnyGame
    learners: object
    statistics: Statistics


@dataclass(frozen=True)
class Failure:
    """Why a cell has no rows. It is text, since not every error can leave its process."""

    reason: str

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        return cls(f"{type(error).__name__}: {error}")


Outcome = bytes | Failure  # a cell's rows, in Arrow's stream format


@functools.cache
def versions() -> dict[str, str]:
    """The columns that say what computed a row."""
    return {f"{name}_version": version(name) for name in ("hannan", "numpy", "numba")}


def code_stamp() -> list[str]:
    """Tells the code in this process from any other."""
    return [package_digest(), *versions().values()]


def foreign_source(digest: str) -> Failure | None:
    """A failure, if this process does not run the source of Hannan that has the `digest`."""
    if digest == package_digest():
        return None
    return Failure(
        "a worker has other code of Hannan than the study: install the same release everywhere, "
        "and start the workers and the study again"
    )


def play_cell(
    models: Models, terms: Terms, progress: Callable[[float], object] | None = None
) -> Outcome:
    try:
        run = hn.play(
            models.game,
            models.learners,
            terms.rounds,
            runs=terms.runs,
            seed=terms.seed,
            feedback=terms.feedback,
            threads=1,
            progress=progress,
            **terms.options,
        )
        return _rows(run, terms.history, models.statistics)
    except BaseException as error:  # even a user's `sys.exit` ends only its cell
        return Failure.of(error)


def _rows(run: hn.Run, history: bool, statistics: Statistics) -> bytes:
    """A row for each run, round and player, in that order."""
    columns = run.columns(history)
    size = len(columns["run"])
    specs = np.array([learner.spec for learner in run.learners], object)
    columns["learner"] = np.resize(specs, size)
    columns["locked_at"] = np.repeat(run.locked_at, size // run.runs)
    columns["scored_rounds"] = columns.get("scored_rounds", columns["round"]).astype(float)
    for name, statistic in statistics.items():
        values = np.full(size, np.nan).reshape(run.runs, -1, len(specs))
        values[:, -1] = by_player(name, statistic, run)
        columns[name] = values.ravel()
    for name, number in versions().items():
        columns[name] = np.full(size, number, object)
    batch = pa.record_batch(columns)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write(batch)
    return sink.getvalue().to_pybytes()
