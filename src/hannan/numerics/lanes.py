"""The two ways in which vectors lie in memory, and the steps that differ between them.

*Along* the lanes, a pack holds eight entries of one vector, and vectors are padded to whole
packs. *Across* the lanes, a pack holds the same entry of eight vectors, one for each run or copy.
Each entry, index and sum is then a pack too, so short vectors waste nothing.

Code that uses only this module, `packs` and `vectors` compiles for either layout, and gives the
same bits in both.

Loads and stores touch whole packs, because a partial write stalls the next read. So they are only
for memory that came from `aligned`, which has a pack to spare.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from hannan.base.arrays import Floats
from hannan.numerics.compiler import HELPER_OPTIONS, inline
from hannan.numerics.memory import (
    WIDTH,
    WORD,
    Code,
    Context,
    Definition,
    array_over,
    element,
    viewer,
)
from hannan.numerics.packs import (
    FLOAT_PACK,
    FLOATS,
    INT_PACK,
    INTS,
    Pack,
    PackType,
    llvm_call,
    max_of,
    min_of,
    repeated,
    shuffled,
)

LONGEST_ACROSS = 2 * WIDTH  # entries in a vector that lies across the lanes

Function = TypeVar("Function", bound=Callable[..., object])
packs_at = viewer(FLOAT_PACK)


def is_across(kind: types.Type) -> bool:
    return isinstance(getattr(kind, "dtype", kind), PackType)


def or_across(across: Callable[..., object]) -> Callable[[Function], Function]:
    """Like `inline`, but `across` stands in when the first argument lies across the lanes."""

    def register(along: Function) -> Function:
        @overload(along, jit_options=HELPER_OPTIONS, strict=False)
        def choose(*args: types.Type) -> Callable[..., object]:
            return across if is_across(args[0]) else along

        return along

    return register


def pitch_code(code: Code, vector: types.Array, n: ir.Value) -> ir.Value:
    if is_across(vector):
        return n
    return code.and_(code.add(n, n.type(WIDTH - 1)), n.type(-WIDTH))


@intrinsic
def pitch(_: Context, vector: types.Array, n: types.Type) -> Definition:
    """The room that `n` entries take in the layout of `vector`."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        return pitch_code(code, vector, args[1])

    return types.int64(vector, types.int64), build


@inline
def packs(x: Floats) -> range:
    """The index at which each of a vector's packs starts."""
    return range(0, len(x), pitch(x, 1))


def _inside(code: Code, start: ir.Value, size: ir.Value) -> ir.Value:
    """Which lanes of the pack at `start` are inside a vector."""
    # Spelled so that the masks fold away when the size is known to fill whole packs.
    last = code.and_(code.sub(size, size.type(1)), size.type(WIDTH - 1))
    more = code.icmp_signed("<", code.add(start, size.type(WIDTH)), size)
    last = repeated(code, code.select(more, size.type(WIDTH - 1), last))
    return code.icmp_unsigned("<=", ir.Constant(INTS, list(range(WIDTH))), last)


def _pack_at(
    context: Context, code: Code, kind: types.Array, vector: ir.Value, start: ir.Value
) -> tuple[ir.Value, ir.Value]:
    """The pointer to a pack in a vector, and the vector's length."""
    pointer, size = element(context, code, kind, vector, start)
    return code.bitcast(pointer, FLOATS.as_pointer()), size


def _loader(vector: types.Array, *fill: types.Type) -> Definition:
    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        pointer, size = _pack_at(context, code, vector, args[0], args[1])
        value = code.load(pointer, align=WORD)
        if is_across(vector):
            return value
        outside = repeated(code, args[2] if fill else ir.DoubleType()(0))
        return code.select(_inside(code, args[1], size), value, outside)

    return (FLOAT_PACK(vector, types.int64, *fill), build) if _is_vector(vector) else None


def _is_vector(kind: types.Type) -> bool:
    contiguous = isinstance(kind, types.Array) and kind.layout == "C"
    return contiguous and kind.dtype in (types.float64, FLOAT_PACK)


def _pack_or_float(kind: types.Type) -> types.Type:
    return kind if kind == FLOAT_PACK else types.float64


@intrinsic
def load(_: Context, vector: types.Array, start: types.Type) -> Definition:
    """The pack at `vector[start]`, with zeros past the vector's end."""
    return _loader(vector)


