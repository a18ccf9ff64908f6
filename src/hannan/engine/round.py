"""The phases of one round. A phase is a kernel with its jobs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Ints
from hannan.engine import jobs, phases
from hannan.engine.layout import RowLayout, Team
from hannan.engine.plan import EXPECTED, GRADIENT, SAMPLED, Plan
from hannan.numerics.kernel import Callback, Jobs, Kernel
from hannan.numerics.lanes import LONGEST_ACROSS
from hannan.numerics.memory import address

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
        self.phases = list(listed)
        self.across = across
        entries = [(x.kernel.address(across), address(x.jobs), len(x.jobs)) for x in listed]
        self.table: Ints = np.array(entries, np.int64).ravel()
        self.built_in = all(phase.kernel.built_in for phase in listed)
        self.calls_python = any(isinstance(phase.kernel, Callback) for phase in listed)

    def error_of(self, failed: int) -> BaseException:
        """Why the kernel at an address failed."""
        kernels = (phase.kernel for phase in self.phases)
        return next(kernel.error for kernel in kernels if kernel.address(self.across) == failed)


class Round:
    """Makes a plan's phases for one layout. Their jobs point into it, so it must outlive them."""

    def __init__(self, plan: Plan, across: bool = False) -> None:
        self.plan = plan
        self.layout = RowLayout(plan, across)

    @cached_property
    def any_layout(self) -> bool:
        """Whether this round could be played across the lanes."""
        plan, stage = self.plan, self.plan.stage
        if plan.feedback != SAMPLED or not plan.seats or stage.sizes.max() > LONGEST_ACROSS:
            return False
        if stage.kernel is None or not stage.kernel.any_layout:
            return False
        return all(team.learner.any_layout for team in self.layout.teams)

    @cached_property
    def usual(self) -> PhaseList:
        """The round with nothing added."""
        return self.with_extras(Extras(), Clock())

    def with_extras(self, extras: Extras, clock: Clock) -> PhaseList:
        plan = self.plan
        listed = list(extras.drawing)
        if plan.feedback == SAMPLED and plan.seats:
            listed.append(self.drawing)
        listed += extras.answering
        if plan.joint:
            listed.append(self.counting)
        listed += [self.answering, *extras.scoring, self.scoring, *extras.learning]
        listed += self.learning if clock == Clock() else self._learning_by(clock)
        return PhaseList([*listed, *extras.end], self.layout.across)

    @cached_property
    def at_marks(self) -> PhaseList:
        """What brings the tally up to date."""
        listed = []
        if self.layout.length("joint backlog"):
            listed.append(self.counting._replace(kernel=phases.settle_joint))
        if self.layout.length("backlogs"):
            listed.append(Phase(phases.settle_deviations, self.players))
        if self.plan.feedback != GRADIENT:
            listed.append(Phase(phases.total_regrets, self.players))
        return PhaseList(listed)

    @cached_property
    def players(self) -> Jobs:
        """A job for each of the stage's vectors."""
        return jobs.player_jobs(self.layout)

    @property
    def drawing(self) -> Phase:
        return Phase(phases.draw, self.players)

    @cached_property
    def counting(self) -> Phase:
        """The phase that counts joint play."""
        kernel = phases.count_profile if self.plan.feedback == SAMPLED else phases.count_product
        cells = np.array([self.plan.joint])
        return Phase(kernel, jobs.joint_job(self.layout, cells), keeps=cells)

    @cached_property
    def answering(self) -> Phase:
        assert self.plan.stage.kernel is not None
        return Phase(self.plan.stage.kernel, jobs.game_job(self.layout))

    @property
    def scoring(self) -> Phase:
        return Phase(_SCORING[self.plan.feedback], self.players)

    @cached_property
    def learning(self) -> list[Phase]:
        return self._learning(self.layout.teams)

    @cached_property
    def opening(self) -> list[Phase]:
        """The learners that draw their first strategy."""
        return self._learning([team for team in self.layout.teams if team.learner.program.opens])

    def _learning_by(self, clock: Clock) -> list[Phase]:
        teams = self.layout.teams
        if not clock.learning:
            teams = [team for team in teams if team.learner.program.remembers]
        listed = self._learning(teams)
        for phase in listed:
            phase.jobs["clock_start"] = clock.start
            phase.jobs["learning"] = clock.learning
        return listed

    def _learning(self, teams: Sequence[Team]) -> list[Phase]:
        """A phase for each kernel among the teams."""
        by_kernel: dict[Kernel | Callback, list[Jobs]] = {}
        for team in teams:
            kernel = team.learner.kernel
            if kernel is not None:
                team.learner.kernel_address()  # which explains why a user's kernel does not compile
                by_kernel.setdefault(kernel, []).append(jobs.learner_jobs(self.layout, team))
        return [Phase(kernel, jobs.joined(parts)) for kernel, parts in by_kernel.items()]

    def copying(self, place: int, array: np.ndarray, writes: bool, first: int = 1) -> Phase:
        """A phase that `writes` some words of each row to an array, or else reads them from it.

        The array is (runs, size), or (runs, rounds, size) from round `first` on.
        """
        job = jobs.copying_job(self.layout, place, array, writes, first)
        return Phase(phases.copy_trail, job, keeps=array)
