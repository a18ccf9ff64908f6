"""Play that saves itself as it goes, and continues from where it stopped."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.locks import locked
from hannan.base.paths import PathName, as_path, require_writable
from hannan.dynamics.play import begin
from hannan.dynamics.run import Run
from hannan.dynamics.stretch import Stretch, checked_stretch
from hannan.games.kinds import AnyGame
from hannan.learners.catalog import is_built_in
from hannan.saving.archive import fingerprint
from hannan.saving.models import describe_game, describe_learner
from hannan.saving.results import load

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
    burn_in: int = 0,
    record: int | None = None,
    until_stable: int | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
    **options: object,
) -> Run:
    """Like `play`, but saved to `path` about `every` so many seconds, on Ctrl-C and at the end.

    If the file exists, play goes on from it until `rounds` have been played in all. The result
    equals that of playing without a stop. A seed or learners that are not given are the file's.
    Only one play at a time may use a file.
    """
    stretch = checked_stretch(rounds, threads, progress, record, until_stable)
    every = inputs.real("every", every, least=0)
    run = begin(game, learners, stretch.rounds, runs, seed, feedback, burn_in, **options)
    run.require_playable(stretch)
    wanted = _identity(run) | {"record": stretch.record or 0, "until_stable": stretch.until_stable}
    if seed is None:
        del wanted["seed"]
    if learners is None:
        del wanted["learners"]
    require_writable(path)
    file = as_path(path)
    with locked(file):
        if file.exists():
            run = _checked(_loaded(file, run), wanted, file)
            if run.played > stretch.rounds:
                raise InputError(
                    f"{file} already holds {run.played:,} rounds: ask for at least those"
                )
        return _play_on(run, stretch, file, every)


def _loaded(file: Path, fresh: Run) -> object:
    """The file's content, given back whatever code of the user's is in the `fresh` run."""
    own_learners = [learner for learner in fresh.learners if not is_built_in(learner)]
    own_game = fresh.game if _has_own_utility(fresh.game) else None
    return load(file, game=own_game, learners=own_learners)


def _has_own_utility(game: AnyGame) -> bool:
    maker, arguments = game.to_recipe()
    inner = arguments.get("game")
    return _has_own_utility(inner) if isinstance(inner, AnyGame) else maker == "own"


def _identity(run: Run) -> dict[str, object]:
    """What makes two plays the same play, as far as it is fixed before they begin."""
    game = describe_game(run.game)
    return {
        "game": fingerprint([game["maker"], game["arguments"]]),
        "learners": [describe_learner(learner) for learner in run.learners],
        "runs": run.runs,
        "seed": run.seed,
        "feedback": run.feedback,
        "burn_in": run.burn_in,
        **run.options,
    }


def _checked(saved: object, wanted: dict[str, object], file: Path) -> Run:
    if not isinstance(saved, Run):
        raise InputError(f"{file} is not a checkpoint, as it holds no play: choose another file")
    found = _identity(saved) | {"record": saved.record or 0, "until_stable": saved.until_stable}
    if saved.rounds == 0:  # nothing stops during the burn-in
        found["until_stable"] = wanted["until_stable"]
    for name in dict.fromkeys([*wanted, *saved.options]):
        if found.get(name) != wanted.get(name):
            raise InputError(
                f"{file} is not a checkpoint of this play, as its {name} differs: repeat the "
                "first command, or choose another file"
            )
    return saved


def _play_on(run: Run, stretch: Stretch, file: Path, every: float) -> Run:
    """Play in slices, so that there is always a recent, whole run to save."""
    saved_rounds = run.played
    slice_rounds = _FEWEST_ROUNDS
    save_at = time.monotonic() + every
    try:
        while run.played < stretch.rounds:
            began = time.monotonic()
            run = run.resume(
                min(slice_rounds, stretch.rounds - run.played),
                record=stretch.record,
                until_stable=stretch.until_stable,
                threads=stretch.threads,
            )
            ended = time.monotonic()
            growth = _SLICE / max(ended - began, _SLICE / _MOST_GROWTH)
            slice_rounds = max(_FEWEST_ROUNDS, int(slice_rounds * growth))
            if stretch.progress:
                stretch.progress(run.played / stretch.rounds)
            if ended >= save_at:
                run.save(file)
                saved_rounds = run.played
                saving_time = time.monotonic() - ended
                save_at = ended + max(every, saving_time / _SAVING_SHARE)
    finally:
        if run.played > saved_rounds:
            run.save(file)
    return run
