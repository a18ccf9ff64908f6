"""The kernels that read payoffs from a table.

`reals` holds a table for each player, with her own action last. `ints` holds each player's stride
in the numbering of profiles, and then the number of profiles.
"""

from __future__ import annotations

from hannan.base.arrays import Floats
from hannan.games.stage import Turn, any_layout, payoffs_of, rules, size_of, strategy_of
from hannan.numerics.compiler import view
from hannan.numerics.indexing import take
from hannan.numerics.memory import part
from hannan.numerics.vectors import add_rows, fill, scale, whole


@any_layout
def look_up(turn: Turn) -> None:
    """What each action pays against the actions that the others drew."""
    players = len(turn.sizes)
    cells = turn.ints[players]
    before = after = 0  # the parts of a profile's number that earlier and later players give
    for k in range(players):
        after = after + turn.actions[k] * turn.ints[k]
    for k in range(players):
        n = size_of(turn, k)
        stride = turn.ints[k]
        after = after - turn.actions[k] * stride
        start = k * cells + (before * stride + after) * n
        take(payoffs_of(turn, k), turn.reals, start)
        before = before * n + turn.actions[k]


@view
def product_without(turn: Turn, skipped: int, room: Floats) -> Floats:
    """The product distribution of all players but one, built in `room` if it takes any."""
    room[0] = 1.0
    product = part(room, 0, 1)
    for k in range(len(turn.sizes) - 1, -1, -1):
        strategy = strategy_of(turn, k)
        size = len(product)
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
    """What each action pays against the others' mixtures."""
    cells = turn.ints[len(turn.sizes)]
    for k in range(len(turn.sizes)):
        payoffs = payoffs_of(turn, k)
        fill(whole(payoffs, len(payoffs)), 0.0)
        others = product_without(turn, k, turn.scratch)
        add_rows(payoffs, others, part(turn.reals, k * cells, cells))
