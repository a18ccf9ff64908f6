"""The work of `hannan aggregate`, apart from its options so that `--help` starts quickly."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

import hannan as hn
from hannan.base.errors import InputError, brief
from hannan.base.paths import about, as_path
from hannan.base.reports import counted
from hannan.cli.outcome import Message, Outcome, write_table
from hannan.forecasting.daily import carry_on
from hannan.forecasting.data import Forecasts, checked, require_order
from hannan.forecasting.fit import when
from hannan.forecasting.rules import as_rules
from hannan.formats.forecasts import ForecastTable, read_forecasts
from hannan.formats.numbers import number
from hannan.formats.sheet import read_sheet


def _saved(state: str | None) -> hn.Aggregator | None:
    if not (state and as_path(state).exists()):
        return None
    if not isinstance(live := hn.load(state), hn.Aggregator):
        raise InputError(f"{state} holds no aggregator: choose another file")
    return live


def _aggregator(
    options: Namespace, experts: tuple[str, ...], live: hn.Aggregator | None
) -> hn.Aggregator:
    names = "rule", "loss", "quantile", "delay", "block", "gradient"
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    if "rule" in given:
        given["rule"] = as_rules(None if given["rule"] == "default" else given["rule"])
    priors = {name: number(x) for name, _, x in (item.rpartition("=") for item in options.prior)}
    if None in priors.values() or priors.keys() - set(experts):
        raise InputError(f"--prior takes NAME=WEIGHT, with a name from {brief(experts)}")
    if live is None:
        return hn.Aggregator(experts, prior=dict.fromkeys(experts, 1.0) | priors, **given)  # type: ignore[arg-type]
    if not set(map(str, live.experts)) & set(experts):
        raise InputError(f"{options.state} knows none of these experts: choose another file")
    if (target := live._ledger.target) not in (None, options.target.lower()):
        raise InputError(f"{options.state} forecasts {target}: choose another file")
    weights = dict(zip(live.experts, live.settings["prior"], strict=True))
    changed = [name for name, value in given.items() if live.settings[name] != value]
    for name in changed + ["prior" for x in priors if weights.get(x, priors[x]) != priors[x]]:
        raise InputError(
            f"{options.state} was made with another {name}: repeat it, or start a new state"
        )
    known = {str(name).lower() for name in live.experts}
    for name in experts:
        if name.lower() not in known:
            live.add(name, priors.get(name) or 1.0)
            known.add(name.lower())
    return live


def _spelled(names: list[str], live: hn.Aggregator) -> tuple[str, ...]:
    """Columns' names as the state has them, whatever their case."""
    known = set(map(str, live.experts))
    by_case = {str(name).lower(): str(name) for name in reversed(live.experts)}
    return tuple(name if name in known else by_case[name.lower()] for name in names)


def _data(table: ForecastTable, live: hn.Aggregator) -> Forecasts:
    sheet, loss = table.sheet, live._state.method.loss
    values = sheet.numbers(1, [*table.experts, table.target], holes=True)
    x = checked(values[:, :-1], loss, lambda i, j: sheet.place(i + 1, table.experts[j]))
    y = checked(values[:, -1], loss, lambda i: sheet.place(i + 1, table.target))
    if table.dates is not None:
        require_order(table.dates, lambda i: sheet.place(i + 1, table.when))
    experts = _spelled([table.names[j] for j in table.experts], live)
    return Forecasts(x, y, experts, table.dates, dates=table.dates)


def _write(path: str, table: ForecastTable, fit: hn.Fit, start: int) -> None:
    header = [table.names[table.target], "prediction", *(f"weight_{x}" for x in fit.experts)]
    rows: Any = (row.tolist() for row in np.c_[fit._data.y, fit.predictions, fit.weights])
    if table.when is not None:
        labels = table.sheet.column(table.when, 1 + start)
        if table.dates is not None and table.dates.dtype.kind == "M":
            labels = np.datetime_as_string(table.dates[start:], "auto").tolist()
        header.insert(0, table.names[table.when] or "row")
        rows = ([label, *row] for label, row in zip(labels, rows, strict=True))
    write_table(path, header, rows)


def run(options: Namespace) -> Outcome:
    saved = _saved(options.state)
    orders = options.dates, saved._ledger.order if saved else None
    with about(options.forecasts) as path:
        sheet = read_sheet(path, options.sheet, options.decimal)
        table = read_forecasts(sheet, options.target, options.expert, options.ignore, *orders)
    live = _aggregator(options, tuple(table.names[j] for j in table.experts), saved)
    with about(options.forecasts):
        live, fit, start = carry_on(live, _data(table, live))
    through = f", through {when(live._ledger.through)}" if live._ledger.dates else ""
    note = f"The state has counted {counted(live.rounds, 'round')}{through}."
    if fit is None:
        if options.output:  # an old forecast must not pass for a new one
            write_table(options.output, ["prediction"], [])
        facts = {"experts": live.experts, "predictions": [], "weights": []}
        return Outcome(Message([f"Nothing in the file is new. {note}"], facts))
    if options.output:
        _write(options.output, table, fit, start)
    if options.plot:
        fit.plot(options.plot)
    if not options.state:
        return Outcome(fit)
    live._ledger.target, live._ledger.order = options.target.lower(), table.order
    shown = Message([fit, note], fit.to_dict())
    return Outcome(shown, commit=lambda: live.save(options.state))
