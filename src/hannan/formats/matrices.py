"""Two-player games laid out as a matrix: one payoff in each cell, or both."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice
from hannan.formats.arrays import from_matrix
from hannan.formats.numbers import (
    any_number,
    counts_from,
    is_missing,
    is_number,
    is_pair,
    is_value,
    number,
    pair,
    spelled,
)
from hannan.formats.sheet import Sheet, label_of
from hannan.games.finite.table import Game, ZeroSumGame

LABELS = {"none": (0, 0), "columns": (1, 0), "rows": (0, 1), "both": (1, 1)}
CORNER = " \\ "
_SUMMARY = re.compile(r"total|sum|average|avg\.?|mean", re.IGNORECASE)
_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_HEADS_LABELS = re.compile(
    r"(name|label|action|strategy|player|price|bid|quantity)s?", re.IGNORECASE
)
_EVIDENCE = 5000  # cells that settle how all are read; any that then fails is refused
_DECIDE = "say which have labels, as labels='none', 'rows', 'columns' or 'both' (--labels)"


def _even_steps(cells: list[str]) -> bool:
    """Whether numbers look like a scale of actions."""
    values = np.array(list(map(any_number, cells)), float)
    if not np.isfinite(values).all() or np.abs(values).max(initial=0) > 1e100:
        return False
    steps = np.diff(values)
    return bool((steps > 0).all() and np.allclose(steps, steps[:1], rtol=0.02))


def _counts(cells: list[str]) -> bool:
    return counts_from(0, cells) or counts_from(1, cells)


def _are_labels(sheet: Sheet, cells: list[str], payoff: Any, along_row: bool) -> bool:
    """Whether the rest of the first row or column is labels. A mix is a slip."""
    texts = [not (payoff(cell) or is_missing(cell)) for cell in cells]
    if any(texts) and 2 * sum(texts) <= len(texts) + bool(payoff(sheet.row(0)[0])):
        at = texts.index(True) + 1
        problem = f"{brief(cells[at - 1])} is not a number: mend it, or {_DECIDE}"
        raise sheet.error(*((0, at) if along_row else (at, 0)), problem)
    return any(texts)


def _may_be_labels(corner: str, names: list[str], numbers: list[str], square: bool) -> bool:
    """Whether numbers under or beside a corner could be actions. `names` run the other way."""
    if _HEADS_LABELS.fullmatch(corner) or len(numbers) < 2:
        return len(numbers) > 1
    whole = all(x.isdecimal() and len(x) < 10 for x in numbers)
    rising = whole and bool((np.diff(list(map(int, numbers))) > 0).all())
    scale = rising or (len(numbers) > 2 and _even_steps(numbers))
    if not square:
        return scale
    # A square is likelier, if the corner is spelled like the names: A, B, C or s1, s2, s3.
    stems = {x[:-1] for x in (corner, *names)}
    return scale and len(numbers) > 2 and len(stems) > 1


def margins(sheet: Sheet, labels: str | None, payoff: Any = is_value) -> tuple[int, int]:
    """How many rows above and columns beside the numbers hold labels: 0 or 1 of each."""
    if labels is not None:
        return LABELS[choice("labels", labels, LABELS)]
    (corner, *head), side = sheet.row(0), sheet.column(0, 1)
    if not side and not any(map(payoff, [corner, *head])):
        raise InputError("it holds labels, but no numbers")
    if "\\" in corner and head and side:
        return 1, 1
    for at, cell in enumerate([corner, *head, *side]):
        if _ERROR.fullmatch(cell):
            place = (0, at) if at < sheet.width else (at - len(head), 0)
            raise sheet.error(*place, f"{brief(cell)} is not a number")
    top, left = _are_labels(sheet, head, payoff, True), _are_labels(sheet, side, payoff, False)
    if payoff(corner):
        if sheet.has_numbered_header():
            return 1, 0
        counted = counts_from(0, [corner, *head]) and len(head) > 1
        if counted and len(sheet) != sheet.width and side:
            raise InputError(f"the first row may be labels or payoffs: {_DECIDE}")
        return int(top), int(left)
    if not (head and side):
        return int(top or not head) * bool(side), int(left or not side) * bool(head)
    if not corner and (top or left):
        return 1, 1
    if not (top or left):
        # Any two numbers make even steps, so a blank beside so few may well be a hole.
        scales = all(
            _even_steps(x) and (len(x) > 2 - bool(corner) or _counts(x)) for x in (head, side)
        )
        if (head == side or scales) and not (corner and (is_missing(corner) or is_number(corner))):
            return 1, 1
        raise sheet.error(0, 0, f"{brief(corner)} is not a number: mend it, or {_DECIDE}")
    # Text in the corner heads a column of payoffs, or one of numbers that are labels.
    numbers, square = (side, len(side) == sheet.width) if top else (head, len(head) == len(sheet))
    if not (top and left) and _may_be_labels(corner, head if top else side, numbers, square):
        which = "column" if top else "row"
        raise InputError(f"the first {which} may be labels or payoffs: {_DECIDE}")
    return int(top), int(left)


def _fractional(cells: list[str]) -> bool:
    """Whether what follows the commas looks like decimals: halves and quarters, or extra digits."""
    wholes, _, parts = zip(*(cell.partition(",") for cell in cells), strict=True)
    quarters = set(parts) <= {"0", "5", "25", "75", "125", "375", "625", "875"}
    return quarters or min(map(len, parts)) > max(map(len, wholes))


def holds_pairs(sheet: Sheet) -> bool:
    """Whether the cells hold both payoffs. `3,1` may be either, and then the rest decide."""
    corner_cell = sheet.row(-1)[-1]
    if not is_number(corner_cell):
        return is_pair(corner_cell) or any(
            is_pair(x) and not is_number(x) for x in sheet.row(-1)[1:]
        )
    if "/" in corner_cell:
        cells = list(
            filter(is_number, itertools.islice(sheet.cells(0, range(sheet.width)), _EVIDENCE))
        )
        if all("/" in x for x in cells) and any(float(number(x) or 0).is_integer() for x in cells):
            raise _two_readings(corner_cell)
    if not any(map(is_pair, sheet.row(-1)[-2:] + sheet.row(-min(2, len(sheet)))[-1:])):
        return False
    inner = range(min(1, sheet.width - 1), sheet.width)
    cells = list(itertools.islice(sheet.cells(min(1, len(sheet) - 1), inner), _EVIDENCE))
    return _commas_part_payoffs(
        sheet, [*cells, *filter(is_pair, sheet.row(0) + sheet.column(0, 1))]
    )


def _commas_part_payoffs(sheet: Sheet, cells: list[str]) -> bool:
    paired, lone = list(filter(is_pair, cells)), sum(is_number(x) > is_pair(x) for x in cells)
    padded = any(re.search(r",0\d", cell) for cell in paired)
    if sheet.decimal == "," or not paired:
        return False
    if not all(map(is_number, paired)) or (all(x[0] == "(" for x in paired) > padded and not lone):
        return True
    long = sum(bool(re.search(r"\b\d\d?,\d{5}", cell)) for cell in paired)
    # One lone number may be a pair that lacks a payoff, if the rest do not look like decimals.
    decimals = _fractional(paired) and not any(cell.endswith(",0") for cell in paired)
    if padded or 2 * long > len(paired) or lone > 1 or (lone and (decimals or len(paired) < 3)):
        return False
    thousands = all(number(cell) is not None for cell in paired)
    usual = sheet.decimal == "." or (sheet.delimiter == "," and not (long or _fractional(paired)))
    if usual and not (thousands or lone):
        return True
    raise _two_readings(paired[0])


def _two_readings(cell: str) -> InputError:
    return InputError(
        f"{brief(cell)} may be two payoffs or one number: give layout='pairs' for two "
        "(--layout pairs), or layout='matrix' for one (--layout matrix)"
    )


def require_one_matrix(sheet: Sheet) -> None:
    """Each player's matrix, stacked or side by side, must not pass for one zero-sum game."""
    head, side = sheet.row(0), sheet.column(0)
    texts = ([x for x in cells[1:] if x and not is_value(x)] for cells in (head, side))
    doubled = any(len(x) > 3 and set(Counter(x).values()) == {2} for x in texts)
    merged = len(head) > 4 and all(head[1::2]) and not any(head[2::2])
    if "\\" not in head[0] and (doubled or merged or sheet.has_gap()):
        raise InputError(
            "this looks like two matrices, or one with a gap. Put both payoffs in each cell, as "
            "(3, 1); or if it is one matrix, give layout='matrix' (--layout matrix)"
        )


