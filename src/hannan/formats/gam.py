"""GAMUT's `.gam` format: a block for each player, in which the first action varies fastest."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from hannan.base.errors import InputError
from hannan.formats.numbers import spelled
from hannan.formats.stream import cells_of, error_at, numbers_from
from hannan.formats.text import read_text, write_lines
from hannan.games.finite.game import MOST_AXES
from hannan.games.finite.table import Game

_COUNT = re.compile(r"\s*+([0-9]{1,30})(?!\S)")


def read(path: Path) -> Game:
    text = read_text(path)
    position = 0
    counts: list[int] = []
    while not counts or len(counts) <= counts[0] <= MOST_AXES:
        if not (match := _COUNT.match(text, position)):
            problem = "a .gam file starts with the number of players, and of each one's actions"
            raise error_at(text, position, problem)
        counts.append(int(match[1]))
        position = match.end()
    shape = counts[1:]
    try:
        cells = cells_of(shape)
    except InputError as error:
        raise error_at(text, position, str(error)) from None
    blocks = numbers_from(text, position, len(shape) * cells, "payoffs")
    return Game([block.T for block in blocks.reshape(len(shape), *shape[::-1])])


def write(game: Game, path: Path) -> None:
    header = [str(len(game.shape)), " ".join(map(str, game.shape)), ""]
    blocks = (" ".join(spelled(table.T.ravel())) for table in game.payoffs)
    write_lines(path, itertools.chain(header, blocks))
