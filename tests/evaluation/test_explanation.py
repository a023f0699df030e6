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
