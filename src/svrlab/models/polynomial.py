"""Polynomial least squares with a ridge penalty."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from numbers import Integral, Real
from time import perf_counter
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from svrlab.models.basis import PolynomialBasis
from svrlab.models.path import Cell, PathPoint
from svrlab.models.preprocessing import Array
from svrlab.solver.resources import Resources

_BLOCK_VALUES = 4_000_000  # terms are built this many numbers at a time, whatever the rows


class PolynomialRegressor(RegressorMixin, BaseEstimator):
    """Minimises the weighted squared error plus `alpha` times the squared coefficients.

    The penalty applies to terms scaled to unit variance, so no feature's unit matters.
    Degree 1 with `alpha=0` is ordinary least squares.

    Fitted: `basis_`, `coef_` (one per term, the constant first) and `rank_` (None if penalised).
    """

    _parameter_constraints = {
        "degree": [Interval(Integral, 1, 50, closed="both")],
        "alpha": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(self, degree: int = 2, alpha: float = 0.0) -> None:
        self.degree = degree
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        problem = self._pose(X, y, sample_weight, Resources(memory_bytes=0))
        self.coef_, self.rank_ = problem.solve(self.alpha)
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._combine(X, self.coef_)

    def path_parameters(self) -> frozenset[str]:
        return frozenset({"alpha"})

    def fit_path(
        self,
        X: Any,
        y: Array,
        cells: Sequence[Cell],
        *,
        sample_weight: Array | None,
        predict_on: Sequence[Any],
        resources: Resources,
    ) -> list[PathPoint]:
        started = perf_counter()
        posed = copy(self)
        problem = posed._pose(X, y, sample_weight, resources)
        alphas = [cell.get("alpha", self.alpha) for cell in cells]
        if not all(isinstance(alpha, Real) and float(alpha) >= 0 for alpha in alphas):
            raise ValueError(f"alpha must be a number of at least 0; got {alphas}")
        solutions = [problem.solve(alpha) for alpha in alphas]
        coefs = np.column_stack([coef for coef, _ in solutions])
        predictions = [posed._combine(rows, coefs) for rows in predict_on]
        seconds = (perf_counter() - started) / len(cells)

        def fitted(k: int) -> PolynomialRegressor:
            estimator = copy(posed)
            estimator.alpha = alphas[k]
            estimator.coef_, estimator.rank_ = solutions[k]
            return estimator

        return [
            PathPoint([p[:, k] for p in predictions], partial(fitted, k), seconds, size=len(coefs))
            for k in range(len(cells))
        ]

    def _pose(self, X: Any, y: Any, sample_weight: Any, resources: Resources) -> "_LeastSquares":
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        if not weight.all():
            X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
        self.basis_ = PolynomialBasis(self.degree).fit(X, None if sample_weight is None else weight)
        return _LeastSquares(self.basis_, X, y.astype(np.float64), weight, resources)

    def _combine(self, X: Any, coefs: Array) -> Array:
        X = validate_data(self, X, dtype=np.float64, reset=False)
        blocks = _blocks(len(X), len(coefs))
        return np.concatenate([self.basis_.transform(X[rows]) @ coefs for rows in blocks])


def _blocks(n_rows: int, n_terms: int) -> Iterator[slice]:
    step = max(_BLOCK_VALUES // n_terms, n_terms)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def _solve_penalised(gram: Array, alpha: float, right_side: Array) -> Array:
    penalised = gram.copy()
    penalised.flat[:: len(gram) + 1] += alpha
    factor = np.linalg.cholesky(penalised)  # NumPy's lets other threads run
    return cho_solve((factor.T, False), right_side, check_finite=False)


class _LeastSquares:
    """One design, reduced once to a square matrix and then solved for any penalty."""

    def __init__(
        self, basis: PolynomialBasis, X: Array, y: Array, weight: Array, resources: Resources
    ) -> None:
        self.basis, self.X, self.weight, self.resources = basis, X, weight, resources
        self.mean = np.average(y, weights=weight)
        self.y = y - self.mean
        self.total = weight.sum()

    def solve(self, alpha: float) -> tuple[Array, int | None]:
        """The coefficients, and the design's rank if there is no penalty."""
        self.resources.check()
        if alpha > 0:
            # A penalty too small to make the normal equations definite is left to the SVD.
            with suppress(np.linalg.LinAlgError):
                return self._by_cholesky(alpha), None
        return self._by_svd(alpha)

    def _design(self) -> Iterator[tuple[Array, Array]]:
        for rows in _blocks(len(self.X), len(self.basis.parents_)):
            self.resources.check()
            root = np.sqrt(self.weight[rows])
            terms = self.basis.transform(self.X[rows])
            terms *= root[:, None]
            yield terms, self.y[rows] * root

    def _spread(self, centred_squares: Array, means: Array) -> Array:
        variance = centred_squares / self.total
        # An infinite spread takes a constant term out of the problem.
        spread = np.sqrt(np.where(variance > 1e-13 * means**2, variance, np.inf))
        return np.maximum(spread, self.basis.least_spread_)

    def _with_constant(self, slopes: Array, means: Array) -> Array:
        return np.concatenate([[self.mean - means @ slopes], slopes])

    @cached_property
    def _normal_equations(self) -> tuple[Array, Array, Array, Array]:
        n_terms = len(self.basis.parents_)
        gram, moments = np.zeros((n_terms, n_terms)), np.zeros(n_terms)
        for terms, y in self._design():
            gram += terms.T @ terms
            moments += y @ terms
        means = gram[0, 1:] / self.total
        centred = gram[1:, 1:] - self.total * np.outer(means, means)
        spread = self._spread(np.diag(centred), means)
        return centred / np.outer(spread, spread), moments[1:] / spread, means, spread

    @cached_property
    def _row_products(self) -> tuple[Array, Array, Array, Array, Array]:
        ((terms, y),) = self._design()
        root = terms[:, 0]
        means = root @ terms[:, 1:] / self.total
        centred = terms[:, 1:] - np.outer(root, means)
        spread = self._spread(np.einsum("ij,ij->j", centred, centred), means)
        centred /= spread
        return centred @ centred.T, centred, y, means, spread

    def _by_cholesky(self, alpha: float) -> Array:
        if len(self.X) < len(self.basis.parents_):  # the dual problem is then the smaller one
            products, terms, y, means, spread = self._row_products
            slopes = _solve_penalised(products, alpha, y) @ terms
        else:
            gram, moments, means, spread = self._normal_equations
            slopes = _solve_penalised(gram, alpha, moments)
        return self._with_constant(slopes / spread, means)

    @cached_property
    def _decomposition(self) -> tuple[Array, Array, Array, Array, Array]:
        """By QR, which keeps the digits that the normal equations would square away."""
        triangle: Any = np.empty((0, len(self.basis.parents_) + 1))
        for terms, y in self._design():
            triangle = np.linalg.qr(np.vstack([triangle, np.column_stack([terms, y])]), mode="r")
        # The constant comes first, so the other rows describe the centred terms.
        means, centred = triangle[0, 1:-1] / triangle[0, 0], triangle[1:, 1:-1]
        spread = self._spread((centred**2).sum(axis=0), means)
        left, singular, right = np.linalg.svd(centred / spread, full_matrices=False)
        kept = singular > 1e-12 * singular.max(initial=0)
        return singular[kept], right[kept], triangle[1:, -1] @ left[:, kept], means, spread

    def _by_svd(self, alpha: float) -> tuple[Array, int | None]:
        singular, right, moments, means, spread = self._decomposition
        slopes = (moments * singular / (singular**2 + alpha)) @ right
        return self._with_constant(slopes / spread, means), None if alpha else len(singular) + 1
