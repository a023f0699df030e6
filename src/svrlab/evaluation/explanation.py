"""What a fitted model does with its features: curves, importance and partial dependence."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svrlab.data.dataset import Dataset
from svrlab.data.dates import date_part, dates_of_trend
from svrlab.data.splits import Rows
from svrlab.evaluation.assessment import Assessment
from svrlab.evaluation.probes import ProbePoints
from svrlab.models.tube import tube_bounds
from svrlab.search.selection import measure
from svrlab.training.fitting import Fit, weights

_SHUFFLES = 3
_MOST_PREDICTIONS = 30_000  # for the importance of all columns together
_BACKGROUND_ROWS = 100
_TOP_FEATURES = 4
_STEPS = 20
_DATE_STEPS = 60  # enough to show the seasons of several years


def only_feature(dataset: Dataset) -> str | None:
    """The feature's name, if there is just one and it is a number."""
    first, *others = dataset.schema.features
    return first.name if not others and first.levels is None else None


def curve(fit: Fit, assessment: Assessment, dataset: Dataset, probes: ProbePoints) -> pd.DataFrame:
    """As in `Results.curves`."""
    known = dataset.X[fit.split.train, 0]
    low, high = np.nanmin(known), np.nanmax(known)
    shown = np.concatenate([dataset.X[:, 0], probes.X[:, 0]])
    margin = 0.1 * (high - low)
    wide = np.linspace(np.nanmin(shown) - margin, np.nanmax(shown) + margin, 100)
    x = np.concatenate([wide[wide < low], np.linspace(low, high, 300), wide[wide > high]])

    scaled = fit.model.predict_scaled(x[:, None])
    predicted = fit.model.target_.inverse_transform(scaled)
    frame = pd.DataFrame({"x": x, "prediction": predicted, "in_range": (low <= x) & (x <= high)})
    if intervals := assessment.summary.intervals:
        frame["lower"], frame["upper"] = assessment.calibration.bounds(predicted, intervals.level)
    if assessment.epsilon is not None:
        frame["tube_lower"], frame["tube_upper"] = tube_bounds(
            fit.model, assessment.epsilon, scaled
        )
    return frame


def permutation_importance(fit: Fit, dataset: Dataset) -> pd.DataFrame:
    """A column's features, such as the parts of a date, are shuffled together."""
    by_column: dict[str, list[int]] = {}
    for j, feature in enumerate(dataset.schema.features):
        by_column.setdefault(feature.column, []).append(j)
    rng = np.random.default_rng(fit.recipe.seed)
    rows = _sample(fit, rng, max(200, _MOST_PREDICTIONS // (_SHUFFLES * len(by_column))))
    X, y, weight = dataset.X[rows], dataset.y[rows], weights(dataset, rows)
    intact = measure(y, fit.model.predict(X), weight)["rmse"]

    orders = np.concatenate([rng.permutation(len(rows)) for _ in range(_SHUFFLES)])
    lines = []
    for column, features in by_column.items():
        shuffled = np.tile(X, (_SHUFFLES, 1))
        shuffled[:, features] = X[:, features][orders]
        predictions = fit.model.predict(shuffled).reshape(_SHUFFLES, -1)
        rises = [measure(y, predicted, weight)["rmse"] - intact for predicted in predictions]
        lines.append({"column": column, "importance": np.mean(rises), "spread": np.std(rises)})
    return pd.DataFrame(lines).sort_values(
        "importance", ascending=False, kind="stable", ignore_index=True
    )


def partial_dependence(
    fit: Fit, dataset: Dataset, importance: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The mean prediction as one feature moves and the others keep their rows' values."""
    rank = {column: k for k, column in enumerate(importance["column"])}
    features = dataset.schema.features
    # Of a date's features, the trend has the column's name.
    whole = [j for j, feature in enumerate(features) if feature.name == feature.column]
    rows = _sample(fit, np.random.default_rng(fit.recipe.seed), _BACKGROUND_ROWS)
    dependence = {}
    for j in sorted(whole, key=lambda j: rank[features[j].column])[:_TOP_FEATURES]:
        known = dataset.X[fit.split.train, j]
        known = known[~np.isnan(known)]
        values, counts = np.unique(known, return_counts=True)
        levels = features[j].levels
        is_date = features[j].part == "trend"
        if levels is not None:
            values = np.sort(values[np.argsort(-counts, kind="stable")[:12]])
        elif is_date and len(values) > _STEPS:
            values = np.linspace(values[0], values[-1], _DATE_STEPS)
        elif len(values) > _STEPS:
            low, high = np.quantile(known, [0.02, 0.98])
            values = np.unique(np.linspace(low, high, _STEPS))
        if len(values) < 2:
            continue
        moved = np.tile(dataset.X[rows], (len(values), 1))
        moved[:, j] = np.repeat(values, len(rows))
        shown: ArrayLike = values if levels is None else [levels[int(v)] for v in values]
        if is_date:
            # The season moves with the date. Weekdays and hours are too short to draw.
            dates = dates_of_trend(values)
            shown = pd.to_datetime(np.round(dates.days * 86_400).astype("datetime64[s]"))
            for k, other in enumerate(features):
                if other.column == features[j].column and other.part in ("year sin", "year cos"):
                    moved[:, k] = np.repeat(date_part(dates, other.part), len(rows))
        predictions = fit.model.predict(moved).reshape(len(values), -1)
        dependence[features[j].name] = pd.DataFrame(
            {
                "value": shown,
                "prediction": np.average(predictions, axis=1, weights=weights(dataset, rows)),
            }
        )
    return dependence


def _sample(fit: Fit, rng: np.random.Generator, size: int) -> Rows:
    """Of the test rows if there are any, since overfitting looks like importance."""
    return rng.permutation(fit.split.test if len(fit.split.test) > 1 else fit.split.train)[:size]
