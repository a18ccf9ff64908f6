"""Reading files, and replacing them whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory

PathName = str | os.PathLike[str]

_BYTES_PER_BYTE = 12  # the memory that parsing may take for each byte of a file


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"{brief(path)} is not a path")
    return Path(path).expanduser()


@contextmanager
def about(path: Any) -> Iterator[Path]:
    """Name the file in any error that comes of reading it."""
    path = as_path(path)
    try:
        yield path
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    require_memory(_BYTES_PER_BYTE * path.stat().st_size, "reading this file")
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise InputError(
            "this is not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for line in lines:
            if "\r" in line or "\0" in line:
                raise InputError("a text file cannot hold a label with a carriage return or a NUL")
            file.write(line + "\n")


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """A library that parses a damaged file may raise anything."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:100]
        raise InputError(f"it is not {what}, or is truncated or damaged ({reason})") from error


@contextmanager
def opened_zip(path: Path, what: str) -> Iterator[Any]:
    from zipfile import ZipFile

    with damaged(what), ZipFile(path) as archive:
        require_memory(sum(part.file_size for part in archive.infolist()), "its contents")
        yield archive


def same_file(first: PathName, second: PathName) -> bool:
    """Whether two paths lead to one file, which need not exist yet."""
    one, other = resolved(first), resolved(second)
    try:
        return one.samefile(other)
    except OSError:
        return os.path.normcase(one) == os.path.normcase(other)


def resolved(path: object) -> Path:
    """The absolute path, with links followed. Unlike `Path.resolve`, a loop of them is no error."""
    return Path(os.path.realpath(as_path(path)))


def require_writable(path: Any) -> None:
    target = as_path(path).resolve()
    if target.is_dir() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        reason = "it is a folder" if target.is_dir() else "its folder is missing or read-only"
        raise InputError(f"cannot write {path}: {reason}")


@contextmanager
def replacing(path: Any) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is complete."""
    target = as_path(path).resolve()
    draft = target.parent / f".{target.stem[:100]}.{os.urandom(4).hex()}.part{as_path(path).suffix}"
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is not a regular file")
        draft.touch(exist_ok=False)
        if target.exists():
            draft.chmod(target.stat().st_mode | 0o600)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write {path}: {reason}") from None
