"""A pack is eight numbers that the processor treats as one.

LLVM vectorizes only long loops, and libm's `exp` not at all, while games often have 3 or 10
actions. Packs serve every length, and fix the order of each sum, so results never depend on how
runs are batched.

`+ - * /` and the functions here take packs or plain numbers. Beside a pack, a number stands for
eight copies of itself. With no pack among the operands, the result is a plain number.
"""

from __future__ import annotations

import operator
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from hannan.numerics.memory import WIDTH, Code, Context, Definition

Pack = float  # to a type checker; compiled code has either
FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
INTS = ir.VectorType(ir.IntType(64), WIDTH)
_LANE = ir.IntType(32)


class PackType(types.Type):
    def __init__(self, element: types.Type) -> None:
        super().__init__(f"pack of {element}")
        self.element = element

    def can_convert_from(self, _: Context, other: types.Type) -> Conversion | None:
        return Conversion.safe if types.unliteral(other) == self.element else None


FLOAT_PACK, INT_PACK = PackType(types.float64), PackType(types.int64)


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Context, kind: PackType) -> None:
        super().__init__(manager, kind, FLOATS if kind == FLOAT_PACK else INTS)


def shuffled(code: Code, left: ir.Value, right: ir.Value, order: list[int]) -> ir.Value:
    return code.shuffle_vector(left, right, ir.Constant(ir.VectorType(_LANE, WIDTH), order))


def repeated(code: Code, value: ir.Value) -> ir.Value:
    """A pack as it is, or a number in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    return shuffled(code, code.insert_element(empty, value, _LANE(0)), empty, [0] * WIDTH)


def llvm_call(code: Code, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return code.call(cgutils.get_or_insert_function(code.module, kind, name), args)


@lower_cast(types.Number, PackType)
def _cast(_: Context, code: Code, _old: types.Type, _new: types.Type, value: ir.Value) -> ir.Value:
    return repeated(code, value)


def _operation(
    emit: Callable[..., ir.Value], *operands: types.Type, result: types.Type | None = None
) -> Definition:
    """An intrinsic on floats, or on packs if any operand is one."""
    kinds = [kind if isinstance(kind, PackType) else types.float64 for kind in operands]
    packed = FLOAT_PACK in kinds

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        return emit(code, *(repeated(code, arg) if packed else arg for arg in args))

    return (result or (FLOAT_PACK if packed else types.float64))(*kinds), build


def _define(symbol: object, float_instruction: str, int_instruction: str | None) -> None:
    @type_callable(symbol)
    def infer(_: Context) -> Callable[[types.Type, types.Type], PackType | None]:
        def result(a: types.Type, b: types.Type) -> PackType | None:
            for pack in (FLOAT_PACK, INT_PACK) if int_instruction else (FLOAT_PACK,):
                if pack in (a, b) and {a, b} <= {pack, pack.element}:
                    return pack
            return None

        return result

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        a, b = (repeated(code, arg) for arg in args)
        return getattr(code, float_instruction if a.type == FLOATS else str(int_instruction))(a, b)

    for left, right in (PackType, PackType), (PackType, types.Number), (types.Number, PackType):
        lower_builtin(symbol, left, right)(build)


_define(operator.add, "fadd", "add")
_define(operator.iadd, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.isub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", None)


def _function(name: str) -> Callable[..., ir.Value]:
    """One of LLVM's functions, for a pack or a float."""

    def emit(code: Code, *args: ir.Value) -> ir.Value:
        kind = args[0].type
        return llvm_call(code, f"llvm.{name}.{'v8f64' if kind == FLOATS else 'f64'}", kind, *args)

    return emit


@intrinsic
def spread(_: Context, x: types.Type) -> Definition:
    """A pack of copies of x."""
    return _operation(repeated, x, result=FLOAT_PACK)


@intrinsic
def positions(_: Context) -> Definition:
    """The pack 0, 1, ..., 7."""
    numbers = ir.Constant(FLOATS, [float(i) for i in range(WIDTH)])
    return _operation(lambda _: numbers, result=FLOAT_PACK)


@intrinsic
def fused(_: Context, a: types.Type, b: types.Type, c: types.Type) -> Definition:
    """a * b + c."""
    return _operation(_function("fmuladd"), a, b, c)


@intrinsic
def root(_: Context, x: types.Type) -> Definition:
    return _operation(_function("sqrt"), x)


@intrinsic
def logarithm(_: Context, x: types.Type) -> Definition:
    return _operation(_function("log"), x)


@intrinsic
def magnitude(_: Context, x: types.Type) -> Definition:
    return _operation(_function("fabs"), x)


def _if_below(code: Code, a: ir.Value, b: ir.Value, yes: ir.Value, no: ir.Value) -> ir.Value:
    return code.select(code.fcmp_ordered("<", a, b), yes, no)


def _larger(code: Code, a: ir.Value, b: ir.Value) -> ir.Value:
    return _if_below(code, b, a, a, b)


