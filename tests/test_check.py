"""`check` of a finite game, against the plain definitions."""

import numpy as np
import pandas as pd
import pytest

import hannan as hn
import oracles


def assert_gaps(game, play, joint):
    found = hn.check(game, play)
    for concept, gap in oracles.gaps(game.payoffs, joint).items():
        assert found.gap(concept) == pytest.approx(gap, abs=1e-12)
        assert found.gains(concept).max() <= found.gap(concept)
    assert found.proven and found.to_dict()["proven"]


@pytest.mark.parametrize("shape", [(1,), (4,), (2, 2), (1, 5), (6, 3), (3, 2, 4), (31, 30)])
def test_every_form_of_play(shape, rng):
    games = [hn.Game(rng.normal(size=(len(shape), *shape)))]
    if len(shape) == 2:
        games.append(hn.Game.zero_sum(np.asfortranarray(rng.normal(size=shape))))
    for game in games:
        joint = rng.dirichlet(np.full(int(game.cells), 0.3)).reshape(shape)
        assert_gaps(game, joint, joint)
        rows = [rng.dirichlet(np.ones(n), 2) for n in shape]
        first, second = (oracles.product(table[i] for table in rows) for i in range(2))
        assert_gaps(game, [table[0].tolist() for table in rows], first)
        assert_gaps(game, hn.Mixture([0.25, 0.75], rows), first / 4 + 3 * second / 4)


def test_a_large_common_part_costs_no_digits(rng):
    table, joint = rng.integers(5, size=(2, 3, 3)), rng.dirichlet(np.ones(9)).reshape(3, 3)
    for concept, gap in oracles.gaps(table, joint).items():
        assert hn.check(hn.Game(table + 1e14), joint).gap(concept) == pytest.approx(gap, abs=1e-12)


def test_play_is_read_by_its_labels_and_never_changed():
    labeled = pd.Series({"Scissors": 0.0, "Paper": 1.0, "Rock": 0.0})
    found = hn.check("rock-paper-scissors", [labeled.iloc[[1, 0, 2]], [1.0, 0.0, 0.0]])
    assert found.payoffs.tolist() == [1, -1]
    typed = np.full((3, 3), 0.1111111)
    assert hn.check("rock-paper-scissors", typed).joint.sum() == pytest.approx(1, abs=1e-15)
    assert (typed == 0.1111111).all()


@pytest.mark.parametrize(
    "play",
    [
        np.array([[0.5, 0.6], [0.0, -0.1]]),
        np.full((2, 2), np.nan),
        [[0.5, 0.5], [0.9, 0.0]],
        [[0.5, 0.5], ["a", "b"]],
        [[0.5, 0.5], [[0.5], [0.5]]],
        [np.array(0.5), np.array(0.5)],
    ],
)
def test_what_is_no_distribution_is_refused(play):
    with pytest.raises(hn.InputError):
        hn.check("chicken", play)
