"""Win rates from games: each pair's own record, pulled toward the Bradley-Terry fit.

A pair's true rate is taken to scatter around its fitted rate p, with variance `scatter` p (1 - p).
Then two games of one pair are correlated, and the scatter is estimated from that correlation.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.ranking.pairs import Pairs
from hannan.ranking.strengths import PRIOR, advantages_of, fit_strengths, prior_for, win_rates

_LEAST_PULL = 0.5  # games that the fit is always worth, so that no estimate is 0 or 1
_REWEIGHTINGS = 3
_WIDE_AGENTS = 1  # imagined, as spread out as the weak prior, so that a small field stays near it


class Record(NamedTuple):
    """For each pair, its `games`, its `ties`, and the first agent's `wins` with half the ties."""

    pairs: Pairs
    wins: Floats
    ties: Floats
    games: Floats


class Scatter(NamedTuple):
    """How far pairs' true rates lie from the fit, as a share of p (1 - p).

    Attributes:
        size: The estimate, which chance can make negative.
        error: Its standard error, which is infinite if the games say nothing of it.
        null_error: That error, if there were no scatter.
        noise: One game's variance in the same unit: 1, or less where there are ties.
    """

    size: float
    error: float
    null_error: float
    noise: float

    def bounded(self, size: float) -> float:
        return min(max(size, 0.0), self.noise / (1 + _LEAST_PULL))

    def pull(self, size: float) -> float:
        """How many games the fit is worth beside a pair's own, at this size of scatter."""
        size = self.bounded(size)
        return self.noise / size - 1 if size > 0 else math.inf


def scatter_of(record: Record, strengths: Floats) -> Scatter:
    pairs, wins, ties, games = record
    rates = np.clip(win_rates(pairs.differences(strengths)), 1e-9, 1 - 1e-9)
    variances = games * rates * (1 - rates)
    squares = wins - ties / 4 - 2 * rates * wins + games * rates**2  # of each game's surprise
    noise = float(squares.sum() / variances.sum()) if len(games) else 0.0
    # The fit bends toward each pair, most toward one that has most of its agents' games.
    shares = 1 / pairs.totals(variances, variances).clip(1e-300)
    leverage = variances * (shares[pairs.first] + shares[pairs.second]) * (1 - 1 / pairs.agents)
    freedom = np.maximum(1 - leverage, 0.0)
    repeats = np.maximum(games - 1, 0.0)
    excess = ((wins - games * rates) ** 2 - freedom * squares) / variances
    informed = np.where(freedom > 1e-6, repeats, 0.0)
    if noise < 1e-9 or not informed.any():
        return Scatter(0.0, math.inf, math.inf, noise)
    size, errors = 0.0, []
    for _ in range(_REWEIGHTINGS):
        weights = informed / (noise + repeats * max(size, 0.0)) ** 2
        information = float(weights @ (freedom * repeats))
        size = float(weights @ excess) / information
        errors.append(math.sqrt(2 / information))
    return Scatter(size, errors[-1], errors[0], noise)


def blended(fitted: Floats, wins: Floats, games: Floats, pull: float) -> Floats:
    """The advantages of pairs whose `fitted` ones are worth `pull` games beside their own."""
    return (wins - games / 2 + pull * fitted) / (games + pull)


class Estimate:
    """The win rates that a record suggests.

    Attributes:
        strengths: Those of the plain fit, under the weak prior.
        pull: How many games the fit is worth beside each pair's own.
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        self.strengths = fit_strengths(record.pairs, record.wins, record.games)
        self.scatter = scatter_of(record, self.strengths)
        self.pull = self.scatter.pull(self.scatter.size)

    @cached_property
    def blurs(self) -> Floats:
        """The variance that chance gives each of the `strengths`."""
        pairs, _, _, games = self.record
        rates = win_rates(pairs.differences(self.strengths))
        variances = games * rates * (1 - rates)
        return self.scatter.noise / (pairs.totals(variances, variances) + PRIOR / 2)

    def advantages(self) -> Floats:
        """(n, n): the win rates less a half."""
        pairs, wins, _, games = self.record
        prior = self._field_prior()
        strengths = fit_strengths(pairs, wins, games, (prior, prior), self.strengths)
        advantages = advantages_of(strengths)
        if math.isfinite(self.pull):
            pairs.fill(advantages, blended(pairs.of(advantages), wins, games, self.pull))
        return advantages

    def _field_prior(self) -> float:
        """A prior as tight as the field is close, so that one lucky win does not top a long log."""
        trust = 1 / (1 + self.blurs) ** 2
        spread = max(float(trust @ (self.strengths**2 - self.blurs)), 0.0)
        variance = (spread + _WIDE_AGENTS * 2 / PRIOR) / (trust.sum() + _WIDE_AGENTS)
        return prior_for(variance / max(self.scatter.noise, 1e-9))
