"""The engine's own phases: drawing actions, turning payoffs into losses, and keeping score."""

from __future__ import annotations

from collections.abc import Callable

from hannan.base.arrays import Floats
from hannan.engine.backlog import add_product, settle
from hannan.games.finite.lookup import product_without
from hannan.games.stage import Turn, any_layout, rules, strategy_of
from hannan.numerics.compiler import inline, view
from hannan.numerics.indexing import add_excess_to_row, count, pick
from hannan.numerics.kernel import Body, Job, Kernel, job_type
from hannan.numerics.lanes import ints_in, load, matrix_in, packs, store
from hannan.numerics.memory import floats_at, part
from hannan.numerics.packs import fused
from hannan.numerics.streams import sample, uniform
from hannan.numerics.sums import dot
from hannan.numerics.vectors import add, add_excess, copy, favorite, padded, whole
from hannan.regret.definitions import KINDS, summarize

# One player's places in a row, but for `n`, `deviation_rows` (n or 1), `bandit` and sizes.
# A payoff becomes the loss (high - payoff) * shrink.
PLAYER = job_type(
    "n", "deviation_rows", "bandit", "strategy", "payoffs", "loss", "action", "key", "deviations",
    "totals", "earned", "regrets", "squares", "favorite", "changed_at",
    "backlog", "backlog_size",
    reals=("high", "shrink"),
)  # fmt: skip

# Copies `n` words from a row's `place` to a (runs, rounds, n) array if it `writes`, or else back.
# The array starts at round `first`.
TRAIL = job_type("address", "run_stride", "round_stride", "first", "writes", "run", "place", "n")

_KINDS = len(KINDS)


def for_each_player(any_layout: bool = False) -> Callable[[Body], Kernel]:
    return lambda body: Kernel(body, PLAYER, any_layout=any_layout)


@inline
def draw_action(player: Job, n: int, memory: Floats, t: int) -> int:
    key = ints_in(memory, player.key, 1)[0]
    action = sample(part(memory, player.strategy, n), uniform(key, t))
    ints_in(memory, player.action, 1)[0] = action
    return action


@for_each_player(any_layout=True)
def draw(player: Job, n: int, memory: Floats, t: int) -> None:
    draw_action(player, n, memory, t)


@any_layout
def count_profile(turn: Turn) -> None:
    """Count the actions drawn in the joint table, which is this kernel's record."""
    cell = turn.actions[0]
    for k in range(1, len(turn.sizes)):
        cell = cell * turn.sizes[k] + turn.actions[k]
    count(turn.record, cell)


@view
def _joint_parts(turn: Turn) -> tuple[Floats, Floats, int]:
    """These kernels' record is the joint table, its padding and its backlog. Also the last size."""
    cells = turn.ints[0]
    start = min(padded(cells), len(turn.record))  # with no backlog, the record has no padding
    backlog = part(turn.record, start, len(turn.record) - start)
    return part(turn.record, 0, cells), backlog, turn.sizes[len(turn.sizes) - 1]


@rules
def count_product(turn: Turn) -> None:
    """Add the product of the strategies to the joint table."""
    joint, backlog, _ = _joint_parts(turn)
    last = len(turn.sizes) - 1
    others = product_without(turn, last, turn.scratch)
    add_product(joint, others, strategy_of(turn, last), backlog, False)


@rules
def settle_joint(turn: Turn) -> None:
    joint, backlog, n = _joint_parts(turn)
    settle(joint, len(joint) // n, n, backlog, False)


@inline
def write_losses(player: Job, memory: Floats, payoffs: Floats) -> None:
    """The one place where every action's payoff becomes a learner's loss."""
    losses, high, shrink = part(memory, player.loss, len(payoffs)), player.high, player.shrink
    for i in packs(payoffs):
        store(losses, i, (high - load(payoffs, i)) * shrink)


@inline
def write_feedback(player: Job, n: int, memory: Floats, own: float) -> None:
    """Write all of a player's losses, or for a bandit only that of her `own` payoff."""
    if player.bandit:
        memory[player.loss] = (player.high - own) * player.shrink
    else:
        write_losses(player, memory, whole(part(memory, player.payoffs, n), n))


@for_each_player(any_layout=True)
def score_sampled(player: Job, n: int, memory: Floats, t: int) -> None:
    payoffs, action = part(memory, player.payoffs, n), ints_in(memory, player.action, 1)[0]
    own = pick(payoffs, action)
    write_feedback(player, n, memory, own)
    if player.deviation_rows == n:
        add_excess_to_row(matrix_in(memory, player.deviations, n, n), action, payoffs, own)
    else:
        add_excess(part(memory, player.deviations, n), 1.0, payoffs, own)
    count(part(memory, player.totals, n), action)
    part(memory, player.earned, 1)[0] += own


@for_each_player()
def score_expected(player: Job, n: int, memory: Floats, t: int) -> None:
    payoffs = part(memory, player.payoffs, padded(n))
    strategy = part(memory, player.strategy, padded(n))
    earned = dot(strategy, payoffs)
    write_losses(player, memory, payoffs)
    add(part(memory, player.totals, padded(n)), 1.0, strategy)
    part(memory, player.earned, 1)[0] += earned
    deviations = part(memory, player.deviations, player.deviation_rows * padded(n))
    if player.deviation_rows < n:
        add_excess(part(deviations, 0, padded(n)), 1.0, payoffs, earned)
    else:
        backlog = part(memory, player.backlog, player.backlog_size)
        add_product(deviations, part(strategy, 0, n), payoffs, backlog, True)


@for_each_player()
def settle_deviations(player: Job, n: int, memory: Floats, t: int) -> None:
    deviations = part(memory, player.deviations, player.deviation_rows * padded(n))
    settle(deviations, n, padded(n), part(memory, player.backlog, player.backlog_size), True)


@for_each_player()
def score_gradient(player: Job, n: int, memory: Floats, t: int) -> None:
    gradients, squares = part(memory, player.payoffs, n), part(memory, player.squares, n)
    write_losses(player, memory, gradients)
    add(part(memory, player.totals, n), 1.0, part(memory, player.strategy, n))
    for i in packs(squares):
        store(squares, i, fused(load(gradients, i), load(gradients, i), load(squares, i)))


@for_each_player()
def total_regrets(player: Job, n: int, memory: Floats, t: int) -> None:
    deviations = part(memory, player.deviations, player.deviation_rows * padded(n))
    room = part(memory, player.loss, n)  # free between rounds
    summarize(part(memory, player.regrets, _KINDS), deviations, player.deviation_rows, room)


@for_each_player()
def watch_favorite(player: Job, n: int, memory: Floats, t: int) -> None:
    """Note the round in which a player's likeliest action changes."""
    likeliest = favorite(part(memory, player.strategy, n))
    if likeliest != memory[player.favorite]:
        memory[player.favorite], memory[player.changed_at] = likeliest, t


def _copy_trail(job: Job, n: int, memory: Floats, t: int) -> None:
    run = ints_in(memory, job.run, 1)[0]
    kept = floats_at(job.address + run * job.run_stride + (t - job.first) * job.round_stride, n)
    if job.writes:
        copy(kept, part(memory, job.place, n))
    else:
        copy(part(memory, job.place, n), kept)


copy_trail = Kernel(_copy_trail, TRAIL)
