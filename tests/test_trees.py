"""Trees: their sources, their files, their reduced tables, and the exact check."""

import json
import pickle
import re
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from tree_oracles import expected_payoffs, random_strategies, random_tree, table_mixture

import hannan as hn

POKER = """EFG 2 R "One card" { "Ann" "Bob" }
"A comment,
on two lines"
c "deal" 1 "" { "high" 1/2 "low" 1/2 } 0
p "" 1 7 "" { "raise" "fold" } 0
p "" 2 1 "raised" { "meet" "pass" } 1 "ante" { 1, -1 }
t "" 1
t "" 0
t "" 1 "ante" { 1 -1 }
p "" 1 3 "" { "raise" "fold" } 0
p "" 2 1 1
t "" 2 "caught" { -3, 3 }
t "" 0
t "" 3 "" { -1, 1 }
"""
FORGETFUL = """EFG 2 R "" { "Driver" }
p "" 1 1 "junction" { "exit" "go on" } 0
t "" 0
p "" 1 1 0
t "" 1 "" { 4 }
t "" 2 "" { 1 }
"""


@pytest.fixture
def poker(file):
    return hn.read_game(file(POKER, "poker.efg"))


@pytest.fixture
def pyspiel():
    return pytest.importorskip("pyspiel")


def same_trees(first, second):
    arrays = all(map(np.array_equal, first.nodes, second.nodes))
    return arrays and (first.labels, first.players) == (second.labels, second.players)


def test_a_file_gives_its_sets_and_adds_outcomes_along_the_path(poker):
    assert (poker.title, poker.players, poker.size) == ("One card", ("Ann", "Bob"), 11)
    assert poker.information_sets == (
        {7: ("raise", "fold"), 3: ("raise", "fold")},
        {"raised": ("meet", "pass")},
    )
    assert poker.leaf_payoffs[0].tolist() == [2, 1, 1, -2, 1, -1]
    table = poker.tabulate()
    assert table.actions[0] == ("raise/raise", "raise/fold", "fold/raise", "fold/fold")
    assert table.payoffs[0].tolist() == [[0, 1], [0.5, 0], [-0.5, 1], [0, 0]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("EFG 2", "NFG 1", "line 1: expected EFG"),
        ('"low" 1/2', '"low" 0.4', "line 4: information set 1 of chance: .* add up to 0.9"),
        ('"high" 1/2 "low" 1/2', '"high" 1.5 "low" -0.5', "line 4: .* between 0 and 1"),
        ("2 1 1", '2 1 "" { "meet" } 1', "line 11: information set 1 of Bob: it has the actions"),
        ("2 1 1", "2 2 1", "line 11: .* must list its actions"),
        ("2 1 1", "3 1 1", "line 11: there is no player 3"),
        ("{ 1 -1 }", "{ 1 1 }", "line 9: outcome 1: it has the payoffs"),
        ("{ -3, 3 }", "{ -3 }", "line 12: outcome 2: it needs 2 payoffs, not 1"),
        ("{ -3, 3 }", "{ -3, nan }", "line 12: expected a finite payoff"),
        ('t "" 3 "" { -1, 1 }', "", "line 13: expected a node.* not the end of the file"),
        ("{ -1, 1 }", '{ -1, 1 }\nt "" 0', "line 15: expected the end of the file"),
        ('3 "" { -1', '3 " { -1', "line 14: .* a quote that never closes"),
        ('7 "" { "raise" "fold" }', '7 "" { }', "line 5: .* at least one action"),
    ],
)
def test_a_malformed_file_gets_its_line(file, old, new, message):
    with pytest.raises(hn.InputError, match=message):
        hn.read_game(file(POKER.replace(old, new), "bad.efg"))


def test_every_truncated_file_is_refused(file):
    for end in range(0, len(POKER) - 2, 3):
        with pytest.raises(hn.InputError, match=r"line \d"):
            hn.read_game(file(POKER[:end], "cut.efg"))


def test_a_tree_comes_back_from_its_file(poker, tmp_path):
    for tree in poker, hn.games.kuhn(3), random_tree(3, players=3, depth=6)[1]:
        tree.write(tmp_path / "tree.efg")
        assert same_trees(hn.read_game(tmp_path / "tree.efg"), tree)
        assert same_trees(pickle.loads(pickle.dumps(tree)), tree)
    with pytest.raises(hn.InputError, match="only a tree"):
        hn.games.chicken().write(tmp_path / "table.efg")


