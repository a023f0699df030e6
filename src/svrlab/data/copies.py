"""Rows that repeat an earlier row, and so must stay on its side of a split."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Rows = NDArray[np.int64]

_TOO_FEW_TO_FOLD = 5  # settings of the features
_FEW_SETTINGS = 30  # as in a designed experiment, if each has several rows


def first_copies(X: NDArray[np.float64], y: NDArray[np.float64]) -> Rows:
    """For each row, the first row with the same features and target, unless that is chance.

    New rows will repeat chance copies too. Kept together, they would take all the rows of one
    outcome away from training, and teach a model the opposite of what it is validated on.
    """

    def firsts(table: NDArray[np.float64]) -> Rows:
        # Adding zero turns -0.0 into 0.0, so that equal numbers have equal hashes.
        plain = pd.DataFrame(np.nan_to_num(table, nan=np.inf) + 0.0)
        codes, _ = pd.factorize(pd.util.hash_pandas_object(plain, index=False))
        return np.unique(codes, return_index=True)[1][codes]

    n_rows = len(y)
    n_settings = len(np.unique(firsts(X)))
    original = firsts(np.column_stack([X, y]))
    counts = np.bincount(original)
    n_distinct = np.count_nonzero(counts)
    few_settings = n_settings < _TOO_FEW_TO_FOLD or (
        n_settings < _FEW_SETTINGS and n_settings < n_rows / 3
    )
    few_targets = len(np.unique(y)) < n_distinct / 2
    # Chance also repeats features with another target, which pasting never does.
    often_differ = n_distinct / n_settings - 1 > (1 - n_distinct / n_rows) / 2
    if few_settings or (few_targets and often_differ):
        return np.arange(n_rows)
    is_common = counts[original] > max(10, n_rows / 20)  # such as a row of zeros
    return np.where(is_common, np.arange(n_rows), original)
