import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import entropy

import hannan as hn
import oracles
from hannan.equilibria.solvers import matrix_learning, minimax
from hannan.equilibria.solvers.any_correlated import any_correlated


def assert_minimax(matrix, value=None, **options):
    found = hn.solve(hn.Game.zero_sum(matrix), **options)
    matrix = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix, float)
    (x, y), centered = found.strategies, matrix - matrix.min()
    assert found.converged
    assert min(x.min(), y.min()) >= 0
    assert (centered @ y).max() - (x @ centered).min() <= 2.001 * found.tol * centered.max()
    assert value is None or abs(found.payoffs[0] - value) <= 1e-7 * (centered.max() or 1)
    return found


def awkward(rng, m, n):
    base = rng.integers(-2, 3, (m, n)).astype(float)
    outlier = rng.random((m, n))
    outlier[0, 0] = 1e8
    copies = base[rng.integers(m // 2 + 1, size=m) % m][:, rng.integers(n // 2 + 1, size=n) % n]
    rank_one = np.outer(rng.normal(size=m), rng.normal(size=n))
    return base, 0 * base + 3, base * 1e-9, base * 1e9, base + 1e6, outlier, copies, rank_one


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 7), (7, 1), (2, 2), (9, 9), (40, 25), (250, 200), (30, 3000)]
)
def test_minimax_on_awkward_games(shape, rng):
    matrices = awkward(rng, *shape)
    assert_minimax(matrices[0], oracles.game_value(matrices[0]))
    for matrix in matrices[1:]:
        assert_minimax(matrix)
        assert_minimax(matrix, tol=1e-4)


def test_minimax_on_many_small_degenerate_games(rng):
    for _ in range(150):
        matrix = rng.integers(3, size=rng.integers(1, 9, 2)).astype(float)
        assert_minimax(matrix, oracles.game_value(matrix))


def test_sparse_games_and_each_exact_method(rng, monkeypatch):
    matrix = sparse.random_array((300, 260), density=0.05, random_state=rng)
    value = oracles.game_value(matrix.toarray())
    assert_minimax(matrix, value)
    monkeypatch.setattr(minimax, "_MEDIUM", 0)
    assert assert_minimax(matrix.toarray(), value).method == "interior point"
    monkeypatch.setattr(minimax, "_fits", lambda *_: False)
    assert assert_minimax(matrix, value).method == "HiGHS"


def test_learning_on_one_copy_of_the_matrix(rng, monkeypatch):
    monkeypatch.setattr(matrix_learning, "_MOST_TURNED", 0)
    assert assert_minimax(rng.random((300, 700)), tol=1e-3).method == "learning"


def test_known_answers():
    found = hn.solve("biased-pennies")
    assert_allclose(found.strategies, [[3 / 7, 4 / 7], [2 / 7, 5 / 7]])
    assert_allclose(
        hn.solve("chicken", "correlated", maximize="welfare").joint,
        [[0.5, 0.25], [0.25, 0]],
        atol=1e-9,
    )
    for game, concept, goal, value in [
        ("chicken", "correlated", {"minimize": "welfare"}, 7.2),
        ("battle-of-the-sexes", "correlated", {"minimize": "welfare"}, 4 / 3),
        ("prisoners-dilemma", "coarse", {"maximize": "welfare"}, 2),
        ("shapley", "correlated", {"maximize": 0}, 1 / 2),
        ("shapley", "coarse", {"maximize": "Row"}, 2 / 3),
    ]:
        found = hn.solve(game, concept, **goal)
        assert (found.objective, found.bound) == pytest.approx((value, value), abs=1e-7)
    diagonal = hn.check("rock-paper-scissors", np.eye(3) / 3)
    assert (diagonal.gap("coarse"), diagonal.gap("correlated")) == pytest.approx((0, 1))
    assert (
        str(diagonal.deviation("correlated"))
        == "Row gains 0.333 a round by playing Paper whenever it played Rock."
    )


def varied_table(shape, case, rivalry, rng):
    """Odd cases have ties, and those from the fifth on are nearly zero-sum."""
    size = len(shape), *shape
    table = rng.integers(3, size=size) if case % 2 else rng.random(size)
    return table - rivalry * table.mean(0) * (case > 3)


@pytest.mark.parametrize("concept", ["correlated", "coarse"])
@pytest.mark.parametrize("shape", [(4,), (1, 3), (4, 5), (12, 12), (3, 2, 4), (2, 2, 1, 3)])
def test_best_equilibria_match_highs(shape, concept, rng):
    for case in range(6):
        table = varied_table(shape, case, 0.95, rng)
        objective = rng.normal(size=shape)
        units = np.array([1e9, 1e-9, 1, 1][: len(shape)]).reshape(-1, *[1] * len(shape))
        game = hn.Game(table * units)
        found = hn.solve(game, concept, maximize=objective)
        assert found.objective == pytest.approx(
            oracles.best_over_equilibria(table, objective, concept), abs=1e-6
        )
        for each in found, hn.solve(game, concept), hn.solve(game, concept, maximize="entropy"):
            assert oracles.gaps(table, each.joint)[concept] < 1e-8


@pytest.mark.parametrize("concept", ["correlated", "coarse"])
@pytest.mark.parametrize("shape", [(12, 12), (3, 2, 4)])
def test_each_way_to_a_correlated_equilibrium(shape, concept, rng):
    for case in range(6):
        table = varied_table(shape, case, 0.95, rng)
        for tol, method in (1e-3, "learning"), (1e-9, "simplex"):
            search = any_correlated(hn.Game(table), concept == "coarse", tol)
            found = next(x for x in search if x is not None and x.error <= tol)
            assert oracles.gaps(table, found.play)[concept] <= 2 * tol * np.ptp(table)
            assert found.method in (method, "simplex", "pure equilibrium")


