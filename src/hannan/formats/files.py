"""Game files, by extension. A format is a module with `read(path)` and `write(game, path)`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Unpack

from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.base.paths import PathName, about, as_path, replacing
from hannan.base.suffixes import TABLE_SUFFIXES
from hannan.formats import arrays, efg, gam, game_tables, nfg
from hannan.formats.sources import Reading
from hannan.games.kinds import AnyGame

FORMATS: dict[str, ModuleType] = {
    ".nfg": nfg,
    ".efg": efg,
    ".gam": gam,
    **dict.fromkeys(arrays.SUFFIXES, arrays),
    **dict.fromkeys(TABLE_SUFFIXES, game_tables),
}


def _format_of(path: Path) -> ModuleType:
    return FORMATS[choice("file format", path.suffix.lower(), FORMATS)]


def _given(
    options: Mapping[str, object], function: Callable[..., object], path: Path
) -> dict[str, object]:
    """The options that were set, all of which the format's function must take."""
    given = {name: value for name, value in options.items() if value not in (None, False)}
    taken = inspect.signature(function).parameters
    foreign = [name for name in given if name not in taken]
    if foreign and "reading" not in taken:
        raise InputError(f"{foreign[0]} does not apply to {path.suffix} files")
    return given


def read_game(
    path: PathName,
    *,
    layout: str | None = None,
    labels: str | None = None,
    symmetric: bool = False,
    **reading: Unpack[Reading],
) -> AnyGame:
    """Read a game from `.nfg`, `.efg` (a tree), `.gam`, `.npy`, `.npz`, or a table.

    A table is a `.csv`, `.tsv`, `.txt`, `.xlsx` or `.parquet` file. The options are needed only
    where a file has two readings, and then the error names one.

    Args:
        path: The file.
        layout: "matrix" (one payoff in a cell), "pairs" (both), or "profiles" (a row for each).
        labels: Which have labels: "none", "rows", "columns" or "both".
        symmetric: Read a single matrix as a symmetric game, rather than as zero-sum.
        reading: The `decimal` mark, "." or ","; a workbook's `sheet`; the `encoding` of text that
            is not Unicode; and its `separator`: ",", ";", "|", "tab" or "space".
    """
    options = {"layout": layout, "labels": labels, "symmetric": symmetric, **reading}
    with about(path) as file:
        file.stat()  # a missing file is said to be so, whatever its extension
        read = _format_of(file).read
        game = read(file, **_given(options, read, file))
    if file.suffix.lower() not in (".nfg", ".efg", ".npz"):
        game.title = game.title or file.stem
    return game


def write_game(game: AnyGame, path: PathName, *, layout: str | None = None) -> None:
    """Write a game in the format that the extension names. `game.write(path)` does the same."""
    write = _format_of(as_path(path)).write
    with replacing(path) as draft:
        written = game if write is efg.write else game.tabulate()
        write(written, draft, **_given({"layout": layout}, write, draft))
