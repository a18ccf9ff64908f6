"""Copies of the runs' tallies at log-spaced rounds, which are called marks."""

from __future__ import annotations

import bisect
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints

_PER_DECADE, _DECADES = 8, 15
_MARKS = sorted({round(10 ** (k / _PER_DECADE)) for k in range(_PER_DECADE * _DECADES + 1)})


def most_marks(rounds: int) -> int:
    """A history of so many rounds has no more marks than this."""
    return _PER_DECADE * len(str(rounds)) + 1


def marks_between(start: int, stop: int) -> Ints:
    """The marks after round `start` and before `stop`, and then `stop`."""
    inside = _MARKS[bisect.bisect_right(_MARKS, start) : bisect.bisect_left(_MARKS, stop)]
    return np.array([*inside, stop])


class History(NamedTuple):
    """The tallies so far.

    Attributes:
        marks: The rounds, of which the last is the latest played.
        tallies: (runs, marks, words). It has one run if all are alike.
    """

    marks: Ints
    tallies: Floats

    def followed_by(self, later: History) -> History:
        """As if play had never stopped: a round that was kept only as the latest is dropped."""
        if not len(self.marks):
            return later
        kept = len(self.marks) if int(self.marks[-1]) in _MARKS else -1
        return History(
            np.concatenate([self.marks[:kept], later.marks]),
            np.concatenate([self.tallies[:, :kept], later.tallies], axis=1),
        )
