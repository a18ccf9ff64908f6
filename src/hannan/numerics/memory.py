"""Arrays over raw addresses, and calls through them: how separately compiled kernels meet."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import ArrayLike, NDArray

from hannan.base.arrays import Floats

WORD = 8  # bytes in a float64, an int64 and an address
WIDTH = 8  # words in a pack, and in a cache line

# An intrinsic is given Numba's context and its arguments' types. It returns its signature, and a
# function that writes its LLVM code.
Context = Any
Code: TypeAlias = ir.IRBuilder
Definition = tuple[object, Callable[..., object]] | None


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line, and have a pack to spare after them."""
    size = math.prod(shape)
    raw = np.zeros(size + 2 * WIDTH)
    skip = -address(raw) // WORD % WIDTH
    return raw[skip : skip + size].reshape(shape)


def address(array: NDArray[np.generic]) -> int:
    """From Python, where an array starts."""
    return array.ctypes.data


def as_aligned(values: ArrayLike) -> Floats:
    """The values as a flat vector that packs may touch: itself if it is one, or else a copy."""
    array = np.asarray(values, np.float64)
    owner = array.base
    if array.flags.c_contiguous and isinstance(owner, np.ndarray) and owner.flags.owndata:
        spare = address(owner) + owner.nbytes - address(array) - array.nbytes
        if spare >= WIDTH * WORD:
            return array.ravel()
    vector = aligned(array.size)
    vector.reshape(array.shape)[...] = array
    return vector


def array_over(
    context: Context,
    code: Code,
    kind: types.Array,
    data: ir.Value,
    shape: Sequence[ir.Value],
    pitch: ir.Value | None = None,
) -> ir.Value:
    """An array that owns no memory. Its rows start `pitch` entries apart."""
    array = context.make_array(kind)(context, code)
    item = context.get_constant(types.intp, context.get_abi_sizeof(array.data.type.pointee))
    strides = [item]
    for size in [pitch, *shape[-2:0:-1]][: len(shape) - 1]:
        strides.insert(0, code.mul(strides[0], size))
    data = code.bitcast(data, array.data.type)
    populate_array(
        array, data=data, shape=list(shape), strides=strides, itemsize=item, meminfo=None
    )
    return array._getvalue()


def viewer(dtype: types.Type) -> Callable[[int, int], NDArray]:
    """A compiled function `(address, size) -> vector of dtype`."""
    kind = types.Array(dtype, 1, "C")

    def view(_: Context, address: types.Type, size: types.Type) -> Definition:
        def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
            data = code.inttoptr(args[0], context.get_data_type(dtype).as_pointer())
            return array_over(context, code, kind, data, [args[1]])

        return kind(types.int64, types.int64), build

    return intrinsic(view)


floats_at = viewer(types.float64)
ints_at = viewer(types.int64)


def element(
    context: Context, code: Code, kind: types.Array, vector: ir.Value, index: ir.Value
) -> tuple[ir.Value, ir.Value]:
    """The pointer to `vector[index]`, and the vector's length."""
    array = context.make_array(kind)(context, code, vector)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, code, index, code.add(array.nitems, index.type(1)))
    return code.gep(array.data, [index]), array.nitems


@intrinsic
def part(_: Context, vector: types.Array, start: types.Type, size: types.Type) -> Definition:
    """`vector[start:start + size]` without the clipping, which costs more than a short sum."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        element(context, code, vector, args[0], code.add(args[1], args[2]))
        data, _ = element(context, code, vector, args[0], args[1])
        return array_over(context, code, vector, data, [args[2]])

    return vector(vector, types.int64, types.int64), build


@intrinsic
def resized(_: Context, vector: types.Array, size: types.Type) -> Definition:
    """The `size` entries that start where `vector` does, which may reach into its padding."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        data = context.make_array(vector)(context, code, args[0]).data
        return array_over(context, code, vector, data, [args[1]])

    return vector(vector, types.int64), build


@intrinsic
def row_of(_: Context, matrix: types.Array, index: types.Type) -> Definition:
    """`matrix[index]`, for a matrix whose rows are contiguous but may be padded."""
    kind = types.Array(matrix.dtype, 1, "C")

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        array = context.make_array(matrix)(context, code, args[0])
        height, length = cgutils.unpack_tuple(code, array.shape)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, code, args[1], height)
        offset = code.mul(args[1], code.extract_value(array.strides, 0))
        start = code.gep(code.bitcast(array.data, ir.IntType(8).as_pointer()), [offset])
        return array_over(context, code, kind, start, [length])

    return kind(matrix, types.int64), build


@intrinsic
def address_of(_: Context, vector: types.Array) -> Definition:
    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        data = context.make_array(vector)(context, code, args[0]).data
        return code.ptrtoint(data, ir.IntType(64))

    return types.int64(vector), build


@intrinsic
def call(
    _: Context,
    kernel: types.Type,
    jobs: types.Type,
    count: types.Type,
    rows: types.Type,
    stride: types.Type,
    height: types.Type,
    t: types.Type,
) -> Definition:
    """Call the kernel at an address; see `hannan.numerics.kernel` for the arguments."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 6)
        return code.call(code.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(*[types.int64] * 7), build
