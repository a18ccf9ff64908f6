"""`hannan sweep`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import hannan as hn
from hannan.cli import DONE, FAILED
from hannan.cli.console import progress
from hannan.cli.options import whole
from hannan.cli.outcome import Outcome


def add_options(command: Any) -> None:
    add = command.add_argument
    add("study", metavar="STUDY", help="a TOML file with games, learners, rounds and seeds")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    add(
        "--workers",
        type=whole,
        metavar="N",
        help="cells at once here; one for each core by default",
    )


def run(options: Namespace) -> Outcome:
    with progress() as show:
        shared = {"scheduler": options.scheduler, "workers": options.workers, "progress": show}
        result = hn.sweep(options.study, options.output, **shared)
    return result, FAILED if result.failed else DONE
