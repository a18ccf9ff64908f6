"""Reading files, and replacing them whole or not at all."""

from __future__ import annotations

import os
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hannan.base.drafts import draft_of
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory

if TYPE_CHECKING:
    from zipfile import ZipFile

PathName = str | os.PathLike[str]


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or path == "" or "\0" in str(path):
        raise InputError(f"{brief(path)} is not a path")
    # Unlike `Path.expanduser`, this leaves alone a name such as `~old.csv`, which is no user's.
    return Path(os.path.expanduser(path))


@contextmanager
def about(path: object) -> Iterator[Path]:
    """Name the file in any error that comes of reading it."""
    file = as_path(path)
    try:
        yield file
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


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
def opened_zip(path: Path, what: str) -> Iterator[ZipFile]:
    from zipfile import ZipFile

    with damaged(what), ZipFile(path) as archive:
        require_memory(sum(part.file_size for part in archive.infolist()), "its contents")
        yield archive


def resolved(path: object) -> Path:
    """The absolute path, with links followed. Unlike `Path.resolve`, a loop of them is no error."""
    return Path(os.path.realpath(as_path(path)))


def same_file(first: PathName, second: PathName) -> bool:
    """Whether two paths lead to one file, which need not exist yet."""
    one, other = resolved(first), resolved(second)
    try:
        return one.samefile(other)
    except OSError:
        if os.path.exists(one) or os.path.exists(other):
            return False
    # Neither exists, so nothing tells whether this disk takes `a` and `A` for one name.
    return _folded(one) == _folded(other)


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def require_writable(path: object) -> None:
    """Refuse, before the work is done, a file that `replacing` would refuse after it."""
    target = resolved(path)
    if os.path.isdir(target):
        reason = "it is a folder"
    elif os.path.lexists(target) and not os.path.isfile(target):
        reason = "it is not a regular file"
    elif not os.path.isdir(target.parent) or not os.access(target.parent, os.W_OK):
        reason = "its folder is missing or read-only"
    else:
        return
    raise InputError(f"cannot write {path}: {reason}")


@contextmanager
def replacing(path: object) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is complete."""
    require_writable(path)
    target = resolved(path)
    try:
        with draft_of(target, as_path(path).suffix) as draft:
            if target.exists():
                draft.chmod(target.stat().st_mode | stat.S_IRUSR | stat.S_IWUSR)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write {path}: {reason}") from None
