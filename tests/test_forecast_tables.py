"""Which columns of a table are the time, the outcome and the experts."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn

MONTHS = ["2026-11", "2026-12", "2027-01"]
QUARTERS = ["2026-07", "2026-10", "2027-01"]
WEEKS = ["2026-12-21", "2026-12-28", "2027-01-04"]
DAYS = ["2026-12-30", "2026-12-31", "2027-01-04"]


def table(**columns):
    rows = len(next(iter(columns.values())))
    y = np.arange(rows) + 0.5
    return pd.DataFrame(columns | {"y": y, "a": y + 0.25, "b": y * 1.5})


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        ("11/2026|12/2026|01/2027", MONTHS),
        ("11.2026|12.2026|1.2027", MONTHS),
        ("11/26|12/26|01/27", MONTHS),
        ("2026/11|2026/12|2027/1", MONTHS),
        ("2026-11|2026-12|2027-01", MONTHS),
        ("2026.11|2026.12|2027.01", MONTHS),
        ("2026M11|2026M12|2027M01", MONTHS),
        ("Nov-26|Dec-26|Jan-27", MONTHS),
        ("November 2026|December 2026|January 2027", MONTHS),
        ("2026 Nov|2026 Dec|2027 Jan", MONTHS),
        ("2026Q3|2026Q4|2027Q1", QUARTERS),
        ("2026-Q3|2026 Q4|2027 q1", QUARTERS),
        ("Q3 2026|Q4/2026|Q1-27", QUARTERS),
        ("3Q26|4Q26|1Q27", QUARTERS),
        ("2026-W52|2026W53|W01 2027", WEEKS),
        ("2026-12-21/2026-12-27|2026-12-28/2027-01-03|2027-01-04/2027-01-10", WEEKS),
        ("30.12.2026|31.12.2026|4.1.2027", DAYS),
        ("30/12/26|31/12/26|04/01/27", DAYS),
        ("12/30/26|12/31/26|1/4/27", DAYS),
        ("30-Dec-26|31-Dec-26|4-Jan-27", DAYS),
        ("Dec 30, 2026|Thursday, December 31st, 2026|4 January 2027", DAYS),
        ("2026-12-30|31/12/2026|2027/01/04", DAYS),
        ("1/13/2027 8:30 AM|1/13/2027 1:00 PM", ["2027-01-13T08:30", "2027-01-13T13:00"]),
        (
            "2026-10-25 02:30:00+02:00|2026-10-25 02:00:00+01:00",
            ["2026-10-25T00:30", "2026-10-25T01:00"],
        ),
    ],
)
def test_dates_are_read_and_written_back_as_they_were(cells, dates, file, cli, tmp_path):
    frame = table(month=cells.split("|"))
    path = file(frame.to_csv(index=False))
    for source in path, frame, frame.set_index("month"):
        data = hn.read_forecasts(source, "y")
        assert data.experts == ("a", "b")
        assert_array_equal(data.dates, np.array(dates, "M8[us]"))
    cli("aggregate", path, "--target", "y", "--output", tmp_path / "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv", dtype=str).month) == cells.split("|")


def test_dates_with_two_orders_are_asked_about(file, cli):
    frame = table(date=["27/01/04", "27/01/05"])
    with pytest.raises(hn.InputError, match="dates='dmy' or 'ymd'"):
        hn.aggregate(frame, "y")
    assert hn.read_forecasts(frame, "y", dates="ymd").dates[1] == np.datetime64("2027-01-05")
    cli("aggregate", file(frame.to_csv(index=False)), "--target", "y", "--dates", "ymd")


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2027-01", periods=3, freq="M"),
        pd.period_range("2027-01", periods=3, freq="W"),
        pd.date_range("2027-01-07", periods=3, tz="Europe/Paris"),
    ],
)
def test_typed_dates_have_an_order_and_keep_their_type(index, tmp_path, cli):
    frame = table(when=index).set_index("when")
    with pytest.raises(hn.InputError, match="out of order"):
        hn.aggregate(frame[::-1], "y")
    assert hn.aggregate(frame, "y").predictions.index.equals(index)
    frame.to_parquet(tmp_path / "in.parquet")
    for name in "out.parquet", "out.csv":
        cli("aggregate", tmp_path / "in.parquet", "--target", "y", "--output", tmp_path / name)
    assert pd.Index(pd.read_parquet(tmp_path / "out.parquet").when).equals(index)
    assert list(pd.read_csv(tmp_path / "out.csv").when) == list(index.astype(str))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("day", [100, 105, 110, 120]),
        ("year", [40, 41, 40, 41]),
        ("day", [50, 50, 51, 51]),
        ("horizon", [1, 2, 1, 2]),
        ("unique_id", [7, 7, 9, 9]),
    ],
)
@pytest.mark.parametrize("dated", [True, False])
def test_a_column_with_two_roles_is_asked_about(name, values, dated, file, cli):
    frame = table(**{name: values})
    if dated:
        frame["date"] = pd.date_range("2027-01-04", periods=4)
    command = "aggregate", file(frame.to_csv(index=False)), "--target", "y"
    assert "--ignore, --expert" in cli(*command, status=2)
    assert cli(*command, "--ignore", name, "--json")["experts"] == ["a", "b"]
    with pytest.raises(hn.InputError, match=f"'{name}' may"):
        hn.aggregate(frame, "y")
    assert hn.aggregate(frame, "y", experts=[name, "a"]).experts == (name, "a")


def test_a_key_is_noticed_whatever_its_name():
    frame = table(date=np.repeat(DAYS, 2), branch=[4, 9] * 3)
    with pytest.raises(hn.InputError, match="'branch' may tell series apart"):
        hn.aggregate(frame, "y")


@pytest.mark.parametrize(
    "columns",
    [
        {"year": [2025, 2026, 2027]},
        {"week": [52, 1, 2]},
        {"year": [2026, 2026, 2027], "month": [11, 12, 1]},
        {"date": DAYS, "year": [2026, 2026, 2027], "week": [53, 53, 1]},
        {"round": [1, 2, 7]},
        {"month": ["Jan", "Feb", "Mar"]},
    ],
)
def test_columns_that_count_the_rounds_are_no_experts(columns):
    assert list(hn.aggregate(table(**columns), "y").to_frame())[: len(columns) + 1] == [
        *columns,
        "y",
    ]


def test_the_summary_says_if_a_possible_expert_is_the_time():
    assert "The time is in 'day'." in str(hn.aggregate(table(day=[7, 8, 9]), "y"))
    assert "The time" not in str(hn.aggregate(table(date=DAYS), "y"))


def test_the_time_can_be_named(file, cli):
    frame = table(cutoff=WEEKS, ds=DAYS)
    with pytest.raises(hn.InputError, match="time="):
        hn.aggregate(frame, "y")
    with pytest.raises(hn.InputError, match="ignore="):
        hn.aggregate(frame, "y", time="ds")
    assert list(hn.aggregate(frame, "y", time="ds", ignore="cutoff").to_frame().ds) == DAYS
    path = file(table(day=[1, 8, 15]).to_csv(index=False))
    assert cli("aggregate", path, "--target", "y", "--time", "day", "--json")["experts"] == [*"ab"]


def test_the_outcome_is_never_an_expert():
    frame = table(date=DAYS)
    for forecasts in frame, pl.from_pandas(frame):
        for y in frame.y.to_numpy(), frame.y.tolist(), frame.y.rename("observed"):
            assert hn.aggregate(forecasts, y).experts == ("a", "b")
    assert hn.aggregate(frame, frame.y.to_numpy(), experts=["y", "a"]).experts == ("y", "a")


def test_real_files_read_as_pandas_reads_them(corpus):
    for path in sorted((corpus / "forecasts").glob("*.csv")):
        if path.stem != "opera_rmse":
            frame = pd.read_csv(path, parse_dates=["date"])
            data = hn.read_forecasts(path, "y")
            assert_allclose(data.x, frame.drop(columns=["date", "y"]), rtol=1e-12)
            assert_array_equal(data.dates, frame.date)
