import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse
from svrlab.reporting.figures.search import search as search_figure
from svrlab.search import tuning
from svrlab.training.fitting import judge_for

RBF = "models=[svr_rbf]"


def wave(n=150, frequency=1.0, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, n)
    return pd.DataFrame({"x": x, "y": np.sin(frequency * x) + rng.normal(0, noise, n)})


def test_an_automatic_axis_extends_past_its_first_grid():
    run = analyse(wave(noise=0), RBF)
    assert run.results.searches["svr_rbf"]["epsilon"].iloc[0] == 0.1
    assert run["svr_rbf"].params["epsilon"] < 0.01
    assert run["svr_rbf"].test.r2 > 0.9999


def test_fine_detail_is_not_mistaken_for_noise():
    assert analyse(wave(300, frequency=8), RBF)["svr_rbf"].test.r2 > 0.95


def test_a_given_axis_is_searched_exactly_with_a_notice_at_its_edge():
    run = analyse(wave(), RBF, "model.svr_rbf.grid.C=[0.001,0.01]")
    cells = run.results.searches["svr_rbf"]
    assert set(cells["C"]) == {0.001, 0.01}
    assert cells["gamma"].nunique() > 3
    assert "The best C, 0.01, is the largest" in run.notices("svr_rbf")


def test_a_target_transform_is_searched_and_scored_in_the_original_units():
    frame = wave()
    frame["y"] = 1000 * np.exp(frame["x"] + 0.01 * frame["y"])
    run = analyse(frame, "models=[ols]", "model.ols.grid.target_transform=[none,log,power]")
    rows = run.results.rows["ols"].query("part == 'test'")
    assert run["ols"].params["target_transform"] == "log"
    assert run["ols"].test.rmse == pytest.approx(np.sqrt(np.mean(rows["residual"] ** 2)))
    assert run["ols"].equation.startswith("log(y) = 6.9")


def long_tailed(n=300):
    """One extreme row makes standard scaling squeeze the feature that matters."""
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, n))
    y = 5 + np.sin(2 * a) + 0.3 * b + rng.normal(0, 0.05, n)
    a[::50] = 3000
    return pd.DataFrame({"a": a, "b": b, "y": y})


def test_long_tails_are_compressed_where_that_validates_better():
    default = analyse(long_tailed(), RBF)["svr_rbf"]
    standard = analyse(long_tailed(), RBF, "preprocess.feature_scaling=standard")["svr_rbf"]
    assert default.params["feature_scaling"] == "compressed"
    assert default.test.rmse < standard.test.rmse / 2
    assert "feature_scaling" not in analyse(wave(), RBF)["svr_rbf"].params


@pytest.mark.parametrize(
    "fixed",
    [
        "preprocess.feature_scaling=standard",
        "model.svr_rbf.params.feature_scaling=standard",
        "model.svr_rbf.grid.feature_scaling=[standard]",
        "model.svr_rbf.grid.gamma=[0.1,1]",
        "model.svr_rbf.params.gamma=1",
    ],
)
def test_a_given_scaling_or_gamma_is_never_compressed(fixed):
    run = analyse(long_tailed(), RBF, fixed)
    assert "feature_scaling" not in run["svr_rbf"].searched
    assert not len(run.training.shipped.model.encoder_.compressed_)


def test_a_line_through_compressed_features_has_no_equation():
    run = analyse(long_tailed(), "models=[ols]", "preprocess.feature_scaling=compressed")
    assert run["ols"].equation is None


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("feature_scaling", ["standard", "robust", "none"]),
        ("target_transform", ["none", "log"]),
        ("kernel", ["linear", "rbf"]),
    ],
)
@pytest.mark.parametrize("first_subsample", [3000, 60])
def test_a_list_of_forms_finds_the_best_of_their_separate_searches(
    key, values, first_subsample, monkeypatch
):
    monkeypatch.setattr(tuning, "_FIRST_SUBSAMPLE", first_subsample)

    def search(*listed):
        axis = f"model.svr_rbf.grid.{key}=[{','.join(listed)}]"
        return analyse(long_tailed(), RBF, axis)["svr_rbf"]

    together, best = search(*values), min(map(search, values), key=lambda model: model.cv.rmse)
    assert together.params == best.params
    assert together.cv.rmse == pytest.approx(best.cv.rmse)


