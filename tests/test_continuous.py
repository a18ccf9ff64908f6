import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import hannan as hn

COSTS = np.array([1.0, 2.0, 7.0])
GAMES = {
    "cournot": hn.games.cournot(10, 1, COSTS, quadratic=[0, 0.5, 1], capacity=[2, 9, 9]),
    "allocation": hn.games.resource_allocation([3, 2, 1], floor=0.05),
    "bertrand": hn.games.bertrand(10, 2, 1, [1, 2, 1]),
    "saddle": hn.games.saddle(
        [[1, -2, 0.5], [0, 1, 1]], linear=([0.3, 0], 0.2), curvature=[0.5, 0]
    ),
}


def profits(x):
    return x * (10 - x.sum() - COSTS)


def restated(game):
    """The same game through its utility alone."""
    sides = zip(game.split(game.low), game.split(game.high), strict=True)
    return hn.ContinuousGame(lambda x: game.utilities(x[None])[0], list(sides))


@pytest.mark.parametrize(
    ("game", "answer"),
    [
        (hn.games.cournot(10, 1, COSTS), [10 / 3, 7 / 3, 0]),
        (hn.games.cournot(10, 1, [11, 12]), [0, 0]),
        (hn.ContinuousGame(profits, [(0, 10)] * 3), [10 / 3, 7 / 3, 0]),
        (hn.games.resource_allocation([3, 2, 1], floor=1e-9), [0.72, 0.48, 0]),
        (hn.games.bertrand(10, 2, 1, [1, 1]), [4, 4]),
        (hn.games.saddle(linear=(0.25, 0.5)), [-0.5, -0.25]),
    ],
)
def test_closed_form_equilibria(game, answer):
    found = hn.solve(game)
    assert_allclose(np.concatenate(found.strategies), answer, atol=1e-6)
    assert found.gap < 1e-7
    assert "Nash equilibrium" in repr(found)


@pytest.mark.parametrize("name", GAMES)
def test_built_in_games_equal_their_plain_utilities(name):
    game = GAMES[name]
    fast, slow = (hn.play(x, hn.GradientAscent(eta=0.02), 40) for x in (game, restated(game)))
    for part in "average", "last":
        assert_allclose(*(np.hstack(getattr(run, part)) for run in (fast, slow)), atol=1e-6)
    assert_allclose(fast.regret(), slow.regret(), atol=1e-5)
    assert_allclose(fast.gap(), slow.gap(), atol=1e-6)
    assert_allclose(fast.payoffs, slow.payoffs, atol=1e-6)
    assert slow.game.social_concavity()


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize(
    "options",
    [{}, {"optimistic": True}, {"step": "decreasing"}, {"horizon": 50_000}, {"step": "strong"}],
)
def test_gradient_ascent_keeps_its_bound(name, options):
    if name == "saddle" and options.get("step") == "strong":
        with pytest.raises(hn.InputError, match="strongly concave"):
            hn.play(GAMES[name], hn.GradientAscent(**options))
        return
    run = hn.play(GAMES[name], hn.GradientAscent(**options), 50_000)
    frame = run.to_frame()
    assert (frame.external_regret <= frame.external_bound + 1e-9).all()
    assert run.gap()[0] <= run.certificate.epsilon[0] + 1e-12
    assert options.get("step") == "strong" or run.gap()[0] < 0.01 * run.game.ranges.max()


@pytest.mark.parametrize("name", GAMES)
def test_the_certificate_holds_for_arbitrary_play(name, rng):
    game = GAMES[name]
    for rounds in 1, 2, 3, 30:
        log = game.low + rng.random((rounds, len(game.low))) ** 3 * (game.high - game.low)
        certificate = hn.audit(game, log)._scores.certificate()
        assert (game.gains(log.mean(0)) <= certificate.gain[0] + 1e-9).all()
        error = np.abs(game.utilities(log).mean(0) - game.utility(log.mean(0)))
        assert (error <= certificate.payoff_error[0] + 1e-9).all()


def test_negative_regrets_do_not_cancel():
    logged = hn.audit(hn.games.saddle(), [[1, -1], [-1, 1]])
    assert logged.regret().sum() == 0
    assert logged._scores.certificate().payoff_error.min() >= 1


