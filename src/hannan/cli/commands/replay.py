"""`hannan replay`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import FigureFile, InputFile, TableFile
from hannan.cli.options import whole
from hannan.cli.outcome import Outcome
from hannan.cli.reading import add_labels, add_reading, reading_of


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "losses",
        type=InputFile,
        metavar="FILE",
        help="a table with a row for each round, a column for each action",
    )
    add("--learner", default="hedge", metavar="NAME", help="hedge by default")
    add(
        "--bounds",
        type=float,
        nargs=2,
        default=(0, 1),
        metavar=("LOW", "HIGH"),
        help="of the losses (0 1)",
    )
    add("--seed", type=whole, metavar="N", help="fixes the draws")
    add("--output", type=TableFile, metavar="FILE", help="write each round's strategy as a table")
    add_labels(add_reading(command))
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    bounds = options.bounds
    losses = hn.read_losses(
        options.losses, bounds=bounds, labels=options.labels, **reading_of(options)
    )
    result = hn.replay(options.learner, losses.values, seed=options.seed, bounds=bounds)
    if options.output:
        hn.write_table(result.strategies, options.output, columns=losses.actions)
    if options.plot:
        result.plot(options.plot)
    return Outcome(result)
