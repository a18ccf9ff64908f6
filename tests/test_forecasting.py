import itertools
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as hn
from hannan.forecasting import oracles

RULES = [
    None,
    hn.MLPoly(),
    hn.BOA(),
    hn.Hedge(),
    hn.RegretMatching(),
    hn.FixedShare(),
    hn.AdaHedge(),
]


@pytest.fixture
def data(rng):
    y = 100 + rng.normal(size=120).cumsum()
    x = y[:, None] + rng.normal(size=(120, 10)) * np.arange(1, 11) + np.linspace(-3, 3, 10)
    x[rng.random(x.shape) < 0.2] = x[40] = x[:60, 9] = y[[7, 118, 119]] = np.nan
    return x, y


def ml_poly(x, y, gain):
    sums, squares, largest = np.zeros(x.shape[1]), np.zeros(x.shape[1]), 1e-300
    for row, outcome in zip(x, y, strict=True):
        if not (present := ~np.isnan(row)).any():
            yield np.nan
            continue
        weights = np.maximum(sums, 0) / (largest + squares) * present
        weights = weights if weights.any() else present
        yield (forecast := np.nansum(weights * row) / weights.sum())
        regrets = np.nan_to_num(gain(forecast, row, outcome))
        sums, squares, largest = sums + regrets, squares + regrets**2, max(largest, *regrets**2)


@pytest.mark.parametrize(
    ("options", "gain"),
    [
        ({}, lambda f, x, y: (f - y) * (f - x)),
        ({"gradient": False}, lambda f, x, y: (f - y) ** 2 - (x - y) ** 2),
        ({"loss": "absolute"}, lambda f, x, y: np.sign(f - y) * (f - x)),
        ({"loss": "percentage"}, lambda f, x, y: np.sign(f - y) * (f - x) / y),
        ({"loss": "pinball", "quantile": 0.9}, lambda f, x, y: ((f > y) - 0.9 + 0 * y) * (f - x)),
        ({"loss": lambda f, y: (f - y) ** 4}, lambda f, x, y: (f - y) ** 3 * (f - x)),
    ],
)
def test_ml_poly_follows_its_formula(options, gain, data):
    assert_allclose(
        hn.aggregate(*data, hn.MLPoly(), **options).predictions,
        list(ml_poly(*data, gain)),
        rtol=1e-8,
    )


def test_log_loss(rng):
    x, y = rng.random((200, 3)), rng.integers(2, size=200)
    expected = list(ml_poly(x, y, lambda f, x, y: (f - y) / (f - f * f) * (f - x)))
    assert_allclose(hn.aggregate(x, y, "ml-poly", "log").predictions, expected)
    assert np.isfinite(hn.aggregate(x.round(), y, loss="log").loss)


def test_opera_is_reproduced_and_beaten(corpus):
    known, ratios = pd.read_csv(corpus / "forecasts/opera_rmse.csv", index_col=0), []
    known.loc[["flu_us", "tennis_odds"], "BOA"] = 1913.65, 0.399531
    for name, row in known.iterrows():
        # opera knows no dates, and lets one match learn from another on the same day.
        frame = pd.read_csv(corpus / f"forecasts/{name}.csv").drop(columns="date")
        fits = [hn.aggregate(frame, "y", rule) for rule in RULES[:3]]
        assert [fit.rmse for fit in fits[1:]] == pytest.approx([row.MLpol, row.BOA], rel=3e-6)
        assert fits[0].oracle("average").rmse == pytest.approx(row.uniform)
        if not row.missing:
            assert fits[0].oracle("convex").rmse == pytest.approx(row.best_convex, rel=1e-6)
            assert fits[0].oracle("expert").rmse == pytest.approx(row.best_expert)
        ratios.append(fits[0].rmse / row.MLpol)
    assert max(ratios) <= 1.05
    assert np.exp(np.log(ratios).mean()) <= 0.96


