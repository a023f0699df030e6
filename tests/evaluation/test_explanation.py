import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse


@pytest.fixture(scope="module")
def results():
    rng = np.random.default_rng(0)
    a, idle, noise = rng.normal(size=(3, 200))
    kind = rng.choice(["p", "q", "r"], 200)
    frame = pd.DataFrame(
        {"a": a, "idle": idle, "kind": kind, "y": 3 * a + 2 * (kind == "q") + noise / 10}
    )
    return analyse(frame, "models=[ols]", "learning_curve=true").results


def test_importance_ranks_the_original_columns(results):
    assert results.importance["column"].tolist() == ["a", "kind", "idle"]
    assert abs(results.importance["importance"].iloc[-1]) < 0.01


def test_partial_dependence_recovers_the_effects(results):
    slope = np.polyfit(*results.dependence["a"].to_numpy().T, 1)[0]
    levels = results.dependence["kind"].set_index("value")["prediction"]
    assert (slope, levels["q"] - levels["p"]) == pytest.approx((3, 2), abs=0.05)


def test_without_test_rows_a_column_of_noise_is_still_unimportant():
    a, idle, noise = np.random.default_rng(0).normal(size=(3, 120))
    frame = pd.DataFrame({"a": a, "idle": idle, "y": a + noise})
    memorising = "model.svr_rbf.grid={C:100,gamma:5,epsilon:0.01}"
    run = analyse(frame, "models=[svr_rbf]", memorising, "validation.test_size=0")
    assert run["svr_rbf"].train.rmse < run["svr_rbf"].cv.rmse / 2
    assert run.results.importance.set_index("column")["importance"]["idle"] < 0.2


def test_a_blank_level_has_its_own_dependence():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=90), "shop": ["a", "b", None] * 30})
    frame["y"] = frame["x"] + 20 * frame["shop"].isna()
    line = analyse(frame, "models=[ols]").results.dependence["shop"].set_index("value")
    assert line["prediction"]["(blank)"] - line["prediction"]["a"] == pytest.approx(20)


@pytest.mark.parametrize(
    ("step", "overrides", "name", "effect"),
    [
        ("5D", ["data.time=when"], "when (month)", lambda month: np.sin(np.pi * (month - 1) / 6)),
        ("5h", ["data.time=when"], "when (hour)", lambda hour: np.sin(np.pi * hour / 12)),
        ("5h", [], "when (hour)", lambda hour: np.sin(np.pi * hour / 12)),
    ],
)
def test_a_dates_dependence_shows_the_cycle_that_matters(step, overrides, name, effect):
    when = pd.date_range("2022-01-01", periods=300, freq=step)
    place = when.hour if step == "5h" else 1 + (when.day_of_year - 1) / 365.25 * 12
    frame = pd.DataFrame({"when": when, "x": np.arange(300) % 7, "y": effect(place.to_numpy())})
    line = analyse(frame, "models=[ols]", *overrides).results.dependence[name]
    assert len(line) >= 24
    assert list(line["prediction"]) == pytest.approx(list(effect(line["value"])), abs=0.05)


def test_the_learning_curve_ends_at_the_cross_validated_error(results):
    first, last = results.learning_curve.iloc[0], results.learning_curve.iloc[-1]
    assert last["cv_rmse"] == pytest.approx(results.summary.models["ols"].cv.rmse)
    assert first["train_rmse"] < last["cv_rmse"] < first["cv_rmse"]


def test_a_dates_dependence_shows_its_seasons():
    days = pd.date_range("2022-01-01", "2023-12-31", freq="7D")
    season = np.sin(2 * np.pi * days.day_of_year / 365.25)
    results = analyse(pd.DataFrame({"day": days, "y": season}), "models=[ols]").results
    line = results.dependence["day"]
    expected = np.sin(2 * np.pi * line["value"].dt.day_of_year / 365.25)
    assert list(line["prediction"]) == pytest.approx(list(expected), abs=0.05)


def test_monthly_rows_end_their_dependence_in_december():
    when = pd.date_range("2018-01-01", periods=72, freq="MS")
    frame = pd.DataFrame({"when": when, "x": np.arange(72) % 7, "y": when.month})
    line = analyse(frame, "models=[ols]", "data.time=when").results.dependence["when (month)"]
    assert line["value"].round().unique().tolist() == list(range(1, 13))
