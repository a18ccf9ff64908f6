"""`hannan audit-prices`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import FigureFile, InputFile, TableFile
from hannan.cli.outcome import Outcome, write_history
from hannan.cli.reading import add_reading, reading_of


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "log",
        type=InputFile,
        metavar="LOG",
        help="a row for each round: price, demand, and a column of chances for each price",
    )
    add(
        "--costs",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the costs per unit to consider; from 0 to the highest price by default",
    )
    add("--confidence", type=float, default=0.95, metavar="P", help="of the intervals (0.95)")
    add("--price", default="price", metavar="COLUMN", help="the column of prices (price)")
    add("--demand", default="demand", metavar="COLUMN", help="the column of sales (demand)")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave a column out")
    add("--output", type=TableFile, metavar="FILE", help="write the curve as a table")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")
    add_reading(command)


def run(options: Namespace) -> Outcome:
    log = hn.read_price_log(
        options.log,
        price=options.price,
        demand=options.demand,
        ignore=options.ignore,
        **reading_of(options),
    )
    result = hn.audit_prices(log, costs=options.costs, confidence=options.confidence)
    write_history(result, options)
    return Outcome(result)
