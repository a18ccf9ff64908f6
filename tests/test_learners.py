import math
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn
from hannan.learners.catalog import as_learner, built_in_learners
from oracles import softmax, stationary

pytestmark = pytest.mark.kernels

VARIANTS = [
    *("hedge:horizon=400", "hedge:eta=2", "weighted-majority:eta=0.3", "optimistic-hedge:eta=1"),
    *("fixed-share:horizon=400", "regret-matching:plus=true,predictive=true", "ml-poly:plus=true"),
    *("gradient-ascent:step=decreasing", "gradient-ascent:horizon=400,optimistic=true"),
    *("stoltz-lugosi:realized=true", "blum-mansour(regret-matching)", "blum-mansour(ada-hedge)"),
    *("bandit(blum-mansour)", "bandit(stoltz-lugosi)", "bandit(regret-matching)", "bandit(greedy)"),
    *("bandit(gradient-ascent)", "bandit(ada-hedge)", "bandit(fixed-share)", "bandit(boa)"),
    *("fixed:0", "regret-testing:period=20,tolerance=0.1", "foster-young:period=30"),
    "germano-lugosi:schedule=practical",
    "ada-hedge:recover=true",
    "regret-matching:predictive=0.3",
]


@pytest.mark.parametrize("spec", [*sorted(built_in_learners().keys() - {"fixed"}), *VARIANTS])
def test_every_learner_conforms(spec):
    learner = as_learner(spec)
    hn.check_learner(learner)
    assert as_learner(learner.spec) == learner


def past(losses):
    return np.vstack([np.zeros(losses.shape[1]), losses.cumsum(0)[:-1]])


def test_exponential_weights_follow_their_formulas(rng):
    losses, t = rng.random((200, 11)), np.arange(1, 201)[:, None]
    last, log_n = np.vstack([np.zeros(11), losses[:-1]]), math.log(11)
    for learner, logits in [
        (hn.Hedge(), -2 * np.sqrt(log_n / t) * past(losses)),
        (hn.Hedge(horizon=200), -math.sqrt(8 * log_n / 200) * past(losses)),
        (hn.WeightedMajority(eta=0.25), math.log(0.75) * past(losses)),
        (hn.OptimisticHedge(eta=0.5), -0.5 * (past(losses) + last)),
    ]:
        assert_allclose(hn.replay(learner, losses).strategies, softmax(logits), rtol=1e-11)


@pytest.mark.parametrize("plus", [False, True])
@pytest.mark.parametrize("predictive", [False, True])
def test_regret_matching_follows_its_formula(plus, predictive, rng):
    result = hn.replay(hn.RegretMatching(plus, predictive), rng.random((100, 9)))
    regrets, p = np.zeros(9), np.full(9, 1 / 9)
    for loss, strategy in zip(result.losses, result.strategies, strict=True):
        assert_allclose(strategy, p, atol=1e-10)
        regrets = np.maximum(regrets + p @ loss - loss, 0 if plus else -np.inf)
        weights = np.maximum(regrets + predictive * (p @ loss - loss), 0)
        p = weights / weights.sum() if weights.any() else np.full(9, 1 / 9)


@pytest.mark.parametrize("n", [2, 5, 12])
def test_swap_learners_follow_their_formulas(n, rng):
    losses = rng.random((60, n))
    for learner in (
        hn.StoltzLugosi(eta=0.7),
        hn.StoltzLugosi(0.7, realized=True),
        hn.BlumMansour(hn.Hedge(eta=0.7)),
    ):
        result, gains = hn.replay(learner, losses, seed=0), np.zeros((n, n))
        for loss, p, drawn in zip(losses, result.strategies, result.choices, strict=True):
            rates = (
                softmax(0.7 * gains) if isinstance(learner, hn.BlumMansour) else np.exp(0.7 * gains)
            )
            assert_allclose(p, stationary(rates), atol=1e-10)
            gains += (np.eye(n)[drawn] if learner.draws else p)[:, None] * (loss[:, None] - loss)


