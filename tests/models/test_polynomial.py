import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from svrlab.models.basis import PolynomialBasis, TooManyTermsError, count_terms, highest_powers
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.table_model import TableModel
from svrlab.solver.resources import Resources


@parametrize_with_checks([PolynomialRegressor(alpha=0.1)])
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 3), st.integers(1, 4), st.sampled_from([0, 1e-3, 10]))
def test_equals_ridge_on_standardised_terms(seed, n_features, degree, alpha):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(5, 3, (80, n_features)), rng.normal(size=80)
    reference = make_pipeline(
        StandardScaler(),
        PolynomialFeatures(degree, include_bias=False),
        StandardScaler(),
        Ridge(alpha, solver="svd"),
    )
    ours = PolynomialRegressor(degree, alpha).fit(X, y)
    np.testing.assert_allclose(ours.predict(X + 1), reference.fit(X, y).predict(X + 1), atol=1e-7)


def test_more_terms_than_rows_give_the_same_fit_as_copies_of_the_rows():
    rng = np.random.default_rng(0)
    X, y, weight = rng.normal(size=(20, 4)), rng.normal(size=20), rng.integers(2, 5, 20)
    wide = PolynomialRegressor(3, 0.5).fit(X, y, weight)
    tall = PolynomialRegressor(3, 0.5).fit(X.repeat(weight, axis=0), y.repeat(weight))
    assert len(X) < len(wide.coef_) < weight.sum()
    np.testing.assert_allclose(wide.coef_, tall.coef_, atol=1e-10)


def test_a_path_equals_separate_fits():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 2)), rng.normal(size=50)
    cells = [{"alpha": alpha} for alpha in (3, 0, 0.1)]
    points = PolynomialRegressor(3).fit_path(
        X, y, cells, sample_weight=None, predict_on=[X], resources=Resources(2**20)
    )
    for cell, point in zip(cells, points, strict=True):
        expected = PolynomialRegressor(3, **cell).fit(X, y).predict(X)
        np.testing.assert_allclose(point.predictions[0], expected, atol=1e-12)
        np.testing.assert_allclose(point.fitted().predict(X), expected, atol=1e-12)


def test_rows_in_several_blocks_give_the_same_fit(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 2)), rng.normal(size=200)
    whole = [PolynomialRegressor(3, alpha).fit(X, y).coef_ for alpha in (0, 1)]
    monkeypatch.setattr("svrlab.models.polynomial._BLOCK_VALUES", 300)
    np.testing.assert_allclose([PolynomialRegressor(3, a).fit(X, y).coef_ for a in (0, 1)], whole)


def test_terms_are_counted_before_they_are_built():
    X = np.random.default_rng(0).normal(size=(8192, 21))
    assert count_terms(highest_powers(X, 5), 5) == 65_780
    with pytest.raises(TooManyTermsError, match="65,780 terms"):
        PolynomialRegressor(5).fit(X, X[:, 0])


def test_levels_of_a_category_are_neither_squared_nor_multiplied_together():
    levels = np.eye(3)[np.arange(30) % 3]
    basis = PolynomialBasis(2).fit(np.column_stack([np.arange(30.0), levels]))
    assert len(basis.parents_) == 1 + 4 + 1 + 3  # 1, each column, x², and x times each level


@settings(max_examples=60)
@given(
    st.sampled_from([(1, 0), (2, 0.01), (3, 0.01), (6, 0.1), (40, 0)]),
    st.sampled_from([0, 1e-3, 0.1, 0.6]),
    st.integers(2, 6),
    st.sampled_from([0, 1e-6, 1]),
)
def test_a_level_seen_only_near_a_features_mean_does_not_explode(level, offset, degree, alpha):
    n_rows, width = level
    rng = np.random.default_rng(0)
    x, is_z = rng.uniform(0, 10, 200), np.arange(200) < n_rows
    x[is_z] = x[~is_z].mean() + offset + width * rng.normal(size=n_rows)
    X, y = np.column_stack([x, is_z]), (x - 5) ** 2 + rng.normal(size=200)
    for model in (
        PolynomialRegressor(degree, alpha),
        TableModel(Ridge(alpha + 1e-9), categorical=(1,), drop_first=True, basis_degree=degree),
    ):
        predicted = model.fit(X, y).predict(np.array([[1.0, 1], [5, 1], [9, 1]]))
        np.testing.assert_allclose(predicted, [16, 0, 16], atol=3)


@pytest.mark.parametrize(("common", "rare"), [(1, 0), (-0.1, 9.9), (2, 1)])
def test_a_rare_value_of_two_is_a_rare_level_however_it_is_coded(common, rare):
    rng = np.random.default_rng(0)
    x, is_rare = rng.uniform(-2, 2, 300), np.arange(300) < 3
    y = x**3 + is_rare + rng.normal(0, 0.3, 300)
    plain = PolynomialRegressor(3, 1e-6).fit(np.column_stack([x, is_rare]), y)
    coded = PolynomialRegressor(3, 1e-6).fit(
        np.column_stack([x, np.where(is_rare, rare, common)]), y
    )
    np.testing.assert_allclose(coded.predict([[1.9, rare]]), plain.predict([[1.9, 1]]))


def test_a_common_level_of_light_rows_keeps_its_slope():
    x, is_light = np.random.default_rng(0).normal(size=400), np.arange(400) < 100
    X, y = np.column_stack([x, is_light]), np.where(is_light, -x, x)
    model = PolynomialRegressor(2).fit(X, y, np.where(is_light, 0.01, 1.33))
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)


def test_the_levels_of_a_tiny_table_keep_their_own_slopes():
    X = np.column_stack([[1.0, 2, 3] * 2, [0, 0, 0, 1, 1, 1]])
    y = X[:, 0] * (1 + 5 * X[:, 1])
    np.testing.assert_allclose(PolynomialRegressor(2).fit(X, y).predict(X), y)
