"""A match is several runs of one plan: a row of memory for each, and their history."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.engine import workers
from hannan.engine.history import History, marks_between
from hannan.engine.layout import RowLayout
from hannan.engine.plan import GRADIENT, Plan
from hannan.engine.round import Phase, PhaseList, Round
from hannan.engine.workers import Progress
from hannan.numerics.compiler import compiled
from hannan.numerics.kernel import Callback, run
from hannan.numerics.memory import WORD, aligned
from hannan.numerics.streams import root_key, splitmix

# Play across the lanes compiles kernels of its own, so short jobs do without it.
_LEAST_WORK_ACROSS = 200_000  # runs times rounds


@compiled
def _begin(rows: Ints, first: Ints, root: int, run: int, draw_keys: Ints, own_keys: Ints) -> None:
    """Give each row the `first` contents, its number, and the keys of its streams."""
    for number in range(len(rows)):
        row, key = rows[number], splitmix(root, number + 1)
        for i in range(len(first)):
            row[i] = first[i]
        row[run] = number
        for i in range(len(draw_keys)):
            row[draw_keys[i]] = splitmix(key, 2 * i + 1)
        for i in range(len(own_keys)):
            row[own_keys[i]] = splitmix(key, 2 * i + 2)


@compiled
def _first_invalid(rows: Floats, starts: Ints, sizes: Ints, distributions: bool) -> int:
    """The first player whose vector is not finite, or is no distribution; -1 if there is none."""
    for player in range(len(starts)):
        for row in rows:
            mass, least = 0.0, 0.0
            for entry in row[starts[player] : starts[player] + sizes[player]]:
                mass, least = mass + entry, min(least, entry)
            if not (
                abs(mass - 1.0) < 1e-6 and least >= 0.0 if distributions else abs(mass) < np.inf
            ):
                return player
    return -1


class Match:
    """Several runs, which have all played the same number of rounds.

    Attributes:
        memory: A row for each run.
        round: The phases that play them.
    """

    def __init__(self, plan: Plan, runs: int, seed: int, horizon: int = 1) -> None:
        self.runs = runs
        self.adopt(plan)
        self.require_room(horizon)
        self._begin(seed)

    def adopt(self, plan: Plan) -> None:
        """Play by another plan from now on. It must lay the rows out as this one does."""
        self.plan, self.round = plan, Round(plan)
        self._across: list[Round] = []  # made when first needed, and shared with forks
        self._keys = self.layout.entries("draw keys"), self.layout.entries("own keys")

    def _begin(self, seed: int) -> None:
        layout = self.layout
        self.seed, self.rounds, self.memory = seed, 0, aligned(self.runs, layout.width)
        tallies = np.zeros((self.distinct, 0, layout.tally.stop - layout.tally.start))
        self.history = History(np.zeros(0, np.int64), tallies)
        words, first = self.memory.view(np.int64), layout.first_row.view(np.int64)
        _begin(words, first, root_key(seed), layout.starts["run"], *self._keys)

    def begun_anew(self, seed: int) -> Match:
        """The same match before its first round, with another seed."""
        twin = self._twin()
        twin._begin(seed)
        return twin

    def fork(self) -> Match:
        """An independent match in the same state."""
        twin = self._twin()
        twin.memory = aligned(*self.memory.shape)
        twin.memory[:] = self.memory
        return twin

    def _twin(self) -> Match:
        twin = Match.__new__(Match)
        vars(twin).update(vars(self))
        if any(isinstance(team.learner.program.kernel, Callback) for team in self.layout.teams):
            twin.adopt(replace(self.plan, seats=copy.deepcopy(self.plan.seats)))
        return twin

    def __getstate__(self) -> dict[str, object]:
        # Rounds hold addresses, which mean nothing to another process.
        return {name: x for name, x in vars(self).items() if name not in ("round", "_across")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.adopt(self.plan)

    @property
    def layout(self) -> RowLayout:
        return self.round.layout

    @property
    def distinct(self) -> int:
        """How many of the runs are really played. The others repeat the first."""
        return 1 if self.plan.alike else self.runs

    def __getitem__(self, name: str) -> Floats:
        """A live (runs, ...) view of one part of the memory."""
        return self.layout.view(self.memory, name)

    def tallied(self, name: str) -> Floats:
        """(runs, marks, ...) history of one part of the tally."""
        start = self.layout.starts[name] - self.layout.tally.start
        tallies = self.history.tallies[:, :, start : start + self.layout.fields.shapes[name][0]]
        return np.broadcast_to(tallies, (self.runs, *tallies.shape[1:]))

    def state_of(self, seat: int) -> dict[str, Floats]:
        """Live (runs, ...) views of a seat's state, by name."""
        team, place = self.layout.teams_by_seat[seat]
        return {name: x[:, place] for name, x in self.layout.states(self.memory, team).items()}

    def trail(self, name: str, array: np.ndarray, writes: bool) -> Phase:
        """A phase that copies a part of each row to or from a (runs, rounds, size) array."""
        return self.round.trail(name, array, writes)

    def require_room(self, horizon: int) -> None:
        """Refuse to play until round `horizon` if the result could not fit."""
        tally = self.layout.tally
        history = 2.0 * (tally.stop - tally.start) * (8 * len(str(horizon)) + 1)
        size = WORD * (self.runs * float(self.layout.width) + self.distinct * history)
        require_memory(size, f"the result of {self.runs:,} run(s)", "ask for fewer runs or actions")

    def open(self) -> None:
        """Let the learners that draw their first strategy do so."""
        for kernel, jobs in self.round.opening:
            run(kernel, jobs, self.memory, t=0)

    def play(
        self,
        rounds: int,
        before: Sequence[Phase] = (),
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Play more rounds, with any extra phases `before` the game answers."""
        self.require_room(self.rounds + rounds)
        if self.rounds == 0:
            self.open()
        each_round, crossing = self._phases(rounds, before)
        marks = marks_between(self.rounds, self.rounds + rounds)
        tallies = workers.advance(
            each_round,
            self.round.at_marks,
            self.memory[: self.distinct],
            self.layout.tally,
            self.rounds,
            marks,
            crossing,
            threads,
            progress,
        )
        if self.distinct < self.runs:
            self.memory[1:] = self.memory[0]
        self.rounds += rounds
        self.history = self.history.followed_by(History(marks, tallies))
        self.check_strategies()

    def _phases(self, rounds: int, before: Sequence[Phase]) -> tuple[PhaseList, workers.Crossing]:
        if before:
            return self.round.with_phases(before), workers.ALONG
        if not (self._is_quicker_across(rounds) and self.round.any_layout):
            return self.round.usual, workers.ALONG
        if not self._across:
            self._across.append(Round(self.plan, across=True))
        across = self._across[0]
        return across.usual, workers.crossing_between(self.layout, across.layout)

    def _is_quicker_across(self, rounds: int) -> bool:
        """Eight runs across the lanes cost about as much as one along them for each action."""
        long = self.runs * rounds >= _LEAST_WORK_ACROSS
        return long and self.runs >= self.plan.stage.sizes.max()

    def check_strategies(self) -> None:
        """A user's kernel may leave something that is not a strategy."""
        starts, sizes = self.round.players["strategy"].copy(), self.plan.stage.sizes
        distributions = self.plan.feedback != GRADIENT and bool(self.plan.seats)
        player = _first_invalid(self.memory, starts, sizes, distributions)
        if player >= 0:
            raise InputError(
                f"the learner at index {player} has no valid strategy after round "
                f"{self.rounds}: its kernel must write a distribution to step.strategy"
            )
