"""What one does with games and results, beside the plain library call for data of that size."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import hannan as hn
from benchmarks.timing import Row, side_by_side


def plain_plot(curves, path):
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes in figure.subplots(1, 2):
        axes.loglog(np.abs(curves) + 1)
    figure.savefig(path, dpi=120)


def of_a_run(folder, shape, runs):
    game = hn.games.random(shape)
    run = hn.play(game, "hedge", 10_000, runs=runs, seed=0, record=10)
    arrays = {"joint": run.joint, "payoffs": game.payoffs, "path": np.dstack(run.path.strategies)}
    columns, path = run.columns(), {name: x.to_numpy() for name, x in run.path.to_frame().items()}
    run.save(folder / "run")
    np.savez(folder / "run.npz", **arrays)
    curves = run.path.payoffs[0, :33]
    return {
        "`save`": (
            lambda: run.save(folder / "run"),
            "`np.savez`",
            lambda: np.savez(folder / "run.npz", **arrays),
        ),
        "`load`": (
            lambda: hn.load(folder / "run"),
            "`np.load`",
            lambda: dict(np.load(folder / "run.npz")),
        ),
        "`to_frame`": (
            lambda: run.resume(1).to_frame(),
            "the frame alone",
            lambda: pd.DataFrame(columns),
        ),
        "`path.to_frame`": (
            lambda: run.path.to_frame(),
            "the frame alone",
            lambda: pd.DataFrame(path),
        ),
        "`plot`": (
            lambda: run.resume(1).plot(folder / "a.png"),
            "a bare figure",
            lambda: plain_plot(curves, folder / "a.png"),
        ),
        "`plot` of strategies": (
            lambda: run.path.plot(folder / "a.png"),
            "a bare figure",
            lambda: plain_plot(curves, folder / "a.png"),
        ),
        "`since`": (
            lambda: run.resume(1).since(run).gap("coarse"),
            "the whole run's gap",
            lambda: run.resume(1).gap("coarse"),
        ),
        "`play_with_checkpoint`": (
            lambda: checkpointed(folder, game, runs),
            "`play`",
            lambda: hn.play(game, "hedge", 10_000, runs=runs),
        ),
        "`check_play`": (
            lambda: hn.check_play(game, "hedge", runs=runs),
            "a round of `play`",
            lambda: hn.play(game, "hedge", 1, runs=runs),
        ),
        "`fingerprint`": (
            lambda: hn.fingerprint(game),
            "SHA-256",
            lambda: hashlib.sha256(game.payoffs).digest(),
        ),
    }


def checkpointed(folder, game, runs):
    (folder / "checkpoint").unlink(missing_ok=True)
    hn.play_with_checkpoint(folder / "checkpoint", game, "hedge", 10_000, runs=runs)


def of_a_table(folder, n):
    matrix = np.random.default_rng(n).random((n, n))
    game, path = hn.Game.zero_sum(matrix), folder / "table.csv"
    np.savetxt(path, matrix / matrix.sum(), delimiter=",")

    def read():
        return np.loadtxt(path, delimiter=",")

    def write():
        np.savetxt(folder / "out.csv", matrix, delimiter=",", fmt="%.17g")

    return {
        "`read_losses`": (lambda: hn.read_losses(path), "`np.loadtxt`", read),
        "`read_distribution`": (lambda: hn.read_distribution(game, path), "`np.loadtxt`", read),
        "`write_game`": (lambda: hn.write_game(game, folder / "out.csv"), "`np.savetxt`", write),
        "`write_table`": (
            lambda: hn.write_table(matrix, folder / "out.csv", columns=range(n)),
            "`np.savetxt`",
            write,
        ),
    }


def of_a_seller(folder, rounds):
    market = hn.games.logit_bertrand()
    run = hn.play(market, hn.QLearning(epsilon=0.1), rounds, seed=0, record=1)
    log, path = hn.price_log(run, 0), folder / "prices.csv"
    chances = dict(zip(map(str, log.grid), log.propensities.T, strict=True))
    pd.DataFrame({"price": log.prices, "demand": log.demands, **chances}).to_csv(path, index=False)
    return {
        "`price_log`": (
            lambda: hn.price_log(run, 0),
            "copying its chances",
            run.path.strategies[0].copy,
        ),
        "`read_price_log`": (
            lambda: hn.read_price_log(path),
            "`read_csv`",
            lambda: pd.read_csv(path),
        ),
    }


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        groups = {
            "2 runs of 3 x 3": lambda: of_a_run(folder, (3, 3), 2),
            "100 runs of 30 x 40 x 20": lambda: of_a_run(folder, (30, 40, 20), 100),
            "10 x 10": lambda: of_a_table(folder, 10),
            "700 x 700": lambda: of_a_table(folder, 700),
            "100 rounds": lambda: of_a_seller(folder, 100),
            "100,000 rounds": lambda: of_a_seller(folder, 100_000),
        }
        for size, jobs in groups.items():
            for job, (ours, peer, theirs) in jobs().items():
                our_time, their_time = side_by_side(ours, theirs, 2)
                yield Row(f"{job}, {size}", our_time, peer, their_time)
