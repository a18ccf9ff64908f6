"""`hannan solve`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.base.errors import InputError
from hannan.cli.files import FigureFile, InputFile, OutputFile, TableFile
from hannan.cli.outcome import DONE, NOT_CONVERGED, Message, Outcome
from hannan.cli.progress import progress
from hannan.cli.reading import add_game, game_of

_NO_RANKING = (
    "This lists what each action pays, with the matrix taken as exact payoffs. It is no ranking of "
    "agents: few matches, unplayed pairs and copies all distort it. For that, use hannan rank."
)
_MOST_LOPSIDED = 0.1  # of the range, by which rounded or separately measured rates may disagree


def add_options(command: ArgumentParser) -> None:
    add_game(command)
    add = command.add_argument
    add("--concept", default="nash", metavar="C", help="nash (the default), correlated or coarse")
    add("--maximize", metavar="X", help="welfare, entropy, or a player's name or index from 0")
    add("--minimize", metavar="X", help="welfare, or a player")
    add(
        "--tol",
        type=float,
        default=1e-9,
        metavar="X",
        help="the gap, relative to the payoff range (1e-9)",
    )
    add("--time-limit", type=float, metavar="S", help="return the best so far after S seconds")
    add(
        "--warm-start",
        type=InputFile,
        metavar="FILE",
        help="a saved solution of this game, or a smaller one",
    )
    add(
        "--rank",
        action="store_true",
        help="list every action by what it pays; to rank agents, use hannan rank",
    )
    add("--save", type=OutputFile, metavar="FILE", help="save the solution")
    add("--output", type=TableFile, metavar="FILE", help="write a tree's strategies as a table")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a tree's solution, or an auction's")


def _goal(word: str | None, players: tuple[str, ...]) -> str | int | None:
    """Digits are a player's index, unless a player has that name."""
    if word is not None and word.isdecimal() and word not in players:
        return int(word)
    return word


def _require_win_rates(game: hn.Game) -> None:
    import numpy as np

    matrix = game.payoffs_to(0)
    is_square = game.shape[0] == game.shape[1]
    if not is_square or np.ptp(matrix + matrix.T) > _MOST_LOPSIDED * np.ptp(matrix):
        raise InputError(
            "--rank takes a matrix of win rates or margins, in which each pair's two cells add up "
            "alike. To rank agents from win counts or task scores, use hannan rank; to see what "
            "each action of a game pays, call hannan.solve(game).ranked() in Python"
        )


def run(options: Namespace) -> Outcome:
    game = game_of(options)
    if options.rank and game.reading == "zero-sum":
        _require_win_rates(game.tabulate())
    start = None if options.warm_start is None else hn.load(options.warm_start)
    try:
        with progress(gap=True) as show:
            found = hn.solve(
                game,
                options.concept,
                maximize=_goal(options.maximize, game.players),
                minimize=_goal(options.minimize, game.players),
                tol=options.tol,
                time_limit=options.time_limit,
                warm_start=start,
                progress=show,
            )
    except hn.ConvergenceError as error:
        print(f"hannan: {error}", file=sys.stderr)
        assert error.best is not None
        found = error.best
    if options.save:
        found.save(options.save)
    if options.output:
        hn.write_table(found.to_frame(), options.output)
    if options.plot:
        found.plot(options.plot)
    status = DONE if found.converged else NOT_CONVERGED
    if not options.rank:
        return Outcome(found, status)
    listed = found.ranked()
    if game.reading not in ("zero-sum", "symmetric"):
        return Outcome(listed, status)
    return Outcome(Message([_NO_RANKING, listed], listed.to_dict() | {"note": _NO_RANKING}), status)
