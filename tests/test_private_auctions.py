"""Auctions with private values, against the rules spelled out and the closed forms."""

import numpy as np
import pytest
from tree_oracles import auction_table

import hannan as hn
from hannan.equilibria.solvers.trees.bid_conditions import BidConditions
from hannan.equilibria.solvers.trees.conditions import Conditions

RULES = "first", "second", "all-pay"
VALUES, BIDS = (np.arange(100) + 0.5) / 100, np.linspace(0, 1, 101)


def mean_bids(solution, k):
    return np.array(list(solution.strategies[k].values())) @ solution.game.bids


def small(rule, reserve=0.3):
    values = [[0.2, 1.0], [0.9, 0.5], [0.7]]
    chances = [[0.25, 0.75], [0.5, 0.5], [1]]
    return hn.games.private_auction(values, [0.6, 0, 0.3], rule, reserve, probabilities=chances)


@pytest.mark.parametrize("reserve", [0, 0.3, 0.4, 2])
@pytest.mark.parametrize("rule", RULES)
def test_payoffs_follow_the_rules(rule, reserve):
    auction = small(rule, reserve)
    assert auction.tabulate().payoffs == pytest.approx(auction_table(auction))
    assert hn.solve(auction).gap < 1e-8


@pytest.mark.parametrize("n", [2, 3, 5])
def test_closed_forms_and_revenue_equivalence(n):
    formulas = (n - 1) * VALUES / n, VALUES, (n - 1) * VALUES**n / n
    for rule, formula in zip(RULES, formulas, strict=True):
        solution = hn.solve(hn.games.private_auction([VALUES] * n, BIDS, rule), tol=1e-5)
        # Low values hardly ever win, so little holds their bids in place.
        assert mean_bids(solution, 0)[40:] == pytest.approx(formula[40:], abs=0.025)
        assert solution.revenue == pytest.approx((n - 1) / (n + 1), abs=0.012)
        assert solution.strategies[0] == solution.strategies[-1]


@pytest.mark.parametrize("rule", RULES)
def test_the_best_reserve_earns_five_twelfths(rule):
    reserve = 0.25 if rule == "all-pay" else 0.5  # the bid of a value of one half
    solution = hn.solve(hn.games.private_auction([VALUES] * 2, BIDS, rule, reserve), tol=1e-5)
    assert solution.revenue == pytest.approx(5 / 12, abs=0.012)


def test_unequal_bidders_share_a_top_bid_of_two_thirds():
    solution = hn.solve(hn.games.private_auction([VALUES, 2 * VALUES], BIDS), tol=1e-5)
    assert [mean_bids(solution, k)[-1] for k in (0, 1)] == pytest.approx([2 / 3] * 2, abs=0.02)
    assert mean_bids(solution, 0)[79] > mean_bids(solution, 1)[39]  # the weaker is the bolder


def test_the_default_tolerance_is_reached():
    grid = np.linspace(0, 1, 21)
    for rule in RULES:
        assert hn.solve(hn.games.private_auction([grid, grid, 2 * grid], grid, rule)).gap < 3e-9


@pytest.mark.parametrize("rule", RULES)
def test_drawn_rounds_average_out_to_the_expected_one(rule):
    auction, fixed = small(rule), hn.Fixed([0.2, 0.3, 0.5])
    drawn = hn.play(auction, fixed, 200_000, seed=0)
    expected = hn.play(auction, fixed, 1, feedback="expected")
    assert drawn.payoffs == pytest.approx(expected.payoffs, abs=0.004)
    assert drawn.regret() / 200_000 == pytest.approx(expected.regret(), abs=0.004)
    assert drawn.revenue == pytest.approx(expected.revenue, abs=0.004)
    assert hn.check(auction, expected.last).revenue == pytest.approx(expected.revenue[0])


