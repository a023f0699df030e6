import numpy as np
import pytest
import skops.io
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from svrlab import SVR, ApproximateSVR
from svrlab.models.path import PathEstimator
from svrlab.solver.resources import Resources


def table(rows):
    X, y = make_friedman1(rows, n_features=5, noise=1, random_state=0)
    return (X - 0.5) * 3, (y - 14) / 5


pytestmark = pytest.mark.filterwarnings("ignore:The model has no support vectors")


@parametrize_with_checks(
    [ApproximateSVR(n_components=100)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "gamma='scale' ignores weights, as in SVR"
    },
)
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_with_every_row_as_a_component_it_is_the_exact_svr():
    X, y = table(150)
    params, weights = {"C": 10, "gamma": 0.3, "tol": 1e-7}, np.arange(150) % 3
    approximate, exact = (kind(**params).fit(X, y, weights) for kind in (ApproximateSVR, SVR))
    np.testing.assert_allclose(approximate.predict(X + 0.1), exact.predict(X + 0.1), atol=1e-5)


@pytest.mark.parametrize(("C", "epsilon"), [(0.01, 0.1), (1, 0), (100, 0.3)])
def test_it_is_the_linear_svr_on_nystrom_features(C, epsilon):
    X, y = table(6000)  # enough for several growing samples
    params = {"C": C, "epsilon": epsilon, "tol": 1e-7}
    model = ApproximateSVR(gamma=0.2, n_components=30, **params).fit(X, y)
    factor = np.linalg.cholesky(rbf_kernel(model.components_, gamma=0.2))
    features = np.linalg.solve(factor, rbf_kernel(model.components_, X, gamma=0.2)).T
    linear = SVR(kernel="linear", **params).fit(features, y)
    assert model.converged_
    np.testing.assert_allclose(model.predict(X), linear.predict(features), atol=1e-4)


@pytest.mark.parametrize("epsilon", [0.1, 50])
def test_repeated_rows_and_a_tube_that_holds_everything_converge(epsilon):
    X, y = table(10)
    model = ApproximateSVR(n_components=50, epsilon=epsilon, C=10).fit(
        X.repeat(300, axis=0), y.repeat(300)
    )
    assert model.converged_
    assert abs(model.predict(X) - y).max() < epsilon + 1e-3


def test_a_path_equals_separate_fits_for_any_resources():
    X, y = table(3000)
    estimator, cells = ApproximateSVR(n_components=40), [{"C": 10}, {"C": 0.1, "epsilon": 0.3}]
    assert isinstance(estimator, PathEstimator)
    one, two = (
        estimator.fit_path(X, y, cells, sample_weight=None, predict_on=[X], resources=resources)
        for resources in (Resources(0), Resources(2**28, threads=2))
    )
    for cell, first, second in zip(cells, one, two, strict=True):
        alone = ApproximateSVR(n_components=40, **cell).fit(X, y)
        np.testing.assert_array_equal(first.predictions, second.predictions)
        np.testing.assert_array_equal(first.predictions[0], first.fitted().predict(X))
        np.testing.assert_allclose(first.predictions[0], alone.predict(X), atol=5e-3)


def test_survives_skops():
    X, y = table(200)
    model = ApproximateSVR(n_components=20).fit(X, y)
    stored = skops.io.loads(
        skops.io.dumps(model), trusted=["svrlab.models.approximate.ApproximateSVR"]
    )
    np.testing.assert_array_equal(stored.predict(X), model.predict(X))
