import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn import model_selection, svm
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, UndefinedMetricWarning
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_pinball_loss, mean_squared_error
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, TargetEncoder

import svrlab
from svrlab import GridSearchCV, SvrlabError

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 3))
y = 5 + np.sin(X[:, 0]) + 0.5 * X[:, 1] + 0.1 * rng.normal(size=120)
WEIGHT = rng.uniform(0.2, 3, size=120)
FRAME = pd.DataFrame(X, columns=list("abc"), index=np.arange(120)[::-1]).assign(
    kind=rng.choice(list("uvw"), 120)
)
GRAM = laplacian_kernel(X)
C = [0.1, 3]


def svr(**params):
    return svm.SVR(tol=1e-7, **params)


def scaled(regressor, **params):
    return TransformedTargetRegressor(regressor, **(params or {"transformer": StandardScaler()}))


def piped(regressor, first=None):
    return Pipeline([("first", first or StandardScaler()), ("svr", regressor)])


def encoded(encoder):
    return piped(svr(), make_column_transformer((encoder, ["kind"]), remainder="passthrough"))


def use(estimator, grid, X=X, y=y, fit=None, **options):
    return estimator, grid, X, y, fit or {}, {"cv": 3, **options}


def by_support(model, X, y):
    return model.score(X, y) - 1e-3 * len(model[-1].support_)


USES = {
    "bare": use(svr(), {"C": C, "gamma": ["scale", 0.1], "epsilon": [0.05, 0.2]}, n_jobs=2),
    "nu": use(svm.NuSVR(tol=1e-7), {"C": np.array(C), "nu": [0.2, 0.6]}),
    "ours": use(svrlab.SVR(tol=1e-7), {"C": C}),
    "kernels": use(svr(), [{"kernel": ["linear"], "C": C}, {"kernel": ["poly"], "degree": [2, 3]}]),
    "empty grid": use(svr(), {}),
    "lists": use(svr(), {"C": C}, X.tolist(), y.round().astype(int).tolist()),
    "float32": use(svr(), {"C": C}, X.astype(np.float32), y.astype(np.float32)),
    "sparse": use(svr(), {"C": C}, sparse.csr_matrix(X * (X > 0))),
    "frame": use(scaled(svr()), {"regressor__C": C}, FRAME[list("abc")], pd.Series(y)),
    "column target": use(scaled(svr()), {"regressor__C": C}, y=y[:, None]),
    "precomputed": use(svr(kernel="precomputed"), {"C": C}, GRAM, return_train_score=True),
    "precomputed in grid": use(svr(), {"C": C, "kernel": ["precomputed", "rbf"]}, GRAM),
    "precomputed left": use(svr(kernel="precomputed"), {"kernel": ["rbf"]}, GRAM),
    "callable kernel": use(svr(kernel=laplacian_kernel), {"C": C}),
    "columns": use(encoded(OneHotEncoder()), {"svr__C": C}, FRAME),
    "cross-fitted step": use(
        encoded(TargetEncoder(cv=KFold(3))), {"svr__C": C}, FRAME, return_train_score=True
    ),
    "step parameters": use(
        piped(svr(), SelectKBest(f_regression)), {"first__k": [1, 2], "svr__C": C}
    ),
    "swapped steps": use(
        piped(svr()),
        [
            {"first": [MinMaxScaler(), "passthrough", None], "svr__C": C},
            {"svr": [Ridge()], "svr__alpha": [1, 100]},
            {"svr": [svm.NuSVR(tol=1e-7)], "svr__nu": [0.3]},
        ],
    ),
    "target outside": use(scaled(piped(svr())), {"regressor__svr__C": C}, return_train_score=True),
    "deep nesting": use(
        piped(scaled(piped(scaled(svr()), MinMaxScaler()), func=np.log, inverse_func=np.exp)),
        {"svr__regressor__svr__regressor__C": C},
    ),
    "target transformers": use(
        scaled(svr()), {"transformer": [MinMaxScaler(), None], "regressor__C": C}
    ),
    "weights": use(svr(), {"C": C}, fit={"sample_weight": WEIGHT}, return_train_score=True),
    "step weights": use(
        scaled(piped(svr())),
        {"regressor__svr__C": C},
        fit={"svr__sample_weight": WEIGHT, "first__sample_weight": WEIGHT},
    ),
    "groups": use(svr(), {"C": C}, fit={"groups": np.arange(120) % 7}, cv=GroupKFold(3)),
    "time": use(svr(), {"C": C}, cv=TimeSeriesSplit(3), scoring="neg_mean_absolute_error"),
    "masks": use(svr(), {"C": C}, cv=[(np.arange(120) < 90, np.arange(120) >= 90)]),
    "constant fold": use(svr(), {"C": C}, y=np.where(np.arange(120) < 40, 5.0, y)),
    "several metrics": use(
        svr(),
        {"C": C},
        fit={"sample_weight": WEIGHT},
        scoring=["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"],
        refit="r2",
    ),
    "other metrics": use(
        svr(),
        {"C": C},
        scoring={"pinball": make_scorer(mean_pinball_loss, alpha=0.9), "max": "neg_max_error"},
        refit=False,
    ),
    "scorer reads the model": use(piped(svr()), {"svr__C": C}, scoring=by_support),
    "scorer returns a dict": use(
        scaled(svr()),
        {"regressor__C": [-1, *C]},
        scoring=lambda model, X, y: {"fit": model.score(X, y), "rows": len(X)},
        refit="fit",
    ),
    "refit function": use(svr(), {"C": C}, refit=lambda results: 0),
    "no refit": use(svr(), {"C": C}, refit=False),
    "failing cell": use(svr(), {"C": [1, -1, 3], "gamma": [0.1, -1]}, return_train_score=True),
    "error score": use(svr(), {"C": [1, -1]}, error_score=-7),
    "failing step": use(piped(svr(), SelectKBest(f_regression)), {"first__k": [-1, 2]}),
    "unseen category": use(
        encoded(OneHotEncoder()),
        {"svr__C": C},
        FRAME.assign(kind=["u", "v"] * 59 + ["u", "z"]),
        error_score=0,
    ),
    "another estimator": use(Ridge(), {"alpha": [1, 100]}),
}


