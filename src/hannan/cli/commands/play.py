"""`hannan play`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import FigureFile, StateFile, TableFile
from hannan.cli.options import whole
from hannan.cli.outcome import DONE, NOT_CONVERGED, Outcome, write_history
from hannan.cli.progress import progress
from hannan.cli.reading import add_game, game_of


def add_options(command: ArgumentParser) -> None:
    add_game(command)
    add = command.add_argument
    add(
        "--learner",
        action="append",
        metavar="NAME",
        help="such as hedge:eta=0.1; once for all, or once for each player",
    )
    add("--rounds", type=whole, default=100_000, metavar="N", help="of each run (100,000)")
    add("--runs", type=whole, default=1, metavar="N", help="independent runs (1)")
    add("--seed", type=whole, metavar="N", help="fixes the result; drawn and shown if not given")
    add(
        "--feedback",
        choices=["sampled", "expected"],
        default="sampled",
        help="draw actions, or face mixtures",
    )
    add("--threads", type=whole, metavar="N", help="one for each core by default")
    add(
        "--checkpoint",
        type=StateFile,
        metavar="FILE",
        help="save here as play goes, and continue from here",
    )
    add("--output", type=TableFile, metavar="FILE", help="write the history as a table")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    game, learners = game_of(options), options.learner
    learners = learners[0] if learners and len(learners) == 1 else learners
    shared = {name: getattr(options, name) for name in ("runs", "seed", "feedback", "threads")}
    with progress() as shared["progress"]:
        if options.checkpoint:
            run = hn.play_with_checkpoint(
                options.checkpoint, game, learners, options.rounds, **shared
            )
        else:
            run = hn.play(game, learners, options.rounds, **shared)
    write_history(run, options)
    return Outcome(run, DONE if run.converged is None or run.converged.all() else NOT_CONVERGED)
