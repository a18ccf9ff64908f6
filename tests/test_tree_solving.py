"""Equilibria of trees, and learning in them."""

import copy
import json
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from tree_oracles import RandomRules, random_tree, table_mixture

import hannan as hn
from hannan.equilibria.solvers.trees.central_path import central_path
from hannan.equilibria.solvers.trees.coarse import Mixing
from hannan.equilibria.solvers.trees.programs import Programs

CFR_PLUS = {"learners": hn.RegretMatching(plus=True), "alternate": True, "averaging": 1}


def as_tree(tables):
    """A table, played in turn by players who see nothing."""
    tables = np.array(tables, float)
    rules = SimpleNamespace(
        players=len(tables),
        turn=lambda state: len(state) if len(state) < len(tables) else None,
        sees=lambda _: "nothing",
        moves=lambda state: range(tables.shape[1 + len(state)]),
        payoffs=lambda state: tables[:, *state],
    )
    return hn.Tree.from_rules(rules)


@pytest.mark.parametrize(
    ("game", "value"),
    [
        ("kuhn", -1 / 18),
        ("leduc", -0.085606424078),
        ("goofspiel", 0),
        ("liars-dice:sides=4", 1 / 16),
        ("liars-dice:sides=5", 1 / 125),
    ],
)
def test_known_values(game, value):
    solution = hn.solve(game, tol=1e-12)
    assert solution.payoffs == pytest.approx([value, -value], abs=1e-10)
    assert hn.check(game, solution.strategies).gap() < 1e-10


@pytest.mark.parametrize("seed", range(60))
def test_solutions_are_equilibria_of_the_reduced_table(seed):
    options = {"players": 2, "constant_sum": True} if seed % 4 == 0 else {"players": 1 + seed % 4}
    _, tree = random_tree(seed, depth=4, ties=seed % 3 == 0, **options)
    solution, table = hn.solve(tree), tree.tabulate()
    mixtures = [table_mixture(tree, table, k, own) for k, own in enumerate(solution.strategies)]
    assert hn.check(table, mixtures).gap() < 1e-8


@pytest.mark.parametrize("seed", range(20))
def test_the_central_path_alone_ends_in_an_equilibrium(seed):
    form = random_tree(seed, players=2 + seed % 3, depth=6, ties=seed % 2 == 0)[1].form
    assert any(x is not None and form.relative_gap(x) < 1e-12 for x in central_path(form))


def test_a_game_in_which_learning_cycles():
    solution = hn.solve(as_tree(hn.games.shapley().payoffs * [[1], [2], [3]]))
    assert solution.gap < 1e-8 and (solution.strategies[1]["nothing"] > 0.1).all()


@pytest.mark.parametrize("seed", range(15))
def test_taking_out_symmetries_changes_no_gap(seed, rng):
    trees = hn.games.leduc(), hn.games.goofspiel(4), hn.games.kuhn(4)
    tree = (
        trees[seed] if seed < 3 else random_tree(seed, players=2 + seed % 2, depth=9, ties=True)[1]
    )
    small = tree.quotient.form
    behavior = small.behavior(rng.random(small.size))
    lifted = tree.quotient.lifted(small.plans(behavior))
    assert tree.form.relative_gap(lifted) == pytest.approx(small.relative_gap(behavior))
    assert tree.quotient.lowered(lifted) == pytest.approx(behavior)


def test_suits_are_a_symmetry():
    assert len(hn.games.leduc().quotient.form.widths) == 288


@pytest.mark.parametrize("seed", range(8))
def test_the_mixture_of_rounds_is_a_coarse_equilibrium_of_the_table(seed):
    tree = as_tree(hn.games.shapley().payoffs * [[1], [2], [3]])
    if seed:
        tree = random_tree(seed, players=2 + seed % 2, depth=4)[1]
    mixing, table = Mixing(tree.quotient), tree.tabulate()
    for _ in range(4):
        mixing.advance()
    weights, rows = mixture = mixing.mixture()
    in_table = tuple(
        np.array([table_mixture(tree, table, k, hn.Strategy(tree, k, row)) for row in own])
        for k, own in enumerate(rows)
    )
    found = hn.check(tree, mixture)
    theirs = hn.check(table, hn.Mixture(weights, in_table))
    for concept in "coarse", "nash":
        assert found.gains(concept) == pytest.approx(theirs.gains(concept), abs=1e-12)
    assert found.relative_gap("coarse") == pytest.approx(mixing.gap, abs=1e-12)


