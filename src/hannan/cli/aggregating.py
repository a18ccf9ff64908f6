"""The arguments of `hannan aggregate`, as the library takes them."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import hannan as hn
from hannan.base.errors import InputError, brief
from hannan.cli.reading import reading_of


def forecasts_of(options: Namespace, dates: str | None) -> hn.Forecasts:
    roles = {"time": options.time, "experts": options.expert, "ignore": options.ignore}
    return hn.read_forecasts(
        options.forecasts, options.target, dates=dates, **roles, **reading_of(options)
    )


def settings_of(options: Namespace) -> dict[str, Any]:
    """Those of an aggregator's settings that the user gave."""
    names = "rule", "loss", "quantile", "delay", "block", "gradient"
    given = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    if given.get("rule") == "default":
        given["rule"] = None
    return given


def priors_of(options: Namespace, experts: Sequence[object]) -> dict[object, float]:
    refusal = InputError(f"--prior takes NAME=WEIGHT, with a name from {brief(experts)}")
    priors: dict[object, float] = {}
    for item in options.prior:
        name, _, weight = item.rpartition("=")
        if name not in experts:
            raise refusal
        try:
            priors[name] = float(Fraction(weight))
        except (ValueError, ArithmeticError):
            raise refusal from None
    return priors
