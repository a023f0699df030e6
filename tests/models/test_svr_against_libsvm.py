"""Property tests: on awkward small problems, the objective and predictions are LIBSVM's."""

import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import svm
from sklearn.metrics.pairwise import pairwise_kernels

from svrlab import SVR, NuSVR

pytestmark = pytest.mark.filterwarnings("ignore:The model has no support vectors")


@dataclass
class Case:
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    params: dict

    @property
    def K(self):
        kernel = {key: self.params[key] for key in ("gamma", "coef0", "degree")}
        return pairwise_kernels(self.X, metric=self.params["kernel"], filter_params=True, **kernel)

    def dual(self, model):
        beta = np.zeros(len(self.y))
        beta[model.support_] = model.dual_coef_[0]
        return (
            beta @ self.K @ beta / 2
            - self.y @ beta
            + self.params.get("epsilon", 0) * abs(beta).sum()
        )

    def primal(self, model):
        support, beta = model.support_, model.dual_coef_[0]
        loss = np.maximum(abs(self.y - model.predict(self.X)) - model.epsilon_, 0)
        loss += self.params.get("nu", 0) * model.epsilon_
        norm = beta @ self.K[np.ix_(support, support)] @ beta
        return norm / 2 + self.params["C"] * self.weights @ loss


@st.composite
def cases(draw, tube):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    rows, features = draw(st.sampled_from([2, 3, 7, 17, 40, 90])), draw(st.integers(1, 5))
    X = rng.normal(size=(rows, features))
    if draw(st.booleans()):
        X = X[rng.integers(max(1, rows // 2), size=rows)]
    if draw(st.booleans()):
        X[:, -1] = 1.5
    y = np.sin(2 * X[:, 0]) + 0.3 * rng.normal(size=rows)
    if draw(st.booleans()):
        y = y.round()
    weights = rng.uniform(0.2, 3, rows) if draw(st.booleans()) else np.ones(rows)
    params = {
        "kernel": draw(st.sampled_from(["rbf", "linear", "poly"])),
        "gamma": draw(st.sampled_from([0.01, 0.3, 1.0])),
        "coef0": draw(st.sampled_from([0.0, 1.0])),
        "degree": draw(st.integers(1, 3)),
        "C": 10.0 ** draw(st.integers(-3, 5)),
        **{name: draw(st.sampled_from(values)) for name, values in tube.items()},
    }
    return Case(X, y, weights, params)


def assert_optimal_and_like_libsvm(ours, theirs, case):
    model = ours(tol=1e-9, **case.params).fit(case.X, case.y, case.weights)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        reference = theirs(tol=1e-9, max_iter=100_000, **case.params).fit(
            case.X, case.y, case.weights
        )
    size = 1 + case.params["C"] * case.weights.sum()
    assert model.converged_
    assert case.primal(model) + case.dual(model) == pytest.approx(0, abs=2e-8 * size)
    assert case.dual(model) <= case.dual(reference) + 2e-8 * size
    # LIBSVM keeps its kernel in float32, which moves its predictions in proportion to C.
    if reference.fit_status_ == 0 and case.params["C"] <= 10:
        gap = model.predict(case.X) - reference.predict(case.X)
        assert np.ptp(gap) < 1e-4 * max(1, case.K.max())


@settings(max_examples=200)
@given(cases({"epsilon": [0.0, 0.01, 0.3, 5.0]}))
def test_epsilon_svr_closes_the_duality_gap_and_matches_libsvm(case):
    assert_optimal_and_like_libsvm(SVR, svm.SVR, case)


@settings(max_examples=200)
@given(cases({"nu": [0.01, 0.3, 0.5, 1.0]}))
def test_nu_svr_closes_the_duality_gap_and_matches_libsvm(case):
    assert_optimal_and_like_libsvm(NuSVR, svm.NuSVR, case)


@pytest.mark.parametrize(("ours", "theirs"), [(SVR, svm.SVR), (NuSVR, svm.NuSVR)])
@pytest.mark.parametrize("C", [1e-3, 1.0])  # the smaller leaves no free support vector
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_fitted_attributes_are_libsvms(ours, theirs, C, kernel):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 4))
    y = np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=1200)
    model, reference = (kind(kernel=kernel, C=C, tol=1e-9).fit(X, y) for kind in (ours, theirs))
    for name in ("support_", "support_vectors_", "n_support_", "shape_fit_", "fit_status_"):
        np.testing.assert_array_equal(getattr(model, name), getattr(reference, name), strict=True)
    np.testing.assert_allclose(model.dual_coef_, reference.dual_coef_, atol=2e-3 * C, strict=True)
    np.testing.assert_allclose(model.intercept_, reference.intercept_, atol=1e-5, strict=True)
    np.testing.assert_allclose(model.predict(X + 0.1), reference.predict(X + 0.1), atol=1e-4)
    if kernel == "linear":
        np.testing.assert_allclose(model.coef_, reference.coef_, atol=1e-5, strict=True)
