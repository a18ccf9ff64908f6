"""What every command shares: checking outputs first, progress, printing and errors."""

from __future__ import annotations

import json
import logging
import math
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from hannan.base.errors import InputError
from hannan.base.paths import as_path, require_writable
from hannan.base.reports import plain
from hannan.cli import BAD_INPUT

_READ = ("game", "log", "losses", "forecasts")
_WRITTEN = ("plot", "output", "save", "state", "checkpoint")


class _Compiling(logging.Handler):
    def emit(self, _: logging.LogRecord) -> None:
        self.setLevel(logging.ERROR)  # once is enough
        print("\rCompiling; later runs start at once.", file=sys.stderr)


def run(options: Namespace) -> int:
    if sys.stderr.isatty():
        compiler = logging.getLogger("hannan.compiler")
        compiler.setLevel(logging.INFO)
        compiler.addHandler(_Compiling())
    try:
        _check_outputs(options)
        result, status = options.run(options)
        text = json.dumps(_plain(result.to_dict())) if options.json else repr(result)
    except (InputError, MemoryError) as error:
        print(f"hannan: {plain(str(error)) or 'out of memory'}", file=sys.stderr)
        return BAD_INPUT
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return status


def _check_outputs(options: Namespace) -> None:
    """Before any work is done, so that none is lost to a typo."""
    given = {name: path for name in _READ + _WRITTEN if (path := getattr(options, name, None))}
    for name in _WRITTEN:
        if name not in given or options.command == "sweep":
            continue
        require_writable(path := as_path(given[name]))
        for other in given.keys() - {name}:
            if os.path.realpath(path) == os.path.realpath(given[other]):
                raise InputError(
                    f"--{name} would overwrite {path}, which is in use: name another file"
                )
        if name == "plot":
            from hannan.plots.figures import figure_format

            figure_format(path)
        elif name == "output":
            from hannan.formats.rows import table_format

            table_format(path)


def _plain(value: Any) -> Any:
    """JSON has no arrays, and no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and not np.isfinite(value).all():
            value = np.where(np.isfinite(value), value, np.array(None))
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress(gap: bool = False) -> Iterator[Callable[[float], None] | None]:
    """A bar for the share done, or a line with the gap. Only a terminal gets either."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    layout = "{desc} [{elapsed}]" if gap else "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, bar_format=layout, leave=False, delay=0.2, miniters=0) as bar:

        def show(value: float) -> None:
            bar.set_description_str(f"gap {value:.1e}" * gap, refresh=False)
            bar.update(0 if gap else max(0.0, min(value, 1 - 1e-9) - bar.n))

        yield show
