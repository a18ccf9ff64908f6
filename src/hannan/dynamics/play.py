"""The repeated game."""

from __future__ import annotations

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.dynamics.kinds import run_type
from hannan.dynamics.run import Run, Setup
from hannan.dynamics.stretch import checked_stretch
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
    burn_in: int = 0,
    record: int | None = None,
    until_stable: int | None = None,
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
        burn_in: How many of the rounds to play before scoring begins. No bound is then claimed.
        record: Keep every so many rounds' actions, payoffs and strategies, as `run.path`.
        until_stable: Stop a run once no player's policy has changed for this many rounds. A
            policy is Q-learning's best action in each situation, or else the likeliest action.
        threads: How many threads share the runs; one for each core by default.
        progress: Called now and then with the share of the work that is done.
        **options: Those that only one kind of game takes, such as a tree's `alternate`.
    """
    stretch = checked_stretch(rounds, threads, progress, record, until_stable)
    run = begin(game, learners, stretch.rounds, runs, seed, feedback, burn_in, **options)
    run.require_playable(stretch)
    run._advance(stretch)
    return run


def begin(
    game: object,
    learners: object,
    rounds: object,
    runs: object,
    seed: object,
    feedback: object,
    burn_in: object = 0,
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
        inputs.count("burn_in", burn_in, least=0),
    )
    if setup.burn_in:
        kind.require_offered(game, ["burn_in"])
    if setup.horizon and setup.burn_in >= setup.horizon:
        raise InputError(
            f"burn_in={setup.burn_in:,} leaves none of the {setup.horizon:,} rounds to score"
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