def test_a_game_that_is_not_socially_concave_gets_no_certificate():
    game = hn.ContinuousGame(lambda x: [min(x[0], 1 - abs(x[1])) - x[0] / 2, 0], [(0, 1), (-1, 1)])
    logged = hn.audit(game, [[0, 1], [0, -1]])
    assert logged.regret().max() == pytest.approx(0, abs=1e-8)
    assert logged.gap() == pytest.approx(0.5)
    verdict = game.social_concavity()
    ends = verdict.witness[0]
    assert not verdict
    assert game.utility(ends.mean(0))[0] > game.utilities(ends)[:, 0].mean()
    for failing in game, hn.games.bertrand(10, 2, 1.5, [1, 1, 1]):
        assert not failing.social_concavity()
        assert hn.play(failing, rounds=10).certificate is None


def test_the_test_finds_unequal_weights():
    weights = restated(GAMES["allocation"]).weights
    assert_allclose(weights, np.array([2, 3, 6]) / 11, atol=1e-3)


def test_a_compiled_utility_plays_as_a_plain_one():
    gradient = numba.njit(lambda x: 10 - x.sum() - x - COSTS)
    games = [
        hn.ContinuousGame(numba.njit(profits), [(0, 10)] * 3, gradient),
        hn.games.cournot(10, 1, COSTS),
    ]
    assert_allclose(*(hn.play(game, rounds=2000).regret() for game in games), atol=1e-5)


def test_a_grid_makes_a_finite_game(tmp_path):
    for game in hn.ContinuousGame(profits, [(0, 10)] * 3), hn.games.cournot(10, 1, COSTS):
        assert_allclose(game.on_grid(11).payoffs[:, 3, 2, 1], profits(np.array([3, 2, 1])))
    run = hn.play(game, rounds=100, runs=2)
    assert "Certificate" in repr(run)
    run.plot(tmp_path / "plot.png")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hn.ContinuousGame(profits, [(1, 0)] * 3), "empty"),
        (lambda: hn.ContinuousGame(profits, [(0, np.inf)] * 3), "finite"),
        (
            lambda: hn.ContinuousGame(lambda x: x[0], [(0, 1)] * 2),
            r"2 finite numbers.*at \[0.5, 0.5\]",
        ),
        (
            lambda: hn.play(hn.ContinuousGame(lambda x: x + 0 * np.sqrt(0.9 - x), [(0, 1)])),
            r"nan.* at \[1",
        ),
        (lambda: hn.solve(hn.ContinuousGame(lambda x: np.log(x) - x, [(0, 9)])), "move the bound"),
        (lambda: hn.games.cournot(10, 0, [1]), "slope"),
        (lambda: hn.play("cournot", "hedge"), "on_grid"),
        (lambda: hn.solve("cournot", "correlated"), "only nash"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hn.InputError, match=message):
        call()


@pytest.mark.parametrize("n", [2, 5])
def test_best_responses_get_past_kinks(n):
    weights = np.arange(1.0, n + 1)

    def utility(x):
        return [min(x[:n] * weights) - x[:n].sum() / (2 / weights).sum(), -((x[n] - 0.5) ** 2)]

    game = hn.ContinuousGame(utility, [(np.zeros(n), np.ones(n)), (0, 1)])
    assert hn.check(game, [np.zeros(n), 0.5]).gap() == pytest.approx(0.5, abs=1e-7)
    assert hn.solve(game, tol=1e-6).payoffs[0] == pytest.approx(0.5, abs=1e-5)


def test_a_curvature_that_is_only_asserted_gives_no_bound():
    game = hn.ContinuousGame(lambda x: -0.01 * (x - 0.9) ** 2, [(0, 1)] * 2)
    assert np.isnan(hn.play(game, hn.GradientAscent(step="strong", curvature=2), 20).bound()).all()


def test_a_utility_that_is_steep_at_its_bounds():
    game = hn.ContinuousGame(lambda x: 5 * x - np.exp(x) - 0.1 * x * x.sum(), [(0, 50)] * 2)
    for (x,) in hn.solve(game).strategies:
        assert np.exp(x) + 0.3 * x == pytest.approx(5, abs=1e-5)


def test_wrong_weights_are_refused_and_right_ones_kept():
    def game(weights):
        return hn.ContinuousGame(lambda x: [3, 1] * x / x.sum() - x, [(0.1, 3)] * 2, None, weights)

    assert_allclose(game([1, 3]).weights, [0.25, 0.75])
    with pytest.raises(hn.InputError, match="given weights"):
        hn.play(game([3, 1]), rounds=5).certificate  # noqa: B018


def test_a_certificate_knows_what_contradicts_it():
    run = hn.play("cournot", rounds=5)
    proof = run.certificate
    assert proof.covers(proof.gain, proof.payoff_error, run.payoffs)
    assert not proof.covers(1.01 * proof.gain, proof.payoff_error, run.payoffs)
    assert not proof.covers(proof.gain, 1.01 * proof.payoff_error, run.payoffs)
