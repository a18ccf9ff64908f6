"""The repeated game."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.dynamics.continuous_run import ContinuousRun
from hannan.dynamics.finite_run import FiniteRun
from hannan.dynamics.run import Run
from hannan.engine.loop import Progress
from hannan.engine.match import Match
from hannan.engine.seating import continuous_plan, finite_plan
from hannan.formats.interop import as_game
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame
from hannan.learners.base import Learner
from hannan.learners.catalog import is_built_in
from hannan.learners.python_object import as_player


def play(
    game: AnyGame,
    learners: Learner | Sequence[Any] | Any = None,
    rounds: int = 100_000,
    *,
    runs: int = 1,
    seed: int | None = None,
    feedback: str = "sampled",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Let learners play a game over and over.

    Args:
        game: A finite or continuous game.
        learners: One learner for everyone, or a list with one for each player. The default is
            Hedge, or GradientAscent in a continuous game.
        rounds: How long each run lasts.
        runs: How many independent runs to play.
        seed: Fixes the result. If None, one is drawn and kept as `run.seed`.
        feedback: "sampled" draws actions. With "expected", players face each other's mixtures.
            A continuous game draws nothing either way.
        threads: How many threads share the runs; one for each core by default.
        progress: Called now and then with the share of the work that is done.
    """
    rounds = inputs.count("rounds", rounds)
    run = begin(game, learners, rounds, runs, seed, feedback)
    run._play(rounds, threads, progress)
    return run


def begin(game: Any, learners: Any, rounds: Any, runs: Any, seed: Any, feedback: Any) -> Run:
    """A checked run that has yet to play the first of its `rounds`, which may be unknown."""
    game, planned = as_game(game), rounds is not None
    rounds = inputs.count("rounds", rounds) if planned else 1
    runs, seed = inputs.count("runs", runs), inputs.seed(seed)
    expected = inputs.choice("feedback", feedback, ("sampled", "expected")) == "expected"
    table = seated(game, learners)
    if not isinstance(game, FiniteGame):
        return ContinuousRun(game, table, Match(continuous_plan(game, table), runs, seed, rounds))
    plan = finite_plan(game, table, expected, runs)
    for learner, seat in zip(table, plan.seats, strict=True):
        if planned and seat.program.period > rounds:
            raise InputError(
                f"{learner.spec} has a period of {seat.program.period} rounds here, so {rounds} "
                "rounds cannot hold even one: play many periods, or ask for less precision"
            )
    return FiniteRun(game, table, Match(plan, runs, seed, rounds))


def seated(game: AnyGame, learners: Any) -> tuple[Learner, ...]:
    """A learner for each player."""
    if learners is None:
        learners = "hedge" if isinstance(game, FiniteGame) else "gradient-ascent"
    if not isinstance(learners, list | tuple):
        return (as_player(learners),) * len(game.shape)
    if len(learners) != len(game.shape):
        raise InputError(
            f"the game has {len(game.shape)} players, but {len(learners)} learners were given: "
            "give one for each player, or a single learner for all"
        )
    alike: dict[str, Learner] = {}
    return tuple(
        alike.setdefault(repr(learner), learner) if is_built_in(learner) else learner
        for learner in map(as_player, learners)
    )
