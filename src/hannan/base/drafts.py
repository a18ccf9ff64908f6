"""Hidden files in which output is written until it is complete."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LONGEST_STEM = 100  # bytes, which leaves room in a name for what is added
_NO_LOCK = OSError, NotImplementedError  # someone holds it, or the file system has no locks


@contextmanager
def draft_of(target: Path, suffix: str) -> Iterator[Path]:
    """A new empty file beside `target`. It is removed at the end, unless it has been moved.

    A writer that is killed cannot remove its draft, so the next writer of `target` does. Each
    draft has a lock, which tells whether its writer is still alive.
    """
    from filelock import FileLock

    stem = os.fsencode(target.stem)[:_LONGEST_STEM].decode(errors="ignore")
    _clear_abandoned(target.parent, stem)
    name = f".{stem}.{os.urandom(4).hex()}"
    draft, lock_file = target.with_name(f"{name}.part{suffix}"), target.with_name(f"{name}.lock")
    lock = FileLock(lock_file)
    try:
        with suppress(*_NO_LOCK):
            lock.acquire(timeout=0)
        draft.touch(exist_ok=False)
        yield draft
    finally:
        lock.release()
        _remove(draft, lock_file)


def _clear_abandoned(folder: Path, stem: str) -> None:
    from filelock import FileLock

    # A writer that is handed a draft may make a draft of that, whose name then has both tags.
    tag = r"\.[0-9a-f]{8}"
    pattern = re.compile(rf"(\.+{re.escape(stem)}(?:{tag}\.part)*{tag})\.part(\.[^.]*)?")
    try:
        names = os.listdir(folder)
    except PermissionError:  # a folder that can only be written to
        return
    for match in filter(None, map(pattern.fullmatch, names)):
        lock_file = folder / f"{match[1]}.lock"
        with suppress(*_NO_LOCK):
            with FileLock(lock_file, timeout=0):
                _remove(folder / match[0])
            _remove(lock_file)


def _remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
