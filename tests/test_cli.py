import os
import pty
import subprocess
import sys
import termios

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hannan as hn
from hannan.cli.arguments import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_help_imports_nothing_heavy(name):
    command = [sys.executable, "-X", "importtime", "-m", "hannan", name, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--json" in done.stdout
    assert "numba" not in done.stderr and "numpy" not in done.stderr


def test_a_terminal_is_told_about_compiling_and_progress(tmp_path):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [sys.executable, "-m", "hannan", "play", "chicken", "--rounds", "2e7"]
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment, check=True)
    shown = os.read(reader, 10**5).decode(errors="replace")
    assert shown.count("Compiling") == 1
    assert "%|" in shown


def test_play(cli, tmp_path):
    options = (
        "--learner",
        "hedge:eta=0.1",
        "--learner",
        "ucb",
        "--rounds",
        "1e3",
        "--runs",
        3,
        "--seed",
        5,
    )
    printed = cli(
        "play",
        "shapley",
        *options,
        "--json",
        "--plot",
        tmp_path / "a.png",
        "--output",
        tmp_path / "a.csv",
    )
    run = hn.play("shapley", [hn.Hedge(eta=0.1), hn.UCB()], 1000, runs=3, seed=5)
    assert printed["gap"] == {concept: run.gap(concept).tolist() for concept in run.concepts}
    assert printed["bound"]["external"][0][1] is None
    assert_allclose(pd.read_csv(tmp_path / "a.csv").swap_regret, run.to_frame().swap_regret)
    assert "1.1: " in cli(
        "play", "grid-bertrand:costs=[1,1],prices=linspace(1,2,11)", "--learner", "hedge"
    )
    assert "Certificate" in cli("play", "cournot:costs=[1,2,7]")
    cli(
        "play",
        "shapley",
        "--learner",
        "regret-testing:period=500,tolerance=0",
        "--rounds",
        500,
        status=3,
    )


def test_solve_and_convert(cli, tmp_path):
    cli("convert", "chicken", path := tmp_path / "a.xlsx")
    goal = "--concept", "correlated", "--maximize", "welfare"
    assert cli("solve", path, *goal, "--json", "--save", tmp_path / "s")[
        "objective"
    ] == pytest.approx(10.5)
    assert "Swerve" in cli("solve", path, *goal, "--warm-start", tmp_path / "s")
    assert "NOT CONVERGED" in cli(
        "solve", "random:shape=[300,300],zero_sum=true", "--time-limit", 0, status=3
    )


def test_list(cli):
    assert max(map(len, cli("list").splitlines())) <= 80
    assert "stoltz-lugosi" in cli("list", "--json")["learners"]


def test_replay(cli, file):
    losses = file("round,a,b\n1,0,1\n2,3,0\n")
    assert "line 3, column 2 is 3.0, outside" in cli("replay", losses, status=2)
    assert cli("replay", losses, "--bounds", 0, 3, "--learner", "greedy", "--json")["loss"] == 3


def test_audit(cli, file):
    assert "whenever it played Dare" in cli("audit", "chicken", file("Dare,Dare\nSwerve,Dare"))
    for text in (
        "1/2,1/4\n1/4,0",
        ",Dare,Swerve\nSwerve,.25,.5\nDare,0,.25",
        "Row,Column,p\nSwerve,Swerve,.5\nSwerve,Dare,.25\nDare,Swerve,.25",
    ):
        assert cli("audit", "chicken", file(text), "--distribution", "--json")["payoffs"] == [
            5.25,
            5.25,
        ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["play", "nothing.nfg"], "cannot read nothing.nfg"),
        (["play", "shapley", "--learner", "\x1b"], "unknown learner"),
        (["play", "shapley", "--rounds", "1e14", "--plot", "a.bmp"], "figure format"),
        (["play", "shapley", "--rounds", "1e14", "--plot", "no/such/a.png"], "folder is missing"),
        (["solve", "shapley", "--symmetric"], "only files"),
        (["replay", "a.csv", "--output", "a.csv"], "would overwrite"),
    ],
)
def test_bad_input_exits_with_2(words, message, cli):
    assert message in cli(*words, status=2)
