"""Signs of life, for a terminal only."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ALMOST_DONE = 1 - 1e-9  # a full bar would have no time left to show


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress(gap: bool = False) -> Iterator[Callable[[float], None] | None]:
    """A function that shows the share done as a bar, or the `gap` as a line."""
    if not _on_terminal():
        yield None
        return
    from tqdm import tqdm

    layout = "{desc} [{elapsed}]" if gap else "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, bar_format=layout, leave=False, delay=0.2, miniters=0) as bar:

        def show_gap(value: float) -> None:
            bar.set_description_str(f"gap {value:.1e}", refresh=False)
            bar.update(0)

        def show_share(share: float) -> None:
            bar.update(max(0.0, min(share, _ALMOST_DONE) - bar.n))

        yield show_gap if gap else show_share


class _CompilingNotice(logging.Handler):
    def emit(self, _: logging.LogRecord) -> None:
        self.setLevel(logging.ERROR)  # once is enough
        print("\rCompiling; later runs start at once.", file=sys.stderr)


def announce_compiling() -> None:
    """Explain the pause, if there is one."""
    if _on_terminal():
        log = logging.getLogger("hannan.compiler")
        log.setLevel(logging.INFO)
        log.addHandler(_CompilingNotice())
