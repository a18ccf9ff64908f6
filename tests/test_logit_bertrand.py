"""The logit market, against published figures and the demand formula."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hannan as hn

UNEVEN = {"costs": np.linspace(0.5, 1.5, 5), "qualities": [2, 3, 1, 2, 2.5], "outside": 0.3}


def test_the_default_market_is_the_published_one():
    market = hn.games.logit_bertrand()
    assert_allclose(market.nash_prices, 1.472927, atol=1e-6)
    assert_allclose(market.monopoly_prices, 1.924981, atol=1e-6)
    profits = market.profits([market.nash_prices, market.monopoly_prices])
    assert_allclose(profits, [[0.222927] * 2, [0.337490] * 2], atol=1e-6)
    assert_allclose(market.profit_gain(profits), [0, 1], atol=1e-12)
    assert_allclose(market.prices, np.linspace(1.427722, 1.970186, 15), atol=1e-6)
    weights = np.exp((2 - market.prices[[3, 9]]) / 0.25)
    expected = (market.prices[[3, 9]] - 1) * weights / (weights.sum() + 1)
    assert_allclose(market.payoffs[:, 3, 9], expected)


@pytest.mark.parametrize("differentiation", [0.01, 0.25, 5])
def test_no_small_change_improves_on_the_reference_prices(differentiation):
    market = hn.games.logit_bertrand(5, differentiation=differentiation, **UNEVEN)
    steps = 1e-4 * differentiation * np.r_[np.eye(5), -np.eye(5)]
    nash, monopoly = market.nash_prices, market.monopoly_prices
    gains = market.profits(nash + steps) - market.profits(nash)
    assert (gains[steps != 0] <= 0).all()
    assert market.profits(monopoly + steps).sum(axis=1).max() <= market.profits(monopoly).sum()


@pytest.mark.parametrize("differentiation", [0.01, 0.25, 5])
def test_both_kinds_of_feedback_follow_the_formula(differentiation):
    market = hn.games.logit_bertrand(5, 9, differentiation=differentiation, **UNEVEN)
    assert not market.has_table
    profiles = np.array(list(itertools.product(market.prices, repeat=5)))
    table = market.profits(profiles).T.reshape(5, *market.shape)
    assert_allclose(market.payoffs, table, rtol=1e-11)
    assert_allclose(market.low, table.reshape(5, -1).min(axis=1), rtol=1e-11)
    assert_allclose(market.high, table.reshape(5, -1).max(axis=1), rtol=1e-11)
    mixtures = np.random.default_rng(0).dirichlet(np.full(9, 0.3), size=5)
    found = market.action_payoffs(list(mixtures[:, None]))
    for k in range(5):
        expected = np.moveaxis(table[k], k, 0)
        for mixture in np.delete(mixtures, k, axis=0)[::-1]:
            expected = expected @ mixture
        assert_allclose(found[k][0], expected, rtol=1e-11)


@pytest.mark.parametrize("firms", [2, 200])
def test_a_run_loads_with_its_market(firms, tmp_path):
    market = hn.games.logit_bertrand(firms, costs=0.9)
    run = hn.play(market, hn.Hedge(), 50, seed=0)
    run.save(tmp_path / "run.npz")
    loaded = hn.load(tmp_path / "run.npz")
    assert loaded.game.profit_gain(loaded.payoffs) == market.profit_gain(run.payoffs)
    assert_allclose(loaded.resume(20).payoffs, run.resume(20).payoffs, rtol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"firms": 1}, "firms must be"),
        ({"prices": 1.5}, "prices must be a whole number"),
        ({"prices": [1, 1]}, "repeat"),
        ({"costs": [1, 2, 3]}, "costs must be one number or 2"),
        ({"differentiation": 0}, "differentiation must be"),
        ({"differentiation": 1e-320}, "times differentiation"),
        ({"firms": 9, "differentiation": 1e-4}, "grid_bertrand"),
        ({"qualities": -50}, "give a list of prices"),
        ({"firms": 10**12}, "memory"),
    ],
)
def test_bad_markets_are_refused(options, message):
    with pytest.raises(hn.InputError, match=message):
        hn.games.logit_bertrand(**options)
