"""Games from names, files, frames and other libraries, none of which is imported here."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from hannan import games
from hannan.base import specs
from hannan.base.errors import InputError, brief
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame

Foreign = Any  # an object of another library


def built_in_games() -> dict[str, Callable[..., AnyGame]]:
    return {specs.hyphenated(name): getattr(games, name) for name in games.__all__}


def as_game(source: object, **options: Any) -> AnyGame:
    """A game from a built-in name, a file, a frame, or another library's game.

    It takes pandas and Polars frames, and games of Nashpy, QuantEcon, pygambit and OpenSpiel.
    `play`, `solve`, `check` and `audit` take all of these too. The options are `read_game`'s.
    """
    if isinstance(source, AnyGame) and not any(options.values()):
        return source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and is_file_name(source)):
        from hannan.formats.files import read_game

        return read_game(source, **options)
    libraries = [kind.__module__.partition(".")[0] for kind in type(source).__mro__]
    if {"pandas", "polars"} & set(libraries) and hasattr(type(source), "columns"):
        return _from_frame(source, **options)
    if any(options.values()):
        raise InputError(f"only files and frames take {', '.join(filter(options.get, options))}")
    if isinstance(source, str):
        return specs.build("game", source, built_in_games())
    library = next((name for name in libraries if name in _READERS), None)
    if library is None:
        raise InputError(
            f"{brief(source)} is not a game: make one with Game([A, B]), Game.zero_sum(A), "
            "read_game(path) or hannan.games"
        )
    try:
        return _READERS[library](source)
    except (AttributeError, TypeError) as error:
        raise InputError(
            f"cannot take this {type(source).__name__} from {library} ({error}): give its payoff "
            "arrays to Game, or write it to a file"
        ) from None


def is_file_name(text: str) -> bool:
    if specs.known(text, map(specs.hyphenated, games.__all__)):
        return bool(os.path.splitext(text)[1]) and os.path.isfile(text)
    return (":" not in text[2:] and ("." in text or os.sep in text)) or os.path.exists(text)


def _from_frame(
    frame: Foreign,
    layout: str | None = None,
    labels: str | None = None,
    symmetric: bool = False,
    **reading: str | None,
) -> Game:
    from hannan.formats.game_tables import game_in
    from hannan.formats.sources import opened

    if hasattr(frame, "iloc") and frame.columns.nlevels > 1:
        raise InputError(
            "the frame's columns have several levels: give each player's matrix, as Game([A, B])"
        )
    with opened(frame, **reading) as table:
        return game_in(table, layout, labels, symmetric)


def _from_nashpy(game: Foreign) -> Game:
    return Game(list(game.payoff_matrices))


def _from_quantecon(game: Foreign) -> Game:
    return Game(np.moveaxis(game.payoff_profile_array, -1, 0))


def _from_gambit(game: Foreign) -> AnyGame:
    # From version 17 on, a tree has a class of its own and no `is_tree`.
    if getattr(game, "is_tree", False) or type(game).__name__ == "ExtensiveGame":
        from hannan.formats.foreign_trees import from_gambit

        return from_gambit(game)
    if hasattr(game, "get_strategies"):  # from version 17, players are their labels
        players, actions = list(game.players), list(map(game.get_strategies, game.players))
    else:
        players = [player.label for player in game.players]
        actions = [[strategy.label for strategy in player.strategies] for player in game.players]
    tables = [np.asarray(table, float) for table in game.to_arrays()]
    return Game(tables, players, actions, game.title)


def _from_openspiel(game: Foreign) -> AnyGame:
    start, players = game.new_initial_state(), range(game.num_players())
    if not start.is_simultaneous_node() or game.max_game_length() != 1:
        from hannan.formats.foreign_trees import from_openspiel

        return from_openspiel(game)
    moves = [start.legal_actions(k) for k in players]

    def returns(*profile: int) -> list[float]:
        state = start.clone()
        state.apply_actions(list(profile))
        return state.returns()

    labels = [list(map(start.action_to_string, itertools.repeat(k), moves[k])) for k in players]
    return Game(Game.from_function(returns, moves).payoffs, None, labels, game.get_type().long_name)


_READERS: dict[str, Callable[[Foreign], AnyGame]] = {
    "nashpy": _from_nashpy,
    "quantecon": _from_quantecon,
    "pygambit": _from_gambit,
    "pyspiel": _from_openspiel,
}
