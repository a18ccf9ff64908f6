"""Random streams: SplitMix64 (Steele, Lea and Flood, 2014) read at any position.

A draw depends only on a key and a counter, so threads, batches and resuming cannot change it.
"""

from __future__ import annotations

import math

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lanes import load, or_across
from hannan.numerics.memory import WIDTH, Code, Context, Definition
from hannan.numerics.packs import (
    FLOAT_PACK,
    FLOATS,
    INT_PACK,
    Pack,
    any_below,
    as_index,
    bits_below,
    if_below,
    if_equal,
    lowest_bit,
    repeated,
    running_sum,
    shifted_up,
    spread,
)
from hannan.numerics.sums import lane_total, total
from hannan.numerics.vectors import favorite, greatest, scale, whole

_GOLDEN, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def _like(code: Code, model: ir.Value, value: ir.Value) -> ir.Value:
    return repeated(code, value) if isinstance(model.type, ir.VectorType) else value


def _mix(code: Code, key: ir.Value, counter: ir.Value) -> ir.Value:
    def constant(value: int) -> ir.Value:
        return _like(code, key, counter.type(value))

    z = code.add(key, _like(code, key, code.mul(counter, counter.type(_GOLDEN))))
    z = code.mul(code.xor(z, code.lshr(z, constant(30))), constant(_FIRST))
    z = code.mul(code.xor(z, code.lshr(z, constant(27))), constant(_SECOND))
    return code.xor(z, code.lshr(z, constant(31)))


@intrinsic
def splitmix(_: Context, key: types.Type, counter: types.Type) -> Definition:
    """The stream's 64 bits at `counter`."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        return _mix(code, *args)

    return types.int64(types.int64, types.int64), build


@intrinsic
def uniform(_: Context, key: types.Type, counter: types.Type) -> Definition:
    """The stream's draw from [0, 1) at `counter`. A pack of keys gives a pack of draws."""
    packed = key == INT_PACK

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        bits = _mix(code, *args)
        top = code.lshr(bits, _like(code, bits, ir.IntType(64)(11)))
        count = code.uitofp(top, FLOATS if packed else ir.DoubleType())
        return code.fmul(count, _like(code, bits, ir.DoubleType()(2.0**-53)))

    if packed:
        return FLOAT_PACK(key, types.int64), build
    return types.float64(types.int64, types.int64), build


@compiled
def _fill_keys(table: Ints, root: int) -> None:
    for run in range(table.shape[0]):
        for stream in range(table.shape[1]):
            table[run, stream] = splitmix(splitmix(root, run + 1), stream + 1)


def root_key(seed: int) -> int:
    """The key from which a seed's streams come: run r has `splitmix(root, r + 1)`."""
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)[0])


def keys(seed: int, runs: int, streams: int) -> Ints:
    """A (runs, streams) table of keys. Each depends on its own indices, not on the table's size."""
    table = np.empty((runs, streams), np.int64)
    _fill_keys(table, root_key(seed))
    return table


def _sample_across(strategy: Floats, draw: Pack) -> int:
    n = len(strategy)
    # Each end is added up as `running_sum` does it: from pairs of places, then from fours.
    pair = pair_before = spread(-0.0)
    fours = (pair, pair, pair, pair)
    last, place, passed, searching = spread(-0.0), spread(0.0), spread(0.0), spread(1.0)
    for i in range(min(n, WIDTH) - 1):
        own = lane_total(strategy, i)
        four = (own + last) + pair_before
        end = four + fours[0]
        last, pair, pair_before = own, own + last, pair
        fours = (fours[1], fours[2], fours[3], four)
        searching = if_below(draw, end, 0.0, searching)
        place, passed = place + searching, if_below(0.0, searching, end, passed)
    action = as_index(place)
    if n > WIDTH:
        rest = draw - passed - _entry(strategy, action)
        action = as_index(place + if_below(rest, 0.0, 0.0, float(WIDTH)))
    chance = _entry(strategy, action)
    if any_below(chance, 5e-324):
        most, first = greatest(strategy), spread(0.0)
        for i in range(n - 1, -1, -1):
            first = if_below(load(strategy, i), most, first, i)
        drawn = spread(0.0)
        for i in range(n):
            drawn = if_equal(action, i, i, drawn)
        action = as_index(if_below(0.0, chance, drawn, first))
    return action


@inline
def _entry(strategy: Floats, action: int) -> Pack:
    """Across the lanes, an action's probability, and 0 past the last action."""
    chance = spread(0.0)
    for i in range(len(strategy)):
        chance = if_equal(action, i, load(strategy, i), chance)
    return chance


@or_across(_sample_across)
def sample(strategy: Floats, draw: float) -> int:
    """The action on which a uniform draw falls: first its place in a pack, then which pack.

    The strategy's padding must be zero.
    """
    n, chances = len(strategy), whole(strategy, len(strategy))
    by_place = load(chances, 0)
    for i in range(WIDTH, n, WIDTH):
        by_place = by_place + load(chances, i)
    ends = running_sum(by_place)
    action = place = lowest_bit(bits_below(draw, ends) | 1 << (min(n, WIDTH) - 1))
    rest = draw - shifted_up(ends)  # for every place at once, so that nothing waits for `place`
    for i in range(0, n - WIDTH, WIDTH):
        rest = rest - load(chances, i)
        action += WIDTH * (~bits_below(rest, 0.0) >> place & 1)
    if chances[np.uint64(action)] == 0.0:  # rounding carried the draw past an action's end
        return favorite(strategy)
    return action


@inline
def random_mixture(out: Floats, key: int, counter: int) -> None:
    """A uniform draw from the simplex, which uses `len(out)` counters. Along the lanes only."""
    for i in range(len(out)):
        out[i] = 1e-300 - math.log1p(-uniform(key, counter + i))
    scale(out, 1.0 / total(out), out)
