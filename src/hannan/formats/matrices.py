"""Two-player games laid out as a matrix: one payoff in each cell, or both."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from hannan.base.errors import InputError, brief
from hannan.formats.arrays import from_matrix
from hannan.formats.margins import MEND_OR_SAY, Margins, margins_of, require_no_summary
from hannan.formats.numbers import is_number, is_pair, is_value, pair, spelled
from hannan.formats.table import Table
from hannan.games.finite.table import Game

_CORNER = " \\ "
_EIGHTHS = {"0", "125", "25", "375", "5", "50", "625", "75", "875"}  # after a decimal mark
_SLASHED = re.compile(r"(-?\d{1,30})/(\d{1,30})")


def holds_pairs(table: Table) -> bool:
    """Whether the cells hold both payoffs. `3,1` may be either, and then the others decide."""
    inner = table.columns[1:] or table.columns
    cells = (cell for column in inner for cell in column.coded().distinct)
    edges = itertools.chain(table.header, table.columns[0].coded().distinct)
    either: list[str] = []
    lone_numbers = 0
    for cell in itertools.chain(cells, (cell for cell in edges if "," in cell or "/" in cell)):
        paired, single = is_pair(cell), is_number(cell)
        if paired and not single:
            return True
        if single and re.search(r",0\d", cell):  # no payoff is written 05
            return False
        if single and (paired or _SLASHED.fullmatch(cell)):
            either.append(cell)
        elif single:
            lone_numbers += 1
        if lone_numbers > 1:
            return False
    commas = [cell for cell in either if "," in cell]
    if commas and not lone_numbers:
        if table.decimal:
            return table.decimal == "." and not _may_be_thousands(commas)
        if table.separator == "," and not (_may_be_thousands(commas) or _may_be_decimals(commas)):
            return True
    if lone_numbers:
        # Whoever writes 5,0 for five would not write a bare 1, which may have lost a payoff.
        doubtful = [cell for cell in commas if cell.endswith(",0") and not table.decimal]
    else:
        doubtful = commas or [cell for cell in either if _is_unreduced(cell)]
    if doubtful:
        raise InputError(
            f"{brief(doubtful[0])} may be two payoffs or one number: give layout='pairs' for two "
            "(--layout pairs), or layout='matrix' for one (--layout matrix)"
        )
    return False


def _may_be_thousands(cells: Sequence[str]) -> bool:
    return all(re.search(r",\d{3}\b", cell) for cell in cells)


def _may_be_decimals(cells: Sequence[str]) -> bool:
    """Whether what stands before the commas differs in kind from what follows, unlike payoffs."""
    before = [cell.partition(",")[0] for cell in cells]
    after = [cell.partition(",")[2] for cell in cells]
    if not all(map(str.isdecimal, before)) or set(before) == {"0"} or set(after) <= _EIGHTHS:
        return True
    # A spreadsheet writes a fixed number of decimals, or else no zero at their end.
    if len(set(map(len, after))) > 1 and any(digits.endswith("0") for digits in after):
        return False
    longer_sides = {np.sign(len(a) - len(b)) for a, b in zip(before, after, strict=True)} - {0}
    return len(longer_sides) == 1


def _is_unreduced(fraction: str) -> bool:
    """Whether a fraction, such as 3/1 or 0/5, would hardly be written for a number."""
    above, below = map(int, fraction.split("/"))
    return above % below == 0


def require_one_matrix(table: Table) -> None:
    """Each player's matrix, stacked or side by side, must not pass for one zero-sum game."""
    head = table.header
    if "\\" in head[0] or table.lines is None:
        return
    doubled = _is_doubled(head[1:]) or _is_doubled(table.columns[0].texts())
    merged = len(head) > 4 and all(head[1::2]) and not any(head[2::2])
    beside = table.positions[-1] - table.positions[0] >= table.width
    if doubled or merged or beside or _is_halved(table, np.diff(table.lines)):
        raise InputError(
            "this looks like two matrices, or one with a gap. Put both payoffs in each cell, as "
            "(3, 1); or if it is one matrix, give layout='matrix' (--layout matrix)"
        )


def _is_doubled(cells: Sequence[str]) -> bool:
    counts = Counter(filter(None, cells))
    return len(counts) > 1 and set(counts.values()) == {2} and not any(map(is_value, counts))


def _is_halved(table: Table, line_steps: np.ndarray) -> bool:
    """Whether one blank line parts the rows of numbers into two blocks of equal height."""
    gaps = np.flatnonzero(line_steps > 1).tolist()
    if len(gaps) != 1 or not 0 < gaps[0] < len(table) - 1:
        return False
    upper, lower = gaps[0] + 1, len(table) - gaps[0]
    if _is_header(table.header):
        upper -= 1
    if _is_header(table.row(gaps[0])):
        lower -= 1
    return lower <= upper <= lower + 1


