"""A match is several runs of one plan: a row of memory for each, and their history."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.engine import rows, workers
from hannan.engine.conditions import USUAL, Conditions, change_words, extras_for
from hannan.engine.history import History, marks_between, most_marks
from hannan.engine.layout import SCORES, RowLayout
from hannan.engine.plan import Plan
from hannan.engine.recording import Recorded, recording
from hannan.engine.round import Clock, Phase, PhaseList, Round
from hannan.engine.stopping import Stopping
from hannan.engine.workers import Progress
from hannan.numerics.kernel import Callback, run
from hannan.numerics.memory import WORD, aligned

# Play across the lanes compiles kernels of its own, so short jobs do without it.
_LEAST_WORK_ACROSS = 200_000  # runs times rounds


class Match:
    """Several runs, on one clock.

    Attributes:
        memory: A row for each run.
        round: The phases that play them.
        rounds: The clock: how many rounds have gone by.
        burn_in: How many of those came before scoring began. Marks count from there.
        paused: How many were played without learning. The learners' clock leaves them out.
    """

    def __init__(self, plan: Plan, runs: int, seed: int, horizon: int = 1) -> None:
        self.runs = runs
        self._adopt(plan)
        self.require_room(horizon)
        self._begin(seed)

    def _adopt(self, plan: Plan) -> None:
        """Play by a plan from now on, which must lay the rows out as any earlier one did."""
        self.plan = plan
        self.round = Round(plan)
        self._across: list[Round] = []  # made when first needed, and shared with forks

    def _begin(self, seed: int) -> None:
        self.seed = seed
        self.memory = rows.first_rows(self.layout, self.runs, seed)
        self.rounds = self.burn_in = self.paused = 0
        self._clear_history()

    def _clear_history(self) -> None:
        tallies = np.zeros((self.distinct, 0, self.layout.tally.stop - self.layout.tally.start))
        self.history = History(np.zeros(0, np.int64), tallies)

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
            # A Python object's state is in its program, and not in the rows.
            twin._adopt(replace(self.plan, seats=copy.deepcopy(self.plan.seats)))
        return twin

    def __getstate__(self) -> dict[str, object]:
        # Rounds hold addresses, which mean nothing to another process.
        return {name: x for name, x in vars(self).items() if name not in ("round", "_across")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._adopt(self.plan)

    @property
    def layout(self) -> RowLayout:
        return self.round.layout

    @property
    def distinct(self) -> int:
        """How many of the runs are really played. The others repeat the first."""
        return 1 if self.plan.alike else self.runs

    def let_runs_differ(self) -> None:
        """Play every run from now on, even if all were alike so far."""
        if self.plan.alike:
            self._adopt(replace(self.plan, alike=False))
            self.history = History(self.history.marks, self.history.tallies.repeat(self.runs, 0))

    def __getitem__(self, name: str) -> Floats:
        """A live (runs, ...) view of one part of the memory."""
        return self.layout.view(self.memory, name)

    def tallied(self, name: str) -> Floats:
        """(runs, marks, ...) history of one part of the tally."""
        start = self.layout.starts[name] - self.layout.tally.start
        tallies = self.history.tallies[:, :, start : start + self.layout.length(name)]
        return np.broadcast_to(tallies, (self.runs, *tallies.shape[1:]))

    def state_of(self, seat: int) -> dict[str, Floats]:
        """Live (runs, ...) views of a seat's state, by name."""
        team, place = self.layout.teams_by_seat[seat]
        return {name: x[:, place] for name, x in self.layout.states(self.memory, team).items()}

    def trail(self, name: str, array: np.ndarray, writes: bool) -> Phase:
        """A phase that copies a part of each row to or from a (runs, scored rounds, size) array."""
        return self.round.copying(self.layout.starts[name], array, writes, self.burn_in + 1)

    def require_room(self, horizon: int) -> None:
        """Refuse to play until round `horizon` if the result could not fit."""
        tally = self.layout.tally
        history = float(tally.stop - tally.start) * most_marks(horizon)
        # While a stretch is added, there are two copies of the history.
        size = WORD * (self.runs * float(self.layout.width) + 2 * self.distinct * history)
        require_memory(size, f"the result of {self.runs:,} run(s)", "ask for fewer runs or actions")

    def open(self) -> None:
        """Let the learners that draw their first strategy do so."""
        for phase in self.round.opening:
            run(phase.kernel, phase.jobs, self.memory, t=0)

    def update_tally(self) -> None:
        """Do from Python what the loop does at each mark."""
        for phase in self.round.at_marks.phases:
            run(phase.kernel, phase.jobs, self.memory)

    def clear_scores(self) -> None:
        """Score only the rounds that are still to come."""
        for name in SCORES:
            self[name][:] = 0.0
        self.burn_in = self.rounds
        self._clear_history()

    def start_watching(self) -> None:
        """Count the rounds in which no policy changes from now."""
        self["changed at"][:] = self.rounds
        self["stable at"][:] = 0.0
        for player, strategies in enumerate(self.plan.stage.split(self["strategies"])):
            self["favorites"][:, player] = strategies.argmax(axis=1)

    def since(self, earlier: Match) -> Match:
        """This match, scored only after an earlier state of it. Its history has one mark."""
        later = self.fork()
        for name in SCORES:
            later[name][:] -= earlier[name]
        later.burn_in = earlier.rounds
        later.restart_history()
        return later

    def restart_history(self) -> None:
        """Keep one mark, with the scores as they now stand."""
        self.update_tally()
        tallies = self.memory[: self.distinct, None, self.layout.tally].copy()
        self.history = History(np.array([self.rounds - self.burn_in]), tallies)

    def play(
        self,
        rounds: int,
        before: Sequence[Phase] = (),
        threads: int | None = None,
        progress: Progress | None = None,
        conditions: Conditions = USUAL,
    ) -> Recorded | None:
        """Play more rounds, with any extra phases `before` the game answers.

        Returns the records of any rounds that the conditions ask to keep.
        """
        self.require_room(self.rounds + rounds)
        if self.rounds == 0:
            self.open()
        if before:
            conditions = conditions._replace(before=before)
        round = self._quickest_round(rounds, conditions)
        keeping, recorded = self._recording(round, rounds, conditions)
        each_round = self._phases(round, conditions, keeping)
        scored = self.rounds - self.burn_in
        marks = marks_between(scored, scored + rounds)
        tallies = workers.advance(
            workers.Work(each_round, self.round.at_marks, self.rounds, marks + self.burn_in),
            self.memory[: self.distinct],
            self.layout.tally,
            workers.crossing_between(self.layout, round.layout),
            self._stopping(conditions.patience),
            threads,
            progress,
        )
        if self.distinct < self.runs:
            self._repeat_first_run()
        self.rounds += rounds
        if not conditions.learn:
            self.paused += rounds
        self.history = self.history.followed_by(History(marks, tallies))
        self.check_strategies()
        return recorded

    def _repeat_first_run(self) -> None:
        """Each row keeps its own number and keys, which it needs if runs later come to differ."""
        start = self.layout.starts["strategies"]
        self.memory[1:, start:] = self.memory[0, start:]

    def _phases(self, round: Round, conditions: Conditions, keeping: list[Phase]) -> PhaseList:
        if conditions is USUAL and not self.paused:
            return round.usual
        if conditions.learn:
            clock = Clock(start=-self.paused)
        else:
            clock = Clock(start=self.rounds - self.paused, learning=False)
        return round.with_extras(extras_for(round, conditions, keeping), clock)

    def _quickest_round(self, rounds: int, conditions: Conditions) -> Round:
        worthwhile = conditions.any_layout and self._is_quicker_across(rounds)
        if not (worthwhile and self.round.any_layout):
            return self.round
        if not self._across:
            self._across.append(Round(self.plan, across=True))
        return self._across[0]

    def _is_quicker_across(self, rounds: int) -> bool:
        """Eight runs across the lanes cost about as much as one along them for each action."""
        long = self.runs * rounds >= _LEAST_WORK_ACROSS
        return long and self.runs >= 2 * self.plan.stage.sizes.max()

    def _recording(
        self, round: Round, rounds: int, conditions: Conditions
    ) -> tuple[list[Phase], Recorded | None]:
        """The phase that keeps the rounds asked for, if there are any, and its records."""
        every = conditions.record
        if not every:
            return [], None
        first = (self.rounds // every + 1) * every
        kept = np.arange(first, self.rounds + rounds + 1, every)
        if not len(kept):
            return [], None
        phase, recorded = recording(round, self.runs, kept, every, bool(conditions.patience))
        return [phase], recorded

    def _stopping(self, patience: int) -> Stopping | None:
        if not patience:
            return None
        starts = self.layout.starts
        return Stopping(patience, change_words(self.round), starts["stable at"], starts["run"])

    def check_strategies(self) -> None:
        rows.check_strategies(self.layout, self.memory, self.rounds)

    def require_history(self) -> None:
        """Refuse a history, such as a damaged file's, that is not that of the rounds scored."""
        marks, scored = self.history.marks, self.rounds - self.burn_in
        latest = marks[-1] if len(marks) else 0
        if marks.dtype.kind != "i" or latest != scored or (np.diff(marks) <= 0).any():
            raise InputError("the saved history does not fit the saved count of rounds")
