"""What the current format holds for a run."""

from __future__ import annotations

import numpy as np

import hannan as hn
from hannan.saving.archive import Saved
from hannan.saving.models import (
    OwnCode,
    describe_game,
    describe_learner,
    rebuild_game,
    rebuild_learner,
)


def describe_run(run: hn.Run) -> Saved:
    distinct = {id(learner): learner for learner in run.learners}
    numbers = {key: i for i, key in enumerate(distinct)}
    played: Saved = dict(run.snapshot())
    first_game, *later_games = played.pop("games", [run.game])
    return {
        "game": describe_game(first_game),
        "later_games": [describe_game(game) for game in later_games],
        "learners": [describe_learner(learner) for learner in distinct.values()],
        "seats": np.array([numbers[id(learner)] for learner in run.learners]),
        "runs": run.runs,
        "seed": run.seed,
        "feedback": "expected" if run.feedback == "expected" else "sampled",
        "options": run.options,
        "played": played,
    }


def rebuild_run(saved: Saved, own: OwnCode) -> hn.Run:
    from hannan.dynamics.play import begin  # which other kinds of file need not load

    learners = [rebuild_learner(learner, own) for learner in saved["learners"]]
    games = [rebuild_game(game, own) for game in [saved["game"], *saved["later_games"]]]
    settings = saved["runs"], saved["seed"], saved["feedback"]
    run = begin(
        games[0], [learners[i] for i in saved["seats"]], None, *settings, **saved["options"]
    )
    run.restore(saved["played"] | {"games": games})
    return run
