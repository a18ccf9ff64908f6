"""Where cells are played: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
import pyarrow as pa

from hannan.base.errors import InputError
from hannan.dynamics.play import play
from hannan.dynamics.run import ALL, END
from hannan.studies.design import Cell, Study, versions

Pool = tuple[Callable[[Cell], Any], Callable[[], int]]  # starts a cell; how many may be started


def play_cell(game: Any, cell: Cell, release: str, progress: Any = None) -> bytes:
    """The cell's rows, in Arrow's stream format."""
    if (here := versions()["hannan_version"]) != release:
        raise InputError(f"a worker has Hannan {here}, but the study uses {release}")
    options: Any = {"runs": cell.runs, "seed": cell.seed, "feedback": cell.feedback, "threads": 1}
    run = play(game, cell.learners.value, cell.rounds, progress=progress, **options)
    columns = run._columns(ALL if cell.history else END)
    size = len(columns["run"])
    columns["learner"] = np.resize(np.array([x.spec for x in run.learners], object), size)
    columns["locked_at"] = np.repeat(run.locked_at, size // run.runs)
    batch = pa.record_batch(columns | {name: [x] * size for name, x in versions().items()})
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as writer:
        writer.write(batch)
    return sink.getvalue().to_pybytes()


@contextmanager
def _threads(study: Study, workers: int | None) -> Iterator[Pool]:
    """Threads are enough, because the engine runs without the interpreter lock."""
    count, stopping = workers or numba.config.NUMBA_NUM_THREADS, threading.Event()

    def look_up(_: float) -> None:
        if stopping.is_set():
            raise KeyboardInterrupt

    def start(cell: Cell) -> Any:
        game = study.games[cell.game].value
        return pool.submit(play_cell, game, cell, versions()["hannan_version"], look_up)

    pool = ThreadPoolExecutor(count)
    try:
        yield start, lambda: 2 * count
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _unchanged(value: Any) -> Any:
    return value


@contextmanager
def _dask(study: Study, address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach the scheduler {address}: {error}") from None
    with client:
        # As tasks, games reach each worker once, and again if a worker is lost.
        games = [client.submit(_unchanged, game.value, pure=False) for game in study.games]
        room, calls = 0, 0

        def start(cell: Cell) -> Any:
            release = versions()["hannan_version"]
            return client.submit(play_cell, games[cell.game], cell, release, pure=False)

        def capacity() -> int:
            nonlocal room, calls
            if (calls := calls + 1) % 200 == 1:  # workers come and go
                room = 8 + 4 * sum(client.nthreads().values())
            return room

        yield start, capacity


def finished(
    study: Study, cells: Iterable[Cell], scheduler: str | None, workers: int | None
) -> Generator[tuple[Cell, bytes | Exception]]:
    """Each cell with its rows or its error, as it ends. Only a few are under way at once."""
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    under_way: dict[Any, Cell] = {}

    def collect() -> tuple[Cell, bytes | Exception]:
        cell = under_way.pop(future := ended.get())
        try:
            return cell, future.result()
        except Exception as error:
            if getattr(getattr(future, "client", None), "status", "running") != "running":
                raise InputError("the scheduler was lost: run again to finish the study") from None
            return cell, error

    with _dask(study, scheduler) if scheduler else _threads(study, workers) as (start, capacity):
        for cell in cells:
            under_way[future := start(cell)] = cell
            future.add_done_callback(ended.put)
            while len(under_way) >= capacity() or not ended.empty():
                yield collect()
        while under_way:
            yield collect()
