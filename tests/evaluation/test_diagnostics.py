import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse
from svrlab.errors import SvrlabError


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


@pytest.fixture
def drifting():
    t = np.arange(200)
    x = np.sin(t) + t / 40
    return pd.DataFrame({"t": t, "x": x, "y": x + t / 25})


def test_a_model_that_beats_the_training_mean_is_not_said_to_lose_to_it(drifting):
    run = analyse(drifting, "models=[ols,mean]", "data.time=t")
    assert run["ols"].test.r2 < 0
    assert run["ols"].test.rmse < run["mean"].test.rmse / 2
    assert "no better" not in run.notices("ols")
    before, after = drifting["y"][:160].mean(), drifting["y"][160:].mean()
    assert f"'y' averages {before:.3g} in the training rows and {after:.3g} in" in run.notices()
    assert "outside the training range of 'x'" in run.notices()
    shuffled = analyse(drifting, "models=[ols]").notices()
    assert "averages" not in shuffled
    assert "outside" not in shuffled


@pytest.mark.parametrize(
    "overrides", [[], ["validation=nested"], ["validation.test_size=0", "validation.nested=false"]]
)
def test_a_model_of_noise_is_said_to_be_no_better_than_the_mean(overrides):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 11))).add_prefix("c")
    assert "no better than predicting" in analyse(frame, "models=[ols]", *overrides).notices("ols")


@pytest.mark.parametrize(("test_rows", "n_early"), [(slice(160, 200), 0), (slice(0, 40), 40)])
def test_a_test_file_keeps_its_gap_and_is_checked_for_time_order(
    drifting, tmp_path, test_rows, n_early
):
    drifting[test_rows].to_csv(tmp_path / "test.csv", index=False)
    run = analyse(
        drifting.drop(drifting.index[test_rows]),
        *("models=[ols]", "data.time=t", "validation.gap=7"),
        f"data.test_path={tmp_path / 'test.csv'}",
    )
    assert (run.summary.n_train, run.summary.n_test) == (153, 40)
    assert ("40 of 40 rows are not later" in run.notices()) == bool(n_early)


@pytest.mark.parametrize("preset", ["repeated", "leave_one_out"])
def test_time_order_refuses_a_scheme_that_it_cannot_follow(drifting, preset):
    with pytest.raises(SvrlabError, match="no repeats and no leave-one-out"):
        analyse(drifting, "data.time=t", f"validation={preset}")
