"""`hannan solve`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import InputFile, OutputFile
from hannan.cli.options import add_game
from hannan.cli.outcome import DONE, NOT_CONVERGED, Message, Outcome, game_of
from hannan.cli.progress import progress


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
    add("--rank", action="store_true", help="list every action by what it pays against the others")
    add("--save", type=OutputFile, metavar="FILE", help="save the solution")


def run(options: Namespace) -> Outcome:
    game, shared = game_of(options), {"tol": options.tol, "time_limit": options.time_limit}
    for name in "maximize", "minimize":
        goal = getattr(options, name)
        shared[name] = int(goal) if goal and goal.isdecimal() and goal not in game.players else goal
    start = options.warm_start and hn.load(options.warm_start)
    try:
        with progress(gap=True) as show:
            found = hn.solve(game, options.concept, warm_start=start, progress=show, **shared)
    except hn.ConvergenceError as error:
        print(f"hannan: {error}", file=sys.stderr)
        found = error.best
    if options.save:
        found.save(options.save)
    status = DONE if found.converged else NOT_CONVERGED
    if not options.rank:
        return Outcome(found, status)
    facts = found.to_dict() | {"action_payoffs": found.action_payoffs}
    return Outcome(Message([found, *found._ranking()], facts), status)
