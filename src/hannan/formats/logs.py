"""A log of play: a row for each round, and a column for each player."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Unpack

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.formats.actions import WAYS, profiles_of
from hannan.formats.arrays import array_file
from hannan.formats.cells import Coded, coded
from hannan.formats.frames import is_frame
from hannan.formats.headers import (
    by_number,
    may_name_rounds,
    named_after,
    names_payoffs,
    names_rounds,
)
from hannan.formats.interop import as_game
from hannan.formats.numbers import counts_from, is_missing, is_number, is_value
from hannan.formats.sources import Reading, opened, require_only
from hannan.formats.table import HEADER, Table
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame

PROBABILITY = re.compile(r"(?i)[pn%]|(prob|freq|percent).*|pct|weights?|share|counts?|times|rounds")


def read_log(
    game: object,
    source: object,
    *,
    by: str | None = None,
    header: bool | None = None,
    **reading: Unpack[Reading],
) -> Ints | Floats:
    """Read a log for `audit`: (T, K) indices of actions, or a continuous game's (T, coordinates).

    Args:
        game: The game that was played.
        source: A file, a frame or an array, with a row for each round. The players' columns are
            in order, or headed by their names.
        by: How actions are named: by "label", by "index" from 0, or by "position" from 1.
        header: Whether a file's first row names the columns, where it could also be a round.
        reading: `decimal`, `sheet`, `encoding` and `separator`, as for `read_game`.
    """
    played = as_game(game)
    kind = log_kind(played)
    if by is not None:
        inputs.choice("way to name actions", by, WAYS)
    stored = array_file(source)
    if stored is None and (is_frame(source) or isinstance(source, str | os.PathLike)):
        with opened(source, **reading) as table:
            table = _with_rounds(played, table, header)
            return kind.from_table(played, table, columns_of(played, table.names), by)
    require_only(reading, (), "an array")
    if header is not None:
        raise InputError("header does not apply to an array")
    rounds = _as_array(source if stored is None else _whole(stored))
    width = kind.width(played)
    if rounds.ndim != 2 or not len(rounds) or rounds.shape[1] != width:
        raise InputError(f"the log must have shape (rounds, {width}), not {rounds.shape}")
    require_memory(16 * rounds.size, "the log")
    return kind.from_array(played, rounds, by)


def _whole(values: Floats) -> Ints | Floats:
    small = np.abs(values).max(initial=0) < 2**53
    return values.astype(np.int64) if small and (values == values.round()).all() else values


def _as_array(log: object) -> np.ndarray:
    try:
        array = np.asarray(log)
    except ValueError:
        raise InputError("the log's rows differ in length: each needs every action") from None
    return array if array.dtype.kind in "iuf" else np.asarray(log, object)


def _with_rounds(game: AnyGame, table: Table, header: bool | None) -> Table:
    """The table with every round under its header, which is empty if the file had none."""
    if table.is_frame:
        if header is not None:
            raise InputError("header does not apply to a frame")
        in_index = named_after(game.players, table.names[table.index_levels :]) is None
        if in_index and named_after(game.players, table.names):
            return table
        return table.select(range(table.index_levels, table.width))
    labels = {label.lower() for own in set(getattr(game, "actions", ())) for label in own}
    for line, aside in table.asides.items():
        if any(cell.lower() in labels for cell in aside):
            raise InputError(f"line {line}: an action is missing")
    headed = _is_headed(game, table, labels) if header is None else inputs.flag("header", header)
    if headed and not len(table):
        problem = f"{brief(table.names)} names no actions, and no rounds follow"
        raise table.error(HEADER, None, problem)
    return table if headed else table.headless()


def _is_headed(game: AnyGame, table: Table, labels: set[str]) -> bool:
    first = [name.lower() for name in table.names]
    if {name.lower() for name in game.players} <= set(first) - labels:
        return True
    if not first[0] and len(first) > 1 and counts_from(0, first[1:]):
        return True
    if counts_from(0, first) and len(table):  # as pandas heads nameless columns
        if not any(map(is_number, table.row(0))) and not labels.issuperset(first):
            return True
        problem = f"the row {', '.join(first[:3])} may number the columns, or be a round"
        raise table.error(HEADER, None, f"{problem}: give header=True or False (--header yes|no)")
    if any(is_value(name) or name in labels for name in first) or all(map(is_missing, first)):
        return False
    if named_after(game.players, first) or not len(table) or all(map(is_number, table.row(0))):
        return True
    initials = {label[:1] for label in labels}
    if len(set(first)) < len(first) or all(name[:1] in initials for name in first):
        problem = f"{brief(table.names[0])} may name a column, or be a mistyped action: mend it, or"
        raise table.error(HEADER, 0, f"{problem} give header=True (--header yes)")
    return True


def columns_of(game: AnyGame, header: Sequence[str]) -> Sequence[int]:
    """The players' columns: by name, or else in order, after any that count the rounds."""
    names = [name.lower() for name in header]
    players = [name.lower() for name in game.players]
    width = log_kind(game).width(game)
    acting = ["" if names_payoffs(name) and name not in players else name for name in names]
    found = named_after(players, acting) if width == len(players) else None
    if found:
        for j, name in enumerate(header):
            if j not in found and PROBABILITY.fullmatch(name):
                raise InputError(
                    f"the column {brief(name)} seems to weigh the rows, and then this is no log: "
                    "use check (--distribution), or remove the column"
                )
        return found
    if {"player", "agent"} & set(names):
        raise InputError("the log has a row for each player's move: pivot it to a row a round")
    spare = len(names) - width
    if spare < 0 or (spare and not (any(names) and all(map(may_name_rounds, names[:spare])))):
        raise InputError(
            f"the log has {len(names)} columns, but needs {width}: give one for each player, in "
            f"order or headed {', '.join(game.players[:6])}"
        )
    for k, name in enumerate(names[spare:]):
        column = brief(header[spare + k])
        if name and names_rounds(name) and name not in players:
            raise InputError(f"the column {column} counts rounds, and is no player's")
        if name and name in players and name != players[min(k, len(players) - 1)]:
            raise InputError(f"the column {column} is out of place: name all players")
    return [spare + k for k in by_number(names[spare:])]


