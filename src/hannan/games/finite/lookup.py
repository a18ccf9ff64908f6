"""The kernels that read payoffs from a table."""

from __future__ import annotations

from hannan.base.arrays import Floats
from hannan.games.stage import Turn, any_layout, payoffs_of, rules, size_of, strategy_of
from hannan.numerics.compiler import view
from hannan.numerics.indexing import take
from hannan.numerics.memory import part
from hannan.numerics.vectors import add_rows, fill, scale, whole


@any_layout
def look_up(turn: Turn) -> None:
    # Each player's table has her own action last. `ints` holds the strides, then the size.
    players = len(turn.sizes)
    before = after = 0  # the parts of a profile's number that earlier and later players give
    for k in range(players):
        after = after + turn.actions[k] * turn.ints[k]
    for k in range(players):
        n, stride = size_of(turn, k), turn.ints[k]
        after = after - turn.actions[k] * stride
        start = k * turn.ints[players] + (before * stride + after) * n
        take(payoffs_of(turn, k), turn.reals, start)
        before = before * n + turn.actions[k]


@view
def product_without(turn: Turn, skipped: int, room: Floats) -> Floats:
    """The product distribution of all players but one, built in `room` if it takes any."""
    room[0] = 1.0
    product = part(room, 0, 1)
    for k in range(len(turn.sizes) - 1, -1, -1):
        strategy, size = strategy_of(turn, k), len(product)
        if k == skipped or len(strategy) == 1:
            continue
        if size == 1:
            product = strategy
            continue
        for i in range(len(strategy) - 1, -1, -1):  # backward, as `product` may start `room`
            scale(part(room, i * size, size), strategy[i], product)
        product = part(room, 0, size * len(strategy))
    return product


@rules
def weigh(turn: Turn) -> None:
    cells = turn.ints[len(turn.sizes)]
    for k in range(len(turn.sizes)):
        payoffs = payoffs_of(turn, k)
        fill(whole(payoffs, len(payoffs)), 0.0)
        add_rows(
            payoffs, product_without(turn, k, turn.scratch), part(turn.reals, k * cells, cells)
        )