@pytest.mark.parametrize("rule", RULES)
def test_results_scale_with_the_data(rule, data):
    (x, y), fit = data, hn.aggregate(*data, rule)
    for unit in 1e-9, 1e12:
        assert_allclose(hn.aggregate(x * unit, y * unit, rule).weights, fit.weights, atol=1e-6)
    assert not fit.weights[np.isnan(x)].any()
    assert np.flatnonzero(np.isnan(fit.predictions)).tolist() == [40]
    assert_allclose(np.nansum(fit.weights * x, 1), np.nan_to_num(fit.predictions))
    assert fit.rmse < np.sqrt(np.nanmean((x - y[:, None]) ** 2))


@pytest.mark.parametrize("rule", RULES[:4])
@pytest.mark.parametrize(("delay", "block"), [(0, 1), (3, 1), (0, 5), (2, 7)])
def test_no_forecast_depends_on_an_outcome_not_yet_known(rule, delay, block, data):
    (x, y), base = data, hn.aggregate(*data, rule, delay=delay, block=block).predictions
    for t in range(60, 75):
        changed = y.copy()
        changed[t:] += 50
        first = -(-(t + 1 + delay) // block) * block
        other = hn.aggregate(x, changed, rule, delay=delay, block=block).predictions
        assert_array_equal(other[:first], base[:first])
        assert other[first] != base[first] or rule == hn.Hedge()  # whose unit can absorb it


@pytest.mark.parametrize("rule", RULES[:4])
def test_a_daily_job_gives_exactly_the_batch_result(rule, data, tmp_path):
    options = {"delay": 2, "block": 3, "prior": np.arange(1, 11)}
    batch, live = (
        hn.aggregate(*data, rule, **options).predictions,
        hn.Aggregator(10, rule, **options),
    )
    for t, (row, y) in enumerate(zip(*data, strict=True)):
        assert_array_equal([live.predict(row), live.update(row, y)], [batch[t]] * 2)
        if t % 25 == 0:
            live.save(tmp_path / "state")
            live = hn.load(tmp_path / "state")


@pytest.mark.parametrize("rule", RULES[:3])
@pytest.mark.parametrize("first", [1, 3, 8])
def test_an_expert_can_join_later(rule, first, data):
    x, y = data[0][:, : first + 1], data[1]
    x[:60, -1] = np.nan
    live = hn.Aggregator(first, rule, delay=1)
    live.update(x[:60, :-1], y[:60])
    live.add(first)
    assert_allclose(
        live.update(x[60:], y[60:]), hn.aggregate(x, y, rule, delay=1).predictions[60:], rtol=1e-12
    )


def test_priors_set_the_first_weights():
    for rule in RULES:
        assert hn.Aggregator(["a", "b"], rule, prior={"b": 3, "a": 1}).predict(
            {"b": 4, "a": 0}
        ) == pytest.approx(3)


def test_the_default_rule_has_small_regret_on_hostile_data():
    x, y = np.tile([0.0, 1.0], (20_000, 1)), np.arange(20_000) % 2.0
    fit = hn.aggregate(x, y)
    assert fit.loss < fit.oracle("convex").loss + 0.005


def test_memory_does_not_grow(data):
    (live := hn.Aggregator(10)).update(*data)
    tracemalloc.start()
    held = []
    for _ in range(3):
        for _ in range(1500):
            live.update(data[0][0], 100.0)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] - held[1] < 5000


@pytest.mark.parametrize(
    "loss", ["square", "absolute", "percentage", "log", lambda f, y: (f - y) ** 4]
)
def test_oracles_beat_a_search(loss, rng):
    x, y = rng.random((7, 3)), rng.uniform(0.1, 1, 7)
    fit = hn.aggregate(x, y, loss=loss)
    mixtures = [x @ (np.array([a, b, 20 - a - b]) / 20) for a in range(21) for b in range(21 - a)]
    searched = min(fit._method.loss(made, y).mean() for made in mixtures)
    assert 0.9 * searched < fit.oracle("convex").loss <= searched + 1e-9
    losses, paths = (
        oracles.expert_losses(x, y, fit._method.loss),
        np.array(list(itertools.product(range(3), repeat=7))),
    )
    for m in range(4):
        allowed = paths[np.count_nonzero(np.diff(paths), axis=1) <= m]
        assert fit.oracle("switching", m).loss == pytest.approx(
            losses[range(7), allowed].mean(1).min()
        )


