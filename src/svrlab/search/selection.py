"""The measures of error, and the rules that choose by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

from svrlab.config.model import Metric

Array = NDArray[np.float64]


def row_losses(metric: Metric, residuals: Array, tolerance: float | None) -> Array:
    """Each row's share of the blame: the metric worsens with the mean of these."""
    if metric == "mae":
        return np.abs(residuals)
    if metric == "within_tolerance":
        assert tolerance is not None
        # A row on the edge of a tube of that width is within it, whichever way it was rounded.
        return (np.abs(residuals) > tolerance * (1 + 1e-9)).astype(np.float64)
    with np.errstate(over="ignore"):
        return residuals**2


def from_mean_loss(metric: Metric, mean_loss: float, variance: float) -> float:
    """The metric's value, given the mean of `row_losses` and the targets' variance."""
    if metric == "r2":
        return 1 - mean_loss / variance if variance > 0 else np.nan
    return {"rmse": mean_loss**0.5, "mae": mean_loss, "within_tolerance": 1 - mean_loss}[metric]


def measure(
    actual: Array, predicted: Array, weight: Array | None = None, tolerance: float | None = None
) -> dict[str, float]:
    """Every metric that applies. R² is NaN where the targets do not vary."""
    share = np.full(len(actual), 1 / len(actual)) if weight is None else weight / weight.sum()
    variance = float(share @ (actual - share @ actual) ** 2) if np.ptp(actual) > 0 else 0.0
    metrics: list[Metric] = ["rmse", "mae", "r2"]
    if tolerance is not None:
        metrics.append("within_tolerance")
    residuals = actual - predicted
    return {
        metric: from_mean_loss(
            metric, float(share @ row_losses(metric, residuals, tolerance)), variance
        )
        for metric in metrics
    }


def as_loss(metric: Metric, value: float) -> float:
    """The metric turned so that lower is better and zero is perfect."""
    loss = 1 - value if metric in ("r2", "within_tolerance") else value
    return float(loss) if np.isfinite(loss) else inf


@dataclass(frozen=True)
class Judge:
    """Scores held-out predictions, given for the folds' validation rows one after another."""

    actual: Array
    weight: Array | None
    fold_sizes: Sequence[int]
    metric: Metric
    tolerance: float | None
    pooled: bool
    repeats: int = 1  # how many times the folds go through the rows

    def scores(self, predicted: Array) -> dict[str, float]:
        if self.pooled:
            return measure(self.actual, predicted, self.weight, self.tolerance)
        by_fold = [
            measure(self.actual[rows], predicted[rows], self._weight(rows), self.tolerance)
            for rows in self._folds()
        ]
        return {name: float(np.mean([fold[name] for fold in by_fold])) for name in by_fold[0]}

    def loss(self, scores: dict[str, float]) -> float:
        return as_loss(self.metric, scores[self.metric])

    def mean_loss(self, predicted: Array) -> float:
        """The mean of `row_losses`."""
        losses = row_losses(self.metric, self.actual - predicted, self.tolerance)
        return float(np.average(losses, weights=self.weight))

    def fold_losses(self, predicted: Array) -> Array:
        """The mean of `row_losses` in each fold."""
        losses = row_losses(self.metric, self.actual - predicted, self.tolerance)
        return np.array([np.average(losses[r], weights=self._weight(r)) for r in self._folds()])

    def standard_error(self, predicted: Array) -> float:
        """Of the loss, from its spread over the folds. Repeats bring no new rows."""
        losses = self.fold_losses(predicted)
        if len(losses) < 2 or not losses.any():
            return 0.0
        relative = losses.std(ddof=1) / (len(losses) / self.repeats) ** 0.5 / losses.mean()
        growth = (1 + relative) ** 0.5 - 1 if self.metric == "rmse" else relative
        return self.loss(self.scores(predicted)) * float(growth)

    def _folds(self) -> list[slice]:
        ends = np.cumsum(self.fold_sizes)
        return [slice(end - size, end) for end, size in zip(ends, self.fold_sizes, strict=True)]

    def _weight(self, rows: slice) -> Array | None:
        return None if self.weight is None else self.weight[rows]


def first_best(losses: Sequence[float]) -> int:
    """The first of the lowest losses; those equal but for rounding count as equal."""
    threshold = min(losses) * (1 + 1e-9)
    return next(k for k, loss in enumerate(losses) if loss <= threshold)


def simplest_within(
    losses: Sequence[float], complexities: Sequence[tuple[float, ...]], margin: float
) -> int:
    """The least complex of the candidates whose loss is within `margin` of the lowest."""
    as_good = [k for k, loss in enumerate(losses) if loss <= min(losses) + margin]
    return min(as_good, key=lambda k: (complexities[k], losses[k]))
