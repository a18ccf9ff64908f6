"""Laying a table's rows over those that are kept, by series and time."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.forecasting.forecasts import Column, Forecasts, label_text
from hannan.forecasting.panels import series_key, text_order


class RowCounts(NamedTuple):
    """How many of a table's rows were of each sort, and how many kept values its blanks erased."""

    new: int = 0
    revised: int = 0
    unchanged: int = 0
    erased: int = 0
    unrevisable: int = 0


def merge(kept: Forecasts, table: Forecasts, long: bool) -> tuple[Forecasts, RowCounts]:
    """Both must have dates, and the same sorts of keys. In a `long` table a row is one expert's."""
    experts = _all_experts(kept, table, long)
    levels = None
    if kept.levels is not None and table.levels is not None:
        levels = np.union1d(kept.levels, table.levels)
    by, series = _all_series(kept, table)
    dates = np.concatenate([kept.dates, table.dates])
    keys = [series, dates]
    if kept.issued and table.issued:
        keys.append(np.concatenate([kept.issued.cells, table.issued.cells]))
    sources, rounds = _distinct(keys)
    old_rounds, new_rounds = rounds[: len(kept.y)], rounds[len(kept.y) :]

    shape = len(sources), 1 if levels is None else len(levels), len(experts)
    require_memory(32.0 * np.prod(shape, dtype=float), "the rows kept")
    x, y = np.full(shape, np.nan), np.full(len(sources), np.nan)
    x[old_rounds] = _laid_out(kept.by_level, kept, levels, experts, np.nan)
    y[old_rounds] = kept.y
    delays = np.zeros(len(sources), np.int64)
    delays[old_rounds] = 0 if kept.delays is None else kept.delays

    given = np.ones((len(table.y), 1, 1), bool) if table.given is None else table.given
    given = _laid_out(given, table, levels, experts if long else None, False)
    before = x[new_rounds]
    # A round that comes with an outcome and no forecast at all only reports that outcome.
    only_outcome = np.isnan(table.by_level).all(axis=(1, 2)) & ~np.isnan(table.y)
    replaced = given & ~only_outcome[:, None, None]
    after = np.where(replaced, _laid_out(table.by_level, table, levels, experts, np.nan), before)
    # A blank outcome erases none that the round's other rows still hold.
    others_remain = (~np.isnan(before) & ~given).any(axis=(1, 2))
    outcomes = np.where(np.isnan(table.y) & others_remain, y[new_rounds], table.y)
    new_delays = 0 if table.delays is None else table.delays

    changed, had_forecast = _differs(before, after), ~np.isnan(before)
    if not long:
        changed = np.any(changed, axis=2, keepdims=True)
        had_forecast = np.any(had_forecast, axis=2, keepdims=True)
    is_new_round = ~np.isin(new_rounds, old_rounds)
    round_changed = _differs(y[new_rounds], outcomes) | (delays[new_rounds] != new_delays)
    new = given & (is_new_round[:, None, None] | (changed & ~had_forecast))
    revised = given & ~new & (changed | round_changed[:, None, None])
    erased = _erased(before, after) + _erased(y[new_rounds], outcomes)

    x[new_rounds], y[new_rounds], delays[new_rounds] = after, outcomes, new_delays
    data = Forecasts(
        x[:, 0] if levels is None else x,
        y,
        experts,
        dates=dates[sources],
        time=(Column(table.time[0].name, dates[sources]),),
        target=table.target,
        levels=levels,
        series=series[sources] if by else None,
        by=by,
        issued=Column(table.issued.name, keys[2][sources]) if table.issued else None,
        delays=None if table.delays is None else delays,
    )
    unchanged = given & ~new & ~revised
    return data, RowCounts(int(new.sum()), int(revised.sum()), int(unchanged.sum()), erased)


def _differs(a: Floats, b: Floats) -> Bools:
    return (a != b) & ~(np.isnan(a) & np.isnan(b))


def _erased(before: Floats, after: Floats) -> int:
    return int(np.count_nonzero(np.isnan(after) & ~np.isnan(before)))


def _all_experts(kept: Forecasts, table: Forecasts, long: bool) -> tuple[object, ...]:
    """In the order that one table of all the rows would give them."""
    known = set(map(str, kept.experts or ()))
    newcomers = [name for name in table.experts or () if str(name) not in known]
    experts = [*(kept.experts or ()), *newcomers]
    if long and newcomers:
        experts = [experts[k] for k in text_order(list(map(str, experts)))]
    return tuple(experts)


def _all_series(kept: Forecasts, table: Forecasts) -> tuple[tuple[Column, ...], Ints]:
    """The `by` columns of all the series, and the series of each kept and each given round."""
    if not table.by:
        return (), np.zeros(len(kept.y) + len(table.y), np.int64)
    columns, ranks = [], []
    for old, new in zip(kept.by, table.by, strict=True):
        cells = [*old.cells, *map(_plain, new.cells)]
        texts = [series_key(label_text(cell)) for cell in cells]
        _require_same_zeros(new.name, set(texts[: len(old.cells)]), set(texts[len(old.cells) :]))
        distinct = list(set(texts))
        rank_of = {distinct[i]: rank for rank, i in enumerate(text_order(distinct))}
        ranks.append(np.array([rank_of[text] for text in texts]))
        columns.append(Column(new.name, cells))
    sources, series = _distinct(ranks)
    own = np.append(kept.series_numbers, len(kept.by[0].cells) + table.series_numbers)
    return tuple(column.at(sources) for column in columns), series[own]


def _require_same_zeros(column: str, kept: set[str], given: set[str]) -> None:
    """Spreadsheets drop the zeros in front of a code, which would start its series afresh."""
    missing = {label.lstrip("0"): label for label in sorted(kept - given) if label.isdigit()}
    for label in sorted(given - kept):
        if label.lstrip("0") in missing:
            raise InputError(
                f"the column {brief(column)} has {brief(label)} where the state has "
                f"{brief(missing[label.lstrip('0')])}: spell it alike, or give both if they differ"
            )


def _plain(cell: object) -> object:
    """A label that can be saved."""
    if isinstance(cell, np.number | np.bool_):
        return cell.item()
    return cell if isinstance(cell, numbers.Integral | float) else label_text(cell)


def _distinct(keys: Sequence[np.ndarray]) -> tuple[Ints, Ints]:
    """The first row with each distinct key, in the keys' order; and each row's place in that."""
    order = np.lexsort(keys[::-1])
    starts = np.zeros(len(order), bool)
    starts[0] = True
    for key in keys:
        ordered = key[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(starts) - 1
    return order[starts], places


def _laid_out(
    values: np.ndarray,
    data: Forecasts,
    levels: Floats | None,
    experts: Sequence[object] | None,
    blank: float | bool,
) -> np.ndarray:
    """(T, L, K) values of the data, with room for all these levels and experts."""
    if levels is not None and data.levels is not None and len(levels) > len(data.levels):
        wider = np.full((len(values), len(levels), values.shape[2]), blank)
        wider[:, np.searchsorted(levels, data.levels)] = values
        values = wider
    if experts is not None and tuple(experts) != data.experts:
        place_of = {str(name): k for k, name in enumerate(experts)}
        wider = np.full((*values.shape[:2], len(experts)), blank)
        wider[:, :, [place_of[str(name)] for name in data.experts or ()]] = values
        values = wider
    return values
