"""What a daily job holds, and how a table is taken into it."""

from __future__ import annotations

import copy
from typing import TypedDict, cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import counted
from hannan.forecasting.aggregator import Aggregator
from hannan.forecasting.arrays import is_by_name
from hannan.forecasting.data import fit_for
from hannan.forecasting.forecasts import Forecasts
from hannan.forecasting.job_settings import JobSettings
from hannan.forecasting.losses import Loss
from hannan.forecasting.merging import RowCounts, merge
from hannan.forecasting.rules import PriorLike, as_prior


class JobParts(TypedDict):
    """All that a daily job holds.

    Attributes:
        settings: None until the first table.
        prior: Each expert's prior weight, by her name as text.
        kept: The rounds.
        earlier: An aggregator that counted the rounds before those.
    """

    settings: JobSettings | None
    prior: dict[str, float]
    kept: Forecasts | None
    earlier: Aggregator | None


def take(parts: JobParts, settings: JobSettings, table: Forecasts, prior: PriorLike) -> RowCounts:
    """Put a table into the parts, but for the rows that an earlier aggregator has counted."""
    place, dates = table.place, table.dates
    if dates is None or place is None:
        raise InputError(
            "a state keeps its rows by time, so each needs a date or its round's number: add a "
            "column 'date' or 'round', or name yours with time= (--time)"
        )
    table = _named_as_before(table, parts["prior"], bool(settings.long))
    table = fit_for(table, Loss(settings.loss, settings.quantile, table.levels))
    parts["prior"] = _all_priors(parts["prior"], table, prior)
    start = 0
    if parts["earlier"] is not None:
        parts["earlier"] = earlier = _prepared(parts["earlier"], table, dates, parts["prior"])
        start = int(np.count_nonzero(dates.astype(float) <= earlier.source.through))
    repeats = np.flatnonzero(dates[start + 1 :] == dates[start:-1])
    if len(repeats) and table.given is None:
        t = start + int(repeats[0]) + 1
        raise InputError(
            f"{place(t)}: a duplicate of the time {table.round_name(t)}, by which a state keeps "
            "its rows: add a column of hours, or tell the series apart with by= (--by)"
        )
    if start == len(dates):
        return RowCounts(unrevisable=start)
    kept = parts["kept"] or _no_rounds(table)
    _require_same_clock(kept.dates is not None and kept.dates.dtype.kind == "M", dates)
    parts["kept"], counts = merge(kept, table.since(start), bool(settings.long))
    return counts._replace(unrevisable=start)


def _no_rounds(table: Forecasts) -> Forecasts:
    nothing = np.empty(0, np.int64)
    return table.since(len(table.y))._replace(by=tuple(column.at(nothing) for column in table.by))


def _require_same_clock(calendar: bool, dates: np.ndarray) -> None:
    if calendar != (dates.dtype.kind == "M"):
        own, other = ("dates", "numbers") if calendar else ("numbers", "dates")
        raise InputError(f"the state's rounds have {own}, but these have {other}: give {own}")


def _named_as_before(table: Forecasts, known: dict[str, float], long: bool) -> Forecasts:
    """A column is a known expert's whatever its case. A table of strangers is another job's."""
    if long or not known or not table.experts:
        return table
    own = set(map(str, table.experts or ()))
    by_case = {name.lower(): name for name in known if name not in own}
    experts = tuple(
        name if str(name) in known else by_case.pop(str(name).lower(), name)
        for name in table.experts or ()
    )
    if not known.keys() & set(map(str, experts)):
        raise InputError("the state knows none of these experts: choose another file")
    return table._replace(experts=experts)


def _all_priors(known: dict[str, float], table: Forecasts, prior: PriorLike) -> dict[str, float]:
    """A new expert may be given a prior weight, and a known one may only be given hers again."""
    own = list(map(str, table.experts or ()))
    priors = known | {name: 1.0 for name in own if name not in known}
    if prior is None:
        return priors
    names = list(priors) if is_by_name(prior) else own
    given = dict(zip(names, as_prior(prior, names).tolist(), strict=True))
    if is_by_name(prior):
        mentioned = set(map(str, dict(cast(dict[object, float], prior))))
        given = {name: weight for name, weight in given.items() if name in mentioned}
    if any(known.get(name, weight) != weight for name, weight in given.items()):
        raise InputError("the state was made with another prior: repeat that, or start a new state")
    return priors | given


def _prepared(
    earlier: Aggregator, table: Forecasts, dates: np.ndarray, priors: dict[str, float]
) -> Aggregator:
    """A copy that knows all the experts, and where its rounds ended."""
    earlier = copy.copy(earlier)
    for name in list(priors)[len(earlier.experts) :]:
        earlier.add(name, priors[name])
    if earlier.source.through is None:
        through = _end_of_undated(earlier, table, dates.astype(float))
        earlier.source = earlier.source._replace(through=through, calendar=dates.dtype.kind == "M")
    _require_same_clock(earlier.source.calendar, dates)
    return earlier


def _end_of_undated(earlier: Aggregator, table: Forecasts, times: Floats) -> float:
    """The table must be the whole history, or else lack the last round that was counted."""
    last = earlier.last_forecasts
    if last is None:
        return -np.inf
    names = list(map(str, earlier.experts))
    last = last[[names.index(str(name)) for name in table.experts or ()]]
    present = ~np.isnan(last)
    is_last = (table.x[:, present] == last[present]).all(axis=1) & present.any()
    if len(times) >= earlier.rounds and is_last[earlier.rounds - 1]:
        return float(times[earlier.rounds - 1])
    if is_last.any():
        raise InputError(
            f"the state's {counted(earlier.rounds, 'round')} have no dates, and the row for "
            f"{table.round_name(int(is_last.argmax()))} may be the last of them: this once, give "
            "the whole history, or only the rows after that one"
        )
    return float(np.nextafter(times[0], -np.inf))
