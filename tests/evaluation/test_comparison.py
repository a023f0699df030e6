import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.analysis import analyse
from benchmarks.verdicts import simulate
from svrlab.evaluation.comparison import compare_nested, compare_on_test, holm
from svrlab.search.selection import Judge


def judge(actual, folds=1):
    return Judge(actual, None, [len(actual) // folds] * folds, "rmse", None, pooled=True)


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03], 3) == pytest.approx([0.06, 0.03, 0.06])
    assert holm([0.01, 0.4], 3) == pytest.approx([0.03, 0.8])


def test_the_nested_test_is_a_paired_t_test_of_log_losses_with_inflated_variance():
    rng = np.random.default_rng(0)
    predictions = {"a": rng.normal(size=100), "b": rng.normal(0, 1.3, 100)}
    (comparison,) = compare_nested(predictions, "a", judge(np.zeros(100), 5), 0.25).comparisons
    losses = [np.log((p**2).reshape(5, -1).mean(axis=1)) for p in predictions.values()]
    t = stats.ttest_rel(*losses).statistic * np.sqrt((1 / 5) / (1 / 5 + 0.25))
    assert comparison.p_value == pytest.approx(2 * stats.t.sf(abs(t), 4))


def test_a_model_that_is_better_in_most_folds_but_worse_overall_is_not_called_better():
    steady = np.r_[np.ones(29), 10]
    erratic = np.r_[np.full(29, 0.01), 12]
    evidence = compare_nested({"a": steady, "b": erratic}, "a", judge(np.zeros(30), 30), 0.03)
    assert not evidence.comparisons[0].different


def test_repeating_rows_within_groups_adds_no_evidence():
    rng = np.random.default_rng(0)
    a, b = np.repeat(rng.normal(size=(2, 10)), 50, axis=1)
    arguments = {"a": a, "b": b}, "a", judge(np.zeros(500))
    assert compare_on_test(*arguments, np.arange(500), 0).comparisons[0].different
    assert not compare_on_test(*arguments, np.arange(500) // 50, 0).comparisons[0].different


def test_the_interval_of_a_score_holds_with_four_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(4), 5)
    errors = (rng.normal(size=(300, 4))[:, groups] + rng.normal(size=(300, 20))) / 2**0.5
    found = [compare_on_test({"a": e}, "a", judge(np.zeros(20)), groups, 0) for e in errors]
    assert 0.88 < np.mean([f.estimates["a"].low < 1 < f.estimates["a"].high for f in found]) < 0.99


def test_a_larger_grid_wins_the_tuning_folds_but_is_rarely_called_better():
    outcomes = simulate("test rows", 80)
    assert outcomes["large"].mean() > 0.8
    assert stats.binomtest(int(outcomes["different"].sum()), 80, 0.05, "greater").pvalue > 0.05


def test_the_verdict_tells_a_clear_difference_from_none():
    x = np.random.default_rng(0).normal(size=(2, 300))
    frame = pd.DataFrame({"x": x[0], "y": x[0] + 0.3 * x[1]})
    summary = analyse(frame, "models=[ols,ridge,mean]").summary
    assert "no clear difference between it and " in summary.verdict.text
    assert "clearly better than mean." in summary.verdict.text
    best = summary.models[summary.best]
    assert best.estimate.low < best.test.rmse < best.estimate.high
