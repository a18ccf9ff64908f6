"""A job that is run again and again on a file, and counts each round once.

The file may hold the whole history, a recent window of it, or only the new rows. Its rows are
compared with those in the ledger, and where that leaves a doubt, the file is refused.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError
from hannan.forecasting.aggregator import Aggregator
from hannan.forecasting.data import Forecasts
from hannan.forecasting.fit import Fit, when
from hannan.forecasting.ledger import DATES, Ledger

_START_OVER = "give the whole history, or delete the state"


class _Overlap(NamedTuple):
    """How many of a file's first rows were counted, and whether they are all that were."""

    rows: int
    whole: bool = False


def _alike(a: Floats, b: Floats) -> Bools:
    """Whether rounds have the same forecasts, from the experts in both."""
    a, b = a[..., :-1], b[..., :-1]
    nobody = np.isnan(a).all(axis=-1) & np.isnan(b).all(axis=-1)
    return ((a == b).any(axis=-1) | nobody) & ~(np.abs(a - b) > 0).any(axis=-1)


def _same(a: Floats, b: Floats) -> Bools:
    return _alike(a, b) & ~(np.abs(a[..., -1] - b[..., -1]) > 0)


def _endings(rows: Floats, latest: Floats) -> list[int]:
    """Each count of first rows that ends as the counted rounds do."""
    ends = (np.flatnonzero(_same(rows, latest[-1])) + 1).tolist()
    return [n for n in ends if _same(rows[max(0, n - len(latest)) : n], latest[-n:]).all()]


def _tracking(rows: Floats, kept: Floats) -> Bools:
    """Which columns vary, and are those of the kept rounds up to rounding."""
    found = []
    for a, b in zip(rows[1:].T, kept[1:].T, strict=True):
        both = ~np.isnan(a + b)
        a, b = a[both], b[both]
        varied = len(np.unique(b)) > (2 if len(b) < 16 else 1)
        found.append(varied and np.abs(a - b).max() <= 0.02 * b.std())
    return np.array(found)


def _is_history(rows: Floats, kept: Floats) -> bool:
    """Whether rows are the kept rounds, though their forecasts or their outcomes were revised."""
    same, alike = _same(rows, kept), _alike(rows, kept)
    mostly = same.mean() > 0.5 or (same[0] and alike.mean() > 0.5)
    steady = _alike(kept, kept[0]).all()  # then any rows are alike
    return bool(same.all() or (mostly and not steady) or _tracking(rows, kept)[-1])


def _restarts(ledger: Ledger, rows: Floats, numbers: Floats, kept: Floats) -> bool:
    """Whether a file numbers its own rows from the top, rather than the rounds."""
    if numbers[0] > min(1, ledger.dates[-1] if ledger.dates else 1):
        return False
    if ledger.first is None or numbers[-1] < ledger.dates[-1]:
        return True
    places = np.searchsorted(numbers, [ledger.first, *list(ledger.dates)[1 - len(kept) :]])
    return not _is_history(rows[places], kept)


def _unsure(cure: str) -> InputError:
    return InputError(
        f"the state cannot tell which of these rows it has counted: {cure}, {_START_OVER}"
    )


def _by_date(live: Aggregator, rows: Floats, index: np.ndarray, kept: Floats) -> _Overlap:
    dates, first, known = index.astype(float), live._ledger.first, np.array(live._ledger.dates)
    before, through = (int(np.searchsorted(dates, known[-1], side)) for side in ("left", "right"))
    shared = int(np.count_nonzero(known == known[-1]))  # rounds that were counted on the last date
    repeats = not (np.diff(known).all() and np.diff(dates).all())
    if first is not None and dates[0] <= first and through - before >= shared:
        complete = first < known[-1] and (not repeats or before >= live.rounds - shared)
        if (complete or dates[0] < first or _alike(rows[0], kept[0])) and 2 * through > live.rounds:
            return _Overlap(before + shared, whole=True)
    older = dates[:before]
    missed = ~np.isin(older, known) & ((older > known[0]) | (first is not None and older < first))
    if missed.any():
        raise InputError(
            f"the row for {when(index[missed.argmax()])} was never counted, but the state is "
            f"already at {when(live._ledger.through)}: {_START_OVER}"
        )
    if before == through or (before and shared < DATES):
        return _Overlap(min(through, before + shared))
    # The file opens on the last date, whose rounds may have been given before, or be more.
    if ends := [n for n in _endings(rows[:through], kept[1:]) if n - before <= shared]:
        return _Overlap(ends[-1])
    alike, same = (
        np.any([compare(rows[:through], row) for row in kept[1:][-shared:]], axis=0)
        for compare in (_alike, _same)
    )
    if same.all() or (alike.all() and not repeats):
        return _Overlap(through)
    if before or alike.any() or not repeats:
        raise _unsure(f"those for {when(index[through - 1])} may be revised or new. Add their hour")
    return _Overlap(0)


def _by_content(live: Aggregator, rows: Floats, indexed: bool, kept: Floats) -> _Overlap:
    places = np.r_[0, live.rounds - len(kept) + 1 : live.rounds]
    long = len(rows) >= live.rounds
    if long and _is_history(rows[places], kept):
        return _Overlap(live.rounds, whole=True)
    ends = _endings(rows, kept[1:])
    if live._ledger.read in ends:
        return _Overlap(live._ledger.read)
    if indexed and len(ends) == 1:
        return _Overlap(ends[0])
    echoes = _alike(rows, kept[-1]).any() or _same(rows[0], kept).any() or _alike(rows[0], kept[0])
    if echoes or (long and _tracking(rows[places], kept).any()):
        raise _unsure("give each its date or its number in the whole history")
    return _Overlap(0)


def _overlap(live: Aggregator, data: Forecasts) -> tuple[_Overlap, np.ndarray | None]:
    """Also the file's dates, unless they only number its own rows."""
    ledger, dates = live._ledger, data.dates
    if not live.rounds:
        return _Overlap(0, whole=True), dates
    rows, kept = np.c_[data.x, data.y], ledger.table(data.x.shape[1])
    calendar = dates is not None and dates.dtype.kind == "M"
    restarts = dates is not None and not calendar and _restarts(ledger, rows, dates, kept)
    if dates is not None and not restarts and ledger.dates and calendar == ledger.calendar:
        found = _by_date(live, rows, dates, kept)
    else:
        found = _by_content(live, rows, dates is not None, kept)
    pending = int(np.isnan(kept[:0:-1, -1]).cumprod().sum())
    if found.whole and data.outcomes_end < found.rows - pending:
        raise InputError(
            "the state has counted outcomes that are missing from the end of this history: "
            "fill them in, or delete the state"
        )
    return found, None if restarts and not found.whole else dates


def carry_on(live: Aggregator, data: Forecasts) -> tuple[Aggregator, Fit | None, int]:
    """The state after the rows up to the last outcome; a fit; and the row at which that starts."""
    data = live._aligned(data)
    (start, whole), dates = _overlap(live, data)
    if whole:  # it is played again, so that revisions count as they would in a batch
        live, start = Aggregator(live.experts, **live.settings), 0
    if start == len(data.x):
        return live, None, start
    end = max(start, data.outcomes_end)
    new = slice(start, end)
    counted = live._state.advance(data.x[new], data.y[new])
    ahead = live._state.advance(data.x[end:], data.y[end:], keep=False)
    if end > start:
        live._ledger.note(data.x[new], data.y[new], None if dates is None else dates[new])
        live._ledger.read = end
    made = map(np.concatenate, zip(counted, ahead, strict=True))
    return live, Fit(data.since(start), live._state.method, *made), start
