"""The engine's own phases: drawing actions, turning payoffs into losses, and keeping score."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.finite.lookup import product_without
from hannan.games.stage import Turn, rules, strategy_of
from hannan.numerics.compiler import inline, view
from hannan.numerics.kernel import Kernel, record
from hannan.numerics.memory import WIDTH, WORD, address_of, floats_at, ints_at, part
from hannan.numerics.packs import fused, load, store
from hannan.numerics.streams import sample, uniform
from hannan.numerics.vectors import add, add_excess, copy, dot, padded, row
from hannan.regret.definitions import summarize

# All are places in a row, but for `n`, `rows` (of the deviation matrix: n or 1) and `bandit`.
# A payoff becomes the loss (high - payoff) * shrink.
PLAYER = record(
    "n", "rows", "bandit", "strategy", "payoffs", "loss", "action", "deviations", "totals",
    "scores", reals=("high", "shrink"),
)  # fmt: skip
EARNED, SCORES = 3, 4  # a player's scores are her three regrets, then her total payoff

# Copies `n` words between a row's `place` and a (runs, rounds, ...) array, if it `writes` or back.
TRAIL = record("address", "run_stride", "round_stride", "writes", "place", "n")
RUN = 0  # the place of the run's number in its row


@view
def _at(memory: int, place: int, size: int) -> Floats:
    return floats_at(memory + WORD * place, size)


def _each(job: Any) -> Callable[[Any], Kernel]:
    return lambda body: Kernel(body, None, job)


@inline
def _count_profile(turn: Turn) -> None:
    if len(turn.record):
        cell = 0
        for k in range(len(turn.sizes)):
            cell = cell * turn.sizes[k] + turn.actions[k]
        turn.record[np.uint64(cell)] += 1.0


@rules
def draw(turn: Turn) -> None:
    keys = ints_at(address_of(turn.scratch), len(turn.sizes))
    for k in range(len(keys)):
        turn.actions[k] = sample(strategy_of(turn, k), uniform(keys[k], turn.round))
    _count_profile(turn)


@rules
def count_profile(turn: Turn) -> None:
    _count_profile(turn)


@rules
def count_product(turn: Turn) -> None:
    last = len(turn.sizes) - 1
    others, strategy = product_without(turn, last, turn.scratch), strategy_of(turn, last)
    for i in range(len(others)):
        if others[i]:
            add(part(turn.record, i * len(strategy), len(strategy)), others[i], strategy)


@inline
def _to_losses(player: Any, memory: int, payoffs: Floats) -> None:
    """The one place where payoffs become a learner's losses."""
    losses, high, shrink = _at(memory, player.loss, len(payoffs)), player.high, player.shrink
    for i in range(0, len(payoffs), WIDTH):
        store(losses, i, (high - load(payoffs, i)) * shrink)


@_each(PLAYER)
def score_drawn(player: Any, memory: int, t: int) -> None:
    n, rows, action = player.n, player.rows, ints_at(memory + WORD * player.action, 1)[0]
    payoffs = _at(memory, player.payoffs, padded(n))
    own = payoffs[np.uint64(action)]
    if player.bandit:
        _to_losses(player, memory, part(payoffs, action, 1))
    else:
        _to_losses(player, memory, payoffs)
    line = player.deviations + (action * padded(n) if rows > 1 else 0)
    add_excess(_at(memory, line, padded(n)), 1.0, payoffs, own)
    _at(memory, player.totals + action, 1)[0] += 1.0
    _at(memory, player.scores, SCORES)[EARNED] += own


@_each(PLAYER)
def score_mixed(player: Any, memory: int, t: int) -> None:
    n, rows = player.n, player.rows
    payoffs, strategy = (
        _at(memory, player.payoffs, padded(n)),
        _at(memory, player.strategy, padded(n)),
    )
    deviations, earned = _at(memory, player.deviations, rows * padded(n)), dot(strategy, payoffs)
    _to_losses(player, memory, payoffs)
    add(_at(memory, player.totals, padded(n)), 1.0, strategy)
    _at(memory, player.scores, SCORES)[EARNED] += earned
    if rows < n:
        add_excess(row(deviations, 0, padded(n)), 1.0, payoffs, earned)
        return
    for i in range(n):
        if strategy[i]:
            add_excess(row(deviations, i, padded(n)), strategy[i], payoffs, payoffs[i])


@_each(PLAYER)
def score_point(player: Any, memory: int, t: int) -> None:
    n = player.n
    gradients, squares = _at(memory, player.payoffs, n), _at(memory, player.deviations, n)
    _to_losses(player, memory, gradients)
    add(_at(memory, player.totals, n), 1.0, _at(memory, player.strategy, n))
    for i in range(0, n, WIDTH):
        store(squares, i, fused(load(gradients, i), load(gradients, i), load(squares, i)))


@_each(PLAYER)
def total_regrets(player: Any, memory: int, t: int) -> None:
    deviations = _at(memory, player.deviations, player.rows * padded(player.n))
    room = _at(memory, player.loss, player.n)  # free between rounds
    summarize(_at(memory, player.scores, SCORES), deviations, player.rows, room)


@_each(TRAIL)
def copy_trail(job: Any, memory: int, t: int) -> None:
    run = ints_at(memory + WORD * RUN, 1)[0]
    kept = job.address + run * job.run_stride + (t - 1) * job.round_stride
    here = memory + WORD * job.place
    source, target = (here, kept) if job.writes else (kept, here)
    copy(floats_at(target, job.n), floats_at(source, job.n))
