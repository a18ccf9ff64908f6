"""`hannan replay`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.base.paths import about
from hannan.cli.files import FigureFile, InputFile, TableFile
from hannan.cli.options import add_labels, add_reading, whole
from hannan.cli.outcome import Outcome, write_table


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
    add_labels(add_reading(command, game=False))
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    from hannan.dynamics.solo import checked_bounds, require_within
    from hannan.formats.series import read_numbers

    with about(options.losses) as path:
        table = read_numbers(path, options.labels, sheet=options.sheet, decimal=options.decimal)
        require_within(table.values, checked_bounds(options.bounds), table.place)
    result = hn.replay(options.learner, table.values, seed=options.seed, bounds=options.bounds)
    if options.output:
        write_table(options.output, table.columns, (row.tolist() for row in result.strategies))
    if options.plot:
        result.plot(options.plot)
    return Outcome(result)
