"""`hannan audit`."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import PurePath

import hannan as hn
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.paths import about
from hannan.cli.files import FigureFile, InputFile, TableFile
from hannan.cli.outcome import Outcome, write_history
from hannan.cli.reading import add_game, game_of, reading_of

_TEXT = (".csv", ".tsv", ".txt")
_BINARY = (".xlsx", ".xlsm", ".parquet", ".npy", ".npz")
_USED_BY = {
    "decimal": (*_TEXT, ".xlsx", ".xlsm", ".parquet"),
    "encoding": (*_TEXT, ".nfg", ".efg"),
    "separator": _TEXT,
}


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
        help="LOG is a distribution: a matrix, profiles with probabilities, or strategies in JSON",
    )
    add("--header", choices=["yes", "no"], help="whether LOG's first row names its columns")
    add("--log-sheet", metavar="NAME", help="the sheet of LOG's workbook")
    add("--output", type=TableFile, metavar="FILE", help="write the regrets over time as a table")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    reading = reading_of(options) | {"sheet": options.log_sheet}
    _share_out(options, reading)
    game = game_of(options)
    if options.distribution:
        if options.plot or options.output or options.header:
            raise InputError("--plot, --output and --header are for a log, not a distribution")
        if options.log.lower().endswith(".json"):
            return Outcome(hn.check(game, _strategies_in(options.log)))
        joint = hn.read_distribution(game, options.log, by=options.by, **reading)
        return Outcome(hn.check(game, joint))
    header = None if options.header is None else options.header == "yes"
    result = hn.audit(game, hn.read_log(game, options.log, by=options.by, header=header, **reading))
    write_history(result, options)
    return Outcome(result)


def _strategies_in(path: str) -> list[object]:
    """A list with each player's strategy, alone or as `--json` prints it."""
    with about(path) as file:
        require_memory(30 * file.stat().st_size, "reading this file")
        try:
            found = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not JSON ({error})") from None
        strategies = found.get("strategies") if isinstance(found, dict) else found
        if not isinstance(strategies, list):
            raise InputError('it needs a list of strategies, alone or under "strategies"')
    return strategies


def _share_out(options: Namespace, for_log: dict[str, str | None]) -> None:
    """Give each option to the files that can use it. If neither can, the log's reader says so."""
    game, log = (PurePath(name).suffix.lower() for name in (options.game, options.log))
    for name, suffixes in _USED_BY.items():
        if game not in suffixes:
            setattr(options, name, None)
        elif log in _BINARY and log not in suffixes:
            for_log[name] = None
