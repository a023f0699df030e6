"""Scores all the cells of a path from their predictions, without asking a model for them again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config, metrics
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics._scorer import _MultimetricScorer, _PassthroughScorer, _Scorer
from sklearn.model_selection._validation import _score

Array = NDArray[np.float64]
Score = float | dict[str, float]


def _mean_squared_error(y: Array, errors: Array, weights: Array | None) -> Array:
    return np.average(errors**2, axis=1, weights=weights)


def _root_mean_squared_error(y: Array, errors: Array, weights: Array | None) -> Array:
    return np.sqrt(_mean_squared_error(y, errors, weights))


def _mean_absolute_error(y: Array, errors: Array, weights: Array | None) -> Array:
    return np.average(np.abs(errors), axis=1, weights=weights)


def _r2(y: Array, errors: Array, weights: Array | None) -> Array:
    variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    return 1 - _mean_squared_error(y, errors, weights) / variance


# scikit-learn takes longer to check a metric's arguments than a small cell takes to fit.
_FORMULAS = {
    metrics.r2_score: _r2,
    metrics.mean_squared_error: _mean_squared_error,
    metrics.root_mean_squared_error: _root_mean_squared_error,
    metrics.mean_absolute_error: _mean_absolute_error,
}


class _Predicted(RegressorMixin, BaseEstimator):
    """Stands in for a fitted model whose predictions are known."""

    def __init__(self, predictions: Array) -> None:
        self.predictions = predictions

    def predict(self, X: Any) -> Array:
        return self.predictions


@dataclass(frozen=True)
class Scoring:
    scorer: Callable[..., Any]
    error_score: float | str

    def needs_only_predictions(self, params: Mapping[str, Any]) -> bool:
        """False if a scorer may look at the model, or route metadata through it."""
        if params and get_config()["enable_metadata_routing"]:
            return False
        return all(
            type(scorer) is _PassthroughScorer
            or (type(scorer) is _Scorer and scorer._response_method == "predict")
            for scorer in self._scorers().values()
        )

    def of_model(self, model: Any, X: Any, y: Any, params: Mapping[str, Any]) -> Score:
        score: Score = _score(model, X, y, self.scorer, params, self.error_score)
        return score

    def of_predictions(self, predictions: Array, y: Any, params: Mapping[str, Any]) -> list[Score]:
        """One score for each row of `predictions`."""
        columns = {
            name: _by_formula(scorer, predictions, y, params.get("sample_weight"))
            for name, scorer in self._scorers().items()
        }
        known = {name: column for name, column in columns.items() if column is not None}
        if len(known) < len(columns):
            return [self.of_model(_Predicted(row), None, y, params) for row in predictions]
        if isinstance(self.scorer, _MultimetricScorer):
            return [dict(zip(known, row, strict=True)) for row in zip(*known.values(), strict=True)]
        return list(known["score"])

    def of_failure(self) -> Any:
        if isinstance(self.scorer, _MultimetricScorer):
            return dict.fromkeys(self.scorer._scorers, self.error_score)
        return self.error_score

    def _scorers(self) -> dict[str, Any]:
        is_several = isinstance(self.scorer, _MultimetricScorer)
        return self.scorer._scorers if is_several else {"score": self.scorer}  # type: ignore[attr-defined]


def _by_formula(scorer: Any, predictions: Array, y: Any, weights: Any) -> Array | None:
    """None where scikit-learn must decide: other metrics, and every odd case of these."""
    if type(scorer) is _PassthroughScorer:
        formula, sign = _r2, 1
    elif scorer._score_func in _FORMULAS and not scorer._kwargs:
        formula, sign = _FORMULAS[scorer._score_func], scorer._sign
    else:
        return None
    y = np.asarray(y)
    if y.dtype.kind not in "fiu" or y.shape != predictions.shape[1:]:
        return None
    if weights is not None:
        weights = np.asarray(weights, dtype=np.float64)
        if weights.shape != y.shape or not weights.sum() > 0:
            return None
    y = y.astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        scores = sign * formula(y, predictions - y, weights)
    return scores if np.isfinite(scores).all() else None
