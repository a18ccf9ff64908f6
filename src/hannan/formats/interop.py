"""Games from names, files, frames and other libraries, none of which is imported here."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import os
from typing import Any

import numpy as np

from hannan import games
from hannan.base import specs
from hannan.base.errors import InputError, brief
from hannan.games.finite.game import MOST_AXES
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame


def built_in_games() -> dict[str, Any]:
    return {specs.hyphenated(name): getattr(games, name) for name in games.__all__}


def as_game(source: Any, **options: Any) -> AnyGame:
    """A game from a built-in name, a file, a frame, or another library's game.

    It takes pandas and Polars frames, and games of Nashpy, QuantEcon, pygambit and OpenSpiel.
    `play`, `solve`, `check` and `audit` take all of these too. The options are `read_game`'s.
    """
    if isinstance(source, AnyGame) and not options:
        return source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and is_file_name(source)):
        from hannan.formats.files import read_game

        return read_game(source, **_known(options, read_game))
    library = next(filter(_READERS.__contains__, _libraries(source)), None)
    if library in ("pandas", "polars") and hasattr(source, "columns"):
        return _from_frame(source, **_known(options, _from_frame))
    if any(options.values()):
        raise InputError(f"only files and frames take {', '.join(filter(options.get, options))}")
    if isinstance(source, str):
        return specs.build("game", source, built_in_games())
    if isinstance(source, AnyGame):
        return source
    if library is None or library in ("pandas", "polars"):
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


def _libraries(source: Any) -> list[str]:
    return [kind.__module__.partition(".")[0] for kind in type(source).__mro__]


def _known(options: dict[str, Any], function: Any) -> dict[str, Any]:
    for name in options.keys() - inspect.signature(function).parameters.keys():
        raise InputError(f"there is no option {name!r} for this kind of game")
    return options


def _from_frame(
    frame: Any, layout: str | None = None, labels: str | None = None, symmetric: bool = False
) -> Game:
    from hannan.formats import profiles, tables
    from hannan.formats.arrays import from_matrix
    from hannan.formats.frames import has_index, sheet_of
    from hannan.formats.numbers import is_value

    if getattr(frame.columns, "nlevels", 1) > 1:
        raise InputError(
            "the frame's columns have several levels: give each player's matrix, as Game([A, B])"
        )
    if frame.shape[1] > 2 * MOST_AXES and not (layout or labels):  # too wide for profiles
        with contextlib.suppress(InputError):  # the table reader explains what is wrong
            rows = frame.index if has_index(frame) else range(1, len(frame) + 1)
            if has_index(frame) or is_value(str(frame.columns[0])):
                return from_matrix(frame.to_numpy(), symmetric, actions=[rows, frame.columns])
    sheet, indexed = sheet_of(frame), has_index(frame)
    named = list(frame.columns) != list(range(len(frame.columns)))
    if not (layout or labels or symmetric) and named and profiles.holds_profiles(sheet):
        layout = "profiles"
    # Text in the corner may head the rows' labels, as it would in a file.
    if layout != "profiles" and labels is None and (indexed or is_value(sheet.row(0)[0])):
        labels = "both" if indexed else "columns"
    return tables.from_sheet(sheet, layout, labels, symmetric)


def _from_nashpy(game: Any) -> Game:
    return Game(list(game.payoff_matrices))


def _from_quantecon(game: Any) -> Game:
    return Game(np.moveaxis(game.payoff_profile_array, -1, 0))


def _from_gambit(game: Any) -> Game:
    if hasattr(game, "get_strategies"):  # from version 17, players are their labels
        players, actions = list(game.players), list(map(game.get_strategies, game.players))
    else:
        players = [player.label for player in game.players]
        actions = [[strategy.label for strategy in player.strategies] for player in game.players]
    tables = [np.asarray(table, float) for table in game.to_arrays()]
    return Game(tables, players, actions, game.title)


def _from_openspiel(game: Any) -> Game:
    start, players = game.new_initial_state(), range(game.num_players())
    if not start.is_simultaneous_node() or game.max_game_length() != 1:
        raise InputError(f"{game} is not one simultaneous move: convert it to a matrix game first")
    moves = [start.legal_actions(k) for k in players]

    def returns(*profile: int) -> Any:
        state = start.clone()
        state.apply_actions(list(profile))
        return state.returns()

    labels = [list(map(start.action_to_string, itertools.repeat(k), moves[k])) for k in players]
    return Game(Game.from_function(returns, moves).payoffs, None, labels, game.get_type().long_name)


_READERS: dict[Any, Any] = {
    "nashpy": _from_nashpy,
    "quantecon": _from_quantecon,
    "pygambit": _from_gambit,
    "pyspiel": _from_openspiel,
    **dict.fromkeys(("pandas", "polars")),
}