def test_coarse_equilibria_for_any_number_of_players(rng, tmp_path):
    noise = rng.normal(size=(3, 25, 25, 25))
    for tree, tol in (hn.games.kuhn(3), 1e-9), (as_tree(noise - noise.mean(axis=0)), 1e-4):
        solution = hn.solve(tree, "coarse", tol=tol)
        solution.save(tmp_path / "coarse.hannan")
        gap = hn.check(tree, hn.load(tmp_path / "coarse.hannan")).gap("coarse")
        assert gap <= tol * (tree.high - tree.low).max()
    assert len(solution.mixture.weights) > 1 and "marginals" in repr(solution)


@pytest.mark.parametrize("huge", [1e6, 1e12, 1e300])
def test_a_forbidden_action_does_not_loosen_the_tolerance(huge):
    matrix = np.array([[3, -1], [-2, 1], [-huge, 5]])
    solution = hn.solve(as_tree([matrix, -matrix]))
    assert solution.gap < 1e-4
    if huge > 1e6:
        assert solution.strategies[0]["nothing"] == pytest.approx([3 / 7, 4 / 7, 0], abs=1e-6)


def test_a_huge_threat_needs_only_a_tiny_probability():
    matrix = np.array([[1, 2], [5, -1e19]])
    solution = hn.solve(as_tree([matrix, -matrix]))
    assert solution.gap < 1e-4 and solution.payoffs[0] == pytest.approx(1, abs=1e-4)


def test_huge_payoffs_that_are_really_met_set_the_scale():
    matrix = np.array([[1e19 / 3, -1e19 / 7, 1], [-1e19 / 3, 1e19 / 7, 2], [-1, -2, -3]])
    other = np.array([[0, 3, -1], [1, 0, -1], [1, 2, -1]])
    assert hn.solve(as_tree([matrix, other])).strategies[1]["nothing"] == pytest.approx(
        [0.3, 0.7, 0]
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-300, 0), (1e300, 0), (1, 1e9)])
def test_units_do_not_matter(scale, shift):
    matrix = np.array([[3, -1], [-2, 1]]) * scale + shift
    solution = hn.solve(as_tree([matrix, -matrix]))
    assert solution.strategies[1]["nothing"] == pytest.approx([2 / 7, 5 / 7])


def test_a_solution_prints_by_set_and_goes_to_a_frame(tmp_path):
    solution = hn.solve("kuhn")
    assert "Player 2  K bet" in repr(solution)
    frame = solution.to_frame().set_index(["player", "information_set", "action"])
    assert frame.loc[("Player 2", "Q bet", "call"), "probability"] == pytest.approx(1 / 3)
    assert frame.loc[("Player 1", "J", "bet"), "reached"] == pytest.approx(1 / 3)
    solution.strategies[1]["Q bet"][:] = 9
    assert solution.strategies[1]["Q bet"].sum() == pytest.approx(1)
    solution.plot(tmp_path / "kuhn.png")


def test_sets_that_a_players_own_moves_rule_out_are_played_evenly():
    solution = hn.solve("goofspiel:cards=4")
    strategy = solution.strategies[0]
    unplayed = {str(card + 1) for card in np.flatnonzero(strategy["start"] == 0)}
    ruled_out = [mixture for key, mixture in strategy.items() if key[0] in unplayed]
    assert ruled_out and all(np.ptp(mixture) == 0 for mixture in ruled_out)
    assert "never reaches" in repr(solution)


def test_saving_and_warm_starts(tmp_path):
    for tree in hn.games.leduc(["Ann", "Bob"]), random_tree(5, players=3, depth=6)[1]:
        rough = hn.solve(tree, tol=1e-3)
        rough.save(tmp_path / "rough.hannan")
        loaded = hn.load(tmp_path / "rough.hannan")
        assert loaded.strategies == rough.strategies and loaded.gap == rough.gap
        assert loaded.game.players == tree.players
        assert hn.solve(tree, tol=1e-3, warm_start=loaded).method == "the warm start"
        assert hn.solve(tree, warm_start=loaded).converged
    smaller = hn.solve("goofspiel:cards=3")
    assert hn.solve("goofspiel:cards=4", warm_start=smaller).converged
    with pytest.raises(hn.InputError, match="does not fit"):
        hn.solve("kuhn", warm_start=smaller)


