import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

from svrlab import SVR, NuSVR
from svrlab.models.path import PathEstimator
from svrlab.solver.resources import Resources

x = np.arange(1.0, 31.0)[:, None]
s = np.sin(x[:, 0] / 3)
ROOMY = Resources(2**28)


def table(rows=120, features=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=rows)


def path(estimator, X, y, cells, predict_on=(), resources=ROOMY):
    return estimator.fit_path(
        X, y, cells, sample_weight=None, predict_on=predict_on, resources=resources
    )


def as_in_scikit_learn(_):
    reason = "gamma='scale' ignores weights, and tol is looser than the check"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore:The model has no support vectors")
@parametrize_with_checks(
    [SVR(), NuSVR(), SVR(kernel="linear")], expected_failed_checks=as_in_scikit_learn
)
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("ours", "theirs"), [(SVR, svm.SVR), (NuSVR, svm.NuSVR)])
def test_has_scikit_learns_parameters_and_defaults(ours, theirs):
    assert ours().get_params() == theirs().get_params()


@pytest.mark.parametrize("kind", [SVR, NuSVR])
def test_callable_and_precomputed_kernels_equal_the_built_in_one(kind):
    X, y = table()
    weights = np.arange(len(y)) % 3
    expected = kind(gamma=1 / 3, C=100, tol=1e-9).fit(X, y, weights).predict(X[:9] + 1)
    called = kind(kernel=rbf_kernel, C=100, tol=1e-9).fit(X, y, weights)
    given = kind(kernel="precomputed", C=100, tol=1e-9).fit(rbf_kernel(X), y, weights)
    np.testing.assert_allclose(called.predict(X[:9] + 1), expected, atol=1e-6)
    np.testing.assert_allclose(given.predict(rbf_kernel(X[:9] + 1, X)), expected, atol=1e-6)


def test_a_callable_kernel_may_compare_strings():
    def shared_letters(left, right):
        return [[len(set(a) & set(b)) for b in right] for a in left]

    words = ["a", "ab", "abc", "bcd", "d", "b"]
    model = SVR(kernel=shared_letters, C=100, epsilon=0).fit(words, [1, 2, 3, 3, 1, 1])
    np.testing.assert_allclose(model.predict(["abcd"]), [4], atol=0.01)


def test_a_precomputed_kernel_must_be_square():
    with pytest.raises(ValueError, match="square"):
        SVR(kernel="precomputed").fit(*table())


@pytest.mark.parametrize("C", [0.1, 100])
def test_an_indefinite_kernel_meets_the_optimality_conditions(C):
    X, y = table()
    model = SVR(kernel="sigmoid", gamma=1, coef0=-1, C=C, tol=1e-8).fit(X, y)
    beta = np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    residual = y - sigmoid_kernel(X, gamma=1, coef0=-1) @ beta - model.intercept_
    assert model.converged_
    assert (abs(residual[abs(beta) < C]) <= 0.1 + 1e-7).all()
    assert ((residual * np.sign(beta))[beta != 0] >= 0.1 - 1e-7).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize(("features", "density"), [(5, 0.5), (300, 0.02)])
def test_sparse_input_equals_dense(kernel, features, density):
    X = sparse.random_array((80, features), density=density, rng=0, format="csr")
    y, params = table(80)[1], {"kernel": kernel, "gamma": 0.1, "coef0": 0.1, "tol": 1e-9}
    model, dense = SVR(**params).fit(X, y), SVR(**params).fit(X.toarray(), y)
    assert sparse.issparse(model.support_vectors_)
    for predicted in (model.predict(X), model.predict(X.toarray()), dense.predict(X)):
        np.testing.assert_allclose(predicted, dense.predict(X.toarray()), atol=1e-6)


def test_dataframe_columns_are_remembered():
    X, y = table()
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = SVR().fit(frame, pd.Series(y))
    np.testing.assert_allclose(model.predict(frame), SVR().fit(X, y).predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a", "c"]])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_survives_pickle_and_skops(kernel):
    X, y = table()
    model = NuSVR(kernel=kernel).fit(X, y)
    stored = skops.io.loads(skops.io.dumps(model), trusted=["svrlab.models.svr.NuSVR"])
    for copy in (stored, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))


@pytest.mark.parametrize("kind", [SVR, NuSVR])
def test_zero_weight_drops_rows_and_support_indexes_the_users_rows(kind):
    weighted, dropped = kind().fit(x, s, np.arange(30) >= 10), kind().fit(x[10:], s[10:])
    np.testing.assert_array_equal(weighted.support_, dropped.support_ + 10)
    np.testing.assert_array_equal(weighted.predict(x), dropped.predict(x))


