"""Arrays by name, laid end to end in a row of memory.

Python and compiled code both find an array from the same declaration, so no offset is ever
written by hand.
"""

from __future__ import annotations

import functools
import math
from collections import namedtuple
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hannan.base.arrays import Floats
from hannan.numerics.lanes import pitch_code
from hannan.numerics.memory import Code, Context, Definition, array_over
from hannan.numerics.vectors import padded

Shape = tuple[int, ...]


class Fields:
    """Where named arrays lie in a row.

    Along the lanes, each vector and each row of a matrix starts a pack, and single numbers are
    not padded. Across the lanes nothing is.

    Attributes:
        starts: The word at which each array starts.
        end: The first word after them, where a vector may start.
    """

    def __init__(self, shapes: Mapping[str, Shape], across: bool = False, start: int = 0) -> None:
        self.shapes, self.across = dict(shapes), across
        self.starts: dict[str, int] = {}
        for name, shape in self.shapes.items():
            self.starts[name] = self.pitch(start) if shape else start
            start = self.starts[name] + self.size(name)
        self.end = self.pitch(start)

    def pitch(self, n: int) -> int:
        """The room that a vector of `n` entries takes."""
        return n if self.across else padded(n)

    def size(self, name: str) -> int:
        shape = self.shapes[name]
        return math.prod(shape[:-1]) * self.pitch(shape[-1]) if shape else 1

    def view(self, rows: Floats, name: str) -> Floats:
        """One array in each of the rows, live and without its padding: (..., *shape)."""
        start, shape = self.starts[name], self.shapes[name]
        if not shape:
            return rows[..., start]
        if len(shape) == 1:
            return rows[..., start : start + shape[0]]
        words = rows[..., start : start + self.size(name)]
        return words.reshape(*rows.shape[:-1], *shape[:-1], self.pitch(shape[-1]))[..., : shape[-1]]

    def table(self) -> np.ndarray:
        """What compiled code reads: each array's start, and then its shape."""
        entries = [(self.starts[name], *shape) for name, shape in self.shapes.items()]
        return np.array([number for entry in entries for number in entry], np.int64)


class FieldType(NamedTuple):
    """What the compiler knows of an array.

    Attributes:
        per_action: Whether its last axis has the job's length `n`, so that loops can be dropped.
    """

    name: str
    axes: int
    per_action: bool


@functools.cache
def fields_viewer(
    fields: tuple[FieldType, ...], bare: bool, numbers_by_value: bool
) -> Callable[[Floats, int, int], tuple[Floats, ...]]:
    """A compiled function `(row, address of Fields.table, n) -> the arrays, by name`.

    Args:
        fields: The arrays.
        bare: Whether there is one, to be returned as it is.
        numbers_by_value: Whether a single number comes as a float, or as a vector of length 1.
    """
    names = [field.name for field in fields]
    named = namedtuple("_".join(["With", *names]), names)  # type: ignore[misc]

    def kind_of(field: FieldType, row: types.Array) -> types.Type:
        if field.axes == 0 and numbers_by_value:
            return row.dtype
        return types.Array(row.dtype, max(field.axes, 1), "A" if field.axes > 1 else "C")

    def view(_: Context, row: types.Array, table: types.Type, n: types.Type) -> Definition:
        kinds = [kind_of(field, row) for field in fields]
        result = kinds[0] if bare else types.BaseTuple.from_types(kinds, named)

        def build(context: Context, code: Code, _: object, args: list[ir.Value]) -> ir.Value:
            words = context.make_array(row)(context, code, args[0]).data
            whole = ir.IntType(64)
            entries, read, values = code.inttoptr(args[1], whole.as_pointer()), 0, []
            for field, kind in zip(fields, kinds, strict=True):
                places = range(read, read + 1 + field.axes)
                start, *shape = (code.load(code.gep(entries, [whole(i)])) for i in places)
                read = places.stop
                data = code.gep(words, [start])
                if field.per_action:
                    shape[-1] = args[2]
                if isinstance(kind, types.Array):
                    shape = shape or [whole(1)]
                    pitch = pitch_code(code, row, shape[-1])
                    values.append(array_over(context, code, kind, data, shape, pitch))
                else:
                    values.append(code.load(data))
            return values[0] if bare else context.make_tuple(code, result, values)

        return result(row, types.int64, types.int64), build

    return intrinsic(view)
