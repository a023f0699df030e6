"""Is the winner really better? Paired differences on rows that tuned no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, log2

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from svrlab.evaluation.summary import Comparison, Estimate
from svrlab.search.selection import Array, Judge, as_loss, from_mean_loss, row_losses

ALPHA = 0.05  # the chance of calling any equally good model different
_DRAWS = 4_000
_MOST_UNITS = 500  # more are merged at random, which leaves them independent
_ROUNDING = 1e-6  # of the targets' spread: models that predict this alike do not differ


@dataclass(frozen=True)
class Evidence:
    estimates: dict[str, Estimate]
    comparisons: list[Comparison]


def holm(p_values: Sequence[float], family: int) -> list[float]:
    """Holm's adjustment, for tests that were picked from `family` possible ones."""
    adjusted, running = [1.0] * len(p_values), 0.0
    for rank, k in enumerate(np.argsort(p_values, kind="stable")):
        running = max(running, min(1.0, (family - rank) * p_values[k]))
        adjusted[k] = running
    return adjusted


def units_needed(comparisons: int) -> int:
    """With fewer, no outcome of the sign-flip test could be called a difference."""
    return ceil(log2(2 * comparisons / ALPHA))


@np.errstate(invalid="ignore")
def compare_on_test(
    predictions: Mapping[str, Array], winner: str, judge: Judge, units: NDArray[np.int64], seed: int
) -> Evidence:
    """A sign-flip test, and t intervals, over units: rows, groups or blocks of time."""
    rng = np.random.default_rng(seed)
    unit = np.unique(units, return_inverse=True)[1]
    unit = rng.permutation(unit.max() + 1)[unit] % _MOST_UNITS
    n_units = unit.max() + 1
    weight = np.ones(len(unit)) if judge.weight is None else judge.weight
    totals = {
        name: np.bincount(
            unit, weight * row_losses(judge.metric, judge.actual - p, judge.tolerance)
        )
        for name, p in predictions.items()
    }

    def interval(total: NDArray[np.number]) -> Array:
        """A bootstrap's would be far too narrow with the few groups that test rows often have."""
        centre = total.sum() / weight.sum()
        surplus = total - centre * np.bincount(unit, weight)
        error = np.sqrt(n_units * surplus.var(ddof=1)) / weight.sum()
        return _interval(judge, centre, error, n_units - 1)

    bounds = {name: interval(total) for name, total in totals.items() if n_units > 1}
    signs = rng.choice([-1.0, 1.0], (_DRAWS, n_units))
    p_values = {}
    for name in predictions.keys() - {winner}:
        differences = totals[name] - totals[winner]
        # Counted this way round, the NaN of two infinite losses is no evidence.
        smaller = np.abs(signs @ differences) < abs(differences.sum()) * (1 - 1e-12)
        p_values[name] = (1 + _DRAWS - smaller.sum()) / (1 + _DRAWS)
    # The winner was chosen without these rows, so only the comparisons with it count.
    return _evidence(predictions, winner, judge, bounds, p_values, len(p_values))


@np.errstate(invalid="ignore", divide="ignore")
def compare_nested(
    predictions: Mapping[str, Array], winner: str, judge: Judge, held_to_train: float
) -> Evidence:
    """Nadeau and Bengio's t-test over the outer folds, which allows for their shared rows."""
    losses = {name: judge.fold_losses(predicted) for name, predicted in predictions.items()}
    freedom = len(judge.fold_sizes) - 1
    if freedom == 0:
        return _evidence(
            predictions, winner, judge, {}, dict.fromkeys(losses.keys() - {winner}, 1.0), 1
        )

    def standard_error(values: Array) -> float:
        return float(np.sqrt((1 / len(values) + held_to_train) * values.var(ddof=1)))

    pooled = {name: judge.mean_loss(predicted) for name, predicted in predictions.items()}
    bounds = {}
    for name, by_fold in losses.items():
        error = standard_error(by_fold) * pooled[name] / (by_fold.mean() or 1)
        bounds[name] = _interval(judge, pooled[name], error, freedom)
    p_values = {}
    for name in losses.keys() - {winner}:
        differences = _fold_differences(losses[name], losses[winner], judge)
        t = abs(differences.mean()) / max(standard_error(differences), np.finfo(float).tiny ** 0.5)
        # A model that is better in most folds and far worse in one is not the better one.
        agrees = differences.mean() * (pooled[name] - pooled[winner]) > 0
        p_values[name] = float(2 * stdtr(freedom, -t)) if agrees else 1.0
    # The winner was chosen on these same rows, so every pair was in the running.
    return _evidence(
        predictions, winner, judge, bounds, p_values, len(losses) * (len(losses) - 1) // 2
    )


def _fold_differences(losses: Array, others: Array, judge: Judge) -> Array:
    """Of logarithms: else a far worse model's own spread over the folds hides how bad it is."""
    if judge.metric == "within_tolerance":
        return losses - others
    # Below this, a loss is rounding.
    least = row_losses(judge.metric, _ROUNDING * judge.actual.std(keepdims=True), None)
    return np.log(losses + least) - np.log(others + least)


def _interval(judge: Judge, mean_loss: float, standard_error: float, freedom: int) -> Array:
    reach: Array = stdtrit(freedom, 0.975) * standard_error * np.array([-1, 1])
    if judge.metric == "within_tolerance":
        return np.clip(mean_loss + reach, 0, 1)
    # On the log scale, since a loss is positive and skewed.
    return mean_loss * np.exp(reach / (mean_loss or 1))


def _evidence(
    predictions: Mapping[str, Array],
    winner: str,
    judge: Judge,
    bounds: Mapping[str, Array],
    p_values: Mapping[str, float],
    family: int,
) -> Evidence:
    metric = judge.metric
    values = {name: judge.scores(predicted)[metric] for name, predicted in predictions.items()}
    centre = np.average(judge.actual, weights=judge.weight)
    variance = float(np.average((judge.actual - centre) ** 2, weights=judge.weight))
    estimates = {}
    for name, mean_losses in bounds.items():
        low, high = sorted(from_mean_loss(metric, float(loss), variance) for loss in mean_losses)
        if np.isfinite([low, values[name], high]).all():
            estimates[name] = Estimate(value=values[name], low=low, high=high)

    others = [name for name in predictions if name != winner]
    alike = {
        name: np.abs(predictions[name] - predictions[winner]).max() <= _ROUNDING * variance**0.5
        for name in others
    }
    adjusted = holm([1.0 if alike[name] else p_values[name] for name in others], family)
    losses = {name: as_loss(metric, value) for name, value in values.items()}  # maybe infinite
    comparisons = [
        Comparison(
            model=name,
            difference=0 if losses[name] == losses[winner] else losses[name] - losses[winner],
            p_value=p_value,
            different=p_value <= ALPHA,
        )
        for name, p_value in zip(others, adjusted, strict=True)
    ]
    return Evidence(estimates, comparisons)
