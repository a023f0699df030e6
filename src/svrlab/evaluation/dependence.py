"""Partial dependence: the mean prediction as one column moves and the others keep their values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svrlab.data.dataset import Dataset
from svrlab.data.dates import date_part, dates_of_trend
from svrlab.data.schema import DatePart, Feature
from svrlab.search.selection import Array
from svrlab.training.fitting import Fit, weights

_BACKGROUND_ROWS = 100
_TOP_COLUMNS = 4
_MOST_LEVELS = 12
_STEPS = 20
_DATE_STEPS = 60  # enough to show the seasons of several years


class _Cycle(NamedTuple):
    name: str
    sine: DatePart
    cosine: DatePart
    start: int
    length: float


_YEAR = _Cycle("month", "year sin", "year cos", 1, 12)
_DAY = _Cycle("hour", "hour sin", "hour cos", 0, 24)


class _Sweep(NamedTuple):
    """One way to move a column."""

    name: str
    shown: ArrayLike
    settings: dict[int, Array]  # for each feature that moves, its value at every step


def partial_dependence(
    fit: Fit, dataset: Dataset, ranked: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """As in `Results.dependence`. Of a date's trend and cycles, the one with the most effect."""
    train, schema = fit.split.train, dataset.schema
    rows = np.random.default_rng(fit.recipe.seed).permutation(train)[:_BACKGROUND_ROWS]

    def line(sweep: _Sweep) -> pd.DataFrame:
        steps = np.size(sweep.shown)
        moved = np.tile(dataset.X[rows], (steps, 1))
        for j, values in sweep.settings.items():
            moved[:, j] = np.repeat(values, len(rows))
        predictions = fit.model.predict(moved).reshape(steps, -1)
        mean = np.average(predictions, axis=1, weights=weights(dataset, rows))
        return pd.DataFrame({"value": sweep.shown, "prediction": mean})

    dependence = {}
    for column in ranked[:_TOP_COLUMNS]:
        features = {j: schema.features[j] for j in schema.features_by_column[column]}
        sweeps = _sweeps(features, {j: dataset.X[train, j] for j in features})
        if lines := {sweep.name: line(sweep) for sweep in sweeps if np.size(sweep.shown) > 1}:
            name, _ = max(lines.items(), key=lambda item: np.ptp(item[1]["prediction"]))
            dependence[name] = lines[name]
    return dependence


def _sweeps(features: dict[int, Feature], known: dict[int, Array]) -> Iterator[_Sweep]:
    parts = {feature.part: j for j, feature in features.items() if feature.part}
    for j, feature in features.items():
        if feature.levels is not None:
            values, counts = np.unique(known[j], return_counts=True)
            values = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
            names = ["(blank)" if np.isnan(v) else feature.levels[int(v)] for v in values]
            yield _Sweep(feature.name, names, {j: values})
        elif feature.part is None:
            values = _steps(known[j], _STEPS, trim=0.02)
            yield _Sweep(feature.name, values, {j: values})
        elif feature.part == "trend":  # the season moves with the date
            values = _steps(known[j], _DATE_STEPS, trim=0)
            dates = dates_of_trend(values)
            season = {
                parts[p]: date_part(dates, p) for p in (_YEAR.sine, _YEAR.cosine) if p in parts
            }
            shown = pd.to_datetime(np.round(dates.days * 86_400).astype("datetime64[s]"))
            yield _Sweep(feature.name, shown, {j: values} | season)

    for cycle in [_DAY] if "trend" in parts else [_DAY, _YEAR]:
        if cycle.sine in parts and cycle.cosine in parts:
            pair = parts[cycle.sine], parts[cycle.cosine]
            turns = np.arctan2(known[pair[0]], known[pair[1]]) / (2 * np.pi)
            # Rounded, or leap years would put some first days of January at the year's end.
            places = np.round(turns * cycle.length * 10) % (cycle.length * 10) / 10
            places, first = np.unique(places, return_index=True)
            kept = np.flatnonzero(~np.isnan(places))[:: len(places) // _DATE_STEPS + 1]
            name = f"{features[pair[0]].column} ({cycle.name})"
            yield _Sweep(name, cycle.start + places[kept], {j: known[j][first[kept]] for j in pair})


def _steps(cells: Array, most: int, trim: float) -> Array:
    """The values that occur or, if they are many, even steps over all but the outermost."""
    known = cells[~np.isnan(cells)]
    if len(values := np.unique(known)) <= most:
        return values
    low, high = np.quantile(known, [trim, 1 - trim])
    return np.unique(np.linspace(low, high, most))
