"""The epsilon tube of a fitted SVR, and each row's place in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svrlab.models.preprocessing import Array
from svrlab.models.table_model import TableModel

_ROUNDING = 1e-6


@dataclass(frozen=True)
class TubeRows:
    """Rows against the tube, in the target's units."""

    lower: Array
    upper: Array
    on_edge: NDArray[np.bool_]
    outside: NDArray[np.bool_]


def fitted_epsilon(model: TableModel, X: Array, y: Array) -> float:
    """The half-width, given the training rows for an estimator that hides it."""
    svr = model.regressor_
    if hasattr(svr, "epsilon_"):
        return float(svr.epsilon_)
    if "epsilon" in svr.get_params():
        return float(svr.epsilon)
    if not len(svr.support_):
        return 0.0
    # scikit-learn's NuSVR: no support vector lies inside the tube, and the free ones lie on it.
    rows = svr.support_
    return float(np.abs(model.target_.transform(y[rows]) - model.predict_scaled(X[rows])).min())


def tube_bounds(model: TableModel, epsilon: float, scaled: Array) -> tuple[Array, Array]:
    """The tube's lower and upper edge around predictions on the regressor's scale."""
    inverse = model.target_.inverse_transform
    return inverse(scaled - epsilon), inverse(scaled + epsilon)


def place_rows(model: TableModel, epsilon: float, scaled: Array, y: Array) -> TubeRows:
    excess = np.abs(model.target_.transform(y) - scaled) - epsilon
    # The stopping rule places a row on the edge no more precisely than this.
    margin = max(_ROUNDING, getattr(model.regressor_, "tol", 0))
    lower, upper = tube_bounds(model, epsilon, scaled)
    return TubeRows(lower, upper, on_edge=np.abs(excess) <= margin, outside=excess > margin)
