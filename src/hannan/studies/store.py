"""A study's folder. Finished cells go into one SQLite file, which a kill cannot corrupt.

A cell is never removed, whatever study or release computed it. SQLite's own lock keeps a second
sweep out of the folder.
"""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from hannan.base.errors import InputError
from hannan.base.paths import about, replacing, same_file

CELLS = "cells.sqlite"
RESULTS = "results.parquet"
SUMMARY = "summary.csv"
PLOT = "comparison.png"
HEAT_MAP = "heat_map.png"
_APPLICATION = int.from_bytes(b"Hann")
_VERSION = 1


def digest_of(path: Path) -> str:
    with about(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def opened(folder: Path, inputs: Iterable[Path], outputs: Sequence[str]) -> Iterator[Store]:
    """The store in `folder`, which is made if need be. It will replace none of the `inputs`."""
    for file in inputs:
        if any(same_file(file, folder / name) for name in (CELLS, *outputs)):
            raise InputError(
                f"the sweep would overwrite {file}, which it reads: choose another folder"
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    if not os.path.exists(folder / CELLS):
        for name in outputs:
            if os.path.exists(folder / name):
                raise _in_the_way(folder / name)
    try:
        with closing(sqlite3.connect(folder / CELLS, timeout=1, isolation_level=None)) as database:
            yield Store(folder, database, outputs)
    except sqlite3.Error as error:
        reason = "another sweep is using it" if "locked" in str(error) else error
        raise InputError(f"cannot keep results in {folder / CELLS}: {reason}") from None


class Store:
    """Cells' rows by key, and the digests of the outputs that sweeps have written."""

    def __init__(self, folder: Path, database: sqlite3.Connection, outputs: Sequence[str]) -> None:
        self.folder = folder
        self._database = database
        database.execute("PRAGMA locking_mode = EXCLUSIVE")  # a lock is kept until the end
        database.execute("BEGIN EXCLUSIVE")
        is_new = self._value("SELECT count(*) FROM sqlite_master") == 0
        is_ours = self._value("PRAGMA application_id") == _APPLICATION
        if not is_new and not (is_ours and self._value("PRAGMA user_version") == _VERSION):
            raise sqlite3.DatabaseError("it is another program's, or a newer Hannan's")
        database.executescript(
            f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            BEGIN EXCLUSIVE;
            PRAGMA application_id = {_APPLICATION};
            PRAGMA user_version = {_VERSION};
            CREATE TABLE IF NOT EXISTS cells (key TEXT PRIMARY KEY, rows BLOB);
            CREATE TABLE IF NOT EXISTS written (digest TEXT PRIMARY KEY);
            COMMIT;
            """
        )
        for name in outputs:
            self._require_replaceable(folder / name)

    def __contains__(self, key: str) -> bool:
        return self._value("SELECT 1 FROM cells WHERE key = ?", key) is not None

    def get(self, key: str) -> bytes | None:
        rows = self._value("SELECT rows FROM cells WHERE key = ?", key)
        return rows if isinstance(rows, bytes) else None

    def put(self, key: str, rows: bytes) -> None:
        self._database.execute("INSERT OR REPLACE INTO cells VALUES (?, ?)", [key, rows])

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A draft of an output. It is noted as ours before it takes its place."""
        with replacing(self.folder / name) as draft:
            yield draft
            self._database.execute("INSERT OR IGNORE INTO written VALUES (?)", [digest_of(draft)])
            self._require_replaceable(self.folder / name)

    def _value(self, query: str, *parameters: str) -> object:
        """The query's first value, or None."""
        row = self._database.execute(query, parameters).fetchone()
        return row[0] if row else None

    def _require_replaceable(self, path: Path) -> None:
        if not path.exists():
            return
        query = "SELECT 1 FROM written WHERE digest = ?"
        if not path.is_file() or self._value(query, digest_of(path)) is None:
            raise _in_the_way(path)


def _in_the_way(path: Path) -> InputError:
    return InputError(f"{path} is not as a sweep wrote it: move it away, or choose another folder")