def drop_row_player(sheet: Sheet) -> str:
    """Remove the name that stands alone beside the rows' labels, if any, and return it."""
    names = [cell for cell in sheet.column(0) if cell]
    if len(names) != 1 or is_value(names[0]) or min(len(sheet), sheet.width) < 3 or sheet.row(0)[1]:
        return ""
    sheet.drop_first_column()
    return names[0]


def _require_no_totals(matrix: Floats, actions: Any) -> None:
    for table, labels in (matrix, actions[0]), (matrix.T, actions[1]):
        if len(table) > 2 and _SUMMARY.fullmatch(str(labels[-1])):
            sums, slack = table[:-1].sum(axis=0), 0.01 * np.ptp(table)
            if any(np.allclose(table[-1], x, atol=slack) for x in (sums, sums / (len(table) - 1))):
                raise InputError(
                    f"{brief(labels[-1])} sums up the others, and is no action: remove it"
                )


def _names(sheet: Sheet, top: int, left: int, row_player: str) -> dict[str, Any]:
    head, shape = sheet.row(0), (len(sheet) - top, sheet.width - left)
    given = sheet.column(0, top) if left else None, head[left:] if top else None
    actions = [
        range(1, n + 1) if cells is None else list(map(label_of, cells))
        for cells, n in zip(given, shape, strict=True)
    ]
    players = label_of(head[0]).split(CORNER) if top and left else []
    if len(players) != 2:
        players = [row_player or (sheet.spanning and head[0]) or "Row", sheet.spanning or "Column"]
    return {"players": players, "actions": actions, "title": sheet.title}


