"""Three rules for an auction with private values earn the same. Give a folder for the figure."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hannan as hn

n, values, bids = 3, (np.arange(100) + 0.5) / 100, np.linspace(0, 1, 101)
theory = {"first": (n - 1) * values / n, "second": values, "all-pay": (n - 1) * values**n / n}

figure, axes = plt.subplots(figsize=(6.5, 4.2), layout="constrained")
for rule, formula in theory.items():
    auction = hn.games.private_auction([values] * n, bids, rule)
    solution = hn.solve(auction, tol=1e-5)
    mean_bids = [mixture @ bids for mixture in solution.strategies[0].values()]
    axes.plot(values, mean_bids, label=f"{auction.title}: revenue {solution.revenue:.2f}")
    axes.plot(values, formula, ":", color="gray")
axes.set(title="Three bidders, beside the closed forms", xlabel="value", ylabel="mean bid")
axes.legend()
figure.savefig(Path(sys.argv[1] if len(sys.argv) > 1 else ".") / "bidding.png")