def test_written_chances_add_up_to_exactly_one(file, tmp_path):
    chances = '"high" 0.3183098861837907 "low" 0.6816901138162094'
    hn.read_game(file(POKER.replace('"high" 1/2 "low" 1/2', chances), "a.efg")).write(
        tmp_path / "b.efg"
    )
    written = re.search(r'"high" (\S+) "low" (\S+)', (tmp_path / "b.efg").read_text())
    assert sum(map(Fraction, written.groups())) == 1


def test_imperfect_recall_reads_and_writes_but_is_not_solved(file, tmp_path):
    tree = hn.read_game(file(FORGETFUL, "driver.efg"))
    tree.write(tmp_path / "again.efg")
    assert same_trees(hn.read_game(tmp_path / "again.efg"), tree)
    assert not tree.perfect_recall and "lacks perfect recall" in repr(tree)
    for verb in hn.solve, hn.play, hn.Tree.tabulate, lambda game: hn.check(game, [[[1, 0]]]):
        with pytest.raises(
            hn.InputError, match=r"Driver forgets, at information set 1 \('junction"
        ):
            verb(tree)


def test_gambits_samples(corpus, tmp_path):
    for name, facts in json.loads((corpus / "trees" / "expected.json").read_text()).items():
        tree = hn.read_game(corpus / "trees" / name)
        assert (tree.size, tree.perfect_recall) == (facts["nodes"], facts["perfect_recall"])
        assert list(map(len, tree.information_sets)) == facts["information_sets"]
        tree.write(tmp_path / name)
        assert all(map(np.array_equal, hn.read_game(tmp_path / name).nodes, tree.nodes))
        if tree.perfect_recall:
            solution = hn.solve(tree)
            assert solution.gap <= 1e-9 * (tree.high - tree.low).max()
            if "value" in facts:
                assert solution.payoffs[0] == pytest.approx(Fraction(facts["value"]), abs=1e-7)


def test_pygambits_trees_are_taken_through_their_text():
    for way in {"to_efg": lambda _: POKER}, {"write": lambda _, kind: {"efg": POKER}[kind]}:
        game = type("Game", (), {"__module__": "pygambit.gambit", "is_tree": True, **way})()
        assert hn.as_game(game).size == 11
    newer = {"__module__": "pygambit.gambit", "to_efg": lambda _: POKER}
    assert hn.as_game(type("ExtensiveGame", (), newer)()).size == 11


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("kuhn", "kuhn_poker"),
        ("kuhn:players=4", "kuhn_poker(players=4)"),
        ("leduc", "leduc_poker"),
        ("liars-dice:sides=4", "liars_dice(dice_sides=4)"),
        ("goofspiel:cards=4", "goofspiel(num_cards=4,imp_info=True,points_order=descending)"),
    ],
)
def test_built_in_games_are_openspiels(pyspiel, ours, theirs):
    tree, imported = hn.as_game(ours), hn.as_game(pyspiel.load_game(theirs))
    assert tree.is_shaped_like(imported)
    assert np.array_equal(tree.leaf_payoffs, imported.leaf_payoffs)
    assert all(isinstance(key, str) for sets in tree.information_sets for key in sets)


def test_openspiels_policies_get_its_own_exploitability(pyspiel, rng):
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    game = pyspiel.load_game("kuhn_poker(players=3)")
    tabular, solver = policy.TabularPolicy(game), pyspiel.CFRSolver(game)
    tabular.action_probability_array[:] = rng.dirichlet([1, 1], len(tabular.states))
    theirs = exploitability.nash_conv(game, tabular, return_only_nash_conv=False)
    for tree in game, hn.games.kuhn(3):
        assert hn.check(tree, tabular).gains() == pytest.approx(theirs.player_improvements)
    for _ in range(5):
        solver.evaluate_and_update_policy()
    for learned in solver.average_policy(), solver.tabular_average_policy():
        assert hn.check(game, learned).gains().sum() == pytest.approx(
            pyspiel.nash_conv(game, learned)
        )
    with pytest.raises(hn.InputError, match="not the same tree"):
        hn.check("kuhn", tabular)


