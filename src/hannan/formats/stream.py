"""A run of numbers between spaces, as in the bodies of `.nfg` and `.gam` files."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.formats.numbers import number
from hannan.games.finite.game import MOST_AXES

_WORD = re.compile(r"\S+")
_PIECE = 2**16  # characters


def error_at(text: str, position: int, problem: str) -> InputError:
    line = text.count("\n", 0, position) + 1
    return InputError(f"line {line}: {problem}")


def word_error(text: str, start: int, index: int, problem: str) -> InputError:
    """An error about the word at `index` after `start`."""
    word = next(itertools.islice(_WORD.finditer(text, start), index, None))
    return error_at(text, word.start(), f"{brief(word[0])} {problem}")


def cells_of(shape: Sequence[int]) -> int:
    """How many profiles a header declares, if a table of them can be."""
    if not 0 < len(shape) <= MOST_AXES or min(shape) < 1:
        raise InputError(f"a game needs 1 to {MOST_AXES} players, each with an action")
    require_memory(16 * len(shape) * math.prod(shape), "the game that the header declares")
    return math.prod(shape)


def _numbers(piece: str) -> Floats:
    try:
        return np.loadtxt([piece.replace("\n", " ") + " 0"], comments=None, ndmin=1)[:-1]
    except ValueError:
        return np.array([number(word) for word in piece.split()], float)


def numbers_from(text: str, start: int, count: int, what: str) -> Floats:
    """Exactly `count` finite numbers, from `start` to the end."""
    cuts = [start]
    while cuts[-1] < len(text):  # pieces that fit the cache convert twice as fast
        cut = cuts[-1] + _PIECE
        word = _WORD.match(text, cut)
        cuts.append(word.end() if word else cut)
    values = np.concatenate([[], *(_numbers(text[a:b]) for a, b in itertools.pairwise(cuts))])
    good = np.isfinite(values)
    if not good.all():
        raise word_error(text, start, int(good.argmin()), "is not a finite number")
    if len(values) > count:
        raise word_error(text, start, count, f"is more than the {count:,} {what} declared")
    if len(values) < count:
        problem = f"the file ends after {len(values):,} of the {count:,} {what} declared"
        raise error_at(text, len(text.rstrip()), problem)
    return values
