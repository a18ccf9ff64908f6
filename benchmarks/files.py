"""Reading files, beside NumPy or pandas converting the same cells and nothing else."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks.timing import Row, side_by_side

TARGET = 1 / 1.5


def compared(name, ours, peer, theirs):
    own, other = side_by_side(ours, theirs, 2)
    return Row(f"Read {name}", own, peer, other, TARGET)


def nfg(path, payoffs, kind):
    hn.Game(payoffs).write(path)
    name = f"{' x '.join(map(str, payoffs.shape[1:]))} `.nfg`, {kind}"
    return compared(name, lambda: hn.read_game(path), "NumPy", lambda: np.loadtxt(path, skiprows=6))


def matrix(path, payoffs, kind):
    # Each row is spelled once, since writing takes far longer than reading.
    n = payoffs.shape[1]
    lines = [",".join(map(str, row)) for row in payoffs.tolist()]
    header = "," + ",".join(f"c{j}" for j in range(n))
    path.write_text("\n".join([header, *(f"r{i},{lines[i % len(lines)]}" for i in range(n))]))
    return compared(
        f"{n} x {n} `.csv`, {kind}",
        lambda: hn.read_game(path),
        "NumPy",
        lambda: np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, n + 1)),
    )


def forecasts(path, rounds, rng):
    frame = pd.DataFrame(rng.normal(size=(rounds, 10)).round(4)).add_prefix("model ")
    frame.insert(0, "date", pd.date_range("2000", periods=rounds, freq="h"))
    hn.write_table(frame, path)
    theirs = {".csv": lambda: pd.read_csv(path, parse_dates=["date"])}
    return compared(
        f"{rounds:,} rounds of forecasts, `{path.suffix}`",
        lambda: hn.read_forecasts(path, "model 0"),
        "pandas",
        theirs.get(path.suffix, lambda: pd.read_parquet(path)),
    )


def log(path, rounds, rng):
    game = hn.games.chicken()
    moves = rng.choice(game.actions[0], (rounds, 2))
    pd.DataFrame(moves, columns=game.players).to_csv(path, index=False)
    return compared(
        f"a log of {rounds:,} rounds",
        lambda: hn.read_log(game, path),
        "pandas",
        lambda: pd.read_csv(path, dtype="category"),
    )


def rows():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n in 60, 130:
            yield nfg(folder / "a.nfg", rng.integers(100, size=(3, n, n, n)), "integers")
            yield nfg(folder / "a.nfg", rng.random((3, n, n, n)), "floats")
        for n in 300, 2000, 6300:
            yield matrix(folder / "a.csv", rng.integers(100, size=(100, n)), "integers")
            yield matrix(folder / "a.csv", rng.random((100, n)).round(6), "floats")
        for rounds in 50_000, 500_000:
            yield forecasts(folder / "a.csv", rounds, rng)
            yield forecasts(folder / "a.parquet", rounds, rng)
            yield log(folder / "a.csv", 4 * rounds, rng)
