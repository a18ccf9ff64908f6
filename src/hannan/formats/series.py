"""Tables with a row for each round: losses, logs of play, and forecasts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice, floats
from hannan.formats.sheet import Sheet, label_of, read_sheet

_INDEX = re.compile(r"|unnamed: 0|#|t|id|row|index|round|step|period|time|hour|day|week|month|year")
_DATE = re.compile(r"ds|timestamp|(\w+[ _])?date([ _]?time)?")
_CYCLES = {"hour": 24, "day": 366, "week": 53, "month": 12}
_TIMELY = re.compile(r"week|year|month|day|date|time|round|period|index|hour", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")


def is_index_name(name: str) -> bool:
    return bool(_INDEX.fullmatch(name.lower()) or _DATE.fullmatch(name.lower()))


def is_timely(name: str) -> bool:
    """Whether a column's name has to do with time."""
    return bool(_TIMELY.search(name))


def named_after(names: Sequence[str], headers: Sequence[str]) -> list[int] | None:
    """For each name, the one header that is that name, or else has the words that set it apart."""
    lower = [header.lower() for header in headers]
    if all(lower.count(name.lower()) == 1 for name in names):
        found = [[lower.index(name.lower())] for name in names]
    else:
        own, given = ([set(_WORD.findall(x.lower())) for x in texts] for texts in (names, headers))
        keys = [words - set.intersection(*own) for words in own]
        found = [[j for j, words in enumerate(given) if key and key <= words] for key in keys]
    places = [js[0] for js in found if len(js) == 1]
    return places if len(set(places)) == len(names) else None


def counts_rounds(name: str, values: Floats) -> bool:
    """Whether a column of numbers is an index, rather than an expert's forecasts."""
    name, known = name.lower(), values[~np.isnan(values)]
    whole, steps = bool((known == known.round()).all()), np.diff(known)
    rising = len(known) > 2 and bool((steps > 0).all())
    plausible = (steps >= 0).all() or known.max() <= _CYCLES.get(name, np.inf)
    if not is_index_name(name):
        doubtful = whole and rising and is_timely(name)
    elif _DATE.fullmatch(name) or (whole and plausible):
        return True
    else:
        doubtful = whole or rising
    if doubtful:
        raise InputError(
            f"the column {brief(name)} may count the rounds, or be an expert: drop it, or say "
            "which (--ignore, --expert)"
        )
    return False


def with_hours(dates: Any, hours: Floats) -> Any:
    """Dates in microseconds with their times of day, unless they have their own."""
    if not (((hours >= 0) & (hours <= 24)).all() and (dates == dates.astype("M8[D]")).all()):
        return dates
    return dates + (hours * 3.6e9).round().astype("m8[us]")


def require_forward(name: str, counts: Floats) -> None:
    """Weeks and hours start over now and then, but they do not mostly fall."""
    steps = np.diff(counts)
    if is_timely(name) and (steps < 0).sum() > max(1, 2 * (steps > 0).sum()):
        raise InputError(f"the column {brief(name)} runs backward: sort the rows, oldest first")


def column_named(sheet: Sheet, name: str, what: str) -> int:
    """The column with this header, in any case."""
    header = list(map(label_of, sheet.row(0)))
    found = [j for j, cell in enumerate(header) if cell == name] or [
        j for j, cell in enumerate(header) if cell.lower() == name.strip().lower()
    ]
    if len(found) > 1:
        raise sheet.error(0, found[1], f"two columns are named {brief(name)}")
    return found[0] if found else header.index(choice(what, name, header))


class Numbers(NamedTuple):
    values: Floats
    columns: Sequence[str]
    place: Callable[..., str]


def read_numbers(path: Path, labels: str | None = None, **options: Any) -> Numbers:
    """A table of numbers, without its header or a first column that names the rows."""
    from hannan.formats.arrays import read_arrays
    from hannan.formats.matrices import margins

    if path.suffix.lower() in (".npy", ".npz"):
        if len(arrays := list(read_arrays(path).values())) != 1:
            raise InputError(f"it must hold one array, not {len(arrays)}")
        values = floats("the array", arrays[0])
        columns = [f"action {j + 1}" for j in range(values.shape[-1] if values.ndim else 0)]
        return Numbers(values, columns, lambda *at: f"entry {list(at)}")
    sheet = read_sheet(path, **options)
    corner = sheet.row(0)[0]
    if labels is None and corner and is_index_name(corner) and sheet.width > 1:
        labels = "both"
    top, left = margins(sheet, labels)
    values = sheet.numbers(top, range(left, sheet.width))
    numbered = [f"action {j + 1}" for j in range(values.shape[1])]
    columns = list(map(label_of, sheet.row(0)[left:])) if top else numbered
    return Numbers(values, columns, lambda i, j: sheet.place(top + i, left + j))
