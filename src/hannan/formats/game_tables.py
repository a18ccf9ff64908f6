"""Games in tables: which layout a table has, and which a game is written in."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.formats import matrices
from hannan.formats.margins import without_row_numbers
from hannan.formats.profiles import holds_profiles, profile_rows, read_profiles
from hannan.formats.rows import write_rows
from hannan.formats.sources import Reading, read_table
from hannan.formats.table import Table
from hannan.games.finite.table import Game

LAYOUTS = ("matrix", "pairs", "profiles")


def read(
    path: Path,
    *,
    layout: str | None = None,
    labels: str | None = None,
    symmetric: bool = False,
    **reading: Unpack[Reading],
) -> Game:
    return game_in(read_table(path, **reading), layout, labels, symmetric)


def game_in(table: Table, layout: str | None, labels: str | None, symmetric: bool) -> Game:
    try:
        return _by_layout(table, layout, labels, symmetric)
    except InputError as error:
        from hannan.formats.matchups.read import holds_matchups

        if holds_matchups(table):
            raise InputError(f"{error}; if it holds matchups, use rank (hannan rank)") from None
        raise


def _by_layout(table: Table, layout: str | None, labels: str | None, symmetric: bool) -> Game:
    if layout is not None:
        choice("layout", layout, LAYOUTS)
    if symmetric and layout in ("pairs", "profiles"):
        raise InputError(f"symmetric is not for layout {layout!r}")
    if layout == "profiles" and labels:
        raise InputError("labels is not for layout 'profiles'")
    if not labels:
        table = without_row_numbers(table)
    if layout == "profiles" or (not (layout or labels or symmetric) and holds_profiles(table)):
        return read_profiles(table)
    if layout is None:
        matrices.require_one_matrix(table)
    table, row_player = matrices.without_row_player(table)
    if layout == "pairs" or (not (layout or symmetric) and matrices.holds_pairs(table)):
        return matrices.read_pairs(table, labels, row_player)
    return matrices.read_matrix(table, labels, symmetric, row_player)


def write(game: Game, path: Path, *, layout: str | None = None) -> None:
    if layout is None and matrices.fits_matrix(game):
        layout = "matrix" if matrices.is_zero_sum(game) else "pairs"
    if choice("layout", layout or "profiles", LAYOUTS) == "profiles":
        write_rows(path, profile_rows(game))
    else:
        write_rows(path, matrices.matrix_rows(game, pairs=layout == "pairs"))
