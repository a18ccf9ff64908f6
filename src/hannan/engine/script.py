"""One learner facing a table of losses, with every strategy kept."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine import phases, workers
from hannan.engine.match import Match
from hannan.engine.round import Phase, PhaseList
from hannan.numerics.compiler import compiled
from hannan.numerics.kernel import Job, Kernel
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import WORD, address, aligned, floats_at, part, row_of
from hannan.numerics.streams import keys, sample, uniform
from hannan.numerics.vectors import copy, whole

# A player's job, the addresses of the tables, whether to draw, and the least loss allowed.
_TABLES = [("losses", "i8"), ("strategies", "i8"), ("draws", "i8"), ("low", "f8")]
_SCRIPT = np.dtype([*phases.PLAYER.descr, *_TABLES], align=True)
_NO_PHASES = PhaseList([])


def _note_losses(script: Job, n: int, memory: Floats, t: int) -> None:
    """Write what an adversary has charged into the table."""
    losses = floats_at(script.losses + WORD * n * (t - 1), n)
    for i in range(n):
        losses[i] = abs(memory[script.payoffs + i])


def _face_losses(script: Job, n: int, memory: Floats, t: int) -> None:
    """A whole round but for learning. No score is kept: it follows from the tables."""
    action = phases.draw_action(script, n, memory, t) if script.draws else 0
    start = WORD * n * (t - 1)
    copy(floats_at(script.strategies + start, n), part(memory, script.strategy, n))
    losses, payoffs = floats_at(script.losses + start, n), whole(part(memory, script.payoffs, n), n)
    for i in packs(losses):
        store(payoffs, i, script.low - load(losses, i))
    phases.write_feedback(script, n, memory, script.low - losses[np.uint64(action)])


note_losses, face_losses = Kernel(_note_losses, _SCRIPT), Kernel(_face_losses, _SCRIPT)


def play_script(match: Match, losses: Floats, low: float, draws: bool) -> Floats:
    """The strategies of a match's one learner, on an `aligned` table of losses.

    If the match's stage has a kernel, it is an adversary, whose losses fill the table. Without
    `draws`, the learner must not need an action.
    """
    strategies = np.empty(losses.shape)
    tables = address(losses), address(strategies), draws, low
    script = np.array([(*match.round.players[0].item(), *tables)], _SCRIPT)
    each_round = [Phase(face_losses, script), *match.round.learning]
    if match.plan.stage.kernel:
        each_round = [match.round.answering, Phase(note_losses, script), *each_round]
    match.open()
    work = workers.Work(PhaseList(each_round), _NO_PHASES, 0, np.array([len(losses)]))
    workers.advance(work, match.memory, match.layout.tally)
    match.rounds = len(losses)
    match.check_strategies()
    return strategies


@compiled
def _draw_each(actions: Ints, strategies: Floats, key: int, room: Floats) -> None:
    for t in range(len(actions)):
        copy(room, row_of(strategies, t))
        actions[t] = sample(room, uniform(key, t + 1))


def draws_from(strategies: Floats, seed: int) -> Ints:
    """The actions that a lone learner with this seed draws from these strategies, in turn."""
    actions, room = np.empty(len(strategies), np.int64), aligned(strategies.shape[1])
    _draw_each(actions, strategies, keys(seed, 1, 1)[0, 0], room)
    return actions
