"""Collusion by learning rate and by how fast exploration fades, on this machine and then on Dask.

Give a folder for the figure.
"""

import sys
import tempfile
from pathlib import Path

from distributed import LocalCluster

import hannan as hn

study = {
    "games": ["logit-bertrand"],
    "learners": [
        {"name": "q-learning", "alpha": [0.05, 0.15, 0.25], "beta": [1e-5, 2e-5, 1e-4, 1e-3]}
    ],
    "rounds": 10**7,
    "until_stable": 25_000,
    "seeds": 1,
    "runs": 4,
    "statistics": ["final_profit_gain"],
}

with tempfile.TemporaryDirectory() as results:
    here = hn.sweep(study, Path(results) / "here")
    print(here)

    # For a real cluster, give its scheduler's address instead. This one lives in this process.
    cluster = LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        there = hn.sweep(study, Path(results) / "there", scheduler=cluster.scheduler_address)
    assert there.to_frame().equals(here.to_frame())

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
here.heat_map("beta", "alpha", "final_profit_gain", folder / "q_learning_sweep.png")
