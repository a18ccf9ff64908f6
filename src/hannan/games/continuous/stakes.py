"""How large a gain is, for the payoffs at the profile where it is found.

The payoff range over the whole box is no measure: a pole in a corner, or a box that is merely
wide, makes any gain look small beside it.
"""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous.game import ContinuousGame, Responses
from hannan.games.continuous.line_search import ROUNDING

_PROBES = 24
_REACH = 0.25  # of each coordinate's size
_PLACED = 1e-9  # how exactly a profile can be placed from payoffs alone, as a share of its size
_MOST_LEVERAGE = 1000


def relative_gains(game: ContinuousGame, x: Floats, best: Responses) -> Floats:
    """Each player's gain beyond rounding, as a share of her stake, from 0 to 1."""
    lengths = game.region.lengths(x)
    moves = np.random.default_rng(0).uniform(-1, 1, (_PROBES, len(x)))
    moves[0], moves[1] = -1, 1
    payoffs = game.utilities(x[None])[0]
    changes = np.abs(game.utilities(game.region.clip(x + _REACH * lengths * moves)) - payoffs)
    rounding = ROUNDING * np.abs(payoffs)
    gains = best.payoffs - payoffs - rounding
    # A player who should be indifferent turns the others' rounding into a gain by going far.
    distances = np.abs(best.actions - x) / np.where(lengths > 0, lengths, 1.0)
    leverage = np.clip(np.maximum.reduceat(distances, game.starts[:-1]) - 1, 0, _MOST_LEVERAGE)

    shares = np.zeros(len(gains))
    for k in np.flatnonzero(gains > 0):
        visible = changes[changes[:, k] > rounding[k], k]
        shares[k] = gains[k] / max(gains[k], _stake(payoffs[k], visible))
    return np.maximum(shares - _PLACED * leverage, 0)


def _stake(payoff: float, changes: Floats) -> float:
    """How much a payoff typically changes nearby.

    So that a cliff does not count, it is capped by the payoff itself or, where that is about
    zero, by a multiple of the least change.
    """
    if not len(changes):
        return 0.0
    typical = np.sort(changes)[(len(changes) - 1) // 2]
    return float(min(typical, max(abs(payoff), 100 * changes.min())))
