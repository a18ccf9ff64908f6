"""Text whose cells are parted by commas, semicolons, tabs, bars or spaces."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice
from hannan.base.limits import require_memory
from hannan.formats.numbers import is_value
from hannan.formats.outline import COMMENT, Outline, Row
from hannan.formats.table import Table
from hannan.formats.wide import WIDE, read_wide

SEPARATORS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}  # the first wins a tie

_SMALL = 2**15  # characters, below which importing Arrow would cost more than it saves
_END_LINES = 20  # at each end of a text, which show its separator, titles and notes
_END_LENGTH = 2**13  # characters, past which a few lines are enough
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?[;,]*(?=\n)')
_QUOTED = r'"(?<![^\s,;|]")(?:[^"]|"")*+"'
_BRACKETED = r'\((?<![^\s,;|]\()[^()"\n]{1,200}\)(?![^\s,;|])'
_SPACED_PAIR = r"(?<!\S)[-\d.%/]++, ++[-\d.%/]++(?!\S)"
_END = "\uffff"  # no character, so it can mark where the text ends


def read_delimited(text: str, separator: str | None = None) -> Table:
    if separator is not None:
        named = SEPARATORS | {mark: mark for mark in SEPARATORS.values()}
        separator = named[choice("separator", separator, named)]
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    head_end, tail_start = _ends(text)
    head, tail = text[:head_end], text[tail_start:]
    separator = separator or _separator_of(head + tail)
    if len(text) > _SMALL and head_end < tail_start:
        with suppress(InputError):  # then the rows are read one by one, to say what is wrong
            return _in_bulk(text, head, tail, separator)
    require_memory(70 * text.count(separator) + 200 * text.count("\n"), "reading this table")
    return Outline(_rows(text, separator), separator).table()


def _ends(text: str) -> tuple[int, int]:
    """Where the first few lines end, and the last few start."""
    head_end, tail_start = 0, len(text)
    for count in range(_END_LINES):
        head_end = text.find("\n", head_end) + 1 or len(text)
        tail_start = text.rfind("\n", 0, max(tail_start - 1, 0)) + 1
        if count > 2 and min(head_end, len(text) - tail_start) > _END_LENGTH:
            break
    return head_end, max(head_end, tail_start)


def _in_bulk(text: str, head: str, tail: str, separator: str) -> Table:
    """The outline comes from the two ends of the text, and a library parts the rows in between."""
    upper = _rows(head, separator)
    is_wide = len(upper) > 0 and len(upper[-1].cells) >= WIDE
    lines = text.split("\n") if is_wide else []
    data = b"" if is_wide else text.encode()
    breaks = len(lines) - 1 if is_wide else _line_breaks(data)
    tail_line = breaks - tail.count("\n") + 1
    outline = Outline(upper + _rows(tail, separator, tail_line), separator)
    if not outline.top + 1 < len(upper) < outline.end or tail.count('"') % 2:
        raise InputError("the ends of the text do not show the table")
    first, last = outline.rows[outline.top + 1].line, outline.rows[outline.end - 1].line
    if is_wide and (columns := read_wide(lines[first - 1 : last], separator, outline.width)):
        return outline.table((columns, np.arange(first, last + 1)))

    from hannan.formats.arrow import read_body

    data = data or text.encode()
    above = head.encode().splitlines(keepends=True)[: first - 1]
    below = tail.encode().splitlines(keepends=True)[last - tail_line + 1 :]
    span = slice(sum(map(len, above)), len(data) - sum(map(len, below)))
    return outline.table(read_body(data, span, separator, outline.width, first, last))


def _line_breaks(data: bytes) -> int:
    """Several times as fast as `count`, in pieces that fit the cache."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // 2**18)
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def _rows(text: str, separator: str, first_line: int = 1) -> list[Row]:
    if "(" in text or (separator == " " and ", " in text):
        text = _with_pairs_quoted(text, separator)
    if separator == " " and '"' not in text:
        text = text.replace("\t", " ")
    lines = io.StringIO(f"{text}\n{_END}", newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], first_line
    try:
        for cells in reader:
            if separator == " " and cells and not cells[-1]:
                cells.pop()
            cells = list(map(str.strip, cells))
            if any(cells):
                rows.append(Row(line, cells))
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(f"line {line}: a cell is too long, or a quote never closes") from None
    if rows[-1].cells != [_END]:
        raise InputError(f"line {rows[-1].line}: a quote opens and never closes")
    return rows[:-1]


def _with_pairs_quoted(text: str, separator: str) -> str:
    """A pair such as (3, 1) is one cell, even where it was typed without quotes."""
    mark = re.escape(separator)
    pair = f"{_BRACKETED}|{_SPACED_PAIR}" if separator == " " else _BRACKETED
    whole_cell = rf"(?m){_QUOTED}|(?:^|(?<={mark})) *+({pair})(?= *(?:{mark}|$))"
    return re.sub(whole_cell, lambda cell: f'"{cell[1]}"' if cell[1] else cell[0], text)


def _separator_of(sample: str) -> str:
    """The mark that parts the most lines into the same number of cells."""
    if '"' in sample or "(" in sample:
        sample = re.sub(f"{_QUOTED}|{_BRACKETED}", "0", sample)
    lines = [line.strip(" ") for line in sample.split("\n") if not line.startswith(COMMENT)]
    lines = list(filter(str.strip, lines))
    votes = {mark: _agreeing(line.count(mark) + 1 for line in lines) for mark in "\t;|,"}
    best = max(votes, key=votes.__getitem__)
    if not votes[best]:
        return " " if 2 * sum(" " in line for line in lines) >= len(lines) else ","
    unmarked = [line for line in lines if best not in line and is_value(line.split()[-1])]
    if _agreeing(len(line.split()) for line in unmarked) > votes[best]:
        return " "  # the mark is only in titles or notes
    if best != ",":
        return best
    # Between spaces, commas may be those of decimals or pairs.
    counts = Counter(line.count(",") for line in lines if "," in line)
    usual = max(counts, key=lambda count: (counts[count], count))
    rows = [line for line in lines if line.count(",") == usual]
    if not all(map(_parts_at_spaces, rows)):
        return ","
    if all(is_value(cell.strip()) for line in rows for cell in line.split(",")[1:]):
        raise InputError(
            f"commas or spaces may part the cells of {brief(rows[0])}: give separator=',' or "
            "'space' (--separator)"
        )
    return " "


def _agreeing(widths: Iterable[int]) -> int:
    """How many lines have the commonest number of cells, other than one."""
    return max(Counter(width for width in widths if width > 1).values(), default=0)


def _parts_at_spaces(line: str) -> bool:
    """Whether spaces part a line into cells that leave no comma outside a value."""
    words = re.sub(r", +", ",", line).split()
    return len(words) > 1 and all(is_value(word) for word in words if "," in word)
