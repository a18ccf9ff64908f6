"""What the current format holds for an aggregator, and for a daily job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

import numpy as np

import hannan as hn
from hannan.base.errors import InputError
from hannan.forecasting.aggregator import Parts
from hannan.forecasting.forecasts import Column, Forecasts
from hannan.forecasting.job_parts import JobParts
from hannan.forecasting.job_settings import JobSettings
from hannan.saving.archive import Saved
from hannan.saving.models import OwnCode, describe_learner, rebuild_learner


def _describe_settings(settings: Mapping[str, object]) -> Saved:
    """The default rule is an empty list, and a user's own loss is None."""
    described: Saved = dict(settings)
    described["rule"] = [describe_learner(rule) for rule in described["rule"] or ()]
    described["loss"] = settings["loss"] if isinstance(settings["loss"], str) else None
    return described


def _rebuild_settings(saved: Saved, own: OwnCode) -> Saved:
    loss = saved["loss"] or own.loss
    if loss is None:
        raise InputError("it uses your own loss, which no file holds: give load(path, loss=)")
    rules = tuple(rebuild_learner(rule, own) for rule in saved["rule"])
    return saved | {"rule": rules or None, "loss": loss}


def describe_aggregator(live: hn.Aggregator) -> Saved:
    parts = live.__getstate__()
    return {**parts, "settings": _describe_settings(parts["settings"])}


def rebuild_aggregator(saved: Saved, own: OwnCode) -> hn.Aggregator:
    live = hn.Aggregator.__new__(hn.Aggregator)
    live.__setstate__(cast(Parts, saved | {"settings": _rebuild_settings(saved["settings"], own)}))
    return live


def describe_job(job: hn.DailyJob) -> Saved:
    parts = job.__getstate__()
    settings, kept, earlier = parts["settings"], parts["kept"], parts["earlier"]
    return {
        "settings": _describe_settings(settings._asdict()) if settings else {},
        "prior": parts["prior"],
        "kept": _describe_rounds(kept) if kept else None,
        "earlier": describe_aggregator(earlier) if earlier else None,
    }


def rebuild_job(saved: Saved, own: OwnCode) -> hn.DailyJob:
    settings, kept, earlier = saved["settings"], saved["kept"], saved["earlier"]
    parts = JobParts(
        settings=JobSettings(**_rebuild_settings(settings, own)) if settings else None,
        prior=saved["prior"],
        kept=_rebuild_rounds(kept) if kept else None,
        earlier=rebuild_aggregator(earlier, own) if earlier else None,
    )
    if parts["kept"] and not set(map(str, parts["kept"].experts or ())) <= parts["prior"].keys():
        raise ValueError("an expert has no prior weight")
    job = hn.DailyJob()
    job.__setstate__(parts)
    return job


def _describe_times(column: Column) -> Saved:
    """Dates are whole microseconds, and round numbers are floats."""
    dated = column.cells.dtype.kind == "M"
    return {"name": column.name, "times": column.cells.astype(np.int64 if dated else float)}


def _rebuild_times(saved: Saved) -> Column:
    times = saved["times"]
    return Column(saved["name"], times.astype("M8[us]") if times.dtype.kind == "i" else times)


def _describe_rounds(data: Forecasts) -> Saved:
    return {
        "forecasts": data.x,
        "outcomes": data.y,
        "experts": data.experts,
        "target": data.target,
        "levels": data.levels,
        "series": data.series,
        "by": [(column.name, list(column.cells)) for column in data.by],
        "time": _describe_times(data.time[0]),
        "issued": _describe_times(data.issued) if data.issued else None,
        "delays": data.delays,
    }


def _rebuild_rounds(saved: Saved) -> Forecasts:
    time = _rebuild_times(saved["time"])
    data = Forecasts(
        saved["forecasts"],
        saved["outcomes"],
        saved["experts"],
        dates=time.cells,
        time=(time,),
        target=saved["target"],
        levels=saved["levels"],
        series=saved["series"],
        by=tuple(Column(name, np.array(cells, object)) for name, cells in saved["by"]),
        issued=_rebuild_times(saved["issued"]) if saved["issued"] else None,
        delays=saved["delays"],
    )
    _require_fitting(data)
    return data


def _require_fitting(data: Forecasts) -> None:
    """Compiled code trusts these shapes and numbers."""
    rounds, levels = len(data.y), 1 if data.levels is None else len(data.levels)
    by_round = [data.y, data.dates, data.series, data.delays, data.issued and data.issued.cells]
    steps = np.diff(data.series_numbers, prepend=0)
    fits = (
        data.by_level.shape == (rounds, levels, len(data.experts or ()))
        and all(array is None or np.shape(array) == (rounds,) for array in by_round)
        and np.isin(steps, (0, 1)).all()
        and (data.delays is None or data.delays.min() >= 0)
    )
    if not fits:
        raise ValueError("the rounds' arrays do not fit each other")
