"""A match as unpadded arrays by name, which say nothing of how it lay in memory."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.inputs import count
from hannan.engine.history import History
from hannan.engine.layout import LASTING
from hannan.engine.match import Match
from hannan.learners.contract.layout import require_fit, restore


class TeamSnapshot(TypedDict):
    """The states of some seats that share a learner: (runs, seats, ...) arrays."""

    seats: Ints
    state: dict[str, Floats]


class Snapshot(TypedDict):
    """All that lasts from round to round. Players' vectors lie end to end.

    Attributes:
        arrays: (runs, entries) arrays.
        history: (runs or 1, marks, entries) arrays.
    """

    rounds: int
    burn_in: int
    paused: int
    alike: bool
    arrays: dict[str, Floats]
    teams: list[TeamSnapshot]
    marks: Ints
    history: dict[str, Floats]


def snapshot_of(match: Match) -> Snapshot:
    layout, tallies = match.layout, match.history.tallies
    return Snapshot(
        rounds=match.rounds,
        burn_in=match.burn_in,
        paused=match.paused,
        alike=match.plan.alike,
        arrays={name: match.memory.take(layout.entries(name), axis=1) for name in LASTING},
        teams=[
            TeamSnapshot(seats=np.array(team.seats), state=layout.states(match.memory, team))
            for team in layout.teams
        ],
        marks=match.history.marks,
        history={
            name: tallies.take(layout.entries(name) - layout.tally.start, axis=2)
            for name in layout.tallied
        },
    )


def restore_snapshot(match: Match, saved: Snapshot) -> None:
    """Put a match that has just begun into the state of one with the same plan."""
    if not saved["alike"]:
        match.let_runs_differ()
    layout = match.layout
    for name in LASTING:
        _put(match.memory, layout.entries(name), saved["arrays"][name])
    seats = np.concatenate([part["seats"] for part in saved["teams"]])
    require_fit(sorted(seats.tolist()) == list(range(len(match.plan.seats))))
    for part in saved["teams"]:
        _restore_team(match, part)
    tallies = np.zeros((match.distinct, len(saved["marks"]), match.history.tallies.shape[2]))
    for name in layout.tallied:
        _put(tallies, layout.entries(name) - layout.tally.start, saved["history"][name])
    match.rounds = count("rounds", saved["rounds"], least=0)
    match.burn_in = count("burn_in", saved["burn_in"], least=0, most=match.rounds)
    match.paused = count("paused", saved["paused"], least=0, most=match.rounds)
    match.history = History(saved["marks"], tallies)
    match.check_strategies()


def _restore_team(match: Match, saved: TeamSnapshot) -> None:
    """The seats are one team of the match, or a part of one."""
    found = [match.layout.teams_by_seat[seat] for seat in saved["seats"]]
    team = found[0][0]
    require_fit(all(other is team for other, _ in found))
    places = [place for _, place in found]
    live = match.layout.states(match.memory, team)
    chosen = {name: array[:, places] for name, array in live.items()}  # copies
    restore(chosen, saved["state"])
    team.learner.program.check_state(chosen)
    for name, array in chosen.items():
        live[name][:, places] = array


def _put(rows: Floats, entries: Ints, saved: Floats) -> None:
    require_fit(saved.shape == (*rows.shape[:-1], len(entries)))
    rows[..., entries] = saved
