"""Agents who beat each other in a circle, which no single scale of strength can describe."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.ranking.pairs import Pairs
from hannan.ranking.shrinkage import Estimate

_FALSE_ALARMS = 0.05
_MISFIT = NormalDist().inv_cdf(0.99)  # standard errors of scatter that rule out Bradley-Terry
# Among equals who each meet d others, leads of level q make fewer than the sum over lengths
# L >= 3 of (d q)^L / L cycles on average, which is under 0.05 where d q is this.
_LEADS_BY_CHANCE = 0.4


def clear_leads(estimate: Estimate) -> Bools:
    """(n, n): whether the row leads the column by so much that a cycle of such leads is real."""
    pairs, wins, ties, games = estimate.record
    leads = np.zeros((pairs.agents, pairs.agents))
    if len(games) < 3:
        return leads > 0
    # Every false cycle has a false lead, so it is enough that no lead at all is false.
    level = _FALSE_ALARMS / len(games)
    if estimate.scatter.size > _MISFIT * estimate.scatter.null_error:
        once = np.ones(len(games))
        most_rivals = pairs.totals(once, once).max()
        level = max(level, min(_FALSE_ALARMS, _LEADS_BY_CHANCE / most_rivals))
    pairs.fill(leads, (2 * wins - games) / np.sqrt(np.maximum(games - ties, 1.0)))
    return leads > -NormalDist().inv_cdf(level)


def strongest_cycle(advantages: Floats, leads: Bools) -> list[int]:
    """Agents who each lead the next, where the least advantage is greatest; or none."""
    winners, losers = np.divmod(np.flatnonzero(leads & (advantages > 0)), len(leads))
    arrows = Pairs(len(leads), winners, losers)
    if (arrows.differences(advantages.sum(axis=1)) > 0).all():  # one scale orders every lead
        return []
    arrows = _on_cycles(arrows)
    if not len(arrows.first):
        return []
    levels = np.unique(arrows.of(advantages))
    reached, beyond = 0, len(levels)
    while beyond - reached > 1:
        middle = (reached + beyond) // 2
        stronger = _on_cycles(arrows.only(arrows.of(advantages) >= levels[middle]))
        if len(stronger.first):
            arrows, reached = stronger, middle
        else:
            beyond = middle
    return _shortest_cycle(arrows, through=int(arrows.of(advantages).argmin()))


def _on_cycles(arrows: Pairs) -> Pairs:
    from scipy.sparse.csgraph import connected_components

    _, components = connected_components(arrows.graph(), connection="strong")
    return arrows.only(arrows.differences(components) == 0)


def _shortest_cycle(arrows: Pairs, through: int) -> list[int]:
    """The agents around the shortest cycle that has this arrow."""
    from scipy.sparse.csgraph import breadth_first_order

    winner, loser = int(arrows.first[through]), int(arrows.second[through])
    _, beaten_by = breadth_first_order(arrows.graph(), loser)
    cycle = [winner]
    while cycle[0] != loser:
        cycle.insert(0, int(beaten_by[cycle[0]]))
    return cycle
