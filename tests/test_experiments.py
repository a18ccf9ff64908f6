"""Paths, windows, interventions and Q-learning, each against a plain recount of the play."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn
import oracles
from hannan.dynamics.play import begin

BIDS = np.linspace(0, 1, 6)


def deviations_met(eras, path, run, k):
    """Player k's deviation matrix, from the games in force and a path of every round."""
    n = path.strategies[k].shape[-1]
    matrix = np.zeros((n, n))
    for i, t in enumerate(path.rounds):
        game = next(game for end, game in eras if t <= end)
        played = [strategy[run, i] for strategy in path.strategies]
        if path.actions is not None:
            played = [np.eye(len(p))[a] for p, a in zip(played, path.actions[run, i], strict=True)]
        joint = played[0]
        for p in played[1:]:
            joint = np.multiply.outer(joint, p)
        told, paid = (np.moveaxis(x, k, 0).reshape(n, -1) for x in (joint, game.payoffs[k]))
        matrix += told @ paid.T - (told * paid).sum(axis=1)[:, None]
        assert path.payoffs[run, i, k] == pytest.approx((joint * game.payoffs[k]).sum())
    return matrix


def assert_scored_on(result, eras):
    assert_allclose(result.payoffs, result.path.payoffs[:, -result.rounds :].mean(axis=1))
    for k in range(len(result.learners)):
        regrets = oracles.regrets(deviations_met(eras, result.path, 1, k))
        for kind in result.kinds:
            assert result.regret(kind)[1, k] == pytest.approx(regrets[kind], abs=1e-7)


@pytest.mark.parametrize("feedback", ["sampled", "expected"])
@pytest.mark.parametrize("game", [hn.games.random((3, 9, 2)), hn.games.auction([1, 2], BIDS)])
def test_a_path_shows_the_play_and_changes_nothing(game, feedback):
    plain, full, thin = (
        hn.play(game, rounds=50, runs=3, seed=0, feedback=feedback, record=every)
        for every in (None, 1, 7)
    )
    assert full.to_frame().equals(plain.to_frame())
    assert_scored_on(full, [(50, game)])
    assert thin.resume(6).path.rounds.tolist() == [7, 14, 21, 28, 35, 42, 49, 56]
    assert_array_equal(thin.path.strategies[1], full.path.strategies[1][:, 6::7])
    with pytest.raises(hn.InputError, match="record="):
        _ = plain.path


def test_many_runs_record_what_one_does():
    many, one = (hn.play("shapley", "exp3", 3000, runs=n, seed=0, record=3) for n in (75, 2))
    for name in "actions", "payoffs":
        assert_array_equal(getattr(many.path, name)[:2], getattr(one.path, name))
    assert_array_equal(many.path.strategies[1][:2], one.path.strategies[1])
    assert many.path.actions[-1].max() == 2


def test_numeric_actions_stay_numbers(tmp_path):
    grid = np.linspace(0.1, 0.9, 7)
    run = hn.play(hn.games.auction([1, 2], grid), rounds=20, runs=2, seed=0, record=5)
    frame = run.path.to_frame()
    assert_array_equal(frame.action, grid[run.path.actions].ravel())
    assert run.path.to_frame(strategies=True).probability.sum() == pytest.approx(2 * 4 * 2)
    assert run.plot(tmp_path / "bids.png", kind="strategies").axes[0].get_ylabel() == "mean action"
    named = hn.play("rock-paper-scissors", rounds=20, record=1)
    assert set(named.path.to_frame().action) <= set(named.game.actions[0])
    assert len(named.plot(tmp_path / "simplex.png", kind="strategies").axes) == 3


def test_a_continuous_path(tmp_path):
    run = hn.play("cournot", rounds=30, runs=2, record=1)
    assert_allclose(run.path.actions.mean(axis=1), np.hstack(run.average))
    assert_allclose(run.path.payoffs.mean(axis=1), run.payoffs)
    assert run.path.to_frame().action.dtype == float
    boxes = hn.play(hn.games.saddle(np.ones((1, 2))), rounds=5, record=1)
    assert boxes.path.to_frame().action_2.isna().tolist() == [True, False] * 5
    boxes.plot(tmp_path / "boxes.png", kind="strategies")


@pytest.mark.parametrize("feedback", ["sampled", "expected"])
def test_a_window_scores_later_rounds_alone(feedback):
    game, shared = hn.games.random((4, 3)), {"runs": 2, "seed": 0, "feedback": feedback}
    early = hn.play(game, rounds=30, record=1, **shared)
    window, burned = early.resume(45).since(early), hn.play(game, None, 75, burn_in=30, **shared)
    assert_scored_on(window, [(75, game)])
    assert (window.rounds, burned.rounds, burned.played) == (45, 45, 75)
    for concept in window.concepts:
        assert_allclose(burned.gap(concept), window.gap(concept), atol=1e-12)
    assert_allclose(burned.joint, window.joint, atol=1e-12)
    assert np.isnan([window.bound(), burned.bound(), burned.resume(5).bound()]).all()


