"""A regressor with all the preprocessing that a table needs, in the target's own units."""

from collections.abc import Sequence
from contextlib import nullcontext
from copy import copy
from functools import partial
from threading import Lock
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone

from svrlab.models.basis import PolynomialBasis
from svrlab.models.path import Cell, PathEstimator, PathPoint
from svrlab.models.preprocessing import Array, FeatureEncoder, TargetScaler, centre_and_spread
from svrlab.solver.resources import Resources, default_memory_bytes

INNER = "regressor__"
# It has one random generator for the whole process, so fits side by side change each other.
_LIBLINEAR = Lock()


class TableModel(RegressorMixin, BaseEstimator):
    """Encodes and scales X and y, then fits `regressor`.

    X is a float matrix with NaN for blanks and level indices in the `categorical` columns.
    `tolerance` sets the regressor's epsilon in the target's units. That depends on each fold's
    scaling of y, which is why a scikit-learn `Pipeline` does not serve here.
    """

    def __init__(
        self,
        regressor: Any = None,
        categorical: tuple[int, ...] = (),
        feature_scaling: str = "standard",
        scale_target: bool = True,
        target_transform: str = "none",
        drop_first: bool = False,
        basis_degree: int = 1,
        tolerance: float | None = None,
    ) -> None:
        self.regressor = regressor
        self.categorical = categorical
        self.feature_scaling = feature_scaling
        self.scale_target = scale_target
        self.target_transform = target_transform
        self.drop_first = drop_first
        self.basis_degree = basis_degree
        self.tolerance = tolerance

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        resources: Resources | None = None,
    ) -> Self:
        resources = resources or Resources(default_memory_bytes())
        (point,) = self.fit_path(
            X, y, [{}], sample_weight=sample_weight, predict_on=[], resources=resources
        )
        for name, value in vars(point.fitted()).items():
            setattr(self, name, value)
        return self

    def predict(self, X: Array) -> Array:
        return self.target_.inverse_transform(self.predict_scaled(X))

    def predict_scaled(self, X: Array) -> Array:
        """Predictions on the scale that the regressor works in."""
        return np.ravel(self.regressor_.predict(self.transform(X)))

    def transform(self, X: Array) -> Array:
        """The features as the regressor sees them."""
        encoded = self.encoder_.transform(X)
        if self.basis_ is None:
            return encoded
        return (self.basis_.transform(encoded)[:, 1:] - self.term_centre_) / self.term_spread_

    def prepared(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """A copy with the preprocessing fitted, and not yet the regressor."""
        model = copy(self)
        model.encoder_ = FeatureEncoder(self.categorical, self.feature_scaling, self.drop_first)
        model.encoder_.fit(X, sample_weight)
        model.target_ = TargetScaler(self.target_transform, self.scale_target)
        model.target_.fit(y, sample_weight)
        model.basis_ = None
        if self.basis_degree > 1:
            encoded = model.encoder_.transform(X)
            model.basis_ = PolynomialBasis(self.basis_degree).fit(encoded, sample_weight)
            terms = model.basis_.transform(encoded)[:, 1:]
            model.term_centre_, spread = centre_and_spread(terms, sample_weight)
            model.term_spread_ = np.maximum(spread, model.basis_.least_spread_)
        return model

    def path_parameters(self) -> frozenset[str]:
        if not isinstance(self.regressor, PathEstimator):
            return frozenset()
        return frozenset(INNER + name for name in self.regressor.path_parameters())

    def fit_path(
        self,
        X: Array,
        y: Array,
        cells: Sequence[Cell],
        *,
        sample_weight: Array | None,
        predict_on: Sequence[Array],
        resources: Resources,
    ) -> list[PathPoint]:
        # A mean weight of 1 keeps C and penalties independent of the weights' unit.
        weight = None if sample_weight is None else sample_weight / sample_weight.mean()
        model = self.prepared(X, y, weight)
        fixed = {}
        if self.tolerance is not None:
            fixed["epsilon"] = self.tolerance / model.target_.spread_
        inner_cells = [
            {name.removeprefix(INNER): value for name, value in cell.items()} | fixed
            for cell in cells
        ]
        has_path = isinstance(self.regressor, PathEstimator)
        fit_path = self.regressor.fit_path if has_path else partial(_fit_each, self.regressor)
        points = fit_path(
            model.transform(X),
            model.target_.transform(y),
            inner_cells,
            sample_weight=weight,
            predict_on=[model.transform(rows) for rows in predict_on],
            resources=resources,
        )
        return [
            PathPoint(
                [model.target_.inverse_transform(scaled) for scaled in point.predictions],
                partial(model._completed, point),
                point.seconds,
                point.converged,
                point.size,
            )
            for point in points
        ]

    def _completed(self, point: PathPoint) -> Self:
        model = copy(self)
        model.regressor_ = point.fitted()
        model.converged_ = point.converged
        return model


def _fit_each(
    regressor: Any,
    X: Array,
    y: Array,
    cells: Sequence[Cell],
    *,
    sample_weight: Array | None,
    predict_on: Sequence[Array],
    resources: Resources,
) -> list[PathPoint]:
    """The path of a regressor that has none of its own."""
    weighting = {} if sample_weight is None else {"sample_weight": sample_weight}
    turn = _LIBLINEAR if type(regressor).__name__ == "LinearSVR" else nullcontext()
    points = []
    for cell in cells:
        resources.check()
        started = perf_counter()
        with turn:
            fitted = clone(regressor).set_params(**cell).fit(X, y, **weighting)
        predictions = [np.ravel(fitted.predict(rows)) for rows in predict_on]
        seconds = perf_counter() - started
        points.append(
            PathPoint(
                predictions, partial(copy, fitted), seconds, _converged(fitted), _size(fitted)
            )
        )
    return points


def _converged(fitted: Any) -> bool:
    """scikit-learn reports this by a warning, which a thread cannot catch for itself alone."""
    limit, steps = getattr(fitted, "max_iter", None), getattr(fitted, "n_iter_", None)
    # Boosting runs to `max_iter` by design.
    if limit is None or limit < 0 or steps is None or hasattr(fitted, "n_trees_per_iteration_"):
        return True
    return bool(np.max(steps) < limit)


def _size(fitted: Any) -> int | None:
    if hasattr(fitted, "dual_coef_"):
        return int(np.count_nonzero(fitted.dual_coef_))
    if hasattr(fitted, "coef_"):
        return int(np.count_nonzero(fitted.coef_)) + 1
    return 1 if hasattr(fitted, "constant_") else None
