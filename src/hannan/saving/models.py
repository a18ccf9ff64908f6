"""Games and learners as plain values. A user's own code is only named, and is given back."""

from __future__ import annotations

import dataclasses
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hannan import games
from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.base.specs import hyphenated
from hannan.games.kinds import AnyGame, same_values
from hannan.learners.catalog import built_in_learners
from hannan.learners.contract.learner import Learner
from hannan.learners.python_object import PythonObject
from hannan.saving.archive import Saved

# The makers that recipes name, besides the functions of `hannan.games`.
_MAKERS = {
    "table": "hannan.games.finite.table:Game",
    "zero_sum": "hannan.games.finite.table:Game.zero_sum",
    "sparse": "hannan.games.finite.table:from_sparse_parts",
    "on_grid": "hannan.games.continuous.game:put_on_grid",
    "tree": "hannan.saving.trees:saved_tree",
}
DIFFERENT_GAME = "the game given differs from the one that it was saved with"


class OwnCode(NamedTuple):
    """The user's code that a file refers to."""

    games: Sequence[AnyGame] = ()
    learners: Sequence[Learner] = ()
    loss: object = None


def describe_game(game: AnyGame) -> Saved:
    maker, arguments = game.to_recipe()
    if "game" in arguments and isinstance(arguments["game"], AnyGame):
        arguments = arguments | {"game": describe_game(arguments["game"])}
    names = {"players": game.players, "title": game.title, "reading": game.reading}
    return {"maker": maker, "arguments": arguments, **names}


def rebuild_game(saved: Saved, own: OwnCode) -> AnyGame:
    maker, arguments = saved["maker"], saved["arguments"]
    if maker == "own":
        return _given_back(arguments, own.games)
    if "game" in arguments:
        arguments = arguments | {"game": rebuild_game(arguments["game"], own)}
    game = _maker(maker)(**arguments, players=saved["players"])
    game.title, game.reading = str(saved["title"]), str(saved["reading"])
    return game


def _maker(name: str) -> Callable[..., AnyGame]:
    if name in _MAKERS:
        return pkgutil.resolve_name(_MAKERS[name])
    return getattr(games, choice("game", name, games.__all__))


def _given_back(saved: Saved, given: Sequence[AnyGame]) -> AnyGame:
    if not given:
        raise InputError(
            "its game has your own utility, which no file holds: give load(path, game=)"
        )
    for game in given:
        if _has_the_utility(game, saved):
            return game
    raise InputError(DIFFERENT_GAME)


def _has_the_utility(game: AnyGame, saved: Saved) -> bool:
    maker, facts = game.to_recipe()
    if maker != "own" or not all(same_values(facts[x], saved[x]) for x in ("low", "high")):
        return False
    return np.allclose(np.asarray(facts["probe"]), saved["probe"], rtol=1e-9, atol=0)


def is_saved_as(game: AnyGame, saved: Saved) -> bool:
    """Whether a game is the one described, whatever its title and its players' names."""
    if saved["maker"] == "own":
        return _has_the_utility(game, saved["arguments"])
    described = describe_game(game)
    return all(same_values(described[part], saved[part]) for part in ("maker", "arguments"))


def describe_learner(learner: Learner) -> Saved:
    if isinstance(learner, PythonObject):
        raise InputError(f"{learner.spec} keeps its state in Python, so it cannot be saved")
    if type(learner) not in built_in_learners().values():
        return {"own": learner.spec}
    assert dataclasses.is_dataclass(learner)
    options = {field.name: getattr(learner, field.name) for field in dataclasses.fields(learner)}
    bases = {name: describe_learner(x) for name, x in options.items() if isinstance(x, Learner)}
    return {"name": hyphenated(type(learner).__name__), "options": options | bases}


def rebuild_learner(saved: Saved, own: OwnCode) -> Learner:
    if "own" in saved:
        for learner in with_bases(own.learners):
            if learner.spec == saved["own"]:
                return learner
        raise InputError(
            f"it uses your own learner {saved['own']}, which no file holds: give "
            "load(path, learners=[...])"
        )
    options, makers = saved["options"], built_in_learners()
    bases = {name: rebuild_learner(x, own) for name, x in options.items() if isinstance(x, dict)}
    return makers[choice("learner", saved["name"], makers)](**options | bases)


def with_bases(learners: Sequence[Learner]) -> Iterator[Learner]:
    """The learners, and any that they hold."""
    for learner in learners:
        yield learner
        yield from with_bases([x for x in vars(learner).values() if isinstance(x, Learner)])