@pytest.mark.parametrize("budget", ["null", "1e-9"])
def test_a_form_that_cannot_be_fitted_loses_no_other(budget):
    axis = "model.svr_rbf.grid.target_transform=[log,none]"
    run = analyse(wave(), RBF, axis, f"time_budget={budget}")
    assert run["svr_rbf"].params["target_transform"] == "none"
    assert "no negative values): target_transform=log." in run.notices("svr_rbf")


def test_a_linear_kernel_is_not_given_a_gamma():
    frame = wave(frequency=0.01, noise=0.01)
    overrides = ["model.svr_rbf.grid.kernel=[rbf,linear]", "validation.one_standard_error=true"]
    run = analyse(frame, RBF, *overrides)
    has_gamma = run.results.searches["svr_rbf"].groupby("kernel")["gamma"].count() > 0
    assert has_gamma.to_dict() == {"linear": False, "rbf": True}
    assert search_figure(run.results, run["svr_rbf"]) is not None


def test_a_failing_cell_or_model_loses_nothing_else():
    run = analyse(
        wave(),
        "models=[ols,ridge,kernel_ridge]",
        "model.ols.grid.target_transform=[log,none]",
        "model.ridge.params.target_transform=log",
        "model.kernel_ridge.max_rows=50",
    )
    assert run["ols"].params["target_transform"] == "none"
    assert "negative" in run.notices("ols")
    assert "negative" in run.summary.skipped["ridge"]
    assert "max_rows" in run.summary.skipped["kernel_ridge"]


def test_a_cell_that_did_not_converge_is_named_and_cannot_win():
    grid = "model.svr_rbf.grid={C:[10],gamma:[1],epsilon:[0.1,5]}"
    run = analyse(wave(), RBF, grid, "model.svr_rbf.params.max_iter=20")
    assert run["svr_rbf"].params["epsilon"] == 5
    assert "(not converged): C=10, gamma=1, epsilon=0.1" in run.notices("svr_rbf")


def test_the_one_standard_error_rule_picks_a_sparser_model():
    frame = wave(noise=0.4)
    plain, sparse = analyse(frame, RBF), analyse(frame, RBF, "validation.one_standard_error=true")
    assert sparse["svr_rbf"].tube.n_support < plain["svr_rbf"].tube.n_support
    assert plain["svr_rbf"].cv.rmse < sparse["svr_rbf"].cv.rmse < 1.15 * plain["svr_rbf"].cv.rmse


def test_repeating_the_folds_does_not_shrink_the_standard_error():
    def standard_error(repeats):
        run = analyse(wave(), "models=[ols]", f"validation.repeats={repeats}")
        fit = run.training.fits["ols"]
        judge = judge_for(fit.recipe, run.dataset, fit.split.folds)
        return judge.standard_error(fit.search.held_out)

    assert standard_error(50) == pytest.approx(standard_error(5), rel=0.25)


def test_a_large_table_is_narrowed_on_subsamples_and_the_run_says_so(monkeypatch):
    monkeypatch.setattr(tuning, "_FIRST_SUBSAMPLE", 100)
    frame = wave(600)
    narrowed, full = analyse(frame, RBF), analyse(frame, RBF, "narrow=false")
    cells = narrowed.results.searches["svr_rbf"]
    assert cells.query("chosen")["n_rows"].item() == 384
    assert (cells["n_rows"] == 384).sum() < full["svr_rbf"].n_cells
    assert "subsamples of 100 rows" in narrowed.notices("svr_rbf")
    assert narrowed["svr_rbf"].cv.rmse == pytest.approx(full["svr_rbf"].cv.rmse, rel=0.01)


def test_a_spent_time_budget_returns_the_best_so_far_marked_partial():
    run = analyse(wave(), "models=[svr_rbf,mean]", "time_budget=1e-9")
    assert run["svr_rbf"].labels == ["partial"]
    assert run.training.shipped.labels == ("partial",)
    assert "(partial)" in run.summary.verdict.text


def test_beyond_its_limit_the_svr_is_approximate_and_labelled():
    run = analyse(wave(), RBF, "model.svr_rbf.approximate_above=100")
    assert (run["svr_rbf"].estimator, run["svr_rbf"].labels) == ("ApproximateSVR", ["approximate"])
    assert run["svr_rbf"].test.r2 > 0.95
