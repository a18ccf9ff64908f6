"""What the joint play of a table tells of its players' scores, in the kernels' units."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import require_memory
from hannan.engine.match import Match
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import own_axis_last


def _counts(match: Match, game: FiniteGame, player: int) -> Floats:
    """(runs, others' profiles, n): the joint play, laid out as `faced_by` lays out payoffs."""
    counts = own_axis_last(match["joint"].reshape(match.runs, *game.shape), player + 1)
    return counts.reshape(match.runs, -1, game.shape[player])


def deviations_from_joint(match: Match, game: FiniteGame, player: int) -> Floats:
    """(runs, n, n): a player's deviation matrices."""
    n = game.shape[player]
    require_memory(24.0 * match.runs * n * n, "the regrets", "ask for fewer runs or actions")
    paid = _counts(match, game, player).transpose(0, 2, 1) @ game.tabulate().faced_by(player)
    return paid - paid.diagonal(axis1=1, axis2=2)[..., None]


def recount(match: Match, game: FiniteGame) -> None:
    """Find the scores again from the joint play, all of which must have been in this game.

    A window needs this. Its scores are differences of totals, in which one huge early payoff
    leaves no digit for the later ones, while counts of play lose nothing.
    """
    for player, n in enumerate(game.shape):
        counts, faced = _counts(match, game, player), game.tabulate().faced_by(player)
        earned = np.einsum("ron,on->r", counts, faced)
        match["earned"][:, player] = earned
        kept = match.layout.deviations_of(match.memory, player)
        if kept.shape[1] == n:
            kept[:] = deviations_from_joint(match, game, player)
        else:  # only the sums of its columns
            kept[:, 0] = counts.sum(axis=2) @ faced - earned[:, None]
    match.restart_history()
