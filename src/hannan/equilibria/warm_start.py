"""Carrying a solution over to a game that has gained actions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan.base.errors import InputError, brief
from hannan.equilibria.checking import ContinuousCheck, FiniteCheck, Mixture
from hannan.equilibria.equilibrium import Equilibrium
from hannan.games.continuous.game import ContinuousGame
from hannan.games.kinds import AnyGame


def carried_over(earlier: Any, game: AnyGame) -> FiniteCheck | ContinuousCheck:
    if not isinstance(earlier, Equilibrium):
        raise InputError(f"warm_start must be a result of solve, not {brief(earlier)}")
    old, continuous = earlier.game, isinstance(game, ContinuousGame)
    grown = len(old.shape) == len(game.shape) and np.less_equal(old.shape, game.shape).all()
    if (
        isinstance(old, ContinuousGame) != continuous
        or not grown
        or (continuous and old.shape != game.shape)
    ):
        raise InputError(
            f"warm_start solves {old.heading}, which does not fit {game.heading}: it needs the "
            "same players, and no more actions"
        )
    if isinstance(game, ContinuousGame):
        return ContinuousCheck(game, np.clip(earlier.play, game.low, game.high))
    places = list(map(_places, old.actions, game.actions))
    if earlier.mixture is None:
        game.require_table("the warm start", 2, "solve without it")
        joint = np.zeros(game.shape)
        joint[np.ix_(*places)] = earlier.play
        return FiniteCheck(game, joint)
    weights, strategies = earlier.mixture
    wider = tuple(np.zeros((len(weights), n)) for n in game.shape)
    for table, place, strategy in zip(wider, places, strategies, strict=True):
        table[:, place] = strategy
    return FiniteCheck(game, Mixture(weights, wider))


def _places(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """Actions are matched by label if that is unambiguous, and otherwise by position."""
    index = {label: i for i, label in enumerate(new)}
    if len(set(old) & index.keys()) == len(old):
        return [index[label] for label in old]
    return list(range(len(old)))
