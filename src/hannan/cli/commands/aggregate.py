"""`hannan aggregate`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.aggregating import forecasts_of, priors_of, settings_of
from hannan.cli.files import FigureFile, InputFile, StateFile, TableFile
from hannan.cli.options import whole
from hannan.cli.outcome import Outcome, write_history
from hannan.cli.reading import add_reading


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "forecasts",
        type=InputFile,
        metavar="FILE",
        help="a table with a row for each round, a column for each expert",
    )
    add("--target", required=True, metavar="COLUMN", help="the outcomes; empty where still unknown")
    add("--expert", action="append", default=[], metavar="COLUMN", help="use only these columns")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave these columns out")
    add("--rule", metavar="NAME", help="ml-poly, boa, hedge, ...; the default needs no tuning")
    add("--loss", metavar="NAME", help="square (the default), absolute, percentage, pinball or log")
    add("--quantile", type=float, metavar="Q", help="the level of the pinball loss")
    add("--delay", type=whole, metavar="N", help="more rounds before an outcome may be used (0)")
    add("--block", type=whole, metavar="N", help="learn only after each block of N rounds (1)")
    add(
        "--no-gradient",
        dest="gradient",
        action="store_const",
        const=False,
        help="learn from the loss, not its tangent",
    )
    add(
        "--prior",
        action="append",
        default=[],
        metavar="COLUMN=W",
        help="an expert's prior weight (1)",
    )
    add(
        "--state",
        type=StateFile,
        metavar="FILE",
        help="continue from this saved aggregator, and update it",
    )
    add(
        "--output",
        type=TableFile,
        metavar="FILE",
        help="write the forecasts and weights as a table",
    )
    add_beside = add_reading(command)
    add_beside("--dates", choices=["dmy", "mdy", "ymd"], help="the order of day, month and year")
    add_beside("--time", action="append", metavar="COLUMN", help="what dates or numbers the rounds")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    if options.state:
        from hannan.cli import daily_job

        return daily_job.run(options)
    data = forecasts_of(options, options.dates)
    experts = data.experts or ()
    priors = priors_of(options, experts)
    prior = [priors.get(name, 1.0) for name in experts]
    fit = hn.aggregate(data, prior=prior, **settings_of(options))
    write_history(fit, options)
    return Outcome(fit)
