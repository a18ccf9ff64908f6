"""A figure for each convergence result. Give a folder to save them in."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hannan as hn

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")


def draw_shapley(learner, name):
    run = hn.play(hn.games.shapley(), learner, rounds=100_000, runs=64, seed=0)
    run.plot(folder / name)


def draw_minimax():
    payoffs = np.array([[3, -1], [-2, 1]])
    game = hn.Game([payoffs, -payoffs])
    run = hn.play(game, hn.Hedge(horizon=3000), rounds=3000, feedback="expected", record=1)
    first_action = np.array([strategies[0, :, 0] for strategies in run.path.strategies])
    average = first_action.cumsum(axis=1) / run.path.rounds

    figure, axes = plt.subplots(figsize=(6.5, 4.5), layout="constrained")
    axes.plot(*first_action, linewidth=0.8, alpha=0.7, label="each round")
    axes.plot(*average, label="average so far")
    axes.plot(3 / 7, 2 / 7, "k+", markersize=12, label="equilibrium")
    axes.set(title="Hedge against Hedge in a zero-sum game, with a fixed step")
    axes.set(xlabel="probability of the first row", ylabel="probability of the first column")
    figure.legend(loc="outside lower center", ncols=3)
    figure.savefig(folder / "minimax.png")


def draw_regret_testing():
    game, epsilon = hn.games.matching_pennies(), 0.15
    run = hn.play(game, hn.RegretTesting(epsilon=epsilon), rounds=1_500_000, runs=64, seed=0)
    gaps = [hn.check(game, held).relative_gap("nash") for held in zip(*run.last, strict=True)]

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    figure.suptitle("Matching pennies: regret testing, 64 runs")
    left.step(np.sort(run.locked_at), np.arange(1, 65) / 64, where="post")
    left.set(xlabel="round", ylabel="share of runs locked", xscale="log")
    right.hist(np.compress(run.locked, gaps), bins=15, range=(0, epsilon))
    right.axvline(epsilon, color="black", linestyle="--", label="epsilon")
    right.set(xlabel="Nash gap once locked, as a share of the payoff range", ylabel="runs")
    right.legend(loc="upper left")
    figure.savefig(folder / "nash.png")


draw_shapley(hn.RegretMatching(), "coarse.png")
draw_shapley(hn.StoltzLugosi(), "correlated.png")
draw_minimax()
draw_regret_testing()
