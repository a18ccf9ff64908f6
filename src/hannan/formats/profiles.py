"""Games laid out with a row for each action profile: K actions, then K payoffs."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.formats.numbers import is_missing, is_value
from hannan.formats.series import named_after
from hannan.formats.sheet import Sheet, label_of
from hannan.games.finite.game import MOST_AXES
from hannan.games.finite.table import Game

_PAYOFF = re.compile(r"pay-?off|utility|reward|profit|^[uvr][ _]?\d+$", re.IGNORECASE)


def is_payoff_name(name: str) -> bool:
    return bool(_PAYOFF.search(name))


def _header_rows(sheet: Sheet) -> int:
    return int(not any(map(is_value, sheet.row(0)[sheet.width // 2 :])))


def _sides(header: Sequence[str]) -> tuple[Sequence[int], Sequence[int]]:
    """The columns of actions and of payoffs. Headers may put them in any order."""
    players, paid = len(header) // 2, [j for j, name in enumerate(header) if is_payoff_name(name)]
    paid = paid if len(paid) == players else list(range(players, 2 * players))
    acting = [j for j in range(len(header)) if j not in paid]
    order = named_after(*([header[j] for j in side] for side in (acting, paid)))
    return acting, [paid[i] for i in order or range(players)]


def coded(cells: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct cells in order of appearance, and each cell's index among them."""
    index = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    return list(index), np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))


def drop_row_numbers(sheet: Sheet) -> None:
    """pandas and R write a nameless first column, which cannot be a player's."""
    if sheet.width % 2 and sheet.width > 3 and len(sheet) > 1 and not sheet.row(0)[0]:
        named = sum(map(is_payoff_name, sheet.row(0))) == sheet.width // 2
        worded = not any(is_value(x) or is_missing(x) for x in sheet.column(1, 1))
        if (named or worded) and all(map(str.isdigit, sheet.column(0, 1))):
            sheet.drop_first_column()


def holds_profiles(sheet: Sheet) -> bool:
    players, top = sheet.width // 2, _header_rows(sheet)
    head, rows = sheet.row(0), len(sheet) - top
    uneven = sheet.width % 2 and top and any(map(is_payoff_name, head))
    if uneven and len(set(sheet.column(0, top))) < rows:
        raise InputError(
            f"it has {sheet.width} columns, but profiles need one of actions and one of payoffs "
            "for each player; if it is a matrix, give layout='matrix' (--layout matrix)"
        )
    if sheet.width % 2 or players > MOST_AXES or not rows or not head[0]:
        return False
    if top and sum(map(is_payoff_name, head)) == players:
        return True
    if players < 2 or (top and "\\" in head[0]):
        return False
    actions = [set(sheet.column(k, top)) for k in range(players)]
    if any(not any(is_value(x) or is_missing(x) for x in cells) for cells in actions[1:]):
        return True
    # Numbers can be actions too, and then each combination of them appears about once.
    off = abs(math.prod(map(len, actions)) - rows)
    if min(map(len, actions)) < 2 or off > top * max(1, rows // 10):
        return False
    if top and not off:
        return True
    raise InputError(
        "this may be a matrix, or a row for each action profile: give layout='matrix' or "
        "'profiles' (--layout)"
    )


def arranged(sheet: Sheet, top: int, codes: Sequence[Ints], actions: Any, values: Floats) -> Floats:
    """(columns, n1, ..., nK) from a row of values for every profile."""
    shape, order = list(map(len, actions)), np.lexsort(codes[::-1])
    profiles = np.column_stack(codes)[order]
    if (same := (profiles[1:] == profiles[:-1]).all(axis=1)).any():
        first, again = top + order[same.argmax() :][:2]
        raise sheet.error(again, None, f"this profile repeats that of {sheet.place(first)}")
    if len(order) < math.prod(shape):
        every = itertools.product(*map(range, shape))
        lacking = next(
            p for p, q in itertools.zip_longest(every, profiles.tolist()) if list(p) != q
        )
        labels = tuple(own[i] for own, i in zip(actions, lacking, strict=True))
        raise InputError(f"no row has the profile {brief(labels)}")
    return values[order].T.reshape(-1, *shape)


def read_profiles(sheet: Sheet) -> Game:
    players, top = sheet.width // 2, _header_rows(sheet)
    if sheet.width % 2 or players > MOST_AXES:
        raise InputError(f"profiles need K actions and K payoffs, not {sheet.width} columns")
    names = list(map(label_of, sheet.row(0))) if top else [""] * sheet.width
    acting, paid = _sides(names)
    payoffs = sheet.numbers(top, paid)
    columns = [[unicodedata.normalize("NFC", x) for x in sheet.column(j, top)] for j in acting]
    for j, cells in zip(acting, columns, strict=True):
        for i in range(1, len(cells)) if j < max(acting) else ():  # as merged cells are saved
            cells[i] = cells[i] or cells[i - 1]
        if "" in cells:
            raise sheet.error(top + cells.index(""), j, "an action is missing")
    actions, codes = zip(*map(coded, columns), strict=True)
    labels = [list(map(label_of, cells)) for cells in actions]
    table = arranged(sheet, top, codes, labels, payoffs)
    return Game(table, [names[j] for j in acting] if top else None, labels, sheet.title)


def profile_rows(game: Game) -> Iterator[list[Any]]:
    if any(len(set(labels)) < len(labels) for labels in game.actions):
        raise InputError("a row for each profile needs distinct labels for a player's actions")
    yield [*game.players, *(f"{name} payoff" for name in game.players)]
    payoffs = game.payoffs.reshape(len(game.shape), -1).T
    for profile, line in zip(itertools.product(*game.actions), payoffs, strict=True):
        yield [*profile, *line.tolist()]
