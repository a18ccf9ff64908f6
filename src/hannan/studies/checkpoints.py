"""Play that saves itself as it goes, and continues from where it stopped."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.paths import as_path, require_writable
from hannan.dynamics.play import begin
from hannan.dynamics.run import Run
from hannan.saving.archive import fingerprint
from hannan.saving.models import describe_game, describe_learner
from hannan.saving.results import load

_SLICE = 0.5  # seconds of play that Ctrl-C can lose


def _identity(run: Run) -> dict[str, Any]:
    game = describe_game(run.game)
    return {
        "game": fingerprint([game["maker"], game["arguments"]]),
        "learners": list(map(describe_learner, run.learners)),
        **{name: getattr(run, name) for name in ("runs", "seed", "feedback")},
    }


def play_with_checkpoint(
    path: str | os.PathLike[str],
    game: Any,
    learners: Any = None,
    rounds: int = 100_000,
    *,
    every: float = 5.0,
    runs: int = 1,
    seed: int | None = None,
    feedback: str = "sampled",
    threads: int | None = None,
    progress: Callable[[float], Any] | None = None,
) -> Run:
    """Like `play`, but saved to `path` about `every` so many seconds, on Ctrl-C and at the end.

    If the file exists, play goes on from it until `rounds` have been played in all. The result
    equals that of playing without a stop.
    """
    run = begin(game, learners, rounds, runs, seed, feedback)
    rounds, every = inputs.count("rounds", rounds), inputs.real("every", every, least=0)
    wanted, progress = _identity(run), inputs.watcher(progress)
    require_writable(path)
    if as_path(path).exists():
        run = load(path, game=run.game, learners=run.learners)
        found = _identity(run) if isinstance(run, Run) else {}
        for name, value in wanted.items():
            if found.get(name) != value and (name != "seed" or seed is not None):
                raise InputError(
                    f"{path} is not a checkpoint of this play, as its {name} differs: repeat the "
                    "first command, or choose another file"
                )
        if run.rounds > rounds:
            raise InputError(f"{path} already holds {run.rounds:,} rounds: ask for at least those")
    saved, step, due = run.rounds, 100, time.monotonic() + every
    try:
        while run.rounds < rounds:
            began = time.monotonic()
            run = run.resume(min(step, rounds - run.rounds), threads=threads)
            now = time.monotonic()
            step = max(100, int(step * min(4, _SLICE / (now - began))))
            if progress:
                progress(run.rounds / rounds)
            if now >= due:
                run.save(path)
                # A large state is saved less often, so that saving takes a tenth at most.
                saved, due = run.rounds, now + max(every, 10 * (time.monotonic() - now))
    finally:
        if run.rounds > saved:
            run.save(path)
    return run
