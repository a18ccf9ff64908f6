"""Plain, slow restatements of the definitions, which share no code with the package."""

import itertools
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog


def deviation_matrix(payoffs, joint, k):
    n = joint.shape[k]
    gains = np.zeros((n, n))
    for profile in np.ndindex(joint.shape):
        for j in range(n):
            moved = (*profile[:k], j, *profile[k + 1 :])
            gains[profile[k], j] += joint[profile] * (payoffs[k][moved] - payoffs[k][profile])
    return gains


def regrets(gains):
    swaps = gains[~np.eye(len(gains), dtype=bool)]
    return {
        "external": gains.sum(0).max(),
        "internal": swaps.max() if swaps.size else 0.0,
        "swap": gains.max(1).sum(),
    }


def product(strategies):
    joint = np.ones(())
    for strategy in strategies:
        joint = np.multiply.outer(joint, strategy)
    return joint


def gaps(payoffs, joint):
    players = range(joint.ndim)
    independent = product(joint.sum(tuple(set(players) - {k})) for k in players)
    cases = {
        "nash": (independent, "external"),
        "coarse": (joint, "external"),
        "correlated": (joint, "swap"),
    }
    return {
        concept: max(0, *(regrets(deviation_matrix(payoffs, play, k))[kind] for k in players))
        for concept, (play, kind) in cases.items()
    }


def game_value(matrix):
    m, n = matrix.shape
    found = linprog(
        np.r_[np.zeros(n), 1], np.c_[matrix, -np.ones(m)], np.zeros(m), [np.r_[np.ones(n), 0]], [1],
        [(0, None)] * n + [(None, None)],
    )  # fmt: skip
    return found.fun


def incentive_rows(payoffs, concept):
    rows, shape = [], payoffs.shape[1:]
    for k, n in enumerate(shape):
        told = np.indices(shape)[k]
        for i, j in itertools.product(range(n if concept == "correlated" else 1), range(n)):
            gain = np.take(payoffs[k], [j], axis=k) - payoffs[k]
            rows.append((gain * (told == i) if concept == "correlated" else gain).ravel())
    return np.array(rows)


def best_over_equilibria(payoffs, objective, concept):
    rows = incentive_rows(payoffs, concept)
    total = [np.ones(objective.size)]
    return -linprog(-objective.ravel(), rows, np.zeros(len(rows)), total, [1]).fun


def exactly_best_over_equilibria(payoffs, objective, concept):
    """In fractions, by Bland's rule. With a positive objective, sum(p) <= 1 binds by itself."""
    exact = np.vectorize(Fraction, otypes=[object])
    rows, worth = incentive_rows(exact(payoffs), concept), exact(objective).ravel()
    shift = 1 - worth.min()
    m, n = len(rows) + 1, len(worth)
    tableau = np.zeros((m + 1, n + m + 1), object)
    tableau[:m, :n], tableau[m, :n] = [*rows, [1] * n], -worth - shift
    tableau[:m, n:-1], tableau[m - 1, -1] = np.eye(m, dtype=int).tolist(), 1
    tableau, basis = exact(tableau), list(range(n, n + m))
    while (tableau[m] < 0).any():
        j = np.argmax(tableau[m] < 0)
        blocking = np.flatnonzero(tableau[:m, j] > 0)
        i = min(blocking, key=lambda i: (tableau[i, -1] / tableau[i, j], basis[i]))
        tableau[i] /= tableau[i, j]
        for other in np.flatnonzero(tableau[:, j]):
            if other != i:
                tableau[other] -= tableau[other, j] * tableau[i]
        basis[i] = j
    return float(tableau[m, -1] - shift)


def stationary(rates):
    system = np.vstack([(rates - np.diag(rates.sum(1))).T, np.ones(len(rates))])
    return np.linalg.lstsq(system, np.eye(len(system))[-1])[0]


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
