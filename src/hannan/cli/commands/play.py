"""`hannan play`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import hannan as hn
from hannan.cli.files import FigureFile, StateFile, TableFile
from hannan.cli.options import whole
from hannan.cli.outcome import DONE, NOT_CONVERGED, Outcome
from hannan.cli.progress import progress
from hannan.cli.reading import add_game, game_of

# The options that go to `play` under the same names, if they are given.
_KEYWORDS = (
    "runs", "seed", "feedback", "threads",
    "burn_in", "until_stable", "record", "alternate", "averaging",
)  # fmt: skip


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
    add("--burn-in", type=whole, metavar="N", help="score only the rounds after the first N")
    add(
        "--until-stable",
        type=whole,
        metavar="N",
        help="stop a run once no policy changes for N rounds",
    )
    add("--record", type=whole, metavar="N", help="keep every Nth round, for --path or --plot-kind")
    add(
        "--alternate",
        action="store_true",
        default=None,
        help="in a tree, let players learn in turns",
    )
    add(
        "--averaging",
        type=float,
        metavar="G",
        help="in a tree, weigh round t by t**G in the average",
    )
    add("--threads", type=whole, metavar="N", help="one for each core by default")
    add(
        "--checkpoint",
        type=StateFile,
        metavar="FILE",
        help="save here as play goes, and continue from here",
    )
    add("--output", type=TableFile, metavar="FILE", help="write the history as a table")
    add("--path", type=TableFile, metavar="FILE", help="write the recorded rounds as a table")
    add("--plot-kind", choices=["regrets", "strategies"], help="what to draw (regrets)")
    add("--plot", type=FigureFile, metavar="FILE", help="draw a figure: .png, .svg or .pdf")


def run(options: Namespace) -> Outcome:
    game = game_of(options)
    learners = options.learner
    if learners and len(learners) == 1:
        learners = learners[0]
    _require_matching(options)
    given = {name: value for name, value in vars(options).items() if value is not None}
    keywords = {name: given[name] for name in _KEYWORDS if name in given}
    with progress() as show:
        keywords["progress"] = show
        if options.checkpoint:
            run = hn.play_with_checkpoint(
                options.checkpoint, game, learners, options.rounds, **keywords
            )
        else:
            run = hn.play(game, learners, options.rounds, **keywords)
    if options.output:
        hn.write_table(run.to_frame(), options.output)
    if options.path:
        hn.write_table(run.path.to_frame(), options.path)
    if options.plot:
        run.plot(options.plot, kind=options.plot_kind or "regrets")
    return Outcome(run, DONE if run.converged is None or run.converged.all() else NOT_CONVERGED)


def _require_matching(options: Namespace) -> None:
    """Before play, so that none is lost to a missing option."""
    shows_path = options.path or options.plot_kind == "strategies"
    if shows_path and not 0 < (options.record or 0) <= options.rounds:
        raise hn.InputError("the path needs --record N, with N at most the number of rounds")
    if options.record and not (shows_path or options.json or options.checkpoint):
        raise hn.InputError("--record needs --path, --plot-kind strategies or --json to show it")
    if options.plot_kind and not options.plot:
        raise hn.InputError("--plot-kind needs --plot FILE")
