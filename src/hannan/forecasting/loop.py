"""The compiled loop, which goes through a schedule: it forecasts rounds, and learns from them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numba

from hannan.base.arrays import Floats, Ints
from hannan.forecasting.default_rule import forecast_by_default, learn_by_default, share
from hannan.forecasting.memory import Cell, Memory, Rounds, Scratch, scratch_in
from hannan.forecasting.mixing import blend, follow, mark_present, mixture_of, teach
from hannan.forecasting.schedule import ACTION, FORECAST, LEARN, PERIOD, ROUND, WAIT
from hannan.numerics.compiler import compiled, inline, require_jit
from hannan.numerics.lanes import load, packs
from hannan.numerics.memory import WIDTH, part, row_of
from hannan.numerics.packs import larger, max_of, min_of, smaller, spread
from hannan.numerics.vectors import copy, fill

Loop = Callable[[Memory, Rounds, Ints, int, int], bool]


@inline
def _take_forecasts(scratch: Scratch, given: Floats) -> None:
    fill(part(scratch.forecasts, len(scratch.forecasts) - WIDTH, WIDTH), math.nan)
    copy(part(scratch.forecasts, 0, len(given)), given)


@inline
def _extremes(x: Floats) -> tuple[float, float]:
    low, high = spread(math.inf), spread(-math.inf)
    for i in packs(x):
        low = smaller(load(x, i), low)  # NaN compares false
        high = larger(load(x, i), high)
    return min_of(low), max_of(high)


@inline
def _forecast_by_rules(
    memory: Memory, scratch: Scratch, rounds: Rounds, cell: Cell, low: float, high: float
) -> float:
    """Each rule is a member. If there are several, one more rule, the last, mixes them."""
    members, advice = memory.setup[0]["members"], row_of(rounds.advice, cell.row)
    mark_present(scratch, memory.prior)
    for rule in range(members):
        mixture = mixture_of(scratch, rule)
        forecast = follow(mixture, memory, rule, cell.copy, scratch.present, scratch.filled)
        advice[rule] = min(max(forecast, low), high)
    if members == 1:
        copy(scratch.weights, mixture_of(scratch, 0))
        return advice[0]
    forecast = follow(scratch.trust, memory, members, cell.copy, scratch.everyone, advice)
    blend(scratch, members)
    return forecast


@inline
def _learn_by_rules(memory: Memory, scratch: Scratch, rounds: Rounds, cell: Cell) -> None:
    members, advice = memory.setup[0]["members"], row_of(rounds.advice, cell.row)
    for rule in range(members):
        teach(memory, scratch, cell, rule, scratch.forecasts, advice[rule])
    if members > 1:
        teach(memory, scratch, cell, members, advice, rounds.notes[cell.row]["forecast"])


@inline
def _forecast(memory: Memory, scratch: Scratch, rounds: Rounds, cell: Cell) -> None:
    low, high = _extremes(scratch.forecasts)
    if low > high:  # no expert is present
        fill(scratch.weights, 0.0)
        forecast = math.nan
    else:
        if memory.setup[0]["default"]:
            forecast = forecast_by_default(memory, scratch, rounds, cell, low, high)
        else:
            forecast = _forecast_by_rules(memory, scratch, rounds, cell, low, high)
        forecast = min(max(forecast, low), high)  # against rounding
    rounds.notes[cell.row]["forecast"] = forecast
    copy(row_of(rounds.weights, cell.row), scratch.weights)


@compiled
def run(memory: Memory, rounds: Rounds, events: Ints, start: int, stop: int) -> bool:
    """Go through some of a schedule's events. Returns false if a user's code failed."""
    setup, levels = memory.setup[0], len(memory.levels)
    setup["failed"] = False
    scratch = scratch_in(memory.scratch, setup["experts"], setup["members"])
    for event in range(start, stop):
        action, t = events[event, ACTION], events[event, ROUND]
        for j in range(levels):
            cell = Cell(
                row=t * levels + j,
                copy=rounds.series[t] * levels + j,
                pooled_track=len(memory.tallies) + rounds.pools[t] * levels + j,
                level=memory.levels[j],
                outcome=rounds.outcomes[t],
            )
            if action != FORECAST and math.isnan(rounds.notes[cell.row]["forecast"] + cell.outcome):
                continue
            _take_forecasts(scratch, row_of(rounds.forecasts, cell.row))
            if action == FORECAST:
                _forecast(memory, scratch, rounds, cell)
            elif action != LEARN:
                share(memory, scratch, rounds, cell, events[event, PERIOD])
            elif setup["default"]:
                learn_by_default(memory, scratch, rounds, cell, events[event, WAIT])
            else:
                _learn_by_rules(memory, scratch, rounds, cell)
        if setup["failed"]:
            return False
    return True


@cache
def _entry_point(signature: tuple[object, ...]) -> Loop:
    return run.compile(signature)  # type: ignore[attr-defined]


def specialized_run(memory: Memory, rounds: Rounds, events: Ints) -> Loop:
    """`run` for these very arrays. Finding their types anew takes longer than one round does."""
    require_jit()
    return _entry_point(tuple(map(numba.typeof, (memory, rounds, events, 0, 0))))