def test_since_takes_only_an_earlier_state_of_the_same_play():
    run = hn.play("chicken", rounds=10, seed=0)
    assert hn.play("chicken", rounds=15, seed=0).since(run).rounds == 5
    forced = run.resume(5, force={0: 1})
    others = [hn.play("chicken", rounds=5, seed=1), hn.play("prisoners-dilemma", rounds=5, seed=0)]
    for other in *others, run.resume(2), forced, None:
        with pytest.raises(hn.InputError, match="earlier state"):
            forced.since(other)


@pytest.mark.parametrize("feedback", ["sampled", "expected"])
@pytest.mark.parametrize("rule", ["first", "second", "all-pay"])
def test_revenue_is_what_the_bidders_pay(rule, feedback):
    values = np.array([0.7, 1.0, 0.9])
    game = hn.games.auction(values, BIDS, rule)
    run = hn.play(game, rounds=200, runs=2, seed=0, feedback=feedback, burn_in=50)
    bids = np.sort(np.meshgrid(BIDS, BIDS, BIDS, indexing="ij"), axis=0)
    paid = {"first": bids[-1], "second": bids[-2], "all-pay": bids.sum(axis=0)}[rule]
    assert_allclose(run.revenue, (run.joint * paid).sum(axis=(1, 2, 3)))
    crowd = hn.play(hn.games.auction([1] * 500, BIDS, rule), rounds=20, feedback=feedback)
    assert_allclose(crowd.revenue + crowd.welfare, 1)


@pytest.mark.parametrize("feedback", ["sampled", "expected"])
@pytest.mark.parametrize("shape", [(6, 6), (2, 300)])
def test_regrets_after_shocks_are_against_the_payoffs_met(shape, feedback, rng, tmp_path):
    first, second = hn.Game(rng.random((2, *shape)) + 5), hn.Game(rng.random((2, *shape)) * 1000)
    third = hn.games.auction([1, 2], BIDS) if shape == (6, 6) else first
    calm = hn.play(first, rounds=20, runs=2, seed=0, feedback=feedback, record=1)
    shocked = calm.resume(15, game=second)
    shocked.resume(10, game=third, force={1: [0, 3]}).save(tmp_path / "run")
    last = hn.load(tmp_path / "run").resume(5)
    eras = [(20, first), (35, second), (50, third)]
    for result in shocked, last, last.since(calm), last.since(shocked):
        assert_scored_on(result, eras)
    assert_allclose(last.path.strategies[1][:, 40, [0, 3]], np.eye(2))
    mean = hn.Game((20 * first.payoffs + 15 * second.payoffs) / 35)
    assert shocked.gap()[0] == pytest.approx(hn.check(mean, [x[0] for x in shocked.average]).gap())
    before, after = (x.to_frame().query("round <= 18").drop(columns="player") for x in (calm, last))
    assert_allclose(after[before.columns], before, atol=1e-9)
    assert np.isnan(shocked.bound()).all()


def test_a_shock_within_the_payoff_range_keeps_the_bound():
    run = hn.play("chicken", "hedge", 100, seed=0)
    same = run.resume(50, game=hn.games.chicken())
    assert_array_equal(same.joint, run.resume(50).joint)
    assert_allclose(same.bound(), run.resume(50).bound())
    with pytest.raises(hn.InputError, match="same kind and shape"):
        run.resume(5, game="shapley")


@pytest.mark.parametrize("learner", ["hedge", "exp3", "gradient-ascent", "fixed:0", "q-learning"])
def test_forcing_and_freezing(learner):
    run = hn.play("shapley", learner, 40, runs=2, seed=0)
    frozen = run.resume(6, force={"Row": 2}, learn=False, record=1)
    assert (frozen.path.actions[..., 0] == 2).all()
    for name, array in run.state(0).items():
        assert name == "situation" or (frozen.state(0)[name] == array).all()
    assert learner == "q-learning" or (frozen.last[0] == run.last[0]).all()
    pushed = run.resume(6, force={0: 2})
    assert np.isnan(pushed.bound()[:, 0]).all()
    assert_array_equal(np.isnan(pushed.bound()[:, 1]), np.isnan(run.bound()[:, 1]))


def test_a_pause_does_not_upset_a_learners_periods():
    run = hn.play("matching-pennies", "foster-young:period=10", 15, seed=0)
    assert run.resume(20, learn=False).resume(10).state(0)["period_end"] == 30


