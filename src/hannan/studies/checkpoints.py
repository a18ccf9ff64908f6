"""Play that saves itself as it goes, and continues from where it stopped."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

import hannan as hn
from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.locks import locked
from hannan.base.paths import PathName, as_path, require_writable
from hannan.dynamics.play import begin
from hannan.saving.archive import fingerprint
from hannan.saving.models import describe_game, describe_learner

_SLICE = 0.5  # seconds of play that Ctrl-C can lose
_FEWEST_ROUNDS = 100  # in a slice
_MOST_GROWTH = 4  # from one slice's rounds to the next's
_SAVING_SHARE = 0.1  # of the time, at most: a large state is saved less often


def play_with_checkpoint(
    path: PathName,
    game: object,
    learners: object = None,
    rounds: int = 100_000,
    *,
    every: float = 5.0,
    runs: int = 1,
    seed: int | None = None,
    feedback: str = "sampled",
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> hn.Run:
    """Like `play`, but saved to `path` about `every` so many seconds, on Ctrl-C and at the end.

    If the file exists, play goes on from it until `rounds` have been played in all. The result
    equals that of playing without a stop. A seed or learners that are not given are the file's.
    Only one play at a time may use a file.
    """
    rounds = inputs.count("rounds", rounds)
    every = inputs.real("every", every, least=0)
    threads = None if threads is None else inputs.count("threads", threads, most=4096)
    inputs.watcher(progress)
    run = begin(game, learners, rounds, runs, seed, feedback)
    wanted = _identity(run)
    if seed is None:
        del wanted["seed"]
    if learners is None:
        del wanted["learners"]
    require_writable(path)
    file = as_path(path)
    with locked(file):
        if file.exists():
            named = () if learners is None else run.learners
            run = _checked(hn.load(file, game=run.game, learners=named), wanted, file)
            if run.rounds > rounds:
                raise InputError(
                    f"{file} already holds {run.rounds:,} rounds: ask for at least those"
                )
        return _play_on(run, rounds, file, every, threads, progress)


def _identity(run: hn.Run) -> dict[str, object]:
    """What makes two plays the same play."""
    game = describe_game(run.game)
    return {
        "game": fingerprint([game["maker"], game["arguments"]]),
        "learners": [describe_learner(learner) for learner in run.learners],
        "runs": run.runs,
        "seed": run.seed,
        "feedback": run.feedback,
    }


def _checked(saved: object, wanted: dict[str, object], file: Path) -> hn.Run:
    if not isinstance(saved, hn.Run):
        raise InputError(f"{file} is not a checkpoint, as it holds no play: choose another file")
    found = _identity(saved)
    for name, value in wanted.items():
        if found[name] != value:
            raise InputError(
                f"{file} is not a checkpoint of this play, as its {name} differs: repeat the "
                "first command, or choose another file"
            )
    return saved


def _play_on(
    run: hn.Run,
    rounds: int,
    file: Path,
    every: float,
    threads: int | None,
    progress: Callable[[float], object] | None,
) -> hn.Run:
    """Play in slices, so that there is always a recent, whole run to save."""
    saved_rounds = run.rounds
    slice_rounds = _FEWEST_ROUNDS
    save_at = time.monotonic() + every
    try:
        while run.rounds < rounds:
            began = time.monotonic()
            run = run.resume(min(slice_rounds, rounds - run.rounds), threads=threads)
            ended = time.monotonic()
            growth = _SLICE / max(ended - began, _SLICE / _MOST_GROWTH)
            slice_rounds = max(_FEWEST_ROUNDS, int(slice_rounds * growth))
            if progress:
                progress(run.rounds / rounds)
            if ended >= save_at:
                run.save(file)
                saved_rounds = run.rounds
                saving_time = time.monotonic() - ended
                save_at = ended + max(every, saving_time / _SAVING_SHARE)
    finally:
        if run.rounds > saved_rounds:
            run.save(file)
    return run
