"""A best response, in the user's terms."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.trees.extensive import ExtensiveGame, Key


def best_changes(game: ExtensiveGame, k: int, behavior: Floats, values: Floats) -> dict[Key, str]:
    """Player k's best response to the values, at the sets that it reaches and where it is new.

    The change that gains most at its own set comes first.
    """
    form, widths = game.form, game.widths[k]
    if not len(widths):
        return {}
    _, totals = form.best_responses(values)
    best = form.best_behavior(values, behavior)

    moves = form.moves[k]
    set_of_move = np.repeat(np.arange(len(widths)), widths)
    starts = np.cumsum(widths) - widths
    usual = np.add.reduceat(behavior[moves] * totals[moves], starts)
    changed = np.flatnonzero((form.plans(best)[moves] > 0) & (behavior[moves] < 1))
    gains = totals[moves[changed]] - usual[set_of_move[changed]]

    sets = list(game.information_sets[k].items())
    changes = {}
    for move in changed[np.argsort(-gains, kind="stable")]:
        key, actions = sets[set_of_move[move]]
        changes[key] = actions[move - starts[set_of_move[move]]]
    return changes
