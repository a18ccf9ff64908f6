"""Games to time the solvers on. Each matrix family takes a size and a random generator."""

import math

import numpy as np

import hannan as hn


def _antisymmetric(x):
    return np.triu(x, 1) - np.triu(x, 1).T


def uniform(n, rng):
    return rng.random((n, n))


def low_rank(n, rng):
    return rng.normal(size=(n, 10)) @ rng.normal(size=(10, n)) + 0.1 * rng.normal(size=(n, n))


def skill(n, rng):
    ability = rng.normal(size=n)
    return np.tanh(ability[:, None] - ability) + 0.1 * _antisymmetric(rng.normal(size=(n, n)))


def blotto(n, rng):
    return hn.games.blotto(math.isqrt(2 * n) - 1, 1 + rng.random(3)).matrix


def tournament(n, rng):
    return _antisymmetric(rng.choice([-1.0, 1.0], (n, n)))


def security(n, rng):
    """Each patrol covers a twentieth of the targets; an uncovered one loses its worth."""
    return -(rng.random((n, n)) > 0.05).astype(float) * rng.uniform(0.8, 1, n)


def search(n, rng):
    """The seeker finds the hider with a chance that falls with their distance."""
    seek, hide = rng.random((2, n, 2))
    return np.exp(-((seek[:, None] - hide) ** 2).sum(-1) / 0.01)


def duplicated(n, rng):
    rows, columns = rng.integers(n // 3, size=(2, n))
    return rng.random((n // 3, n // 3))[np.ix_(rows, columns)]


def heavy_tails(n, rng):
    return rng.standard_t(1.5, (n, n))


def wide(n, rng):
    return rng.normal(size=(max(n // 10, 2), n * 10))


def tall(n, rng):
    return rng.random((n * 4, max(n // 4, 2)))


def duel(n, rng):
    """A silent duel: each picks when to fire, and is more accurate later."""
    x, y = np.sort(rng.random((2, n)))
    return x[:, None] - y + np.sign(x[:, None] - y) * x[:, None] * y


def sparse_wins(n, rng):
    return (rng.random((n, n)) < 10 / n) * rng.random((n, n))


def patrol(n, rng):
    """The seeker finds a hider who is within a few places on a line."""
    return (np.abs(np.subtract.outer(np.arange(n), np.arange(n))) <= 3) * rng.uniform(0.9, 1, n)


def small_integers(n, rng):
    return rng.integers(-2, 3, (n, n)).astype(float)


MATRICES = [
    *(uniform, low_rank, skill, blotto, tournament, security, search),
    *(duplicated, heavy_tails, wide, tall, duel, sparse_wins, patrol, small_integers),
]


def _offsets(n):
    return np.subtract.outer(np.arange(n), np.arange(n))


def diagonal(n, rng):
    return np.diag(rng.lognormal(size=n))


def signed_band(n, rng):
    return (np.abs(_offsets(n)) <= 5) * rng.normal(size=(n, n))


def ring(n, rng):
    """A patrol on a circle, whose places are listed in no order."""
    covered = (_offsets(n) % n < 4) * rng.uniform(0.5, 1, (n, n))
    return rng.permutation(rng.permutation(covered).T)


def cycle(n, rng):
    """Rock, paper, scissors with n hands, as win rates: each beats the next, and ties the rest."""
    beats = (_offsets(n) % n == 1) * rng.uniform(0.1, 0.5, (n, n))
    return 0.5 + beats - beats.T


BANDED = [diagonal, patrol, signed_band, ring, cycle]


def league(teams, rng, matches=20):
    """Margins from a few matches for each team. Most pairs never met, and are tied."""
    strength, wins = rng.normal(size=teams), np.zeros((teams, teams))
    home, away = rng.integers(teams, size=(2, matches * teams // 2))
    home_won = strength[home] - strength[away] > rng.logistic(size=len(home))
    np.add.at(wins, (np.where(home_won, home, away), np.where(home_won, away, home)), 1)
    return (wins - wins.T) / np.maximum(wins + wins.T, 1)


def covariant(n, rng, correlation):
    """Both players' payoffs, which are normal and correlated in each cell."""
    first, second = rng.normal(size=(2, n, n))
    return np.array([first, correlation * first + math.sqrt(1 - correlation**2) * second])


def all_pay(n, rng):
    return np.array(
        hn.games.auction(rng.uniform(0.6, 1, 2), np.linspace(0, 1, n), "all-pay").payoffs
    )


def first_price(n, rng):
    return np.array(hn.games.auction(rng.uniform(0.6, 1, 2), np.linspace(0, 1, n)).payoffs)


def inspection(n, rng):
    """A guard and an intruder each pick a site, whose worth they see differently."""
    caught, (worth, loot) = rng.random((n, n)) < 0.1, rng.uniform(0.5, 1, (2, n))
    return np.array([-worth * ~caught - 0.05 * rng.random((n, 1)), loot * ~caught])


def tight(shape, rng):
    """A random game that is nearly zero-sum, so it rarely has a pure equilibrium."""
    table = rng.random((len(shape), *shape))
    return hn.Game(table - 0.95 * table.mean(axis=0))
