"""What is fitted to the features and the target inside each fold."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

Array = NDArray[np.float64]
_BLANK = -2.0  # a blank category is a level of its own; -1 is a level never seen
_LONG_TAILED = 5.0  # kurtosis; a normal distribution has 3, and an exponential one 9


def centre_and_spread(values: Array, weight: Array | None) -> tuple[Array, Array]:
    """Mean and population SD of each column. A constant column gets a spread of 1."""
    share = np.full(len(values), 1 / len(values)) if weight is None else weight / weight.sum()
    centre = np.einsum("i,i...", share, values)
    spread = np.sqrt(np.einsum("i,i...", share, (values - centre) ** 2))
    # The mean of equal numbers is rounded, which leaves a constant with a tiny SD.
    varies = (np.ptp(values, axis=0) > 0) & (spread > 0)
    return centre, np.where(varies, spread, 1.0)


def median_and_spread(values: Array, fallback: Array) -> tuple[Array, Array]:
    """From each column's quartiles. Where those coincide, the spread is `fallback`."""
    low, median, high = np.percentile(values, [25, 50, 75], axis=0)
    # 1.349 is the IQR of a standard normal, so gamma keeps its meaning.
    return median, np.where(high > low, (high - low) / 1.349, fallback)


class FeatureEncoder(BaseEstimator):
    """Imputes and scales numbers, and turns level indices into 0/1 columns after them.

    The 0/1 columns stay unscaled: scaling would put a rare level far from every other row.

    Under standard scaling, a long tail squeezes most rows together and leaves a few so far out that
    a kernel has nothing to go on. "compressed" first takes the asinh of such a column, which is
    linear in its bulk and logarithmic in its tails. "auto" is standard until a search settles it.
    """

    def __init__(
        self, categorical: tuple[int, ...] = (), scaling: str = "standard", drop_first: bool = False
    ) -> None:
        self.categorical = categorical
        self.scaling = scaling
        self.drop_first = drop_first

    def fit(self, X: Array, sample_weight: Array | None = None) -> Self:
        self.numeric_ = np.array([j for j in range(X.shape[1]) if j not in self.categorical], int)
        numbers = X[:, self.numeric_]
        self.fill_ = np.array([_median(column) for column in numbers.T])
        numbers = np.where(np.isnan(numbers), self.fill_, numbers)
        self.centre_, self.spread_ = centre_and_spread(numbers, sample_weight)
        self.compressed_ = np.empty(0, int)  # among the numbers
        if self.scaling == "robust" and numbers.size:
            self.centre_, self.spread_ = median_and_spread(numbers, self.spread_)
        elif self.scaling == "compressed" and numbers.size:
            squares = ((numbers - self.centre_) / self.spread_) ** 2
            kurtosis = np.average(squares**2, axis=0, weights=sample_weight)
            self.bulk_centre_, self.bulk_spread_ = median_and_spread(numbers, self.spread_)
            has_middle = ((numbers > numbers.min(axis=0)) & (numbers < numbers.max(axis=0))).any(0)
            self.compressed_ = np.flatnonzero((kurtosis > _LONG_TAILED) & has_middle)
            self.centre_, self.spread_ = centre_and_spread(self._numbers(X), sample_weight)
        elif self.scaling == "none":
            self.centre_, self.spread_ = np.zeros_like(self.fill_), np.ones_like(self.fill_)

        self.levels_, self.shares_ = [], []
        for j in self.categorical:
            levels, counts = np.unique(np.nan_to_num(X[:, j], nan=_BLANK), return_counts=True)
            order = np.argsort(levels == _BLANK, kind="stable")  # blank last: never the baseline
            self.levels_.append(levels[order])
            self.shares_.append(counts[order] / len(X))
        return self

    def transform(self, X: Array) -> Array:
        blocks = [(self._numbers(X) - self.centre_) / self.spread_]
        for j, levels, shares in zip(self.categorical, self.levels_, self.shares_, strict=True):
            matches = np.nan_to_num(X[:, j], nan=_BLANK)[:, None] == levels
            # An unseen level is the average level, not whichever happens to be the baseline.
            block = np.where(matches.any(axis=1, keepdims=True), matches, shares)
            blocks.append(block[:, self._first(levels) :])
        return np.ascontiguousarray(np.hstack(blocks))

    def sources(self) -> list[tuple[int, int | None]]:
        """For each output, its input column and level (None for a number, negative for blank)."""
        numbers: list[tuple[int, int | None]] = [(int(j), None) for j in self.numeric_]
        return numbers + [
            (j, int(level))
            for j, levels in zip(self.categorical, self.levels_, strict=True)
            for level in levels[self._first(levels) :]
        ]

    def _numbers(self, X: Array) -> Array:
        numbers = X[:, self.numeric_]
        numbers = np.where(np.isnan(numbers), self.fill_, numbers)
        for j in self.compressed_:
            numbers[:, j] = np.arcsinh(
                (numbers[:, j] - self.bulk_centre_[j]) / self.bulk_spread_[j]
            )
        return numbers

    def _first(self, levels: Array) -> int:
        return int(self.drop_first and len(levels) > 1)


