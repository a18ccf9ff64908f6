"""A table of losses: a row for each round, and a column for each action."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import DTypeLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.formats.arrays import array_file
from hannan.formats.dates import holds_dates, read_dates
from hannan.formats.headers import may_name_rounds, names_rounds
from hannan.formats.margins import MEND_OR_SAY, SAY_WHICH, margins_of, require_no_summary
from hannan.formats.sources import Reading, opened, require_only
from hannan.formats.table import Table, floats_or_none


@dataclass(frozen=True)
class Losses:
    """A (T, N) table of `values`, and the names of its N `actions`. `replay` takes it as it is."""

    values: Floats
    actions: tuple[str, ...]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)


def read_losses(
    source: object,
    *,
    bounds: tuple[float, float] | None = None,
    labels: str | None = None,
    **reading: Unpack[Reading],
) -> Losses:
    """Read losses for `replay` from a table, a frame, or an `.npy` or `.npz` file.

    Args:
        source: A row for each round and a column for each action. A header, and a first column
            that numbers or dates the rounds, are optional.
        bounds: If given, a loss outside them is refused with its place in the file.
        labels: Which have labels: "none", "rows", "columns" or "both".
        reading: `decimal`, `sheet`, `encoding` and `separator`, as for `read_game`.
    """
    values = array_file(source)
    if values is not None:
        require_only(reading, (), "an array")
        if labels is not None or values.ndim != 2:
            raise InputError(f"{source} must hold one (rounds, actions) array, without labels")
        _require_within(values, bounds, lambda i, j: f"{source}: entry {[i, j]}")
        return Losses(values, _numbered(values.shape[1]))
    with opened(source, **reading) as table:
        rounds = [] if labels else [j for j in range(table.width) if _counts_rounds(table, j)]
        if len(rounds) == 1:
            _require_rounds(table, rounds[0])
        if rounds:
            first = max(table.index_levels, 0 if table.header[0] else 1)
            table = table.select([j for j in range(first, table.width) if j not in rounds])
        margins = margins_of(table, "columns" if rounds else labels)
        if margins.left and not labels:
            _require_rounds(table, 0)
        body = margins.body(table)
        values = body.numbers(range(body.width), cure="" if labels else MEND_OR_SAY)
        _require_within(values, bounds, body.place)
    return Losses(values, tuple(body.names) if margins.top else _numbered(body.width))


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"action {j + 1}" for j in range(count))


def _counts_rounds(table: Table, j: int) -> bool:
    name = table.header[j]
    if not name or table.width == 1 or not may_name_rounds(name):
        return False
    values = None if names_rounds(name) else floats_or_none(table.columns[j])
    if values is None or (np.diff(values) == 1).all():
        return True
    raise InputError(f"the column {brief(name)} may count the rounds, or be losses: {SAY_WHICH}")


def _require_rounds(table: Table, j: int) -> None:
    """Refuse labels which show that the rows are not the rounds, one by one and oldest first."""
    cells, name = table.columns[j], brief(table.header[j])
    if len(cells) < 2:
        return
    require_no_summary([cells.text(i) for i in range(len(cells))[-3:]])
    times: np.ndarray | None = None
    if holds_dates(table, j):
        with suppress(InputError):  # labels need not be readable
            times = read_dates(table, j, rising=True).instants
    elif table.header[j]:
        times = floats_or_none(cells)
        if times is not None and (np.diff(times) == 0).any():
            raise InputError(f"{name} repeats a round: give one row for each, or {SAY_WHICH}")
    if times is not None and times[-1] < times[0] and (times[1:] <= times[:-1]).all():
        raise InputError(f"the rounds run backward: sort the rows, oldest first, or {SAY_WHICH}")


def _require_within(
    values: Floats, bounds: tuple[float, float] | None, place: Callable[[int, int], str]
) -> None:
    if bounds is None:
        return
    low, high = inputs.each("bounds", bounds, 2)
    inputs.real("the upper bound", high, above=low)
    if values.size and not low <= values.min() <= values.max() <= high:
        i, j = inputs.first(~((values >= low) & (values <= high)))
        raise InputError(
            f"{place(i, j)} is {values[i, j]}, outside the bounds [{low:g}, {high:g}]: give the "
            "least and greatest loss possible as bounds= (--bounds)"
        )
