import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse

import hannan as hn
import saved_results
from hannan.learners.catalog import as_learner, built_in_learners
from hannan.saving.archive import read_archive

SAVED = Path(__file__).parent / "saved"
GAMES = [
    hn.games.random((2, 9, 3)),
    hn.games.blotto(),
    hn.Game.zero_sum(sparse.eye_array(4)),
    hn.games.auction([1, 2], [0, 1], "second", ["x", "y"]),
    hn.games.grid_bertrand([0, 1], [1, 2], lambda price: 5 - price),
    hn.games.grid_cournot(5, 1, [0, 1], [1, 2]),
    hn.games.polymatrix({(0, 1): np.eye(2), (1, 0): -np.eye(2)}),
    hn.games.congestion([[[0], [1]]] * 3, [lambda n: n**0.5, [1, 2]]),
    *(
        hn.games.cournot(),
        hn.games.bertrand(),
        hn.games.resource_allocation(),
        hn.games.saddle(linear=(0.2, 0.4)),
    ),
]


def reopened(result, tmp_path, **own):
    result.save(tmp_path / "saved")
    return hn.load(tmp_path / "saved", **own)


@pytest.mark.parametrize("feedback", ["sampled", "expected"])
@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.heading)
def test_resuming_a_saved_run_equals_playing_on(game, feedback, tmp_path):
    short, whole = (hn.play(game, rounds=n, runs=2, seed=1, feedback=feedback) for n in (77, 200))
    resumed = reopened(short, tmp_path).resume(123)
    assert_equal(resumed.to_dict(), whole.to_dict())
    assert resumed.to_frame().equals(whole.to_frame())


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.heading)
def test_solutions_are_saved_whole(game, tmp_path):
    found = hn.solve(game)
    assert_equal(reopened(found, tmp_path).to_dict(), found.to_dict())


@pytest.mark.parametrize(
    "spec",
    [*sorted(built_in_learners().keys() - {"fixed", "regret-testing"}), "bandit(blum-mansour)"],
)
def test_a_saved_agent_goes_on_alike(spec, tmp_path, rng):
    agents = [as_learner(spec).start(["a", 2, (3, 4.5)])]
    for t, loss in enumerate(rng.random((30, 3))):
        agents += [reopened(agents[0], tmp_path)] if t == 15 else []
        assert len({agent.act() for agent in agents}) == 1
        for agent in agents:
            agent.observe(loss[0] if agent.learner.feedback == "bandit" else loss)
    assert_array_equal(agents[0].strategy, agents[1].strategy)
    assert agents[0].bound == agents[1].bound


def test_own_code_is_given_back_and_never_stored(tmp_path):
    game, other = (
        hn.ContinuousGame(lambda x, c=c: x * (c - x.sum()), [(0, 1)] * 2) for c in (1, 2)
    )
    run = hn.play(game, rounds=10)
    assert_array_equal(
        reopened(run, tmp_path, game=game).resume(5).regret(), run.resume(5).regret()
    )
    for given, message in (None, "game="), (other, "differs"):
        with pytest.raises(hn.InputError, match=message):
            hn.load(tmp_path / "saved", game=given)


def test_damage_is_refused(tmp_path, file):
    hn.play("shapley", rounds=10, seed=0).save(path := tmp_path / "run")
    data = path.read_bytes()
    flipped = [
        data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :]
        for i in (100, len(data) // 2, len(data) - 400)
    ]
    for content in [*flipped, *(data[:i] for i in range(0, len(data), 397))]:
        with pytest.raises(hn.InputError, match="truncated or damaged"):
            hn.load(file(content))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("hannan.json", json.dumps({"version": 99}))
    with pytest.raises(hn.InputError, match="newer Hannan"):
        hn.load(path)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"game": "chicken"}, "game given differs"),
        ({"learners": "boa"}, "none of them is boa"),
        ({"loss": abs}, "leave loss= out"),
    ],
)
def test_load_ignores_nothing_that_it_is_given(given, message, tmp_path):
    run = hn.play("shapley", "hedge", 10, seed=0)
    assert reopened(run, tmp_path, game="shapley", learners="hedge").rounds == 10
    with pytest.raises(hn.InputError, match=message):
        reopened(run, tmp_path, **given)


def test_a_saved_state_has_names_and_no_padding(tmp_path):
    hn.play(hn.games.random((3, 5)), ["hedge", "blum-mansour"], 10, runs=2).save(tmp_path / "run")
    _, saved = read_archive(tmp_path / "run")
    teams = saved["played"]["match"]["teams"]
    assert [{name: x.shape for name, x in team["state"].items()} for team in teams] == [
        {"totals": (2, 1, 3)},
        {"base.strategy": (2, 1, 5, 5), "base.totals": (2, 1, 5, 5)},
    ]


def test_files_of_version_1_open_and_go_on():
    """These files stand for what users have saved. They are never made again."""
    for name, fresh in saved_results.first_results().items():
        assert_alike(hn.load(SAVED / "version-1" / f"{name}.hannan"), fresh, name)
    for name, (fresh, own) in saved_results.more_results().items():
        assert_alike(hn.load(SAVED / "version-1-more" / f"{name}.hannan", **own), fresh, name)
    saved = hn.load(SAVED / "version-1-more" / "unused-lipschitz.hannan")
    assert_alike(saved, hn.play("cournot", rounds=5, seed=0), "unused-lipschitz")


def test_files_of_version_2_open_and_go_on():
    for name, fresh in saved_results.second_results().items():
        assert_alike(hn.load(SAVED / "version-2" / f"{name}.hannan"), fresh, name)
    poker = hn.load(SAVED / "version-2" / "tree-solution.hannan")
    assert poker.payoffs[0] == pytest.approx(-1 / 18)


def assert_alike(saved, fresh, name):
    assert_allclose(outlook(saved), outlook(fresh), rtol=1e-8, atol=1e-8, err_msg=name)


def outlook(result):
    """What a result shows now, and how it goes on."""
    if isinstance(result, hn.Run):
        longer = result.resume(30)
        history = longer.to_frame().drop(columns="player").to_numpy(float)
        states = [x for k in range(len(result.learners)) for x in longer.state(k).values()]
        strategies = [getattr(x, "moves", x) for x in (*longer.last, *longer.average)]
        return np.hstack([x.ravel() for x in (history, *strategies, *states)])
    if isinstance(result, hn.Agent):
        if result.learner.feedback == "bandit":
            result.observe(0.3)
            return result.strategy
        result.observe(np.resize([0.1, 0.9, 0.4], len(result.actions)))
        return [*result.strategy, result.regret("swap"), result.bound]
    if isinstance(result, hn.Aggregator):
        return result.update(saved_results.waves(6, len(result.experts)), [1, 4, 2, 0, 1, 0])
    if isinstance(result, hn.DailyJob):
        return result.update(saved_results.shop_days(range(7, 12))).fit.predictions
    return [*result.joint.flat, result.objective]
