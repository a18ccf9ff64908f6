"""Time limits and Ctrl-C answer at once, and leave nothing running."""

import _thread
import itertools
import threading
import time

import numpy as np
import pytest
from scipy import sparse

import hannan as hn
import oracles
from hannan.equilibria.lp.highs import highs
from hannan.equilibria.solvers import minimax
from hannan.equilibria.solvers.pure import best_pure_profile
from hannan.equilibria.solvers.race import race


def test_closing_a_search_stops_highs(rng):
    threads = threading.active_count()
    search = highs(sparse.random_array((3000, 3000), density=0.005, random_state=rng))
    assert next(search) is None
    assert threading.active_count() == threads + 1
    search.close()
    assert threading.active_count() == threads


def test_every_attempt_of_highs_solves_the_same_program():
    matrix = sparse.csr_array([[3.0, -1.0], [0.0, 1.0]])
    answers = [answer for answer in highs(matrix) if answer]
    np.testing.assert_allclose(answers, [[[0.2, 0.8], [0.4, 0.6]]] * 3)


@pytest.fixture
def left_to_highs(monkeypatch, rng):
    """A game that takes HiGHS many seconds, with every other method out of the way."""
    matrix = sparse.random_array((3000, 3000), density=0.005, random_state=rng, format="csr")
    monkeypatch.setattr(minimax, "solutions", lambda whole, *_: minimax._by_highs(whole, matrix))
    return hn.Game.zero_sum(matrix)


def test_a_time_limit_does_not_wait_for_highs(left_to_highs):
    threads = threading.active_count()
    assert not hn.solve(left_to_highs, time_limit=0.3).converged
    assert threading.active_count() == threads


def test_ctrl_c_stops_highs(left_to_highs):
    threads = threading.active_count()
    key = threading.Timer(0.3, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        key.start()
        hn.solve(left_to_highs)
    key.join()
    assert threading.active_count() == threads


@pytest.mark.parametrize("goal", [None, "welfare", "entropy"])
@pytest.mark.parametrize("concept", ["correlated", "coarse"])
def test_a_hurried_answer_is_no_worse_than_the_best_pure_profile(concept, goal, rng):
    table = rng.random((2, 60, 60))
    table[0][table[1] == table[1].max(axis=1, keepdims=True)] -= 0.1  # so that none is stable
    regrets = [table[k].max(axis=k, keepdims=True) - table[k] for k in range(2)]
    found = hn.solve(hn.Game(table), concept, maximize=goal, time_limit=0)
    assert not found.converged
    assert found.gap <= np.maximum(*regrets).min()


def test_the_best_pure_profile_of_a_matrix_dense_or_sparse(rng):
    matrix = rng.normal(size=(7, 6)) * (rng.random((7, 6)) < 0.7)
    cells = np.eye(matrix.size).reshape(-1, *matrix.shape)
    least = min(oracles.gaps([matrix, -matrix], cell)["nash"] for cell in cells)
    for given in matrix, sparse.csr_array(matrix):
        game = hn.Game.zero_sum(given)
        assert hn.check(game, best_pure_profile(game)).gap() == pytest.approx(least)


def test_a_race_gives_both_their_turns_and_closes_both():
    closed = []

    def search(name):
        try:
            yield from itertools.repeat(name)
        finally:
            closed.append(name)

    both = race(search("leader"), search("rival"), head_start=3, pace=2)
    assert "".join(name[0] for name in itertools.islice(both, 9)) == "lllrllrll"
    both.close()
    assert sorted(closed) == ["leader", "rival"]


@pytest.mark.parametrize("concept", ["correlated", "coarse"])
def test_the_clock_changes_no_answer(concept, monkeypatch, rng):
    table = rng.random((4, 7, 7, 7, 7))
    pairs = {pair: rng.normal(size=(5, 5)) for pair in itertools.permutations(range(5), 2)}
    games = hn.Game(table - 0.95 * table.mean(axis=0)), hn.games.polymatrix(pairs)
    answers = [hn.solve(game, concept).joint for game in games]
    readings = itertools.accumulate(iter(rng.exponential, None))
    for clock in "monotonic", "thread_time", "perf_counter":
        monkeypatch.setattr(time, clock, readings.__next__)
    for game, answer in zip(games, answers, strict=True):
        np.testing.assert_array_equal(hn.solve(game, concept).joint, answer)