def test_the_pinball_oracle_is_exact_on_long_series(rng, monkeypatch):
    y = rng.normal(size=3000)
    fit = hn.aggregate(y[:, None] + rng.standard_t(3, (3000, 4)), y, loss="pinball", quantile=0.8)
    whole = fit.oracle().loss
    monkeypatch.setattr(oracles, "_SUBSET", 100)
    assert fit.oracle().loss == pytest.approx(whole, rel=1e-9)


def test_frames_keep_their_names_and_index(data, tmp_path):
    frame = pd.DataFrame(data[0], pd.date_range("2024-01-01", periods=120), list("abcdefghi$"))
    fit, plain = (
        hn.aggregate(frame.astype("Float64"), pd.Series(data[1], frame.index)),
        hn.aggregate(*data),
    )
    assert fit.weights.index.equals(frame.index) and fit.weights.columns.equals(frame.columns)
    assert_array_equal(fit.predictions, plain.predictions)
    polar = pl.DataFrame({**frame.to_dict("list"), "y": data[1]}).fill_nan(None)
    assert hn.aggregate(polar, "y").weights.columns == list(frame)
    assert_array_equal(
        hn.Aggregator(list(frame)).update(frame.iloc[:, ::-1], data[1]), plain.predictions
    )
    assert "2024-04-29" in repr(fit) and "best fixed mixture" in repr(fit)
    fit.plot(tmp_path / "fit.png")
    with pytest.raises(hn.InputError, match="row 1: the dates are out of order"):
        hn.aggregate(frame[::-1], data[1])


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([[1, np.inf]], [1], {}, "column 1, row 0: inf"),
        ([[1, "x"]], [1], {}, "row 0, column 1: 'x'"),
        (pd.DataFrame({"a": [1, "x"]}), [1, 1], {}, "column 'a', row 1"),
        (pd.DataFrame({"a": [1], "y": [1]}), "z", {}, "unknown target"),
        ([[1, 2]], [1, 2], {}, "1 rows"),
        ([[1, 2]], [0], {"loss": "percentage"}, "y, row 0"),
        ([[1, 2]], [0], {"loss": "log"}, "probability"),
        ([[1, 2]], [0], {"rule": hn.Exp3()}, "full-feedback"),
    ],
)
def test_bad_input_is_named(x, y, options, message):
    with pytest.raises(hn.InputError, match=message):
        hn.aggregate(x, y, **options)


def test_a_failed_update_changes_nothing():
    live = hn.Aggregator(2, loss=lambda f, y: (f - y) ** 2 / (y - 5) ** 2)
    with pytest.raises(hn.InputError, match="the loss failed"):
        live.update([[1, 2], [1, 2]], [1, 5])
    assert (live.rounds, live.predict([1, 2])) == (0, pytest.approx(1.5))


def test_only_experts_are_taken_from_a_frame(data):
    frame = pd.DataFrame(data[0][:, :2], columns=["a", "t"]).assign(y=data[1], round=range(120))
    frame["date"] = pd.date_range("2024-01-01", periods=120).astype(str)
    assert hn.aggregate(frame, frame.y).experts == ("a", "t")
    for wrong, message in (
        (frame.set_index("date")[::-1], "out of order"),
        (frame.assign(epiweek=range(120)), "epiweek"),
    ):
        with pytest.raises(hn.InputError, match=message):
            hn.aggregate(wrong, "y")
    assert hn.Aggregator(2, prior=[3, 1]).predict(pd.DataFrame({1: [4.0], 0: [0.0]}))[
        0
    ] == pytest.approx(1)
    assert hn.Aggregator([1, 0], prior=[1, 9]).predict(pd.Series([10, 20])) == pytest.approx(11)
    with pytest.raises(hn.InputError, match="as a frame"):
        hn.Aggregator(["a", "b"]).update({"a": [1, 2], "b": [3, 4]}, [1, 2])


def test_the_default_rule_recovers_from_a_wild_forecast(rng):
    y = rng.normal(size=5000)
    x = y[:, None] + rng.normal(size=(5000, 3)) * [0.1, 1, 3]
    x[5, 2] = 1e6
    assert (hn.aggregate(x, y).predictions - y)[-1000:].std() < 0.11
