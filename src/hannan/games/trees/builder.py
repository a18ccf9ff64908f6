"""Collecting a tree node by node, from a file or from rules."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hannan.base.errors import InputError
from hannan.games.trees.nodes import CHANCE, Nodes, require_room

_ROUNDING = 5e-6  # how far from 1 chances typed with six decimals may add up
_CHECK_EVERY = 2**12  # nodes
_NODES_PER_SET = 2  # what a set's Python objects weigh
_CHARACTERS_PER_NODE = 100


@dataclass
class Labels:
    """A tree's text. The first three have an entry for each set.

    Attributes:
        numbers: What each set is called among its player's, if it is not known by its label.
        nodes: The names of the nodes that have one.
        outcomes: Likewise.
    """

    sets: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    actions: list[tuple[str, ...]] = field(default_factory=list)
    nodes: dict[int, str] = field(default_factory=dict)
    outcomes: dict[int, str] = field(default_factory=dict)
    comment: str = ""


class TreeBuilder:
    """Takes the nodes depth first. Its errors lack a place, which the caller adds."""

    def __init__(self, players: int) -> None:
        self.players = players
        self.labels = Labels()
        self._sets, self._outcomes, self._owners = array("q"), array("q"), array("q")
        self._chances, self._payoffs = array("d"), array("d", [0.0] * players)
        self._counts = [0] * (players + 1)  # of each player's sets, and last of chance's
        self._shared: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._characters = 0

    def __len__(self) -> int:
        return len(self._sets)

    def new_set(
        self,
        owner: int,
        label: str,
        actions: tuple[str, ...],
        chances: Sequence[float] = (),
        number: int | None = None,
    ) -> int:
        if not actions:
            raise InputError("a node that is not a leaf needs at least one action")
        self._chances.extend(_settled(chances) if owner == CHANCE else [1.0] * len(actions))
        self._owners.append(owner)
        self._counts[owner] += 1
        self._characters += len(label)
        self.labels.sets.append(label)
        self.labels.numbers.append(self._counts[owner] if number is None else number)
        self.labels.actions.append(self._shared.setdefault(actions, actions))
        return len(self._owners) - 1

    def new_outcome(self, payoffs: Sequence[float]) -> int:
        self._payoffs.extend(payoffs)
        return len(self._payoffs) // self.players - 1

    def add_node(self, information_set: int, outcome: int = 0) -> None:
        self._sets.append(information_set)
        self._outcomes.append(outcome)
        if len(self._sets) % _CHECK_EVERY == 0:
            text = _NODES_PER_SET * len(self._owners) + self._characters / _CHARACTERS_PER_NODE
            require_room(len(self) + text, self.players, f"a tree of over {len(self):,} nodes")

    def nodes(self) -> Nodes:
        return Nodes(
            np.array(self._sets, np.int64),
            np.array(self._outcomes, np.int64),
            np.array(self._owners, np.int64),
            np.array(list(map(len, self.labels.actions)), np.int64),
            np.array(self._chances, np.float64),
            np.array(self._payoffs, np.float64).reshape(-1, self.players),
        )


def _settled(chances: Sequence[float]) -> Sequence[float]:
    """Chances that add up to 1. Those that already do keep every digit."""
    for chance in chances:
        if not 0 <= chance <= 1 + _ROUNDING:
            raise InputError(f"a chance must be between 0 and 1, not {chance:.9g}")
    total = math.fsum(chances)
    if abs(total - 1) > _ROUNDING:
        raise InputError(f"the chances add up to {total:.9g}, not to 1")
    return chances if abs(total - 1) < 1e-15 else [chance / total for chance in chances]
