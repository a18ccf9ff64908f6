"""The phases of one round. A phase is a kernel with its jobs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Ints
from hannan.engine import phases
from hannan.engine.layout import RowLayout, Team
from hannan.engine.plan import EXPECTED, GRADIENT, SAMPLED, Plan
from hannan.numerics.kernel import Callback, Jobs, Kernel
from hannan.numerics.lanes import LONGEST_ACROSS
from hannan.numerics.memory import address
from hannan.regret.definitions import KINDS

_SCORING = {
    SAMPLED: phases.score_sampled,
    EXPECTED: phases.score_expected,
    GRADIENT: phases.score_gradient,
}


class Phase(NamedTuple):
    kernel: Kernel | Callback
    jobs: Jobs
    keeps: object = None  # an array that the jobs point to


class Extras(NamedTuple):
    """Phases to add to a round, by the step that they come before."""

    drawing: Sequence[Phase] = ()
    answering: Sequence[Phase] = ()
    scoring: Sequence[Phase] = ()
    learning: Sequence[Phase] = ()
    end: Sequence[Phase] = ()


class Clock(NamedTuple):
    """The learners' round is `start`, plus the engine's round if they are `learning`."""

    start: int = 0
    learning: bool = True


class PhaseList:
    """Phases in order, as the loop reads them.

    Attributes:
        table: Three numbers for each phase: its kernel's address, its jobs' and their count.
    """

    def __init__(self, listed: Sequence[Phase], across: bool = False) -> None:
        self.phases, self.across = list(listed), across
        rows = [(x.kernel.address(across), address(x.jobs), len(x.jobs)) for x in listed]
        self.table: Ints = np.array(rows, np.int64).ravel()
        self.built_in = all(phase.kernel.built_in for phase in listed)
        self.calls_python = any(isinstance(phase.kernel, Callback) for phase in listed)

    def error_of(self, failed: int) -> BaseException:
        """Why the kernel at an address failed."""
        kernels = (phase.kernel for phase in self.phases)
        return next(kernel.error for kernel in kernels if kernel.address(self.across) == failed)


class Round:
    """Makes a plan's phases for one layout. Their jobs point into it, so it must outlive them."""

    def __init__(self, plan: Plan, across: bool = False) -> None:
        self.plan, self.layout = plan, RowLayout(plan, across)

    @cached_property
    def any_layout(self) -> bool:
        """Whether this round could be played across the lanes."""
        plan, kernel = self.plan, self.plan.stage.kernel
        if plan.feedback != SAMPLED or not plan.seats or not (kernel and kernel.any_layout):
            return False
        learners = (team.learner.any_layout for team in self.layout.teams)
        return bool(plan.stage.sizes.max() <= LONGEST_ACROSS) and all(learners)

    @cached_property
    def usual(self) -> PhaseList:
        """The round with nothing added."""
        return self.with_extras(Extras(), Clock())

    def with_extras(self, extras: Extras, clock: Clock) -> PhaseList:
        plan, listed = self.plan, list(extras.drawing)
        if plan.feedback == SAMPLED and plan.seats:
            listed.append(self.drawing)
        listed += extras.answering
        if plan.joint:
            counting = phases.count_profile if plan.feedback == SAMPLED else phases.count_product
            listed.append(Phase(counting, self._joint_board))
        listed += [self.answering, *extras.scoring, self.scoring, *extras.learning]
        listed += self.learning if clock == Clock() else self._learning_by(clock)
        return PhaseList([*listed, *extras.end], self.layout.across)

    def _learning_by(self, clock: Clock) -> list[Phase]:
        teams = self.layout.teams
        listed = self._learning([x for x in teams if clock.learning or x.learner.program.remembers])
        for phase in listed:
            phase.jobs["clock_start"], phase.jobs["learning"] = clock
        return listed

    @cached_property
    def at_marks(self) -> PhaseList:
        """What brings the tally up to date."""
        listed = []
        if self.layout.fields.size("joint backlog"):
            listed.append(Phase(phases.settle_joint, self._joint_board))
        if self.layout.backlog_sizes.any():
            listed.append(Phase(phases.settle_deviations, self.players))
        return PhaseList(listed if self.plan.feedback == GRADIENT else [*listed, self.totaling])

    @property
    def drawing(self) -> Phase:
        return Phase(phases.draw, self.players)

    @cached_property
    def answering(self) -> Phase:
        assert self.plan.stage.kernel is not None
        return Phase(self.plan.stage.kernel, self._board("record"))

    @property
    def scoring(self) -> Phase:
        return Phase(_SCORING[self.plan.feedback], self.players)

    @property
    def totaling(self) -> Phase:
        return Phase(phases.total_regrets, self.players)

    @cached_property
    def learning(self) -> list[Phase]:
        return self._learning(self.layout.teams)

    @cached_property
    def opening(self) -> list[Phase]:
        """The learners that draw their first strategy."""
        return self._learning([team for team in self.layout.teams if team.learner.program.opens])

    def _learning(self, teams: Sequence[Team]) -> list[Phase]:
        """A phase for each kernel among the teams."""
        starts, by_kernel = self.layout.starts, dict[Kernel | Callback, list[Jobs]]()
        for team in teams:
            if team.learner.kernel is None:
                continue
            team.learner.kernel_address()  # which explains why a user's kernel does not compile
            jobs, vectors = team.learner.job.repeat(len(team.seats)), self.layout.seat_starts(team)
            jobs["strategy"], jobs["loss"] = (
                starts["strategies"] + vectors,
                starts["losses"] + vectors,
            )
            jobs["memory"] = (
                starts["states"] + team.start + team.learner.size * np.arange(len(jobs))
            )
            jobs["key"] = np.add(starts["own keys"], team.seats)
            jobs["actions"], jobs["players"] = starts["actions"], len(self.plan.stage.sizes)
            jobs["player"] = [self.plan.seats[number].player for number in team.seats]
            by_kernel.setdefault(team.learner.kernel, []).append(jobs)
        return [Phase(kernel, _joined(jobs)) for kernel, jobs in by_kernel.items()]

    @cached_property
    def players(self) -> Jobs:
        """A job for each of the stage's vectors."""
        plan, layout, starts = self.plan, self.layout, self.layout.starts
        jobs = np.zeros(len(plan.stage.sizes), phases.PLAYER)
        numbers, span = np.arange(len(jobs)), plan.high - plan.low
        jobs["n"], jobs["deviation_rows"] = plan.stage.sizes, plan.deviation_rows
        jobs["high"], jobs["shrink"] = plan.high, 1 / np.where(span > 1e-300, span, np.inf)
        if plan.feedback == SAMPLED and plan.seats:
            jobs["bandit"] = [seat.bandit for seat in plan.seats]
        jobs["strategy"] = starts["strategies"] + layout.vector_starts
        jobs["payoffs"] = starts["payoffs"] + layout.vector_starts
        jobs["loss"] = starts["losses"] + layout.vector_starts
        jobs["squares"] = starts["squares"] + layout.vector_starts
        jobs["action"], jobs["key"] = starts["actions"] + numbers, starts["draw keys"] + numbers
        jobs["deviations"] = starts["deviations"] + layout.deviation_starts
        jobs["totals"] = starts["totals"] + layout.total_starts
        jobs["favorite"] = starts["favorites"] + numbers
        jobs["changed_at"] = starts["changed at"] + numbers
        jobs["backlog"] = starts["backlogs"] + layout.backlog_starts
        jobs["backlog_size"] = layout.backlog_sizes
        jobs["earned"] = starts["earned"] + numbers
        jobs["regrets"] = starts["regrets"] + len(KINDS) * numbers
        return jobs

    @cached_property
    def _joint_board(self) -> Jobs:
        """The job of the kernels that count joint play, whose one int is the number of cells."""
        board, fields = self._board("joint"), self.layout.fields
        self._cells = np.array([self.plan.joint])
        board["ints"], board["n_ints"] = address(self._cells), 1
        if fields.size("joint backlog"):
            board["n_record"] = fields.size("joint") + fields.size("joint backlog")
        return board

    def _board(self, record: str) -> Jobs:
        """The job of a game's kernel, whose record is the named part of the row."""
        starts, shapes = self.layout.starts, self.layout.fields.shapes
        board = self.plan.stage.board(
            **{name: starts[name] for name in ("strategies", "payoffs", "actions", "scratch")},
            record=starts[record],
            n_record=shapes[record][0],
            n_scratch=shapes["scratch"][0],
        )
        board["offsets"] = address(self.layout.vector_starts)
        board["width"] = shapes["strategies"][0]
        return board

    def copying(self, place: int, array: np.ndarray, writes: bool, first: int = 1) -> Phase:
        """A phase that copies words of each row to or from an array.

        The array is (runs, size), or (runs, rounds, size) from round `first` on.
        """
        strides = array.strides[0], array.strides[1] if array.ndim == 3 else 0
        job = address(array), *strides, first, writes, self.layout.starts["run"], place
        return Phase(phases.copy_trail, np.array([(*job, array.shape[-1])], phases.TRAIL), array)


def _joined(jobs: list[Jobs]) -> Jobs:
    """`np.concatenate`, without its slow comparison of every record's fields."""
    return np.frombuffer(bytearray(b"".join(part.tobytes() for part in jobs)), jobs[0].dtype)
