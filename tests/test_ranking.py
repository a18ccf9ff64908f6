"""The ranking itself: known answers, independent solvers, and its statistical promises."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog, minimize
from scipy.special import expit

import hannan as hn

CYCLE = np.array([[0.5, 0.6, 0.45], [0.4, 0.5, 0.7], [0.55, 0.3, 0.5]])
ELO_SCALE = 400 / np.log(10)


def rates_of(rng, n, spread=1.0, cyclic=0.0):
    strengths, upper = spread * rng.normal(size=n), np.triu(rng.normal(size=(n, n)), 1)
    return expit(strengths[:, None] - strengths + cyclic * (upper - upper.T))


def played(rng, rates, games):
    """Counts of wins, from so many games for each pair."""
    games = np.triu(np.broadcast_to(games, rates.shape), 1)
    wins = rng.binomial(games, rates)
    return wins + (games - wins).T


def in_order(frame):
    """A result's frame for an array, back in the array's order."""
    names = list(map(str, range(len(frame))))
    return frame.loc[names, names] if set(frame.columns) == set(names) else frame.loc[names]


def elo_rates(ranking):
    elo = ranking.table.elo.to_numpy()
    rates = expit((elo[:, None] - elo) / ELO_SCALE)
    return pd.DataFrame(rates, ranking.agents, ranking.agents)


def log_of(*battles):
    return pd.DataFrame(map(str.split, battles), columns=["model_a", "model_b", "winner"])


def support_by_linear_programs(advantages):
    """The agents who have weight in some equilibrium."""
    n = len(advantages)
    most = [-linprog(-own, advantages, np.zeros(n), np.ones((1, n)), [1]).fun for own in np.eye(n)]
    return np.array(most) > 1e-7


def test_a_complete_table_of_rates_is_taken_as_it_is():
    ranking = hn.rank(CYCLE)
    table = ranking.table
    assert list(table.columns) == ["tier", "weight", "rating", "low", "high", "elo", "games"]
    assert list(table.index) == ["0", "2", "1"]
    assert_allclose(table.weight, [4 / 7, 2 / 7, 1 / 7])
    assert (table.rating == 0.5).all() and table[["low", "high", "games"]].isna().all().all()
    assert_allclose(in_order(ranking.matrix), CYCLE)
    assert ranking.cycle == ("0", "1", "2") and ranking.bootstrap == 0


@pytest.mark.parametrize("seed", range(6))
def test_tiers_are_repeated_supports(seed):
    rates = rates_of(np.random.default_rng(seed), 12, cyclic=1.0)
    if seed % 2:  # many ties, and so many equilibria
        rates = np.round(4 * rates) / 4
    table, left = in_order(hn.rank(rates).table), np.arange(12)
    assert_allclose(table.rating, rates @ table.weight, atol=1e-9)
    for tier in range(1, table.tier.max() + 1):
        support = support_by_linear_programs(rates[np.ix_(left, left)] - 0.5)
        assert list(left[support]) == list(np.flatnonzero(table.tier == tier))
        left = left[~support]


@pytest.mark.parametrize("cyclic", [0.1, 3.0])
def test_no_agent_of_a_large_table_beats_its_tier(rng, cyclic):
    rates = rates_of(rng, 220, cyclic=cyclic)
    table = in_order(hn.rank(rates).table)
    assert (rates @ table.weight).max() < 0.5 + 1e-9
    rest = np.flatnonzero(table.tier > 1)
    again = in_order(hn.rank(rates[np.ix_(rest, rest)]).table)
    assert list(again.tier + 1) == list(table.tier.iloc[rest])


def test_rates_match_open_spiel(rng):
    pytest.importorskip("cvxpy")
    import pyspiel
    from open_spiel.python.algorithms.nash_averaging import nash_averaging

    rates = rates_of(rng, 9, cyclic=1.5)
    margins = (rates - rates.T) / 2
    weights, averages = nash_averaging(pyspiel.create_matrix_game(margins, -margins))
    table = in_order(hn.rank(rates).table)
    assert_allclose(table.weight, np.ravel(weights), atol=1e-3)
    assert_allclose(table.rating - 0.5, np.ravel(averages), atol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_a_copy_moves_no_other_rating(seed):
    rng = np.random.default_rng(seed)
    rates = np.round(4 * rates_of(rng, 6, spread=0.2, cyclic=0.8)) / 4
    wins = played(rng, rates_of(rng, 6, cyclic=1.0), 30)
    holed = np.where(np.eye(6), np.nan, rates)  # so that a copy never met its original
    scores = rng.integers(3, size=(6, 4)) + np.eye(6, 4)
    for copied in range(6):
        with_copy = [*range(6), copied]
        square = np.ix_(with_copy, with_copy)
        for data, longer, options in [
            (rates, rates[square], {}),
            (holed, holed[square], {}),
            (wins, wins[square], {"counts": True}),
            (wins, (wins + 5 * np.eye(6))[square], {"counts": True}),
            (scores, scores[with_copy], {"tasks": True}),
        ]:
            before, after = (hn.rank(x, bootstrap=0, **options).table for x in (data, longer))
            before, after = in_order(before), in_order(after)
            assert_allclose(after.rating, before.rating.iloc[with_copy], atol=1e-9)
            assert list(after.tier) == list(before.tier.iloc[with_copy])
            assert after.weight.iloc[copied] == after.weight.iloc[6]


def test_elo_is_the_likeliest_fit(rng):
    wins = played(rng, rates_of(rng, 8, spread=2), rng.integers(1, 40, (8, 8)))

    def misfit(x):
        prior = 0.5 * (np.logaddexp(0, x) + np.logaddexp(0, -x)).sum()
        return (wins * np.logaddexp(0, x - x[:, None])).sum() + prior

    best = minimize(misfit, np.zeros(8), tol=1e-10).x
    table = in_order(hn.rank(wins, counts=True, bootstrap=0).table)
    assert_allclose(table.elo, 1000 + ELO_SCALE * (best - best.mean()), atol=0.05)
    assert list(table.games) == list((wins + wins.T).sum(axis=1))


def test_unplayed_pairs_come_from_the_fit(rng):
    rates = rates_of(rng, 6)
    holed = rates.copy()
    holed[0, 1] = holed[1, 0] = holed[4, 2] = np.nan
    assert_allclose(in_order(hn.rank(holed).matrix), rates, atol=1e-3)
    levels = rng.normal(size=6)
    margins = levels[:, None] - levels
    found = hn.rank(np.where(np.isnan(holed), np.nan, margins))
    assert_allclose(in_order(found.matrix), margins, atol=1e-6)
    wins = played(rng, rates_of(rng, 6, cyclic=2), 50)
    wins[0, 1] = wins[1, 0] = 0
    ranking = hn.rank(wins, counts=True, bootstrap=0)
    assert_allclose(ranking.matrix.loc["0", "1"], elo_rates(ranking).loc["0", "1"], atol=0.01)


@pytest.mark.parametrize(
    ("cyclic", "games", "most"), [(0, 5, 1.05), (0, 200, 1.1), (1, 20, 0.7), (1, 2000, 0.1)]
)
def test_rates_are_shrunk_as_the_data_call_for(rng, cyclic, games, most):
    errors = []
    for _ in range(20):
        rates = rates_of(rng, 12, cyclic=cyclic)
        wins = played(rng, rates, games)
        ranking = hn.rank(wins, counts=True, bootstrap=0)
        raw = wins / games + np.eye(12) / 2
        estimates = in_order(ranking.matrix).to_numpy(), in_order(elo_rates(ranking)).to_numpy()
        errors.append([np.mean((x - rates) ** 2) for x in (*estimates, raw)])
    ours, fitted, raw = np.sqrt(np.mean(errors, axis=0))
    assert ours < most * fitted and ours < 1.01 * raw


@pytest.mark.parametrize(
    ("n", "spread", "cyclic", "games", "met", "widest"),
    [
        (2, 1, 0, 10, 1, 0.35),
        (8, 0, 0, 30, 1, 0.2),
        (8, 1, 0, 4, 1, 0.4),
        (8, 0.5, 1, 20, 1, 0.3),
        (8, 0.5, 0.5, 500, 1, 0.12),
        (16, 1, 0, 1, 1, 0.45),
        (20, 0.7, 0.4, 10, 0.4, 0.35),
    ],
)
def test_intervals_cover_the_true_ratings(rng, n, spread, cyclic, games, met, widest):
    covered, widths = [], []
    for seed in range(30):
        rates = rates_of(rng, n, spread, cyclic)
        truth = in_order(hn.rank(rates).table).rating
        meetings = (rng.random((n, n)) < met) | np.eye(n, k=1, dtype=bool)
        wins = played(rng, rates, games * meetings)
        table = in_order(hn.rank(wins, counts=True, bootstrap=79, seed=seed).table)
        assert table.rating.between(table.low, table.high).all()
        covered.append(truth.between(table.low, table.high).mean())
        widths.append((table.high - table.low).mean())
    assert np.mean(covered) > 0.92 and np.mean(widths) < widest


def test_intervals_on_tasks_cover_the_ratings_on_a_larger_pool(rng):
    covered = []
    for seed in range(20):
        pool = rng.normal(size=(6, 1)) + rng.normal(size=(6, 60))
        truth = in_order(hn.rank(pool, tasks=True, bootstrap=0).table).rating
        table = in_order(hn.rank(pool[:, :30], tasks=True, bootstrap=79, seed=seed).table)
        covered.append(truth.between(table.low, table.high).mean())
    assert np.mean(covered) > 0.85


def test_chance_seldom_passes_for_a_cycle(rng):
    ladder = 0.5 + 0.3 * np.sign(np.subtract.outer(np.arange(10), np.arange(10)))
    for rates in np.full((10, 10), 0.5), rates_of(rng, 10, 0.3), ladder:
        draws = (played(rng, rates, 30) for _ in range(60))
        assert sum(bool(hn.rank(x, counts=True, bootstrap=0).cycle) for x in draws) <= 3


def test_a_real_cycle_is_named(rng):
    rates = rates_of(rng, 15, spread=0.3)
    for winner, loser in (3, 7), (7, 11), (11, 3):
        rates[winner, loser], rates[loser, winner] = 0.85, 0.15
    ranking = hn.rank(played(rng, rates, 60), counts=True, bootstrap=0)
    assert " ".join(ranking.cycle) in "3 7 11 3 7" and len(ranking.cycle) == 3
    assert "7 beats 11" in " ".join(repr(ranking).split())
    ring = 40 * np.roll(np.eye(4), 1, axis=1)  # opposite agents never met
    assert hn.rank(ring, counts=True, bootstrap=0).cycle == ("0", "1", "2", "3")


def test_the_strongest_cycle_has_the_strongest_weakest_win(rng):
    def weakest(cycle):
        return rates[cycle, np.roll(cycle, -1)].min()

    for _ in range(10):
        rates = rates_of(rng, 5, spread=0.3, cyclic=2)
        cycles = (list(x) for n in (3, 4, 5) for x in itertools.permutations(range(5), n))
        best = max(map(weakest, cycles))
        found = list(map(int, hn.rank(rates).cycle))
        assert weakest(found) == best if best > 0.5 else not found


@pytest.mark.parametrize(
    "battles",
    [
        ["x y x"],
        ["x y tie"],
        ["x y x"] * 1000,
        ["x y x", "y z y", "x z x"] * 20,
        [f"x{i} x{i + 1} x{i}" for i in range(40)] * 5,
        ["x y tie", "y z tie", "x z tie"] * 3,
    ],
)
def test_extreme_records_give_finite_answers(battles):
    ranking = hn.rank(log_of(*battles), bootstrap=50)
    assert np.isfinite(ranking.table.to_numpy()).all()
    assert ((ranking.matrix > 0) & (ranking.matrix < 1)).all().all()
    assert ranking.agents[0] in ("x", "x0", "x1", "x2")


def test_extreme_numbers_give_finite_answers():
    assert list(hn.rank([[0.5, 1], [0, 0.5]]).table.rating) == [0.5, 0]
    huge = hn.rank([[0, 1e15, 3], [0, 0, 1e15], [1e14, 2, 0]], counts=True, bootstrap=20)
    assert np.isfinite(huge.table.to_numpy()).all()
    for unit in 1e-300, 1e300:
        assert_allclose(hn.rank(unit * (CYCLE - 0.5)).table.weight, [4 / 7, 2 / 7, 1 / 7])


def test_one_lucky_win_does_not_top_a_long_log(rng):
    strengths = np.linspace(0.5, -0.5, 30)
    wins = np.pad(played(rng, expit(strengths[:, None] - strengths), 20), (0, 1))
    wins[30, 15] = 1
    table = hn.rank(wins, counts=True, bootstrap=79).table
    assert table.elo.idxmax() == "30" and table.tier["30"] > 3 and table.high["30"] == 0.5


def test_a_few_wins_leave_doubt():
    table = hn.rank(log_of("x y x", "x y x")).table
    assert table.low["x"] < 0.5 and table.high["y"] == 0.5


def test_groups_that_never_met_are_ranked_apart():
    battles = ["a b a", "b c b", "a c a", "y z z"] * 5 + ["solo solo tie"]
    ranking = hn.rank(log_of(*battles))
    assert ranking.groups == (("a", "b", "c"), ("z", "y"), ("solo",))
    assert list(ranking.table.group) == [1, 1, 1, 2, 2, 3]
    assert np.isnan(ranking.matrix.loc["a", "z"]) and np.isnan(ranking.table.rating["solo"])
    alone = hn.rank(log_of(*["y z z"] * 5)).table
    assert_allclose(ranking.table.loc[["z", "y"], alone.columns], alone)
    assert "2 groups never met" in repr(ranking) and "want of games: 'solo'" in repr(ranking)


def test_neither_the_busiest_agent_nor_the_largest_task_decides():
    assert hn.rank([[0, 400, 2], [600, 0, 1], [18, 19, 0]], counts=True).agents[0] == "2"
    scores = np.array([[9000, 0.1, 0.2], [8900, 0.9, 0.8], [1000, 0.5, 0.5]])
    ranking = hn.rank(scores, tasks=True)
    assert ranking.agents[0] == "1"
    assert_allclose(hn.rank(scores * [1e-3, 7, 1] - 4, tasks=True).table, ranking.table, atol=1e-9)


def test_a_seed_fixes_the_result_in_any_order(rng):
    pairs = list(itertools.permutations("pqrs", 2)) * 9
    log = log_of(*(f"{a} {b} {rng.choice([a, b, 'tie'])}" for a, b in pairs))
    shares = []
    table = hn.rank(log, progress=shares.append).table
    assert shares == sorted(shares) and shares[0] < 0.1 and shares[-1] == 1
    assert hn.rank(log.sample(frac=1, random_state=1)).table.equals(table)
    other = hn.rank(log, seed=1).table
    assert other.rating.equals(table.rating) and not other.low.equals(table.low)
    assert hn.rank(log, bootstrap=0).table.low.isna().all()


def test_too_many_agents_are_refused():
    log = pd.DataFrame({"model_a": np.arange(30_000), "model_b": -1, "winner": "model_a"})
    with pytest.raises(hn.InputError, match="30,001 agents would need"):
        hn.rank(log)


def test_the_command(cli, file, tmp_path):
    path = file("model_a,model_b,winner\n" + "=x,$y$,model_a\n$y$,z,tie\nz,=x,model_b\n" * 4)
    output, matrix, figure = (tmp_path / name for name in ("out.csv", "rates.csv", "plot.png"))
    found = cli("rank", path, "--json", "--output", output, "--matrix", matrix, "--plot", figure)
    table = hn.rank(path).table
    assert_allclose(pd.DataFrame(found["table"]).set_index("agent").loc[table.index], table)
    assert_allclose(pd.read_csv(output, index_col=0), table)
    assert output.read_text().splitlines()[1].startswith("'=x'") and figure.stat().st_size
    assert_allclose(hn.rank(matrix).table.rating, table.rating)
    assert "overwrite" in cli("rank", path, "--output", path, status=2)
    assert "200 bootstrap draws" in cli("rank", path)


@pytest.mark.parametrize("options", [{"games": 40}, {"tasks": True}, {}])
def test_the_figure_shows_the_ratings_and_the_sorted_matrix(options, tmp_path):
    ranking = hn.rank(rates_of(np.random.default_rng(1), 5, cyclic=1), **options)
    left, right, _ = ranking.plot(tmp_path / "figure.svg").axes
    assert tuple(label.get_text() for label in left.get_yticklabels()) == ranking.agents
    assert_allclose(right.images[0].get_array(), ranking.matrix)


def test_real_tables_match_published_nash_averages(corpus):
    for name, expected, options in (
        ("rrps", "rrps", {}),
        ("atari_agent57", "atari", {"tasks": True}),
    ):
        table = hn.rank(corpus / f"ranking/{name}.csv", bootstrap=0, **options).table
        expected = pd.read_csv(corpus / f"ranking/{expected}_expected.csv", index_col=0)
        assert_allclose(table.weight[expected.index], expected.weight, atol=1e-4)
        assert_allclose(table.rating[expected.index], expected.nash_average, atol=1e-3)


def test_a_real_log(corpus):
    log = pd.read_csv(corpus / "ranking/llmfao_battles.csv")
    table = hn.rank(log, bootstrap=0).table
    assert list(table.index[table.tier == 1]) == ["GPT 4"]
    logits = pd.read_csv(corpus / "ranking/llmfao_expected.csv", index_col=0).bradley_terry_log
    assert_allclose(table.elo[logits.index], 1000 + ELO_SCALE * (logits - logits.mean()), atol=2)
    folds, errors = np.random.default_rng(0).integers(5, size=len(log)), np.zeros(2)
    for fold in range(5):
        ranking, held = hn.rank(log[folds != fold], bootstrap=0), log[folds == fold]
        shares = held.winner.map({"model_a": 1, "model_b": 0, "tie": 0.5}).to_numpy()
        pairs = list(zip(held.model_a, held.model_b, strict=True))
        for k, rates in enumerate([ranking.matrix, elo_rates(ranking)]):
            errors[k] += ((rates.stack()[pairs].to_numpy() - shares) ** 2).sum()
    assert errors[0] <= errors[1]


def test_real_cycles_are_predicted_better_than_by_elo(corpus, rng):
    rates = np.loadtxt(corpus / "games/soccer.txt")
    assert_allclose(in_order(hn.rank(corpus / "games/soccer.txt").matrix), rates)
    ranking = hn.rank(played(rng, rates, 2000), counts=True, bootstrap=0)
    ours, fitted = (in_order(x).to_numpy() - rates for x in (ranking.matrix, elo_rates(ranking)))
    assert ours.std() < 0.2 * fitted.std() and ranking.cycle