def indices_in(game: FiniteGame, table: Table, columns: Sequence[int], by: str | None) -> Ints:
    cells = [table.columns[j].coded() for j in columns]
    return profiles_of(game, cells, by, lambda t, k: table.place(t, columns[k]))


def _indices_of(game: FiniteGame, rounds: np.ndarray, by: str | None) -> Ints:
    indexed = rounds.dtype.kind in "iu" and by in (None, "index") and rounds.min() >= 0
    if indexed and (rounds.max() < min(game.shape) or (rounds < game.shape).all()):
        return np.ascontiguousarray(rounds, np.int64)
    if rounds.dtype == object:
        columns = [coded(list(map(str, column))) for column in rounds.T]
        if by is None and all(isinstance(cell, str) for cell in rounds.flat):
            by = "label"
    else:
        found = (np.unique(column, return_inverse=True) for column in rounds.T)
        columns = [Coded(list(map(str, values.tolist())), codes) for values, codes in found]
    return profiles_of(game, columns, by, "log[{}, {}]".format)


def _points_in(game: ContinuousGame, table: Table, columns: Sequence[int], _: object) -> Floats:
    return game.inside("the log", table.numbers(columns))


def _points_of(game: ContinuousGame, rounds: np.ndarray, _: object) -> Floats:
    return game.inside("the log", inputs.finite("the log", rounds))


class LogKind(NamedTuple):
    """How many columns a kind of game's log has, and how they are read."""

    width: Callable[..., int]
    from_table: Callable[..., Ints | Floats]
    from_array: Callable[..., Ints | Floats]


_FINITE = LogKind(lambda game: len(game.shape), indices_in, _indices_of)
_KINDS = {
    "table": _FINITE,
    "structured": _FINITE,
    "continuous": LogKind(lambda game: sum(game.shape), _points_in, _points_of),
}


def log_kind(game: AnyGame) -> LogKind:
    if game.kind not in _KINDS:
        raise InputError(f"a {game.kind} game has no log of actions: use its tabulate()")
    return _KINDS[game.kind]
