"""Two players' Nash equilibria, and the most even minimax. HANNAN_CORPUS adds real tables."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyspiel
from open_spiel.python.algorithms.nash_averaging import nash_averaging
from quantecon.game_theory import NormalFormGame, Player, lemke_howson

import hannan as hn
from benchmarks import families
from benchmarks.timing import Row, geometric_mean, once, side_by_side

PAIRS = {
    **{
        f"covariant {correlation}": partial(families.covariant, correlation=correlation)
        for correlation in (0.0, -0.3, -0.9, -0.99)
    },
    "all-pay auction": families.all_pay,
    "first-price auction": families.first_price,
    "inspection": families.inspection,
}
SIZES = 70, 130, 250, 500
MOST_PIVOTS = 20_000


def our_nash(tables):
    return hn.solve(hn.Game(tables))


def quantecon(tables):
    game = NormalFormGame([Player(tables[0]), Player(tables[1].T)])
    return game, lemke_howson(game, max_iter=MOST_PIVOTS, full_output=True)[1]


def quantecon_solves(tables):
    game, result = quantecon(tables)
    return result.converged and game.is_nash(result.NE, tol=1e-7)


def summary(job, peer, pairs):
    """The geometric mean, and the case in which we do worst."""
    ours, theirs = zip(*pairs.values(), strict=True)
    mean = Row(f"{job}, mean of {len(pairs)}", geometric_mean(ours), peer, geometric_mean(theirs))
    worst = max(pairs, key=lambda name: pairs[name][0] / pairs[name][1])
    return mean, Row(f"{job}, worst: {worst}", pairs[worst][0], peer, pairs[worst][1])


def nash_rows():
    pairs = {}
    for name, family in PAIRS.items():
        for n in SIZES:
            tables = family(n, np.random.default_rng(n))
            if quantecon_solves(tables):
                calls = partial(our_nash, tables), partial(quantecon, tables)
                pairs[f"{name}, {n}"] = side_by_side(*calls, repeats=3 if n < 200 else 1)
            elif n < max(SIZES):
                job = f"Nash, {name}, {n} x {n}, on which QuantEcon gives up"
                yield Row(job, once(partial(our_nash, tables)))
    mean, worst = summary("Nash, 70 to 500 actions", "QuantEcon", pairs)
    yield from (mean._replace(target=2), worst._replace(target=0.5))


def real_tables(corpus):
    soccer = np.loadtxt(corpus / "games/soccer.txt")
    bots = pd.read_csv(corpus / "ranking/rrps.csv", index_col=0).to_numpy()
    battles = pd.read_csv(corpus / "ranking/llmfao_battles.csv")
    sides, models = pd.factorize(pd.concat([battles.model_a, battles.model_b]))
    first, second = sides.reshape(2, -1)
    share = battles.winner.map({"model_a": 1.0, "model_b": 0.0}).fillna(0.5).to_numpy()
    wins = np.zeros((len(models), len(models)))
    np.add.at(wins, (first, second), share)
    np.add.at(wins, (second, first), 1 - share)
    rates = wins / np.maximum(wins + wins.T, 1)
    return {"soccer": soccer - soccer.T, "bots": bots - bots.T, "LLMFAO": rates - rates.T}


def our_even(table):
    return hn.solve(hn.Game.zero_sum(table), maximize="entropy")


def even_rows():
    tables = {
        f"league of {teams}": families.league(teams, np.random.default_rng(teams), matches)
        for teams, matches in ((10, 6), (30, 10), (100, 20), (300, 40))
    }
    if corpus := os.environ.get("HANNAN_CORPUS"):
        tables |= real_tables(Path(corpus))
    pairs = {}
    for name, table in tables.items():
        game = pyspiel.create_matrix_game(table, -table)
        pairs[name] = side_by_side(partial(our_even, table), partial(nash_averaging, game), 2)
        yield Row(f"Most even minimax, {name}", pairs[name][0], "OpenSpiel", pairs[name][1], 1)
    mean, _ = summary("Most even minimax", "OpenSpiel", pairs)
    yield mean._replace(target=2)


def rows():
    yield from nash_rows()
    yield from even_rows()
