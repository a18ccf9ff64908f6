"""The jobs of a round's kernels: for each, where the things that it works on lie in a row."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Ints
from hannan.engine import phases
from hannan.engine.layout import RowLayout, Team
from hannan.engine.plan import SAMPLED
from hannan.numerics.kernel import Jobs
from hannan.numerics.memory import address
from hannan.regret.definitions import KINDS

_LEAST_SPAN = 1e-300  # payoffs that vary by less are constant, and every loss is 0


def player_jobs(layout: RowLayout) -> Jobs:
    """A job for each of the stage's vectors, for drawing and scoring."""
    plan, starts = layout.plan, layout.starts
    jobs = np.zeros(len(plan.stage.sizes), phases.PLAYER)
    jobs["n"] = plan.stage.sizes
    jobs["deviation_rows"] = plan.deviation_rows
    if plan.feedback == SAMPLED and plan.seats:
        jobs["bandit"] = [seat.bandit for seat in plan.seats]

    span = plan.high - plan.low
    jobs["high"] = plan.high
    jobs["shrink"] = 1 / np.where(span > _LEAST_SPAN, span, np.inf)

    jobs["strategy"] = starts["strategies"] + layout.vector_starts
    jobs["payoffs"] = starts["payoffs"] + layout.vector_starts
    jobs["loss"] = starts["losses"] + layout.vector_starts
    jobs["squares"] = starts["squares"] + layout.vector_starts
    jobs["totals"] = starts["totals"] + layout.total_starts
    jobs["deviations"] = starts["deviations"] + layout.deviation_starts
    jobs["backlog"] = starts["backlogs"] + layout.backlog_starts
    jobs["backlog_size"] = layout.backlog_sizes

    numbers = np.arange(len(jobs))
    jobs["action"] = starts["actions"] + numbers
    jobs["key"] = starts["draw keys"] + numbers
    jobs["earned"] = starts["earned"] + numbers
    jobs["regrets"] = starts["regrets"] + len(KINDS) * numbers
    jobs["favorite"] = starts["favorites"] + numbers
    jobs["changed_at"] = starts["changed at"] + numbers
    return jobs


def learner_jobs(layout: RowLayout, team: Team) -> Jobs:
    """A job for each of a team's seats."""
    plan, starts = layout.plan, layout.starts
    jobs = team.learner.job.repeat(len(team.seats))
    vector_starts = layout.seat_starts(team)
    memory_starts = team.start + team.learner.size * np.arange(len(jobs))
    jobs["strategy"] = starts["strategies"] + vector_starts
    jobs["loss"] = starts["losses"] + vector_starts
    jobs["memory"] = starts["states"] + memory_starts
    jobs["key"] = np.add(starts["own keys"], team.seats)
    jobs["actions"] = starts["actions"]
    jobs["players"] = len(plan.stage.sizes)
    jobs["player"] = [plan.seats[number].player for number in team.seats]
    return jobs


def game_job(layout: RowLayout, record: str = "record") -> Jobs:
    """The job of a kernel that sees a `Turn`, whose record is the named part of the row."""
    starts = layout.starts
    job = layout.plan.stage.board(
        strategies=starts["strategies"],
        payoffs=starts["payoffs"],
        actions=starts["actions"],
        record=starts[record],
        n_record=layout.length(record),
        scratch=starts["scratch"],
        n_scratch=layout.length("scratch"),
    )
    job["offsets"] = address(layout.vector_starts)
    job["width"] = layout.length("strategies")
    return job


def joint_job(layout: RowLayout, cells: Ints) -> Jobs:
    """The job of the kernels that count joint play. It points to `cells`, their one int."""
    job = game_job(layout, record="joint")
    job["ints"] = address(cells)
    job["n_ints"] = 1
    if layout.length("joint backlog"):
        job["n_record"] = layout.fields.size("joint") + layout.fields.size("joint backlog")
    return job


def copying_job(layout: RowLayout, place: int, array: np.ndarray, writes: bool, first: int) -> Jobs:
    """The job that `Round.copying` describes."""
    job = np.zeros(1, phases.TRAIL)
    job["address"] = address(array)
    job["run_stride"] = array.strides[0]
    job["round_stride"] = array.strides[1] if array.ndim == 3 else 0
    job["n"] = array.shape[-1]
    job["first"] = first
    job["writes"] = writes
    job["run"] = layout.starts["run"]
    job["place"] = place
    return job


def joined(jobs: list[Jobs]) -> Jobs:
    """`np.concatenate`, without its slow comparison of every record's fields."""
    return np.frombuffer(bytearray(b"".join(part.tobytes() for part in jobs)), jobs[0].dtype)
