"""`hannan aggregate`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from fractions import Fraction
from typing import Any

import hannan as hn
from hannan.base.errors import InputError, brief
from hannan.base.paths import as_path
from hannan.cli.files import FigureFile, InputFile, StateFile, TableFile
from hannan.cli.options import whole
from hannan.cli.outcome import Message, Outcome
from hannan.cli.reading import READING, add_reading

# The options that the library takes as they are.
_PASSED_ON = (
    *("rule", "loss", "quantile", "delay", "block", "gradient"),
    *("time", "by", "long", "levels", "issued", "experts", "ignore", "dates", *READING),
)


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "forecasts",
        type=InputFile,
        metavar="FILE",
        help="a table with a row for each round, a column for each expert",
    )
    add("--target", required=True, metavar="COLUMN", help="the outcomes; empty where still unknown")
    add("--expert", dest="experts", action="append", metavar="NAME", help="use only these experts")
    add("--ignore", action="append", metavar="COLUMN", help="leave these columns out")
    add("--rule", metavar="NAME", help="ml-poly, boa, hedge, ...; the default needs no tuning")
    add("--loss", metavar="NAME", help="square (the default), absolute, percentage, pinball or log")
    add("--quantile", type=float, metavar="Q", help="the level of the pinball loss")
    add(
        "--delay",
        type=_delay,
        metavar="N",
        help="more rounds that an outcome takes (0), or a column",
    )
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
        metavar="NAME=W",
        help="an expert's prior weight (1)",
    )
    add(
        "--state",
        type=StateFile,
        metavar="FILE",
        help="keep the rows in this file, and combine all that it has",
    )
    add(
        "--output",
        type=TableFile,
        metavar="FILE",
        help="write the forecasts and weights as a table",
    )
    add(
        "--interval",
        type=float,
        metavar="P",
        help="add a band for this share of outcomes to --output and --json",
    )
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")
    add = command.add_argument_group("tables whose rows may come in any order").add_argument
    add("--time", action="append", metavar="COLUMN", help="what dates or numbers the rounds")
    add("--by", action="append", metavar="COLUMN", help="what tells the series apart")
    add(
        "--long",
        nargs=2,
        metavar=("NAME", "VALUE"),
        help="the columns of an expert and her forecast",
    )
    add("--levels", metavar="COLUMN", help="the levels of quantile forecasts")
    add("--issued", metavar="COLUMN", help="when each forecast was made")
    add_beside = add_reading(command)
    add_beside("--dates", choices=["dmy", "mdy", "ymd"], help="the order of day, month and year")


def _delay(text: str) -> int | str:
    """A number of rounds, or else a column's name."""
    try:
        float(text)
    except ValueError:
        return text
    return whole(text)


def run(options: Namespace) -> Outcome:
    if options.interval is not None and not (options.output or options.json):
        raise InputError("--interval adds to --output or --json: give one of them")
    arguments: dict[str, Any] = {"prior": _prior(options.prior)}
    for name in _PASSED_ON:
        if getattr(options, name) is not None:
            arguments[name] = getattr(options, name)
    if not options.state:
        fit = hn.aggregate(options.forecasts, options.target, **arguments)
        return Outcome(_delivered(fit, fit, options))
    job = _job_in(options.state)
    update = job.update(options.forecasts, options.target, **arguments)
    return Outcome(_delivered(update, update.fit, options), commit=lambda: job.save(options.state))


def _prior(items: list[str] | None) -> dict[str, float] | None:
    if items is None:
        return None
    weights = {}
    for item in items:
        name, _, weight = item.rpartition("=")
        if name in weights:
            raise InputError(f"--prior names {brief(name)} twice")
        try:
            weights[name] = float(Fraction(weight))
        except (ValueError, ArithmeticError):
            raise InputError(f"--prior takes NAME=WEIGHT, not {brief(item)}") from None
    return weights


def _job_in(state: str) -> hn.DailyJob:
    if not as_path(state).exists():
        return hn.DailyJob()
    saved = hn.load(state)
    if isinstance(saved, hn.Aggregator):
        return hn.DailyJob(after=saved)
    if not isinstance(saved, hn.DailyJob):
        raise InputError(f"{state} holds no daily job or aggregator: choose another file")
    return saved


def _delivered(result: hn.Fit | hn.DailyUpdate, fit: hn.Fit | None, options: Namespace) -> Message:
    """Write the files that were asked for, and give what is to be printed."""
    facts = result.to_dict(options.interval) if options.json else {}
    if fit is None:
        if options.plot:
            raise InputError("there is nothing to plot: the state has counted all of these rows")
        if options.output:  # an old forecast must not pass for a new one
            import numpy as np

            hn.write_table(np.empty((0, 1)), options.output, columns=["prediction"])
    else:
        if options.output:
            hn.write_table(fit.to_frame(options.interval), options.output)
        if options.plot:
            fit.plot(options.plot)
    return Message([result], facts)
