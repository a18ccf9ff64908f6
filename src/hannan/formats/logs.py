"""From a log of play to each player's actions."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.paths import about
from hannan.formats.frames import is_frame
from hannan.formats.numbers import any_number, is_missing, is_value, number
from hannan.formats.profiles import coded, is_payoff_name
from hannan.formats.series import is_index_name, named_after, read_numbers
from hannan.formats.sheet import Sheet, label_of, read_sheet
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame

_PROBABILITY = re.compile(
    r"[pn%]|(prob|freq|percent).*|pct|weights?|share|counts?|times", re.IGNORECASE
)
WAYS = ("label", "index", "position")


def actions_in(game: AnyGame, log: Any, by: str | None, **options: Any) -> Any:
    """(T, K) indices, or (T, coordinates) profiles."""
    by = by and inputs.choice("way to name actions", by, WAYS)
    if isinstance(log, str | os.PathLike):
        with about(log) as path:
            if path.suffix.lower() in (".npy", ".npz"):
                return _from_table(game, _whole(read_numbers(path).values), by, True)
            return _from_sheet(game, read_sheet(path, **options), by)
    if is_frame(log):
        names = list(log.columns)
        kept = [names[j] for j in _columns(game, list(map(str, names)))]
        log = np.column_stack([np.asarray(log[name], object) for name in kept])
        return _from_table(game, log, by, typed=False)
    try:
        table = np.asarray(log)
    except ValueError:
        raise InputError("the log's rows differ in length: each needs every action") from None
    return _from_table(
        game, table if table.dtype.kind in "iuf" else np.asarray(log, object), by, True
    )


def _whole(values: Floats) -> Any:
    small = np.abs(values).max(initial=0) < 2**53
    return values.astype(np.int64) if small and (values == values.round()).all() else values


def distribution_in(game: AnyGame, path: Path, by: str | None, **options: Any) -> Floats:
    """A joint table, from an array, a matrix, or rows of actions that end in a probability."""
    if not isinstance(game, FiniteGame) or path.suffix.lower() in (".npy", ".npz"):
        values = read_numbers(path, **options).values
        return values if isinstance(game, FiniteGame) else values.ravel()
    sheet, players = read_sheet(path, **options), len(game.shape)
    top = int(not is_value(sheet.row(0)[-1]))
    listed = sheet.width == players + 1 and len(sheet) > top
    headed = listed and _PROBABILITY.fullmatch(sheet.row(0)[-1])
    if players == 2 and not headed and (not listed or any(map(is_value, sheet.column(1, 1)))):
        return _matrix(game, sheet)
    if not listed:
        raise InputError(f"each row needs {players} actions and then their probability")
    columns = _columns(game, sheet.row(0)[:-1]) if top else range(players)
    actions = _from_columns(game, sheet, top, columns, by)
    game.require_table("the distribution", 3, "audit a log instead")
    joint = np.zeros(game.shape)
    np.add.at(joint, tuple(actions.T), sheet.numbers(top, [players])[:, 0])
    return joint


def _matrix(game: FiniteGame, sheet: Sheet) -> Floats:
    corner = [name.strip().lower() for name in sheet.row(0)[0].split("\\")]
    turned = corner == [name.lower() for name in game.players[::-1]] != corner[::-1]
    actions = game.actions[::-1] if turned else game.actions
    top, left = len(sheet) - len(actions[0]), sheet.width - len(actions[1])
    if not {top, left} <= {0, 1}:
        raise InputError(
            f"give a {game.shape[0]} x {game.shape[1]} matrix, or rows of two actions and a "
            "column headed probability"
        )
    joint = sheet.numbers(top, range(left, sheet.width))
    for k, given in enumerate([sheet.column(0, top) * left, sheet.row(0)[left:] * top]):
        orders = (list(map(_finder(actions[k], way), given)) for way in WAYS)
        order = next((x for x in orders if sorted(x) == list(range(len(given)))), None)
        if order is None and given != list(actions[k]):
            raise InputError(f"it has the labels {brief(given)}, but needs {brief(actions[k])}")
        joint = np.take(joint, np.argsort(order), axis=k) if order else joint
    return joint.T if turned else joint


def _width(game: AnyGame) -> int:
    return len(game.shape) if isinstance(game, FiniteGame) else sum(game.shape)


def _columns(game: AnyGame, header: Sequence[str]) -> Sequence[int]:
    """By the players' names, or else in order, after any columns that count the rounds."""
    names, players = [name.lower() for name in header], [name.lower() for name in game.players]
    acting = ["" if is_payoff_name(name) and name not in players else name for name in names]
    if _width(game) == len(players) and (found := named_after(game.players, acting)):
        for j in set(range(len(names))) - set(found):
            if _PROBABILITY.fullmatch(names[j]):
                raise InputError(
                    f"the column {brief(header[j])} seems to weigh the rows, and then this is no "
                    "log: use check (--distribution), or remove the column"
                )
        return found
    if {"player", "agent"} & set(names):
        raise InputError("the log has a row for each player's move: pivot it to a row a round")
    spare = len(names) - _width(game)
    if spare < 0 or not all(map(is_index_name, names[:spare])):
        raise InputError(
            f"the log has {len(names)} columns, but needs {_width(game)}: give one for each "
            f"player, in order or headed {', '.join(game.players[:6])}"
        )
    for k, name in enumerate(names[spare:]):
        if name in players and name != players[min(k, len(players) - 1)]:
            raise InputError(
                f"the column {brief(header[spare + k])} is out of place: name all players"
            )
    numbered = [re.fullmatch(r"(\D+)(\d{1,9})(\D*)", name) for name in names[spare:]]
    if all(numbered) and len({(x[1], x[3]) for x in numbered if x}) == 1:  # as in P2, P1
        return (spare + np.argsort([int(x[2]) for x in numbered if x], kind="stable")).tolist()
    return range(spare, len(names))