@intrinsic
def load_or(_: Context, vector: types.Array, start: types.Type, fill: types.Type) -> Definition:
    """The pack at `vector[start]`, with `fill` past the vector's end."""
    return _loader(vector, _pack_or_float(fill))


@intrinsic
def store(_: Context, vector: types.Array, start: types.Type, value: types.Type) -> Definition:
    """Write as much of a pack as fits, and rewrite what follows the vector unchanged."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> None:
        pointer, size = _pack_at(context, code, vector, args[0], args[1])
        pack = repeated(code, args[2])
        if not is_across(vector):
            pack = code.select(_inside(code, args[1], size), pack, code.load(pointer, align=WORD))
            # The fence keeps LLVM from turning this back into a partial write.
            pack = llvm_call(code, "llvm.arithmetic.fence.v8f64", FLOATS, pack)
        code.store(pack, pointer, align=WORD)

    signature = types.void(vector, types.int64, _pack_or_float(value))
    return (signature, build) if _is_vector(vector) else None


@intrinsic
def move(_: Context, target: types.Array, source: types.Array, start: types.Type) -> Definition:
    """Copy as much of a pack as fits `target`, between any two arrays of floats."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> None:
        there, size = _pack_at(context, code, target, args[0], args[2])
        here, _ = _pack_at(context, code, source, args[1], args[2])
        mask = ir.IntType(32)(WORD), _inside(code, args[2], size)
        zeros = ir.Constant(FLOATS, None)
        value = llvm_call(code, "llvm.masked.load.v8f64.p0", FLOATS, here, *mask, zeros)
        llvm_call(code, "llvm.masked.store.v8f64.p0", ir.VoidType(), value, there, *mask)

    return types.void(target, source, types.int64), build


@intrinsic
def indices(_: Context, vector: types.Array, start: types.Type) -> Definition:
    """The index of each entry in the pack at `vector[start]`."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        steps = [0] * WIDTH if is_across(vector) else list(range(WIDTH))
        return code.add(repeated(code, args[1]), ir.Constant(INTS, steps))

    return INT_PACK(vector, types.int64), build


@intrinsic
def ints_in(_: Context, memory: types.Array, start: types.Type, size: types.Type) -> Definition:
    """Like `part`, for words that hold whole numbers."""
    kind = types.Array(INT_PACK if is_across(memory) else types.int64, 1, "C")

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        data, _ = element(context, code, memory, args[0], args[1])
        return array_over(context, code, kind, data, [args[2]])

    return kind(memory, types.int64, types.int64), build


@intrinsic
def matrix_in(
    _: Context, memory: types.Array, start: types.Type, height: types.Type, n: types.Type
) -> Definition:
    """The matrix at `memory[start]`, whose rows are vectors of `n` entries."""
    kind = types.Array(memory.dtype, 2, "A")

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        data, _ = element(context, code, memory, args[0], args[1])
        return array_over(context, code, kind, data, args[2:], pitch_code(code, memory, args[3]))

    return kind(memory, types.int64, types.int64, types.int64), build


@intrinsic
def transposed(_: Context, table: types.Array, starts: types.Type) -> Definition:
    """Eight packs: pack j holds `table[start + j]` for each start in a pack of them."""
    kind = types.UniTuple(FLOAT_PACK, WIDTH)

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        # Loading rows and turning them is several times quicker than a gather instruction.
        starts = [code.extract_element(args[1], ir.IntType(32)(i)) for i in range(WIDTH)]
        pointers = [_pack_at(context, code, table, args[0], start)[0] for start in starts]
        rows = [code.load(pointer, align=WORD) for pointer in pointers]
        for bit in 1, 2, 4:
            lower = [(i ^ bit) + WIDTH if i & bit else i for i in range(WIDTH)]
            upper = [i + WIDTH if i & bit else i ^ bit for i in range(WIDTH)]
            rows = [
                shuffled(code, rows[i & ~bit], rows[i | bit], upper if i & bit else lower)
                for i in range(WIDTH)
            ]
        return context.make_tuple(code, kind, rows)

    return kind(table, starts), build


def _as_it_is(x: Floats, pack: Pack) -> Pack:
    return pack


@or_across(_as_it_is)
def max_over(x: Floats, running: Pack) -> float:
    """Finish a running maximum over the packs of `x`."""
    return max_of(running)


@or_across(_as_it_is)
def min_over(x: Floats, running: Pack) -> float:
    """Finish a running minimum over the packs of `x`."""
    return min_of(running)
