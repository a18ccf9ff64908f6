"""`hannan convert`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.base.errors import InputError
from hannan.cli.files import OutputFile
from hannan.cli.options import add_game
from hannan.cli.outcome import Message, Outcome, game_of


def add_options(command: ArgumentParser) -> None:
    add_game(command)
    add = command.add_argument
    add(
        "target",
        type=OutputFile,
        metavar="FILE",
        help=".nfg, .gam, .npy, .npz, .csv, .tsv, .txt or .xlsx",
    )
    add("--to", choices=["matrix", "pairs", "profiles"], help="the layout of the table to write")


def run(options: Namespace) -> Outcome:
    if not isinstance(game := game_of(options), hn.FiniteGame):
        raise InputError("a continuous game has no table: in Python, write game.on_grid(points)")
    game.write(options.target, layout=options.to)
    facts = {"game": game.heading, "shape": game.shape, "file": options.target}
    return Outcome(Message([f"Wrote {game.heading} to {options.target}."], facts))
