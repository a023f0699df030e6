import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse
from svrlab.reporting import tables, wording


def line(n=200, seed=0, **columns):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 25, n)
    return pd.DataFrame({**columns, "x": x, "y": 2 * x + rng.normal(size=n)})


def test_intervals_that_fail_on_the_test_rows_are_not_promised():
    frame = line(t=np.arange(200))
    frame.loc[160:, "y"] += 100
    run = analyse(frame, "models=[ols]", "data.time=t")
    assert run.summary.verdict.text.endswith("held only 0% of the test rows: expect larger misses.")
    assert "intervals held only 0%" in run.notices()
    assert "R² compares with the second" in run.notices()


def test_in_time_order_the_verdict_reports_coverage_and_promises_none():
    run = analyse(line(t=np.arange(200)), "models=[ols]", "data.time=t")
    held = run["ols"].intervals.test_coverage
    assert f"Of the test rows, {held:.0%} were within" in run.summary.verdict.text
    assert "should be" not in run.summary.verdict.text
    assert "held only" not in run.notices()


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_table_tells_a_straight_line_from_the_mean(seed):
    summary = analyse(line(25, seed), "models=[ols,ridge,polynomial,huber,mean]").summary
    assert "nested" in summary.verdict.basis
    assert "clearly better than mean" in summary.verdict.text


def test_a_choice_by_simplicity_is_not_called_the_best_score():
    run = analyse(line(), "models=[polynomial,ols]", "validation.one_standard_error=true")
    assert "simplest model within one standard error" in run.summary.verdict.text
    assert "won" not in run.summary.verdict.text


def test_weighted_scores_are_called_weighted():
    summary = analyse(line(w=np.arange(200) % 7 + 1), "models=[ols]", "data.weight=w").summary
    assert "on average, weighted by 'w'." in summary.verdict.text
    assert "weighted by w" in wording.scope(summary)


def test_nested_scores_are_shown_beside_the_test_scores():
    run = analyse(line(), "models=[ols,mean]", "validation.nested=true")
    shown = {column.heading: column.cells for column in tables.leaderboard(run.summary).columns}
    assert shown["Nested RMSE"][0] == wording.number(run["ols"].nested.rmse)


def test_on_few_rows_a_grid_that_won_its_own_folds_by_luck_is_not_shipped():
    upsets = 0
    for seed in range(6):
        summary = analyse(line(12, seed), "models=[polynomial,ols]").summary
        models = summary.models
        assert list(models) == sorted(models, key=lambda name: models[name].nested.rmse)
        upsets += summary.best != min(models, key=lambda name: models[name].cv.rmse)
    assert upsets


def test_a_winner_that_the_test_rows_reject_is_not_defended():
    frame = line(t=np.arange(200))
    frame.loc[160:, ["x", "y"]] = np.column_stack([np.linspace(26, 60, 40), np.full(40, 25)])
    run = analyse(frame, "models=[ols,svr_rbf]", "data.time=t", "model.svr_rbf.grid.gamma=100")
    assert "svr_rbf clearly beat it." in run.summary.verdict.text
    assert "SVR does not win" not in run.summary.verdict.text
    assert "run with models=[svr_rbf]" in run.notices()


def test_the_verdict_says_when_its_model_is_no_better_than_the_mean():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 11))).add_prefix("c")
    assert "no better than predicting" in analyse(frame, "models=[ols]").summary.verdict.text
    assert "no better" not in analyse(line(), "models=[ols]").summary.verdict.text


def test_an_average_miss_above_the_margin_is_explained():
    frame = line(500)
    frame.loc[::20, "y"] += 1000
    verdict = analyse(frame, "models=[huber]").summary.verdict.text
    assert verdict.endswith("The others miss by far more, which raises the average.")


def test_an_exact_law_must_hold_on_the_test_rows_and_then_covers_them_all():
    frame = line(t=np.arange(200)).assign(y=lambda rows: 0.3 * rows["x"] + 0.1)
    exact = analyse(frame, "models=[ols]", "data.time=t")
    assert "exactly" in exact.summary.verdict.text
    assert exact["ols"].intervals.test_coverage == 1
    assert not exact["ols"].intervals.varies
    frame.loc[199, "y"] += 1
    assert "exactly" not in analyse(frame, "models=[ols]", "data.time=t").summary.verdict.text
