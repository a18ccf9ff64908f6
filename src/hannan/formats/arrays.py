"""NumPy's `.npy` and `.npz` files. Nothing is ever unpickled."""

from __future__ import annotations

import re
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from hannan.base.errors import InputError, brief
from hannan.base.inputs import flag
from hannan.base.limits import require_memory
from hannan.base.paths import damaged, opened_zip
from hannan.games.finite.table import Game, ZeroSumGame

_ORDERED = re.compile(r"(payoffs?_?)?[A-Za-z]|\D*\d+")
_LABELS = ("players", "title", "actions_")


def _array(file: IO[bytes]) -> Any:
    with damaged("a NumPy array"):
        old = npy.read_magic(file) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
        if kind.hasobject:
            raise InputError("it holds Python objects, which could run code: save numbers only")
        require_memory(np.prod(shape, dtype=float) * (kind.itemsize + 8), "the array declared")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def read_arrays(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            return {"payoffs": _array(file)}
    with opened_zip(path, "an .npz file") as archive:
        return {
            name.removesuffix(".npy"): _array(archive.open(name)) for name in archive.namelist()
        }


def read(path: Path, *, symmetric: bool = False) -> Game:
    arrays = read_arrays(path)
    names = [name for name in arrays if not name.startswith(_LABELS)]
    labels: dict[str, Any] = {
        name: arrays[name].tolist() for name in ("players", "title") if name in arrays
    }
    if actions := [x.tolist() for name, x in arrays.items() if name.startswith("actions_")]:
        labels["actions"] = actions
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        with damaged("a sparse matrix"):
            require_memory(200.0 * arrays["shape"].sum(dtype=float), "the matrix declared")
            if hasattr(matrix := load_npz(path), "check_format"):
                matrix.check_format()
            tables = [matrix]
    elif len(names) > 1 and not all(map(_ORDERED.fullmatch, names)):
        raise InputError(f"it is unclear whose payoffs {brief(names)} are: name them A, B, ...")
    else:
        tables = [arrays[name] for name in sorted(names, key=lambda name: (len(name), name))]
    # One player's payoffs have two axes as well, and come with one name.
    if len(tables) == 1 and tables[0].ndim == 2 and np.size(labels.get("players", ())) != 1:
        return from_matrix(tables[0], symmetric, **labels)
    if symmetric:
        raise InputError("symmetric is for a single matrix, but this file has several")
    return Game(tables[0] if len(tables) == 1 else tables, **labels)


def from_matrix(
    matrix: Any, symmetric: bool, players: Any = None, actions: Any = None, title: str = ""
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
    payoffs = game.payoffs_to(0) if isinstance(game, ZeroSumGame) else game.payoffs
    with path.open("wb") as file:
        if path.suffix.lower() == ".npz":
            actions: Any = {f"actions_{k}": labels for k, labels in enumerate(game.actions)}
            np.savez(file, payoffs=payoffs, players=game.players, title=game.title, **actions)
        elif len(game.shape) == 1:
            raise InputError("in an .npy file one player would read as a matrix: use .npz")
        else:
            np.save(file, payoffs)
