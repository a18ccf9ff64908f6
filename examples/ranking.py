"""Nine decks in a league where styles counter each other. Give a folder to save the figure in."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn

rng = np.random.default_rng(3)
decks = np.array([f"{style} {n}" for style in ("aggro", "ramp", "control") for n in (1, 2, 3)])
styles = np.repeat([0, 1, 2], 3)  # each has an edge over the next, and the last over the first
strengths = np.tile([0.4, 0.0, -0.5], 3) + np.repeat([0.15, 0.0, -0.1], 3)

first = rng.integers(9, size=6000)
second = (first + rng.integers(1, 9, size=6000)) % 9
edges = np.array([0.0, 0.8, -0.8])[(styles[second] - styles[first]) % 3]
first_wins = strengths[first] - strengths[second] + edges + rng.logistic(size=6000) > 0
log = pd.DataFrame({"deck 1": decks[first], "deck 2": decks[second]})
log["winner"] = np.where(first_wins, log["deck 1"], log["deck 2"])

ranking = hn.rank(log)
print(ranking)
ranking.plot(Path(sys.argv[1] if len(sys.argv) > 1 else ".") / "ranking.png")
