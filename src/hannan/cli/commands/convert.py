"""`hannan convert`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from hannan.cli.files import OutputFile
from hannan.cli.outcome import Message, Outcome
from hannan.cli.reading import add_game, game_of


def add_options(command: ArgumentParser) -> None:
    add_game(command)
    add = command.add_argument
    add(
        "target",
        type=OutputFile,
        metavar="FILE",
        help=".nfg, .efg, .gam, .npy, .npz, .csv, .tsv, .txt, .xlsx or .parquet",
    )
    add("--to", choices=["matrix", "pairs", "profiles"], help="the layout of the table to write")


def run(options: Namespace) -> Outcome:
    game = game_of(options)
    game.write(options.target, layout=options.to)
    facts = {"game": game.heading, "shape": getattr(game, "shape", None), "file": options.target}
    return Outcome(Message([f"Wrote {game.heading} to {options.target}."], facts))
