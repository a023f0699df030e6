import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.analysis import analyse
from benchmarks.coverage import coverage
from svrlab import load_model
from svrlab.evaluation.intervals import Calibration, calibrate, falls_short, rows_needed
from svrlab.prediction.model_file import save_model
from svrlab.reporting.figures.rows import held_out


def funnel(n, seed):
    """Noise in proportion to the target, as with prices."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 20, n)
    return pd.DataFrame({"x": x, "y": 100 * x * (1 + rng.normal(0, 0.1, n))})


def calibrated(predicted, errors, fold, units=None):
    units = np.arange(len(errors)) if units is None else units
    return calibrate(predicted, errors, fold, units)


@given(st.integers(0, 300), st.sampled_from([0.5, 0.8, 0.9, 0.99]))
def test_the_width_is_the_least_that_covers_a_new_row_at_the_level(n, level):
    calibration = Calibration.of_one_width(np.arange(1.0, n + 1))
    (rank,) = calibration.margins(np.array([7.0]), level)
    assert calibration.supports(level) == (n >= rows_needed(level)) == np.isfinite(rank)
    if calibration.supports(level):
        assert (rank - 1) / (n + 1) < level <= rank / (n + 1) + 1e-12


@given(
    st.integers(0, 10**6),
    st.integers(9, 600),
    st.integers(1, 12),
    st.sampled_from([0.0, 0.5, 0.95, 1.0]),
    st.sampled_from([1, 3, 1000]),
)
def test_margins_are_finite_nested_and_in_the_targets_unit(seed, n, n_folds, exact, n_values):
    rng = np.random.default_rng(seed)
    predicted = rng.integers(n_values, size=n).astype(float)
    errors = rng.exponential(1 + predicted) * (predicted >= exact * n_values)
    fold, new = rng.integers(n_folds, size=n), np.linspace(-n_values, 2 * n_values, 50)
    calibration = calibrated(predicted, errors, fold)
    narrow, wide = calibration.margins(new, 0.5), calibration.margins(new, 0.9)
    assert np.all((narrow >= 0) & (narrow <= wide) & np.isfinite(wide))
    rescaled = calibrated(1024 * predicted, 1024 * errors, fold).margins(1024 * new, 0.9)
    np.testing.assert_allclose(rescaled, 1024 * wide)


def test_the_shipped_model_covers_new_rows_at_its_level():
    shares = [coverage("Friedman 1", 300, seed, "models=[svr_rbf]")["all"] for seed in range(12)]
    assert 0.88 <= np.mean(shares) <= 0.93


def test_small_and_large_predictions_are_covered_alike():
    new, shares = funnel(4000, seed=99), []
    for seed in range(10):
        table = analyse(funnel(500, seed), "models=[ols]").training.shipped.predict_table(new)
        inside = new["y"].between(table["lower"], table["upper"])
        shares.append(inside.groupby(pd.qcut(new["x"], 4)).mean())
    assert pd.DataFrame(shares).mean().between(0.87, 0.93).all()


def test_the_report_and_the_stored_model_have_the_same_varying_intervals(tmp_path):
    frame = funnel(500, seed=0)
    run = analyse(frame, "models=[ols]")
    save_model(run.training.predictors["ols"], tmp_path / "ols.skops")
    table = load_model(tmp_path / "ols.skops").predict_table(frame)
    rows, curve = run.results.rows["ols"], run.results.curves["ols"]
    np.testing.assert_allclose(table[["lower", "upper"]], rows[["lower", "upper"]])
    along_curve = run.training.predictors["ols"].predict_table(curve)
    np.testing.assert_allclose(along_curve[["lower", "upper"]], curve[["lower", "upper"]])
    assert run["ols"].intervals.widest > 5 * run["ols"].intervals.narrowest
    assert "depending on the prediction" in run.summary.verdict.text


def test_even_noise_keeps_one_width():
    frame = funnel(500, seed=0)
    frame["y"] = frame["x"] + np.random.default_rng(1).normal(size=500)
    run = analyse(frame, "models=[ols]", "interval_level=0.995")
    assert not run["ols"].intervals.varies
    assert run.summary.verdict.text.count("About 99.5% of rows should be within") == 1


@pytest.mark.parametrize("n_groups", [12, 60])
@pytest.mark.parametrize("shared", [0.0, 0.9, 1.0])
def test_new_groups_are_covered_however_much_a_groups_rows_err_together(n_groups, shared):
    rng, shares = np.random.default_rng(0), []
    group = np.repeat(np.arange(n_groups), 600 // n_groups)
    for _ in range(200):
        predicted, common = rng.normal(size=(2, n_groups))[:, group]
        errors = np.abs(shared**0.5 * common + (1 - shared) ** 0.5 * rng.normal(size=600))
        calibration = calibrated(predicted, errors, group % 5, group)
        margins = calibration.margins(rng.normal(size=500), 0.9)
        shares.append(np.mean(np.abs(rng.normal(size=500)) <= margins))
    assert 0.88 <= np.mean(shares) <= 0.93


def test_many_rows_of_too_few_groups_give_no_intervals():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(6), 50)
    x = rng.normal(size=300)
    frame = pd.DataFrame({"g": group, "x": x, "y": x + 100 * group**2})
    run = analyse(frame, "models=[ols]", "data.group=g")
    assert run["ols"].intervals is None
    assert "Too few groups for 90%" in run.notices()


def test_a_single_validated_period_still_gives_intervals():
    frame = funnel(600, seed=0).assign(month=np.arange(600) // 200)[["month", "x", "y"]]
    assert analyse(frame, "models=[ols]", "data.time=month")["ols"].intervals.test_coverage > 0.8


@pytest.mark.parametrize(
    ("shifts", "said"),
    [
        ([20, 20], "held only 0% of the test rows: expect larger misses."),
        ([20, 0], r"In the test groups, 4\d% were"),
    ],
)
def test_two_test_groups_that_miss_are_never_passed_over(shifts, said):
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    frame = pd.DataFrame({"g": np.arange(500) // 50, "x": x, "y": x + noise})
    test = analyse(frame, "models=[ols]", "data.group=g").training.fits["ols"].split.test
    frame.loc[test, "y"] += np.repeat(shifts, 50)
    assert re.search(said, analyse(frame, "models=[ols]", "data.group=g").summary.verdict.text)


def test_intervals_stop_at_zero_only_for_a_target_that_never_went_below(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 5, 70)
    frame = pd.DataFrame({"x": x, "y": x + rng.exponential(2, 70)})
    new = pd.DataFrame({"x": [-1, 5, -50]})
    save_model(analyse(frame, "models=[ols]").training.shipped, tmp_path / "ols.skops")
    table = load_model(tmp_path / "ols.skops").predict_table(new)
    mirrored = 2 * table["prediction"] - table["upper"]
    assert mirrored[0] < 0 == table["lower"][0]
    np.testing.assert_allclose(table["lower"][1:], mirrored[1:])

    shifted = analyse(frame.assign(y=frame["y"] - 1), "models=[ols]").training.shipped
    np.testing.assert_allclose(shifted.predict_table(new)["lower"], mirrored - 1)


def test_a_negative_test_row_lifts_the_floor_of_the_shipped_model_alone():
    frame = funnel(50, seed=0).assign(t=np.arange(50))[["t", "x", "y"]]
    frame.loc[49, "y"] = -1
    training = analyse(frame, "models=[ols]", "data.time=t").training
    assert training.predictors["ols"].calibration.stops_at_zero
    assert not training.shipped.calibration.stops_at_zero


def test_too_few_rows_and_time_order_are_said():
    frame = pd.DataFrame(
        {"t": np.arange(90), "x": np.sin(np.arange(90)), "y": np.cos(np.arange(90))}
    )
    few = analyse(frame.head(8), "models=[ols]")
    assert few["ols"].intervals is None
    assert "Too few rows for 90%" in few.notices()
    assert "no promise" in analyse(frame, "models=[ols]", "data.time=t").notices()


@pytest.mark.parametrize("group_size", [1, 20])
def test_chance_alone_rarely_counts_as_falling_short(group_size):
    rng, alarms = np.random.default_rng(0), []
    units = np.arange(400) // group_size
    for _ in range(1000):
        known, new = np.abs(rng.normal(size=60)), np.abs(rng.normal(size=400))[units]
        covered = new <= Calibration.of_one_width(known).margins(new, 0.9)
        alarms.append(falls_short(covered, units, 0.9, len(known)))
    assert np.mean(alarms) < 0.02
    assert falls_short(np.arange(400) % 10 < 7, units, 0.9, 60)


def test_predictions_that_differ_by_chance_get_one_width():
    rng = np.random.default_rng(0)
    level, fold = np.arange(800) % 4, np.arange(800) // 160
    errors = np.abs(rng.normal(size=800)) * np.array([1, 1, 1, 8])[level]
    predicted = np.array([0, 10, 30, 30.2])[level] + rng.normal(0, 0.02, 5)[fold]
    small, *large = calibrated(predicted, errors, fold).margins(np.array([0, 29.9, 30.3]), 0.9)
    assert large[0] == pytest.approx(large[1], rel=0.05)
    assert large[0] > 3 * small


def test_widths_keep_growing_through_a_long_tail():
    rng = np.random.default_rng(0)
    predicted, new = rng.lognormal(size=(2, 4000))
    errors, new_errors = np.abs(rng.normal(0, 0.3, (2, 4000))) * [predicted, new]
    inside = new_errors <= calibrated(predicted, errors, np.arange(4000) % 5).margins(new, 0.9)
    assert inside[new > np.quantile(new, 0.98)].mean() > 0.8


def test_without_test_rows_the_widths_come_from_the_nested_errors():
    frame = funnel(19, seed=0)
    run = analyse(frame, "models=[polynomial]", "validation.shuffle=false")
    errors = np.sort(np.abs(frame["y"] - run.training.nested["polynomial"]))
    table = run.training.shipped.predict_table(frame)
    np.testing.assert_allclose(table["upper"] - table["prediction"], errors[17])
    assert run["polynomial"].intervals.width == pytest.approx(2 * errors[17])
    drawn = held_out(run.results.rows["polynomial"]).rows["residual"]
    assert np.sqrt(np.mean(drawn**2)) == pytest.approx(run["polynomial"].nested.rmse)


def test_a_blank_is_out_of_range_only_where_training_had_none():
    frame = funnel(60, seed=0)
    frame.insert(0, "gappy", np.where(np.arange(60) % 6, np.arange(60) % 7, np.nan))
    new = pd.DataFrame({"gappy": [np.nan, 3], "x": [10, np.nan]})
    table = analyse(frame, "models=[ols]").training.shipped.predict_table(new)
    assert table["out_of_range"].tolist() == [False, True]