def _smaller(code: Code, a: ir.Value, b: ir.Value) -> ir.Value:
    return _if_below(code, a, b, a, b)


@intrinsic
def if_below(
    _: Context, a: types.Type, b: types.Type, yes: types.Type, no: types.Type
) -> Definition:
    """`yes` where a < b, and `no` elsewhere."""
    return _operation(_if_below, a, b, yes, no)


@intrinsic
def if_equal(
    _: Context, i: types.Type, j: types.Type, yes: types.Type, no: types.Type
) -> Definition:
    """`yes` where the whole numbers i and j are equal, and `no` elsewhere."""
    kinds = [kind if kind == INT_PACK else types.int64 for kind in (i, j)]
    kinds += [kind if kind == FLOAT_PACK else types.float64 for kind in (yes, no)]
    packed = INT_PACK in kinds or FLOAT_PACK in kinds

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        i, j, yes, no = (repeated(code, arg) if packed else arg for arg in args)
        return code.select(code.icmp_signed("==", i, j), yes, no)

    return (FLOAT_PACK if packed else types.float64)(*kinds), build


@intrinsic
def any_below(_: Context, a: types.Type, b: types.Type) -> Definition:
    """Whether a < b anywhere."""

    def emit(code: Code, a: ir.Value, b: ir.Value) -> ir.Value:
        below = code.fcmp_ordered("<", a, b)
        if a.type != FLOATS:
            return below
        bits = code.bitcast(below, ir.IntType(WIDTH))
        return code.icmp_unsigned("!=", bits, bits.type(0))

    return _operation(emit, a, b, result=types.boolean)


@intrinsic
def larger(_: Context, a: types.Type, b: types.Type) -> Definition:
    """The larger of a and b; b where either is NaN."""
    return _operation(_larger, a, b)


@intrinsic
def smaller(_: Context, a: types.Type, b: types.Type) -> Definition:
    """The smaller of a and b; b where either is NaN."""
    return _operation(_smaller, a, b)


def _reduction(combine: Callable[..., ir.Value]) -> Callable[[Pack], float]:
    def emit(code: Code, x: ir.Value) -> ir.Value:
        for distance in 4, 2, 1:
            x = combine(code, x, shuffled(code, x, x, [i ^ distance for i in range(WIDTH)]))
        return code.extract_element(x, _LANE(0))

    return intrinsic(lambda _, x: _operation(emit, x, result=types.float64))


sum_of = _reduction(lambda code, a, b: code.fadd(a, b))
max_of = _reduction(_larger)
min_of = _reduction(_smaller)


@intrinsic
def running_sum(_: Context, x: types.Type) -> Definition:
    def emit(code: Code, x: ir.Value) -> ir.Value:
        zeros = ir.Constant(FLOATS, None)
        for distance in 1, 2, 4:
            x = code.fadd(x, shuffled(code, zeros, x, [WIDTH + i - distance for i in range(WIDTH)]))
        return x

    return _operation(emit, x)


@intrinsic
def shifted_up(_: Context, x: types.Type) -> Definition:
    """The pack 0, x[0], ..., x[6]."""

    def emit(code: Code, x: ir.Value) -> ir.Value:
        return shuffled(code, ir.Constant(FLOATS, None), x, list(range(WIDTH - 1, 2 * WIDTH - 1)))

    return _operation(emit, x)


@intrinsic
def bits_below(_: Context, a: types.Type, b: types.Type) -> Definition:
    """The whole number whose bit i says whether a < b in lane i."""

    def emit(code: Code, a: ir.Value, b: ir.Value) -> ir.Value:
        bits = code.bitcast(code.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
        return code.zext(bits, ir.IntType(64))

    return _operation(emit, a, b, result=types.int64)


@intrinsic
def lowest_bit(_: Context, bits: types.Type) -> Definition:
    """The place of the lowest bit that is set. There must be one."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        return code.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), build


@intrinsic
def low_bits_as_exponent(_: Context, x: types.Type) -> Definition:
    """The floats whose exponent fields are the lowest bits of a pack."""

    def emit(code: Code, x: ir.Value) -> ir.Value:
        shifted = code.shl(code.bitcast(x, INTS), ir.Constant(INTS, [52] * WIDTH))
        return code.bitcast(shifted, FLOATS)

    return _operation(emit, x)


@intrinsic
def as_index(_: Context, x: types.Type) -> Definition:
    """A pack of small whole floats as a pack of ints."""

    def emit(code: Code, x: ir.Value) -> ir.Value:
        # Most processors convert only to 32 bits.
        return code.sext(code.fptosi(x, ir.VectorType(_LANE, WIDTH)), INTS)

    return _operation(emit, x, result=INT_PACK)


@intrinsic
def lane(_: Context, x: PackType, index: types.Type) -> Definition:
    """One of a pack's numbers."""

    def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
        return code.extract_element(*args)

    return x.element(x, types.int64), build