def fit_both(estimator, grid, X, y, fit, options):
    searches, complaints = [], []
    for search in (GridSearchCV, model_selection.GridSearchCV):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            searches.append(search(estimator, grid, **options).fit(X, y, **fit))
        complaints.append({warning.category for warning in caught})
    assert complaints[0] == complaints[1]
    return searches


def assert_same_search(ours, theirs, X):
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        if key.startswith("param"):
            assert list(ours.cv_results_[key]) == list(expected)
        elif not key.endswith("_time"):
            np.testing.assert_allclose(ours.cv_results_[key], expected, atol=2e-4, err_msg=key)
            assert ours.cv_results_[key].dtype == expected.dtype
    fitted = {name for name in vars(theirs) if name.endswith("_")}
    assert {name for name in vars(ours) if name.endswith("_")} == fitted | {"unconverged_params_"}
    for name in fitted & {"best_index_", "best_params_", "n_splits_", "multimetric_"}:
        assert getattr(ours, name) == getattr(theirs, name)
    if theirs.refit:
        assert repr(ours.best_estimator_) == repr(theirs.best_estimator_)
        np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)


@pytest.mark.parametrize("name", USES)
def test_results_are_scikit_learns(name):
    assert_same_search(*fit_both(*USES[name]), USES[name][2])


@pytest.mark.parametrize("weighted_score", [True, False])
def test_metadata_is_routed_as_by_scikit_learn(weighted_score):
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = piped(
            svr().set_fit_request(sample_weight="trust").set_score_request(sample_weight=False),
            StandardScaler().set_fit_request(sample_weight=True),
        )
        scorer = make_scorer(mean_squared_error, greater_is_better=False)
        options = {"cv": GroupKFold(3), "n_jobs": 2}
        options["scoring"] = scorer.set_score_request(sample_weight=weighted_score)
        fit = {"trust": WEIGHT, "sample_weight": WEIGHT[::-1], "groups": np.arange(120) % 7}
        assert_same_search(*fit_both(estimator, {"svr__C": C}, X, y, fit, options), X)


def test_libsvm_is_never_run_yet_the_best_estimator_is_a_whole_one_of_its_class(monkeypatch):
    reference = svr(C=3).fit(FRAME[list("abc")], y)
    monkeypatch.setattr("sklearn.svm._base.BaseLibSVM._dense_fit", None)
    best = GridSearchCV(svr(), {"C": C}).fit(FRAME[list("abc")], y).best_estimator_
    assert type(best) is svm.SVR
    assert vars(best).keys() == vars(reference).keys()
    np.testing.assert_array_equal(best.support_, reference.support_)
    np.testing.assert_array_equal(best.n_support_, reference.n_support_)
    np.testing.assert_allclose(best.dual_coef_, reference.dual_coef_, atol=1e-2)


def test_a_best_estimator_without_support_vectors_predicts():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        search = GridSearchCV(svr(), {"epsilon": [100]}).fit(X, y)
    np.testing.assert_allclose(search.predict(X), svr(epsilon=100).fit(X, y).predict(X))


