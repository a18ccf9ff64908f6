"""Keeping the strategies, actions and payoffs of every so many rounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine import phases
from hannan.engine.plan import EXPECTED, GRADIENT, SAMPLED, Plan
from hannan.engine.round import Phase, Round
from hannan.numerics.indexing import pick
from hannan.numerics.kernel import Job, Jobs, Kernel, job_type
from hannan.numerics.lanes import ints_in, load, or_across, store
from hannan.numerics.memory import WIDTH, WORD, address, floats_at, part
from hannan.numerics.packs import lane
from hannan.numerics.sums import dot
from hannan.numerics.vectors import copy, padded

# A player's job, and where to keep her words. The `kept_` fields are addresses in the record of
# round `first`, strides are in bytes, and a payoff is kept as `origin + unit * payoff`.
_KEEPING = job_type(
    "run", "every", "first", "kept_strategy", "kept_action", "kept_payoff",
    "run_stride", "record_stride", "word_stride", "sampled", "expected",
    reals=("origin", "unit"),
)  # fmt: skip
_RECORD = np.dtype([*phases.PLAYER.descr, *_KEEPING.descr], align=True)


class Recorded(NamedTuple):
    """The records of a stretch of rounds.

    Attributes:
        rounds: (n,): the rounds kept.
        strategies: (runs, n, entries): the players' strategies, end to end.
        actions: (runs, n, K) in a finite game, where -1 marks a run that had stopped.
        payoffs: Likewise, with NaN.
    """

    rounds: Ints
    strategies: Floats
    actions: Ints
    payoffs: Floats


def words_per_round(plan: Plan) -> int:
    """One run's record has the strategies and then, in a finite game, the actions and payoffs."""
    sizes = plan.stage.sizes
    return int(sizes.sum()) + (0 if plan.feedback == GRADIENT else 2 * len(sizes))


def _keep_across(words: Floats, run: int, job: Job, start: int) -> None:
    start += lane(run, 0) * job.run_stride  # the eight runs lie side by side in the records too
    for i in range(len(words)):
        store(floats_at(start + i * job.word_stride, WIDTH), 0, load(words, i))


@or_across(_keep_across)
def _keep(words: Floats, run: int, job: Job, start: int) -> None:
    copy(floats_at(start + run * job.run_stride, len(words)), words)


def _record(job: Job, n: int, memory: Floats, t: int) -> None:
    number = t - job.first
    if job.every > 1:
        if number % job.every:
            return
        number //= job.every
    run = ints_in(memory, job.run, 1)[0]
    start = number * job.record_stride
    strategy = part(memory, job.strategy, n)
    payoffs = part(memory, job.payoffs, n)
    _keep(strategy, run, job, job.kept_strategy + start)
    if job.sampled or job.expected:
        action = ints_in(memory, job.action, 1)[0]
        earned = pick(payoffs, action) if job.sampled else dot(strategy, payoffs)
        _keep_one(memory[job.action], run, job, job.kept_action + start)
        _keep_one(job.origin + job.unit * earned, run, job, job.kept_payoff + start)


def _keep_one_across(word: float, run: int, job: Job, start: int) -> None:
    store(floats_at(start + lane(run, 0) * job.run_stride, WIDTH), 0, word)


@or_across(_keep_one_across)
def _keep_one(word: float, run: int, job: Job, start: int) -> None:
    floats_at(start + run * job.run_stride, 1)[0] = word


record = Kernel(_record, _RECORD, any_layout=True)


def recording(
    round: Round, runs: int, rounds: Ints, every: int, may_stop: bool
) -> tuple[Phase, Recorded]:
    """A phase that keeps the `rounds`, which are `every` apart, and the records that it fills."""
    sizes = round.plan.stage.sizes
    first_action = int(sizes.sum())
    first_payoff = first_action + len(sizes)
    words = _room(round, runs, len(rounds))
    if may_stop:
        words[:] = np.nan
        words.view(np.int64)[..., first_action:first_payoff] = -1
    jobs = _jobs(round, words, first=int(rounds[0]), every=every)

    words = np.broadcast_to(words, (runs, *words.shape[1:]))
    recorded = Recorded(
        rounds,
        strategies=words[..., :first_action],
        actions=words.view(np.int64)[..., first_action:first_payoff],
        payoffs=words[..., first_payoff:],
    )
    return Phase(record, jobs, keeps=words), recorded


def _room(round: Round, runs: int, records: int) -> Floats:
    """(runs or 1, records, words), which lie in memory as the rows do."""
    width = words_per_round(round.plan)
    if round.layout.across:
        return np.empty((records, width, padded(runs))).transpose(2, 0, 1)[:runs]
    return np.empty((1 if round.plan.alike else runs, records, width))


def _jobs(round: Round, words: Floats, first: int, every: int) -> Jobs:
    plan, sizes = round.plan, round.plan.stage.sizes
    jobs = np.zeros(len(sizes), _RECORD)
    for name in phases.PLAYER.names or ():
        jobs[name] = round.players[name]
    jobs["run"] = round.layout.starts["run"]
    jobs["first"] = first
    jobs["every"] = every
    jobs["sampled"] = plan.feedback == SAMPLED
    jobs["expected"] = plan.feedback == EXPECTED
    jobs["origin"], jobs["unit"] = plan.units

    word_stride = words.strides[2] if round.layout.across else WORD
    jobs["run_stride"], jobs["record_stride"] = words.strides[:2]
    jobs["word_stride"] = word_stride
    strategies = np.cumsum(sizes) - sizes
    actions = sizes.sum() + np.arange(len(sizes))
    jobs["kept_strategy"] = address(words) + word_stride * strategies
    jobs["kept_action"] = address(words) + word_stride * actions
    jobs["kept_payoff"] = address(words) + word_stride * (actions + len(sizes))
    return jobs