def _is_header(row: Sequence[str]) -> bool:
    return not row[0] or not is_value(row[-1])


def without_row_player(table: Table) -> tuple[Table, str]:
    """The table without a name that stands alone beside the rows' labels, and that name."""
    if table.width < 3 or len(table) < 2 or table.header[1]:
        return table, ""
    names = [cell for cell in (table.header[0], *table.columns[0].texts()) if cell]
    if len(names) != 1 or is_value(names[0]):
        return table, ""
    return table.select(range(1, table.width)), names[0]


def read_matrix(table: Table, labels: str | None, symmetric: bool, row_player: str) -> Game:
    margins = margins_of(table, labels)
    body = margins.body(table)
    matrix = body.numbers(range(body.width), cure="" if labels else MEND_OR_SAY)
    actions = _actions(table, margins, matrix.shape, said=labels is not None)
    players = _players(table, margins, row_player)
    return from_matrix(matrix, symmetric, players, actions, table.title)


def _actions(table: Table, margins: Margins, shape: Sequence[int], said: bool) -> list[list[str]]:
    """Each player's labels. The last may be Mean if the user has `said` which cells are labels."""
    rows, columns = ([str(i + 1) for i in range(count)] for count in shape)
    if margins.top:
        columns = table.names[-len(columns) :]
    actions = [margins.row_labels(table) or rows, columns]
    if not (said or "\\" in table.header[0]):
        for labels in actions:
            require_no_summary(labels)
    return actions


def _players(table: Table, margins: Margins, row_player: str) -> list[str]:
    corner = table.names[0] if margins.top and margins.left else ""
    if corner.count(_CORNER) == 1:
        return corner.split(_CORNER)
    if table.spanning:
        return [row_player or corner or "Row", table.spanning]
    return [row_player or "Row", "Column"]


def _payoffs_in(cell: str, decimal: str) -> tuple[float, float] | None:
    return pair(cell, decimal) or pair(cell.replace("/", "; "), decimal)


def _holds_two(cell: str) -> bool:
    return bool(_payoffs_in(cell, ".") or _payoffs_in(cell, ","))


def read_pairs(table: Table, labels: str | None, row_player: str) -> Game:
    margins = margins_of(table, labels, _holds_two)
    body = margins.body(table)
    if not len(body):
        raise InputError("it holds labels, but no payoffs")
    columns = [cells.coded() for cells in body.columns]
    distinct = dict.fromkeys(cell for column in columns for cell in column.distinct)
    readings = (
        {cell: _payoffs_in(cell, decimal) for cell in distinct} for decimal in table.decimal or ".,"
    )
    found = next(readings)
    if not all(found.values()):
        found = next((other for other in readings if all(other.values())), found)
    payoffs = np.empty((2, len(body), body.width))
    for j, column in enumerate(columns):
        for cell in column.distinct:
            if not all(map(math.isfinite, found[cell] or [math.nan])):
                problem = f"{brief(cell)} is not a pair of finite payoffs"
                raise body.error(column.first_row(cell), j, problem)
        payoffs[:, :, j] = np.array([found[cell] for cell in column.distinct])[column.codes].T
    actions = _actions(table, margins, payoffs.shape[1:], said=labels is not None)
    game = Game(payoffs, _players(table, margins, row_player), actions, table.title)
    game.reading = "pairs of payoffs"
    return game


def matrix_rows(game: Game, pairs: bool) -> Iterator[Sequence[str | float]]:
    if not fits_matrix(game):
        raise InputError("a matrix is for two players without a backslash in their names")
    if not (pairs or is_zero_sum(game)):
        raise InputError("one matrix holds only a zero-sum game: use layout 'pairs'")
    yield [_CORNER.join(game.players), *game.actions[1]]
    first = game.payoffs_to(0)
    if pairs:
        for label, own, other in zip(game.actions[0], first, game.payoffs_to(1), strict=True):
            yield [label, *map("({}, {})".format, spelled(own), spelled(other))]
    else:
        for label, own in zip(game.actions[0], first, strict=True):
            yield [label, *own.tolist()]


def fits_matrix(game: Game) -> bool:
    return len(game.shape) == 2 and "\\" not in "".join(game.players)


def is_zero_sum(game: Game) -> bool:
    return np.array_equal(game.payoffs_to(0), -game.payoffs_to(1))
