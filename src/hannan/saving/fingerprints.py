"""Telling games and learners apart by what a file would hold of them."""

from __future__ import annotations

from hannan.base.errors import InputError, brief
from hannan.games.kinds import AnyGame
from hannan.learners.contract.learner import Learner
from hannan.saving import archive
from hannan.saving.models import describe_game, describe_learner


def fingerprint(model: AnyGame | Learner) -> str:
    """Text that changes with a game's payoffs and names, or with a learner's parameters.

    It is the same in every process, so it can key a cache. It does not see your own code.
    """
    if isinstance(model, Learner):
        return archive.fingerprint(describe_learner(model))
    if isinstance(model, AnyGame):
        return archive.fingerprint(describe_game(model))
    raise InputError(f"fingerprint takes a game or a learner, not {brief(model)}")
