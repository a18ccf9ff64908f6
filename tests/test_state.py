"""Named state, banks, and the two layouts of memory."""

from dataclasses import dataclass

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import hannan as hn
from hannan.engine.match import Match
from hannan.learners.catalog import as_learner
from hannan.learners.contract.bank import Bank
from hannan.learners.contract.copies import learn
from hannan.learners.contract.setting import Setting

pytestmark = pytest.mark.kernels

ANY_LAYOUT = [
    *("hedge", "optimistic-hedge", "weighted-majority", "fixed-share", "ada-hedge:recover=true"),
    *("regret-matching:plus=true,predictive=true", "ml-poly", "boa", "ucb", "tsallis-inf"),
    *("stoltz-lugosi:realized=true", "bandit(blum-mansour)", "blum-mansour(regret-matching)"),
]


@pytest.mark.parametrize("spec", ANY_LAYOUT)
def test_a_seed_gives_the_same_bits_in_both_layouts(spec, monkeypatch):
    for shape in (2, 2), (3, 1, 7), (16, 9):
        game, results = hn.games.random(shape), []
        for across in False, True:
            monkeypatch.setattr(Match, "_is_quicker_across", lambda *_, across=across: across)
            run = hn.play(game, spec, 120, runs=11, seed=0).resume(30)
            assert bool(run._match._across) == across
            results.append([run.to_dict(), run.columns(), run.state(0)])
        assert_equal(*results)


def test_state_has_names_and_is_a_copy():
    run = hn.play("shapley", ["hedge", "blum-mansour"], 50, runs=4, seed=0, record=1)
    losses = 1 - run.game.payoffs[0].T[run.path.actions[..., 1]]
    assert_allclose(run.state("Row")["totals"], losses.sum(axis=1))
    assert run.state(1)["base.totals"].shape == (4, 3, 3)
    run.state(0)["totals"][:] = 0
    assert run.state(0)["totals"].any()
    agent = hn.RegretMatching().start(2)
    agent.observe([0, 1])
    assert_equal(agent.state(), {"regrets": [0.5, -0.5]})
    assert hn.play("cournot", rounds=5).state(2)["energy"].shape == (1, 1)


@hn.kernel
def tally(step):
    step.state.rounds[0] += step.params.by
    step.state.seen[step.round % 2, 1] += step.loss


@dataclass(frozen=True)
class Tally(hn.Learner):
    def program(self, setting):
        state = {"rounds": 0, "seen": np.zeros((2, 3, setting.actions))}
        return hn.Program(tally, params={"by": 2}, state=state)


def test_a_users_arrays_keep_their_names_and_shapes(rng, tmp_path):
    agent, losses = Tally().start(5), rng.random((4, 5))
    for loss in losses:
        agent.observe(loss)
    agent.save(tmp_path / "agent")
    state = hn.load(tmp_path / "agent", learners=[Tally()]).state()
    assert state["rounds"] == 8
    assert_allclose(state["seen"][:, 1], [losses[1::2].sum(0), losses[::2].sum(0)])
    assert not state["seen"][:, ::2].any()
    with pytest.raises(hn.InputError, match="cannot name an array"):
        _ = hn.Program(tally, state={"two words": 0}).first_state


learn_all = numba.njit(lambda copies, t: learn(copies, t))


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("spec", ["regret-matching", "blum-mansour"])
def test_a_bank_is_many_lone_learners(spec, across, rng):
    learner, losses = as_learner(spec), rng.random((20, 11, 3))
    bank = Bank(learner.prepared(Setting(3)), 3, 11, across=across)
    for t, loss in enumerate(losses[:-1], 1):
        if t == 10:
            arrays, bank = (
                bank.arrays(),
                Bank(learner.prepared(Setting(3)), 3, 11, across=not across),
            )
            bank.restore(arrays)
        bank.memory[bank.places("loss")] = loss
        assert learn_all(bank.copies, t)
    alone = [hn.replay(learner, losses[:, i]).strategies[-1] for i in range(11)]
    assert_array_equal(bank.arrays()["strategy"], alone)


def test_a_large_table_gains_several_rounds_at_a_time_to_the_same_sums(rng):
    game = hn.Game(rng.random((2, 370, 403)))
    run = hn.play(game, "hedge", 40, feedback="expected", record=1)
    rows, columns = (x[0] for x in run.path.strategies)
    assert_allclose(run.joint[0], rows.T @ columns / 40)
    assert run.gap("correlated")[0] == pytest.approx(hn.check(game, run.joint[0]).gap("correlated"))
    in_parts = hn.play(game, "hedge", 21, feedback="expected").resume(19)
    assert_array_equal(in_parts.regret("swap"), run.regret("swap"))
