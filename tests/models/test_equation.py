import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor, Ridge

from svrlab import SVR
from svrlab.models.equation import coefficients, equation
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.table_model import TableModel

FILIP_LIKE = np.polynomial.Polynomial.fromroots(np.linspace(-8.5, -3.5, 10)).coef * 4e-5


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (np.linspace(-8.8, -3.1, 82), FILIP_LIKE),
        (np.linspace(1.5e5, 3e6, 40), [7e-4, 7e-7, -3e-15]),
        (np.arange(21.0), [1, 1, 1, 1, 1, 1]),
    ],
)
def test_ill_conditioned_coefficients_come_back_to_six_digits(x, expected):
    y = np.polynomial.polynomial.polyval(x.astype(np.longdouble), expected).astype(float)
    model = TableModel(PolynomialRegressor(len(expected) - 1)).fit(x[:, None], y)
    found = coefficients(model)
    np.testing.assert_allclose([found[(0,) * k] for k in range(len(expected))], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        TableModel(PolynomialRegressor(3)),
        TableModel(SVR(kernel="linear")),
        TableModel(Ridge(), basis_degree=2, feature_scaling="robust"),
    ],
)
def test_the_printed_equation_repeats_the_predictions(model):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(1990.0, 2030), rng.normal(0, 1e-3, 40)])
    y = (X[:, 0] - 2005) ** 3 + 1e6 * X[:, 1]
    text = equation(model.fit(X, y), X, "y", ["year", "b"])
    formula = text.removeprefix("y = ").replace("×", "*").replace("^", "**")
    printed = eval(formula, {"year": X[:, 0], "b": X[:, 1]})
    np.testing.assert_allclose(printed, model.predict(X), atol=1e-3 * y.std())


@pytest.mark.parametrize("regressor", [SVR(), PoissonRegressor()])
def test_a_curved_model_has_no_equation(regressor):
    X = np.arange(20.0)[:, None]
    assert (
        equation(TableModel(regressor, scale_target=False).fit(X, X[:, 0]), X, "y", ["x"]) is None
    )


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_powers_beyond_the_range_of_floats_give_no_equation_rather_than_a_wrong_one(unit):
    x = np.linspace(1, 2, 40)
    model = TableModel(PolynomialRegressor(12)).fit(unit * x[:, None], np.sin(12 * x))
    assert equation(model, unit * x[:, None], "y", ["x"]) is None
