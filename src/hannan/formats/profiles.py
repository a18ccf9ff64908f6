"""Games laid out with a row for each action profile: K actions, then K payoffs."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.formats.cells import Coded
from hannan.formats.headers import by_number, mentions, named_after, names_payoffs
from hannan.formats.margins import holds_words
from hannan.formats.numbers import is_value
from hannan.formats.table import Table
from hannan.games.finite.game import MOST_AXES
from hannan.games.finite.table import Game

_MATCHUP = re.compile(r"(?i)(?<![a-z])(win ?rate|win(s|ner)?|games|matches|opponent)(?![a-z])")


def _with_rows(table: Table) -> Table:
    """The first row is a header unless it has a value where the payoffs are."""
    headed = table.is_frame or not any(map(is_value, table.header[table.width // 2 :]))
    return table if headed else table.headless()


def holds_profiles(table: Table) -> bool:
    """Whether the rows are profiles, rather than a matrix's. What may be both is refused."""
    players, odd = divmod(table.width, 2)
    corner, paid = table.header[0], sum(map(names_payoffs, table.header))
    if not 0 < players <= MOST_AXES or not (corner or table.index_levels > 1):
        return False
    if paid == players and not odd and len(table):
        return True
    if table.width < 3 or "\\" in corner or (table.is_frame and is_value(corner)):
        return False
    table = _with_rows(table)
    if not len(table):
        return False
    headed, actors = any(table.header), max(2, players)
    worded = any(holds_words(table, j) for j in range(1, actors))
    numbered = not worded and any(_lists_combinations(table, n, headed) for n in {2, actors})
    repeated = paid > 0 and len(table.labels(0).distinct) < len(table)
    if odd and (worded or numbered or repeated):
        raise InputError(
            f"it has {table.width} columns, but profiles need one of actions and one of payoffs "
            "for each player: if it is a matrix, give layout='matrix' (--layout matrix)"
        )
    if not (worded or numbered):
        return False
    complete = math.prod(len(table.labels(j).distinct) for j in range(players)) == len(table)
    if (worded or (headed and complete)) and not any(map(_MATCHUP.search, table.header)):
        return True
    raise InputError(
        "this may be a matrix, or a row for each action profile: give layout='matrix' or "
        "'profiles' (--layout)"
    )


def _lists_combinations(table: Table, count: int, headed: bool) -> bool:
    """Whether the first columns could be keys, of which each row has another combination."""
    keys = []
    for j in range(count):
        keys.append(table.labels(j))
        if not 1 < len(keys[-1].distinct) < len(table):
            return False
    codes = np.column_stack([key.codes for key in keys])
    in_turn = codes[np.lexsort(codes.T)]
    if (in_turn[1:] == in_turn[:-1]).all(axis=1).any():
        return False
    combinations = math.prod(len(key.distinct) for key in keys)
    if combinations == len(table):
        return headed or table.width % 2 == 0 or len(table) > table.width
    # Some are left out: a profile by mistake, or pairs of agents who never met.
    if not headed and len(table) <= 2 * table.width:
        return False
    if combinations == len(table) + 1 and len(table) > 3:
        return True
    agents = {name for key in keys for name in key.distinct}
    if not all(name.isdecimal() or not is_value(name) for name in agents):
        return False
    every_pair = count == 2 and len(table) >= math.comb(len(agents), 2)
    grouped = any((np.diff(key.codes) >= 0).all() for key in keys)
    # A few rows may do one or the other by chance.
    return (every_pair or grouped) if len(table) > 5 else (every_pair and grouped)


def read_profiles(table: Table) -> Game:
    if table.width % 2 or table.width > 2 * MOST_AXES:
        raise InputError(f"profiles need K actions and K payoffs, not {table.width} columns")
    table = _with_rows(table)
    acting, paid = _sides(table.names)
    payoffs = table.numbers(paid)
    actions = [_actions(table, j, merged=j < max(acting)) for j in acting]
    players = [table.names[j] for j in acting] if any(table.header) else None
    labels = [column.distinct for column in actions]
    return Game(_arranged(table, actions, payoffs), players, labels, table.title)


def _sides(header: Sequence[str]) -> tuple[list[int], list[int]]:
    """The columns of actions and of payoffs. Headers may put them in any order."""
    players = len(header) // 2
    paid = [j for j, name in enumerate(header) if names_payoffs(name)]
    if len(paid) != players:
        paid = list(range(players, 2 * players))
    acting = [j for j in range(len(header)) if j not in paid]
    names, payoff_names = [header[j] for j in acting], [header[j] for j in paid]
    order = named_after(names, payoff_names)
    if order is None:
        order = by_number(payoff_names)
        for k, found in enumerate(mentions(names, payoff_names)):
            if found and order[k] not in found:
                column = brief(payoff_names[found[0]])
                raise InputError(f"the column {column} is out of place: name all players' payoffs")
    return acting, [paid[i] for i in order]


def _actions(table: Table, j: int, merged: bool) -> Coded:
    """A player's actions. A `merged` cell is saved as its value, and then empty cells."""
    cells, (distinct, codes) = table.columns[j].coded(), table.labels(j)
    if "" not in cells.distinct:
        return Coded(distinct, codes)
    empty = cells.codes == cells.distinct.index("")
    if empty[0] or not merged:
        raise table.error(int(empty.argmax()), j, "an action is missing")
    last_filled = np.maximum.accumulate(np.where(empty, 0, np.arange(len(codes))))
    used, codes = np.unique(codes[last_filled], return_inverse=True)
    return Coded([distinct[code] for code in used], codes)


def _arranged(table: Table, actions: Sequence[Coded], payoffs: Floats) -> Floats:
    """(K, n1, ..., nK) from a row of payoffs for every profile."""
    shape = [len(column.distinct) for column in actions]
    codes = [column.codes for column in actions]
    if math.prod(shape) == len(payoffs):
        rows = np.full(len(payoffs), -1)
        rows[np.ravel_multi_index(codes, shape)] = np.arange(len(payoffs))
        if rows.min() >= 0:
            return payoffs[rows].T.reshape(-1, *shape)
    seen: dict[tuple[int, ...], int] = {}
    for i, profile in enumerate(zip(*(column.tolist() for column in codes), strict=True)):
        if seen.setdefault(profile, i) != i:
            raise table.error(i, None, f"this profile repeats that of {table.place(seen[profile])}")
    lacking = next(x for x in itertools.product(*map(range, shape)) if x not in seen)
    labels = tuple(column.distinct[code] for column, code in zip(actions, lacking, strict=True))
    raise InputError(f"no row has the profile {brief(labels)}")


def profile_rows(game: Game) -> Iterator[Sequence[str | float]]:
    if any(len(set(labels)) < len(labels) for labels in game.actions):
        raise InputError("a row for each profile needs distinct labels for a player's actions")
    yield [*game.players, *(f"{name} payoff" for name in game.players)]
    payoffs = game.payoffs.reshape(len(game.shape), -1).T
    for profile, line in zip(itertools.product(*game.actions), payoffs, strict=True):
        yield [*profile, *line.tolist()]
