"""Arrays over raw addresses, and calls through them: how separately compiled kernels meet."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from hannan.base.arrays import Floats

WORD = 8  # bytes in a float64, an int64 and an address
WIDTH = 8  # words in a pack, and in a cache line


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line, and have a pack to spare after them."""
    size = math.prod(shape)
    raw = np.zeros(size + 2 * WIDTH)
    skip = -raw.ctypes.data // WORD % WIDTH
    return raw[skip : skip + size].reshape(shape)


def as_aligned(values: Any) -> Floats:
    """The values as a flat vector that packs may touch: itself if it is one, or else a copy."""
    values = np.asarray(values, np.float64)
    owner = values.base
    if values.flags.c_contiguous and isinstance(owner, np.ndarray) and owner.flags.owndata:
        spare = owner.ctypes.data + owner.nbytes - values.ctypes.data - values.nbytes
        if spare >= WIDTH * WORD:
            return values.ravel()
    vector = aligned(values.size)
    vector.reshape(values.shape)[...] = values
    return vector


def _vector(context: Any, builder: Any, kind: Any, data: Any, size: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    item = context.get_constant(types.intp, context.get_abi_sizeof(array.data.type.pointee))
    populate_array(array, data=data, shape=[size], strides=[item], itemsize=item, meminfo=None)
    return array._getvalue()


def viewer(dtype: Any) -> Any:
    """A compiled function `(address, size) -> vector of dtype`."""
    kind = types.Array(dtype, 1, "C")

    def view(_: Any, address: Any, size: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            data = builder.inttoptr(args[0], context.get_data_type(dtype).as_pointer())
            return _vector(context, builder, kind, data, args[1])

        return kind(types.int64, types.int64), build

    return intrinsic(view)


floats_at = viewer(types.float64)
ints_at = viewer(types.int64)


def element(context: Any, builder: Any, kind: Any, vector: Any, index: Any) -> tuple[Any, Any]:
    """The pointer to `vector[index]`, and the vector's length."""
    array = context.make_array(kind)(context, builder, vector)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.add(array.nitems, index.type(1)))
    return builder.gep(array.data, [index]), array.nitems


@intrinsic
def part(_: Any, vector: Any, start: Any, size: Any) -> Any:
    """`vector[start:start + size]` without the clipping, which costs more than a short sum."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        element(context, builder, vector, args[0], builder.add(args[1], args[2]))
        data, _ = element(context, builder, vector, args[0], args[1])
        return _vector(context, builder, vector, data, args[2])

    return vector(vector, types.int64, types.int64), build


@intrinsic
def address_of(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(vector)(context, builder, args[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(vector), build


@intrinsic
def call(_: Any, kernel: Any, jobs: Any, count: Any, rows: Any, stride: Any, n: Any, t: Any) -> Any:
    """Call the kernel at an address; see `hannan.numerics.kernel` for the arguments."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 6)
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(*[types.int64] * 7), build
