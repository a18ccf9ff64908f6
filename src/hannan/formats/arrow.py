"""The rows of a large text file, parted and converted by Arrow."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.formats.cells import Cells, Coded, Instants
from hannan.formats.numbers import MISSING

_LARGEST_BLOCK = 2**26
_TO_FLOATS = pc.CastOptions(pa.float64())


class ArrowCells(Cells):
    """A column of text in which empty cells are null. No cell has an `absent` character."""

    def __init__(self, texts: pa.ChunkedArray, absent: str = "") -> None:
        self._texts = texts
        self._absent = absent

    def __len__(self) -> int:
        return len(self._texts)

    def text(self, i: int) -> str:
        return (self._texts[i].as_py() or "").strip()

    def coded(self) -> Coded:
        found = pc.dictionary_encode(self._texts, null_encoding="encode").combine_chunks()
        distinct = [text or "" for text in found.dictionary.to_pylist()]
        return Coded(distinct, np.from_dlpack(found.indices).astype(np.int64)).mapped(str.strip)

    def texts(self) -> list[str]:
        return [text or "" for text in pc.utf8_trim_whitespace(self._texts).to_pylist()]

    def as_given(self) -> Sequence[object]:
        return self._texts.to_pandas().array

    def contains(self, character: str) -> bool:
        if character in self._absent:
            return False
        stored = (chunk.buffers()[2] for chunk in self._texts.chunks)
        return any(character.encode() in letters.to_pybytes() for letters in stored if letters)

    def floats(self, decimal: str = ".") -> Floats | None:
        texts = self._texts
        if decimal == ",":
            if self.contains("."):
                return None
            texts = pc.replace_substring(texts, ",", ".")
        with suppress(pa.ArrowInvalid):
            return _floats(texts)
        with suppress(pa.ArrowInvalid):
            texts = pc.utf8_trim_whitespace(texts)
            missing = pc.is_in(pc.utf8_lower(texts), pa.array(MISSING))
            return _floats(pc.if_else(missing, None, texts))
        return None

    def instants(self) -> Instants | None:
        for kind in pa.timestamp("us"), pa.timestamp("us", "UTC"):
            with suppress(pa.ArrowInvalid):
                self._texts[:1].cast(kind)  # failing on every row would be slow
                return self._texts.cast(kind).to_numpy()
        return None

    def under(self, text: str) -> Cells:
        # Made from buffers, since `pa.array` would import pandas.
        letters = text.encode()
        ends = np.array([0, len(letters)], np.int32)
        top = pa.StringArray.from_buffers(1, pa.py_buffer(ends), pa.py_buffer(letters))
        return ArrowCells(pa.chunked_array([top, *self._texts.chunks]))


def _floats(texts: pa.ChunkedArray) -> Floats:
    values = pc.call_function("cast", [texts], _TO_FLOATS)
    if values.null_count:
        return values.to_numpy()
    # `to_numpy` would import pandas, which a game's file has no need of.
    whole = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return np.asarray(np.from_dlpack(whole), np.float64)


def read_body(
    data: bytes, span: slice, separator: str, width: int, first: int, last: int
) -> tuple[list[Cells], Ints]:
    """The columns of lines `first` to `last`, and the line of each row that is not blank."""

    def has(text: str) -> bool:
        return data.find(text.encode(), span.start, span.stop) >= 0

    body, quoted = memoryview(data)[span], has('"')
    if quoted and has(f'{separator} "'):
        raise InputError("Arrow sees no quote that follows a space")
    if separator == " " and not quoted and any(map(has, ["  ", "\t", "\n ", " \n"])):
        body = memoryview(b"\n".join(b" ".join(x.split()) for x in data[span].split(b"\n")))
    absent = "".join(x for x in ",." if not has(x) or (x == separator and not quoted))
    names = list(map(str, range(width)))
    # Wide rows need large blocks, or each column would come in many small pieces.
    block = min(max(2**20, 2**16 * width), _LARGEST_BLOCK)
    try:
        found = csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            csv.ReadOptions(column_names=names, block_size=block),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        raise InputError("the rows differ in length") from None
    lines = np.arange(first, first + len(found))
    if lines[-1] != last:  # some cells have line breaks
        breaks = sum(pc.count_substring(x, "\n").fill_null(0).to_numpy() for x in found.columns)
        lines += np.cumsum(breaks) - breaks
    if lines[-1] != last:
        raise InputError("a quote never closes")
    blank = _blank_rows(found)
    if len(blank):
        found, lines = found.take(np.delete(np.arange(len(lines)), blank)), np.delete(lines, blank)
    return [ArrowCells(texts, absent) for texts in found.columns], lines


def _blank_rows(table: pa.Table) -> Ints:
    blank = None
    for texts in table.columns:
        empty = pc.or_kleene(texts.is_null(), pc.utf8_is_space(texts))
        blank = empty if blank is None else pc.and_(blank, empty)
        if not pc.any(blank).as_py():
            return np.empty(0, np.int64)
    return np.flatnonzero(np.asarray(blank))
