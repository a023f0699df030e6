import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse, configure
from svrlab import SvrlabError
from svrlab.config.library import Library


def plane(n=60):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, n))
    return pd.DataFrame({"a": a, "b": b, "y": 5000 * (a - b + rng.normal(0, 0.1, n))})


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.svr_rbf.grid.gama=[1]"], "grid.gama: unknown key. Did you mean 'gamma'"),
        (["model.svr_rbf.grid.C=[1,-1]"], "model.svr_rbf.grid.C: .*-1"),
        (["model.svr_rbf.grid.target_transform=[sqrt]"], "'none', 'log' or 'power'"),
        (["model.svr_rbf.grid.tol=auto"], "no automatic values"),
        (["model.ols.estimator=os.system"], "unknown estimator"),
        (["model.ols.estimator=RegressorMixin"], "unknown estimator"),
        (["validation.gap=5"], "needs data.time"),
        (["data.tolerance=1", "preprocess.target_transform=log"], "rules out"),
        (
            [
                "model.svr_rbf.grid.C={linspace:[1,2,200]}",
                "model.svr_rbf.grid.gamma={linspace:[1,2,200]}",
            ],
            "the limit is 20,000",
        ),
    ],
)
def test_a_bad_model_is_refused_before_any_data_is_read(overrides, message):
    with pytest.raises(SvrlabError, match=message):
        configure("data.path=absent.csv", "data.target=y", *overrides)


def test_every_model_in_the_catalogue_learns_a_plane():
    names = sorted(Library().files("model"))
    summary = analyse(plane(), f"models=[{','.join(names)}]").summary
    assert len(names) == 15
    assert {name for name, model in summary.models.items() if model.test.r2 > 0.9} == set(names) - {
        "mean"
    }


def test_linear_svr_gives_the_same_scores_on_threads():
    alone, threaded = (
        analyse(plane(1500), "models=[linear_svr]", f"n_jobs={n_jobs}") for n_jobs in (1, 4)
    )
    pd.testing.assert_frame_equal(
        alone.results.searches["linear_svr"],
        threaded.results.searches["linear_svr"],
        check_exact=True,
    )


def test_any_scikit_learn_regressor_can_be_named():
    knn = "model.knn={estimator:KNeighborsRegressor,grid:{n_neighbors:[2,30]}}"
    assert analyse(plane(), "models=[knn]", knn)["knn"].params == {"n_neighbors": 2}


def test_a_regressor_whose_fit_path_is_a_parameter_is_fitted_the_ordinary_way():
    assert analyse(plane(), "models=[lars]", "model.lars={estimator:Lars}")["lars"].test.r2 > 0.9


@pytest.mark.parametrize(
    ("kernel", "estimator"),
    [
        ("grid.kernel=[rbf]", "ApproximateSVR"),
        ("grid.kernel=[rbf,linear]", "SVR"),
        ("params.kernel=linear", "SVR"),
    ],
)
def test_only_the_rbf_kernel_is_approximated(kernel, estimator):
    changes = ["grid={C:[1],gamma:[0.1],epsilon:[0.1]}", "approximate_above=10", kernel]
    run = analyse(plane(), "models=[svr_rbf]", *(f"model.svr_rbf.{change}" for change in changes))
    assert run["svr_rbf"].estimator == estimator


def test_a_grid_of_one_value_is_searched_like_a_fixed_parameter():
    x = np.linspace(0, 1e4, 60)
    frame = pd.DataFrame({"x": x, "y": np.sin(x / 800)})
    in_grid, in_params = (
        analyse(frame, "models=[svr_rbf]", f"model.svr_rbf.{key}.feature_scaling=none")["svr_rbf"]
        for key in ("grid", "params")
    )
    assert in_grid.params == in_params.params
    assert in_grid.test.r2 > 0.99


def test_a_tolerance_sets_the_tube_in_the_targets_units():
    run = analyse(plane(), "models=[svr_rbf,linear_svr]", "data.tolerance=700")
    for model in run.summary.models.values():
        assert model.tube.half_width == pytest.approx(700)
        assert "epsilon" not in model.searched


def test_share_within_tolerance_does_not_reward_the_widest_tube():
    run = analyse(
        plane(),
        "models=[svr_linear]",
        "data.tolerance=700",
        "validation.metric=within_tolerance",
        "model.svr_linear.grid.epsilon=[3,0.1]",
    )
    rows = run.results.rows["svr_linear"].query("part == 'test'")
    assert run["svr_linear"].params["epsilon"] == 0.1
    within = (rows["residual"].abs() <= 700).mean()
    assert run["svr_linear"].test.within_tolerance == pytest.approx(within)


def test_the_reference_solver_is_libsvm_and_agrees():
    grid = [
        f"model.{m}.grid={{C:[10],gamma:[0.1],{k}:[0.2]}}"
        for m, k in [("svr_rbf", "epsilon"), ("nu_svr", "nu")]
    ]
    ours = analyse(plane(), "models=[svr_rbf,nu_svr]", *grid)
    reference = analyse(plane(), "models=[svr_rbf,nu_svr]", *grid, "solver=libsvm")
    for name, fit in reference.training.fits.items():
        assert type(fit.model.regressor_).__module__.startswith("sklearn.")
        assert reference[name].cv.r2 == pytest.approx(ours[name].cv.r2, abs=2e-3)
        assert reference[name].tube.half_width == pytest.approx(
            ours[name].tube.half_width, rel=0.02
        )


def test_a_regressor_of_counts_gets_its_target_unscaled():
    x = np.linspace(0, 3, 200)
    frame = pd.DataFrame({"x": x, "y": np.random.default_rng(0).poisson(20 * np.exp(x))})
    run = analyse(frame, "models=[counts,ols]", "model.counts.estimator=PoissonRegressor")
    assert run.summary.best == "counts"
