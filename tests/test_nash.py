"""Any Nash equilibrium: Lemke's paths for two players, and the logit path for all."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn
from hannan.equilibria.lp.lemke import Path
from hannan.equilibria.solvers import logit, nash, two_players
from hannan.numerics.lp.work import finished


def gains(tables, strategies):
    """What each player gains by her best deviation."""
    found = []
    for k, paid in enumerate(tables):
        for other in reversed(range(len(tables))):
            if other != k:
                paid = np.tensordot(paid, strategies[other], (other, 0))
        found.append(paid.max() - paid @ strategies[k])
    return np.array(found)


def covariant(shape, correlation, rng):
    first, second = rng.normal(size=(2, *shape))
    return np.array([first, correlation * first + np.sqrt(1 - correlation**2) * second])


def assert_finds(search, tables, tol=1e-9, heartbeats=20_000):
    for found in filter(None, itertools.islice(search, heartbeats)):
        strategies = [rows[0] for rows in found.play.strategies]
        assert all(p.min() >= 0 and p.sum() == pytest.approx(1) for p in strategies)
        if gains(tables, strategies).max() <= tol:
            return found
    pytest.fail("no equilibrium was found")


def awkward_pairs(shape, rng):
    ties = rng.integers(3, size=(2, *shape)).astype(float)
    copies = covariant(shape, -0.8, rng)[:, rng.integers(shape[0], size=shape[0])]
    nearly = copies + 1e-9 * rng.normal(size=copies.shape)
    return covariant(shape, -0.7, rng), ties, 0 * ties, copies, nearly, ties + 1e5


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 1), (2, 2), (5, 9), (17, 8), (40, 40)])
def test_lemkes_paths_alone_solve_awkward_games(shape, rng):
    for _ in range(5):
        for tables in awkward_pairs(shape, rng):
            assert_finds(two_players.lemke_paths(hn.Game(tables), None), tables)


def test_a_prior_of_one_action_gives_lemke_and_howsons_equilibrium(rng):
    theory = pytest.importorskip("quantecon.game_theory")
    tables = covariant((12, 15), -0.5, rng)
    game = theory.NormalFormGame(np.moveaxis(tables, 0, -1))
    ours = hn.Game(tables)
    path = Path(ours.payoffs, *ours.units)
    for action in range(12):
        path.start([np.eye(12)[action], np.zeros(15)], 1e-11, 0)
        assert not path.advance(10**9)
        expected = theory.lemke_howson(game, init_pivot=action)
        assert_allclose(np.concatenate(path.equilibrium()), np.concatenate(expected), atol=1e-10)


@pytest.mark.parametrize("scale", [1e-300, 0.1, 1e9, 1e300])
def test_units_change_no_path(scale, rng):
    tables = covariant((9, 7), -0.9, rng)
    plain, scaled = (
        next(filter(None, nash.nash(hn.Game(x), None))) for x in (tables, scale * tables)
    )
    assert_allclose(np.hstack(plain.play.strategies), np.hstack(scaled.play.strategies), atol=1e-12)


def test_the_logit_path_solves_a_game_whose_other_paths_are_too_long(rng, monkeypatch):
    monkeypatch.setattr(two_players, "_MOST_PATHS", 0)
    tables = covariant((90, 90), -0.6, rng)
    assert assert_finds(nash.nash(hn.Game(tables), None), tables).method == "logit path"


@pytest.mark.parametrize("shape", [(2, 2), (6, 5), (30, 30), (3, 4, 3)])
def test_one_huge_cell(shape, rng):
    for huge in [-1e6, 1e6] * 4:
        tables = rng.random((len(shape), *shape))
        tables -= 0.95 * tables.mean(axis=0)
        tables.flat[rng.integers(tables.size)] = huge
        assert_finds(nash.nash(hn.Game(tables), None), tables, tol=1e-8)


@pytest.mark.parametrize("huge", [-1e12, -1e9, 1e9])
def test_a_huge_cell_or_action_costs_little_accuracy(huge, rng):
    for place in np.s_[2, 3], np.s_[1], np.s_[:, 4]:
        tables = covariant((6, 5), -0.9, rng)
        tables[0][place] = huge
        assert gains(tables, hn.solve(hn.Game(tables)).strategies).max() < 1e-4


@pytest.mark.parametrize("rule", ["first", "second", "all-pay"])
def test_auctions(rule):
    game = hn.games.auction([1, 0.7], np.linspace(0, 1, 41), rule)
    assert_array_equal(finished(two_players.tabulated(game)).payoffs, game.payoffs)
    assert_finds(nash.nash(game, None), game.payoffs)


def test_the_logit_path_needs_no_table():
    game = hn.games.auction([1, 0.9, 0.7], np.linspace(0, 1, 6), "all-pay")
    assert_finds(logit.logit_path(game), game.payoffs)


def test_a_start_is_mended_after_a_small_change(rng):
    tables = covariant((20, 20), -0.9, rng)
    start = hn.solve(hn.Game(tables)).strategies
    tables += 1e-6 * rng.normal(size=tables.shape)
    assert assert_finds(nash.nash(hn.Game(tables), start), tables).method == "Newton's method"


def test_a_small_games_search_ends(rng):
    assert sum(1 for _ in nash.nash(hn.Game(covariant((3, 3), -0.9, rng)), None)) < 20_000
