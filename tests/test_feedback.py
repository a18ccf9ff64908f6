"""The default learner meets any payoffs, and feedback goes where it belongs."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn
from hannan.learners.catalog import built_in_learners


def test_default_play_is_not_scaled_to_the_worst_jam():
    game = hn.games.congestion(
        [[[0], [1], [2], [3]]] * 200, [lambda n, c=c: 1 + (n / c) ** 4 for c in (2, 20, 90, 100)]
    )
    best = -hn.solve(game).payoffs.sum()
    assert -hn.play(game, rounds=10_000, seed=0, burn_in=5000).welfare[0] < 1.05 * best


@pytest.mark.parametrize("penalty", [-1e6, -1e12])
@pytest.mark.parametrize("feedback", ["sampled", "expected"])
def test_default_play_recovers_from_a_forbidden_action(penalty, feedback):
    game = hn.Game([[[3, -1], [-2, 1], [penalty] * 2], [[-3, 1], [2, -1], [0, 0]]])
    run = hn.play(game, rounds=50_000, seed=0, feedback=feedback)
    assert_allclose(run.average[0][0], [3 / 7, 4 / 7, 0], atol=0.02)
    assert (run.regret() <= run.bound()).all()


def test_recovery_keeps_its_bound_when_quiet_spells_end(rng):
    losses, learner = np.zeros((4**7, 3)), hn.AdaHedge(recover=True)
    for start in 4**2, 4**4, 4**6:
        losses[start : 4 * start] = np.eye(3)[np.arange(3 * start) % 3] * rng.random((3 * start, 1))
    result = hn.replay(learner, losses)
    assert result.regret() <= result.bound
    steady = rng.random((3000, 3))
    assert_allclose(*(hn.replay(x, steady).regret() for x in (learner, hn.AdaHedge())), rtol=0.5)


def test_feedback_needs_an_action_that_is_not_in_doubt():
    agent, twin = (hn.Exp3().start(50, seed=0) for _ in range(2))
    with pytest.raises(hn.InputError, match="was not called"):
        agent.observe(payoff=0.5)
    first = [agent.act() for _ in range(3)]
    agent.observe(payoff=0.9)
    for _ in range(2):
        agent.act()
        with pytest.raises(hn.InputError, match="has had no feedback"):
            agent.observe(payoff=0.9)
    for each in agent, twin, twin:
        each.observe(payoff=0.9, action=first[0])
    assert_array_equal(agent.strategy, twin.strategy)


@hn.kernel
def copycat(step):
    for i in range(len(step.strategy)):
        step.strategy[i] = i == step.actions[0]


@dataclass(frozen=True)
class Copycat(hn.Learner):
    def program(self, setting):
        return hn.Program(copycat)


def test_a_kernel_that_reads_actions_is_refused_where_none_is_drawn():
    assert hn.play("shapley", ["fixed:2", Copycat()], 5).last[1].tolist() == [[0, 0, 1]]
    for learner, feedback in (Copycat(), "expected"), (hn.BlumMansour(Copycat()), "sampled"):
        with pytest.raises(hn.InputError, match="none is drawn"):
            hn.play("shapley", learner, 5, feedback=feedback)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hn.GradientAscent().start([(0, 5)]), "looks like a box"),
        (lambda: hn.GradientAscent(lipschitz=2), "lipschitz is used only"),
        (lambda: hn.Exp3().start(3, swap=True), "leave swap out"),
    ],
)
def test_no_argument_is_ignored(call, message):
    with pytest.raises(hn.InputError, match=message):
        call()


@pytest.mark.parametrize("name", sorted(built_in_learners().keys() - {"fixed", "regret-testing"}))
def test_tiny_losses_give_a_result(name, rng):
    for size in 1e-160, 1e-305, 1e-320:
        strategies = hn.replay(name, rng.random((30, 3)) * size, seed=0).strategies
        assert_allclose(strategies.sum(axis=1), 1)