def test_simultaneous_moves_are_taken_in_turn(pyspiel):
    from open_spiel.python import policy

    game = pyspiel.load_game(
        "goofspiel(num_cards=3,players=3,imp_info=True,points_order=descending)"
    )
    in_turn = pyspiel.convert_to_turn_based(game)
    assert hn.as_game(game).is_shaped_like(hn.as_game(in_turn))
    theirs = pyspiel.nash_conv(in_turn, pyspiel.UniformRandomPolicy(in_turn))
    assert hn.check(game, policy.TabularPolicy(game)).gains().sum() == pytest.approx(theirs)


def test_openspiel_and_hannan_read_each_others_files(pyspiel, file, tmp_path):
    from open_spiel.python.algorithms.gambit import export_gambit

    exported = hn.read_game(file(export_gambit(pyspiel.load_game("kuhn_poker")), "kuhn.efg"))
    assert exported.is_shaped_like(hn.games.kuhn())
    hn.games.kuhn().write(tmp_path / "ours.efg")
    game = pyspiel.load_efg_game((tmp_path / "ours.efg").read_text())
    assert pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game)) == pytest.approx(11 / 12)


@pytest.mark.parametrize("seed", range(40))
def test_the_check_agrees_with_the_rules_and_the_table(seed, rng):
    rules, tree = random_tree(seed, players=1 + seed % 4, depth=4, ties=seed % 3 == 0)
    strategies = random_strategies(tree, rng)
    found, table = hn.check(tree, strategies), tree.tabulate()
    assert found.payoffs == pytest.approx(expected_payoffs(rules, strategies))
    mixtures = [table_mixture(tree, table, k, own) for k, own in enumerate(strategies)]
    in_table = hn.check(table, mixtures)
    assert found.payoffs == pytest.approx(in_table.payoffs)
    assert found.gains() == pytest.approx(in_table.gains(), abs=1e-12)

    deviation = found.deviation()
    k = tree.players.index(deviation.player)
    for key, action in deviation.action.items():
        strategies[k][key] = [x == action for x in tree.information_sets[k][key]]
    assert expected_payoffs(rules, strategies)[k] - found.payoffs[k] == pytest.approx(
        deviation.gain
    )


def test_strategies_can_be_written_in_several_ways(poker):
    ways = [
        [[[1, 0], [0.25, 0.75]], np.array([[0, 1]])],
        [{3: [0.25, 0.75], 7: "raise"}, {"raised": {"pass": 1}}],
        {"Bob": {"raised": "pass"}, "Ann": {"7": [1, 0], "3": {"fold": 0.75, "raise": 0.25}}},
    ]
    for way in ways:
        assert hn.check(poker, way).gains().tolist() == [0.75, 0.0]
    assert (
        str(hn.check(poker, ways[0]).deviation()) == "Ann gains 0.75 a round by playing raise at 3."
    )


@pytest.mark.parametrize(
    ("first", "message"),
    [
        ({7: [1, 0]}, "lacks the information set 3"),
        ({7: [1, 0], 3: [1, 0], 4: [1, 0]}, "no information set 4"),
        ({7: [1, 0], 3: [0.5, 0.4]}, "Ann at 3 must sum to 1"),
        ({7: [1, 0], 3: [2, -1]}, "Ann at 3 holds the negative"),
        ({7: [1, 0], 3: [np.nan, 1]}, "Ann at 3"),
        ({7: [1, 0, 0], 3: [1, 0]}, "Ann at 7 needs 2 probabilities"),
        ({7: "rise", 3: "fold"}, "did you mean 'raise'"),
        ([[1, 0]], "2 information sets"),
        (None, "must be a dict or a list"),
    ],
)
def test_bad_strategies_get_their_place(poker, first, message):
    with pytest.raises(hn.InputError, match=message):
        hn.check(poker, [first, [[1, 0]]])


def chain(length):
    """Each in turn may stop the game, and does not know a coin that was tossed at the start."""
    return SimpleNamespace(
        players=2,
        start=(None, 0, False),
        turn=lambda s: "chance" if s[0] is None else None if s[2] or s[1] == length else s[1] % 2,
        sees=lambda s: s[1],
        moves=lambda s: ["heads", "tails"] if s[0] is None else ["stop", "go"],
        after=lambda s, move: (
            (move, 0, False) if s[0] is None else (s[0], s[1] + 1, move == "stop")
        ),
        payoffs=lambda s: [s[1] % 3 + (s[0] == "heads"), s[1] % 5],
    )


