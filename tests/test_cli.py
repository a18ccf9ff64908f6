import os
import pty
import subprocess
import sys
import termios

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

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
    assert "1.1: " in cli("play", "grid-bertrand:costs=[1,1],prices=linspace(1,2,11)")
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


@pytest.fixture
def history(rng):
    y = rng.normal(size=40)
    frame = pd.DataFrame(y[:, None] + rng.normal(size=(40, 3)), columns=list("abc")).round(4)
    frame.loc[:19, "c"] = np.nan
    return frame.assign(y=y.round(4), date=pd.date_range("2024-01-01", periods=40))


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M"]
)
def test_aggregate_reads_dates(spelling, history, cli, file, tmp_path):
    path = file(
        history.to_csv(index=False, sep=";", decimal=",", date_format=spelling, na_rep="n/a")
    )
    cli("aggregate", path, "--target", "Y", "--output", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert_array_equal(written.date, history.date.dt.strftime(spelling))
    assert_array_equal(hn.read_forecasts(path, "y").dates, history.date)
    assert_allclose(written.prediction, hn.aggregate(history, "y").predictions)


@pytest.mark.parametrize(
    ("dated", "window"), [(True, 99), (True, 12), (True, 0), (False, 99), (False, 0)]
)
def test_a_state_counts_each_row_once(dated, window, history, cli, file, tmp_path):
    batch = hn.aggregate(history, "y", delay=1).predictions
    for today in range(9, 40, 10):
        rows = history.loc[max(0, today - 10 - window) : today].dropna(axis=1, how="all").copy()
        rows.loc[today, "y"] = np.nan
        path = file(rows.drop(columns=[] if dated else "date").to_csv(index=False))
        for _ in range(2):
            printed = cli(
                "aggregate",
                path,
                "--target",
                "y",
                "--delay",
                1,
                "--state",
                tmp_path / "s",
                "--json",
            )
            assert printed["predictions"][-1] == pytest.approx(batch[today], rel=1e-12)
        assert hn.load(tmp_path / "s").rounds == today


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "date,a,y\n2024-01-02,1,1\n2024-01-01,1,1",
            [],
            "line 3, column 1: the dates are out of order",
        ),
        ("date,a,y\n01/02/2024,1,1\n01/03/2024,1,1", [], "--dates"),
        ("date,a,y\n2024-01-02,1,1\n2024-01-03,oops,1", [], "line 3, column 2: 'oops'"),
        ("date,a,y\n2024-01-02,inf,1", [], "not finite"),
        ("date,a,z\n2024-01-02,1,1", [], "unknown target"),
        ("date,a,y\n2024-01-02,1,1", ["--loss", "absolute"], "another loss"),
    ],
)
def test_bad_forecasts_leave_the_state(text, options, message, cli, file, tmp_path):
    command = "--target", "y", "--state", (state := tmp_path / "state")
    cli("aggregate", file("date,a,y\n2023-01-01,1,1"), *command)
    before = state.read_bytes()
    assert message in cli("aggregate", file(text), *command, *options, status=2)
    assert state.read_bytes() == before


@pytest.mark.parametrize("dated", [True, False])
def test_a_state_never_counts_history_twice(dated, history, cli, file, tmp_path):
    state, history = tmp_path / "state", history.drop(columns=[] if dated else "date")
    (live := hn.Aggregator(list("abc"))).update(history[:20], "y")
    live.save(state)
    revised = history.assign(a=history.a.shift(1).where(history.index < 3, history.a))
    for rows in [history[:25], revised[:30], history.drop(columns="b"), history.drop(index=5)][
        : 3 + dated
    ]:
        printed = cli(
            "aggregate", file(rows.to_csv(index=False)), "--target", "y", "--state", state, "--json"
        )
        assert_allclose(printed["predictions"], hn.aggregate(rows, "y").predictions)
        assert hn.load(state).rounds == len(rows)


def test_a_state_notices_rows_that_it_never_counted(cli, file, tmp_path):
    command = "--target", "y", "--state", tmp_path / "state"
    for date in "2027-01-02", "2072-01-03":
        cli("aggregate", file(f"date,a,y\n{date},1,1"), *command)
    assert "already at 2072-01-03" in cli(
        "aggregate", file("date,a,y\n2027-01-04,1,1"), *command, status=2
    )


