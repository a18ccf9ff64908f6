"""Games and learners as plain values. A user's own code is only named, and is given back."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan import games
from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.base.specs import hyphenated
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.table import Game, ZeroSumGame
from hannan.games.kinds import AnyGame
from hannan.learners.base import Learner
from hannan.learners.catalog import built_in
from hannan.learners.python_object import PythonObject


def describe_game(game: AnyGame) -> dict[str, Any]:
    arguments: dict[str, Any]
    if isinstance(game, ZeroSumGame) and not isinstance(matrix := game.matrix, np.ndarray):
        parts = matrix.data, matrix.indices, matrix.indptr
        maker, arguments = "sparse", {"parts": parts, "shape": game.shape, "actions": game.actions}
    elif isinstance(game, ZeroSumGame):
        maker, arguments = "zero_sum", {"matrix": game.matrix, "actions": game.actions}
    elif isinstance(game, Game):
        maker, arguments = "table", {"payoffs": game.payoffs, "actions": game.actions}
    elif game.recipe:
        maker, arguments = game.recipe.maker, dict(game.recipe.arguments)
        if maker == "on_grid":
            arguments["game"] = describe_game(arguments["game"])
    elif isinstance(game, ContinuousGame):
        maker, arguments = "own", {"low": game.low, "high": game.high, "probe": _probe(game)}
    else:
        raise InputError(f"{game.heading} cannot be saved: use game.tabulate()")
    names = {"players": game.players, "title": game.title, "reading": getattr(game, "reading", "")}
    return {"maker": maker, "arguments": arguments, **names}


def _probe(game: ContinuousGame) -> Any:
    """Utilities at a few profiles, which tell one user's function from another."""
    shares = np.arange(1, 5)[:, None] * np.arange(1, len(game.low) + 1) * 0.6180339887498949 % 1
    return game.utilities(game.low + shares * (game.high - game.low))


def rebuild_game(saved: dict[str, Any], own: Any = None) -> AnyGame:
    maker, arguments = saved["maker"], saved["arguments"]
    if maker == "own":
        return _given_back(arguments, own)
    if maker == "on_grid":
        market: Any = rebuild_game(arguments["game"])
        game = market.on_grid(arguments["points"])
    else:
        makers: Any = {"table": Game, "zero_sum": Game.zero_sum, "sparse": _sparse}
        make = makers.get(maker) or getattr(games, choice("game", maker, games.__all__))
        game = make(**arguments, players=saved["players"])
    game.title, game.reading = str(saved["title"]), str(saved["reading"])
    return game


def _sparse(parts: Any, shape: Any, **labels: Any) -> Game:
    from scipy.sparse import csr_array

    (matrix := csr_array(parts, shape)).check_format()
    return Game.zero_sum(matrix, **labels)


def _given_back(saved: dict[str, Any], game: Any) -> ContinuousGame:
    if not isinstance(game, ContinuousGame):
        raise InputError(
            "its game has your own utility, which no file holds: give load(path, game=)"
        )
    same = np.array_equal([game.low, game.high], [saved["low"], saved["high"]])
    if not (same and np.allclose(_probe(game), saved["probe"], rtol=1e-9, atol=0)):
        raise InputError("the game given differs from the one that it was saved with")
    return game


def describe_learner(learner: Learner) -> dict[str, Any]:
    if isinstance(learner, PythonObject):
        raise InputError(f"{learner.spec} keeps its state in Python, so it cannot be saved")
    if type(learner) not in built_in().values():
        return {"own": learner.spec}
    options = {field.name: getattr(learner, field.name) for field in dataclasses.fields(learner)}  # type: ignore[arg-type]
    bases = {name: describe_learner(x) for name, x in options.items() if isinstance(x, Learner)}
    return {"name": hyphenated(type(learner).__name__), "options": options | bases}


def rebuild_learner(saved: dict[str, Any], own: Sequence[Learner]) -> Learner:
    if "own" in saved:
        for learner in own:
            while learner.spec != saved["own"] and hasattr(learner, "base"):
                learner = learner.base
            if learner.spec == saved["own"]:
                return learner
        raise InputError(
            f"it uses your own learner {saved['own']}, which no file holds: give "
            "load(path, learners=[...])"
        )
    options = saved["options"]
    bases = {name: rebuild_learner(x, own) for name, x in options.items() if isinstance(x, dict)}
    return built_in()[choice("learner", saved["name"], built_in())](**options | bases)
