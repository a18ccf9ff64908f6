"""The order in which rounds are forecast and learned from. All that is known when is settled here.

An event is a row of four numbers: an action, its round, the period in which the outcome became
known, and for how many further rounds it had to wait. `LEARN` teaches an outcome to its own series,
and `SHARE` to the pool of series that it is in.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Ints

ACTION, ROUND, PERIOD, WAIT = range(4)
FORECAST, LEARN, SHARE = range(3)
NEW_PERIOD = -1  # stands for a period that no other outcome shares


class Timing(NamedTuple):
    """When some rounds were. They are sorted by series, and then by time.

    Attributes:
        series: Each round's series, counted from 0.
        times: Each round's date or number, if the series have a clock in common.
        issued: When each was forecast. It then takes the place of `delays` and `block`.
        delays: How many further rounds of its series each outcome takes.
        block: Outcomes are used only after each block of this many rounds.
    """

    series: Ints
    times: np.ndarray | None
    issued: np.ndarray | None
    delays: Ints
    block: int


class Schedule(NamedTuple):
    """The events in order, and each round's pool."""

    events: Ints
    pools: Ints


def first_users(positions: Ints, delays: Ints | int, block: int, times: np.ndarray | None) -> Ints:
    """For each round, the position in its series of the first round that may use its outcome.

    Rounds that share a time never use each other's. Only a lone series may have any.
    """
    first = positions + 1 + delays
    if times is not None:
        changes = times[1:] != times[:-1]
        if not changes.all():
            later = np.append(np.flatnonzero(changes) + 1, len(times))
            own_time = np.append(0, np.cumsum(changes))
            first = np.maximum(first, positions[0] + later[own_time])
    return first if block == 1 else -(-first // block) * block


def in_turn(forecast: Ints, learned: Ints, users: Ints, sharing: bool) -> Ints:
    """Events that `forecast` some rounds, and teach each `learned` one just before its first user.

    With `sharing`, an outcome goes to its pool at the same moment.
    """
    actions = [LEARN, SHARE] if sharing else [LEARN]
    order = np.argsort(users, kind="stable")
    learned, users = learned[order], users[order]
    events = np.full((len(forecast) + len(actions) * len(learned), 4), NEW_PERIOD)
    is_forecast = np.ones(len(events), bool)
    places = np.clip(users - forecast[0], 0, len(forecast)) + len(actions) * np.arange(len(learned))
    for offset, action in enumerate(actions):
        events[places + offset, ACTION] = action
        events[places + offset, ROUND] = learned
        events[places + offset, WAIT] = users - learned - 1
        is_forecast[places + offset] = False
    places = np.flatnonzero(is_forecast)
    events[places, ACTION] = FORECAST
    events[places, ROUND] = forecast
    return events


def schedule(timing: Timing, sharing: bool) -> Schedule:
    """Every round's forecast, and every lesson that comes in time for one."""
    series, times, delays = timing.series, timing.times, timing.delays
    if times is not None and timing.issued is not None:
        return _by_issue(times, timing.issued, sharing)
    rounds = np.arange(len(series))
    sizes = np.bincount(series)
    ends = np.cumsum(sizes)[series]
    starts = ends - sizes[series]
    ties = times if len(sizes) == 1 else None
    users = np.minimum(starts + first_users(rounds - starts, delays, timing.block, ties), ends)
    learned = np.flatnonzero(users < ends)
    pooled = sharing and len(sizes) > 1 and bool((delays == delays[starts]).all())
    if times is None or not pooled:  # each series is a pool of its own
        return Schedule(in_turn(rounds, learned, users[learned], sharing), series)

    # Series with the same delay form a pool. A delay may mean that forecasts are made early, or
    # that outcomes are reported late, and what is shared must be known in either case.
    moments = np.unique(times, return_inverse=True)[1]
    pools = np.unique(delays, return_inverse=True)[1]
    # Made early: a round may know of no time later than the last that it knows in its own series.
    last_known = np.searchsorted(users, rounds, "right") - 1
    knows = np.where(last_known >= starts, moments[last_known], -1)
    # Reported late: an outcome is not known until its delay has passed in its own series.
    shared = np.flatnonzero(rounds + delays < ends)
    known_at = moments[shared + delays[shared]] - delays[shared]

    own = in_turn(rounds, learned, users[learned], sharing=False)
    next_forecast = np.where(own[:, ACTION] == FORECAST, own[:, ROUND], users[own[:, ROUND]])
    events = np.vstack([_events(SHARE, shared, known_at, delays[shared]), own])
    order = np.lexsort([np.append(known_at, knows[next_forecast]), pools[events[:, ROUND]]])
    return Schedule(events[order], pools)


def _by_issue(times: np.ndarray, issued: np.ndarray, sharing: bool) -> Schedule:
    """All series form one pool. A round knows the outcomes up to its issue, and before its time."""
    rounds = np.arange(len(times))
    calendar, moments = np.unique(times, return_inverse=True)
    knows = np.minimum(np.searchsorted(calendar, issued, "right"), moments) - 1
    lessons = [LEARN, SHARE] if sharing else [LEARN]
    waits = moments - knows - 1
    events = [_events(action, rounds, moments, waits) for action in [*lessons, FORECAST]]
    order = np.argsort(np.concatenate([moments] * len(lessons) + [knows]), kind="stable")
    return Schedule(np.vstack(events)[order], np.zeros_like(rounds))


def _events(action: int, rounds: Ints, periods: Ints, waits: Ints) -> Ints:
    return np.column_stack([np.full(len(rounds), action), rounds, periods, waits])
