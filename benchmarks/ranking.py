"""Ranking from battles. HANNAN_CORPUS adds the real log."""

import os
from functools import partial
from pathlib import Path

import evalica
import numpy as np
import pandas as pd
import pyspiel
from open_spiel.python.algorithms.nash_averaging import nash_averaging

import hannan as hn
from benchmarks.timing import Row, once, side_by_side

WINNERS = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}


def arena(agents, battles):
    """Random meetings of agents who have a strength, and a style that beats some others'."""
    rng = np.random.default_rng(agents)
    strengths, styles = rng.normal(size=agents), rng.uniform(0, 2 * np.pi, agents)
    first = rng.integers(agents, size=battles)
    second = (first + rng.integers(1, agents, battles)) % agents
    leads = strengths[first] - strengths[second] + 0.5 * np.sin(styles[first] - styles[second])
    winners = np.digitize(leads + rng.logistic(size=battles), [-0.3, 0.3])
    names = pd.array([f"model {i}" for i in range(agents)], "str")
    results = pd.array(["model_b", "tie", "model_a"], "str")
    columns = {"model_a": names[first], "model_b": names[second], "winner": results[winners]}
    return pd.DataFrame(columns)


def ours(log, draws):
    return hn.rank(log, bootstrap=draws).table


def observed_game(log):
    """What OpenSpiel starts from: the observed margins, with unplayed pairs even."""
    shares = log.winner.map({"model_a": 1.0, "model_b": -1.0, "tie": 0.0})
    sides, agents = pd.factorize(pd.concat([log.model_a, log.model_b]))
    first, second = sides.reshape(2, -1)
    leads, games = np.zeros((2, len(agents), len(agents)))
    np.add.at(leads, (first, second), shares)
    np.add.at(games, (first, second), 1)
    margins = (leads - leads.T) / np.maximum(games + games.T, 1)
    return pyspiel.create_matrix_game(margins, -margins)


def evalica_call(log, draws):
    data = log.model_a, log.model_b, log.winner.map(WINNERS)
    if not draws:
        return partial(evalica.bradley_terry, *data)
    options = {"n_resamples": draws, "bootstrap_method": "percentile", "random_state": 0}
    return partial(evalica.bootstrap, evalica.bradley_terry, *data, **options)


def rows():
    logs = {"120 agents, 20,000 battles": arena(120, 20_000)}
    if corpus := os.environ.get("HANNAN_CORPUS"):
        logs["LLMFAO"] = pd.read_csv(Path(corpus) / "ranking/llmfao_battles.csv")
    for name, log in logs.items():
        mine, theirs = side_by_side(partial(ours, log, 200), evalica_call(log, 200), 1)
        yield Row(f"Ranking with 200 draws, {name}", mine, "evalica's Bradley-Terry", theirs, 2)
        nash = partial(nash_averaging, observed_game(log))
        mine, theirs = side_by_side(partial(ours, log, 0), nash, 20)
        yield Row(f"Ranking without draws, {name}", mine, "OpenSpiel's Nash averages", theirs, 2)
    log = arena(200, 10**6)
    mine, theirs = side_by_side(partial(ours, log, 0), evalica_call(log, 0), 1)
    yield Row(
        "Ranking without draws, a million battles", mine, "evalica's Bradley-Terry", theirs, 2
    )
    yield Row("The same, ten million battles", once(partial(ours, arena(200, 10**7), 0)))
    log = arena(2000, 200_000)
    yield Row("Ranking with 200 draws, 2,000 agents", once(partial(ours, log, 200)))