def test_large_supports_go_to_the_interior_point_method(rng):
    table = varied_table((28, 30), 4, 0.97, rng)
    found = hn.solve(hn.Game(table), "correlated", maximize="welfare")
    assert found.method == "interior point"
    value = oracles.best_over_equilibria(table, table.sum(axis=0), "correlated")
    assert (found.objective, found.bound) == pytest.approx((value, value), abs=1e-7)
    even = hn.solve(hn.Game(table), "correlated", maximize="entropy")
    assert oracles.gaps(table, even.joint)["correlated"] < 1e-8
    assert even.objective >= entropy(found.joint.ravel()) - 1e-6


def test_a_ranking_lists_every_action():
    ranked = hn.solve(hn.Game.zero_sum([[3, 0], [0, 1], [0, 0]])).ranked()
    assert [row[0] for row in ranked.tables[0].rows] == ["2", "1", "3"]
    assert_allclose(ranked.to_dict()["action_payoffs"][0], [0.75, 0.75, 0])


@pytest.mark.parametrize("shape", [(2, 2), (6, 9), (3, 3, 3), (2, 3, 1, 2), (2,) * 5])
def test_nash_in_general_games(shape, rng):
    for case in range(12):
        table = varied_table(shape, case, 0.9, rng)
        assert (
            oracles.gaps(table, oracles.product(hn.solve(hn.Game(table)).strategies))["nash"] < 1e-8
        )


def test_entropy_shares_weight_among_duplicates():
    hands = hn.games.rock_paper_scissors().payoffs[0]
    found = assert_minimax(hands[[0, 0, 1, 2]][:, [0, 1, 2, 2, 2]], 0, maximize="entropy")
    assert_allclose(found.strategies[0], np.array([1, 1, 2, 2]) / 6, atol=1e-6)
    assert_allclose(found.strategies[1], np.array([3, 3, 1, 1, 1]) / 9, atol=1e-6)
    assert_allclose(hn.solve("shapley", "correlated", maximize="entropy").joint, 1 / 9, atol=1e-5)


def test_entropy_on_awkward_games(rng):
    for shape in (1, 1), (1, 4), (5, 5), (30, 20):
        for matrix in awkward(rng, *shape):
            assert_minimax(matrix, maximize="entropy")


@pytest.mark.parametrize(
    "options", [{}, {"concept": "correlated"}, {"concept": "coarse", "maximize": 0}]
)
def test_warm_starts(options, rng):
    table = rng.random((2, 8, 7))
    small = hn.solve(hn.Game(table[:, :6, :5]), **options)
    assert hn.solve(hn.Game(table), warm_start=small, **options).converged
    matrix = rng.random((200, 200))
    assert_minimax(matrix, warm_start=hn.solve(hn.Game.zero_sum(matrix[:195, :190])))


def test_running_out_never_looks_like_success(rng):
    game, gaps = hn.Game.zero_sum(rng.random((300, 300))), []
    hurried = hn.solve(game, time_limit=0)
    assert not hurried.converged
    assert 0 < hurried.gap == pytest.approx(hn.check(game, hurried).gap())
    assert hurried.gap < 0.1  # no worse than uniform play
    assert "NOT CONVERGED" in repr(hurried)
    hn.solve(game, progress=gaps.append)
    assert gaps == sorted(gaps, reverse=True)
    chase = hn.ContinuousGame(lambda x: [(x[0] - x[1]) ** 2, -((x[0] - x[1]) ** 2)], [(0, 1)] * 2)
    with pytest.raises(hn.ConvergenceError):
        hn.solve(chase)


def test_what_is_not_offered_is_refused():
    with pytest.raises(hn.InputError, match="Offered are"):
        hn.solve("chicken", maximize="welfare")
    with pytest.raises(hn.InputError, match="not both"):
        hn.solve("chicken", "coarse", maximize=0, minimize=1)


def test_outside_games(corpus):
    for name, facts in json.loads((corpus / "games/gambit/expected.json").read_text()).items():
        game = hn.read_game(corpus / "games/gambit" / name)
        assert_allclose(game.payoffs, facts["payoffs"], rtol=1e-15)
        assert oracles.gaps(game.payoffs, hn.solve(game).joint)["nash"] <= 1e-8 * np.ptp(
            game.payoffs
        )
        for concept, welfare in facts["best_welfare"].items():
            assert hn.solve(game, concept, maximize="welfare").objective == pytest.approx(
                welfare, abs=1e-6
            )
    for facts in json.loads((corpus / "games/awkward.json").read_text()).values():
        if "value" in facts:
            assert_minimax(facts["A"], facts["value"])
        else:
            game = hn.Game(facts.get("payoffs") or [facts["A"], facts["B"]])
            assert (
                hn.solve(game).converged
                and hn.solve(game, "correlated", maximize="welfare").converged
            )
    assert hn.solve(corpus / "games/soccer.txt").payoffs[0] == pytest.approx(0.5, abs=1e-6)


@pytest.mark.parametrize(("goal", "value"), [("welfare", 4), ("entropy", 0)])
def test_the_travelers_dilemma_has_one_correlated_equilibrium(goal, value):
    def payoffs(a, b):
        return min(a, b) + 2 * np.sign([b - a, a - b])

    found = hn.solve(
        hn.Game.from_function(payoffs, [range(2, 61)] * 2), "correlated", maximize=goal
    )
    assert (found.joint[0, 0], found.objective, found.bound) == pytest.approx((1, value, value))


def test_an_array_of_mostly_zeros():
    worth = np.geomspace(1, 100, 800)
    found = hn.solve(hn.Game.zero_sum(np.diag(worth)))
    assert found.payoffs[0] == pytest.approx(1 / (1 / worth).sum())