@pytest.mark.parametrize(
    "make",
    [
        lambda level: hn.games.cournot(intercept=10 * level),
        lambda level: hn.games.resource_allocation([3 * level, 2]),
        lambda level: hn.ContinuousGame(lambda x: x * (level - x.sum()), [(0, 1)] * 2),
    ],
)
def test_a_continuous_shock_is_scored_on_the_payoffs_met(make, tmp_path):
    first, second = make(1.0), make(1.5)
    calm = hn.play(first, rounds=12, record=1)
    calm.resume(3, game=second, force={0: 0.5}).resume(5).save(tmp_path / "run")
    run = hn.load(tmp_path / "run", game=[first, second])
    profiles = run.path.actions[0]
    assert profiles[12:15, 0].tolist() == [0.5] * 3

    def best(eras):
        low = max(game.low[0] for game, _ in eras)
        totals = []
        for action in np.linspace(low, min(game.high[0] for game, _ in eras), 4001):
            fixed = np.where(first.owner == 0, action, profiles)
            totals.append(sum(game.utilities(fixed[rounds])[:, 0].sum() for game, rounds in eras))
        return max(totals)

    before, after = (first, slice(12)), (second, slice(12, None))
    for result, eras in (run, [before, after]), (run.since(calm), [after]):
        earned = result.path.payoffs[0, :, 0].sum()
        assert result.regret()[0, 0] == pytest.approx(best(eras) - earned, abs=1e-4)
        assert np.isnan(result.bound()).all()
    assert run.gap()[0] > 0
    assert len(run.to_frame())
    assert "no certificate" in repr(run)


def plain_q_learning(game, actions, memory, alpha, discount):
    """Both players' tables, and the last round in which a policy changed, by round."""
    tables, cells = game.payoffs, int(game.cells)
    first = [tables[0].mean(axis=1), tables[1].mean(axis=0)]
    q = [np.tile(x / (1 - discount), (cells**memory, 1)) for x in first]
    situation, changed = 0, [0]
    for t, (i, j) in enumerate(actions, 1):
        following = (situation * cells + i * game.shape[1] + j) % cells**memory
        changed.append(changed[-1])
        for k, action in enumerate((i, j)):
            greedy, target = (
                q[k][situation].argmax(),
                tables[k][i, j] + discount * q[k][following].max(),
            )
            q[k][situation, action] += alpha * (target - q[k][situation, action])
            changed[-1] = t if q[k][situation].argmax() != greedy else changed[-1]
        situation = following
    return q, np.array(changed)


@pytest.mark.parametrize("memory", [0, 1, 2])
def test_q_learning_follows_its_formula_and_stops_once_stable(memory, rng, tmp_path):
    game, learner = hn.Game(rng.random((2, 3, 2)) * 7 - 2), hn.QLearning(0.2, 0.01, 0.6, memory)
    run = hn.play(game, learner, 5000, runs=5, seed=0, record=1, until_stable=200)
    assert run.locked.all()
    for r in range(5):
        actions = run.path.actions[r, : int(run.locked_at[r])]
        q, changed = plain_q_learning(game, actions, memory, 0.2, 0.6)
        for k in range(2):
            assert_allclose(run.state(k)["q"][r], q[k])
        assert np.argmax(np.arange(len(changed)) - changed >= 200) == len(actions)
        assert (run.path.actions[r, len(actions) :] == -1).all()
    assert_allclose(run.payoffs, np.nanmean(run.path.payoffs, axis=1))
    assert len(run.path.to_frame()) == 2 * run.locked_at.sum()
    hn.play(game, learner, 300, runs=2, seed=0, until_stable=200).save(tmp_path / "run")
    in_parts = hn.load(tmp_path / "run").resume(4700, until_stable=200)
    assert_array_equal(in_parts.locked_at, run.locked_at[:2])
    assert_array_equal(in_parts.regret("swap"), run.regret("swap")[:2])
    assert run.resume(10).since(run).joint.sum() == pytest.approx(5)


def test_any_learner_can_be_played_until_stable():
    run = hn.play("prisoners-dilemma", "hedge", 10**12, runs=3, seed=0, until_stable=50)
    assert (run.locked_at == 51).all()
    assert not hn.play("shapley", "greedy", 100, until_stable=90).converged.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hn.play("shapley", rounds=10**10, record=1), r"use record=94\b"),
        (lambda: hn.play(hn.games.random((15, 15)), hn.QLearning(memory=5)), "use memory=2"),
        (lambda: hn.play("shapley", rounds=10, burn_in=10), "leaves none"),
        (lambda: hn.play("cournot", until_stable=5), "does not take until_stable"),
        (lambda: hn.play("shapley", "foster-young", until_stable=5), "whole periods"),
        (lambda: hn.play("shapley", rounds=5).resume(1, force={0: 3}), "at most 2"),
        (lambda: hn.play("shapley", rounds=5).resume(1, force={0: 1.0}), "index or label"),
        (lambda: hn.play("shapley", rounds=5).resume(1, force={0: [1, 2]}), "each of 1 runs"),
        (lambda: hn.play("cournot", rounds=5).resume(1, force={0: -1}), "outside"),
        (lambda: hn.play("shapley", rounds=5).revenue, "no revenue"),
        (lambda: hn.play("shapley", alternate=True), "no option 'alternate'"),
    ],
)
def test_bad_experiments_are_refused(call, message):
    with pytest.raises(hn.InputError, match=message):
        call()


