import numpy as np
import pytest
from numpy.testing import assert_allclose

import hannan as hn

pytestmark = pytest.mark.kernels

RNG = np.random.default_rng(5)
EDGES = {
    (i, j): RNG.normal(size=((3, 9, 2)[i], (3, 9, 2)[j]))
    for i, j in [(0, 1), (1, 0), (2, 1), (0, 2)]
}
VALUES, BIDS = np.array([5.0, 4, 2, 4]), [2.0, 0, 3.5, 1]
ROUTES = [[["a"], ["b", "c"]], [["a", "c"], ["b"], []], [["c"], ["a", "b"]]]


def auction(rule):
    def pay(*bids):
        bids = np.array(bids)
        share = (bids == bids.max()) / (bids == bids.max()).sum()
        price = {"first": bids.max(), "second": np.sort(bids)[-2], "all-pay": 0}[rule]
        return share * (VALUES - price) - bids * (rule == "all-pay")

    return hn.games.auction(VALUES, BIDS, rule), hn.Game.from_function(pay, [BIDS] * 4)


def congestion(cost):
    def pay(*routes):
        loads = {x: sum(x in route for route in routes) for x in "abc"}
        price = {"a": 1 + loads["a"] ** 2, "b": 2, "c": loads["c"] * 3}
        return [-sum(price[x] for x in route) for route in routes]

    return hn.games.congestion(ROUTES, {"a": cost, "b": 2, "c": [0, 3]}), hn.Game.from_function(
        pay, ROUTES
    )


def sellers(*prices):
    cheapest = np.equal(prices, min(prices))
    return cheapest / cheapest.sum() * (np.array(prices) - [0, 1, 1.5]) * (6 - min(prices))


def neighbors(*actions):
    return [
        sum(m[actions[i], actions[j]] for (i, j), m in EDGES.items() if i == k) for k in range(3)
    ]


TWINS = {
    **{rule: auction(rule) for rule in ("first", "second", "all-pay")},
    "polynomial": congestion([1, 0, 1]),
    "function": congestion(lambda n: 1 + n * n),
    "polymatrix": (
        hn.games.polymatrix(EDGES),
        hn.Game.from_function(neighbors, [range(3), range(9), range(2)]),
    ),
    "bertrand": (
        hn.games.grid_bertrand([0, 1, 1.5], BIDS, lambda p: 6 - p),
        hn.Game.from_function(sellers, [BIDS] * 3),
    ),
    "cournot": (
        hn.games.grid_cournot(10, 2, [1, 2, 3], BIDS, quadratic=0.5),
        hn.Game.from_function(
            lambda *x: np.array(x) * (10 - 2 * sum(x) - np.array([1, 2, 3]) - np.array(x) / 2),
            [BIDS] * 3,
        ),
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_structured_game_equals_its_tabulated_twin(name):
    game, twin = TWINS[name]
    assert_allclose(game.payoffs, twin.payoffs, atol=1e-12)
    assert (game.low <= twin.low + 1e-12).all() and (game.high >= twin.high - 1e-12).all()
    for feedback in "sampled", "expected":
        run = hn.play(game, hn.BlumMansour(), 200, seed=0, feedback=feedback)
        checked = hn.check(twin, run.joint[0])
        assert_allclose(
            hn.check(game, run.joint[0]).gains("correlated"),
            checked.gains("correlated"),
            atol=1e-11,
        )
        assert_allclose(hn.check(game, run.joint[0]).payoffs, checked.payoffs, atol=1e-11)
        assert_allclose(run.payoffs[0], checked.payoffs, atol=1e-11)
        for concept in run.concepts:
            assert run.gap(concept)[0] == pytest.approx(checked.gap(concept), abs=1e-11)


@pytest.mark.parametrize("concept", ["nash", "correlated", "coarse"])
@pytest.mark.parametrize("name", TWINS)
def test_structured_games_are_solved(name, concept):
    game, twin = TWINS[name]
    found = hn.solve(game, concept)
    assert hn.check(twin, found.joint).relative_gap(concept) < 1e-8
    assert found.mixture.weights.sum() == pytest.approx(1)


def test_many_players_need_no_table():
    game = hn.games.auction(np.linspace(1, 2, 2000), np.linspace(0, 2, 9))
    run = hn.play(game, hn.Exp3IX(), 300, seed=0)
    assert run.regret("swap").shape == (1, 2000)
    assert 0 < run.gap("coarse")[0] <= run.gap("correlated")[0]
    assert "1,976 more" in repr(run)
    with pytest.raises(hn.InputError, match="use average"):
        _ = run.joint
    with pytest.raises(hn.InputError, match="need no table"):
        _ = game.payoffs
    assert hn.solve(game, "coarse").converged


def test_expected_ties_are_exact_among_many_bidders():
    game = hn.games.auction(np.ones(400), [0.0, 0.5])
    paid = hn.check(game, [[0.99, 0.01]] * 400).payoffs.sum()
    assert paid == pytest.approx(0.99**400 + 0.5 * (1 - 0.99**400), rel=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hn.games.auction([1, 2], [0, 0]), "repeat"),
        (lambda: hn.games.auction([1, 2], [0, 1], "third"), "choose from"),
        (lambda: hn.games.polymatrix({(0, 1): np.eye(2), (1, 0): np.eye(3)}), "3 actions"),
        (lambda: hn.games.congestion([[["x"]]], {"a": 1}), "no cost"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hn.InputError, match=message):
        call()
