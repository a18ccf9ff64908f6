"""`hannan audit`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import hannan as hn
from hannan.base.errors import InputError
from hannan.base.paths import about
from hannan.cli import DONE
from hannan.cli.options import add_game
from hannan.cli.outcome import Outcome, game_of, write_history


def add_options(command: Any) -> None:
    add_game(command)
    add = command.add_argument
    add("log", metavar="LOG", help="a table with a row for each round, a column for each player")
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
    add("--output", metavar="FILE", help="write the regrets over time as a table")
    add("--plot", metavar="FILE", help="draw a figure: .png, .svg or .pdf")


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
            return hn.check(game, distribution_in(game, path, options.by, **reading)), DONE
    result = hn.audit(game, actions_in(game, options.log, options.by, **reading))
    write_history(result, options)
    return result, DONE