def test_a_damaged_saved_tree_is_refused():
    from hannan.saving.trees import saved_tree

    tree = random_tree(1)[1]
    for name, value in [
        ("sets", 99),
        ("outcomes", -1),
        ("owners", 2),
        ("widths", 0),
        ("chances", 2),
    ]:
        parts = copy.deepcopy(tree.to_recipe().arguments)
        parts["nodes"][name][0] = value
        with pytest.raises(hn.InputError, match="damaged"):
            saved_tree(**parts, players=tree.players)


def test_a_time_limit_gives_the_best_so_far():
    solution = hn.solve("liars-dice:sides=5", time_limit=0)
    assert not solution.converged and solution.gap == hn.check(solution.game, solution).gap()


def test_programs_take_turns_with_learning_and_give_the_same_answer(monkeypatch):
    monkeypatch.setattr("hannan.equilibria.solvers.trees.methods._FIRST_PIVOTS", 30)
    first, second = hn.solve("leduc"), hn.solve("leduc")
    assert first.method == "linear programming" and first.strategies == second.strategies


def test_closing_a_linear_program_stops_it():
    threads = threading.active_count()
    program = Programs(hn.games.goofspiel(6).quotient.form, 10**6).whole()
    assert next(program) is None
    began = time.process_time()
    program.close()
    assert time.process_time() - began < 2 and threading.active_count() == threads


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("_CFRSolver", {"learners": hn.RegretMatching()}),
        ("CFRSolver", {"learners": hn.RegretMatching(), "alternate": True}),
        ("CFRPlusSolver", CFR_PLUS),
        (
            "DCFRSolver",
            {"learners": hn.RegretMatching(alpha=1.5, beta=0), "alternate": True, "averaging": 2},
        ),
    ],
)
def test_compositions_are_openspiels_algorithms(solver, options):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms import cfr, discounted_cfr

    game = pyspiel.load_game("kuhn_poker")
    plain = dict.fromkeys(
        ["alternating_updates", "linear_averaging", "regret_matching_plus"], False
    )
    make = getattr(discounted_cfr if solver == "DCFRSolver" else cfr, solver)
    theirs = make(game, **plain if solver == "_CFRSolver" else {})
    for _ in range(20):
        theirs.evaluate_and_update_policy()
    run, policy = hn.play(game, rounds=20, feedback="expected", **options), theirs.average_policy()
    for strategy in run.average:
        for key, mixtures in strategy.items():
            assert mixtures[0] == pytest.approx(policy.policy_for_key(key), abs=1e-9)


@pytest.mark.parametrize("feedback", ["expected", "sampled"])
@pytest.mark.parametrize(
    "learner",
    [
        hn.RegretMatching(),
        hn.RegretMatching(plus=True, predictive=True, alpha=1.5),
        hn.Hedge(),
        hn.BlumMansour(hn.Hedge()),
    ],
    ids=lambda learner: learner.spec,
)
def test_regret_stays_under_its_bound(learner, feedback):
    for tree in hn.games.kuhn(3), random_tree(2, depth=6)[1]:
        run = hn.play(tree, learner, 3000, runs=3, seed=1, feedback=feedback)
        frame = run.to_frame()
        assert (frame.external_regret <= frame.external_bound).all()
        assert (run.gap("coarse") < 0.05 * (tree.high - tree.low).max()).all()


@pytest.mark.parametrize("feedback", ["expected", "sampled"])
def test_two_regrets_add_up_to_the_gains_against_the_averages(feedback):
    run = hn.play("leduc", rounds=200, seed=0, feedback=feedback)
    gains = hn.check("leduc", run.average).gains()
    assert gains.sum() == pytest.approx(run.regret().sum() / 200)
    assert gains.max() == pytest.approx(run.gap()[0])


def test_deep_sets_learn_however_small_their_reach():
    rules = SimpleNamespace(
        players=1,
        turn=lambda state: {(): "chance", ("rare",): 0}.get(state),
        sees=lambda _: "here",
        moves=lambda state: ["bad", "good"] if state else ["usual", "rare"],
        chances=lambda _: [1, 1e-30],
        payoffs=lambda state: [float("good" in state)],
    )
    run = hn.play(hn.Tree.from_rules(rules), rounds=5, feedback="expected")
    assert run.last[0]["here"].tolist() == [[0, 1]]


