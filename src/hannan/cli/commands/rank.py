"""`hannan rank`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import FigureFile, InputFile, TableFile
from hannan.cli.options import whole
from hannan.cli.outcome import Outcome
from hannan.cli.progress import progress
from hannan.cli.reading import add_labels, add_reading, reading_of

_AS_GIVEN = (
    *("sides", "winner", "outcomes", "record", "rate", "out_of", "counts", "margins", "separate"),
    *("tasks", "lower", "missing", "ignore", "labels", "spellings", "cluster", "bootstrap", "seed"),
)


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("data", type=InputFile, metavar="FILE", help="battles, pairs, a matrix, or scores by task")
    add("--bootstrap", type=whole, default=200, metavar="N", help="draws for the intervals (200)")
    add("--seed", type=whole, default=0, metavar="N", help="fixes the draws (0)")
    add("--output", type=TableFile, metavar="FILE", help="write the ranking as a table")
    add("--matrix", type=TableFile, metavar="FILE", help="write the estimated win rates")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")

    add = command.add_argument_group("a list of battles or pairs").add_argument
    add("--sides", nargs=2, metavar=("FIRST", "SECOND"), help="the columns that name the agents")
    add("--spellings", choices=["merge", "keep"], help="of names such as Ash and ASH")
    add("--winner", metavar="COLUMN", help="who won: an agent, a side, or a tie")
    add("--outcomes", nargs="+", metavar="WORD", help="its words for first, second and a tie")
    add("--scores", nargs="*", metavar="COLUMN", help="the sides' scores; alone, a matrix of them")
    add("--record", nargs="+", metavar="COLUMN", help="the first side's wins, losses and ties")
    add("--cluster", metavar="COLUMN", help="a pair's rows that share it are one game")
    add("--rate", metavar="COLUMN", help="the first side's win rate")

    add = command.add_argument_group("rates, counts and margins").add_argument
    add("--games", type=InputFile, metavar="X", help="a column, a number, or a matrix's file")
    add("--out-of", type=float, metavar="X", help="the rate of an agent who always wins")
    add("--counts", action="store_true", help="the matrix counts each row's wins")
    add("--margins", action="store_true", help="the numbers are margins of victory")
    add("--separate", action="store_true", help="a pair's two directions are different games")
    add("--ignore", nargs="+", action="extend", metavar="COLUMN", help="neither agents nor tasks")

    add = command.add_argument_group("scores by task").add_argument
    add("--tasks", action="store_true", help="each column is a task")
    add("--task-rows", dest="tasks", action="store_const", const="rows", help="each row is a task")
    add("--lower", nargs="+", action="extend", metavar="TASK", help="where lower is better")
    add("--missing", choices=["skip", "worst"], help="for a task that lacks an agent's score")
    add_labels(add_reading(command))


def _games(word: str | None) -> str | int | None:
    return int(word) if word is not None and word.isdecimal() else word


def run(options: Namespace) -> Outcome:
    with progress() as show:
        ranking = hn.rank(
            options.data,
            scores=True if options.scores == [] else options.scores,
            games=_games(options.games),
            progress=show,
            **{name: getattr(options, name) for name in _AS_GIVEN},
            **reading_of(options),
        )
    if options.output:
        hn.write_table(ranking.table, options.output)
    if options.matrix:
        hn.write_table(ranking.matrix, options.matrix)
    if options.plot:
        ranking.plot(options.plot)
    return Outcome(ranking)
