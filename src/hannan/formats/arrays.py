"""NumPy's `.npy` and `.npz` files. Nothing is ever unpickled."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import flag, floats
from hannan.base.limits import require_memory
from hannan.base.paths import about, as_path, damaged, opened_zip
from hannan.games.finite.table import Game

SUFFIXES: tuple[str, ...] = (".npy", ".npz")
_ORDERED = re.compile(r"(payoffs?_?)?[A-Za-z]|\D*\d+")
_LABELS = ("players", "title", "actions_")


def _array(file: IO[bytes]) -> np.ndarray:
    with damaged("a NumPy array"):
        old = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, _, kind = read_header(file)
        if kind.hasobject:
            raise InputError("it holds Python objects, which could run code: save numbers only")
        require_memory(np.prod(shape, dtype=float) * (kind.itemsize + 8), "the array declared")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            return {"payoffs": _array(file)}
    with opened_zip(path, "an .npz file") as archive:
        return {
            name.removesuffix(".npy"): _array(archive.open(name)) for name in archive.namelist()
        }


def array_file(source: object) -> Floats | None:
    """The one array in an `.npy` or `.npz` file, or None if the source is no such file."""
    if not isinstance(source, str | os.PathLike) or as_path(source).suffix.lower() not in SUFFIXES:
        return None
    with about(source) as path:
        arrays = list(read_arrays(path).values())
        if len(arrays) != 1:
            raise InputError(f"it must hold one array, not {len(arrays)}")
        return floats("the array", arrays[0])


def read(path: Path, *, symmetric: bool = False) -> Game:
    arrays = read_arrays(path)
    players = arrays["players"].tolist() if "players" in arrays else None
    title = arrays["title"].tolist() if "title" in arrays else ""
    actions = [x.tolist() for name, x in arrays.items() if name.startswith("actions_")] or None
    names = [name for name in arrays if not name.startswith(_LABELS)]
    if {"format", "shape", "data"} <= arrays.keys():
        return from_matrix(_sparse(path, arrays["shape"]), symmetric, players, actions, title)
    if len(names) > 1 and not all(map(_ORDERED.fullmatch, names)):
        raise InputError(f"it is unclear whose payoffs {brief(names)} are: name them A, B, ...")
    tables = [arrays[name] for name in sorted(names, key=lambda name: (len(name), name))]
    # One player's payoffs have two axes as well, and come with one name.
    alone = players is not None and np.size(players) == 1
    if len(tables) == 1 and tables[0].ndim == 2 and not alone:
        return from_matrix(tables[0], symmetric, players, actions, title)
    if symmetric:
        raise InputError("symmetric is for a single matrix, but this file has several")
    return Game(tables[0] if len(tables) == 1 else tables, players, actions, title)


def _sparse(path: Path, shape: np.ndarray) -> object:
    from scipy.sparse import load_npz

    with damaged("a sparse matrix"):
        require_memory(200.0 * shape.sum(dtype=float), "the matrix declared")
        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    return matrix


def from_matrix(
    matrix: object,
    symmetric: bool,
    players: Sequence[str] | None = None,
    actions: Sequence[Sequence[str]] | None = None,
    title: str = "",
) -> Game:
    """The game that a lone matrix stands for. It remembers how it was read."""
    game = Game.zero_sum(matrix, players, actions, title)
    if flag("symmetric", symmetric):
        if game.shape[0] != game.shape[1]:
            raise InputError(f"a symmetric game needs a square matrix, not {game.shape}")
        rows, columns = game.actions
        own = game.payoffs_to(0)
        if rows != columns and sorted(rows) == sorted(set(columns)):
            own, columns = own[:, list(map(columns.index, rows))], rows
        game = Game([own, own.T], game.players, [rows, columns], title)
    game.reading = "symmetric" if symmetric else "zero-sum"
    return game


def write(game: Game, path: Path) -> None:
    payoffs = game.payoffs_to(0) if hasattr(game, "matrix") else game.payoffs
    with path.open("wb") as file:
        if path.suffix.lower() == ".npz":
            actions = {f"actions_{k}": labels for k, labels in enumerate(game.actions)}
            named = {"payoffs": payoffs, "players": game.players, "title": game.title, **actions}
            np.savez(file, **named)  # type: ignore[arg-type]
        elif len(game.shape) == 1:
            raise InputError("in an .npy file one player would read as a matrix: use .npz")
        else:
            np.save(file, payoffs)
