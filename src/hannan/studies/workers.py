"""Handing out a study's cells, and playing them on this machine."""

from __future__ import annotations

import functools
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, Self

import numba

from hannan.studies.cells import Failure, Outcome, play_cell
from hannan.studies.design import Cell
from hannan.studies.entries import Entry
from hannan.studies.isolation import Children, Parcel, Undelivered, packed

_CHECK_EVERY = 1.0  # seconds without a result, after which the workers are checked


class Future(Protocol):
    """A cell under way, as both Python's executors and Dask have it."""

    def add_done_callback(self, callback: Callable[[Self], object], /) -> None: ...

    def result(self) -> Outcome: ...


class Workers(Protocol):
    """A place where cells are played."""

    def capacity(self) -> int:
        """How many cells may be under way."""

    def start(self, cell: Cell) -> Future: ...

    def outcome(self, future: Future) -> Outcome:
        """That of a future which is done. It may raise `WorkerDied`."""

    def check(self) -> None:
        """Raise an InputError if there is no use in waiting."""

    def close(self) -> None: ...


class WorkerDied(Exception):
    """A cell was lost with its worker, which it or another cell may have killed."""


def finished(workers: Workers, cells: Iterable[Cell]) -> Iterator[tuple[Cell, Outcome]]:
    """Each cell with its outcome, as it ends."""
    suspects = []
    for cell, future in _ended(workers, cells):
        try:
            outcome = workers.outcome(future)
        except WorkerDied:
            suspects.append(cell)
        else:
            yield cell, outcome
    for suspect in suspects:  # one at a time, so that only a deadly one dies again
        for cell, future in _ended(workers, [suspect]):
            try:
                outcome = workers.outcome(future)
            except WorkerDied:
                outcome = Failure("each worker that played it died")
            yield cell, outcome


def _ended(workers: Workers, cells: Iterable[Cell]) -> Iterator[tuple[Cell, Future]]:
    """Only a few cells are under way at once, so a study of any size takes little memory."""
    ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
    under_way: dict[Future, Cell] = {}

    def next_to_end() -> tuple[Cell, Future]:
        while True:
            try:
                future = ended.get(timeout=_CHECK_EVERY)
                return under_way.pop(future), future
            except queue.Empty:
                workers.check()

    for cell in cells:
        future = workers.start(cell)
        under_way[future] = cell
        future.add_done_callback(ended.put)
        while not ended.empty() or len(under_way) >= workers.capacity():
            yield next_to_end()
    while under_way:
        yield next_to_end()


class Parcels:
    """Packs each of a study's entries once."""

    def __init__(self) -> None:
        self._pack = functools.cache(_pack)

    def of(self, cell: Cell) -> list[Parcel] | None:
        """The cell's models, if it needs a process of its own and can go to one."""
        if not cell.has_own_code:
            return None
        parcels = [parcel for parcel in map(self._pack, cell.entries) if parcel]
        return parcels if len(parcels) == len(cell.entries) else None


def _pack(entry: Entry[object]) -> Parcel | None:
    return packed(entry.value, entry.own_code)


class Threads:
    """This machine. Threads are enough, because the engine runs without the interpreter lock."""

    def __init__(self, count: int | None) -> None:
        self._count = count or numba.config.NUMBA_NUM_THREADS
        self._pool = ThreadPoolExecutor(self._count)
        self._parcels = Parcels()
        self._children = Children()
        self._is_closing = False

    def capacity(self) -> int:
        return 2 * self._count

    def start(self, cell: Cell) -> Future:
        return self._pool.submit(self._play, cell, self._parcels.of(cell))

    def outcome(self, future: Future) -> Outcome:
        return future.result()

    def check(self) -> None:
        """Threads are never lost."""

    def close(self) -> None:
        self._is_closing = True
        self._children.end()
        self._pool.shutdown(cancel_futures=True)

    def _play(self, cell: Cell, parcels: list[Parcel] | None) -> Outcome:
        if parcels:
            outcome = self._children.play(parcels, cell.terms)
            if self._is_closing or not isinstance(outcome, Undelivered):
                return outcome
        return play_cell(cell.models, cell.terms, self._stop_if_closing)

    def _stop_if_closing(self, _: float) -> None:
        if self._is_closing:
            raise KeyboardInterrupt
