"""Games in CSV, TSV, space-separated text and workbooks."""

from __future__ import annotations

from pathlib import Path

from hannan.base.errors import InputError
from hannan.base.inputs import choice
from hannan.formats import matrices, profiles
from hannan.formats.rows import write_rows
from hannan.formats.sheet import Sheet, read_sheet
from hannan.games.finite.table import Game

LAYOUTS = ("matrix", "pairs", "profiles")


def read(
    path: Path,
    *,
    layout: str | None = None,
    labels: str | None = None,
    symmetric: bool = False,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Game:
    return from_sheet(read_sheet(path, sheet, decimal), layout, labels, symmetric)


def from_sheet(sheet: Sheet, layout: str | None, labels: str | None, symmetric: bool) -> Game:
    if layout == "profiles" or not (layout or labels or symmetric):
        profiles.drop_row_numbers(sheet)
        layout = layout or ("profiles" if profiles.holds_profiles(sheet) else None)
    if layout is None:
        matrices.require_one_matrix(sheet)
    row_player = "" if layout == "profiles" else matrices.drop_row_player(sheet)
    layout = layout or ("pairs" if not symmetric and matrices.holds_pairs(sheet) else "matrix")
    if choice("layout", layout, LAYOUTS) == "matrix":
        return matrices.read_matrix(sheet, labels, symmetric, row_player)
    if symmetric or (labels and layout == "profiles"):
        raise InputError(f"{'symmetric' if symmetric else 'labels'} is not for layout {layout!r}")
    if layout == "pairs":
        return matrices.read_pairs(sheet, labels, row_player)
    return profiles.read_profiles(sheet)


def write(game: Game, path: Path, *, layout: str | None = None) -> None:
    if layout is None and len(game.shape) == 2 and matrices.fits_corner(game):
        layout = "matrix" if matrices.is_zero_sum(game) else "pairs"
    if choice("layout", layout or "profiles", LAYOUTS) == "profiles":
        write_rows(path, profiles.profile_rows(game))
    else:
        write_rows(path, matrices.matrix_rows(game, pairs=layout == "pairs"))