def _median(column: Array) -> float:
    known = np.sort(column[~np.isnan(column)])  # np.nanmedian is slow on the rows of a tiny fold
    return float(known[(len(known) - 1) // 2] + known[len(known) // 2]) / 2 if len(known) else 0.0


class TargetScaler(BaseEstimator):
    """An increasing transform of the target, then standardisation."""

    def __init__(self, kind: str = "none", scale: bool = True) -> None:
        self.kind = kind
        self.scale = scale

    def fit(self, y: Array, sample_weight: Array | None = None) -> Self:
        self.shift_, self.unit_, self.power_ = 0.0, 1.0, 1.0
        if self.kind == "log":
            if y.min() < 0 or y.max() == 0:
                raise ValueError("target_transform 'log' needs a target with no negative values")
            # The smallest positive value, unlike the usual 1, does not depend on the unit.
            self.shift_ = 0.0 if y.min() > 0 else -float(y[y > 0].min())
        elif self.kind == "power":
            from scipy.stats import yeojohnson_normmax

            self.shift_, self.unit_ = map(float, centre_and_spread(y, sample_weight))
            # Between 0 and 2, every prediction has an inverse.
            self.power_ = float(np.clip(yeojohnson_normmax((y - self.shift_) / self.unit_), 0, 2))
        self.centre_, self.spread_ = 0.0, 1.0
        if self.scale:
            self.centre_, self.spread_ = map(float, centre_and_spread(self._bend(y), sample_weight))
        return self

    def transform(self, y: Array) -> Array:
        return (self._bend(y) - self.centre_) / self.spread_

    def inverse_transform(self, scaled: Array) -> Array:
        bent = scaled * self.spread_ + self.centre_
        if self.kind == "none":
            return bent
        from scipy.special import inv_boxcox1p

        with np.errstate(over="ignore"):
            if self.kind == "log":
                return np.exp(bent) + self.shift_
            straight = np.sign(bent) * inv_boxcox1p(np.abs(bent), self._powers(bent))
            return straight * self.unit_ + self.shift_

    def _bend(self, y: Array) -> Array:
        if self.kind == "none":
            return y
        standard = (y - self.shift_) / self.unit_
        if self.kind == "log":
            with np.errstate(divide="ignore"):  # a new row may lie below every training row
                return np.log(np.maximum(standard, 0))
        from scipy.special import boxcox1p

        return np.sign(standard) * boxcox1p(np.abs(standard), self._powers(standard))

    def _powers(self, values: Array) -> Array:
        """Yeo and Johnson's power for each side of zero."""
        return np.where(values >= 0, self.power_, 2 - self.power_)
