"""A sweep reuses only what this code computed, and survives its cells and its cluster."""

import ctypes
import importlib
import os
import shutil
import signal
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan as hn
from hannan.studies import cells, cluster, workers
from hannan.studies.design import read_study

SMALL = {"games": ["chicken"], "learners": ["hedge"], "rounds": 20, "seeds": 2}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}


@pytest.fixture(autouse=True)
def no_figure(monkeypatch):
    """Drawing would take most of these tests' time."""
    monkeypatch.setattr(hn.Sweep, "plot", lambda self, path: None)


def welfare(result):
    return result.summary.query("measure == 'welfare'")["mean"].tolist()


def test_other_source_of_hannan_plays_the_cells_again(tmp_path, monkeypatch):
    assert [hn.sweep(SMALL, tmp_path).played for _ in range(2)] == [2, 0]
    monkeypatch.setattr(cells, "package_digest", lambda: "another")
    assert hn.sweep(SMALL, tmp_path).played == 2


MINE = """
from dataclasses import dataclass
import numba
import numpy as np
import hannan as hn

SHARE = 1.0

def share():
    return SHARE * 1.0

class Base:
    def observe(self, loss):
        self.strategy = [share(), 1 - share()]

class Plain(Base):
    version = 1
    strategy = [1.0, 0.0]

@numba.njit
def first():
    return SHARE * 1.0

@hn.kernel
def update(step):
    step.strategy[0], step.strategy[1] = first(), 1 - first()

@dataclass(frozen=True)
class Compiled(hn.Learner):
    version = 1

    def program(self, setting):
        return hn.Program(update)

def utility(x):
    return -x * x + (share() if x[0] == 0.123 else 0)

market = hn.ContinuousGame(utility, [(0, 1), (0, 1)])
market.version = 1

STUDIES = {
    "plain": {"games": ["chicken"], "learners": [Plain()]},
    "compiled": {"games": ["chicken"], "learners": [hn.BlumMansour(Compiled())]},
    "utility": {"games": [market], "learners": ["gradient-ascent"]},
}
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Writes the user's module, and imports it afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(text):
        (tmp_path / "mine.py").write_text(text)
        sys.modules.pop("mine", None)
        importlib.invalidate_caches()
        return importlib.import_module("mine")

    yield load
    del sys.modules["mine"]


@pytest.mark.parametrize("kind", ["plain", "compiled", "utility"])
def test_a_cell_is_known_by_the_users_code_whatever_its_version(kind, mine):
    def key(text):
        return next(read_study(mine(text).STUDIES[kind]).cells()).key

    original = key(MINE)
    assert key("# a comment\n" + MINE) == original
    assert key(MINE.replace("SHARE = 1.0", "SHARE = 0.5")) != original
    assert key(MINE.replace("SHARE * 1.0", "SHARE * 0.5")) != original
    assert key(MINE.replace("version = 1", "version = 2")) != original
    unversioned = MINE.replace("version = 1", "other = 1")
    assert key(unversioned) != key(unversioned)


def test_a_cell_plays_the_users_code_as_it_is_in_memory(mine, tmp_path):
    module = mine(MINE)
    study = module.STUDIES["plain"] | {"rounds": 10, "seeds": 1}
    results = [hn.sweep(study, tmp_path / "out") for _ in range(2)]
    module.SHARE = 0.0
    results.append(hn.sweep(study, tmp_path / "out"))
    assert [(x.played, *welfare(x)) for x in results] == [(1, 12), (0, 12), (1, 1.2)]


NOISE = np.random.default_rng(0)


class Noisy:
    strategy = (0.5, 0.5)

    def observe(self, loss):
        self.strategy = NOISE.dirichlet([1, 1])


class Locking:
    strategy = (0.5, 0.5)
    lock = threading.Lock()

    def observe(self, loss):
        pass


def test_code_that_cannot_be_copied_is_played_here(tmp_path):
    before = NOISE.bit_generator.state
    assert hn.sweep(SMALL | {"learners": [Noisy(), Locking()]}, tmp_path).played == 4
    assert NOISE.bit_generator.state != before


class Deadly:
    strategy = (0.5, 0.5)

    def __init__(self, way):
        self.way = way

    def observe(self, loss):
        print("noise on standard output")
        if self.way == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.way == "crash":
            ctypes.string_at(0)
        elif self.way == "exit":
            sys.exit(3)


def test_a_deadly_cell_fails_alone(tmp_path):
    learners = [*map(Deadly, ["kill", "none", "crash", "exit"]), "hedge"]
    result = hn.sweep(SMALL | {"learners": learners, "seeds": 1}, tmp_path, workers=1)
    assert set(result.summary.learners) == {"Deadly #2", "hedge"}
    assert list(result.failures.values()) == [
        "its process died (Killed)",
        "its process died (Segmentation fault)",
        "SystemExit: 3",
    ]


class Uncopied(Deadly):
    def observe(self, loss):
        super().observe(NOISE.random())


def test_a_deadly_cell_fails_alone_on_a_cluster(tmp_path, monkeypatch):
    import dask
    from distributed import LocalCluster

    monkeypatch.syspath_prepend(Path(__file__).parent)
    learners = [Deadly("kill"), Uncopied("kill"), Deadly("none"), "hedge", "ucb"]
    study = SMALL | {"learners": learners, "seeds": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, **LOOPBACK) as machines,
    ):
        result = hn.sweep(study, tmp_path, scheduler=machines.scheduler_address)
    assert set(result.summary.learners) == {"Deadly #3", "hedge", "ucb"}
    assert sorted(result.failures.values()) == [
        "each worker that played it died",
        "its process died (Killed)",
    ]


def test_a_scheduler_without_workers_and_a_lost_one_are_named(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(workers, "_CHECK_EVERY", 0.05)
    with LocalCluster(n_workers=0, **LOOPBACK) as machines, ThreadPoolExecutor() as other:
        address = machines.scheduler_address
        with monkeypatch.context() as patch, pytest.raises(hn.InputError, match="has no workers"):
            patch.setattr(cluster, "PATIENCE", 0.5)
            hn.sweep(SMALL, tmp_path, scheduler=address)
        clients = set(machines.scheduler.clients)
        waiting = other.submit(hn.sweep, SMALL, tmp_path, scheduler=address)
        while not waiting.done() and set(machines.scheduler.clients) <= clients:
            time.sleep(0.01)
        time.sleep(0.2)
        machines.close()
        with pytest.raises(hn.InputError, match="was lost"):
            waiting.result(60)


def test_a_worker_with_other_source_plays_nothing(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(cluster, "package_digest", lambda: "another")
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as machines:
        result = hn.sweep(SMALL, tmp_path, scheduler=machines.scheduler_address)
    assert result.played == 0
    assert all("other code" in reason for reason in result.failures.values())


def test_a_second_sweep_in_a_folder_is_refused(tmp_path):
    def intrude(_):
        with pytest.raises(hn.InputError, match="another sweep is using it"):
            hn.sweep(SMALL | {"games": ["shapley"]}, tmp_path)

    first = hn.sweep(SMALL | {"seeds": 1}, tmp_path, progress=intrude)
    assert set(first.to_frame().game) == {"chicken"}
    hn.sweep(SMALL | {"games": ["shapley"]}, tmp_path)
    with pytest.raises(hn.InputError, match="has been replaced"):
        first.to_frame()
    assert hn.sweep(SMALL | {"seeds": 1}, tmp_path).skipped == 1


def test_a_sweep_never_replaces_what_it_reads(file, tmp_path):
    game = file("1,0\n0,1", "summary.csv")
    with pytest.raises(hn.InputError, match="which it reads"):
        hn.sweep(SMALL | {"games": [game]}, tmp_path)


def test_an_empty_address_is_not_this_machine(tmp_path):
    with pytest.raises(hn.InputError, match="must be an address"):
        hn.sweep(SMALL, tmp_path, scheduler="")


def test_a_folder_of_the_first_release_opens_and_keeps_its_cells(tmp_path):
    shutil.copytree(Path(__file__).parent / "saved" / "sweep-1", tmp_path, dirs_exist_ok=True)
    folder = tmp_path / "results"

    def stored():
        with closing(sqlite3.connect(folder / "cells.sqlite")) as database:
            return set(database.execute("SELECT key, rows FROM cells"))

    old_cells, old_rows = stored(), pd.read_parquet(folder / "results.parquet")
    result = hn.sweep(tmp_path / "study.toml", folder)
    assert (len(old_cells), result.played) == (4, 4)
    assert old_cells < stored()
    kept = [name for name in old_rows if not name.endswith("_version")]
    pd.testing.assert_frame_equal(result.to_frame()[kept], old_rows[kept])