def test_bandit_bidders_learn_to_tell_the_truth(tmp_path):
    grid = np.linspace(0, 1, 5)
    auction = hn.games.private_auction([grid] * 2, grid, "second")
    run = hn.play(auction, [hn.Exp3IX(), hn.Hedge()], 200_000, runs=2, seed=0)
    assert (run.regret() < run.bound()).all() and (run.gap() < 0.02).all()
    for value in grid[1:-1]:
        assert run.average[0][value] @ grid == pytest.approx([value] * 2, abs=0.15)

    short = hn.play(auction, hn.Exp3IX(), 300, runs=2, seed=0)
    short.save(tmp_path / "run.hannan")
    whole = hn.play(auction, hn.Exp3IX(), 500, runs=2, seed=0)
    assert hn.load(tmp_path / "run.hannan").resume(200).to_frame().equals(whole.to_frame())
    assert "revenue" in repr(run) and run.plot(tmp_path / "bids.png", kind="strategies")


def test_a_solution_plots_saves_and_starts_a_finer_auction(tmp_path):
    solution = hn.solve(small("first"))
    lines = solution.plot(tmp_path / "bids.png").axes[0].lines
    assert lines[1].get_ydata() == pytest.approx(mean_bids(solution, 1)[::-1])
    solution.save(tmp_path / "auction.hannan")
    loaded = hn.load(tmp_path / "auction.hannan")
    assert (loaded.revenue, loaded.gap) == (solution.revenue, solution.gap)
    finer = hn.games.private_auction(solution.game.values, np.arange(7) / 10)
    assert hn.solve(finer, warm_start=loaded).converged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": [1, 2]}, "for each bidder"),
        ({"values": [[1], []]}, r"values\[1\] must not be empty"),
        ({"bids": [1, 1]}, "different amounts"),
        ({"bids": [-1, 1]}, "at least 0"),
        ({"rule": "third"}, "unknown rule"),
        ({"reserve": -1}, "reserve"),
        ({"probabilities": [[0.5, 0.6], [1]]}, r"probabilities\[0\] must sum to 1"),
        ({"probabilities": [0.5, 0.5]}, "each of the 2 bidders"),
        ({"values": [np.arange(1e5)] * 2, "bids": np.arange(1e5)}, "memory"),
    ],
)
def test_bad_auctions(change, message):
    with pytest.raises(hn.InputError, match=message):
        hn.games.private_auction(**{"values": [[1, 2], [1]], "bids": [0, 1]} | change)


@pytest.mark.parametrize("rule", RULES)
def test_the_reduced_equations_are_the_whole_ones(rule, rng):
    form = small(rule).form
    whole, reduced = Conditions(form), BidConditions(form)
    signs = set()
    for size in np.logspace(0, -4, 20):
        plans, slacks = rng.uniform(0.1, 1, (2, form.size))
        side = rng.normal(size=sum(whole.flows.shape))
        systems = whole.linearized(plans, size * slacks), reduced.linearized(plans, size * slacks)
        assert systems[1].solve(side) == pytest.approx(systems[0].solve(side)[: len(side)], 1e-5)
        signs.add(systems[0].sign * systems[1].sign)
    assert len(signs) == 1


def test_unequal_bidders_reach_the_default_tolerance():
    values = [np.linspace(0, top, 15) for top in (1, 1.3, 1.6, 2)]
    assert hn.solve(hn.games.private_auction(values, np.linspace(0, 1.5, 20))).gap < 4e-9


@pytest.mark.parametrize("reserve", [0, 0.5])
def test_unequal_bidders_bid_their_values_under_second_prices(reserve):
    bids = np.linspace(0, 2, 11)
    solution = hn.solve(hn.games.private_auction([bids[:6], bids[4:]], bids, "second", reserve))
    for k, values in enumerate(solution.game.values):
        assert mean_bids(solution, k) == pytest.approx(values)


def test_values_and_bids_are_known_as_they_are_printed():
    grid = np.linspace(0, 1, 11)
    auction = hn.games.private_auction([grid, grid], grid, "second")
    assert grid[3] != 0.3 and hn.solve(auction).strategies[0][0.3][3] == 1
    truthful = {value: value for value in grid.round(1)}
    assert hn.check(auction, [truthful, truthful]).gap() < 1e-15
    with pytest.raises(hn.InputError, match="twice"):
        hn.check(auction, [truthful, truthful | {grid[3]: 0}])
