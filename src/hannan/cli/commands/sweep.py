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
    add(
        "--heat-map",
        nargs=3,
        metavar=("X", "Y", "MEASURE"),
        help="draw a measure over two swept parameters, such as: alpha beta welfare",
    )


def run(options: Namespace) -> Outcome:
    with progress() as show:
        result = hn.sweep(
            options.study,
            options.output,
            scheduler=options.scheduler,
            workers=options.workers,
            heat_map=options.heat_map,
            progress=show,
        )
    return Outcome(result, FAILED if result.failed else DONE)
