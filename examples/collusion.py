"""Q-learning sellers punish a price cut, and no-regret sellers never get that far.

Give a folder for the figure.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hannan as hn

RUNS = 24
market = hn.games.logit_bertrand()


def prices_around_a_cut(run):
    """Mean prices by round and seller. In round 1, the first must play her one-shot best reply."""
    before = run.resume(100, learn=False)
    usual = before.resume(2, learn=False, record=1).path.actions
    best_reply = market.payoffs[0].argmax(axis=0)[usual[:, 1, 1]]
    start = before.resume(1, learn=False, record=1)
    cut = start.resume(1, force={0: best_reply}, learn=False, record=1)
    after = cut.resume(14, learn=False, record=1)
    return market.prices[after.path.actions].mean(axis=0)


def gain_from_now_on(run):
    return market.profit_gain(run.resume(1000).since(run).payoffs)


colluding = hn.play(market, hn.QLearning(), 10**7, runs=RUNS, seed=0, until_stable=100_000)
competing = hn.play(market, hn.Hedge(), 200_000, runs=RUNS, seed=0)
swapping = hn.play(market, hn.BlumMansour(), 50_000, runs=RUNS, seed=0)
best_coarse = hn.solve(market, "coarse", maximize="welfare")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for run, name, color in (colluding, "Q-learning", "C0"), (competing, "Hedge", "C1"):
    cutter, rival = prices_around_a_cut(run).T
    left.plot(cutter, "o-", color=color, markersize=4, label=f"{name}: the seller who is forced")
    left.plot(rival, "--", color=color, label=f"{name}: her rival")
coarse_price = best_coarse.joint.sum(axis=1) @ market.prices
for price, name in [
    (market.monopoly_prices[0], "monopoly"),
    (coarse_price, "best coarse equilibrium"),
    (market.nash_prices[0], "Nash"),
]:
    left.axhline(price, color="gray", linewidth=0.8)
    left.text(15, price + 0.005, name, color="gray", ha="right")
left.set(title="A forced best reply in round 1", xlabel="round", ylabel="mean price")
left.legend(frameon=False, loc=(0.42, 0.25), fontsize="small")

sellers = {"Q-learning": colluding, "Hedge": competing, "Blum-Mansour": swapping}
for place, run in enumerate(sellers.values()):
    right.plot(place + np.linspace(-0.2, 0.2, RUNS), gain_from_now_on(run), ".")
limit = market.profit_gain(best_coarse.payoffs)
right.axhline(limit, color="gray", linewidth=0.8)
right.text(2.2, limit + 0.015, f"best coarse equilibrium: {limit:.3f}", color="gray", ha="right")
right.set_xticks(range(len(sellers)), sellers)
right.set(title="Where each run ends", ylabel="profit gain (Nash 0, monopoly 1)")
figure.savefig(Path(sys.argv[1] if len(sys.argv) > 1 else ".") / "collusion.png")
