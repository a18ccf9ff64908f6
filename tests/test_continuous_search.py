"""Users' own utilities: wide boxes, plateaus, poles, second peaks, kinks, noise and slowness."""

import time

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import hannan as hn

COSTS = np.array([1.0, 2.0])


def elastic(p):
    return (p - COSTS) * p**-3 * p[::-1]


def choked(p):
    return (p - 1) * np.maximum(10 - 2 * p + p[::-1] / 2, 0)


def capped(p):
    return (p - 1) * np.maximum(10 - 2 * p + np.minimum(p[::-1], 10), 0)


def logit(p):
    appeal = np.exp((2 - p) / 0.25)
    return (p - 1) * appeal / (1 + appeal.sum())


def two_products(p):
    rival = p.reshape(2, 2)[::-1].ravel()
    return ((p - 1) * np.maximum(10 - 2 * p + rival / 2, 0)).reshape(2, 2).sum(axis=1)


def bundle(x):
    return [x[0] * x[1] * max(9 - x[0] - x[1], 0), -((x[2] - x[0]) ** 2)]


def budget(x):
    spent = x[0] + x[1]
    return [np.sqrt(x[0]) + 2 * np.sqrt(x[1]) if spent <= 5 else -1e12, -abs(x[2] - 1)]


def intervals(low, high, players=2):
    return lambda wider: [(low * wider if low < 0 else low, high * wider)] * players


def boxes(high, *sizes):
    return lambda wider: [(np.zeros(n), np.full(n, high * wider)) for n in sizes]


# A utility, its bounds at a given widening, and its only equilibrium.
GAMES = {
    "pole": (elastic, intervals(0.001, 100), [1.5, 3]),
    "plateau": (choked, intervals(0, 3000), [24 / 7] * 2),
    "capped": (capped, intervals(0, 1000), [4, 4]),
    "thin margin": (
        lambda p: (p - 700) * np.maximum(703 - p, 0),
        intervals(0, 10**4),
        [701.5] * 2,
    ),
    "logit": (logit, intervals(0, 50), [1.472927] * 2),
    "tullock": (lambda x: [4, 2] * x / x.sum() - x, intervals(1e-9, 100), [8 / 9, 4 / 9]),
    "log": (lambda x: np.log(x) - x * x.sum() / 2, intervals(1e-12, 10, 3), [0.5**0.5] * 3),
    "tiny": (lambda x: x * (3e-6 - x.sum()), intervals(0, 1), [1e-6] * 2),
    "huge": (lambda x: x * (3e9 - x.sum()), intervals(0, 1e10), [1e9] * 2),
    "negative": (lambda x: choked(-x), lambda wider: [(-3000 * wider, 0)] * 2, [-24 / 7] * 2),
    "kinks": (lambda x: -abs(x - 0.95 * x[::-1] + 1), intervals(-100, 100), [-20, -20]),
    "chasing kinks": (
        lambda x: [-abs(x[0] - 2 * x[1]), -abs(x[1] + x[0] - 3)],
        intervals(-10, 10),
        [2, 1],
    ),
    "bilinear": (lambda x: np.array([1, -1]) * x[0] * x[1], intervals(-1, 2), [0, 0]),
    "zero value": (
        lambda x: np.array([1, -1]) * (x[0] * x[1] - x[1] / 3 - 2.7 * x[0] + 0.9),
        lambda wider: [(-10 * min(wider, 100), 10 * min(wider, 100))] * 2,
        [1 / 3, 2.7],
    ),
    "flooded": (lambda x: x * max(9 - x.sum(), 0), intervals(0, 1000), [3, 3]),
    "ripples": (
        lambda x: np.cos(20 * (x - 1)) - (x - 1) ** 2 / 4 + x[::-1],
        intervals(-5, 5),
        [1, 1],
    ),
    "two products": (two_products, boxes(3000, 2, 2), [24 / 7] * 4),
    "bundle": (bundle, boxes(1000, 2, 1), [3, 3, 3]),
    "budget": (budget, boxes(10, 2, 1), [1, 4, 1]),
}


@pytest.mark.parametrize("name", GAMES)
def test_units_and_wider_boxes_leave_the_answer_alone(name):
    utility, bounds, answer = GAMES[name]
    drawn = 10 ** np.random.default_rng(len(name)).uniform(1, 6)
    for unit, wider in (1, 1), (0.1, drawn), (1e9, 3):
        game = hn.ContinuousGame(lambda x, unit=unit: unit * np.array(utility(x)), bounds(wider))
        found = hn.solve(game)
        assert_allclose(found.play, answer, rtol=1e-4, atol=1e-12)
        assert found.gap <= 1e-8 * np.abs(found.payoffs).max() + 1e-8 * unit
        assert not found.proven


def test_a_large_constant_in_the_payoffs_hides_no_gain():
    found = hn.solve(hn.ContinuousGame(lambda p: choked(p) + 1e9, [(0, 3000)] * 2))
    assert_allclose(found.play, 24 / 7, rtol=1e-3)


def test_a_gap_is_judged_by_the_payoffs_where_it_is():
    check = hn.check(hn.ContinuousGame(elastic, [(0.001, 100)] * 2), [100, 100])
    assert check.gap() == pytest.approx(14.8049, abs=1e-3)
    assert check.relative_gap("nash") > 0.1


