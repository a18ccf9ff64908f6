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


def _plain(value: object, arrays: list[np.ndarray]) -> object:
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


def _revived(node: Any, data: IO[bytes]) -> Any:
    if isinstance(node, list):
        return [_revived(item, data) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        require_memory(8 * math.prod(node["shape"]), "a saved array")
        array = np.empty(node["shape"], _TYPES[choice("type", node["array"], _TYPES)])
        raw = array.reshape(-1).view(np.uint8)
        for start in range(0, len(raw), 2**22):
            raw[start : start + 2**22] = np.frombuffer(
                data.read(len(raw[start:][: 2**22])), np.uint8
            )
        return array
    ((kind, items),) = node.items()
    makers: dict[str, Any] = {"float": float, "dict": dict, "tuple": tuple}
    return makers[kind](_revived(items, data))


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
        require_memory(30 * archive.getinfo("hannan.json").file_size, "its description")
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
