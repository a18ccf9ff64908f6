"""`hannan audit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.base.errors import InputError
from hannan.base.paths import about
from hannan.cli.files import FigureFile, InputFile, TableFile
from hannan.cli.options import add_game
from hannan.cli.outcome import Outcome, game_of, write_history


def add_options(command: ArgumentParser) -> None:
    add_game(command)
    add = command.add_argument
    add(
        "log",
        type=InputFile,
        metavar="LOG",
        help="a table with a row for each round, a column for each player",
    )
    add(
        "--by",
        choices=["label", "index", "position"],
        help="how actions are named; indices count from 0, positions from 1",
    )
    add(
        "--distribution",
        action="store_true",
        help="LOG is a distribution: a matrix, or a row for each profile with its probability last",
    )
    add("--log-sheet", metavar="NAME", help="the sheet of LOG's workbook")
    add("--output", type=TableFile, metavar="FILE", help="write the regrets over time as a table")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    from hannan.formats.logs import actions_in, distribution_in

    reading = {"sheet": options.log_sheet, "decimal": options.decimal}
    if not any(mark in options.game.lower() for mark in (".csv", ".tsv", ".txt", ".xlsx")):
        options.decimal = None  # it is meant for the log
    game = game_of(options)
    if options.distribution:
        if options.plot or options.output:
            raise InputError("a distribution has no history to plot or write")
        with about(options.log) as path:
            return Outcome(hn.check(game, distribution_in(game, path, options.by, **reading)))
    result = hn.audit(game, actions_in(game, options.log, options.by, **reading))
    write_history(result, options)
    return Outcome(result)
