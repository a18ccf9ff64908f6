"""Adding outer products to a matrix, several rounds at a time.

A matrix larger than the cache is as slow as memory. So each round's two vectors wait in a backlog,
and each row then takes them all in one visit. The additions keep their order, and so their bits.

A backlog is a pack with its count, and then a slot for each round: the weights, then the values.
"""

from __future__ import annotations

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline
from hannan.numerics.memory import WIDTH, part
from hannan.numerics.vectors import Sizes, add_excess, copy, padded

DEPTH = 16  # rounds
LEAST_CELLS = 2**17  # a smaller matrix stays in the cache, and needs no backlog


def backlog_size(height: Sizes, n: Sizes) -> Sizes:
    """The words of the backlog of a (height, n) matrix; 0 if it needs none."""
    return (height * n >= LEAST_CELLS) * (WIDTH + DEPTH * (padded(height) + padded(n)))


@inline
def _add_to_row(line: Floats, i: int, weights: Floats, values: Floats, from_own: bool) -> None:
    if weights[i]:
        add_excess(line, weights[i], values, values[i] if from_own else 0.0)


@inline
def settle(matrix: Floats, height: int, n: int, backlog: Floats, from_own: bool) -> None:
    """Add all that waits to the flat matrix, as `add_product` describes."""
    for i in range(height if len(backlog) else 0):
        for slot in range(int(backlog[0])):
            start = WIDTH + slot * (padded(height) + padded(n))
            weights, values = part(backlog, start, height), part(backlog, start + padded(height), n)
            _add_to_row(part(matrix, i * n, n), i, weights, values, from_own)
    if len(backlog):
        backlog[0] = 0.0


@inline
def add_product(
    matrix: Floats, weights: Floats, values: Floats, backlog: Floats, from_own: bool
) -> None:
    """Row i of the flat matrix gains `weights[i] * values`, now or when it is next settled.

    With `from_own`, `values[i]` is first taken from each of the values.
    """
    height, n = len(weights), len(values)
    if not len(backlog):
        for i in range(height):
            _add_to_row(part(matrix, i * n, n), i, weights, values, from_own)
        return
    start = WIDTH + int(backlog[0]) * (padded(height) + padded(n))
    copy(part(backlog, start, height), weights)
    copy(part(backlog, start + padded(height), n), values)
    backlog[0] += 1.0
    if backlog[0] == DEPTH:
        settle(matrix, height, n, backlog, from_own)
