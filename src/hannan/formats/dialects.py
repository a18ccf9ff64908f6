"""From delimited text to cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from hannan.base.errors import InputError
from hannan.formats.numbers import is_value

SPACE = " "
_MARKS = "\t;,|"
_WHOLLY_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SPACED = re.compile(rf"{_WHOLLY_QUOTED.pattern}(?!\S)|(?:\([^()]{{0,99}}\)|,\s*+|\S)++")
_QUOTED = re.compile(r'(?:^|(?<=[\s;,|]))"(?:[^"]|"")*+("?)')


def records(text: str) -> list[str]:
    """One entry for each line. A row that spans lines leaves its earlier entries empty."""
    lines = text.split("\n")
    if '"' not in text:
        return lines
    line, position = 0, 0
    for cell in _QUOTED.finditer(text) if any(x.count('"') % 2 for x in lines) else ():
        first = line + text.count("\n", position, cell.start())
        line, position = first + cell[0].count("\n"), cell.end()
        if not cell[1]:
            raise InputError(f"line {first + 1}: a quote opens and never closes")
        if line > first:
            lines[first : line + 1] = [""] * (line - first) + ["\n".join(lines[first : line + 1])]
    return lines


def is_plain(record: str, delimiter: str) -> bool:
    """Whether every delimiter parts two cells."""
    return not ('"' in record or "(" in record or (delimiter == SPACE and "," in record))


def split(record: str, delimiter: str) -> list[str]:
    if is_plain(record, delimiter):
        cells = record.split(None if delimiter == SPACE else delimiter)
    elif delimiter == SPACE:
        words = _SPACED.findall(record)
        cells = [x[1:-1].replace('""', '"') if x[0] == '"' == x[-1] else x for x in words]
    else:
        try:
            cells = next(csv.reader([record], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return [record]
        cells = list(_rejoined(cells, delimiter)) if "(" in record else cells
    return [cell.strip() for cell in cells]


def _rejoined(cells: Iterable[str], delimiter: str) -> Iterator[str]:
    """A pair in brackets is one cell, even without quotes."""
    held = None
    for cell in cells:
        if held is not None:
            whole = f"{held}{delimiter} {cell}".strip()
            if whole[-1] == ")" and is_value(whole):
                held = None
                yield whole
                continue
            yield held
        held = cell if cell.lstrip().startswith("(") and ")" not in cell else None
        if held is None:
            yield cell
    if held is not None:
        yield held


def delimiter_of(sample: list[str]) -> str:
    """The mark that parts most rows alike and leaves the most text in numbers and pairs."""
    tables = {mark: [split(record, mark) for record in sample] for mark in _MARKS + SPACE}

    def parts_rows(mark: str) -> bool:
        return 2 * sum(len(row) > 1 for row in tables[mark]) >= len(sample)

    def merit(mark: str) -> tuple[int, int]:
        values = (cell for row in tables[mark] for cell in row if is_value(cell))
        return sum(map(len, values)), max(Counter(map(len, tables[mark])).values())

    if (best := max(filter(parts_rows, _MARKS), key=merit, default=None)) is None:
        return SPACE if parts_rows(SPACE) else ","
    # Spaces are common inside labels, so they part cells only if that explains every other mark.
    words = (word for record in sample for word in _SPACED.findall(record) if best in word)
    explained = all(_WHOLLY_QUOTED.fullmatch(x) or (best == "," and is_value(x)) for x in words)
    return SPACE if best != "\t" and parts_rows(SPACE) and explained else best
