"""Keeping the strategies, actions and payoffs of every so many rounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine import phases
from hannan.engine.plan import EXPECTED, SAMPLED, Plan
from hannan.engine.round import Phase, Round
from hannan.numerics.indexing import pick
from hannan.numerics.kernel import Job, Kernel
from hannan.numerics.lanes import ints_in, load, or_across, store
from hannan.numerics.memory import WIDTH, WORD, address, floats_at, part
from hannan.numerics.packs import lane
from hannan.numerics.sums import dot
from hannan.numerics.vectors import copy, padded

# A player's job, and the addresses of her words in the first record. Strides are in bytes.
_PLACES = (
    "run",
    "every",
    "first",
    "kept_strategy",
    "kept_action",
    "kept_payoff",
    "run_stride",
    "record_stride",
    "word_stride",
)
_EXTRAS = [(name, "i8") for name in (*_PLACES, "sampled", "expected")]
_RECORD = np.dtype([*phases.PLAYER.descr, *_EXTRAS, ("origin", "f8"), ("unit", "f8")], align=True)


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
    sizes = plan.stage.sizes
    return int(sizes.sum()) + (2 * len(sizes) if plan.feedback in (SAMPLED, EXPECTED) else 0)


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
    run, start = ints_in(memory, job.run, 1)[0], number * job.record_stride
    strategy, payoffs = part(memory, job.strategy, n), part(memory, job.payoffs, n)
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
    plan, sizes, width = round.plan, round.plan.stage.sizes, words_per_round(round.plan)
    distinct = 1 if plan.alike else runs
    if round.layout.across:
        words = np.empty((len(rounds), width, padded(runs))).transpose(2, 0, 1)[:runs]
    else:
        words = np.empty((distinct, len(rounds), width))
    actions = slice(int(sizes.sum()), int(sizes.sum()) + len(sizes))
    if may_stop:
        words[:] = np.nan
        words.view(np.int64)[:, :, actions] = -1
    jobs = np.zeros(len(sizes), _RECORD)
    for name in phases.PLAYER.names or ():
        jobs[name] = round.players[name]
    jobs["run"], jobs["every"], jobs["first"] = round.layout.starts["run"], every, rounds[0]
    jobs["run_stride"], jobs["record_stride"] = words.strides[:2]
    jobs["word_stride"] = words.strides[2] if round.layout.across else WORD
    jobs["kept_strategy"] = address(words) + jobs["word_stride"] * (np.cumsum(sizes) - sizes)
    jobs["kept_action"] = address(words) + jobs["word_stride"] * (
        actions.start + np.arange(len(sizes))
    )
    jobs["kept_payoff"] = jobs["kept_action"] + jobs["word_stride"] * len(sizes)
    jobs["sampled"], jobs["expected"] = plan.feedback == SAMPLED, plan.feedback == EXPECTED
    jobs["origin"], jobs["unit"] = plan.units
    words = np.broadcast_to(words, (runs, *words.shape[1:]))
    strategies, payoffs = words[..., : actions.start], words[..., actions.stop :]
    return Phase(record, jobs), Recorded(
        rounds, strategies, words.view(np.int64)[..., actions], payoffs
    )