@pytest.mark.parametrize("options", [{}, {"feedback": "expected"}, CFR_PLUS, {"burn_in": 30}])
def test_a_run_is_the_same_however_it_is_cut_up(options, tmp_path):
    whole = hn.play("kuhn", rounds=200, runs=3, seed=4, threads=2, **options)
    hn.play("kuhn", rounds=77, runs=3, seed=4, threads=1, **options).save(tmp_path / "run.hannan")
    resumed = hn.load(tmp_path / "run.hannan").resume(123)
    assert resumed.to_frame().equals(whole.to_frame()) and resumed.last == whole.last
    alone = hn.play("kuhn", rounds=200, seed=4, **options)
    assert alone.average[0].of_run(0) == whole.average[0].of_run(0)
    assert whole.state(0)["regrets_2"].shape == (3, 6, 2)


def test_a_plain_object_can_learn_at_every_set():
    class Leader:
        def __init__(self):
            self.losses = np.zeros(2)

        @property
        def strategy(self):
            return np.eye(2)[self.losses.argmin()]

        def observe(self, loss):
            self.losses += loss

    first = hn.play("kuhn", Leader(), 20, feedback="expected")
    theirs = hn.play("kuhn", Leader(), 50, feedback="expected")
    assert first.resume(30).last == first.resume(30).last == theirs.last
    assert theirs.gap()[0] < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": hn.Exp3()}, "only its own payoff"),
        ({"learners": hn.HartMasColell(), "feedback": "expected"}, "action drawn"),
        ({"averaging": -1}, "averaging"),
        ({"alternate": "yes"}, "alternate"),
    ],
)
def test_play_refuses_what_does_not_fit(options, message):
    with pytest.raises(hn.InputError, match=message):
        hn.play("kuhn", **options)


def test_runs_plot_and_sweep(tmp_path):
    run = hn.play("kuhn", rounds=100, runs=2, seed=0)
    assert "bound" in repr(run) and len(run.plot(tmp_path / "regrets.png").axes) == 2
    run.plot(tmp_path / "tree.png", kind="strategies")
    games, learners = ["kuhn", random_tree(1)[1]], ["regret-matching", "hedge"]
    study = {"games": games, "learners": learners, "rounds": 50, "seeds": 2}
    done = hn.sweep(study, tmp_path / "study", workers=1)
    assert done.played > 0 and set(done.to_frame().learner) == set(learners)


def test_commands(cli, tmp_path):
    cli("convert", "kuhn", tmp_path / "kuhn.efg")
    solved = cli("solve", tmp_path / "kuhn.efg", "--json", "--output", tmp_path / "play.csv")
    assert solved["strategies"][1]["Q bet"] == pytest.approx([2 / 3, 1 / 3])
    assert hn.check("kuhn", json.loads(json.dumps(solved["strategies"]))).gap() < 1e-8
    played = cli("play", "kuhn", "--rounds", 500, "--feedback", "expected", "--alternate", "--json")
    assert played["gap"]["nash"][0] < 0.05 and len(played["average"][0]) == 6
    assert "tabulate" in cli("solve", "kuhn", "--concept", "correlated", status=2)


class Forbidding(RandomRules):
    def payoffs(self, state):
        draw = self._draw("payoffs", state)
        return [draw.choice([0, 1, 2, 3, draw.random(), -1e9]) for _ in range(self.players)]


@pytest.mark.parametrize("seed", range(30))
def test_gaps_are_small_beside_the_ordinary_payoffs(seed):
    solution = hn.solve(hn.Tree.from_rules(Forbidding(seed, players=2 + seed % 2, depth=5)))
    gains = hn.check(solution.game, solution.strategies).gains()
    assert (gains < 1e-4 * np.maximum(3, np.abs(solution.payoffs))).all()


def test_a_huge_payoff_that_is_never_met_does_not_make_even_play_converge():
    tables = np.array([[[3, -1], [-2, 1]], [[-3, 1], [2, -1]]], float)
    rules = SimpleNamespace(
        players=2,
        turn=lambda state: (
            None if state == (1,) or len(state) == 3 else ["chance", 0, 1][len(state)]
        ),
        sees=lambda _: "nothing",
        moves=lambda _: [0, 1],
        chances=lambda _: [1, 0],
        payoffs=lambda state: [-1e12, 1e12] if state == (1,) else tables[:, *state[1:]],
    )
    solution = hn.solve(hn.Tree.from_rules(rules), time_limit=0)
    assert solution.converged == (solution.gap < 5e-4)
