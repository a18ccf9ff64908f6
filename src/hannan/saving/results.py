"""Saving a result to a file, and opening it again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import hannan as hn
from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.base.paths import PathName, about, damaged
from hannan.learners.catalog import as_learner
from hannan.saving.archive import WHAT, Saved, read_archive, write_archive
from hannan.saving.migrations import migrated
from hannan.saving.models import DIFFERENT_GAME, OwnCode, is_saved_as, rebuild_learner, with_bases
from hannan.saving.schema import SCHEMAS


def save(result: object, path: PathName) -> None:
    """Save a run, agent, aggregator, daily job or solution to one file, as `result.save` does."""
    for kind, schema in SCHEMAS.items():
        if isinstance(result, getattr(hn, schema.class_name)):
            write_archive(path, {"kind": kind, **schema.describe(result)})
            return
    raise InputError(f"a {type(result).__name__} cannot be saved: give a {', '.join(SCHEMAS)}")


def load(path: PathName, *, game: object = None, learners: object = (), loss: object = None) -> Any:
    """Open a saved run, agent, aggregator, daily job or solution.

    A file never holds code. If you saved something that uses your own, give that back. Anything
    given must be what the file was saved with.

    Args:
        path: The file.
        game: A `ContinuousGame` with your own utility, or a list of those that a run has met.
        learners: Your own compiled learners.
        loss: Your own forecasting loss.
    """
    listed = learners if isinstance(learners, list | tuple) else [learners]
    games = [] if game is None else game if isinstance(game, list | tuple) else [game]
    own = OwnCode([hn.as_game(x) for x in games], [as_learner(x) for x in listed], loss)
    with about(path) as file, damaged(WHAT):
        saved = migrated(*read_archive(file), own)
        _require_used(saved, own)
        return SCHEMAS[inputs.choice("kind of result", saved["kind"], SCHEMAS)].rebuild(saved, own)


def _require_used(saved: Saved, own: OwnCode) -> None:
    """Refuse any code that was given and that the file has no place for."""
    for game in own.games:
        if "game" not in saved:
            raise InputError(f"a saved {saved['kind']} has no game: leave game= out")
        if not any(is_saved_as(game, x) for x in [saved["game"], *saved.get("later_games", [])]):
            raise InputError(DIFFERENT_GAME)
    if own.learners:
        used = [rebuild_learner(learner, own) for learner in _learners_in(saved)]
        specs = {learner.spec for learner in with_bases(used)}
        for learner in own.learners:
            if learner.spec not in specs:
                raise InputError(
                    f"the learners given differ from those that it was saved with, as none of "
                    f"them is {learner.spec}"
                )
    if own.loss is not None and saved.get("settings", {}).get("loss", "") not in (None, own.loss):
        raise InputError(f"it was not saved with the loss {brief(own.loss)}: leave loss= out")


def _learners_in(saved: Saved) -> Iterator[Saved]:
    yield from saved.get("learners", [])
    yield from saved.get("settings", {}).get("rule", [])
    if "learner" in saved:
        yield saved["learner"]
