"""Grouping equal rows of whole numbers in linear time, where sorting them would take seconds."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Ints
from hannan.games.trees.sequences import Indices
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.streams import splitmix


def numbered(rows: Ints) -> tuple[Ints, Ints]:
    """Number distinct rows as they first appear: each row's number, and each number's first row."""
    numbers = np.empty(len(rows), np.int64)
    firsts = np.empty(len(rows), np.int64)
    table = np.zeros(2 << len(rows).bit_length(), np.uint32)
    count = _number(np.ascontiguousarray(rows), table, numbers, firsts)
    return numbers, firsts[:count].copy()


@inline
def _are_equal(rows: Ints, i: int, j: int) -> bool:
    equal = True
    for column in range(rows.shape[1]):
        equal &= rows[i, column] == rows[j, column]
    return equal


@compiled
def _number(rows: Ints, table: Indices, numbers: Ints, firsts: Ints) -> int:
    """`table` is a hash table of one more than each number, with 0 where it is free."""
    count, mask = 0, len(table) - 1
    for i in range(len(rows)):
        digest = 0
        for column in range(rows.shape[1]):
            digest = splitmix(digest, rows[i, column])
        place = digest & mask
        while table[place] and not _are_equal(rows, i, firsts[table[place] - 1]):
            place = (place + 1) & mask
        if not table[place]:
            firsts[count] = i
            count += 1
            table[place] = count
        numbers[i] = table[place] - 1
    return count


def sorted_by(groups: Ints) -> Ints:
    """The stable order of small whole numbers."""
    sizes = np.bincount(groups)
    order = np.empty(len(groups), np.int64)
    _deal(groups, np.cumsum(sizes) - sizes, order)
    return order


@compiled
def _deal(groups: Ints, places: Ints, order: Ints) -> None:
    for i, group in enumerate(groups):
        order[places[group]] = i
        places[group] += 1
