"""The most profitable deviation, in words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.reports import number, plain

_MOST_COORDINATES = 8


class Deviation(NamedTuple):
    """How one player could have done better.

    Attributes:
        player: Her name.
        gain: What she gains per round.
        action: What she should play instead: a label, a continuous action, or in a tree a label
            for each information set at which she changes her move.
        instead_of: The action to replace, or None to replace them all.
    """

    player: str
    gain: float
    action: str | Floats | Mapping[str | int | float, str]
    instead_of: str | None = None

    def __str__(self) -> str:
        if self.gain <= 0:
            return "No player gains by deviating."
        action = self.action
        if isinstance(action, np.ndarray):
            shown = [number(coordinate) for coordinate in action[:_MOST_COORDINATES]]
            if len(action) > len(shown):
                shown.append("...")
            action = ", ".join(shown)
        how = f"always playing {action}"
        if self.instead_of is not None:
            how = f"playing {action} whenever it played {self.instead_of}"
        return plain(f"{self.player} gains {number(self.gain, 3)} a round by {how}.")


def best_action(player: str, labels: Sequence[str], gains: Floats) -> Deviation:
    """From the column sums of the deviation matrix, per round."""
    return Deviation(player, float(gains.max()), labels[int(gains.argmax())])


def best_swap(
    player: str, labels: Sequence[str], blocks: Iterable[tuple[Ints, Floats]]
) -> Deviation:
    """The single most profitable swap, from blocks of the deviation matrix, per round."""
    found = []
    for actions, block in blocks:
        i, j = divmod(int(block.argmax()), block.shape[1])
        found.append(Deviation(player, float(block[i, j]), labels[j], labels[actions[i]]))
    return max(found, key=lambda deviation: deviation.gain)