def test_each_fold_is_preprocessed_once_for_each_setting():
    fits = []

    class Counted(StandardScaler):
        def fit(self, X, y=None):
            fits.append(self.with_std)
            return super().fit(X)

    grid = {"first__with_std": [True, False], "svr__C": C, "svr__gamma": [0.1, 1]}
    GridSearchCV(piped(svr(), Counted()), grid, cv=3, n_jobs=2, refit=False).fit(X, y)
    assert sorted(fits) == [False] * 3 + [True] * 3


def test_a_subclass_keeps_its_own_fit():
    class Shifted(svm.SVR):
        def fit(self, X, y):
            return super().fit(X, y + 10)

    assert GridSearchCV(Shifted(), {"C": C}).fit(X, y).best_score_ < -10


def test_a_step_that_overwrites_its_input_spoils_no_later_cell():
    estimator = piped(svr(), StandardScaler(copy=False))
    searched = use(estimator, {"svr__C": C}, 3 * X + 1, scoring=by_support, refit=False)
    assert_same_search(*fit_both(*searched), X)


def test_scores_are_identical_for_any_n_jobs():
    grid = {"svr__C": [0.1, 1, 100], "svr__gamma": [0.1, 1, 3]}
    one, many = (GridSearchCV(piped(svm.SVR()), grid, n_jobs=n).fit(X, y) for n in (None, 4))
    assert (
        one.cv_results_["mean_test_score"].tolist() == many.cv_results_["mean_test_score"].tolist()
    )


def test_it_clones_pickles_nests_and_leaves_its_estimator_unfitted():
    estimator = make_pipeline(StandardScaler(), svr())
    search = GridSearchCV(estimator, {"svr__C": C}, cv=3)
    reference = model_selection.GridSearchCV(**search.get_params(deep=False))
    ours, theirs = (model_selection.cross_val_score(s, X, y, cv=2) for s in (search, reference))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    restored = pickle.loads(pickle.dumps(clone(search).fit(X, y)))
    assert restored.score(X, y) == search.fit(X, y).score(X, y)
    assert not hasattr(estimator[0], "mean_")


def test_a_cell_that_did_not_converge_is_named_and_cannot_win():
    # The poor cell converges at once, since nearly all rows lie inside its tube.
    grid = [{"max_iter": [20], "C": [3]}, {"epsilon": [2]}]
    with pytest.warns(ConvergenceWarning, match="1 of 2 candidates .*'max_iter': 20"):
        search = GridSearchCV(svr(), grid, cv=3).fit(X, y)
    assert search.cv_results_["mean_test_score"].argmax() == 0
    assert search.best_params_ == {"epsilon": 2}
    assert search.unconverged_params_ == [{"max_iter": 20, "C": 3}]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_grid_on_which_libsvm_hangs_ends():
    x = np.arange(1.0, 31)[:, None]
    estimator = svm.SVR(kernel="poly", gamma=1, coef0=1, C=100)
    search = GridSearchCV(estimator, {"degree": [1, 5]}, cv=3).fit(x, np.sin(x[:, 0] / 3))
    assert search.best_params_ not in search.unconverged_params_


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cv", [5, LeaveOneOut()])
def test_the_first_cell_does_not_win_by_default_when_r2_is_undefined(cv):
    x = np.arange(1.0, 9)
    with pytest.warns(UndefinedMetricWarning, match="ranked by mean squared error"):
        search = GridSearchCV(svr(kernel="linear"), {"C": [1e-3, 10]}, cv=cv).fit(x[:, None], x)
    assert search.best_params_ == {"C": 10}


@pytest.mark.parametrize(("key", "nearest"), [("svr__gama", "svr__gamma"), ("C", "svr__C")])
def test_a_misspelt_key_is_refused_with_the_nearest(key, nearest):
    with pytest.raises(SvrlabError, match=f"Invalid parameter '{key}'.*Did you mean '{nearest}'"):
        GridSearchCV(piped(svr()), {key: [1]}).fit(X, y)


def test_failures_warn_or_raise_as_asked():
    with pytest.warns(FitFailedWarning, match="5 fits failed out of a total of 10"):
        GridSearchCV(svr(), {"C": [1, -1]}, error_score=0).fit(X, y)
    with pytest.raises(ValueError, match="'C' parameter"):
        GridSearchCV(svr(), {"C": [1, -1]}, error_score="raise").fit(X, y)
    with pytest.raises(ValueError, match="All the 5 fits failed"):
        GridSearchCV(svr(), {"C": [-1]}).fit(X, y)


def test_verbose_reports_every_fit(capsys):
    GridSearchCV(svr(), {"C": C}, cv=3, verbose=2).fit(X, y)
    printed = capsys.readouterr().out
    assert "Fitting 3 folds for each of 2 candidates, totalling 6 fits" in printed
    assert printed.count("END C=") == 6
