"""What must not change an answer: units, rounding, order, copies and forbidden actions."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import hannan as hn
import oracles
from hannan.equilibria.solvers import decimals
from hannan.numerics.outliers import ordinary_span

CASES = Path(__file__).parent / "cases"
CORRELATED = ["correlated", "coarse"]
LINEAR = [{"maximize": "welfare"}, {"minimize": "welfare"}, {"maximize": 0}]
ENTROPY = {"maximize": "entropy"}


def small_tables(count, seed=0):
    """Whole numbers with many ties. Every other game is nearly zero-sum."""
    rng = np.random.default_rng(seed)
    for case in range(count):
        shape = [(2, 2), (3, 3), (3, 4), (2, 3, 2), (5, 4)][case % 5]
        table = rng.integers(6, size=(len(shape), *shape)).astype(float)
        yield rng, table - np.round(0.9 * table.mean(axis=0)) * (case % 2)


def with_action(table, payoffs):
    """The game in which the first player has one more action, with these payoffs for all."""
    return np.concatenate([table, payoffs[:, None]], axis=1)


def best(table, concept, goal):
    found = hn.solve(hn.Game(table), concept, **goal)
    assert (found.bound - found.objective) * (1 if "maximize" in goal else -1) >= 0
    return found.objective


def test_rounding_breaks_no_tie():
    game = hn.games.auction([0.3, 1], [0, 0.2, 0.4, 0.6, 0.8, 1]).tabulate()
    found = hn.solve(game, "correlated", minimize="welfare")
    assert (found.objective, found.bound) == pytest.approx((0.2, 0.2))


@pytest.mark.parametrize("rule", ["first", "second", "all-pay"])
def test_an_auction_in_dimes_is_the_auction_in_dollars(rule, rng):
    for _ in range(8):
        values, bids = rng.integers(1, 11, 2), np.arange(0, 11, rng.integers(1, 4))
        whole = hn.games.auction(values, bids, rule).payoffs
        tenths = hn.games.auction(values * 0.1, bids * 0.1, rule).payoffs
        for goal in LINEAR:
            wanted = best(whole, "correlated", goal) / 10
            assert best(tenths, "correlated", goal) == pytest.approx(wanted, abs=1e-8)
        wanted = best(whole, "correlated", ENTROPY)
        assert best(tenths, "correlated", ENTROPY) == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize("concept", CORRELATED)
def test_units_and_order_change_nothing(concept):
    for rng, table in small_tables(10):
        order = rng.permutation(table.shape[1])
        for goal in LINEAR:
            value = best(table, concept, goal)
            assert best(table[:, order], concept, goal) == pytest.approx(value, abs=1e-7)
            for factor in 0.1, 1e9:
                assert best(table * factor, concept, goal) / factor == pytest.approx(
                    value, abs=1e-7
                )
        even = hn.solve(hn.Game(table), concept, **ENTROPY).joint
        for factor in 0.1, 1e9:
            moved = hn.solve(hn.Game(table[:, order] * factor), concept, **ENTROPY)
            assert_allclose(moved.joint, even[order], atol=1e-4)


@pytest.mark.parametrize("concept", CORRELATED)
def test_a_duplicate_action_changes_no_optimum(concept):
    for _, table in small_tables(10):
        doubled = with_action(table, table[:, 0])
        for goal in LINEAR:
            assert best(doubled, concept, goal) == pytest.approx(
                best(table, concept, goal), abs=1e-7
            )
        even = hn.solve(hn.Game(doubled), concept, **ENTROPY).joint
        assert_allclose(even[0], even[-1], atol=1e-4)


@pytest.mark.parametrize("loss", [1, 1e9, 1e12, 1e30])
def test_a_dominated_action_costs_no_accuracy(loss):
    for _, table in small_tables(10):
        extra = table[:, 0].copy()
        extra[0] -= loss
        wider = with_action(table, extra)
        for goal in *LINEAR, ENTROPY:
            wanted = best(table, "correlated", goal)
            assert best(wider, "correlated", goal) == pytest.approx(wanted, abs=1e-7)
        for concept in "nash", *CORRELATED:
            assert oracles.gaps(wider, hn.solve(hn.Game(wider), concept).joint)[concept] < 1e-8
        if table.ndim == 3:
            value = hn.solve(hn.Game.zero_sum(wider[0])).payoffs[0]
            assert value == pytest.approx(oracles.game_value(table[0]), abs=1e-8)


def test_forbidden_rows():
    game = hn.Game([[[3, 0], [0, 1], [-1e9, -1e9]], [[0, 1], [3, 0], [0, 0]]])
    for concept in "nash", *CORRELATED:
        assert_allclose(hn.solve(game, concept).strategies[0], [0.75, 0.25, 0], atol=1e-9)
    chicken = hn.Game([[[6, 2], [7, 0], [-1e12, -1e12]], [[6, 7], [2, 0], [0, 0]]])
    for concept in CORRELATED:
        found = hn.solve(chicken, concept, maximize="welfare")
        assert (found.objective, found.bound) == pytest.approx((10.5, 10.5), abs=1e-8)


@pytest.mark.parametrize("huge", [-1e9, 1e9, -1e12, 1e12])
def test_one_huge_cell_leaves_the_gap_ordinary(huge):
    for rng, table in small_tables(15):
        table[(0, *rng.integers(table.shape[1:]))] = huge
        jobs = [("nash", {})] + [(c, goal) for c in CORRELATED for goal in ({}, *LINEAR, ENTROPY)]
        for concept, goal in jobs:
            found = hn.solve(hn.Game(table), concept, **goal)
            assert oracles.gaps(table, found.joint)[concept] < 5e-4
        for goal in ({}, ENTROPY) if table.ndim == 3 else ():
            found = hn.solve(hn.Game.zero_sum(table[0]), **goal)
            assert oracles.gaps([table[0], -table[0]], found.joint)["nash"] < 5e-4


@pytest.mark.parametrize("capped", [False, True])
@pytest.mark.parametrize("concept", CORRELATED)
def test_optima_beside_a_huge_cell_are_those_of_exact_arithmetic(concept, capped, monkeypatch):
    if capped:  # as larger games are
        monkeypatch.setattr(decimals, "FEW_CELLS", 0)
    for case, (rng, table) in enumerate(small_tables(20, seed=1)):
        if table[0].size > 12:
            continue
        table[(0, *rng.integers(table.shape[1:]))] = [-1e12, -1e9, 1e12][case % 3]
        for objective in table.sum(axis=0), -table.sum(axis=0), table[1]:
            found = hn.solve(hn.Game(table), concept, maximize=objective)
            value = oracles.exactly_best_over_equilibria(table, objective, concept)
            if capped:
                assert found.objective == pytest.approx(value, 1e-5, 2e-4)
                assert found.bound >= value - 1e-9 * (1 + abs(value))
            else:
                assert (found.objective, found.bound) == pytest.approx((value, value), 1e-8, 1e-7)


@pytest.mark.parametrize("concept", CORRELATED)
def test_a_huge_cell_amid_the_equilibrium_of_a_larger_game(concept, rng):
    table = rng.random((2, 14, 13))
    table -= 0.9 * table.mean(axis=0)
    row, column = (strategy.argmax() for strategy in hn.solve(hn.Game(table)).strategies)
    for huge in -1e12, 1e9:
        table[0, row, column] = huge
        for goal in {"maximize": 1}, ENTROPY:
            found = hn.solve(hn.Game(table), concept, **goal)
            assert oracles.gaps(table, found.joint)[concept] < 1e-4
            assert found.objective <= found.bound


def test_forbidden_actions_without_a_dense_table():
    matrix = np.array([[3, 0], [0, 1], [-1e12, -1e12]])
    polymatrix = hn.games.polymatrix({(0, 1): matrix, (1, 0): [[0, 3, 0], [1, 0, 0]]})
    for concept in "nash", *CORRELATED:
        assert hn.solve(polymatrix, concept).gap < 1e-8
    assert hn.solve(hn.Game.zero_sum(sparse.csr_array(matrix))).payoffs[0] == pytest.approx(0.75)


def test_a_warm_start_with_a_wide_gap_is_not_accepted_beside_huge_payoffs():
    start = hn.solve("matching-pennies")
    game = hn.Game([[[3, 0], [0, 1], [9, -1e12]], [[0, 1], [3, 0], [0, 0]]])
    assert hn.solve(game, warm_start=start).gap < 3e-4


@pytest.mark.parametrize(
    ("values", "span"),
    [
        ([[3, 0], [0, 1], [-1e9, -1e9]], (0, 3)),
        ([[3, 1e18], [-2, 1], [-1e9, 0]], (-2, 3)),
        ([[0.3, 5e-17], [0, 0.2]], None),
        ([[3, 1e-10], [-2e-10, 1e-11]], None),
        (np.geomspace(1e-12, 1, 36).reshape(6, 6), None),
        ([[0, 0], [0, 0]], None),
    ],
)
def test_which_payoffs_are_ordinary(values, span):
    values = np.array(values, float)
    assert ordinary_span(values, values.shape, np.abs(values).max()) == span


def test_sparse_zero_sum_tables(rng):
    """Their equilibria have probabilities that are products of many ratios, and so are tiny."""
    for _ in range(6):
        game = hn.Game.zero_sum(rng.normal(size=(16, 14)) * (rng.random((16, 14)) < 0.25))
        marginals = hn.solve(game, **ENTROPY)
        for concept in CORRELATED:
            found = hn.solve(game, concept, **ENTROPY)
            assert marginals.objective - 1e-6 <= found.objective <= found.bound
            assert found.payoffs == pytest.approx(marginals.payoffs, abs=1e-7)


@pytest.mark.parametrize("concept", CORRELATED)
@pytest.mark.parametrize("name", ["near-duplicates", "blotto-15"])
def test_degenerate_tables(name, concept):
    table = np.load(CASES / f"{name}.npy")
    for goal in *LINEAR, ENTROPY:
        found = hn.solve(hn.Game(table), concept, time_limit=20, **goal)
        assert found.converged
        assert oracles.gaps(table, found.joint)[concept] < 1e-8
    loose = hn.solve(hn.Game(table), concept, tol=1e-4, **ENTROPY)
    assert found.objective - 1e-3 < loose.objective <= loose.bound


@pytest.mark.parametrize("noise", [1e-7, 1e-10, 1e-13])
@pytest.mark.parametrize("density", [0.3, 1])
def test_payoffs_that_are_all_but_tied(noise, density):
    """Noise on the zeros of a sparse table does not make the other payoffs huge."""
    for rng, table in small_tables(5, seed=2):
        table *= rng.random(table.shape) < density
        if rng.random() < 0.5:  # then the welfare is nothing but noise
            table[-1] = -table[:-1].sum(axis=0)
        table += noise * rng.normal(size=table.shape)
        jobs = [("nash", {})] + [(c, goal) for c in CORRELATED for goal in (*LINEAR, ENTROPY)]
        for concept, goal in jobs:
            found = hn.solve(hn.Game(table), concept, **goal)
            assert oracles.gaps(table, found.joint)[concept] <= 1e-9 * np.ptp(table)


def test_near_copies_of_actions_in_a_game_too_large_for_long_decimals():
    rng = np.random.default_rng(4)
    matrix = rng.random((6, 6))[np.ix_(*rng.integers(6, size=(2, 18)))]
    matrix += 1e-9 * rng.normal(size=matrix.shape)
    found = hn.solve(hn.Game([matrix, 1 - matrix]), "correlated", maximize=0)
    assert found.method != "simplex in long decimals"
    assert found.objective == pytest.approx(oracles.game_value(matrix), abs=1e-7)
    assert found.gap <= 1e-9


def test_a_huge_cell_amid_a_large_support_does_not_hold_up_the_rival():
    table = np.random.default_rng(0).random((2, 40, 40))
    table -= 0.95 * table.mean(axis=0)
    row, column = (strategy.argmax() for strategy in hn.solve(hn.Game(table)).strategies)
    table[0, row, column] = -1e12
    found = hn.solve(hn.Game(table), "correlated", **ENTROPY)
    assert oracles.gaps(table, found.joint)["correlated"] < 1e-5
