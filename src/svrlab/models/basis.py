"""Polynomial terms of standardised features."""

from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from svrlab.models.preprocessing import Array, centre_and_spread

MOST_TERMS = 5_000  # the normal equations of this many take 200 MB
_ROWS_FOR_A_SLOPE = 10  # or a fifth of a small table: a rarer level gets an offset only
_LEAST_SPREAD = 0.25  # of the spread that a product of unrelated features would have


class TooManyTermsError(ValueError):
    """A degree that would not fit in memory, refused before any term is built."""


def highest_powers(X: Array, degree: int) -> NDArray[np.int64]:
    """For each column: with k distinct values, powers beyond k - 1 add nothing."""
    steps = (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0)
    return np.minimum(steps, degree)


def count_terms(powers: NDArray[np.int64], degree: int) -> int:
    """The number of terms, the constant included, without listing them."""
    by_degree = np.ones(1)
    for power in powers:
        by_degree = np.convolve(by_degree, np.ones(power + 1))[: degree + 1]
    return int(by_degree.sum())


def _is_rare(n_rows: float, total: float) -> bool:
    return n_rows < min(_ROWS_FOR_A_SLOPE, total / 5)


class PolynomialBasis(BaseEstimator):
    """Products of features up to a total degree; the first term is the constant.

    Raw powers of, say, a year are parallel to fifteen digits, so features are standardised first.
    0/1 columns are left alone, which keeps products of exclusive levels at exactly zero.

    A product can all but vanish in the training rows, as when a level occurs only near a feature's
    mean. Scaled to unit variance, it would escape any penalty and explode on new rows. So whoever
    scales the terms takes `least_spread_` as a floor.
    """

    def __init__(self, degree: int = 1) -> None:
        self.degree = degree

    def fit(self, X: Array, sample_weight: Array | None = None) -> Self:
        powers = highest_powers(X, self.degree)
        n_terms = count_terms(powers, self.degree)
        if n_terms > MOST_TERMS:
            raise TooManyTermsError(
                f"degree {self.degree} in {X.shape[1]} features has {n_terms:,} terms, "
                f"and the limit is {MOST_TERMS:,}"
            )
        # A light row still counts as a row.
        counts = np.ones(len(X)) if sample_weight is None else np.maximum(sample_weight, 1)
        indicator = ((X == 0) | (X == 1)).all(axis=0)
        centre, spread = centre_and_spread(X, sample_weight)
        self.centre_, self.spread_ = np.where(indicator, 0, centre), np.where(indicator, 1, spread)
        is_on: dict[int, NDArray[np.bool_]] = {}  # the rows of each level, which only products need
        for j in np.flatnonzero(powers == 1).tolist() if self.degree > 1 else []:
            values, which = np.unique(X[:, j], return_inverse=True)
            n_rows = np.bincount(which, counts)
            # Of two values, a rare one is a rare level, however it is coded.
            if _is_rare(n_rows.min(), counts.sum()):
                rare, common = values[np.argsort(n_rows)]
                self.centre_[j], self.spread_[j] = common, rare - common
                is_on[j] = X[:, j] == rare
            elif indicator[j]:
                is_on[j] = X[:, j] == 1
        self._list_terms(powers, is_on, counts)
        return self

    def _list_terms(
        self, powers: NDArray[np.int64], is_on: dict[int, NDArray[np.bool_]], counts: Array
    ) -> None:
        on = np.array(list(is_on.values()), dtype=float).reshape(len(is_on), len(counts))
        exclusive = np.zeros((len(powers), len(powers)), dtype=bool)
        exclusive[np.ix_(list(is_on), list(is_on))] = on @ on.T == 0
        total = counts.sum()

        @cache
        def rows_with(levels: tuple[int, ...]) -> float:
            return counts @ np.all([is_on[j] for j in levels], axis=0) if levels else total

        # Each term is an earlier one times a feature, no lower than those that it has.
        terms: list[tuple[int, ...]] = [()]
        parents, shares = [0], [0.0]
        for parent, term in enumerate(terms):
            for j in range(term[-1] if term else 0, len(powers) if len(term) < self.degree else 0):
                if term.count(j) == powers[j] or any(exclusive[i, j] for i in term):
                    continue
                levels = tuple(i for i in (*term, j) if i in is_on)
                is_slope = len(levels) <= len(term)
                if is_slope and _is_rare(rows_with(levels), total):
                    continue
                terms.append((*term, j))
                parents.append(parent)
                shares.append(rows_with(levels) / total if term and is_slope else 0.0)
        self.parents_ = np.array(parents)
        self.factors_ = np.array([term[-1] if term else 0 for term in terms])
        self.least_spread_ = _LEAST_SPREAD * np.sqrt(shares[1:])

    def transform(self, X: Array) -> Array:
        features = np.ascontiguousarray(((X - self.centre_) / self.spread_).T)
        terms = np.empty((len(self.parents_), len(X)))
        terms[0] = 1
        for k in range(1, len(terms)):
            np.multiply(terms[self.parents_[k]], features[self.factors_[k]], out=terms[k])
        return terms.T
