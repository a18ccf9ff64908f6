"""The default rule of forecasting: its safety, its regret bound, and its accuracy on real data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hannan as hn

LOSSES = {"square": np.square, "absolute": np.abs}


def rmse(forecasts, y):
    return np.sqrt(np.nanmean((forecasts - y) ** 2))


@pytest.mark.parametrize("experts", [1, 2, 5, 8, 64, 65, 300])
def test_the_median_is_numpys(experts, rng):
    x = rng.normal(size=(60, experts))
    x[:20] = x[:20].round()
    x[20:30] = np.sort(x[20:30])
    x[30:, 1:][rng.random((30, experts - 1)) < 0.2] = np.nan
    median = hn.aggregate(x, np.zeros(60)).oracle("median")
    assert_allclose(median.predictions, np.nanmedian(x, axis=1))
    assert_allclose(np.nansum(median.weights * x, axis=1), median.predictions, atol=1e-12)


def test_an_expert_in_the_wrong_units_is_dropped():
    t = np.arange(120)
    y = 50 + t / 10 + 3 * np.sin(t / 6)
    x = np.c_[51 + t / 10, 150 * y]
    assert rmse(hn.aggregate(x, y).predictions[3:], y[3:]) < 1.05 * rmse(x[3:, 0], y[3:])


@pytest.mark.parametrize("experts", [2, 3, 20])
@pytest.mark.parametrize("when", [0, 1, 30])
def test_one_wild_forecast_does_little_harm(experts, when, rng):
    y = 7 + rng.normal(size=60)
    x = y[:, None] + rng.normal(size=(60, experts)) * np.linspace(0.5, 2, experts)
    x[when, 0] = 2.8e8  # by the best expert, who has the most weight
    fit = hn.aggregate(x, y)
    assert fit.rmse < 1.5 * fit.oracle("median").rmse
    assert (fit.weights >= 0).all()
    assert_allclose(fit.weights.sum(axis=1), 1)
    assert_allclose((fit.weights * x).sum(axis=1), fit.predictions)


def test_a_wild_forecast_is_harmless_in_short_series_of_few_experts(rng):
    ratios = []
    for _ in range(100):
        y = rng.normal(size=30)
        x = y[:, None] + rng.normal(size=(30, 3)) * rng.uniform(0.5, 2, 3)
        x[rng.integers(30), rng.integers(3)] = 1e8
        ratios.append(rmse(hn.aggregate(x, y).predictions, y) / rmse(np.median(x, axis=1), y))
    assert max(ratios) < 1.5


@pytest.mark.parametrize("experts", [3, 4])
def test_a_chance_gap_between_few_experts_lets_no_wild_forecast_in(experts, rng):
    y = rng.normal(size=20)
    x = y[:, None] + rng.normal(size=(20, experts))
    x[10] = y[10] + np.array([30, 1.5, -2.5, -1.5])[:experts]
    misses = np.abs(np.median(x, axis=1) - y)
    assert abs(hn.aggregate(x, y).predictions[10] - y[10]) <= misses[10] + misses[:10].max()


def test_it_is_free_of_units_and_of_the_experts_order(rng):
    y = rng.normal(size=80)
    x = y[:, None] + rng.standard_cauchy((80, 6))
    made = hn.aggregate(x, y).predictions
    for unit, zero in (1e-90, 0), (1e90, 0), (-1.8, 32):
        other = hn.aggregate(x[:, ::-1] * unit + zero, y * unit + zero).predictions
        assert_allclose((other - zero) / unit, made, atol=1e-7)


def test_a_users_loss_may_be_negative(rng):
    y = rng.normal(size=80)
    x = y[:, None] + rng.normal(size=(80, 3)) * [0.3, 2, 3]
    fits = [hn.aggregate(x, y, loss=lambda f, y, c=c: (f - y) ** 2 - c * y) for c in (0, 100)]
    assert_allclose(fits[0].predictions, fits[1].predictions, atol=1e-4)
    assert fits[0].rmse < 0.6 * fits[0].oracle("average").rmse


def hostile(kind, rounds, delay, loss, rng):
    """Forecasts and outcomes, chosen after seeing what the rule forecasts."""
    live, x, y = hn.Aggregator(3, loss=loss, delay=delay), np.empty((rounds, 3)), np.empty(rounds)
    for t in range(rounds):
        x[t] = 0, 1, 0.9
        if kind == "wild" and t % 7 == 0:
            x[t, 1] = 1e30
        if kind == "absent" and t % 3 == 0:
            x[t, t % 2] = np.nan
        y[t] = live.predict(x[t]) < 0.5
        if (
            kind == "seasons"
        ):  # the first expert is far better now and then, and a bit worse between
            x[t] = (0, 1, 0.9) if t % 400 == 0 else (0.1, 0, 0.01)
            y[t] = 0
        if kind == "growing":
            x[t], y[t] = x[t] * 1.002**t, y[t] * 1.002**t
        if kind == "outlier":
            x[t], y[t] = (100, rng.random(), rng.random()), 100
        live.update(x[t], y[t])
    return x, y


def pulled_in(x, y, delay):
    """The forecasts within their radius of the median, and the rounds that surprised it."""
    median = np.nanmedian(x, axis=1)
    deviation = 1.4826 * np.nanmedian(np.abs(x - median[:, None]), axis=1)
    misses = np.abs(median - y)
    worst = np.r_[np.zeros(delay + 1), np.maximum.accumulate(misses)][: len(y)]
    deviation[(np.isfinite(x).sum(axis=1) < 5) & (worst > 0)] = 0
    radius = np.maximum(3 * deviation, 2 * worst)
    return np.clip(x.T, median - radius, median + radius).T, np.where(misses > radius, misses, 0)


@pytest.mark.parametrize("kind", ["contrary", "wild", "absent", "seasons", "growing", "outlier"])
@pytest.mark.parametrize(("loss", "delay"), [("square", 0), ("absolute", 0), ("square", 4)])
def test_the_regret_bound_holds_at_all_times(kind, loss, delay, rng):
    x, y = hostile(kind, 8000, delay, loss, rng)
    own = LOSSES[loss](hn.aggregate(x, y, loss=loss, delay=delay).predictions - y)[:, None]
    pulled, surprises = pulled_in(x, y, delay)
    energy = np.nansum((own - LOSSES[loss](pulled - y[:, None])) ** 2, axis=1).cumsum()
    bound = np.sqrt((5 + 3 * delay) * energy) + LOSSES[loss](surprises).cumsum()
    regret = np.nancumsum(own - LOSSES[loss](x - y[:, None]), axis=0).max(axis=1)
    assert (regret <= bound * (1 + 1e-9)).all()


def test_the_guard_stops_a_steady_loss():
    """The second expert always wins, but by too little for the members to tell."""
    t = np.arange(40_000)
    y = np.where(t % 2, 10.0, -10.0)
    x = np.c_[0.01 * y, 0.02 * y, 0 * y]
    fit = hn.aggregate(x, y)
    regrets = (fit.predictions - y)[:, None] ** 2 - (x - y[:, None]) ** 2
    assert regrets.sum(axis=0).max() <= np.sqrt(5 * (regrets**2).sum())


def test_real_series_are_safe_and_beat_ml_poly(corpus):
    timing, ratios = {"epf_np": {"block": 24}, "boe_cpi": {"delay": 1}}, []
    for path in sorted((corpus / "forecasts").glob("*.csv")):
        if path.stem == "opera_rmse":
            continue
        data, options = hn.read_forecasts(path, "y"), timing.get(path.stem, {})
        fit = hn.aggregate(data, **options)
        mean, median = fit.oracle("average").rmse, fit.oracle("median").rmse
        assert fit.rmse <= min(1.01 * mean, 1.5 * median), path.stem
        ratios.append(fit.rmse / hn.aggregate(data, rule="ml-poly", **options).rmse)
        if len(data.y) > 1000:
            low, high = fit.interval(0.9)
            assert np.mean((low <= data.y) & (data.y <= high)) == pytest.approx(0.9, abs=0.02)
    assert np.exp(np.log(ratios).mean()) <= 0.99


@pytest.mark.parametrize("name", ["flusight", "rsv"])
def test_real_hubs_beat_the_median_ensemble(name, corpus):
    table = pd.read_parquet(corpus / f"panels/{name}.parquet")
    keys = {"time": "target_end_date", "by": ["location", "horizon"], "long": ("model", "value")}
    fit = hn.aggregate(table, "y", levels="level", delay="horizon", **keys)
    assert fit.wis < fit.oracle("median").wis
    assert (np.diff(fit.predictions) >= 0).all()
