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
