"""Bandit bidders in a first-price and a second-price auction. Give a folder for the figure."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hannan as hn

values, bids = [1.0, 0.7, 0.4], np.linspace(0, 1, 11)
figure, panels = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
for panel, rule in zip(panels, ["first", "second"], strict=True):
    auction = hn.games.auction(values, bids, rule)
    run = hn.play(auction, hn.Exp3IX(), rounds=300_000, runs=16, seed=0)
    for k, (value, shares) in enumerate(zip(values, run.average, strict=True)):
        panel.bar(bids + 0.027 * (k - 1), shares.mean(axis=0), 0.027, label=f"value {value}")
    panel.set(title=f"{auction.title}: revenue {run.revenue.mean():.2f}", xlabel="bid", xticks=bids)
panels[0].set_ylabel("share of rounds")
panels[0].legend()
figure.savefig(Path(sys.argv[1] if len(sys.argv) > 1 else ".") / "auctions.png")