@pytest.mark.parametrize("kind", [SVR, NuSVR])
def test_weight_k_equals_k_copies(kind):
    X, y = table()
    copies = 1 + np.arange(len(y)) % 3
    weighted = kind(gamma=0.5, tol=1e-9).fit(X, y, copies)
    repeated = kind(gamma=0.5, tol=1e-9).fit(X.repeat(copies, axis=0), y.repeat(copies))
    np.testing.assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-7)


def test_a_hopelessly_scaled_problem_ends_and_says_so():
    with pytest.warns(ConvergenceWarning, match="Scale X and y"):
        model = SVR(kernel="poly", degree=5, gamma=1, coef0=1, C=100).fit(x, s)
    assert not model.converged_


def test_overflow_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        SVR(kernel="poly", gamma=1).fit(x * 1e100, s)


def test_max_iter_stops_the_fit_with_a_warning():
    with pytest.warns(ConvergenceWarning):
        model = SVR(max_iter=5).fit(*table())
    assert (model.n_iter_, model.fit_status_, model.converged_) == (5, 1, False)


def test_nu_svr_converges_on_unscaled_features_and_reports_its_tube():
    X = np.hstack([1000 * x, np.cos(x)])
    model = NuSVR(kernel="linear").fit(X, s)
    distance = abs(s - model.predict(X)) - model.epsilon_
    assert model.converged_
    assert model.epsilon_ > 0.1
    assert (distance > 1e-3).mean() <= 0.5 <= (distance > -1e-3).mean()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_distant_origin_changes_nothing(kernel):
    X, y = table()
    near = SVR(kernel=kernel, gamma=0.5, tol=1e-9).fit(X, y)
    far = SVR(kernel=kernel, gamma=0.5, tol=1e-9).fit(X + 1e7, y + 1e7)
    np.testing.assert_allclose(far.predict(X + 1e7) - 1e7, near.predict(X), atol=1e-6)


def test_no_support_vectors_warns_and_predicts_a_constant():
    with pytest.warns(UserWarning, match="no support vectors"):
        model = SVR().fit(x, s / 1000)
    np.testing.assert_allclose(model.predict(x), (s.min() + s.max()) / 2000, atol=1e-15)


def test_infinite_c_keeps_every_row_in_the_tube():
    model = SVR(C=np.inf, gamma=0.1).fit(x, s)
    assert abs(model.predict(x) - s).max() < 0.101


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(
    ("kind", "tube", "widths"), [(SVR, "epsilon", [0.2, 0, 9]), (NuSVR, "nu", [0.5, 1, 0.1])]
)
@pytest.mark.filterwarnings("ignore:The model has no support vectors")
def test_a_path_equals_separate_fits_in_the_order_given(kernel, kind, tube, widths):
    X, y = table(121)
    estimator = kind(kernel=kernel, tol=1e-9)
    cells = [{"C": C, tube: width} for C in (30, 0.3, 1000) for width in widths]
    assert isinstance(estimator, PathEstimator)
    for cell, point in zip(cells, path(estimator, X, y, cells, [X[:7] + 1]), strict=True):
        alone = kind(kernel=kernel, tol=1e-9, **cell).fit(X, y)
        assert point.converged
        assert point.size == len(point.fitted().support_)
        assert point.fitted().get_params() == alone.get_params()
        np.testing.assert_allclose(point.predictions[0], alone.predict(X[:7] + 1), atol=1e-5)
        np.testing.assert_array_equal(point.predictions[0], point.fitted().predict(X[:7] + 1))
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)


@pytest.mark.parametrize(
    ("cell", "message"), [({"C": -1}, "'C' parameter"), ({"gamma": 1}, "gamma")]
)
def test_a_path_refuses_an_invalid_cell(cell, message):
    with pytest.raises(ValueError, match=message):
        path(SVR(), x, s, [{"C": 1}, cell])


@pytest.mark.parametrize("estimator", [SVR(), NuSVR(gamma=0.01), SVR(kernel="poly", degree=2)])
def test_resources_never_change_a_bit(estimator):
    X, y = table(1500, 6)
    first, *others = (
        [
            point.predictions[0]
            for point in path(estimator, X, y, [{"C": 1}, {"C": 300}], [X], resources)
        ]
        for resources in (ROOMY, Resources(0, threads=2), Resources(2**20, threads=3))
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_the_check_callback_abandons_a_fit():
    calls = iter(range(3))
    with pytest.raises(StopIteration):
        SVR().fit(*table(1500), resources=Resources(2**20, check=lambda: next(calls)))
