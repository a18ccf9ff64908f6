"""The published experiment on Q-learning sellers, and the audit that finds them out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import hannan as hn

MARKET = hn.games.logit_bertrand()


@pytest.fixture(scope="module")
def colluding():
    return hn.play(MARKET, hn.QLearning(), 10**7, runs=48, seed=2027, until_stable=100_000)


def test_the_published_profit_gain_is_reproduced(colluding):
    # Calvano, Calzolari, Denicolò and Pastorello (2020) report 0.849.
    gains = MARKET.profit_gain(colluding.resume(1000).since(colluding).payoffs)
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    assert colluding.locked.all()
    assert error < 0.02
    assert abs(gains.mean() - 0.849) < 2.58 * error


def test_a_price_cut_is_punished_and_then_forgiven(colluding):
    usual = colluding.resume(1, learn=False, record=1).path.actions[:, -1]
    best_reply = MARKET.payoffs[0].argmax(axis=0)[usual[:, 1]]
    cut = colluding.resume(1, force={0: best_reply}, learn=False)
    rival = MARKET.prices[cut.resume(20, learn=False, record=1).path.actions[:, :, 1]].mean(axis=0)
    level = MARKET.prices[usual[:, 1]].mean()
    assert rival[0] < level - 0.15
    assert rival[-4:].mean() == pytest.approx(level, abs=0.04)


def test_regret_minimizers_cannot_sustain_such_prices():
    best = hn.solve(MARKET, "coarse", maximize="welfare")
    assert MARKET.profit_gain(best.payoffs) == pytest.approx(0.117, abs=1e-3)
    run = hn.play(MARKET, hn.Hedge(), 200_000, runs=4, seed=0, burn_in=150_000)
    assert MARKET.profit_gain(run.payoffs).max() < 0.117


def audited(run):
    """The first seller's interval at her true cost, which must hold her true regret."""
    log = hn.price_log(run)
    faced = MARKET.payoffs[0].T[run.path.actions[0, :, 1]]
    profits = log.propensities.T @ faced / len(faced)
    true = (profits.max(axis=1) - profits.diagonal()).sum()
    audit = hn.audit_prices(log)
    low, high = audit.interval(1)
    assert low <= true <= high
    return low, high, audit.cost


def test_the_audit_tells_a_colluder_from_a_regret_minimizer():
    honest = hn.play(MARKET, "bandit(blum-mansour)", 10**6, seed=0, record=1)
    trained = hn.play(MARKET, hn.QLearning(epsilon=0.02), 2 * 10**6, seed=0)
    _, honest_high, honest_cost = audited(honest)
    colluder_low, _, colluder_cost = audited(trained.resume(10**6, learn=False, record=1))
    assert honest_high < colluder_low
    assert honest_cost < 1.1 < colluder_cost


def test_a_seller_who_gave_up_on_some_prices_cannot_be_audited():
    run = hn.play(MARKET, hn.Exp3(eta=0.05), 20_000, seed=0, record=1)
    with pytest.raises(hn.InputError, match="had no chance of being tried"):
        hn.audit_prices(hn.price_log(run))


def test_a_log_holds_what_the_seller_saw():
    run = hn.play(MARKET, hn.Exp3IX(), 100, runs=3, seed=0, record=2)
    log = hn.price_log(run, "Player 2", index=1)
    assert_equal(log.prices, MARKET.prices[run.path.actions[1, :, 1]])
    assert_allclose((log.prices - 1) * log.demands, run.path.payoffs[1, :, 1])
    assert_allclose(hn.price_log(run, 1, index=1, cost=1).demands, log.demands)
    run = hn.play(hn.games.grid_bertrand([1, 1], [1, 2], [6, 4]), rounds=30, seed=0, record=1)
    sold = np.array([[3, 6], [0, 2]])[*run.path.actions[0].T]
    assert_equal(hn.price_log(run).demands, sold)
    first = hn.play(MARKET, hn.Exp3IX(), 1, seed=0, record=1)
    assert_allclose(hn.price_log(first).propensities, 1 / 15)


def test_a_run_that_gives_no_log_says_why():
    def recorded(game, **options):
        return hn.play(game, rounds=50, seed=0, record=1, **options)

    undercutting = hn.games.grid_bertrand([1, 1], [1, 1.5, 3])
    shocked = recorded(MARKET).resume(
        5, game=hn.games.logit_bertrand(prices=MARKET.prices, costs=1.2), record=1
    )
    for run, options, message in [
        (hn.play(MARKET, rounds=5), {}, "record"),
        (recorded(MARKET, runs=2), {}, "index="),
        (recorded(MARKET, feedback="expected"), {}, "sampled feedback"),
        (recorded("chicken"), {}, "not numbers"),
        (recorded(undercutting.tabulate()), {}, "cost="),
        (recorded(undercutting), {"cost": 3}, "asked her cost"),
        (shocked, {}, "market changed"),
    ]:
        with pytest.raises(hn.InputError, match=message):
            hn.price_log(run, **options)
