import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import hannan as hn
from hannan.numerics import streams, vectors
from hannan.numerics.memory import aligned, as_aligned
from hannan.numerics.stationary import stationary
from oracles import softmax

pytestmark = pytest.mark.kernels

solve_chain = numba.njit(lambda out, rates: stationary(out, rates))
softmin = numba.njit(lambda out, x: vectors.softmin(out, 1.0, x))
project = numba.njit(lambda x: vectors.project(x))


def fixed_point(rates):
    n = len(rates)
    out, padded = aligned(n), aligned(n, vectors.padded(n))
    padded[:, :n] = rates
    solve_chain(out, padded[:, :n])
    return out


@pytest.mark.parametrize("n", [1, 2, 7, 8, 9, 33])
def test_softmin_and_projection_match_their_definitions(n, rng):
    x, out = rng.normal(size=n) * 30, aligned(n)
    softmin(out, as_aligned(x))
    assert_allclose(out, softmax(-x), rtol=1e-13)
    project(point := as_aligned(x / 30))
    level = (x / 30 - point)[point > 0]
    assert point.sum() == pytest.approx(1)
    assert np.ptp(level) < 1e-12
    assert (x[point == 0] / 30 <= level[0]).all()


def test_stationary_distribution_is_exact_for_tiny_probabilities():
    rates = np.diag(np.full(9, 1e-30), 1) + np.diag(np.ones(9), -1)
    assert_allclose(fixed_point(rates), 1e-30 ** np.arange(10), rtol=1e-13)


@pytest.mark.parametrize("n", [2, 3, 9, 20])
def test_stationary_distribution_balances_reducible_chains(n, rng):
    for _ in range(50):
        rates = rng.random((n, n)) * (rng.random((n, n)) < 1 / n)
        p = fixed_point(rates)
        assert p.min() >= 0
        assert p.sum() == pytest.approx(1)
        assert_allclose(p * rates.sum(1), p @ rates, atol=1e-14)


def test_streams_are_the_published_splitmix64():
    splitmix = numba.njit(lambda counter: streams.splitmix(0, counter))
    assert [splitmix(counter) % 2**64 for counter in (1, 2)] == [
        0xE220A8397B1DCDAF,
        0x6E789E6AA1B965F4,
    ]


@pytest.mark.parametrize("n", [3, 8, 21])
def test_draws_follow_the_strategy(n, rng):
    p = rng.dirichlet(np.ones(n)) * (np.arange(n) != 1)
    p /= p.sum()
    run = hn.play(hn.Game(np.zeros((2, n, n))), hn.Fixed(p), 400_000, seed=1)
    expected = np.outer(p, p)
    assert (np.abs(run.joint[0] - expected) <= 5 * np.sqrt(expected / 400_000)).all()


def test_a_new_pairing_or_parameter_compiles_nothing(caplog):
    for learner in hn.Hedge(), hn.RegretMatching():
        hn.play(hn.games.shapley(), learner, 10)
    with caplog.at_level("INFO", "hannan.compiler"):
        hn.play(
            hn.games.random((4, 17, 2)), [hn.Hedge(eta=3), hn.RegretMatching(True), hn.Hedge()], 9
        )
    assert not caplog.records
