"""scikit-learn's input checks for the SVR estimators, skipped for input that is already right.

On a few dozen rows those checks take several times as long as the fit.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_is_fitted,
    check_X_y,
    validate_data,
)

from svrlab.solver.kernel_loops import Floats


def is_ready(array: Any, dimensions: int) -> bool:
    """Whether this is a finite, C-ordered float64 array that is not empty."""
    return (
        type(array) is np.ndarray
        and array.dtype == np.float64
        and array.ndim == dimensions
        and array.size > 0
        and array.flags.c_contiguous
        and bool(np.isfinite(array).all())
    )


def checked_rows(X: Any, y: Any, estimator: Any, accept_sparse: str | bool) -> tuple[Any, Floats]:
    if is_ready(X, 2) and is_ready(y, 1) and len(X) == len(y):
        return X, y
    X, y = check_X_y(
        X, y, accept_sparse, dtype=np.float64, order="C", y_numeric=True, estimator=estimator
    )
    return X, y.astype(np.float64)


def checked_matrix(X: Any, features: int, estimator: Any, accept_sparse: str | bool) -> Any:
    if not is_ready(X, 2):
        X = check_array(
            X, accept_sparse, dtype=np.float64, order="C", estimator=estimator, input_name="X"
        )
    if X.shape[1] != features:
        raise ValueError(
            f"X has {X.shape[1]} features, but {type(estimator).__name__} "
            f"is expecting {features} features as input."
        )
    return X


def checked_for_prediction(X: Any, estimator: Any, accept_sparse: str | bool) -> Any:
    """X, if the estimator is fitted and X has the columns that it was fitted on."""
    if not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator)
    unnamed = not hasattr(estimator, "feature_names_in_")
    if unnamed and is_ready(X, 2) and X.shape[1] == estimator.n_features_in_:
        return X
    return validate_data(
        estimator, X, reset=False, accept_sparse=accept_sparse, dtype=np.float64, order="C"
    )


def checked_weights(sample_weight: Any, y: Floats) -> Floats:
    """One weight per row. As in scikit-learn, a row whose weight is not positive is left out."""
    if sample_weight is None:
        return np.ones(len(y))
    weights = _check_sample_weight(sample_weight, y, dtype=np.float64)
    if not (weights > 0).any():
        raise ValueError("Invalid input - all samples have zero or negative weights.")
    return weights


def checked_settings(estimator: Any, cells: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The estimator's path parameters in each cell, once every value has been validated."""
    constraints, name = estimator._parameter_constraints, type(estimator).__name__
    own = {key: getattr(estimator, key) for key in constraints}
    walked = {key: own.pop(key) for key in estimator.path_parameters()}
    validate_parameter_constraints(constraints, own, name)
    settings = [{**walked, **cell} for cell in cells]
    valid: dict[str, list[Any]] = {key: [] for key in walked}
    for setting in settings:
        for key, value in setting.items():
            if key not in walked:
                raise ValueError(f"A path of {name} varies only {sorted(walked)}, not {key!r}.")
            if not any(value is other for other in valid[key]):
                validate_parameter_constraints(constraints, {key: value}, name)
                valid[key].append(value)
    return settings
