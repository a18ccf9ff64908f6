"""Processes for cells with a user's own code, so that one which crashes fails alone.

They are plain subprocesses, which need no guard in the user's script, and which a Dask worker may
start although it is a daemon. Requests and answers are pickles on their standard streams.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, cast

import cloudpickle

from hannan.base.sources import package_digest
from hannan.studies.cells import Failure, Models, Outcome, Terms, foreign_source, play_cell
from hannan.studies.own_code import OwnCode

# Ctrl-C is for the parent, which then ends its children.
_CHILD = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve()
"""


@dataclass(frozen=True)
class Parcel:
    """One of a cell's models, ready to travel. A `name` stands for one `content`."""

    name: str
    content: bytes


class Undelivered(Failure):
    """The cell was not begun: no process could be started, or it could not open the parcels."""


def packed(value: object, code: OwnCode | None) -> Parcel | None:
    """None if a copy of `value` cannot stand in for it.

    The user's modules go along by value, so that what is played is the code in this process, as it
    is now, and not what another finds on its disk.
    """
    if code and code.shares_generator:
        return None
    names = set(code.modules if code else ()) - cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as registered:
        try:
            for name in names & sys.modules.keys():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            return Parcel(os.urandom(8).hex(), cloudpickle.dumps(value))
        except Exception:  # it holds something such as a lock or an open file
            return None


@dataclass(frozen=True)
class _Request:
    """`parcels` are the cell's models by name, but for those that are as last time."""

    parcels: dict[str, Parcel]
    terms: Terms
    source_digest: str


class _Child:
    """One process, which plays one cell at a time."""

    def __init__(self) -> None:
        command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._requests = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)
        self._holds: dict[str, str] = {}
        self._is_ready = False

    def play(self, models: Sequence[Parcel], terms: Terms) -> Outcome:
        parcels = dict(zip(Models._fields, models, strict=True))
        new = {role: x for role, x in parcels.items() if self._holds.get(role) != x.name}
        try:
            self._is_ready = self._is_ready or pickle.load(self._answers)
            _send(_Request(new, terms, package_digest()), self._requests)
            outcome: Outcome = pickle.load(self._answers)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.end()
            reason = f"its process died ({_cause(self.process.returncode)})"
            return Failure(reason) if self._is_ready else Undelivered(reason)
        is_delivered = not isinstance(outcome, Undelivered)
        self._holds = {role: x.name for role, x in parcels.items()} if is_delivered else {}
        return outcome

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in self._requests, self._answers:
            with contextlib.suppress(OSError):
                stream.close()


def _cause(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


class Children:
    """As many processes as there are threads that call `play` at once."""

    def __init__(self) -> None:
        self._started: set[_Child] = set()
        self._idle: list[_Child] = []
        self._lock = threading.Lock()
        self._finalizer = weakref.finalize(self, _end_all, self._started)

    def __reduce__(self) -> tuple[type[Children], tuple[()]]:
        """A copy on another machine starts processes of its own."""
        return Children, ()

    def play(self, models: Sequence[Parcel], terms: Terms) -> Outcome:
        with self._lock:
            if not self._finalizer.alive:
                return Failure("the study was stopped")
            try:
                child = self._idle.pop() if self._idle else _Child()
            except OSError as error:
                return Undelivered.of(error)
            self._started.add(child)
        outcome = child.play(models, terms)
        with self._lock:
            if child.process.poll() is None:
                self._idle.append(child)
            else:
                self._started.remove(child)
        return outcome

    def end(self) -> None:
        with self._lock:
            self._finalizer()


def _end_all(children: set[_Child]) -> None:
    for child in children:
        child.end()


def _send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream)
    stream.flush()


def serve() -> None:
    """The life of a child. The user's code reads no input, and prints to standard error."""
    incoming, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[incoming, requests], daemon=True).start()
    _send(True, answers)
    opened: dict[str, Any] = {}
    while True:
        _send(_answer(requests.get(), opened), answers)


def _listen(incoming: IO[bytes], requests: queue.SimpleQueue[_Request]) -> None:
    """Ends the child as soon as its parent is gone, even in the middle of a cell."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(0)


def _answer(request: _Request, opened: dict[str, Any]) -> Outcome:
    if failure := foreign_source(request.source_digest):
        return Undelivered(failure.reason)
    try:
        for role, parcel in request.parcels.items():
            opened[role] = pickle.loads(parcel.content)
    except Exception as error:
        return Undelivered.of(error)
    return play_cell(Models(**opened), request.terms)