def test_fixed_share_follows_its_formula_and_tracks_switches(rng):
    result, p = hn.replay(hn.FixedShare(eta=0.5, alpha=0.1), rng.random((50, 3))), np.ones(3) / 3
    for loss, strategy in zip(result.losses, result.strategies, strict=True):
        assert_allclose(strategy, p)
        p = 0.9 * softmax(np.log(p) - 0.5 * loss) + 0.1 / 3
    losses = 1 - np.eye(4)[np.arange(4000) // 1000]
    for learner in hn.FixedShare(), hn.FixedShare(horizon=4000, switches=3):
        assert hn.replay(learner, losses).loss <= learner.switching_bound(4, 4000, 3) < 1500


@pytest.mark.parametrize(("learner", "gamma"), [(hn.Exp3(eta=0.1), 0), (hn.Exp3IX(eta=0.1), 0.05)])
def test_bandits_see_only_their_own_loss(learner, gamma, rng):
    result, totals = hn.replay(learner, rng.random((100, 4)), seed=0), np.zeros(4)
    for loss, p, drawn in zip(result.losses, result.strategies, result.choices, strict=True):
        assert_allclose(p, softmax(-0.1 * totals))
        totals[drawn] += loss[drawn] / (p[drawn] + gamma)


def test_bandit_play_reaches_both_sets():
    game = hn.games.shapley()
    assert hn.play(game, hn.Bandit(), 300_000, runs=4, seed=0).gap("coarse").max() < 0.02
    swap = hn.play(game, hn.Bandit(hn.BlumMansour()), 300_000, runs=4, seed=0)
    assert swap.gap("correlated").max() < 0.03
    assert (swap.regret("swap") <= swap.bound("swap")).all()


def test_bounds_have_their_published_values():
    t, n, log_n = 10_000, 5, math.log(5)
    for learner, value in [
        (hn.Hedge(), math.sqrt(t * log_n)),
        (hn.Hedge(horizon=t), math.sqrt(t * log_n / 2)),
        (hn.RegretMatching(), math.sqrt((n - 1) * t)),
        (hn.StoltzLugosi(), math.sqrt(t * math.log(20))),
        (hn.BlumMansour(), math.sqrt(t * n * log_n)),
        (hn.Exp3(horizon=t), math.sqrt(2 * n * t * log_n)),
    ]:
        assert learner.bound(n, t) == pytest.approx(value)
    assert hn.UCB().bound(n, t) is None


def test_the_greedy_rules_meet_their_worst_cases():
    assert hn.replay(hn.Greedy(), hn.adversaries.ChargeFavorite(4), rounds=103).loss == 103
    for learner in hn.Greedy(), hn.RandomizedGreedy():
        result = hn.replay(learner, hn.adversaries.ChargeLeader(4), rounds=103)
        assert result.regret() == pytest.approx(result.bound)
    fractional = hn.replay(hn.RandomizedGreedy(), [[0, 0.01], [1, 0]])
    assert fractional.loss == pytest.approx(1.005)
    assert fractional.bound is None


@pytest.mark.parametrize(
    ("adversary", "rounds", "value"),
    [
        (hn.adversaries.FairCoins(4), 1, 7 / 16),
        (hn.adversaries.FairCoins(16), 2, 0.989977),
        (hn.adversaries.OneLuckyAction(2), 4, 3 / 4),
        (hn.adversaries.OneLuckyAction(2), 100, 3.979462),
    ],
)
def test_random_adversaries_force_the_known_regret(adversary, rounds, value):
    regrets = [hn.replay(hn.Hedge(), adversary, rounds=rounds, seed=s).regret() for s in range(400)]
    assert abs(np.mean(regrets) - value) < 4 * np.std(regrets) / 20


def test_lower_bound_is_exact_over_all_sequences():
    sequences = [np.eye(2)[list(bits)] for bits in np.ndindex(2, 2, 2, 2)]
    assert np.mean([hn.replay(hn.AdaHedge(), x).regret() for x in sequences]) == pytest.approx(0.75)


def test_errata():
    alternating = np.tile(np.eye(2), (500, 1))
    assert hn.replay(hn.WeightedMajority(eta=0.5), alternating).regret() == pytest.approx(
        83.33, abs=0.01
    )
    assert hn.replay(hn.WeightedMajority(horizon=1000), alternating).regret() == pytest.approx(
        3.335, abs=1e-3
    )
    stubborn = hn.replay(hn.Fixed(0), np.tile([1, 0], (50, 1)))
    assert stubborn.regret("internal") == stubborn.regret("external") == 50


@pytest.mark.parametrize(
    "spec", ["hedge:eta=1e6", "stoltz-lugosi:eta=1e6", "blum-mansour(hedge:eta=1e6)"]
)
def test_a_million_huge_steps_stay_right(spec):
    losses = np.tile([0.0, 1.0, 0.9], (10**6, 1))
    losses[400_000:] = 1.0, 0.0, 0.9
    result = hn.replay(spec, losses)
    assert np.isfinite(result.strategies).all()
    assert_allclose(result.strategies[[1000, -1]], np.eye(3)[:2], atol=1e-12)


def test_regret_against_policies(rng):
    losses, policies = rng.random((500, 3)), rng.integers(3, size=(500, 6))
    policies[:, 2] = losses.argmin(1)
    result = hn.replay(hn.Hedge(), losses, policies=policies)
    assert result.best_loss == pytest.approx(losses.min(1).sum())
    assert result.regret() == pytest.approx(result.regret_against(policies))
    assert result.regret() <= result.bound
    assert result.regret_against(np.eye(3)[policies]) == pytest.approx(result.regret())


def test_an_agent_works_in_the_users_units(rng):
    losses = rng.random((50, 3))
    agent, result = (
        hn.Hedge().start(["a", "b", "c"], bounds=(-5, 5), seed=0),
        hn.replay(hn.Hedge(), losses),
    )
    for loss in losses:
        assert agent.act() == agent.act() in "abc"
        agent.observe(payoff=5 - 10 * loss)
    for kind in "external", "internal", "swap":
        assert agent.regret(kind) == pytest.approx(10 * result.regret(kind))
    assert agent.bound == pytest.approx(10 * result.bound)


@pytest.mark.parametrize(
    ("learner", "loss"),
    [
        *((hn.Hedge(), x) for x in ([0, 2], [0, np.nan], [0], 0.5, "ab", None)),
        (hn.Exp3(), [0, 1]),
        (hn.Exp3(), -1.0),
    ],
)
def test_bad_feedback_leaves_an_agent_unchanged(learner, loss):
    agent, twin = (learner.start(2, seed=0) for _ in range(2))
    with pytest.raises(hn.InputError):
        agent.observe(loss)
    for each in agent, twin:
        each.act()
        each.observe(0.5 if learner.feedback == "bandit" else [0, 1])
    assert_array_equal(agent.strategy, twin.strategy)
    assert (agent.rounds, agent.act()) == (1, twin.act())


@hn.kernel
def careless(step):
    step.strategy[100] = 1.0


@dataclass(frozen=True)
class Careless(hn.Learner):
    def program(self, setting):
        return hn.Program(careless)


class Boastful(hn.Greedy):
    def regret_bound(self, setting, seen):
        return 1.0


class PlainHedge:
    def __init__(self):
        self.strategy = np.full(3, 1 / 3)

    def observe(self, loss):
        self.strategy = softmax(np.log(self.strategy) - 0.1 * loss)


def test_a_python_object_plays_as_the_kernel_does():
    runs = [
        hn.play("shapley", [x, "hedge"], 200, runs=3, seed=0)
        for x in (PlainHedge(), hn.Hedge(eta=0.1))
    ]
    assert_array_equal(*(run.resume(50).joint for run in runs))
    hn.check_learner(PlainHedge(), rounds=30)


@hn.kernel
def misspelled(step):
    step.strategy[:] = step.losses


class Misspelled(hn.Learner):
    def program(self, setting):
        return hn.Program(misspelled)


def test_faulty_learners_are_caught():
    with pytest.raises(hn.InputError, match="attribute 'losses'"):
        hn.play("shapley", Misspelled(), 5)
    with pytest.raises(hn.InputError, match="indices"):
        hn.play("shapley", Careless(), 5)
    with pytest.raises(AssertionError, match="over its bound"):
        hn.check_learner(Boastful())