@pytest.mark.parametrize("game", ["shapley", "cournot"])
def test_runs_that_were_alike_take_their_own_forced_actions(game):
    run = hn.play(game, rounds=5, runs=3, feedback="expected", seed=0)
    forced = run.resume(2, force={0: [2, 0, 1]}, record=1)
    played = forced.path.strategies[0][:, -1]
    assert (played.argmax(1) if game == "shapley" else played[:, 0]).tolist() == [2, 0, 1]
    if game == "shapley":
        assert forced.resume(10**4, until_stable=2).locked.all()


def test_force_goes_by_the_names_in_the_changed_game():
    renamed = hn.Game(np.zeros((2, 3, 3)), players=["Ann", "Bob"], actions=[[*"xyz"], [*"uvw"]])
    run = hn.play("shapley", rounds=5).resume(
        1, game=renamed, force={"Bob": "w", 0: np.array(1)}, record=1
    )
    assert run.path.actions.tolist() == [[[1, 2]]]


def test_a_run_says_how_it_is_being_played():
    run = hn.play("prisoners-dilemma", "hedge", 100, record=10, until_stable=5)
    assert (run.record, run.until_stable) == (10, 5)
    assert "up to 100 rounds" in str(run)
    later = run.resume(10, record=0)
    assert (later.record, later.until_stable) == (None, None)


def test_a_leg_without_play_leaves_the_frame_as_it_was():
    run = hn.play("prisoners-dilemma", "hedge", 20, record=1, until_stable=5)
    assert run.resume(10, until_stable=5).path.to_frame().equals(run.path.to_frame())


def test_a_path_that_cannot_fit_is_foreseen():
    with pytest.raises(hn.InputError, match="use record="):
        hn.check_play("shapley", rounds=10**10, record=1)


@pytest.mark.parametrize("continuous", [False, True])
def test_a_shock_within_the_burn_in_is_not_scored(continuous):
    """Only a checkpoint that was cut short stands within its burn-in."""
    first, second = (hn.games.random((3, 3), seed=seed) for seed in (1, 2))
    if continuous:
        first, second = hn.games.cournot(intercept=10), hn.games.cournot(intercept=13)
    cut_short = begin(first, None, 30, 1, 0, "sampled", burn_in=20).resume(10)
    with pytest.raises(hn.InputError, match="burn-in lasts"):
        cut_short.regret()
    early = hn.play(first, rounds=10, seed=0).resume(10, game=second)
    window, run = early.resume(10).since(early), cut_short.resume(20, game=second)
    assert_allclose(run.payoffs, window.payoffs)
    assert_allclose(run.gap(), window.gap(), atol=1e-9)


def test_runs_that_have_stopped_are_left_out_of_figures(tmp_path):
    run = hn.play("prisoners-dilemma", "hedge", 200, runs=2, until_stable=3, record=100)
    figure = run.plot(tmp_path / "path.png", kind="strategies")
    assert not figure.axes[0].lines[0].get_xdata().size
    with pytest.raises(hn.InputError, match="every run had stopped"):
        run.resume(9, until_stable=3).since(run).plot(tmp_path / "regrets.png")


def test_the_probabilities_drawn_for_many_runs_add_to_one(tmp_path):
    run = hn.play("shapley", "hedge", 3000, runs=8, seed=0, record=100)
    lines = run.plot(tmp_path / "path.png", kind="strategies").axes[0].lines
    assert_allclose(sum(line.get_ydata() for line in lines), 1)


@pytest.mark.parametrize("feedback", ["sampled", "expected"])
@pytest.mark.parametrize("lifted", [False, True])
def test_a_window_keeps_its_digits_after_a_forbidden_action(lifted, feedback, rng):
    payoffs = rng.random((2, 3, 3))
    payoffs[0, 2] += 1
    free = hn.Game(payoffs)
    payoffs[0, 2] = -1e18
    banned = hn.Game(payoffs)
    early = hn.play(banned, rounds=1, runs=2, seed=0, feedback=feedback)
    early = early.resume(1, force={0: 2}).resume(50)
    game = free if lifted else banned
    window = early.resume(30, game=game, record=1).since(early)
    assert_scored_on(window, [(np.inf, game)])
