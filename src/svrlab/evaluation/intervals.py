"""Conformal prediction intervals, and the rows to which they may not apply."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def half_width(residuals: Array, level: float) -> float | None:
    """The conformal quantile of sorted absolute residuals; None if they are too few for it."""
    rank = ceil((len(residuals) + 1) * level - 1e-9)
    return float(residuals[rank - 1]) if rank <= len(residuals) else None


def rows_needed(level: float) -> int:
    return ceil(level / (1 - level) - 1e-9)


def feature_ranges(X: Array) -> Array:
    """Each feature's minimum and maximum, blanks aside; NaN for a feature that is all blank."""
    return np.array([np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)])


def out_of_range(X: Array, ranges: Array) -> NDArray[np.bool_]:
    """The cells beyond `feature_ranges`. An unseen level is -1, and so beyond them."""
    return (ranges[0] > X) | (ranges[1] < X)
