"""The command line. It parses, calls the public API and prints."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence

from hannan.cli.arguments import parser
from hannan.cli.outcome import INTERRUPTED


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    options = parser(words[0] if words else None).parse_args(words)
    try:
        from hannan.cli.console import run

        return run(options)
    except KeyboardInterrupt:
        resumable = getattr(options, "checkpoint", None) or options.command == "sweep"
        advice = "; run it again to continue" if resumable else ""
        print(f"hannan: stopped{advice}", file=sys.stderr)
        return INTERRUPTED


def program() -> None:
    """The process. Collecting Numba's many objects would take a third of a short command."""
    gc.set_threshold(200_000, 20, 20)
    status = main()
    gc.freeze()
    sys.exit(status)
