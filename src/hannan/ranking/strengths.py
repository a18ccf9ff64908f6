"""The Bradley-Terry model: each agent has a strength, and the gap is the log odds of a win."""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline
from hannan.ranking.pairs import Pairs

# Each agent is credited with half a win and half a loss against an agent of strength 0.
# That keeps the strength finite for one that never lost, or never won.
PRIOR = 0.5

_MOST_STEPS = 200
_LARGEST_GAP = 700.0  # whose exponential is finite
_ELO_MEAN = 1000.0
_ELO_SCALE = 400 / math.log(10)


@inline
def win_rates(gaps: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-gaps, _LARGEST_GAP)))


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
    if start is None:  # the log odds of each agent's whole record
        losses = np.maximum(games - wins, 0.0)
        start = np.log((pairs.totals(wins, losses) + PRIOR) / (pairs.totals(losses, wins) + PRIOR))
    strengths = start.copy()
    priors = np.empty((2, pairs.agents))
    priors[0], priors[1] = prior
    slope, diagonal = np.empty((2, pairs.agents))
    weights = np.empty(len(games))
    for _ in range(_MOST_STEPS):
        _expand(pairs.first, pairs.second, wins, games, priors, strengths, slope, weights, diagonal)
        step = pairs.solve(weights, diagonal, slope, math.sqrt(tol) / 10)
        reach = max(step.max(), 0.0) - min(step.min(), 0.0)  # no gap changes by more
        if reach <= tol:
            return strengths + step
        # The logistic's curvature grows at most exponentially, so this much always gains.
        strengths += step * (math.log1p(reach) / reach)
    return strengths


@compiled
def _expand(
    first: Ints,
    second: Ints,
    wins: Floats,
    games: Floats,
    priors: Floats,
    strengths: Floats,
    slope: Floats,
    weights: Floats,
    diagonal: Floats,
) -> None:
    """Write the log likelihood's slope, and its curvature for each pair and each agent."""
    for i in range(len(strengths)):
        rate, prior_games = win_rates(strengths[i]), priors[0, i] + priors[1, i]
        slope[i] = priors[0, i] - prior_games * rate
        diagonal[i] = prior_games * rate * (1 - rate) + 1e-9
    for k in range(len(games)):
        i, j = first[k], second[k]
        rate = win_rates(strengths[i] - strengths[j])
        surprise = wins[k] - games[k] * rate
        slope[i] += surprise
        slope[j] -= surprise
        weights[k] = games[k] * rate * (1 - rate)
        diagonal[i] += weights[k]
        diagonal[j] += weights[k]
