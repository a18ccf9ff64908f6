"""The README's picture: a panel for each main job. Give a folder to save it in."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import hannan as hn

EXAMPLES = Path(__file__).parent


def draw_play(axes):
    run = hn.play("rock-paper-scissors", rounds=10_000, seed=0, record=1)
    played = np.eye(3)[run.path.actions[0, :, 0]]
    shares = played.cumsum(axis=0) / run.path.rounds[:, None]
    axes.semilogx(run.path.rounds[9:], shares[9:], label=run.game.actions[0])
    axes.set(title="Play: learners find the equilibrium", xlabel="round", ylabel="share of play")
    axes.legend()


def draw_table(axes):
    game = hn.games.chicken()
    joint = hn.solve(game, "correlated", maximize="welfare").joint
    axes.imshow(joint, cmap="Blues", vmax=1, aspect="auto")
    for (row, column), probability in np.ndenumerate(joint):
        axes.text(column, row, f"{probability:.0%}", ha="center", va="center", size="x-large")
    axes.set_yticks([0, 1], game.actions[0])
    axes.set_xticks([0, 1], game.actions[1])
    axes.set(title="Solve a table: the best advice in chicken")


def draw_poker(axes):
    strategy = hn.solve("kuhn").strategies[1]
    cards, places = ["jack", "queen", "king"], np.arange(3)
    for shift, faced, label in (-0.2, "check", "bets after a check"), (0.2, "bet", "calls a bet"):
        chances = [strategy[f"{card} {faced}"][1] for card in "JQK"]
        axes.bar(places + shift, chances, 0.4, label=label)
    axes.set_xticks(places, cards)
    axes.set(title="Solve poker: bluff one jack in three", ylabel="probability")
    axes.legend()


def draw_ranking(axes):
    table = hn.rank(EXAMPLES / "battles.csv").table.iloc[::-1]
    axes.hlines(table.index, table.low, table.high)
    axes.plot(table.rating, table.index, "o")
    axes.set(title="Rank: models from their battles", xlabel="win rate against the best")


def draw_forecast(axes):
    sales = pd.read_csv(EXAMPLES / "sales.csv", index_col="date", parse_dates=True)
    north = sales[sales.shop == "north"].drop(columns="shop")
    fit = hn.aggregate(north, "sold")
    experts = axes.plot(north[list(fit.experts)].to_numpy(), color="lightgray")
    experts[0].set_label("forecasts")
    axes.plot(fit.predictions.to_numpy(), label="combined")
    axes.plot(north.sold.to_numpy(), "k.", markersize=4, label="outcome")
    axes.set(title="Forecast: one from many", xlabel="day", ylim=(70, None))
    axes.legend(ncols=3, loc="lower center", columnspacing=0.8, handlelength=1)


def draw_pricing(axes):
    market = hn.games.logit_bertrand()
    for learner, name in (hn.QLearning(), "Q-learning"), (hn.Hedge(), "no regret"):
        run = hn.play(market, learner, rounds=1_500_000, runs=4, seed=0, record=101)
        prices = market.prices[run.path.actions].mean(axis=(0, 2))
        smooth = pd.Series(prices, run.path.rounds / 1e6).rolling(100).mean()
        axes.plot(smooth, label=name)
    for price, name in (market.monopoly_prices[0], "monopoly"), (market.nash_prices[0], "Nash"):
        axes.axhline(price, color="gray", linestyle=":")
        axes.text(0, price + 0.01, name, color="gray")
    axes.set(title="Pricing: Q-learners collude", xlabel="millions of rounds", ylabel="mean price")
    axes.set_ylim(1.43, 1.98)
    axes.legend(loc=(0.02, 0.55))


style = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
with plt.rc_context(style):
    figure, panels = plt.subplots(2, 3, figsize=(12, 5.2), layout="constrained")
    jobs = draw_play, draw_table, draw_poker, draw_ranking, draw_forecast, draw_pricing
    for draw, panel in zip(jobs, panels.flat, strict=True):
        draw(panel)
    figure.savefig(Path(sys.argv[1] if len(sys.argv) > 1 else ".") / "overview.png")
