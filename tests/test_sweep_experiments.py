"""Sweeps and checkpoints with the options of `play`, statistics of a run, and heat maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import hannan as hn

MARKET = hn.games.logit_bertrand(prices=4)
SMALL = {"games": [MARKET], "learners": ["hedge"], "rounds": 300, "seeds": 1, "runs": 3}


def means(result, measure):
    return result.summary.query("measure == @measure")["mean"].tolist()


def test_burn_in_is_swept_and_regrets_are_per_scored_round(tmp_path):
    result = hn.sweep(SMALL | {"burn_in": [0, 200], "statistics": "profit_gain"}, tmp_path)
    run = hn.play(MARKET, "hedge", 300, runs=3, seed=0, burn_in=200)
    rows = result.to_frame().query("burn_in == 200")
    assert_equal(rows.payoff.to_numpy(), run.payoffs.ravel())
    assert_allclose(rows.mean_action, np.dot(run.average, MARKET.prices).T.ravel())
    assert_allclose(means(result, "swap_regret")[1], run.regret("swap").max(axis=1).mean() / 100)
    assert_allclose(means(result, "profit_gain")[1], MARKET.profit_gain(run.payoffs).mean())
    assert "burn_in=200" in repr(result)


def test_runs_stop_when_stable_and_only_those_count_toward_the_time(tmp_path):
    learner, options = hn.QLearning(beta=0.01), {"until_stable": 300, "runs": 12}
    rounds = int(np.median(hn.play(MARKET, learner, 10**5, seed=0, **options).locked_at))
    run = hn.play(MARKET, learner, rounds, seed=0, **options)
    result = hn.sweep(SMALL | options | {"learners": [learner], "rounds": rounds}, tmp_path)
    assert 0 < run.locked.mean() < 1
    assert_allclose(means(result, "locked"), run.locked.mean())
    assert_allclose(means(result, "locked_at"), np.nanmean(run.locked_at))


def test_a_kind_of_game_has_its_own_options(tmp_path):
    options = {"alternate": [False, True], "averaging": 2, "feedback": "expected"}
    study = SMALL | options | {"games": ["kuhn"], "learners": ["regret-matching"], "runs": 1}
    rows = hn.sweep(study, tmp_path).to_frame().query("alternate")
    run = hn.play("kuhn", "regret-matching", 300, seed=0, **options | {"alternate": True})
    assert rows.nash_gap.tolist() == [run.gap()[0]] * 2
    with pytest.raises(hn.InputError, match=r"in chicken: .*no option 'alternate'"):
        hn.sweep(study | {"games": ["kuhn", "chicken"]}, tmp_path)


def test_own_statistics_are_kept_and_reused_only_while_unchanged(tmp_path):
    def scaled_by(factor):
        def last_payoffs(run):
            return factor * run.path.payoffs[:, -1]

        last_payoffs.version = 1
        return SMALL | {"statistics": {"last": last_payoffs}, "record": 100, "history": True}

    results = [hn.sweep(scaled_by(factor), tmp_path) for factor in (1, 1, 2)]
    expected = 2 * hn.play(MARKET, "hedge", 300, runs=3, seed=0, record=100).path.payoffs[:, -1]
    assert [result.played for result in results] == [1, 0, 1]
    assert_equal(results[2].to_frame()["last"].dropna().to_numpy(), expected.ravel())
    assert_allclose(means(results[2], "last"), expected.mean())


def test_a_statistic_of_the_wrong_shape_fails_its_cell(tmp_path):
    result = hn.sweep(SMALL | {"statistics": {"mean": lambda run: run.payoffs.mean()}}, tmp_path)
    assert "must give a number for each run" in next(iter(result.failures.values()))


def test_a_heat_map_has_each_mean_in_its_square(tmp_path, file, cli):
    study = file(
        'games = [{ name = "logit-bertrand", firms = [3, 2], prices = [3, 4] }]\n'
        'learners = ["ucb", { name = "hedge", eta = [1, 0.01, 0.1] }]\nrounds = 100\nseeds = 2',
        "study.toml",
    )
    cli("sweep", study, "--output", tmp_path / "out", "--heat-map", "eta", "firms", "mean_action")
    assert (tmp_path / "out" / "heat_map.png").exists()
    result = hn.sweep(study, tmp_path / "out")
    figure = result.heat_map("eta", "firms", "mean_action", tmp_path / "map.svg")
    rows = result.summary.query("measure == 'mean_action' and learners != 'ucb'")
    for panel, (prices, own) in zip(figure.axes, rows.groupby("game_prices"), strict=False):
        expected = own.pivot(index="game_firms", columns="learner_eta", values="mean")
        assert_equal(panel.images[0].get_array().data, expected.to_numpy())
        assert f"game_prices={prices}" in panel.get_title()
    assert len(figure.axes) == 3  # with the color bar


@pytest.mark.parametrize(
    ("change", "heat_map", "message"),
    [
        ({"burnin": 5}, None, "did you mean 'burn_in'"),
        ({"burn_in": [5, 300]}, None, "burn_in"),
        ({"burn_in": [5, 5]}, None, "twice"),
        ({"record": 1}, None, "only your own statistics"),
        ({"statistics": ["revenue"]}, None, "revenue in Logit"),
        ({"statistics": [len]}, None, "need names"),
        ({"statistics": {"payoff": len}}, None, "rename that statistic"),
        ({}, ("rounds", "eta", "welfare"), "unknown parameter 'eta'"),
        ({}, ("rounds", "rounds", "welfare"), "two different"),
        ({"burn_in": 1}, ("rounds", "burn_in", "wellfare"), "did you mean 'welfare'"),
    ],
)
def test_a_mistake_is_found_before_any_play(tmp_path, change, heat_map, message):
    with pytest.raises(hn.InputError, match=message):
        hn.sweep(SMALL | change, tmp_path / "out", heat_map=heat_map)
    assert not (tmp_path / "out").exists()


def interrupted_then_finished(path, *arguments, **options):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hn.play_with_checkpoint(path, *arguments, progress=interrupt, **options)
    return hn.play_with_checkpoint(path, *arguments, **options)


@pytest.mark.parametrize(
    ("game", "learner", "options"),
    [
        (MARKET, "exp3-ix", {"burn_in": 50, "record": 7}),
        (MARKET, "exp3-ix", {"burn_in": 2345, "record": 7}),
        (MARKET, "q-learning:beta=0.01", {"until_stable": 400, "runs": 5, "record": 10}),
        ("kuhn", "regret-matching", {"alternate": True, "averaging": 1, "feedback": "expected"}),
    ],
)
def test_a_checkpoint_with_options_equals_one_play(tmp_path, game, learner, options):
    path = tmp_path / "play.hannan"
    whole = hn.play(game, learner, 5000, seed=0, **options)
    for _ in range(2):  # the second time, nothing is left to play
        if path.exists():
            pieced = hn.play_with_checkpoint(path, game, learner, 5000, seed=0, **options)
        else:
            pieced = interrupted_then_finished(path, game, learner, 5000, seed=0, **options)
        assert_equal(pieced.columns(), whole.columns())
        assert_equal(pieced.locked_at, whole.locked_at)
        if "record" in options:
            assert_equal(pieced.path.to_dict(), whole.path.to_dict())
    name = next(iter(options))
    with pytest.raises(hn.InputError, match=f"{name} differs"):
        hn.play_with_checkpoint(
            path,
            game,
            learner,
            5000,
            **options | {name: 0 if name == "burn_in" else False if name == "alternate" else 9},
        )
