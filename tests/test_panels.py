"""Tables of many series, quantiles and intervals."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn

WEEK = pd.Timedelta(weeks=1)
HUB = {
    "time": "date",
    "by": ["place", "horizon"],
    "long": ("team", "value"),
    "levels": "level",
    "delay": "horizon",
}
SHOPS = """shop,day,sold,low,high
north,2027-03-01,30,10,30
south,2027-03-01,30,10,30
north,2027-03-02,10,10,30
south,2027-03-02,10,10,30
"""


def hub(rng, weeks=16):
    """A long table with gaps. Each forecast was made `horizon` + 1 weeks before its date."""
    dates = pd.date_range("2027-01-02", periods=weeks, freq="7D", unit="us")
    keys = {"place": ["01", "02", "US"], "date": dates, "horizon": [0, 2]}
    keys |= {"team": [f"t{k}" for k in range(5)], "level": [0.1, 0.5, 0.9]}
    table = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    table["y"] = np.repeat(50 + 10 * rng.normal(size=3 * weeks), 30)
    errors = rng.normal(size=len(table) // 3) * np.resize([1, 2, 4, 8, 3], len(table) // 3)
    table["value"] = table.y + np.repeat(errors, 3) + 0.5 * (table.level - 0.5)
    table["made"] = table.date - WEEK * (table.horizon + 1)
    sent = np.repeat(rng.random(len(table) // 3) < 0.8, 3)
    held = np.repeat(rng.random(len(table) // 15) < 0.85, 15)
    return table[sent & held].reset_index(drop=True)


def nixtla(rng):
    """A cross-validation table whose windows overlap."""
    y = rng.normal(size=(2, 30))
    rows = [(s, t + h, t, y[s, t + h]) for s in (0, 1) for t in range(0, 26, 2) for h in (1, 2, 3)]
    table = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff", "y"])
    for k, name in enumerate(["ETS", "ARIMA", "Naive"]):
        table[name] = table.y + rng.normal(size=len(table)) * (1 + k)
    return table


def test_a_table_that_needs_an_option_is_refused_with_its_name(rng, file):
    shops, table = pd.read_csv(file(SHOPS)), hub(rng)
    one = table.query("place == 'US' and horizon == 0").drop(columns=["place", "horizon", "made"])
    long = one.query("level == 0.5").drop(columns="level")
    wide = one.pivot(index=["date", "level", "y"], columns="team", values="value").reset_index()
    windows = nixtla(rng)
    dated = windows.assign(**{c: pd.to_datetime(windows[c], unit="D") for c in ("ds", "cutoff")})
    nixtla_keys = {"time": "ds", "experts": ["ETS", "Naive"]}
    weeks = pd.DataFrame({"shop": "north", "year": 2027, "week": [3, 1, 2], "a": 1.5, "y": 1.0})
    worded = weeks.assign(week=["third", "first", "second"])
    issued = weeks.assign(made=weeks.week - 1)
    halves = weeks.assign(date="2027-03-01")
    local = dated.assign(ds=dated.ds.dt.tz_localize("Asia/Tokyo"))
    for source, y, options, name in [
        (windows[::3], "y", nixtla_keys | {"by": "unique_id"}, "issued="),
        (dated[:3], "y", nixtla_keys, "issued="),
        (local, "y", nixtla_keys | {"by": "unique_id", "issued": "cutoff"}, "has a time zone"),
        (weeks, "y", {"by": "shop", "experts": "a"}, "time="),
        (worded, "y", {"by": "shop", "time": "week", "experts": "a"}, "dates or numbers"),
        (issued, "y", {"time": ["year", "week"], "issued": "made", "experts": "a"}, "delay="),
        (halves, "y", {"time": ["date", "week"], "experts": "a"}, "'week' divides a date"),
        (shops, "sold", {}, "by="),
        (shops.sort_values("shop"), "sold", {}, "by="),
        (shops.sort_values("shop"), "sold", {"ignore": "shop"}, "by="),
        (long, "y", {}, "long="),
        (long, "y", {"ignore": "team"}, "long="),
        (long.sort_values("team"), "y", {"ignore": "team"}, "long="),
        (long.drop(columns="date"), "y", {"long": ("team", "value")}, "time="),
        (shops.drop(columns="day").rename_axis("t"), "sold", {"by": "shop"}, "time="),
        (pd.DataFrame({"round": [2, 1], "a": 1.5, "y": 1.0}), "y", {}, "time="),
        (wide, "y", {}, "levels="),
        (table, "y", HUB | {"levels": None}, "levels="),
        (table, "y", HUB | {"delay": None}, "delay="),
        (dated, "y", {"by": "unique_id"}, "issued="),
        (dated, "y", {"by": "unique_id", "time": "ds"}, "issued="),
        (windows[::3], "y", {"by": "unique_id", "time": "ds"}, "issued="),
        (shops.assign(**{"low-lo-90": 1.5}), "sold", {"by": "shop"}, "ignore="),
    ]:
        with pytest.raises(hn.InputError, match=name):
            hn.aggregate(source, y, **options)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("y", -1.0, "row 7: the outcome -1 disagrees"),
        ("level", 1.0, "row 7: a level lies between 0 and 1"),
        ("level", 0.1, "row 7: a duplicate of row 6"),
        ("horizon", -1, "row 7: a delay is a whole number"),
        ("place", None, "row 7: a label is missing"),
        ("value", 1e200, "column 'value', row 7: 1e\\+200"),
    ],
)
def test_a_bad_row_is_named(column, value, message, rng):
    table = hub(rng)
    table.loc[7, column] = value
    with pytest.raises(hn.InputError, match=message):
        hn.aggregate(table, "y", **HUB)


@pytest.mark.parametrize("options", [{"by": "shop"}, {"experts": ["low", "high"]}])
def test_rows_that_share_a_time_do_not_learn_from_each_other(options, file):
    frame = hn.aggregate(file(SHOPS), "sold", **options).to_frame()
    assert_allclose(frame.prediction[frame.day == "2027-03-01"], 20)
    assert (frame.prediction[frame.day == "2027-03-02"] > 21).all()


@pytest.mark.parametrize(("delay", "block"), [(0, 1), (2, 1), (1, 3)])
def test_an_aggregator_holds_back_the_outcomes_of_its_last_date(delay, block, rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(40, 4)), columns=[*"abc", "y"])
    table["date"] = np.datetime64("2027-01-01") + np.sort(rng.integers(8, size=40))
    live, made = hn.Aggregator(list("abc"), delay=delay, block=block), []
    for start in range(0, 39, 3):
        made += list(live.update(table[start : start + 3], "y"))
        live.predict([1.0, 2.0, 3.0])
        live.save(tmp_path / "s")
        live = hn.load(tmp_path / "s")
    assert_array_equal(made, hn.aggregate(table[:39], "y", delay=delay, block=block).predictions)


@pytest.mark.parametrize("timing", [{}, {"delay": None, "issued": "made"}, {"block": 2}])
def test_no_forecast_depends_on_a_later_outcome(timing, rng):
    table, options = hub(rng), HUB | timing
    base = hn.aggregate(table, "y", **options).predictions
    keys = base.index.to_frame()
    made = keys.date - WEEK * (keys.horizon + 1)
    for today in table.date.unique()[2:-5]:
        changed = table.assign(y=table.y + 30 * (table.date > today))
        other = hn.aggregate(changed, "y", **options).predictions
        assert_array_equal(other[made <= today], base[made <= today])
        assert not other.equals(base)


def test_a_late_report_is_not_shared_before_it_comes(rng):
    """A delay of one round is a week in the one series, and a day in the other."""
    days = np.r_[0:70:7, 0:70]
    table = pd.DataFrame(rng.normal(size=(80, 4)), columns=[*"abc", "y"])
    table = table.assign(s=np.repeat([0, 1], [10, 70]), t=days)
    base = hn.aggregate(table, "y", by="s", time="t", delay=1).predictions
    table.loc[3, "y"] += 5  # of day 21, and known after day 28
    other = hn.aggregate(table, "y", by="s", time="t", delay=1).predictions
    assert (other != base)[1].idxmax() == 29


def test_each_row_may_have_its_own_delay(rng):
    x, y, delays = rng.normal(size=(30, 3)), rng.normal(size=30), rng.integers(5, size=30)
    base = hn.aggregate(x, y, delay=delays).predictions
    for t in range(5, 20):
        other = hn.aggregate(x, y + 9 * (np.arange(30) == t), delay=delays).predictions
        assert (other != base).argmax() == t + delays[t] + 1


def test_windows_that_overlap_know_the_outcomes_up_to_their_cutoff(rng):
    table, options = nixtla(rng), {"time": "ds", "by": "unique_id", "issued": "cutoff"}
    fit = hn.aggregate(table, "y", **options)
    other = hn.aggregate(table.assign(y=table.y + (table.ds == 12)), "y", **options)
    assert fit.predictions.index.names == ["unique_id", "ds", "cutoff"]
    cutoffs = fit.predictions.index.get_level_values("cutoff")
    assert_array_equal(other.predictions != fit.predictions, cutoffs >= 12)
    assert_array_equal(other.interval()[0][cutoffs < 12], fit.interval()[0][cutoffs < 12])
    apart = hn.aggregate(table[table.cutoff % 4 == 0], "y", **options)
    assert apart.predictions.index.names == ["unique_id", "ds"]


def test_the_order_of_rows_and_the_layout_do_not_matter(rng, tmp_path):
    table = hub(rng)
    fit = hn.aggregate(table, "y", **HUB)
    assert fit.predictions.index.names == ["place", "horizon", "date"]
    assert list(fit.predictions) == fit.levels == [0.1, 0.5, 0.9]
    shuffled = table.sample(frac=1, random_state=0)
    assert hn.aggregate(shuffled, "y", **HUB).predictions.equals(fit.predictions)
    shuffled.to_parquet(tmp_path / "hub.parquet", index=False)
    assert hn.aggregate(tmp_path / "hub.parquet", "y", **HUB).predictions.equals(fit.predictions)
    polar = hn.aggregate(pl.from_pandas(shuffled), "y", **HUB).predictions
    assert polar.columns == ["place", "horizon", "date", "0.1", "0.5", "0.9"]
    assert_array_equal(polar[:, 3:], fit.predictions)
    backward = pl.DataFrame({"t": [2, 1], "a": [3.0, 1.0], "y": [0.0, 0.0]})
    assert hn.aggregate(backward, "y", time="t").predictions.rows() == [(1, 1.0), (2, 3.0)]
    keys = ["place", "horizon", "date", "level", "y"]
    wide = table.pivot(index=keys, columns="team", values="value").reset_index()
    assert_array_equal(hn.aggregate(wide, "y", **HUB | {"long": None}).weights, fit.weights)
    chosen = hn.aggregate(table, "y", experts=["t3", "t1"], **HUB)
    assert chosen.experts == ("t3", "t1")


def test_a_named_rule_treats_each_series_by_itself(rng):
    table = hub(rng).query("level == 0.5")
    fit = hn.aggregate(table, "y", "boa", **HUB | {"levels": None})
    for (place, horizon), rows in table.groupby(["place", "horizon"]):
        x = rows.pivot(index="date", columns="team", values="value")
        alone = hn.aggregate(x, rows.groupby("date").y.first(), "boa", delay=horizon)
        assert_allclose(fit.predictions[place, horizon], alone.predictions)


def test_short_series_learn_from_each_other(rng):
    y = rng.normal(size=1200)
    table = pd.DataFrame(y[:, None] + rng.normal(size=(1200, 4)) * [1, 3, 3, 3], columns=[*"abcd"])
    table = table.assign(y=y, s=np.arange(1200) // 4, t=np.arange(1200) % 4)
    alone = hn.aggregate(table.drop(columns="t"), "y", by="s")
    assert hn.aggregate(table, "y", by="s", time="t").rmse < 0.97 * alone.rmse


@pytest.mark.parametrize("rule", [None, "ml-poly"])
def test_quantiles_never_cross_and_weights_explain_them(rule, rng):
    levels, y = [0.25, 0.4, 0.5, 0.6, 0.75], rng.normal(size=200)
    x = rng.normal(size=(200, 1, 4)) + 0.3 * np.array(levels)[:, None]
    x[:, :, 0][rng.random(200) < 0.3] = np.nan
    fit = hn.aggregate(x, y, rule, levels=levels)
    assert (np.diff(fit.predictions) >= 0).all() and (fit.weights >= 0).all()
    assert_allclose(fit.weights.sum(axis=2), 1)
    assert_allclose(np.nansum(fit.weights * x, axis=2), fit.predictions, atol=1e-12)
    # The score as Bracher, Ray, Gneiting and Reich (2021) define it.
    score = 0.5 * np.abs(y - fit.predictions[:, 2])
    for alpha in 0.5, 0.8:
        low, high = fit.interval(1 - alpha)
        missed = np.maximum(low - y, 0) + np.maximum(y - high, 0)
        score += alpha / 2 * (high - low + 2 / alpha * missed)
        assert fit.coverage[round(1 - alpha, 1)] == np.mean(missed == 0)
    assert fit.wis == pytest.approx(score.mean() / 2.5)
    assert fit.oracle("convex").wis <= fit.oracle("expert").wis + 1e-9
    with pytest.raises(hn.InputError, match=r"no level 0\.05"):
        fit.interval(0.9)


@pytest.mark.parametrize("noise", ["normal", "heavy", "growing", "bursts", "biased"])
@pytest.mark.parametrize("delay", [0, 5])
def test_intervals_hold_their_share(noise, delay, rng):
    t, normal = np.arange(2000), rng.normal(size=2000)
    y = {
        "normal": normal,
        "heavy": rng.standard_cauchy(2000),
        "growing": normal * 1.01**t,
        "bursts": normal * 30.0 ** (t // 50 % 2),
        "biased": normal + 20,
    }[noise]
    fit = hn.aggregate(0.1 * rng.normal(size=(2000, 3)), y, delay=delay)
    for nominal in 0.5, 0.9, 0.99:
        low, high = fit.interval(nominal)
        assert np.isfinite(high).argmax() == delay + 1 and np.isfinite(high[delay + 1 :]).all()
        assert np.mean((low <= y) & (y <= high)) == pytest.approx(nominal, abs=0.02)


def test_a_panel_is_printed_and_drawn(rng, tmp_path):
    table = hub(rng)
    table.loc[table.date == table.date.max(), "y"] = np.nan
    fit = hn.aggregate(table, "y", **HUB)
    assert all(text in repr(fit) for text in ("of 6 series", "median", "80% band", "2027-04-17"))
    figure = fit.plot(tmp_path / "hub.png", series=[("US", 2), ("01", 0)])
    assert [axes.get_title() for axes in figure.axes[2:]] == ["US, 2", "01, 0"]
    assert all(axes.collections for axes in figure.axes[2:])


def test_a_time_of_several_numbers_indexes_the_results():
    table = pd.DataFrame({"year": [2027, 2026], "week": [1, 53], "a": [2.5, 1.5], "y": 1.0})
    made = hn.aggregate(table, "y", time=["year", "week"]).predictions
    assert made.to_dict() == {(2026, 53): 1.5, (2027, 1): 2.5}