def read_matrix(sheet: Sheet, labels: str | None, symmetric: bool, row_player: str) -> Game:
    top, left = margins(sheet, labels)
    matrix, names = (
        sheet.numbers(top, range(left, sheet.width)),
        _names(sheet, top, left, row_player),
    )
    if "\\" not in sheet.row(0)[0]:
        _require_no_totals(matrix, names["actions"])
    return from_matrix(matrix, symmetric, **names)


def _both(cell: str, mark: str = ".") -> tuple[float, float] | None:
    return pair(cell, mark) or pair(cell.replace("/", "; "), mark)


def _holds_two(cell: str) -> bool:
    return bool(_both(cell, ".") or _both(cell, ","))


def read_pairs(sheet: Sheet, labels: str | None, row_player: str) -> Game:
    top, left = margins(sheet, labels, _holds_two)
    columns = range(left, sheet.width)
    if top >= len(sheet) or not columns:
        raise InputError("it holds labels, but no payoffs")
    table: Floats = np.empty((len(sheet) - top, len(columns), 2))
    sample = list(itertools.islice(sheet.cells(top, columns), _EVIDENCE))
    commas = not all(map(_both, sample)) and all(_both(cell, ",") for cell in sample)
    mark = sheet.decimal or ("," if commas else ".")
    for i in range(top, len(sheet)):
        for j, cell in enumerate(sheet.row(i)[left:]):
            if not (payoffs := _both(cell, mark)) or math.isinf(max(map(abs, payoffs))):
                raise sheet.error(i, left + j, f"{brief(cell)} is not a pair of finite payoffs")
            table[i - top, j] = payoffs
    game = Game(np.moveaxis(table, 2, 0), **_names(sheet, top, left, row_player))
    game.reading = "pairs of payoffs"
    return game


def matrix_rows(game: Game, pairs: bool) -> Iterator[list[Any]]:
    if len(game.shape) != 2 or not fits_corner(game):
        raise InputError("a matrix is for two players without a backslash in their names")
    if not (pairs or is_zero_sum(game)):
        raise InputError("one matrix holds only a zero-sum game: use layout 'pairs'")
    yield [CORNER.join(game.players), *game.actions[1]]
    tables = [game.payoffs_to(k) for k in range(1 + pairs)]
    for label, *lines in zip(game.actions[0], *tables, strict=True):
        both = map("({}, {})".format, *map(spelled, lines))
        yield [label, *(both if pairs else lines[0].tolist())]


def fits_corner(game: Game) -> bool:
    return "\\" not in "".join(game.players)


def is_zero_sum(game: Game) -> bool:
    return isinstance(game, ZeroSumGame) or np.array_equal(game.payoffs[0], -game.payoffs[1])
