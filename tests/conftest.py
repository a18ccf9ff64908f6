import json
import os
import signal
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from hannan.cli import main

mpl.use("Agg")
settings.register_profile(
    "quick", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, which the tests of interrupts need.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture(scope="session")
def corpus():
    """The folder of outside test data."""
    if not (folder := os.environ.get("HANNAN_CORPUS")):
        pytest.skip("HANNAN_CORPUS is not set")
    return Path(folder)


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns its JSON, its output, or its error."""

    def run(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr()
        out, err = capsys.readouterr()
        if status == 2:
            assert out == ""
            return err
        return json.loads(out) if "--json" in words else out

    return run


@pytest.fixture
def file(tmp_path):
    def write(content, name="game.csv"):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path

    return write
