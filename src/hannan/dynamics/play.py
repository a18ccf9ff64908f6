"""The repeated game."""

from __future__ import annotations

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.dynamics.kinds import run_type
from hannan.dynamics.run import Run, Setup, checked_stretch
from hannan.engine.plan import EXPECTED, SAMPLED
from hannan.engine.workers import Progress
from hannan.formats.interop import as_game
from hannan.games.kinds import AnyGame
from hannan.learners.catalog import is_built_in
from hannan.learners.contract.learner import Learner
from hannan.learners.python_object import as_player


def play(
    game: object,
    learners: object = None,
    rounds: int = 100_000,
    *,
    runs: int = 1,
    seed: int | None = None,
    feedback: str = "sampled",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Run:
    """Let learners play a game over and over.

    Args:
        game: A game of any kind, or anything that `as_game` takes.
        learners: One learner for everyone, or a list with one for each player. The default adapts
            to the payoffs that it meets: `AdaHedge(recover=True)`, or `GradientAscent()` in a
            continuous game.
        rounds: How long each run lasts.
        runs: How many independent runs to play.
        seed: Fixes the result. If None, one is drawn and kept as `run.seed`.
        feedback: "sampled" draws actions. With "expected", players face each other's mixtures.
            A continuous game draws nothing either way.
        threads: How many threads share the runs; one for each core by default.
        progress: Called now and then with the share of the work that is done.
        **options: Those that only one kind of game takes, such as a tree's `alternate`.
    """
    stretch = checked_stretch(rounds, threads, progress)
    run = begin(game, learners, stretch.rounds, runs, seed, feedback, **options)
    run._advance(stretch)
    return run


def begin(
    game: object,
    learners: object,
    rounds: object,
    runs: object,
    seed: object,
    feedback: object,
    **options: object,
) -> Run:
    """A checked run that has yet to play the first of its `rounds`, which may be None."""
    game = as_game(game)
    kind = run_type(game.kind)
    for name in options:
        if name not in kind.option_names:
            raise InputError(f"play has no option {name!r} for a {game.kind} game")
    setup = Setup(
        game,
        _seated(game, kind.default_learner if learners is None else learners),
        inputs.count("runs", runs),
        inputs.seed(seed),
        inputs.choice("feedback", feedback, (SAMPLED, EXPECTED)),
        None if rounds is None else inputs.count("rounds", rounds),
        options,
    )
    return kind(setup)


def _seated(game: AnyGame, learners: object) -> tuple[Learner, ...]:
    """A learner for each player. Equal built-in ones become one object, and so share a program."""
    if not isinstance(learners, list | tuple):
        return (as_player(learners),) * len(game.players)
    if len(learners) != len(game.players):
        raise InputError(
            f"the game has {len(game.players)} players, but {len(learners)} learners were given: "
            "give one for each player, or a single learner for all"
        )
    alike: dict[str, Learner] = {}
    return tuple(
        alike.setdefault(repr(learner), learner) if is_built_in(learner) else learner
        for learner in map(as_player, learners)
    )
