"""Every command as a whole process, beside a script that only reads the same input."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks.timing import Row, best, python

# No command can start sooner than Numba loads, nor finish before its file is read.
FLOOR = "import numba, pandas, sys; [pandas.read_csv(path) for path in sys.argv[1:]]"


def write_inputs(folder, scale):
    """The files of the commands. With `scale` 1 they are as one would type them."""
    rng, rounds = np.random.default_rng(scale), 20 * scale
    actions = round(3 * scale**0.5)
    hn.Game.zero_sum(rng.random((actions, actions))).write(folder / "game.csv")
    moves = np.array(["Swerve", "Dare"])[rng.integers(2, size=(rounds, 2))]
    experts = {name: rng.random(rounds) for name in "abcde"}
    sides = rng.integers(3 + scale // 200, size=rounds)
    rivals = (sides + rng.integers(1, 3 + scale // 200, size=rounds)) % (3 + scale // 200)
    tables = {
        "log": {"Row": moves[:, 0], "Column": moves[:, 1]},
        "losses": experts,
        "forecasts": experts | {"y": rng.random(rounds)},
        "battles": {
            "model_a": [f"m{side}" for side in sides],
            "model_b": [f"m{side}" for side in rivals],
            "winner": rng.choice(["model_a", "model_b"], rounds),
        },
        "prices": {"price": rng.integers(1, 3, rounds), "demand": rng.random(rounds)}
        | {"1": np.full(rounds, 0.5), "2": np.full(rounds, 0.5)},
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    study = f'games = ["shapley"]\nlearners = ["hedge"]\nrounds = 1000\nseeds = {2 + scale // 50}\n'
    (folder / "study.toml").write_text(study)


COMMANDS = [
    "play game.csv",
    "solve game.csv",
    "audit chicken log.csv",
    "audit-prices prices.csv",
    "replay losses.csv",
    "aggregate forecasts.csv --target y",
    "rank battles.csv",
    "convert game.csv game.nfg",
]


def rows():
    for size, scale in ("small", 1), ("large", 25_000):
        with tempfile.TemporaryDirectory() as name:
            write_inputs(folder := Path(name), scale)
            for command in COMMANDS:
                words = command.split()
                files = [word for word in words if word.endswith(".csv")]
                ours = best(python("-m", "hannan", *words, cwd=folder), 2)
                floor = best(python("-c", FLOOR, *files, cwd=folder), 2)
                yield Row(f"`hannan {words[0]}`, {size}", ours, "Numba and `read_csv`", floor)
            yield sweeping(folder, size)
    floor = best(python("-c", "import numba"))
    yield Row("`hannan list`", best(python("-m", "hannan", "list")), "`import numba`", floor)


def sweeping(folder, size):
    def sweep():
        with tempfile.TemporaryDirectory() as output:
            python("-m", "hannan", "sweep", folder / "study.toml", "--output", output)()

    return Row(
        f"`hannan sweep`, {size}", best(sweep, 2), "Numba and pandas", best(python("-c", FLOOR))
    )
