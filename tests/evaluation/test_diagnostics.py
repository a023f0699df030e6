import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse


@pytest.mark.parametrize(("groups", "too_few"), [(25, True), (30, False)])
def test_a_run_says_when_its_test_groups_are_too_few_to_show_any_difference(groups, too_few):
    x, noise = np.random.default_rng(0).normal(size=(2, 4 * groups))
    frame = pd.DataFrame({"site": np.repeat(np.arange(groups), 4), "x": x, "y": x + noise / 100})
    summary = analyse(frame, "models=[ols,mean]", "data.group=site").results.summary
    assert any("is only 5 groups" in notice.text for notice in summary.notices) == too_few
    assert summary.verdict.comparisons[0].different != too_few


@pytest.mark.parametrize("first", [1, 2001])
def test_a_feature_that_counts_the_rows_is_named(first):
    x = np.random.default_rng(0).normal(size=120)
    frame = pd.DataFrame({"instant": first + np.arange(120), "x": x, "y": x**2})
    assert "'instant' counts the rows" in analyse(frame, "models=[ols]").notices()


def test_rows_that_groups_and_time_leave_unused_are_counted():
    t = np.arange(100)
    frame = pd.DataFrame({"t": t, "site": t % 50, "x": np.sin(t), "y": np.sin(t) + t % 3})
    both = analyse(frame, "models=[ols]", "data.time=t", "data.group=site")
    assert "20 of 100 rows neither train nor test" in both.notices()
    assert "neither" not in analyse(frame, "models=[ols]", "data.group=site").notices()


def test_a_large_gap_that_few_rows_cannot_prove_is_named():
    frame = pd.DataFrame({"x": np.arange(40.0), "y": np.arange(40) + np.sin(np.arange(40))})
    few = analyse(frame, "models=[ols,mean]", "validation.test_size=0.1")
    assert "The RMSE of mean is over 2 times that of ols" in few.notices()
    assert "RMSE of mean" not in analyse(frame, "models=[ols,mean]").notices()
