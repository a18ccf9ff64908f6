"""The frame around every command: guard its files, run it, print, and only then commit."""

from __future__ import annotations

import json
import math
import os
import sys
from argparse import Namespace
from contextlib import suppress

import numpy as np

from hannan.base.errors import InputError
from hannan.base.reports import plain
from hannan.cli.files import guarded
from hannan.cli.outcome import BAD_INPUT, Outcome
from hannan.cli.progress import announce_compiling


def run(options: Namespace) -> int:
    """Carry out a parsed command, and return its exit status."""
    announce_compiling()
    try:
        with guarded(options):
            outcome: Outcome = options.run(options)
            _show(outcome, as_json=options.json)
            if outcome.commit:
                outcome.commit()
    except (InputError, MemoryError) as error:
        return _fail(str(error) or "out of memory")
    except OSError as error:  # such as a full disk under a library's temporary file
        return _fail(str(error))
    return outcome.status


def _fail(message: str) -> int:
    with suppress(OSError):  # standard error may be on the full disk too
        print(f"hannan: {plain(message)}", file=sys.stderr)
    return BAD_INPUT


def _show(outcome: Outcome, as_json: bool) -> None:
    result = outcome.result
    text = json.dumps(_for_json(result.to_dict())) if as_json else repr(result)
    unsaved = "; the state is as it was, so run the command again" if outcome.commit else ""
    if sys.stdout is None:
        raise InputError(f"cannot print the result: standard output is closed{unsaved}")
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        _discard_output()
        if isinstance(error, BrokenPipeError) and not outcome.commit:
            return  # the reader, such as `head`, has all that it wants
        raise InputError(f"cannot print the result: {error.strerror}{unsaved}") from None


def _discard_output() -> None:
    """Python would try again to write what is left as it exits, and print a second error."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def _for_json(value: object) -> object:
    """JSON has no arrays, and no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and not np.isfinite(value).all():
            return np.where(np.isfinite(value), value, np.array(None)).tolist()
        return value.tolist()
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
