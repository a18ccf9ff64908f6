"""Play in a finite game: reading it as users write it, and moving it to a larger game."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.equilibria.mixture import FinitePlay, Mixture, product
from hannan.equilibria.search import cleaned
from hannan.games.finite.game import FiniteGame


def read_play(game: FiniteGame, given: object) -> FinitePlay:
    """A joint table, a mixture for each player or a `Mixture`, checked and normalized."""
    if isinstance(given, Mixture):
        return _read_mixture(game, given)
    players = len(game.shape)
    given = inputs.by_label("the distribution", given, *game.actions)
    if isinstance(given, list | tuple) and len(given) == players:
        labeled = zip(given, game.actions, strict=True)
        given = [inputs.by_label("a mixture", mixture, labels) for mixture, labels in labeled]
    if isinstance(given, np.ndarray) and given.shape == game.shape and len(given) != players:
        return inputs.distribution("the joint distribution", given)

    parts = [inputs.finite("the distribution", part) for part in inputs.listed("play", given)]
    if _is_joint(game, parts):
        return inputs.distribution("the joint distribution", parts)
    if len(parts) != players or any(part.ndim != 1 for part in parts):
        raise InputError(
            f"play must be a joint distribution of shape {game.shape[:12]}, or a mixture for each "
            f"of the {players} players; from a run, take one, as in run.joint[0]"
        )
    return product(
        inputs.distribution(f"mixture {k}", parts[k], (n,)) for k, n in enumerate(game.shape)
    )


def _is_joint(game: FiniteGame, parts: Sequence[Floats]) -> bool:
    if [part.shape for part in parts] != [game.shape[1:]] * game.shape[0]:
        return False
    # Two players' mixtures can have the shape of a joint table, but they sum to 2.
    total = sum(part.sum() for part in parts)
    return not (len(game.shape) == 2 and math.isclose(total, 2, abs_tol=0.1))


def _read_mixture(game: FiniteGame, given: Mixture) -> Mixture:
    weights = inputs.distribution("weights", inputs.finite("weights", given.weights, ndim=1))
    listed = inputs.listed("strategies", given.strategies)
    tables = [inputs.finite("strategies", table, ndim=2) for table in listed]
    if [table.shape for table in tables] != [(len(weights), n) for n in game.shape]:
        raise InputError("a Mixture needs a (components, actions) table for each player")
    if any(table.min() < 0 or np.abs(table.sum(axis=1) - 1).max() > 1e-6 for table in tables):
        raise InputError("each row of a Mixture's strategies must be a distribution")
    return Mixture(weights, tuple(table / table.sum(axis=1)[:, None] for table in tables))


def carried_over(play: FinitePlay, old: FiniteGame, new: FiniteGame) -> FinitePlay | None:
    """The same play in a game that has gained actions, or None if it has lost some."""
    if len(old.shape) != len(new.shape) or np.greater(old.shape, new.shape).any():
        return None
    if not isinstance(play, Mixture):
        new.require_table("the warm start", 2, "solve without it")
    return widened(play, list(map(_places, old.actions, new.actions)), new.shape)


def widened(play: FinitePlay, places: Sequence[Ints], shape: tuple[int, ...]) -> FinitePlay:
    """Play among some of a game's actions, which are at `places`, as play in the whole game."""
    if not isinstance(play, Mixture):
        joint = np.zeros(shape)
        joint[np.ix_(*places)] = play
        return joint
    tables = tuple(np.zeros((len(play.weights), n)) for n in shape)
    for table, place, strategy in zip(tables, places, play.strategies, strict=True):
        table[:, place] = strategy
    return Mixture(play.weights, tables)


def narrowed(play: FinitePlay, places: Sequence[Ints]) -> FinitePlay:
    """Play in a whole game, as play among the actions at `places`."""
    if not isinstance(play, Mixture):
        return cleaned(play[np.ix_(*places)])
    tables = zip(play.strategies, places, strict=True)
    return Mixture(
        play.weights, tuple(np.array([cleaned(p) for p in t[:, at]]) for t, at in tables)
    )


def _places(old: Sequence[str], new: Sequence[str]) -> Ints:
    """Actions are matched by label if that is unambiguous, and otherwise by position."""
    index = {label: i for i, label in enumerate(new)}
    if len(set(old) & index.keys()) == len(old):
        return np.array([index[label] for label in old])
    return np.arange(len(old))
