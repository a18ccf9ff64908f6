"""`hannan aggregate --state`, apart from its options so that `--help` starts quickly."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

import numpy as np

import hannan as hn
from hannan.base.errors import InputError
from hannan.base.paths import about, as_path
from hannan.base.reports import counted
from hannan.cli.aggregating import forecasts_of, priors_of, settings_of
from hannan.cli.outcome import Message, Outcome, write_history
from hannan.forecasting.daily import carry_on
from hannan.forecasting.data import fit_for
from hannan.forecasting.fit import when
from hannan.forecasting.rules import as_rules


def run(options: Namespace) -> Outcome:
    live = _saved(options.state)
    order = options.dates or (live._ledger.order if live else None)
    data = forecasts_of(options, order)
    experts = list(map(str, data.experts or ()))
    priors = priors_of(options, experts)
    if live is None:
        prior = dict.fromkeys(experts, 1.0) | priors
        live = hn.Aggregator(experts, prior=prior, **settings_of(options))  # type: ignore[arg-type]
    else:
        _require_same_job(live, options, experts, priors)
    data = data._replace(experts=_admitted(live, experts, priors))
    data = fit_for(data, live._state.method.loss)
    with about(options.forecasts):
        live, fit, _ = carry_on(live, data)
    through = f", through {when(live._ledger.through)}" if live._ledger.dates else ""
    note = f"The state has counted {counted(live.rounds, 'round')}{through}."
    if fit is None:
        if options.output:  # an old forecast must not pass for a new one
            hn.write_table(np.empty((0, 1)), options.output, columns=["prediction"])
        facts = {"experts": live.experts, "predictions": [], "weights": []}
        return Outcome(Message([f"Nothing in the file is new. {note}"], facts))
    write_history(fit, options)
    live._ledger.target = options.target.lower()
    live._ledger.order = order or data.order
    return Outcome(Message([fit, note], fit.to_dict()), commit=lambda: live.save(options.state))


def _saved(state: str) -> hn.Aggregator | None:
    if not as_path(state).exists():
        return None
    live = hn.load(state)
    if not isinstance(live, hn.Aggregator):
        raise InputError(f"{state} holds no aggregator: choose another file")
    return live


def _require_same_job(
    live: hn.Aggregator, options: Namespace, experts: Sequence[str], priors: dict[object, float]
) -> None:
    if not set(map(str, live.experts)) & set(experts):
        raise InputError(f"{options.state} knows none of these experts: choose another file")
    target = live._ledger.target
    if target not in (None, options.target.lower()):
        raise InputError(f"{options.state} forecasts {target}: choose another file")
    given = settings_of(options)
    if "rule" in given:
        given["rule"] = as_rules(given["rule"])
    changed = [name for name, value in given.items() if live.settings[name] != value]
    weights = dict(zip(live.experts, live.settings["prior"], strict=True))
    if any(weights.get(name, weight) != weight for name, weight in priors.items()):
        changed.append("prior")
    if changed:
        raise InputError(
            f"{options.state} was made with another {changed[0]}: repeat it, or start a new state"
        )


def _admitted(
    live: hn.Aggregator, experts: Sequence[str], priors: dict[object, float]
) -> tuple[str, ...]:
    """Add the new experts, and give all names as the state has them, whatever their case."""
    known = set(map(str, live.experts))
    by_case = {str(name).lower(): str(name) for name in reversed(live.experts)}
    for name in experts:
        if name.lower() not in by_case:
            live.add(name, priors.get(name, 1.0))
            by_case[name.lower()] = name
    return tuple(name if name in known else by_case[name.lower()] for name in experts)
