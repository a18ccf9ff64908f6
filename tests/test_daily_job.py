"""`hannan aggregate`, and the daily job behind its `--state`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_panels import HUB, hub

import hannan as hn

STATES = Path(__file__).parent / "saved" / "version-1-states"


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


@pytest.mark.parametrize("dates", ["20270101 NA 20270103", "46000.25 46000.5 46000.75"])
def test_numbered_dates_are_no_expert(dates, cli, file):
    path = file("date,y,a,b\n" + "".join(f"{date},1,2,3\n" for date in dates.split()))
    assert cli("aggregate", path, "--target", "y", "--json")["experts"] == ["a", "b"]


def feed(cli, file, state, texts, *options, last_status=0):
    for i, text in enumerate(texts):
        status = last_status * (i == len(texts) - 1)
        before = state.exists() and state.read_bytes()
        printed = cli(
            "aggregate", file(text), "--target", "y", "--state", state, *options, status=status
        )
    assert not status or state.read_bytes() == before
    return printed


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
        ("date,a,y\n2024-01-02,1,1", ["--loss", "absolute"], "another loss ('square')"),
        ("date,a,y\n2024-01-02,1,1", ["--rule", "boa"], "another rule"),
        ("date,a,y\n2024-01-02,1,1", ["--prior", "a=2"], "another prior"),
        ("date,s,a,y\n2024-01-02,x,1,1", ["--by", "s"], "another by"),
        ("date,b,y\n2024-01-02,1,1", [], "none of these experts"),
        ("date,a,b,y\n2024-01-02,1,2,1\n2024-01-02,1,2,3", [], "line 3, column 4: a duplicate"),
        ("a,y\n1,1", [], "a date or its round's number"),
        (",a,y\n0,1,1\n1,2,2", [], "a date or its round's number"),
        ("round,a,y\n1,1,1", [], "have dates, but these have numbers"),
        ("week,y,a\n3,1,2\n2,1,2\n1,1,2", [], "runs backward"),
        ("date,hour,y,a\n2027-01-01,3,1,2\n2027-01-01,2,1,2", [], "out of order"),
        ("date,y,a,week\n2027-01-01,1,2,700\n2027-01-02,1,2,650", [], "--expert"),
    ],
)
def test_bad_forecasts_leave_the_state(text, options, message, cli, file, tmp_path):
    command = "--target", "y", "--state", (state := tmp_path / "state")
    cli("aggregate", file("date,a,y\n2023-01-01,1,1"), *command)
    before = state.read_bytes()
    assert message in cli("aggregate", file(text), *command, *options, status=2)
    assert state.read_bytes() == before


def test_a_state_remembers_the_order_of_its_dates(cli, file, tmp_path):
    texts = ["date,y,a\n31/03/2027,1,2", "date,y,a\n01/04/2027,3,4"]
    assert "through 2027-04-01" in feed(cli, file, tmp_path / "s", texts)


@pytest.mark.parametrize("window", [99, 12, 0])
def test_a_state_counts_each_row_once(window, history, cli, file, tmp_path):
    batch = hn.aggregate(history, "y", delay=1).predictions
    command = "--target", "y", "--delay", 1, "--state", tmp_path / "s", "--json"
    for today in range(9, 40, 10):
        rows = history.loc[max(0, today - 10 - window) : today].dropna(axis=1, how="all").copy()
        rows.loc[today, "y"] = np.nan
        path = file(rows.to_csv(index=False))
        for counts in (10, int(today > 9)), (0, 0):
            printed = cli("aggregate", path, *command)
            assert (printed["new"], printed["revised"]) == counts
            assert_allclose(printed["predictions"], batch[: today + 1], rtol=1e-12)
        assert hn.load(tmp_path / "s").rounds == today + 1


@pytest.mark.parametrize("clock", ["round", "hour", "time", "year and week"])
@pytest.mark.parametrize(("step", "window"), [(1, 0), (5, 7), (10, 99)])
def test_any_batches_give_the_batch_result(clock, step, window, history, cli, file, tmp_path):
    rows, t = history.drop(columns="date")[:20].fillna(0), np.arange(20)
    days, hours = np.datetime64("2027-01-01") + (t + 4) // 12, (t + 4) % 12
    columns = {
        "round": {"round": t},
        "hour": {"date": days, "hour": hours},
        "time": {"time": [f"{hour}:30" for hour in hours], "date": days},
        "year and week": {"year": 2026 + (t + 45) // 52, "week": (t + 45) % 52 + 1},
    }
    table = rows.assign(**columns[clock])
    options = ["--time", "year", "--time", "week"] if clock == "year and week" else []
    parts = [table[max(0, end - step - window) : end] for end in range(step, 21, step)]
    feed(cli, file, tmp_path / "s", [part.to_csv(index=False) for part in parts], *options)
    assert_array_equal(hn.load(tmp_path / "s").fit.weights, hn.aggregate(rows, "y").weights)


def test_late_and_revised_rows_count_and_nothing_is_forgotten(history):
    job, first = hn.DailyJob(), history[:30].drop(index=12)
    first.loc[20, "y"], first.loc[21, "y"], first.loc[22, "a"] = np.nan, 9.0, 9.0
    job.update(first, "y")
    update = job.update(history.drop(index=range(1, 11)))
    assert (update.new, update.revised, update.unchanged) == (11, 3, 16)
    assert "11 new, 3 revised" in repr(update)
    assert_array_equal(update.fit.predictions, hn.aggregate(history, "y").predictions)
    twin = history[-1:].assign(date=pd.Timestamp("2025-01-01"))
    assert job.update(twin).new == 1 and job.rounds == 41


@pytest.mark.parametrize("timing", [{"delay": "horizon"}, {"delay": None, "issued": "made"}])
def test_a_hub_given_in_any_pieces_equals_the_batch(timing, rng, tmp_path):
    table, options = hub(rng), HUB | timing
    keys = ["place", "horizon", "date", "team", "level"]
    stale = table.assign(value=table.value + 1, y=np.nan).sample(frac=0.3, random_state=0)
    early = stale[(stale.team != "t0") & (stale.level != 0.5) & (stale.place != "01")]
    pieces = [early, stale, *(table.iloc[i::3].sample(frac=1, random_state=i) for i in range(3))]
    hn.DailyJob().save(state := tmp_path / "s")
    known = table[:0]
    for piece in pieces:
        job = hn.load(state)
        update = job.update(piece, "y", **(options if known.empty else {}))
        job.save(state)
        before = len(known)
        known = pd.concat([known, piece]).drop_duplicates(keys, keep="last")
        assert update.new == len(known) - before
        assert update.new + update.revised + update.unchanged == len(piece)
        batch = hn.aggregate(known, "y", **options)
        pd.testing.assert_frame_equal(update.fit.predictions, batch.predictions, check_exact=True)
        assert_array_equal(update.fit.weights, batch.weights)


def test_the_command_reads_a_hub(rng, cli, tmp_path):
    table = hub(rng)
    table.to_csv(path := tmp_path / "hub.csv", index=False)
    words = "--target y --time date --by place --by horizon --long team value --levels level"
    command = "aggregate", path, *words.split(), "--delay", "horizon"
    fit = hn.aggregate(table, "y", **HUB)
    assert "weighted interval score" in cli(*command, "--output", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype={"place": str})
    assert list(written)[:6] == ["place", "horizon", "date", "level", "y", "prediction"]
    assert_allclose(written.prediction, fit.predictions.to_numpy().ravel())
    printed = cli(*command, "--json", "--interval", 0.8, "--state", tmp_path / "s")
    assert printed["wis"] == pytest.approx(fit.wis) and printed["index"]["place"][0] == "01"
    assert_allclose(printed["low"], fit.predictions[0.1])
    assert "--output or --json" in cli(*command, "--interval", 0.8, status=2)


def test_a_job_keeps_its_choices_and_admits_experts(history):
    job = hn.DailyJob()
    job.update(history[:20].drop(columns="c").assign(z=1.5), "y", ignore="z", prior={"a": 2})
    update = job.update(history[20:].rename(columns={"a": "A"}).assign(z=1.5), prior={"c": 3})
    batch = hn.aggregate(history, "y", prior={"a": 2, "c": 3})
    assert update.fit.experts == ("a", "b", "c")
    assert_array_equal(update.fit.predictions, batch.predictions)


def test_a_series_is_known_again_however_its_number_was_saved(file):
    job = hn.DailyJob()
    job.update(file("date,place,size,a,y\n2027-01-01,01,2,1,"), "y", by=["place", "size"])
    assert job.update(file("date,place,size,a,y\n2027-01-01,01,2.0,1,5")).revised == 1
    with pytest.raises(hn.InputError, match="has '1' where the state has '01'"):
        job.update(file("date,place,size,a,y\n2027-01-02,1,2,1,5"))


def test_a_failing_loss_leaves_the_job(history):
    job = hn.DailyJob()
    job.update(history[:20], "y", loss=lambda f, y: (f - y) ** 2 / (y - 5))
    with pytest.raises(hn.InputError, match="the loss failed"):
        job.update(history.assign(y=5.0))
    assert job.rounds == 20


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("start", [0, 15, 20])
def test_a_job_goes_on_after_an_aggregator(dated, start, history, cli, file, tmp_path):
    live = hn.Aggregator(list("ab"), delay=2)
    live.update(history[:20].drop(columns=["c"] if dated else ["c", "date"]), "y")
    live.save(state := tmp_path / "s")
    text = history[start:].to_csv(index=False)
    if start == 15 and not dated:
        assert "the whole history" in feed(cli, file, state, [text], last_status=2)
        return
    printed = feed(cli, file, state, [text, text], "--json")
    assert (printed["unrevisable"], printed["unchanged"], printed["rounds"]) == (20 - start, 20, 40)
    assert_allclose(printed["predictions"], hn.aggregate(history, "y", delay=2).predictions[20:])


def test_an_aggregator_knows_its_dates(history):
    live = hn.Aggregator(list("abc"))
    live.update(history[:20], "y")
    assert "cannot revise 2 rows" in repr(hn.DailyJob(live).update(history[:2]))
    with pytest.raises(hn.InputError, match="out of order"):
        live.update(history[:2], "y")
    assert live.rounds == 20


@pytest.mark.parametrize("name", ["dated", "numbered", "undated"])
def test_states_of_version_1_go_on_as_they_would_have(name, cli, tmp_path):
    """Each was made from 20 of the rows, and its forecasts for the others were recorded."""
    expected = json.loads((STATES / "forecasts.json").read_text())[name]
    shutil.copy(STATES / f"{name}.hannan", state := tmp_path / "s")
    command = "aggregate", STATES / f"{name}.csv", "--target", "y", "--state", state
    assert "cannot revise 20 rows" in " ".join(cli(*command).split())
    assert_allclose(cli(*command, "--json")["predictions"], expected, rtol=1e-10)


def test_a_job_gives_round_numbers_back_as_they_came(history):
    table = history.assign(date=np.arange(40) + 100)
    made = hn.DailyJob().update(table, "y", time="date").fit.to_frame()
    pd.testing.assert_frame_equal(made, hn.aggregate(table, "y", time="date").to_frame())


@pytest.mark.parametrize("blanks", [[], ["a"], ["a", "b", "c"]])
@pytest.mark.parametrize("keys", [{}, {"by": "shop"}])
def test_a_late_outcome_may_come_without_its_forecasts(blanks, keys, history, file):
    table = history.assign(shop="north") if keys else history
    job = hn.DailyJob()
    job.update(table.assign(y=table.y[:35]), "y", **keys)
    late = table[35:].drop(columns=list("abc")).assign(**dict.fromkeys(blanks, np.nan))
    update = job.update(file(late.to_csv(index=False)))
    assert (update.new, update.revised, update.erased) == (0, 5, 0)
    assert_array_equal(update.fit.weights, hn.aggregate(table, "y", **keys).weights)
    with pytest.raises(hn.InputError, match="a column for each expert"):
        hn.Aggregator(list("abc")).update(history[["date", "y"]], "y")


def test_a_job_says_what_blanks_erased(history):
    job = hn.DailyJob()
    job.update(history, "y")
    update = job.update(history[30:32].assign(y=np.nan).drop(columns="c"))
    assert update.erased == 4 and "erased 4 known values" in " ".join(repr(update).split())
    assert job.update(history[30:32]).erased == 0
    assert_array_equal(job.fit.predictions, hn.aggregate(history, "y").predictions)
