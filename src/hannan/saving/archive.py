"""The one file format for everything that is saved.

It is a zip file. `hannan.json` has the format's version and a tree of plain values, in which an
array is its type and shape. `arrays.bin` has the arrays' bytes, little-endian, in the same order.
"""

from __future__ import annotations

import hashlib
import json
import math
import numbers
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice, count
from hannan.base.limits import require_memory
from hannan.base.paths import PathName, opened_zip, replacing

VERSION = 2
Saved = dict[str, Any]  # plain values and arrays, as a file holds them
WHAT = "a file that Hannan saved"
_TYPES = {"f": "<f8", "i": "<i8"}
_CHUNK = 2**22  # bytes to read at once, so that a large array is never held twice
_GROWTH = 30  # at most, from the bytes of JSON to Python's objects


def _plain(value: object, arrays: list[np.ndarray]) -> object:
    """A value as JSON can hold it. Any arrays in it are added to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | numbers.Integral):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(value)}
    if isinstance(value, np.ndarray):
        arrays.append(np.asarray(value, _TYPES[value.dtype.kind], order="C"))
        return {"array": value.dtype.kind, "shape": value.shape}
    if isinstance(value, Mapping):
        return {"dict": [[_plain(key, arrays), _plain(x, arrays)] for key, x in value.items()]}
    if isinstance(value, list | tuple):
        items = [_plain(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    raise InputError(f"{brief(value)} cannot be saved: labels must be text or numbers")


def _revived(node: object, data: IO[bytes]) -> Any:
    """What `_plain` was given. Each array takes the next bytes of `data`."""
    match node:
        case list():
            return [_revived(item, data) for item in node]
        case {"array": kind, "shape": shape}:
            return _read_array(_TYPES[choice("type", kind, _TYPES)], shape, data)
        case {"float": str(text)}:
            return float(text)
        case {"dict": pairs}:
            return dict(_revived(pairs, data))
        case {"tuple": items}:
            return tuple(_revived(items, data))
        case dict():
            raise ValueError("a value is of no known kind")
    return node


def _read_array(dtype: str, shape: list[int], data: IO[bytes]) -> np.ndarray:
    require_memory(8 * math.prod(shape), "a saved array")
    array = np.empty(shape, dtype)
    raw = array.reshape(-1).view(np.uint8)
    for start in range(0, len(raw), _CHUNK):
        chunk = raw[start : start + _CHUNK]
        content = data.read(len(chunk))
        if len(content) < len(chunk):
            raise ValueError("there are fewer arrays than described")
        chunk[:] = np.frombuffer(content, np.uint8)
    return array


def fingerprint(tree: object) -> str:
    arrays: list[np.ndarray] = []
    digest = hashlib.sha256(json.dumps(_plain(tree, arrays)).encode())
    for array in arrays:
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()


def write_archive(path: PathName, tree: object) -> None:
    arrays: list[np.ndarray] = []
    header = json.dumps({"version": VERSION, "content": _plain(tree, arrays)})
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo("hannan.json"), header)
        with archive.open("arrays.bin", "w", force_zip64=True) as data:
            for array in arrays:
                data.write(array.reshape(-1).view(np.uint8).data)


def read_archive(path: Path) -> tuple[int, Saved]:
    """The file's format version, and what it holds."""
    with opened_zip(path, WHAT) as archive:
        require_memory(_GROWTH * archive.getinfo("hannan.json").file_size, "its description")
        header = json.loads(archive.read("hannan.json"))
        if header["version"] > VERSION:
            raise InputError(
                f"it has format version {header['version']}, from a newer Hannan; this one reads "
                f"up to version {VERSION}: upgrade Hannan"
            )
        with archive.open("arrays.bin") as data:
            tree = _revived(header["content"], data)
            if data.read(1):  # reaching the end also checks the checksum
                raise ValueError("there are more arrays than described")
    return count("its format version", header["version"]), tree
