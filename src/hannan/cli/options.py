"""Options that several commands share."""

from __future__ import annotations

from argparse import Action, ArgumentParser
from collections.abc import Callable

from hannan.cli.files import InputFile

AddArgument = Callable[..., Action]


def whole(text: str) -> int:
    """A count, also as 1e6 or 1_000_000."""
    try:
        return int(text)
    except ValueError:
        if not float(text).is_integer():
            raise
        return int(float(text))


def add_reading(command: ArgumentParser, game: bool = True) -> AddArgument:
    add = command.add_argument_group("reading a table that has two meanings").add_argument
    if game:
        add(
            "--layout",
            choices=["matrix", "pairs", "profiles"],
            help="one payoff in a cell, both, or a row for each profile",
        )
        add("--symmetric", action="store_true", help="read one matrix as symmetric, not zero-sum")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    return add


def add_labels(add: AddArgument) -> None:
    add("--labels", choices=["none", "rows", "columns", "both"], help="which have labels")


def add_game(command: ArgumentParser) -> None:
    command.add_argument(
        "game", type=InputFile, metavar="GAME", help="a file, or a name from `hannan list`"
    )
    add_labels(add_reading(command))
