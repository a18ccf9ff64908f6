"""Minimax, and the most even minimax, on tables that are degenerate, sparse or badly scaled."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog

import hannan as hn
import oracles
from hannan.numerics.lp import factors, simplex
from hannan.numerics.lp.even import most_even
from hannan.numerics.lp.work import finished


def gap(matrix, strategies):
    x, y = strategies
    return (matrix @ y).max() - (x @ matrix).min()


def antisymmetric(x):
    return np.triu(x, 1) - np.triu(x, 1).T


def league(teams, matches, rng):
    """Win rates from a few matches for each team, with the pairs that never met at 0.5."""
    strength, wins = rng.normal(size=teams), np.zeros((teams, teams))
    home, away = rng.integers(teams, size=(2, matches * teams // 2))
    result = np.sign(np.round(strength[home] - strength[away] + rng.logistic(size=len(home))))
    np.add.at(wins, (home, away), (1 + result) / 2)
    np.add.at(wins, (away, home), (1 - result) / 2)
    games = wins + wins.T
    return np.where(games > 0, wins / np.maximum(games, 1), 0.5)


def with_copies(matrix, rng):
    rows, columns = (np.r_[:n, rng.integers(n, size=1 + n // 2)] for n in matrix.shape)
    return matrix[np.ix_(rows, columns)]


def solved_evenly(matrix, **options):
    found = hn.solve(hn.Game.zero_sum(matrix), maximize="entropy", **options)
    assert found.converged
    assert gap(matrix, found.strategies) <= 2e-9 * np.ptp(matrix) + 1e-15 * np.abs(matrix).max()
    assert found.objective <= found.bound <= found.objective + 2e-8
    return found


def assert_most_even(matrix, p):
    """By concavity, p is best if no optimal mixture lies uphill of it, or outside its support."""
    value = oracles.game_value(matrix)
    optimal = {"A_ub": value - matrix.T, "b_ub": np.full(matrix.shape[1], 1e-11)}
    optimal |= {"A_eq": np.ones((1, len(p))), "b_eq": [1]}
    assert -linprog(-1.0 * (p == 0), **optimal).fun < 1e-6
    slope = -np.log(np.where(p > 0, p, 1))
    assert -linprog(-slope, **optimal).fun - slope @ p < 1e-5


def test_the_most_even_strategies_of_small_degenerate_games(rng):
    for _ in range(60):
        matrix = rng.integers(-1, 2, rng.integers(1, 8, 2)).astype(float)
        x, y = solved_evenly(matrix).strategies
        assert_most_even(matrix, x)
        assert_most_even(-matrix.T, y)


@pytest.mark.parametrize(("teams", "matches"), [(12, 3), (60, 10), (282, 3), (282, 12), (282, 40)])
def test_leagues_in_which_most_pairs_never_met(teams, matches, rng):
    rates = league(teams, matches, rng)
    x, y = solved_evenly(rates).strategies
    assert_most_even(rates, x)
    assert_allclose(x, y, atol=1e-7)
    assert_allclose(most_even(rates - 0.5).strategies[0], x, atol=1e-6)


@pytest.mark.parametrize("noise", [0, 1e-16, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6])
def test_copies_and_near_copies(noise, rng):
    for size in 3, 6, 12, 30:
        for base in rng.normal(size=(size, size + 1)), rng.integers(3, size=(size, size)):
            matrix = with_copies(base, rng)
            solved_evenly(matrix + noise * rng.normal(size=matrix.shape))


def test_ties_that_are_partly_broken_in_the_eighth_digit(rng):
    for _ in range(100):
        matrix = with_copies(rng.integers(3, size=(8, 9)), rng)
        nudges = rng.choice([-1e-8, 0, 1e-8], matrix.shape, p=[0.1, 0.8, 0.1])
        solved_evenly(with_copies(matrix + nudges, rng))


def test_copies_share_their_weight_whatever_the_units_and_order(rng):
    base = antisymmetric(rng.integers(-9, 10, (9, 9))) + 0.1 * antisymmetric(rng.random((9, 9)))
    agents = rng.permutation(np.r_[:9, :9, 4])
    expected = (most_even(base).strategies[0] / np.bincount(agents))[agents]
    table = base[np.ix_(agents, agents)]
    for matrix in table, 0.1 * table + 0.3, 1e9 * table, table + 1000:
        assert_allclose(solved_evenly(matrix).strategies, [expected] * 2, atol=1e-7)


@pytest.mark.parametrize("huge", [-1e6, 1e6, -1e9, 1e12])
@pytest.mark.parametrize("goal", [None, "entropy"])
def test_one_huge_cell(huge, goal, rng):
    for case in range(20):
        matrix = rng.integers(4, size=(6, 5)) * 1.0 if case % 2 else rng.random((6, 5))
        matrix.flat[rng.integers(30)] = huge
        found = hn.solve(hn.Game.zero_sum(matrix), maximize=goal)
        assert gap(matrix, found.strategies) < 1e-5


def test_a_huge_cell_hides_no_optimal_strategy():
    matrix = np.array(
        [[2, 2, 0, 0, 0], [0, 2, 2, 2, 1], [1, 0, 1, 0, 2], [1, 1, 1, 2, 1], [2, 2, -1e6, 0, 1]]
    )
    x, y = solved_evenly(matrix).strategies
    assert_allclose(x, [0.25, 0.25, 0.25, 0.25, 0], atol=1e-5)
    assert_allclose(y, [0.5, 0, 0.5, 0, 0], atol=1e-5)


def test_rounding_in_other_units_hides_no_optimal_strategy(rng):
    for _ in range(40):
        matrix = rng.integers(3, size=(7, 6)).astype(float)
        entropy = solved_evenly(matrix).objective
        for moved in 0.1 * matrix + 0.3, 0.1 * matrix + 1000, 0.7 * matrix - 1e4:
            assert solved_evenly(moved).objective == pytest.approx(entropy, abs=1e-6)


def test_real_tables_match_published_nash_averages(corpus):
    margins = pd.read_csv(corpus / "ranking/rrps.csv", index_col=0).to_numpy()
    expected = pd.read_csv(corpus / "ranking/rrps_expected.csv")
    assert_allclose(most_even(margins - margins.T).strategies[0], expected.weight, atol=1e-4)
    scores = pd.read_csv(corpus / "ranking/atari_agent57.csv", index_col=0).to_numpy()
    scores = (scores - scores.min(axis=0)) / np.ptp(scores, axis=0)
    expected = pd.read_csv(corpus / "ranking/atari_expected.csv")
    assert_allclose(solved_evenly(scores).strategies[0], expected.weight, atol=1e-4)


def test_the_array_core_on_a_large_table_and_from_a_start(rng):
    skill = rng.normal(size=400)
    table = np.tanh(skill[:, None] - skill) + antisymmetric(rng.normal(size=(400, 400)))
    found = most_even(table)
    assert gap(table, found.strategies) < 1e-11
    assert found.entropy == found.bound
    table += 0.01 * antisymmetric(rng.normal(size=(400, 400)))
    assert_allclose(most_even(table, found.strategies).strategies, most_even(table).strategies)


def test_work_in_steps_gives_the_same_answer(rng, monkeypatch):
    matrix = rng.normal(size=(90, 90))
    whole = finished(simplex.simplex_steps(matrix))
    monkeypatch.setattr(simplex, "_CELLS_PER_STEP", 0)
    assert_allclose(finished(simplex.simplex_steps(matrix)), whole, rtol=0)
    monkeypatch.setattr(factors, "_PRODUCTS_PER_STEP", 0)
    factored = finished(factors.factored(matrix.copy()))
    assert_allclose(factored.solve(matrix[0]), np.linalg.solve(matrix, matrix[0]))
    assert factored.is_positive == (np.linalg.det(matrix) > 0)


def banded_games(n, rng):
    offsets = np.subtract.outer(np.arange(n), np.arange(n))
    ring = (offsets % n < 3) * rng.uniform(0.5, 1, (n, n))
    beats = (offsets % n == 1) * rng.random((n, n))
    signed = (np.abs(offsets) < 4) * rng.normal(size=(n, n))
    return ring, rng.permutation(ring), ring[:-9], 7 - ring, 0.5 + beats - beats.T, signed


def test_banded_and_cyclic_games_in_any_order_and_form(rng):
    for matrix in banded_games(270, rng):
        value = oracles.game_value(matrix)
        for form in matrix, sparse.csr_array(matrix):
            found = hn.solve(hn.Game.zero_sum(form))
            assert found.payoffs[0] == pytest.approx(value, abs=1e-7)
        assert hn.solve(hn.Game.zero_sum(matrix)).method == "interior point"
        solved_evenly(matrix)