def feed(cli, file, state, texts, last_status=0):
    for i, text in enumerate(texts):
        status = last_status * (i == len(texts) - 1)
        before = state.exists() and state.read_bytes()
        printed = cli("aggregate", file(text), "--target", "y", "--state", state, status=status)
    assert not status or state.read_bytes() == before
    return printed


@pytest.mark.parametrize("clock", ["restarting", "numbered", "shared date", "hour", "time"])
@pytest.mark.parametrize(("step", "window"), [(1, 0), (5, 0), (5, 7), (3, 99)])
def test_any_batches_give_the_batch_result(clock, step, window, history, cli, file, tmp_path):
    rows, t = history.drop(columns="date")[:30].fillna(0), np.arange(30)
    days = np.datetime64("2027-01-01") + (t + 4) // 12
    columns = {
        "shared date": {"date": days},
        "hour": {"date": days, "hour": (t + 4) % 12},
        "time": {"time": [f"{hour}:30" for hour in (t + 4) % 12], "date": days},
    }
    rows = rows.assign(**columns.get(clock, {}))
    parts = [rows[max(0, end - step - window) : end] for end in range(step, 31, step)]
    parts = [rows[:2], *parts[1:]] if step == 1 else parts
    if clock == "restarting":
        parts = [part.reset_index(drop=True) for part in parts]
    texts = [part.to_csv(index=clock not in columns) for part in parts for _ in range(2)]
    feed(cli, file, tmp_path / "s", texts)
    (batch := hn.Aggregator(list("abc"))).update(rows[list("abc")], rows.y)
    live = hn.load(tmp_path / "s")
    assert live.rounds == 30
    assert_allclose(live.weights, batch.weights)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["y,a,b\n1,1,0\n0,0,1\n1,1,1", "y,a,b\n0,0,0\n0,1,0\n1,1,1"], "cannot tell"),
        (["y,a,b\n1,0,1\n0,0,1\n1,0,1", "y,a,b\n1,0,1\n1,0,1\n1,0,1"], "cannot tell"),
        (["date,y,a\n2027-01-01,1,2", "date,y,a\n2027-01-01,5,6"], "revised or new"),
        (["y,a\n1,2\n3,4", "y,a\n,2\n,4\n,6"], "missing from the end"),
        (["week,y,a\n3,1,2\n2,1,2\n1,1,2"], "runs backward"),
        (["date,hour,y,a\n2027-01-01,3,1,2\n2027-01-01,2,1,2"], "out of order"),
        (["date,y,a,week\n2027-01-01,1,2,700\n2027-01-02,1,2,650"], "--expert"),
    ],
)
def test_a_doubtful_file_leaves_the_state(texts, message, cli, file, tmp_path):
    texts = ["y,a\n9,9", *texts][len(texts) > 1 :]
    assert message in feed(cli, file, tmp_path / "s", texts, last_status=2)


def test_a_state_from_python_knows_its_dates(history, cli, file, tmp_path):
    (live := hn.Aggregator(list("abc"))).update(history[:20], "y")
    live.save(state := tmp_path / "s")
    assert "Nothing" in feed(cli, file, state, [history[:2].to_csv(index=False)])
    with pytest.raises(hn.InputError, match="out of order"):
        live.update(history[:2], "y")
    assert live.rounds == 20


@pytest.mark.parametrize("dates", ["20270101 NA 20270103", "46000.25 46000.5 46000.75"])
def test_numbered_dates_are_no_expert(dates, cli, file):
    path = file("date,y,a,b\n" + "".join(f"{date},1,2,3\n" for date in dates.split()))
    assert cli("aggregate", path, "--target", "y", "--json")["experts"] == ["a", "b"]


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("revised", ["a", "y", "all"])
def test_a_revised_history_is_played_again(numbered, revised, history, cli, file, tmp_path):
    old = history.drop(columns="date")
    new = (
        old.round(3)
        if revised == "all"
        else old.assign(**{revised: old[revised] + (old.index > 0)})
    )
    feed(cli, file, tmp_path / "s", [x.to_csv(index=numbered) for x in (old[:30], new)])
    assert hn.load(tmp_path / "s").rounds == 40


def test_a_state_remembers_the_order_of_its_dates(cli, file, tmp_path):
    texts = ["date,y,a\n31/03/2027,1,2", "date,y,a\n01/04/2027,3,4"]
    assert "through 2027-04-01" in feed(cli, file, tmp_path / "s", texts)
