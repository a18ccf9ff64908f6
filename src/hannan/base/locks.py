"""One user at a time for a file that is read, changed and written back."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from hannan.base.errors import InputError
from hannan.base.paths import PathName, resolved

PATIENCE = 10.0  # seconds to wait: enough for a short job to end
_LONGEST_NAME = 200  # bytes


@contextmanager
def locked(path: PathName) -> Iterator[None]:
    """Hold `path` against other processes and threads. The holder may lock it again.

    The lock is on a hidden file beside it, since saving puts a new file in the place of `path`.
    The system frees it when the holder dies.
    """
    from filelock import FileLock, Timeout

    target = resolved(path)
    name = os.fsencode(target.name)
    short_name = target.name if len(name) <= _LONGEST_NAME else f"hannan-{zlib.crc32(name):x}"
    lock = FileLock(target.with_name(f".{short_name}.lock"), is_singleton=True)
    try:
        lock.acquire(timeout=PATIENCE)
    except Timeout:
        raise InputError(
            f"{path} is in use by another command: wait for that to end, or choose another file"
        ) from None
    except (OSError, NotImplementedError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot lock {path}: {reason}") from None
    try:
        yield
    finally:
        lock.release()
