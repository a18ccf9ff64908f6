"""Playing a study's cells on a Dask cluster."""

from __future__ import annotations

import logging
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import cloudpickle

from hannan.base.errors import InputError
from hannan.base.sources import package_digest
from hannan.studies.cells import Failure, Models, Outcome, Terms, foreign_source, play_cell
from hannan.studies.design import Cell
from hannan.studies.isolation import Children, Parcel
from hannan.studies.statistics import Statistics
from hannan.studies.workers import Future, Parcels, WorkerDied

if TYPE_CHECKING:
    from hannan.games.kinds import AnyGame

log = logging.getLogger("hannan.sweep")
_client_log = logging.getLogger("distributed.client")

PATIENCE = 20.0  # seconds to wait for a first worker, or for the scheduler to answer
_CONNECTING = 10  # seconds to wait for a connection
_RECOUNT_EVERY = 1.0  # seconds, as workers come and go


class Cluster:
    """The workers of the scheduler at an address."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs Dask: pip install distributed") from None
        try:
            self._client: Any = Client(address, timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach the scheduler {address}: {error}") from None
        self._address = address
        self._parcels = Parcels()
        self._children = Children()
        self._shared: dict[int, Future] = {}
        self._threads = 0
        self._counted_at = -_RECOUNT_EVERY
        self._empty_since: float | None = None
        _client_log.addFilter(self._is_news)

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at >= _RECOUNT_EVERY:
            self._count_threads()
        return 8 + 4 * self._threads

    def start(self, cell: Cell) -> Future:
        terms_and_digest = cell.terms, package_digest()
        if parcels := self._parcels.of(cell):
            game, learners, statistics = parcels
            models = self._share(game), learners, self._share(statistics)
            return self._submit(
                _play_apart, self._share(self._children), *models, *terms_and_digest
            )
        try:
            shared_game = self._share(cell.game.value)
            shared_statistics = self._share(cell.statistics.value)
            return self._submit(
                _play, shared_game, cell.learners.value, shared_statistics, *terms_and_digest
            )
        except (TypeError, pickle.PicklingError):
            raise InputError(
                f"{cell.name} cannot be sent to a cluster, as it cannot be pickled"
            ) from None

    def outcome(self, future: Future) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            self._shared.clear()  # these may have been blamed too
            raise WorkerDied from None
        except CancelledError:
            raise self._lost() from None
        except Exception as error:
            if self._client.status != "running":
                raise self._lost() from None
            return Failure.of(error)

    def check(self) -> None:
        self._count_threads()
        if self._threads:
            return
        if self._empty_since is None:
            self._empty_since = time.monotonic()
            log.warning("The scheduler has no workers; waiting %.0f seconds for one.", PATIENCE)
        elif time.monotonic() - self._empty_since > PATIENCE:
            raise InputError(
                f"the scheduler {self._address} has no workers: start some, and run again to "
                "finish the study"
            )

    def close(self) -> None:
        with suppress(OSError):  # the scheduler may be gone
            self._client.close(timeout=_CONNECTING)
        _client_log.removeFilter(self._is_news)

    def _is_news(self, _: logging.LogRecord) -> bool:
        """A client that has lost its scheduler logs tracebacks, where one line says it all."""
        return bool(self._client.status == "running")

    def _count_threads(self) -> None:
        with self._talking():
            self._threads = sum(self._client.nthreads(callback_timeout=PATIENCE).values())
        self._counted_at = time.monotonic()
        if self._threads:
            self._empty_since = None

    def _share(self, value: object) -> Future:
        """As a task, a value reaches each worker once, and again if a worker is lost."""
        if id(value) not in self._shared:
            # Dask's own pickling may leave arrays unaligned, which changes how products round.
            self._shared[id(value)] = self._submit(pickle.loads, cloudpickle.dumps(value))
        return self._shared[id(value)]

    def _submit(self, *task: object) -> Future:
        with self._talking():
            return self._client.submit(*task, pure=False)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """Dask has many errors for a scheduler that is gone."""
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise self._lost() from None
            raise

    def _lost(self) -> InputError:
        return InputError(f"the scheduler {self._address} was lost: run again to finish the study")


def _play(
    game: AnyGame, learners: object, statistics: Statistics, terms: Terms, source_digest: str
) -> Outcome:
    return foreign_source(source_digest) or play_cell(Models(game, learners, statistics), terms)


def _play_apart(
    children: Children,
    game: Parcel,
    learners: Parcel,
    statistics: Parcel,
    terms: Terms,
    source_digest: str,
) -> Outcome:
    return foreign_source(source_digest) or children.play([game, learners, statistics], terms)
