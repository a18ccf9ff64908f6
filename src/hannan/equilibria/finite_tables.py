"""Play in a finite game, as printed tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.reports import MOST_ROWS, Table, number
from hannan.games.finite.game import FiniteGame

_DUST = 1e-7  # probabilities below this are not listed


def _likeliest_first(probabilities: Floats) -> Ints:
    listed = np.flatnonzero(probabilities > _DUST)
    return listed[np.argsort(-probabilities[listed].round(9), kind="stable")]


def joint_table(game: FiniteGame, joint: Floats) -> Table:
    """The likeliest profiles."""
    cells = _likeliest_first(joint.ravel())
    rows = []
    for cell in cells[:MOST_ROWS]:
        profile = np.unravel_index(cell, game.shape)
        labels = [game.actions[k][action] for k, action in enumerate(profile)]
        rows.append([*labels, number(joint.flat[cell], 6)])
    return Table([*game.players, "probability"], rows, labeled=len(game.shape), total=len(cells))


def strategy_table(game: FiniteGame, strategies: Sequence[Floats]) -> Table:
    """Each player's likeliest actions. If they cannot all be shown, players share the room."""
    total = sum(int(np.count_nonzero(strategy > _DUST)) for strategy in strategies)
    room = MOST_ROWS if total <= MOST_ROWS else max(1, MOST_ROWS // len(strategies))
    rows = [
        [game.players[k], game.actions[k][action], number(strategy[action], 6)]
        for k, strategy in enumerate(strategies[:MOST_ROWS])
        for action in _likeliest_first(strategy)[:room]
    ]
    return Table(["player", "action", "probability"], rows, labeled=2, total=total)


def ranking_table(game: FiniteGame, k: int, paid: Floats, strategy: Floats, tie: float) -> Table:
    """Player k's actions, by what they pay in steps of `tie`, and then by their probability."""
    steps_behind = ((paid.max() - paid) / tie).round()
    rows = [
        [game.actions[k][action], number(paid[action], 6), number(strategy[action].round(7))]
        for action in np.lexsort((-strategy.round(6), steps_behind))
    ]
    return Table([game.players[k], "payoff", "probability"], rows, whole=True)
