"""How large a gain is, for the payoffs at the profile where it is found.

The payoff range over the whole box is no measure: a pole in a corner, or a box that is merely
wide, makes any gain look small beside it.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous.line_search import ROUNDING
from hannan.games.continuous.region import Region

_PROBES = 24
_REACH = 0.25  # of each coordinate's size


def relative_gains(
    utilities: Callable[[Floats], Floats], region: Region, x: Floats, best_payoffs: Floats
) -> Floats:
    """Each player's gain beyond rounding, as a share of her stake, from 0 to 1."""
    moves = np.random.default_rng(0).uniform(-1, 1, (_PROBES, len(x)))
    moves[0], moves[1] = -1, 1
    nearby = region.clip(x + _REACH * region.lengths(x) * moves)
    payoffs = utilities(x[None])[0]
    rounding = ROUNDING * np.abs(payoffs)
    gains = best_payoffs - payoffs - rounding
    changes = np.abs(utilities(nearby) - payoffs)
    shares = np.zeros(len(gains))
    for k in np.flatnonzero(gains > 0):
        visible = changes[changes[:, k] > rounding[k], k]
        shares[k] = gains[k] / max(gains[k], _stake(payoffs[k], visible))
    return shares


def _stake(payoff: float, changes: Floats) -> float:
    """How much a payoff typically changes nearby, but no more than the payoff itself.

    The cap keeps a cliff from counting. A payoff of about zero is replaced by the least change.
    """
    if not len(changes):
        return 0.0
    return float(min(np.median(changes), max(abs(payoff), changes.min())))
