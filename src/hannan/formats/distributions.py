"""A distribution over profiles: a matrix, or rows of actions that end in a probability."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Unpack

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.formats.actions import WAYS, indices_of
from hannan.formats.arrays import array_file
from hannan.formats.interop import as_game
from hannan.formats.logs import PROBABILITY, columns_of, indices_in
from hannan.formats.margins import Margins, margins_of, without_row_numbers
from hannan.formats.numbers import is_value
from hannan.formats.sources import Reading, opened, require_only
from hannan.formats.table import HEADER, Table
from hannan.games.finite.game import FiniteGame


def read_distribution(
    game: object, source: object, *, by: str | None = None, **reading: Unpack[Reading]
) -> Floats:
    """Read a joint distribution (n1, ..., nK) for `check`, or a continuous game's profile.

    Args:
        game: The game that it is for.
        source: A file or a frame with a matrix, or with a row for each profile that ends in its
            probability; or an `.npy` or `.npz` file.
        by: How actions are named: by "label", by "index" from 0, or by "position" from 1.
        reading: `decimal`, `sheet`, `encoding` and `separator`, as for `read_game`.
    """
    played = as_game(game)
    if played.kind not in _READERS:
        raise InputError(f"a {played.kind} game has no table of probabilities: use its tabulate()")
    if by is not None:
        inputs.choice("way to name actions", by, WAYS)
    stored = array_file(source)
    if stored is not None:
        require_only(reading, (), "an array")
        return stored.ravel() if played.kind == "continuous" else stored
    with opened(source, **reading) as table:
        return _READERS[played.kind](played, table, by)


def _profile(_: object, table: Table, by: str | None) -> Floats:
    body = margins_of(table, None).body(table)
    return body.numbers(range(body.width)).ravel()


def _joint(game: FiniteGame, table: Table, by: str | None) -> Floats:
    players = len(game.shape)
    if table.width == players + 2:
        table = without_row_numbers(table)
    weights = [j for j, name in enumerate(table.header) if PROBABILITY.fullmatch(name)]
    if table.width == players + 1 and len(weights) == 1 and table.header[0]:
        table = table.select([j for j in range(table.width) if j not in weights] + weights)
    headed = table.is_frame or not is_value(table.header[-1])
    listed = table.width == players + 1 and (len(table) > 0 or not headed)
    named = listed and PROBABILITY.fullmatch(table.header[-1])
    worded = listed and not any(map(is_value, table.columns[1].coded().distinct))
    if players == 2 and not (named or worded):
        keys = (cell for j in (0, 1) for cell in (table.header[j], *table.columns[j].texts()))
        if listed and game.shape[1] == 2 and all(map(str.isdecimal, keys)):
            raise InputError(
                "this may be a matrix, or rows of two actions and a probability: add a header, "
                "with the actions or with the players and the word probability"
            )
        return _matrix(game, table, by)
    if not listed:
        raise InputError(f"each row needs {players} actions and then their probability")
    rows = table if headed else table.headless()
    actions = indices_in(game, rows, columns_of(game, rows.names[:-1]), by)
    game.require_table("the distribution", 3, "audit a log instead")
    joint = np.zeros(game.shape)
    np.add.at(joint, tuple(actions.T), rows.numbers([players])[:, 0])
    return joint


def _matrix(game: FiniteGame, table: Table, by: str | None) -> Floats:
    """The game's shape says which margins are labels, and the corner may turn the matrix."""
    corner = [name.strip().lower() for name in table.header[0].split("\\")]
    players = [name.lower() for name in game.players]
    turned = corner in (players[::-1], players[1:]) and players[0] != players[1]
    if turned and len(corner) == 1 and not table.index_levels:
        first, second = game.players
        problem = f"say whose the rows are, as {first} \\ {second} or {second} \\ {first}"
        raise table.error(HEADER, 0, problem)
    rows, columns = game.actions[::-1] if turned else game.actions
    spare_rows, spare_columns = len(table) + 1 - len(rows), table.width - len(columns)
    if not {spare_rows, spare_columns} <= {0, 1}:
        raise InputError(
            f"give a {game.shape[0]} x {game.shape[1]} matrix, or rows of two actions and a "
            "column headed probability"
        )
    margins = Margins(top=spare_rows == 1, left=spare_columns == 1)
    body = margins.body(table)
    joint = body.numbers(range(body.width))
    row_labels = margins.row_labels(table)
    if row_labels:
        joint = joint[_order(row_labels, rows, by)]
    if margins.top:
        joint = joint[:, _order(body.names, columns, by)]
    return joint.T if turned else joint


def _order(given: Sequence[str], labels: Sequence[str], by: str | None) -> list[int]:
    """Where each of a player's actions stands among the `given` labels."""
    in_turn = list(range(len(labels)))
    for way in [by] if by else WAYS:
        indices = indices_of(given, labels, way)
        if sorted(indices.tolist()) == in_turn:
            return np.argsort(indices).tolist()
    nameless = [f"column_{i}" for i in in_turn]  # as Polars heads an array
    if list(given) not in (list(labels), nameless):
        raise InputError(f"it has the labels {brief(given)}, but needs {brief(labels)}")
    return in_turn


_READERS: dict[str, Callable[..., Floats]] = {
    "table": _joint,
    "structured": _joint,
    "continuous": _profile,
}
