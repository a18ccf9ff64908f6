"""Making a saved tree again. Compiled code trusts its arrays, so every index is checked first."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.games.trees.builder import Labels
from hannan.games.trees.nodes import CHANCE, LEAF, Nodes, linked
from hannan.games.trees.tree import Tree
from hannan.saving.archive import Saved


def saved_tree(nodes: Saved, labels: Saved, players: Sequence[str]) -> Tree:
    arrays, text = Nodes(**nodes), Labels(**labels)
    names = inputs.labels("players", players)
    if not (_is_sound(arrays, len(names)) and _fits(text, arrays)):
        raise InputError("its tree is damaged")
    return Tree(arrays, text, names)


def _is_sound(nodes: Nodes, players: int) -> bool:
    sets, outcomes, owners, widths, chances, payoffs = nodes
    if not all(x.dtype == np.int64 and x.ndim == 1 for x in (sets, outcomes, owners, widths)):
        return False
    if not (len(sets) == len(outcomes) > 0 and len(owners) == len(widths) and players > 0):
        return False
    limits = [
        (sets, LEAF, len(owners) - 1),
        (outcomes, 0, len(payoffs) - 1),
        (owners, CHANCE, players - 1),
        (widths, 1, len(sets)),
        (chances, 0, 1),
    ]
    if not all(((low <= x) & (x <= high)).all() for x, low, high in limits):
        return False
    if chances.shape != (widths.sum(),) or payoffs.shape[1:] != (players,):
        return False
    met = np.maximum.accumulate(np.append(LEAF, sets))  # sets are numbered as they are first met
    if np.diff(met).max() > 1 or met[-1] != len(owners) - 1 or not np.isfinite(payoffs).all():
        return False
    sums = np.bincount(np.repeat(np.arange(len(widths)), widths), chances)
    return np.allclose(sums, np.where(owners == CHANCE, 1, widths)) and linked(nodes) is not None


def _fits(labels: Labels, nodes: Nodes) -> bool:
    is_complete = len(labels.sets) == len(labels.numbers) == len(nodes.widths)
    return is_complete and list(map(len, labels.actions)) == nodes.widths.tolist()
