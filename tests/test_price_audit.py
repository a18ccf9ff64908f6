"""Auditing a seller's log, against the formula in plain loops and against true regret."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hannan as hn

GRID = np.array([1.0, 1.5, 2.0, 3.0])


def drawn(rng, chances):
    return (chances.cumsum(axis=1)[:, :-1] < rng.random((len(chances), 1))).sum(axis=1)


def log_of(actions, demand_curves, chances):
    return hn.PriceLog(
        GRID[actions], demand_curves[np.arange(len(actions)), actions], chances, GRID
    )


def swap_regret(sales, cost):
    profits = (GRID - cost) * sales
    return (profits.max(axis=1) - profits.diagonal()).sum()


@pytest.fixture
def log(rng):
    chances = rng.dirichlet(np.full(4, 3), size=300)
    return log_of(drawn(rng, chances), rng.random((300, 1)) * (3.5 - GRID), chances)


def test_the_curve_follows_the_formula(log):
    sales = np.zeros((4, 4))
    for price, demand, chances in zip(*log[:3], strict=True):
        q = list(GRID).index(price)
        sales[:, q] += chances * demand / chances[q] / 300
    audit = hn.audit_prices(*log, costs=(-3, 2.5))
    costs = np.linspace(-3, 2.5, 1101)
    expected = [swap_regret(sales, cost) for cost in costs]
    assert_allclose(audit.regret(costs), expected, atol=1e-12)
    assert audit.regret(audit.cost) <= min(expected) + 1e-12
    low, high = audit.interval(costs)
    assert (low >= 0).all() and (low <= audit.regret(costs)).all()
    assert (audit.regret(costs) <= high).all()
    assert isinstance(audit.regret(1), float) and isinstance(audit.interval(1)[0], float)
    assert hn.audit_prices(log, costs=(2, 2.5)).cost == 2


def steady(rng, rounds):
    return np.tile([0.1, 0.6, 0.2, 0.1], (rounds, 1)), rng.random((rounds, 1)) * (3.5 - GRID)


def rare_buyers(rng, rounds):
    values = 3.5 * rng.random((rounds, 1)) * (rng.random((rounds, 1)) < 0.02)
    values[0] = 3.5  # a log with no sale is refused
    return steady(rng, rounds)[0], 1.0 * (values > GRID)


def hidden_gain(rng, rounds):
    """The highest price sells well only while she hardly tries it."""
    chances, curves = np.tile([0.05, 0.8, 0.05, 0.1], (rounds, 1)), np.ones((rounds, 4))
    chances[rounds // 2 :] = [0.05, 0.9 - 1 / rounds, 0.05, 1 / rounds]
    curves[: rounds // 2, 2:] = curves[:, 2] = 0
    return chances, curves


def hidden_loss(rng, rounds):
    """The highest price stops selling just as she stops trying it."""
    chances, curves = hidden_gain(rng, rounds)
    curves[:, 3] = 1 - curves[:, 3]
    return chances, curves


def covers(actions, curves, chances):
    audit = hn.audit_prices(log_of(actions, curves, chances), confidence=0.9)
    costs = np.linspace(0, 3, 7)
    true = [swap_regret(chances.T @ curves / len(actions), cost) for cost in costs]
    low, high = audit.interval(costs)
    return ((low - 1e-12 <= true) & (true <= high + 1e-12)).all()


@pytest.mark.parametrize("market", [steady, rare_buyers, hidden_gain, hidden_loss])
@pytest.mark.parametrize("rounds", [60, 3000])
def test_intervals_cover_the_true_curve(market, rounds, rng):
    trials = [market(rng, rounds) for _ in range(100)]
    assert sum(covers(drawn(rng, chances), curves, chances) for chances, curves in trials) >= 90


def test_intervals_cover_a_seller_who_chases_her_own_noise(rng):
    runs, rounds = 100, 1500
    curves = (rng.random((runs, rounds, 4)) < 0.9 / GRID) * 1.0  # at cost 0, all prices are equal
    chances, actions = np.empty((runs, rounds, 4)), np.empty((runs, rounds), int)
    scores, each = np.zeros((runs, 4)), np.arange(runs)
    for t in range(rounds):
        chances[:, t] = 0.02 + 0.92 * np.eye(4)[scores.argmax(axis=1)]
        chosen = actions[:, t] = drawn(rng, chances[:, t])
        scores[each, chosen] += GRID[chosen] * curves[each, t, chosen] / chances[each, t, chosen]
    assert sum(map(covers, actions, curves, chances)) >= 90


def test_intervals_narrow_as_the_log_grows(rng):
    widths = []
    for rounds in 10**3, 10**5:
        chances, curves = steady(rng, rounds)
        widths.append(
            np.ptp(hn.audit_prices(log_of(drawn(rng, chances), curves, chances)).interval(1))
        )
    assert widths[1] < widths[0] / 8


@pytest.mark.parametrize("chance", [0.0, -0.0, 1e-45, 5e-324])
def test_a_price_with_no_chance_is_refused_by_name(log, chance):
    i = int(np.argmax(log.prices == 1))
    log.propensities[i] = [0.5, chance, 0.5, chance]
    with pytest.raises(hn.InputError, match=rf"2 prices had no chance.*1\.5, 3\..*round {i + 1}\."):
        hn.audit_prices(log)


def test_every_form_of_a_log_gives_the_same_curve(log, tmp_path, cli):
    expected = hn.audit_prices(log).to_frame()
    frame = log.to_frame()
    shuffled = frame.iloc[:, [4, 2, 5, 3]]
    dated = frame.set_index(pd.date_range("2026-01-01", periods=300, name="date"))
    dated.to_csv(tmp_path / "comma.csv", sep=";", decimal=",")
    hn.write_table(frame, tmp_path / "log.xlsx")
    forms = [
        [frame],
        [dated],
        [tmp_path / "comma.csv"],
        [tmp_path / "log.xlsx"],
        [frame.price, frame.demand, shuffled],
        [frame.price, frame.demand, shuffled, GRID],
        [log.prices.tolist(), log.demands, log.propensities[:, ::-1], GRID[::-1]],
    ]
    for form in forms:
        assert_allclose(hn.audit_prices(*form).to_frame(), expected, atol=1e-12)

    frame.rename(columns={"demand": "sold"}).assign(shop="A").to_csv(tmp_path / "log.csv")
    words = "audit-prices", tmp_path / "log.csv", "--demand", "sold"
    assert "'shop' is not a price" in cli(*words, status=2)
    outputs = "--plot", tmp_path / "curve.png", "--output", tmp_path / "curve.csv"
    printed = cli(*words, "--ignore", "shop", *outputs, "--json")
    assert_allclose(printed["regret"], expected.regret.min())
    assert_allclose(pd.read_csv(tmp_path / "curve.csv"), expected, atol=1e-12)
    assert (tmp_path / "curve.png").stat().st_size > 5000


def test_one_distribution_may_serve_every_round():
    audit = hn.audit_prices([1, 2, 2, 1], [3, 2, 2, 3], [0.5, 0.5], grid=[1, 2])
    assert audit.regret(0) == pytest.approx(0.5 * (2 * 2 - 1 * 3))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3,1,0.5,0.5", "line 3: the price 3.0 is none of"),
        ("1,-1,0.5,0.5", "line 3: the demand -1 is negative"),
        ("1,1,0.5,0.4", "line 3: the chances sum to 0.9"),
        ("1,1,1.5,-0.5", "line 3: a chance is negative"),
        ("1,1,0,1", "line 3: the price 1.0 was asked, but had no chance"),
        ("1,,0.5,0.5", "line 3, column 2: a number is missing"),
    ],
)
def test_a_wrong_round_is_refused_with_its_line(file, row, message):
    with pytest.raises(hn.InputError, match=message):
        hn.audit_prices(file(f"price,demand,1,2\n2,1,0.5,0.5\n{row}\n"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grid": None}, "give grid="),
        ({"grid": [1, 1, 2, 3]}, "different prices"),
        ({"demands": [1.0]}, "300 prices, but 1 demands"),
        ({"demands": np.zeros(300)}, "every demand is 0"),
        ({"demands": None}, "give prices, demands and propensities"),
        ({"propensities": np.full(300, 0.25)}, "chance of every price"),
        ({"propensities": np.full((300, 4), np.nan)}, "sum to nan"),
        ({"costs": (2, 1)}, "least and the greatest"),
        ({"confidence": 95}, "confidence must be"),
    ],
)
def test_bad_arguments_are_refused(log, changes, message):
    with pytest.raises(hn.InputError, match=message):
        hn.audit_prices(**log._asdict() | changes)
