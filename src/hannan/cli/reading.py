"""The options that say how to read a table, which several commands share."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import hannan as hn
from hannan.cli.files import InputFile

AddArgument = Callable[..., Action]
READING = ("decimal", "sheet", "encoding", "separator")


def add_reading(command: ArgumentParser) -> AddArgument:
    """The options of every reader. Returns a way to add more beside them."""
    add = command.add_argument_group("reading a table that has two meanings").add_argument
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="of text that is not Unicode, such as windows-1251")
    add("--separator", metavar="MARK", help="what parts the cells: , ; | tab or space")
    return add


def reading_of(options: Namespace) -> dict[str, Any]:
    """The arguments of `add_reading`, as every reader takes them."""
    return {name: getattr(options, name) for name in READING}


def add_labels(add: AddArgument) -> None:
    add("--labels", choices=["none", "rows", "columns", "both"], help="which have labels")


def add_game(command: ArgumentParser) -> None:
    command.add_argument(
        "game", type=InputFile, metavar="GAME", help="a file, or a name from `hannan list`"
    )
    add = add_reading(command)
    add(
        "--layout",
        choices=["matrix", "pairs", "profiles"],
        help="one payoff in a cell, both, or a row for each profile",
    )
    add("--symmetric", action="store_true", help="read one matrix as symmetric, not zero-sum")
    add_labels(add)


def game_of(options: Namespace) -> Any:
    """The game that the arguments of `add_game` name."""
    meaning = {name: getattr(options, name) for name in ("layout", "labels", "symmetric")}
    return hn.as_game(options.game, **meaning, **reading_of(options))
