"""A bank, as compiled code sees it: many copies of one learner that one call updates."""

from __future__ import annotations

from typing import NamedTuple

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline, view
from hannan.numerics.lanes import packs_at, pitch
from hannan.numerics.memory import WIDTH, address_of, call, floats_at, part


class Copies(NamedTuple):
    """A row of memory for each copy, which starts with its strategy and then its losses.

    Attributes:
        memory: The rows, end to end.
        kernel: The address of the learner's kernel; 0 if it never learns.
        job: The address of that kernel's job.
        n: How many actions each copy has.
        width: The length of a row.
        height: How many rows there are.
    """

    memory: Floats
    kernel: int
    job: int
    n: int
    width: int
    height: int


@view
def strategy_of(copies: Copies, row: int) -> Floats:
    return part(copies.memory, row * copies.width, copies.n)


@view
def loss_of(copies: Copies, row: int) -> Floats:
    """Where to write the losses that a copy is to learn from."""
    return part(copies.memory, row * copies.width + pitch(copies.memory, copies.n), copies.n)


@inline
def learn_rows(copies: Copies, first: int, height: int, t: int) -> bool:
    """Let some rows learn from their losses of round `t`. False if a user's kernel failed."""
    if not copies.kernel:
        return True
    stride = copies.width * copies.memory.itemsize
    rows = address_of(copies.memory) + first * stride
    return call(copies.kernel, copies.job, 1, rows, stride, height, t) != 0


@inline
def learn(copies: Copies, t: int) -> bool:
    """Let every copy learn from its losses of round `t`. False if a user's kernel failed."""
    return learn_rows(copies, 0, copies.height, t)


@inline
def in_packs(copies: Copies) -> Copies:
    """A `Bank` that lies across the lanes, with each entry as a pack of eight copies'."""
    width = copies.width // WIDTH
    memory = packs_at(address_of(copies.memory), width * copies.height)
    return Copies(memory, copies.kernel, copies.job, copies.n, width, copies.height)


@inline
def bank_at(table: Ints, index: int) -> Copies:
    """One of the banks that `bank_table` lists."""
    entry = table[index]
    width, height = entry[4], entry[5]
    return Copies(floats_at(entry[0], width * height), entry[1], entry[2], entry[3], width, height)
