"""The rows that lie outside what a model was trained on."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from svrlab.data.schema import Schema
from svrlab.models.preprocessing import Array


def feature_ranges(X: Array) -> Array:
    """Each feature's minimum, its maximum, and 1 if it has blanks. NaN ends if it is all blank."""
    return np.array([np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0), np.isnan(X).any(axis=0)])


def out_of_range(X: Array, ranges: Array) -> NDArray[np.bool_]:
    """The cells beyond `feature_ranges`. An unseen level is -1, and so beyond them.

    So is a blank where training had none: no validation has seen what filling it in does.
    """
    low, high, has_blanks = ranges
    return (low > X) | (high < X) | (np.isnan(X) & (has_blanks == 0))


def columns_out_of_range(X: Array, ranges: Array, schema: Schema) -> Counter[str]:
    """How many rows each of the user's columns puts out of range."""
    cells, by_column = out_of_range(X, ranges), schema.features_by_column
    return +Counter({name: int(cells[:, js].any(axis=1).sum()) for name, js in by_column.items()})
