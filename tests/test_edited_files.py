"""A saved run whose parts were changed is refused, before any kernel can trust them."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hannan as hn
from hannan.saving.archive import read_archive, write_archive


@hn.kernel
def rotate(step):
    step.state.turn[0] = (step.state.turn[0] + 1) % len(step.strategy)
    step.strategy[:] = 0
    step.strategy[int(step.state.turn[0])] = 1


@dataclass(frozen=True)
class Rotating(hn.Learner):
    def program(self, setting):
        return hn.Program(rotate, state={"turn": 0}, indices={"turn": setting.actions})


def reopened(result, place, change, path, **own):
    """The result, saved and opened with one of the things that it has played changed."""
    result.save(path)
    _, tree = read_archive(path)
    parent = tree["played"]
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = change(parent[place[-1]])
    write_archive(path, tree)
    return hn.load(path, **own)


@pytest.mark.parametrize("value", [3, -1, 0.5, np.nan])
def test_an_index_out_of_range_is_refused(value, tmp_path):
    run, place = hn.play("shapley", Rotating(), 5), ("match", "teams", 0, "state", "turn")
    with pytest.raises(hn.InputError, match="saved turn must hold whole numbers from 0 to 2"):
        reopened(run, place, lambda x: x * 0 + value, tmp_path / "run", learners=Rotating())


@pytest.mark.parametrize("name", ["situation", "policy"])
@pytest.mark.parametrize(
    ("make", "place"),
    [
        (lambda: hn.play("shapley", "q-learning", 5), ("match", "teams", 1, "state")),
        (lambda: hn.QLearning().start(3), ("match", "teams", 0, "state")),
    ],
)
def test_a_q_learner_stays_within_its_table(make, place, name, tmp_path):
    with pytest.raises(hn.InputError, match=f"saved {name}"):
        reopened(make(), (*place, name), lambda x: x + 1e9, tmp_path / "run")


def test_a_run_with_ones_own_kernel_pickles():
    run = hn.play("shapley", Rotating(), 5, seed=0)
    assert_array_equal(pickle.loads(pickle.dumps(run)).resume(2).joint, run.resume(2).joint)


@pytest.mark.parametrize(
    ("place", "change"),
    [
        (("match", "rounds"), lambda rounds: rounds + 1),
        (("match", "marks"), lambda marks: marks[::-1]),
        (("match", "teams"), lambda teams: teams[:1]),
        (("record",), lambda _: -1),
        (("shocks",), lambda _: ()),
        (("scored_at_shocks",), lambda _: ()),
        (("bounded_until",), lambda x: x[:1]),
        (("path", 0, "actions"), lambda x: x + 3),
        (("path", 0, "payoffs"), lambda x: x[:, 1:]),
    ],
)
def test_parts_that_do_not_fit_are_refused(place, change, tmp_path):
    run = hn.play("shapley", ["hedge", "ada-hedge"], 5, record=1)
    run = run.resume(5, game="rock-paper-scissors")
    assert reopened(run, place, lambda x: x, tmp_path / "run").played == 10
    with pytest.raises(hn.InputError):
        reopened(run, place, change, tmp_path / "run")


def test_a_short_trail_is_refused(tmp_path):
    game = hn.ContinuousGame(lambda x: -((x - 0.3) ** 2), [(0, 1), (0, 1)])
    run = hn.play(game, rounds=20)
    with pytest.raises(hn.InputError, match="do not fit"):
        reopened(run, ("trail",), lambda trail: trail[:, :2], tmp_path / "run", game=game)
