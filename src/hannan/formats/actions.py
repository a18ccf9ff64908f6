"""From the cells that name a player's actions to their indices."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from hannan.base.arrays import Ints
from hannan.base.errors import InputError, brief
from hannan.base.inputs import first
from hannan.formats.cells import Coded
from hannan.formats.numbers import any_number, is_missing, number
from hannan.formats.table import unquoted
from hannan.games.finite.game import FiniteGame

WAYS = ("label", "index", "position")
UNKNOWN = -1


def indices_of(cells: Sequence[str], labels: Sequence[str], way: str) -> Ints:
    """Each cell's action, or UNKNOWN if it names none or several."""
    values = [any_number(unquoted(cell)) for cell in cells]
    if way != "label":
        found = np.array(values, float) - (1 if way == "position" else 0)
        valid = (found >= 0) & (found < len(labels)) & (found == found.round())
        return np.where(valid, found, UNKNOWN).astype(np.int64)
    exact = _index(labels)
    loose = _index([_loosely(label) for label in labels])
    numeric = _index(list(map(number, labels)))
    indices = []
    for cell, value in zip(map(unquoted, cells), values, strict=True):
        if cell in exact:
            indices.append(exact[cell])
        elif _loosely(cell) in loose or value is None:
            indices.append(loose.get(_loosely(cell), UNKNOWN))
        else:  # labels that are numbers have twelve digits
            indices.append(numeric.get(float(f"{value:.12g}"), UNKNOWN))
    return np.array(indices, np.int64)


def _loosely(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip().lower()


def _index(keys: Sequence[object]) -> dict[object, int]:
    index: dict[object, int] = {}
    for i, key in enumerate(keys):
        index[key] = UNKNOWN if key in index else i
    return index


def profiles_of(
    game: FiniteGame, columns: Sequence[Coded], by: str | None, place: Callable[[int, int], str]
) -> Ints:
    """(T, K) indices from each player's column, in the one way that fits every cell."""
    readings = []
    for way in [by] if by else ["label", "index"]:
        found = zip(columns, game.actions, strict=True)
        readings.append([indices_of(column.distinct, labels, way) for column, labels in found])

    def by_round(reading: Sequence[Ints]) -> Ints:
        return np.column_stack([own[x.codes] for own, x in zip(reading, columns, strict=True)])

    fitting = [reading for reading in readings if not any(UNKNOWN in own for own in reading)]
    if not fitting:
        unknown = min((by_round(reading) == UNKNOWN for reading in readings), key=np.count_nonzero)
        t, k = first(unknown)
        cell, labels = columns[k].distinct[columns[k].codes[t]], game.actions[k]
        shown = cell if any_number(cell) is not None else brief(cell)
        problem = "the action is missing" if is_missing(cell) else f"{shown} names no single action"
        raise InputError(
            f"{place(t, k)}: {problem}. {game.players[k]} has {brief(labels)}, or the indices 0 "
            f"to {len(labels) - 1}; to count from 1, give by='position' (--by position)"
        )
    if not all(map(np.array_equal, fitting[0], fitting[-1])):
        raise InputError(
            "the log's numbers may be the actions' labels, or their indices from 0: give "
            "by='label' or 'index' (--by)"
        )
    return by_round(fitting[0])