def test_a_very_deep_tree_overflows_nothing(tmp_path):
    rules = chain(100_000)
    rules.start = "heads", 0, False
    rules.moves = lambda s: ["stop", "go"][s[1] % 10 > 0 :]
    hn.Tree.from_rules(rules).write(tmp_path / "deep.efg")
    tree = hn.read_game(tmp_path / "deep.efg")
    assert tree.size == 110_001 and "110,001 nodes" in repr(tree)
    assert hn.solve(tree).gap == 0
    assert hn.solve(hn.Tree.from_rules(chain(3000))).gap < 1e-8
    assert (hn.play(tree, rounds=3).gap() >= 0).all()


def test_rules_that_never_end_are_refused(monkeypatch):
    monkeypatch.setattr("hannan.games.trees.walking.DEEPEST", 10_000)
    history = SimpleNamespace(
        players=1, turn=lambda _: 0, sees=len, moves=lambda _: ["on"], payoffs=lambda _: [0]
    )
    for rules in history, chain(-1):
        with pytest.raises(hn.InputError, match="never ends"):
            hn.Tree.from_rules(rules)


def test_vast_trees_are_refused_before_they_are_built(pyspiel):
    for name in "leduc:players=5", "goofspiel:cards=13", "liars-dice:sides=20", "kuhn:players=10":
        with pytest.raises(hn.InputError, match="memory"):
            hn.as_game(name)
    with pytest.raises(hn.InputError, match="memory"):
        hn.as_game(pyspiel.load_game("connect_four"))
    with pytest.raises(hn.InputError, match="reduced table"):
        hn.games.leduc().tabulate()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"chances": lambda _: [0.5, 0.6]}, "at the start: the chances add up to 1.1"),
        ({"payoffs": lambda _: [1]}, "after heads, stop: `payoffs` must return 2 finite"),
        ({"payoffs": lambda _: [1, "2"]}, "`payoffs` must return 2 finite"),
        ({"turn": lambda _: 2}, "`turn` must return"),
        ({"sees": lambda _: []}, "after heads: `sees` must return"),
        ({"moves": lambda _: []}, "at least one action"),
        ({"moves": lambda _: {"a", "b"}}, "in a fixed order"),
        ({"moves": lambda s: [s[0] or "heads", "stop"]}, "after stop: Player 1 has the moves"),
        ({"sees": None}, "no method `sees`"),
    ],
)
def test_bad_rules_get_their_place(change, message):
    with pytest.raises(hn.InputError, match=message):
        hn.Tree.from_rules(SimpleNamespace(**vars(chain(3)) | change))


def test_a_small_tree_prints_and_draws(poker, tmp_path):
    assert re.search(r"\. \. raise +Bob at raised\n\. \. \. meet +2, -2", repr(poker))
    texts = [text.get_text() for text in poker.plot(tmp_path / "tree.png").axes[0].texts]
    assert {"high (0.5)", "meet", "2, -2"} <= set(texts) and (tmp_path / "tree.png").exists()
    with pytest.raises(hn.InputError, match="too large to draw"):
        hn.games.leduc().plot()


def test_observations_make_sets_where_openspiel_has_none(pyspiel):
    game = pyspiel.load_game(
        "hanabi(colors=1,ranks=2,hand_size=1,max_information_tokens=1,max_life_tokens=1)"
    )
    tree = hn.as_game(game)
    assert tree.perfect_recall
    # A player sees her partner's card but not her own, which is a one or a two.
    first_choices = [key for key in tree.information_sets[0] if "[move" not in key]
    assert len(first_choices) == 2
    assert 0 < hn.solve(tree).payoffs[0] <= 2


def test_a_vast_tree_whose_plays_are_mostly_short_is_refused(pyspiel):
    with pytest.raises(hn.InputError, match="memory"):
        hn.as_game(pyspiel.load_game("phantom_ttt"))


def test_sets_and_moves_are_known_by_what_the_rules_returned():
    rules = SimpleNamespace(
        players=2,
        turn=lambda moves: len(moves) if len(moves) < 2 else None,
        sees=lambda moves: ("after", *moves) if moves else 7,
        moves=lambda _: [1, 2.0],
        payoffs=lambda moves: moves,
    )
    tree = hn.Tree.from_rules(rules)
    assert hn.solve(tree).strategies[1]["after", 2.0].tolist() == [0, 1]
    play = [{7: 1}, {("after", 1): 2.0, ("after", 2.0): 1}]
    assert hn.check(tree, play).payoffs.tolist() == [1, 2]
