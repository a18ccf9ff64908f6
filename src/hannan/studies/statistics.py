"""Statistics of a run that a study asks for: the user's own functions, or built-in ones by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

import hannan as hn
from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError

Statistic = Callable[[hn.Run], object]
Statistics = Mapping[str, Statistic]

_FINAL_ROUNDS = 1000


def _gain_of(run: hn.Run, payoffs: Floats) -> object:
    if not hasattr(run.game, "profit_gain"):
        raise InputError("only logit_bertrand has a profit gain")
    return run.game.profit_gain(payoffs)


def profit_gain(run: hn.Run) -> object:
    return _gain_of(run, run.payoffs)


def final_profit_gain(run: hn.Run) -> object:
    return _gain_of(run, run.resume(_FINAL_ROUNDS, threads=1).since(run).payoffs)


def revenue(run: hn.Run) -> object:
    return run.revenue


BUILT_IN: Statistics = {f.__name__: f for f in (profit_gain, final_profit_gain, revenue)}


def by_player(name: str, statistic: Statistic, run: hn.Run) -> Floats:
    """(runs, K): the statistic's values, where one for a whole run stands for all its players."""
    shape = run.runs, len(run.game.players)
    values = inputs.floats(f"the statistic {name!r}", statistic(run))
    if values.shape == shape[:1] or (values.shape == () and run.runs == 1):
        return np.broadcast_to(values.reshape(-1, 1), shape)
    if values.shape != shape:
        raise InputError(
            f"the statistic {name!r} must give a number for each run, {shape[:1]}, or for each "
            f"run and player, {shape}, but gave the shape {values.shape}"
        )
    return values
