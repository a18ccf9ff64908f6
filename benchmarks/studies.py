"""Sweeps, beside the time that their cells take alone on two cores; and an audit."""

import tempfile

import numpy as np
from distributed import LocalCluster

import hannan as hn
from benchmarks.timing import Row, best, once

LONG_PLAY = 10**7  # rounds
CELLS = 1000
CELL_SECONDS = 0.05


def rows():
    game = hn.games.random((4, 4))
    playing = best(lambda: hn.play(game, "hedge", LONG_PLAY))
    log = np.random.default_rng(0).integers(4, size=(LONG_PLAY, 2))
    auditing = best(lambda: repr(hn.audit(game, log)))
    yield Row("Audit 10 million rounds", auditing, "playing them", playing, 1)

    rounds = int(CELL_SECONDS / playing * LONG_PLAY)
    study = {"games": [game], "learners": ["hedge"], "rounds": rounds, "seeds": CELLS}
    # Two cores at once may be slower than one alone, so useful work is timed on both.
    eighty_cells = best(lambda: hn.play(game, "hedge", 40 * rounds, runs=2, threads=2), 2)
    useful = eighty_cells / 80 * CELLS
    with tempfile.TemporaryDirectory() as folder:
        seconds = once(lambda: hn.sweep(study, folder, workers=2))
    yield Row("Sweep of 1,000 cells of 50 ms", seconds, "their play alone", useful, 0.85)

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, tempfile.TemporaryDirectory() as folder:
        seconds = once(lambda: hn.sweep(study, folder, scheduler=cluster.scheduler_address))
    yield Row("The same on Dask", seconds, "their play alone", useful, 0.7)
