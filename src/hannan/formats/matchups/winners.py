"""Who won each battle of a log, as the first side's share: 1, 0 or a half."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.base.errors import brief
from hannan.formats.matchups.records import record_in
from hannan.formats.matchups.roles import Header, words_of
from hannan.formats.matchups.sides import Sides
from hannan.formats.numbers import any_number, is_missing
from hannan.formats.table import Table

_TIES = (
    *("tie", "tied", "draw", "drawn", "d", "t", "equal", "both", "neither"),
    *("tie bothbad", "tie both bad", "bothbad", "both bad", "both good"),
)
_FIRST = ("first", "left", "win", "won", "w")
_SECOND = ("second", "right", "loss", "lose", "lost", "l")
_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_CURE = (
    "if the column has its own words for the first side, the second and a tie, give them in that "
    "order, as outcomes= (--outcomes)"
)


def shares_by_winner(
    header: Header, columns: Sequence[int], j: int, sides: Sides, outcomes: Sequence[str]
) -> Floats:
    """From column j, which names the winning agent or side. `columns` are those of the sides."""
    table = header.table
    cells = table.labels(j)
    if outcomes:
        shares = _given_shares(cells.distinct, outcomes)[cells.codes]
    else:
        by_word = _usual_shares(header, columns, j, cells.distinct)
        named = np.array([sides.place_of(cell) for cell in cells.distinct])
        shares = by_word[cells.codes]
        if (named >= 0).any():
            winners = named[cells.codes]
            by_name = np.where(winners < 0, shares, np.nan)
            by_name[winners == sides.second] = 0.0
            by_name[winners == sides.first] = 1.0
            # Agents may be called A and B, as sides are. Names win unless only sides fit.
            if np.isnan(shares).any() or not np.isnan(by_name).any():
                shares = by_name
    unknown = np.isnan(shares)
    if unknown.any():
        i = int(unknown.argmax())
        cell = cells.distinct[cells.codes[i]]
        if not cell:
            raise table.error(i, j, "the winner is missing")
        first, second = (brief(sides.agents[side[i]]) for side in (sides.first, sides.second))
        problem = f"the winner {brief(cell)} is unknown: it is not {first}, {second} or a tie"
        raise table.error(i, j, f"{problem}; {_CURE}")
    return shares


def _given_shares(cells: Sequence[str], outcomes: Sequence[str]) -> Floats:
    def key(text: str) -> object:
        value = any_number(text)
        return text.lower() if value is None else value

    shares = dict.fromkeys(map(key, outcomes[2:]), 0.5)
    shares |= {key(outcomes[0]): 1.0, key(outcomes[1]): 0.0}
    return np.array([shares.get(key(cell), np.nan) for cell in cells])


def _usual_shares(header: Header, columns: Sequence[int], j: int, cells: Sequence[str]) -> Floats:
    """What each cell means as a word, a score or a number, or NaN."""
    words = _side_words(header, columns)
    if {"w", "l"} <= {cell.lower() for cell in cells}:  # won and lost, rather than white or left
        words |= {"w": 1.0, "l": 0.0}
    values = [_TRUTHS.get(cell.lower(), any_number(cell)) for cell in cells]
    numbers = {value for value in values if value is not None}
    # A winner of 0 or 1 may be the side's index, and 0, 1, 2 is surely no share.
    are_shares = numbers <= {0.0, 0.5, 1.0} and "0" not in words
    if header.phrases[j] in ("winner", "label") and 0.5 not in numbers:
        are_shares = False
    shares = []
    for cell, value in zip(cells, values, strict=True):
        if value is not None:
            shares.append(value if are_shares else words.get(f"{value:g}", np.nan))
        elif score := _score_in(cell):
            shares.append(_share_of(*score))
        else:
            shares.append(words.get(" ".join(words_of(cell)), np.nan))
    return np.array(shares)


def _side_words(header: Header, columns: Sequence[int]) -> dict[str, float]:
    """Words for the first side, the second, and a tie. The sides' own names overrule the rest."""
    words = dict.fromkeys(_FIRST, 1.0) | dict.fromkeys(_SECOND, 0.0)
    first, second = header.marks(columns)
    for j, own, other, share in zip(columns, (first, second), (second, first), (1, 0), strict=True):
        initials = {word[0] for word in own if word.isalpha()} - {word[0] for word in other}
        for name in header.phrases[j], *own:
            words |= dict.fromkeys([name, f"{name} win", f"{name} wins"], share)
        words |= dict.fromkeys(initials, share)
    return words | dict.fromkeys(_TIES, 0.5)


def _score_in(cell: str) -> tuple[float, float] | None:
    record = record_in(cell)
    return (record.wins, record.losses) if record and np.isnan(record.ties) else None


def _share_of(first: float, second: float) -> float:
    return 0.5 if first == second else float(first > second)


def shares_by_order(header: Header, sides: Sequence[int], markers: Sequence[int]) -> Floats:
    """The first side is called the winner, but one of the `markers` columns may tell of a tie."""
    table = header.table
    tied = np.zeros(len(table), bool)
    for j in markers:
        cells = table.columns[j].coded()
        is_flag = header.phrases[j] not in ("result", "outcome")
        tied |= np.array([_says_tie(cell, is_flag) for cell in cells.distinct])[cells.codes]
    scores = header.scores(sides)
    if scores and not tied.any():
        level = _level_scores(table, scores)
        if level.any():
            problem = (
                "the winner's score equals the loser's: give scores= (--scores) if that is a tie, "
                f"or else winner={brief(table.names[sides[0]])} (--winner)"
            )
            raise table.error(int(level.argmax()), scores[0], problem)
    return np.where(tied, 0.5, 1.0)


def _says_tie(cell: str, is_flag: bool) -> bool:
    if " ".join(words_of(cell)) in _TIES:
        return True
    if is_flag:
        return cell.lower() in ("x", "y") or _TRUTHS.get(cell.lower(), any_number(cell)) == 1
    return _is_level(cell)


def _is_level(cell: str) -> bool:
    score = _score_in(cell)
    return score is not None and score[0] == score[1]


def _level_scores(table: Table, columns: Sequence[int]) -> Bools:
    """The rows whose scores are equal. One that cannot be read, as a walkover's, is not."""
    if len(columns) == 1:
        cells = table.columns[columns[0]].coded()
        return np.array(list(map(_is_level, cells.distinct)))[cells.codes]
    first, second = (table.columns[j].floats() for j in columns)
    return np.zeros(len(table), bool) if first is None or second is None else first == second


def shares_by_scores(table: Table, columns: Sequence[int]) -> Floats:
    """The higher score wins. A game without scores is yet to be played, and has NaN."""
    if len(columns) == 2:
        first, second = table.numbers(columns, holes=True).T
        lone = np.isnan(first) != np.isnan(second)
        if lone.any():
            i = int(lone.argmax())
            raise table.error(i, columns[0 if np.isnan(first[i]) else 1], "a score is missing")
        shares = 0.5 * (first > second) + 0.5 * (first >= second)
        return np.where(np.isnan(first), np.nan, shares)
    cells = table.columns[columns[0]].coded()
    by_cell = []
    for cell in cells.distinct:
        score = _score_in(cell)
        if score is None and not is_missing(cell):
            problem = f"{brief(cell)} is not a score such as 2-1"
            raise table.error(cells.first_row(cell), columns[0], problem)
        by_cell.append(np.nan if score is None else _share_of(*score))
    return np.array(by_cell)[cells.codes]