def _is_header(game: AnyGame, sheet: Sheet, labels: set[str]) -> bool:
    first = [label_of(cell).lower() for cell in sheet.row(0)]
    if set(map(str.lower, game.players)) <= set(first) - labels:
        return True
    if sheet.has_numbered_header() and not labels.issuperset(first):
        return True
    mistyped = all(is_missing(x) or get_close_matches(x, labels, 1, 0.7) for x in first)
    return not (mistyped or any(is_value(x) or x in labels for x in first))


def _from_sheet(game: AnyGame, sheet: Sheet, by: str | None) -> Any:
    first = list(map(label_of, sheet.row(0)))
    labels = {x.lower() for own in set(getattr(game, "actions", ())) for x in own}
    for line, aside in sheet.asides.items():
        if any(cell.lower() in labels for cell in aside):
            raise InputError(f"line {line}: an action is missing")
    top = int(_is_header(game, sheet, labels))
    columns = _columns(game, first if top else ["?"] * len(first))
    if top == len(sheet):
        raise sheet.error(0, None, f"{brief(first)} names no actions, and no rounds follow")
    if not isinstance(game, FiniteGame):
        return game.inside("the log", sheet.numbers(top, columns))
    return _from_columns(game, sheet, top, columns, by)


def _from_columns(
    game: FiniteGame, sheet: Sheet, top: int, columns: Sequence[int], by: str | None
) -> Ints:
    cells = [coded(sheet.column(j, top)) for j in columns]
    return _resolved(game, cells, by, lambda t, k: sheet.place(top + t, columns[k]))


def _from_table(game: AnyGame, table: Any, by: str | None, typed: bool) -> Any:
    if table.ndim != 2 or not len(table) or table.shape[1] != _width(game):
        raise InputError(f"the log must have shape (rounds, {_width(game)}), not {table.shape}")
    require_memory(16 * table.size, "the log")
    if not isinstance(game, FiniteGame):
        return game.inside("the log", inputs.finite("the log", table))
    counted = table.dtype.kind in "iu" and by in (None, "index") and table.min() >= 0
    if counted and (table.max() < min(game.shape) or (table < game.shape).all()):
        return np.ascontiguousarray(table, np.int64)
    cells = []
    for column in table.T:
        distinct, codes = (
            coded(column.tolist())
            if column.dtype == object
            else np.unique(column, return_inverse=True)
        )
        cells.append((list(distinct), codes))
    if typed and all(isinstance(x, str) for distinct, _ in cells for x in distinct):
        by = by or "label"
    return _resolved(game, cells, by, "log[{}, {}]".format)


def _finder(labels: Sequence[str], way: str) -> Callable[[Any], int]:
    """From a cell to an action's index, or to -1."""
    spellings: list[dict[Any, int]] = [{}, {}, {}]
    for i, label in enumerate(labels):
        for known, key in zip(
            spellings, (label, label.strip().lower(), number(label)), strict=True
        ):
            known[key] = -1 if key in known or key is None else i

    def find(cell: Any) -> int:
        text = label_of(str(cell))
        value = any_number(text)
        if way == "label":
            keys = text, text.strip().lower(), value if value is None else float(f"{value:.12g}")
            return next((x[key] for x, key in zip(spellings, keys, strict=True) if key in x), -1)
        index = -1 if value is None else value - (way == "position")
        return int(index) if 0 <= index < len(labels) and index == int(index) else -1

    return find


def _resolved(
    game: FiniteGame, cells: Any, by: str | None, place: Callable[[int, int], str]
) -> Ints:
    readings = {
        way: [
            np.array(list(map(_finder(labels, way), distinct)))
            for labels, (distinct, _) in zip(game.actions, cells, strict=True)
        ]
        for way in ([by] if by else WAYS[:2])
    }

    def misses(way: str) -> int:
        return sum(
            (found[codes] < 0).sum() for found, (_, codes) in zip(readings[way], cells, strict=True)
        )

    valid = [found for found in readings.values() if min(x.min() for x in found) >= 0]
    if not valid:
        found = readings[min(readings, key=misses)]
        k = next(k for k, own in enumerate(found) if own.min() < 0)
        t = int((found[k][cells[k][1]] < 0).argmax())
        cell, labels = cells[k][0][cells[k][1][t]], game.actions[k]
        problem = (
            "the action is missing"
            if is_missing(str(cell))
            else f"{brief(cell)} names no single action"
        )
        raise InputError(
            f"{place(t, k)}: {problem}. {game.players[k]} has {brief(labels)}, or the indices 0 "
            f"to {len(labels) - 1}; to count from 1, give by='position' (--by position)"
        )
    if not all(map(np.array_equal, valid[0], valid[-1])):
        raise InputError(
            "the log's numbers may be the actions' labels, or their indices from 0: give "
            "by='label' or 'index' (--by)"
        )
    return np.column_stack([own[codes] for own, (_, codes) in zip(valid[0], cells, strict=True)])
