"""Game files, by extension. A format is a module with `read(path)` and `write(game, path)`."""

from __future__ import annotations

import inspect
import os
from pathlib import Path
from typing import Any

from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.base.paths import about, as_path, replacing
from hannan.formats import arrays, gam, nfg, tables
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame

FORMATS: dict[str, Any] = {
    ".nfg": nfg,
    ".gam": gam,
    **dict.fromkeys((".npy", ".npz"), arrays),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".xlsx"), tables),
}


def _call(job: str, path: Path, *args: Any, **options: Any) -> Any:
    function = getattr(FORMATS[choice("file format", path.suffix.lower(), FORMATS)], job)
    given = {name: value for name, value in options.items() if value not in (None, False)}
    for name in given.keys() - inspect.signature(function).parameters.keys():
        raise InputError(f"{name} does not apply to {path.suffix} files")
    return function(*args, path, **given)


def read_game(
    path: str | os.PathLike[str],
    *,
    layout: str | None = None,
    labels: str | None = None,
    symmetric: bool = False,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Game:
    """Read a game from `.nfg`, `.gam`, `.npy`, `.npz`, `.csv`, `.tsv`, `.txt` or `.xlsx`.

    The options are needed only where a table has two readings, and then the error names one.

    Args:
        path: The file.
        layout: "matrix" (one payoff in a cell), "pairs" (both), or "profiles" (a row for each).
        labels: Which have labels: "none", "rows", "columns" or "both".
        symmetric: Read a single matrix as a symmetric game, rather than as zero-sum.
        decimal: The decimal mark, "." or ",".
        sheet: The name of a workbook's sheet.
    """
    with about(path) as file:
        file.stat()
        game = _call(
            "read",
            file,
            layout=layout,
            labels=labels,
            symmetric=symmetric,
            decimal=decimal,
            sheet=sheet,
        )
    if file.suffix.lower() not in (".nfg", ".npz"):
        game.title = game.title or file.stem
    return game


def write_game(game: AnyGame, path: str | os.PathLike[str], *, layout: str | None = None) -> None:
    """Write a game in the format that the extension names. `game.write(path)` does the same."""
    choice("file format", as_path(path).suffix.lower(), FORMATS)
    with replacing(path) as draft:
        _call("write", draft, game.tabulate(), layout=layout)
