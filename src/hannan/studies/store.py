"""A study's folder. Finished cells go into one SQLite file, which a kill cannot corrupt."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hannan.base.errors import InputError
from hannan.base.paths import as_path, replacing

RESULTS, SUMMARY, PLOT = "results.parquet", "summary.csv", "comparison.png"
_OURS, _VERSION = int.from_bytes(b"Hann"), 1


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Store:
    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder, self._db = folder, db
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        owner, version, tables = (
            db.execute(query).fetchone()[0]
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if (tables and owner != _OURS) or version > _VERSION:
            raise sqlite3.DatabaseError("it is another program's, or a newer Hannan's")
        db.executescript(
            f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;
            PRAGMA application_id = {_OURS}; PRAGMA user_version = {_VERSION};
            CREATE TABLE IF NOT EXISTS cells (key TEXT PRIMARY KEY, rows BLOB);
            CREATE TABLE IF NOT EXISTS written (digest TEXT PRIMARY KEY); COMMIT;"""
        )
        for name in RESULTS, SUMMARY, PLOT:
            self._require_ours(folder / name)

    def _require_ours(self, path: Path) -> None:
        query = "SELECT 1 FROM written WHERE digest = ?"
        if path.exists() and not (
            path.is_file() and self._db.execute(query, [_digest(path)]).fetchone()
        ):
            raise _in_the_way(path)

    def __contains__(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM cells WHERE key = ?", [key]).fetchone())

    def get(self, key: str) -> bytes | None:
        found = self._db.execute("SELECT rows FROM cells WHERE key = ?", [key]).fetchone()
        return found and found[0]

    def put(self, key: str, rows: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO cells VALUES (?, ?)", [key, rows])

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A draft of an output. It is noted as ours before it takes its place."""
        with replacing(self.folder / name) as draft:
            yield draft
            self._db.execute("INSERT OR IGNORE INTO written VALUES (?)", [_digest(draft)])
            self._require_ours(self.folder / name)


def _in_the_way(path: Path) -> InputError:
    return InputError(f"{path} is not as a sweep wrote it: move it away, or choose another folder")


@contextmanager
def opened(output: Any) -> Iterator[Store]:
    folder, db = as_path(output), None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (file := folder / "cells.sqlite").exists():
            for path in filter(Path.exists, map(folder.joinpath, (RESULTS, SUMMARY, PLOT))):
                raise _in_the_way(path)
        db = sqlite3.connect(file, timeout=1, isolation_level=None)
        yield Store(folder, db)
    except sqlite3.Error as error:
        reason = "another sweep is using it" if "locked" in str(error) else error
        raise InputError(f"cannot keep results in {file}: {reason}") from None
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    finally:
        if db:
            db.close()
