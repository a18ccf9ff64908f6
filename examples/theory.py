"""Figures for the first theorems of the course. Give a folder to save them in."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hannan as hn

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")


def outline(game, concept):
    """The corners of the payoffs that equilibria reach: the furthest in each direction."""
    row, column = game.payoffs
    corners = []
    for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False):
        direction = np.cos(angle) * row + np.sin(angle) * column
        corners.append(hn.solve(game, concept, maximize=direction).payoffs)
    return np.array(corners)


def draw_equilibria():
    game = hn.games.shapley()
    figure, axes = plt.subplots(figsize=(5.5, 4.5), layout="constrained")
    for concept, color in ("coarse", "lightsteelblue"), ("correlated", "steelblue"):
        corners = outline(game, concept)
        axes.fill(*corners.T, color=color, linewidth=3, label=concept)
    axes.plot(*hn.solve(game, "nash").payoffs, "ko", label="Nash")
    axes.set(title="What equilibria pay in Shapley's game", aspect="equal")
    axes.set(xlabel="first player's payoff", ylabel="second player's payoff")
    axes.legend()
    figure.savefig(folder / "equilibria.png")


def draw_greedy_rules():
    actions = 10
    adversary = hn.adversaries.ChargeLeader(actions)
    learners = hn.Greedy(), hn.RandomizedGreedy(), hn.WeightedMajority(), hn.Hedge()
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for learner in learners:
        result = hn.replay(learner, adversary, rounds=10_000, seed=0)
        suffered = (result.strategies * result.losses).sum(axis=1).cumsum()
        regret = suffered - result.losses.cumsum(axis=0).min(axis=1)
        # The regret peaks just before the last leader is charged.
        peaks = np.arange(actions - 1, len(regret), actions)
        axes.loglog(peaks, regret[peaks - 1], label=type(learner).__name__)
    axes.loglog(peaks, np.sqrt(peaks * np.log(actions)), "k--", label="Hedge's bound, √(T ln N)")
    axes.set(title="Ten actions, and the leader is always charged", xlabel="round", ylabel="regret")
    axes.legend()
    figure.savefig(folder / "greedy.png")


def draw_bandits():
    rounds = 5000
    chances = np.tile([0.2, 0.6, 0.6, 0.6, 0.6], (rounds, 1))
    chances[rounds // 4 :, :2] = 0.6, 0.1  # an action that looked poor becomes the best
    losses = (np.random.default_rng(0).random(chances.shape) < chances).astype(float)
    regrets = {}
    for learner in hn.Exp3(), hn.Exp3IX():
        results = (hn.replay(learner, losses, seed=seed) for seed in range(300))
        regrets[type(learner).__name__] = [result.regret(realized=True) for result in results]

    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    bins = np.histogram_bin_edges(list(regrets.values()), 50)
    for name, values in regrets.items():
        axes.hist(values, bins, alpha=0.6, label=f"{name}: worst run {max(values):.0f}")
    axes.set(title="300 runs on the same losses, whose best action changes once")
    axes.set(xlabel="regret after 5,000 rounds", ylabel="runs")
    axes.legend()
    figure.savefig(folder / "bandits.png")


draw_equilibria()
draw_greedy_rules()
draw_bandits()
