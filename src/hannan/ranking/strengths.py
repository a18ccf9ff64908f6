"""The Bradley-Terry model: each agent has a strength, and the gap is the log odds of a win."""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats
from hannan.ranking.pairs import Pairs

# Each agent is credited with half a win and half a loss against an agent of strength 0.
# That keeps the strength finite for one that never lost, or never won.
PRIOR = 0.5

_MOST_STEPS = 200
_ELO_MEAN = 1000.0
_ELO_SCALE = 400 / math.log(10)


def win_rates(gaps: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * gaps)


def advantages_of(strengths: Floats) -> Floats:
    """(n, n): how far each agent's win rate against each other is above a half."""
    halves = 0.5 * strengths
    advantages = np.tanh(halves[:, None] - halves)
    advantages *= 0.5
    return advantages


def prior_for(variance: float) -> float:
    """The wins, and as many losses, that make strengths vary this much; at least the weak prior."""
    return max(2 / variance, PRIOR)


def elo_of(strengths: Floats) -> Floats:
    return _ELO_MEAN + _ELO_SCALE * (strengths - strengths.mean())


def fit_strengths(
    pairs: Pairs,
    wins: Floats,
    games: Floats,
    prior: tuple[Floats | float, Floats | float] = (PRIOR, PRIOR),
    start: Floats | None = None,
    tol: float = 1e-6,
) -> Floats:
    """The likeliest strengths, by Newton's method.

    Args:
        wins: Those of each pair's first agent, with half of the ties.
        prior: Each agent's wins and losses against an agent of strength 0.
        tol: A step this small is the last. It leaves a far smaller error.
    """
    prior_wins, prior_games = prior[0], prior[0] + prior[1]
    strengths = np.zeros(pairs.agents) if start is None else start.copy()
    for _ in range(_MOST_STEPS):
        rates, prior_rates = win_rates(pairs.differences(strengths)), win_rates(strengths)
        expected = games * rates
        surprise = wins - expected
        slope = pairs.totals(surprise, -surprise) + prior_wins - prior_games * prior_rates
        anchors = prior_games * prior_rates * (1 - prior_rates) + 1e-9
        step = pairs.solve(expected * (1 - rates), anchors, slope, math.sqrt(tol) / 10)
        reach = max(step.max(), 0.0) - min(step.min(), 0.0)  # no gap changes by more
        if reach <= tol:
            return strengths + step
        # The logistic's curvature grows at most exponentially, so this much always gains.
        strengths += step * (math.log1p(reach) / reach)
    return strengths