def test_a_game_with_no_equilibrium_does_not_converge_in_a_wide_box():
    def chase(x):
        distance = np.sin(x[0] - x[1]) ** 2
        return np.array([distance, -distance]) - np.maximum(x - 4, 0) ** 4

    assert not hn.solve(hn.ContinuousGame(chase, [(0, 1e6)] * 2), time_limit=0.3).converged


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_narrow_second_peak_is_found_wherever_it_is(size, rng):
    radius = 0.02 if size < 3 else 0.06
    for center in rng.uniform(0.03, 0.97, (4, size)):

        def utility(x, center=center):
            spike = max(1 - ((x - center) ** 2).sum() / radius**2, 0)
            return 3 * spike - ((x - 0.5) ** 2).sum()

        found = hn.solve(hn.ContinuousGame(utility, [(np.zeros(size), np.ones(size))]))
        assert_allclose(found.play, center, atol=1e-3)


def test_regret_on_a_plateau_agrees_with_the_gap():
    run = hn.play(hn.ContinuousGame(capped, [(0, 1000)] * 2), hn.GradientAscent(), 200)
    assert_allclose(run.regret(), 8100)
    assert_allclose(run.gap(), 40.5)
    assert run.certificate is None or run.certificate.epsilon >= run.gap()


@pytest.mark.parametrize("name", ["pole", "plateau", "logit", "tullock", "kinks", "ripples"])
def test_no_fixed_action_of_a_fine_grid_beats_the_regret(name, rng):
    utility, bounds, answer = GAMES[name]
    game = hn.ContinuousGame(utility, bounds(100))
    log = np.clip(answer * rng.lognormal(0, 1, (40, 2)), game.low, game.high)
    earned = game.utilities(log)[:, 0].sum()
    totals = [
        game.utilities(np.c_[np.full(len(log), action), log[:, 1]])[:, 0].sum()
        for action in answer[0] * np.geomspace(0.1, 10, 200)
    ]
    regret = hn.audit(game, log).regret()[0]
    assert regret >= max(totals) - earned - 1e-9 * abs(earned)


def test_one_round_that_outweighs_the_rest_counts_in_hindsight(rng):
    def utility(x):
        return [np.exp(-(((x[0] - 50 * x[1]) / 0.3) ** 2)) * x[1] ** 12, 0]

    log = np.c_[np.zeros(300), rng.uniform(0.1, 0.2, 300)]
    log[137, 1] = 1
    game = hn.ContinuousGame(utility, [(0, 60), (0, 1)])
    assert hn.audit(game, log).regret()[0] == pytest.approx(1)


def test_coordinates_with_no_room_stay_put():
    game = hn.ContinuousGame(
        lambda x: [-((x[0] - x[1] - x[2]) ** 2), x[2]], [([0, 1], [9, 1]), (2, 2)]
    )
    assert_allclose(hn.solve(game).play, [3, 1, 2], atol=1e-6)
    assert hn.play(game, rounds=20).regret()[0, 1] == pytest.approx(0, abs=1e-12)


def test_noise_is_named(rng):
    def noisy(x):
        return x * (9 + rng.normal(0, 0.1) - x.sum())

    def noisy_near_equilibrium(x):
        return noisy(x) if abs(x - 3).max() < 0.05 else x * (9 - x.sum())

    for utility in noisy, noisy_near_equilibrium:
        for verb in hn.play, hn.solve:
            with pytest.raises(hn.InputError, match="noisy"):
                verb(hn.ContinuousGame(utility, [(0, 9)] * 2))

    game = hn.ContinuousGame(noisy, [(0, 9)] * 2, gradient=lambda x: 9 - x.sum() - x)
    run = hn.play(game, rounds=200)
    assert_allclose(np.hstack(run.average), 3, atol=0.1)
    assert run.gap() < 0.15
    with pytest.raises(hn.InputError, match="noisy"):
        hn.solve(game)


def test_the_time_limit_cuts_a_slow_search_short():
    calls = []

    def slow(p):
        calls.append(time.sleep(0.002))
        return choked(p)

    game = hn.ContinuousGame(slow, [(0, 3000)] * 2)
    assert not hn.solve(game, time_limit=0.1).converged
    assert len(calls) < 300  # one best response alone takes more


def test_an_interrupt_is_not_swallowed():
    calls = iter(range(500))

    def interrupted(p):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return choked(p)

    with pytest.raises(KeyboardInterrupt):
        hn.solve(hn.ContinuousGame(interrupted, [(0, 3000)] * 2))


def test_a_compiled_utility_and_one_that_reuses_its_answer():
    shared = np.zeros(2)

    def reusing(p):
        shared[:] = choked(p)
        return shared

    for utility in reusing, numba.njit(lambda p: (p - 1) * (10 - 2 * p + p[::-1] / 2)):
        assert_allclose(hn.solve(hn.ContinuousGame(utility, [(0, 3000)] * 2)).play, 24 / 7)


def test_a_long_trail_of_a_compiled_utility_has_the_regret_of_the_formula(rng):
    log = rng.uniform(0, 10, (30_000, 2))
    own = hn.ContinuousGame(numba.njit(lambda x: x * (10 - x.sum() - COSTS)), [(0, 10)] * 2)
    built_in = hn.games.cournot(10, 1, COSTS)
    assert_allclose(hn.audit(own, log).regret(), hn.audit(built_in, log).regret(), rtol=1e-10)


def test_formulas_prove_their_gaps():
    assert hn.solve("cournot").proven
    assert hn.check("saddle", [0.5, 0.5]).proven
