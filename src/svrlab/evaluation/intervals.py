"""Conformal prediction intervals."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy.stats import betabinom, rankdata

Array = NDArray[np.float64]
Labels = NDArray[np.int64]

_ROWS_PER_BAND = 40
_MOST_BANDS = 10
_MOST_PARTS = 5
_JUDGED_AT = 0.9  # one level decides, so that a model's intervals at all levels are nested
_WORTHWHILE_GAIN = 0.02  # of the interval score; a single width is easier to read
_LEAST_GAP = 0.5  # between bands, in their mean error; a refit can move predictions by less
_LEAST_SCALE = 0.01  # of the mean error: a band without errors must not divide by zero
_ONE_WIDTH = np.array([[0.0], [1.0]])  # as knots


@dataclass(frozen=True, eq=False)
class Calibration:
    """Out-of-fold errors, in units of the error that is usual at their prediction."""

    scores: Array  # sorted, and as many as the errors are worth in independent ones
    knots: Array  # increasing predictions in the first row, their usual errors in the second
    stops_at_zero: bool = False  # for a target that was never negative, such as a price

    @classmethod
    def of_one_width(cls, errors: Array) -> "Calibration":
        return cls(np.sort(errors), _ONE_WIDTH)

    def for_target(self, y: Array) -> "Calibration":
        return replace(self, stops_at_zero=bool(y.min() >= 0))

    def supports(self, level: float) -> bool:
        return not np.isnan(_conformal_quantile(self.scores, level))

    def margins(self, predicted: Array, level: float) -> Array:
        """Half of each interval's width; NaN if there are too few errors for the level."""
        return _conformal_quantile(self.scores, level) * np.interp(predicted, *self.knots)

    def bounds(self, predicted: Array, level: float) -> tuple[Array, Array]:
        margins = self.margins(predicted, level)
        # A negative prediction may be right, so the floor gives way beneath it.
        floor = np.minimum(2 * predicted, 0) if self.stops_at_zero else -np.inf
        return np.maximum(predicted - margins, floor), predicted + margins


def calibrate(predicted: Array, errors: Array, fold: Labels, units: Labels) -> Calibration:
    """From out-of-fold predictions. Rows of one unit, such as a group, may err together."""
    scores, knots = _scores_and_knots(predicted, errors, fold)
    # Fewer scores make the conformal quantile allow for more luck in the sample.
    worth = _effective_size(rankdata(scores), units)
    kept = np.sort(scores)[(2 * np.arange(worth) + 1) * len(scores) // (2 * worth)]
    return Calibration(kept, knots)


def _effective_size(values: Array, units: Labels) -> int:
    """How many independent rows would give the mean of these values as precisely."""
    deviations = values - values.mean()
    totals = np.bincount(np.unique(units, return_inverse=True)[1], deviations)
    n_rows, n_units = len(values), len(totals)
    if n_units in (1, n_rows) or not deviations.any():  # nothing shows that they err together
        return n_rows
    apart, together = n_rows * deviations.var(ddof=1), n_units * totals.var(ddof=1)
    return max(n_units, round(n_rows * apart / max(apart, together)))


def _scores_and_knots(predicted: Array, errors: Array, fold: Labels) -> tuple[Array, Array]:
    """Widths that follow the prediction, where that gives better intervals than one width.

    Each error is measured against the other folds' usual errors. Against its own fold's, it would
    look smaller than a new row's, most of all where the rows of a group err together.
    """
    n_bands = min(_MOST_BANDS, len(errors) // _ROWS_PER_BAND)
    parts = [fold % _MOST_PARTS == k for k in np.unique(fold % _MOST_PARTS)]
    if n_bands < 2 or not all((~part).sum() >= n_bands and errors[~part].any() for part in parts):
        return errors, _ONE_WIDTH

    usual = np.empty(len(errors))
    for part in parts:
        usual[part] = np.interp(predicted[part], *_knots(predicted[~part], errors[~part], n_bands))
    following, fixed = _interval_score(errors, usual), _interval_score(errors, np.ones_like(usual))
    knots = _knots(predicted, errors, n_bands)
    is_better = knots.shape[1] > 1 and following < fixed * (1 - _WORTHWHILE_GAIN)
    return (errors / usual, knots) if is_better else (errors, _ONE_WIDTH)


def _knots(predicted: Array, errors: Array, n_bands: int) -> Array:
    first, *others = np.array_split(np.argsort(predicted, kind="stable"), n_bands)
    bands = [first]
    for band in others:
        both = np.concatenate([bands[-1], band])
        gap = np.median(predicted[band]) - np.median(predicted[bands[-1]])
        if gap > _LEAST_GAP * errors[both].mean():
            bands.append(band)
        else:
            bands[-1] = both
    places = np.array([np.median(predicted[band]) for band in bands])
    usual = np.maximum([errors[band].mean() for band in bands], _LEAST_SCALE * errors.mean())
    if len(bands) == 1:
        return np.array([places, usual])

    # Errors that grow toward an end go on growing as far as the predictions reach.
    ends = np.array([predicted.min(), predicted.max()])
    slopes = (np.diff(usual) / np.diff(places))[[0, -1]]
    at_ends = usual[[0, -1]] + np.maximum(slopes * (ends - places[[0, -1]]), 0)
    return np.array([[ends[0], *places, ends[1]], [at_ends[0], *usual, at_ends[1]]])


def _interval_score(errors: Array, usual: Array) -> float:
    """Width plus a penalty for misses, which the true quantile minimises. Lower is better."""
    margins = usual * _conformal_quantile(np.sort(errors / usual), _JUDGED_AT)
    return float(np.mean(margins + np.maximum(errors - margins, 0) / (1 - _JUDGED_AT)))


def _rank(n_scores: int, level: float) -> int:
    return max(1, ceil((n_scores + 1) * level - 1e-9))


def _conformal_quantile(scores: Array, level: float) -> float:
    rank = _rank(len(scores), level)
    return float(scores[rank - 1]) if rank <= len(scores) else np.nan


def falls_short(covered: NDArray[np.bool_], units: Labels, level: float, n_scores: int) -> bool:
    """Are fewer rows covered than in 99% of samples, allowing for luck in the calibration too?"""
    rank, worth = _rank(n_scores, level), _effective_size(covered.astype(float), units)
    held = round(worth * covered.mean())
    return bool(betabinom.cdf(held, worth, rank, n_scores + 1 - rank) < 0.01)


def rows_needed(level: float) -> int:
    return ceil(level / (1 - level) - 1e-9)
