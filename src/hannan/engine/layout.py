"""Where everything lies in the row of memory that holds one run."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.engine.backlog import backlog_size
from hannan.engine.plan import EXPECTED, GRADIENT, SAMPLED, Plan
from hannan.learners.contract.layout import LearnerLayout
from hannan.numerics.fields import Fields
from hannan.numerics.memory import WIDTH, WORD
from hannan.regret.definitions import KINDS

# The parts that sum over the rounds scored, and all that last, apart from the learners' states.
SCORES = "scored", "totals", "earned", "regrets", "record", "squares", "joint", "deviations"
LASTING = "strategies", *SCORES, "favorites", "changed at", "stable at"


class Team(NamedTuple):
    """The seats that share a program. Their memories lie end to end from word `start`."""

    learner: LearnerLayout
    seats: list[int]
    start: int


def _starts(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def _ranges(starts: Ints, sizes: Ints) -> Ints:
    """`range(start, start + size)` for each pair, end to end."""
    return np.repeat(starts - _starts(sizes), sizes) + np.arange(sizes.sum())


def _tallied(plan: Plan) -> tuple[str, ...]:
    """The parts of which history keeps copies, in their order."""
    if plan.feedback == GRADIENT:
        return "scored", "totals", "record", "squares"
    if plan.joint_history:
        return "scored", "totals", "earned", "regrets", "joint"
    return "scored", "totals", "earned", "regrets"


class RowLayout:
    """The parts of a row, by name. docs/architecture.md has a picture.

    Attributes:
        fields: Where each part lies.
        vector_starts: Where each player's vector starts within "strategies", "payoffs", "losses".
        tallied: The parts in the tally.
        tally: The words of which history keeps copies.
        width: The words in a row.
    """

    def __init__(self, plan: Plan, across: bool = False) -> None:
        self.plan = plan
        self.across = across
        sizes = plan.stage.sizes
        require_memory(WORD * (plan.deviation_rows @ sizes.astype(float)), "the regrets")
        self._pitches = plan.stage.pitches(across)
        # Counts of drawn actions are written one at a time, and so need no padding.
        self._total_sizes = sizes if plan.feedback == SAMPLED else self._pitches
        self._deviation_sizes = plan.deviation_rows * self._pitches
        self.backlog_sizes = np.zeros_like(sizes)
        if plan.feedback == EXPECTED:
            keeps_matrix = plan.deviation_rows > 1
            self.backlog_sizes = np.where(keeps_matrix, backlog_size(sizes, self._pitches), 0)

        self.vector_starts = _starts(self._pitches)
        self.total_starts = _starts(self._total_sizes)
        self.deviation_starts = _starts(self._deviation_sizes)
        self.backlog_starts = _starts(self.backlog_sizes)
        self.teams = self._teams()

        shapes = {name: (int(length),) for name, length in self._lengths().items()}
        self.fields = Fields({"run": (), **shapes}, across)
        self.starts = self.fields.starts
        self.tallied = _tallied(plan)
        last = self.tallied[-1]
        self.tally = slice(self.starts["scored"], self.starts[last] + self.length(last))
        # A spare pack ends each row, and an odd number of packs spreads rows over the cache.
        self.width = self.fields.end | 1 if across else (self.fields.end + WIDTH) | WIDTH

    def _lengths(self) -> dict[str, int | np.integer]:
        """The parts after the run's number, in their order."""
        plan, stage = self.plan, self.plan.stage
        players = len(stage.sizes)
        vectors = self._pitches.sum()
        finite = plan.feedback != GRADIENT
        # Joint mixtures are counted as the last player's strategy times the others' product.
        others = plan.joint // stage.sizes[-1] if plan.feedback == EXPECTED else 0
        return {
            "actions": players,
            "draw keys": players,
            "own keys": len(plan.seats),
            "strategies": vectors,
            "payoffs": vectors,
            "losses": vectors,
            "states": sum(team.learner.size * len(team.seats) for team in self.teams),
            "scored": 1,
            "totals": self._total_sizes.sum(),
            "earned": players if finite else 0,
            "regrets": len(KINDS) * players if finite else 0,
            "record": stage.record,
            "squares": 0 if finite else vectors,
            "joint": plan.joint,
            "joint backlog": backlog_size(others, stage.sizes[-1]),
            "deviations": self._deviation_sizes.sum(),
            "backlogs": self.backlog_sizes.sum(),
            "favorites": players,
            "changed at": players,
            "stable at": 1,
            "scratch": max(stage.scratch, others),
        }

    def _teams(self) -> list[Team]:
        members: dict[int, list[int]] = {}
        for number, seat in enumerate(self.plan.seats):
            members.setdefault(id(seat.program), []).append(number)
        teams = []
        start = 0
        for seats in members.values():
            seat = self.plan.seats[seats[0]]
            learner = LearnerLayout(seat.program, seat.n, self.across, seat.bandit, self.plan.draws)
            teams.append(Team(learner, seats, start))
            start += learner.size * len(seats)
        return teams

    def length(self, name: str) -> int:
        """How many words a part has, with any padding between the players' vectors."""
        return self.fields.shapes[name][0]

    def view(self, rows: Floats, name: str) -> Floats:
        """One part of each row, live, with any padding between the players' vectors."""
        return self.fields.view(rows, name)

    def seat_starts(self, team: Team) -> Ints:
        """Where each of a team's strategies starts within "strategies"."""
        seats = [self.plan.seats[number] for number in team.seats]
        firsts = np.array([seat.first for seat in seats], np.int64)
        return self.vector_starts[[seat.player for seat in seats]] + firsts

    def states(self, rows: Floats, team: Team) -> dict[str, Floats]:
        """Live views of a team's states, by name: (runs, seats, ...)."""
        return team.learner.arrays(self._memories(rows, team))

    def state_words(self, team: Team) -> dict[str, Ints]:
        """The words of the row that hold each array of a team's states."""
        numbered = np.arange(self.width, dtype=float)[None]
        return {name: x.astype(np.int64).ravel() for name, x in self.states(numbered, team).items()}

    def _memories(self, rows: Floats, team: Team) -> Floats:
        """(runs, seats, words), live."""
        seats, size = len(team.seats), team.learner.size
        start = self.starts["states"] + team.start
        return rows[:, start : start + seats * size].reshape(len(rows), seats, size)

    @cached_property
    def teams_by_seat(self) -> dict[int, tuple[Team, int]]:
        """Each seat's team, and its place in it."""
        return {seat: (team, i) for team in self.teams for i, seat in enumerate(team.seats)}

    @cached_property
    def first_row(self) -> Floats:
        """A run before its first round, but for its number and keys."""
        row = np.zeros((1, self.width))
        for team in self.teams:
            n = team.learner.n
            entries = self.seat_starts(team)[:, None] + np.arange(n)
            self.view(row, "strategies")[0, entries] = team.learner.program.first_strategy(n)
            self._memories(row, team)[:] = team.learner.first_memory()
        return row[0]

    def entries(self, name: str) -> Ints:
        """The words of the row that hold a part's entries, without padding."""
        sizes = self.plan.stage.sizes
        if not self.fields.size(name):
            within = np.zeros(0, np.int64)
        elif name in ("strategies", "squares"):
            within = _ranges(self.vector_starts, sizes)
        elif name == "totals":
            within = _ranges(self.total_starts, sizes)
        elif name == "deviations":
            rows = self.plan.deviation_rows
            within = _ranges(_starts(np.repeat(self._pitches, rows)), np.repeat(sizes, rows))
        else:
            within = np.arange(np.prod(self.fields.shapes[name], dtype=int))
        return self.starts[name] + within

    @cached_property
    def carried(self) -> Ints:
        """The words of all that a run needs to go on, in an order that no layout changes."""
        names = ["run", "draw keys", "own keys", *LASTING]
        names.remove("scored")  # the loop counts it, and it stays where it is
        words = [self.entries(name) for name in names]
        for team in self.teams:
            words += self.state_words(team).values()
        return np.concatenate(words)

    def split_totals(self, totals: Floats) -> list[Floats]:
        """Each player's part of the last axis of "totals"."""
        places = zip(self.total_starts.tolist(), self.plan.stage.sizes.tolist(), strict=True)
        return [totals[..., start : start + n] for start, n in places]

    def deviations_of(self, rows: Floats, player: int) -> Floats:
        """(runs, rows, n): a player's deviation matrix, or its column sums. Live."""
        height, pitch = self.plan.deviation_rows[player], self._pitches[player]
        start = self.starts["deviations"] + self.deviation_starts[player]
        matrices = rows[:, start : start + height * pitch].reshape(len(rows), height, pitch)
        return matrices[..., : self.plan.stage.sizes[player]]
