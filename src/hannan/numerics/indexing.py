"""Reading and writing at an index that may differ from run to run, such as the action drawn.

Across the lanes the index is a pack. Short vectors are then swept with a comparison, which is
quicker than a gather or a scatter.
"""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import indices, load, or_across, packs, store, transposed
from hannan.numerics.memory import WIDTH, address_of, floats_at, part, row_of
from hannan.numerics.packs import Pack, if_equal, lane
from hannan.numerics.vectors import add_excess, scale, whole


def _pick_across(x: Floats, index: int) -> Pack:
    value = load(x, 0)
    for i in range(1, len(x)):
        value = if_equal(index, i, load(x, i), value)
    return value


@or_across(_pick_across)
def pick(x: Floats, index: int) -> float:
    """x[index]."""
    return x[np.uint64(index)]


def _put_across(x: Floats, index: int, value: Pack) -> None:
    for i in range(len(x)):
        store(x, i, if_equal(index, i, value, load(x, i)))


@or_across(_put_across)
def put(x: Floats, index: int, value: float) -> None:
    """x[index] = value."""
    x[np.uint64(index)] = value


@inline
def one_hot(out: Floats, index: int, value: float) -> None:
    """`value` at the index, and 0 elsewhere."""
    for i in packs(out):
        store(out, i, if_equal(indices(out, i), index, value, 0.0))


def _count_across(counts: Floats, index: int) -> None:
    if len(counts) <= 2 * WIDTH:
        for i in range(len(counts)):
            store(counts, i, load(counts, i) + if_equal(index, i, 1.0, 0.0))
    else:
        words = floats_at(address_of(counts), WIDTH * len(counts))
        for run in range(WIDTH):
            words[np.uint64(WIDTH * lane(index, run) + run)] += 1.0


@or_across(_count_across)
def count(counts: Floats, index: int) -> None:
    """counts[index] += 1, for a vector of any length."""
    counts[np.uint64(index)] += 1.0


def _add_excess_to_row_across(matrix: Floats, index: int, x: Floats, level: Pack) -> None:
    for j in range(len(x)):
        excess = load(x, j) - level
        for i in range(len(matrix)):
            line = row_of(matrix, i)
            store(line, j, if_equal(index, i, load(line, j) + excess, load(line, j)))


@or_across(_add_excess_to_row_across)
def add_excess_to_row(matrix: Floats, index: int, x: Floats, level: float) -> None:
    """matrix[index] += x - level. It spoils the row's padding."""
    add_excess(whole(row_of(matrix, index), len(x)), 1.0, whole(x, len(x)), level)


def _take_across(out: Floats, table: Floats, start: int) -> None:
    for first in range(0, len(out), WIDTH):
        entries = transposed(table, start + first)
        for j in range(WIDTH):
            if first + j < len(out):
                store(out, first + j, entries[j])


@or_across(_take_across)
def take(out: Floats, table: Floats, start: int) -> None:
    """out = table[start:start + len(out)], from a table that all runs share. It spoils padding."""
    n = len(out)
    scale(whole(out, n), 1.0, whole(part(table, start, n), n))
