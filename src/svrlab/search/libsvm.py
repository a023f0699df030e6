"""Lets our solver do the work of scikit-learn's own SVR and NuSVR objects."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import svm
from sklearn.base import clone

from svrlab.models.path import PathEstimator
from svrlab.models.svr import SVR, NuSVR

_EQUIVALENTS = {svm.SVR: SVR, svm.NuSVR: NuSVR}


def path_estimator(regressor: Any) -> PathEstimator | None:
    """What fits paths for this regressor, if anything. A subclass may fit in a way of its own."""
    if equivalent := _EQUIVALENTS.get(type(regressor)):
        return equivalent(**regressor.get_params(deep=False))
    is_ours = type(regressor).__module__.startswith("svrlab.")
    return regressor if is_ours and isinstance(regressor, PathEstimator) else None


def fit_as_libsvm(regressor: Any, X: Any, y: Any, sample_weight: Any) -> Any:
    """A fitted copy of scikit-learn's SVR or NuSVR, solved by us. One LIBSVM fit can outlast the
    whole search, but users must get back the class that they gave."""
    fitted = clone(regressor)
    if issparse(X) or callable(regressor.kernel) or regressor.kernel == "precomputed":
        return fitted.fit(X, y, sample_weight=sample_weight)
    ours = _EQUIVALENTS[type(regressor)](**regressor.get_params(deep=False))
    ours.fit(X, y, sample_weight=sample_weight)

    dual_coef = np.ascontiguousarray(ours.dual_coef_, dtype=np.float64)
    intercept = np.array(ours.intercept_, dtype=np.float64)
    vars(fitted).update(
        support_=np.asarray(ours.support_, dtype=np.int32),
        support_vectors_=np.ascontiguousarray(ours.support_vectors_, dtype=np.float64),
        dual_coef_=dual_coef,
        intercept_=intercept,
        fit_status_=ours.fit_status_,
        n_iter_=ours.n_iter_,
        shape_fit_=ours.shape_fit_,
        n_features_in_=ours.n_features_in_,
        _dual_coef_=dual_coef,
        _intercept_=intercept.copy(),
        _n_support=np.full(2, len(ours.support_), dtype=np.int32),
        _num_iter=np.array([ours.n_iter_]),
        _gamma=ours._gamma,
        _sparse=False,
        _effective_probability=False,
        _probA=np.empty(0),
        _probB=np.empty(0),
    )
    if hasattr(ours, "feature_names_in_"):
        fitted.feature_names_in_ = ours.feature_names_in_
    return fitted


def is_libsvm(regressor: Any) -> bool:
    return type(regressor) in _EQUIVALENTS
