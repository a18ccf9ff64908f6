"""`hannan sweep`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import InputFile
from hannan.cli.options import whole
from hannan.cli.outcome import DONE, FAILED, Outcome
from hannan.cli.progress import progress


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "study",
        type=InputFile,
        metavar="STUDY",
        help="a TOML file with games, learners, rounds and seeds",
    )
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
    return Outcome(result, FAILED if result.failed else DONE)
