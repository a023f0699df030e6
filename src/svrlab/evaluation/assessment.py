"""One fitted model, measured: its scores, its tube, its intervals and its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from svrlab.config.model import Preprocess
from svrlab.data.dataset import Dataset
from svrlab.data.splits import Fold, first_validated
from svrlab.evaluation.intervals import Calibration, calibrate, falls_short
from svrlab.evaluation.metrics import as_scores, score
from svrlab.evaluation.probes import ProbePoints
from svrlab.evaluation.ranges import feature_ranges, out_of_range
from svrlab.evaluation.summary import Intervals, ModelSummary, Probe, Scores, Setting, Tube
from svrlab.models.catalogue import WITH_TUBE
from svrlab.models.equation import equation
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.tube import fitted_epsilon, place_rows
from svrlab.search.selection import Array
from svrlab.training.fitting import Fit, splitter_for, weights

_ROUNDING = 1e-9  # of the target's SD: an exact fit's intervals must not hang on its last bits


@dataclass(frozen=True)
class Assessment:
    summary: ModelSummary
    rows: pd.DataFrame  # as in `Results.rows`, indexed like the dataset
    epsilon: float | None  # the tube's half-width on the regressor's scale
    calibration: Calibration


def by_row(folds: Sequence[Fold], held_out: Array) -> pd.Series:
    """Each validated row's first prediction, indexed like the dataset."""
    rows, first, _ = first_validated(folds)
    return pd.Series(held_out[first], index=rows)


def calibration_of(fit: Fit, dataset: Dataset, nested: Array | None) -> Calibration:
    """From nested predictions if there are any: on few rows, the folds that tuned it flatter."""
    if fit.split.label:
        return Calibration.of_one_width(np.empty(0))
    splitter = splitter_for(fit.recipe, dataset)
    folds, held_out = fit.split.folds, fit.search.held_out
    if nested is not None:
        folds, held_out = splitter.k_folds(fit.split.train), nested
    rows, first, fold = first_validated(folds)
    predicted, known = held_out[first], dataset.y[fit.split.train]
    errors = np.maximum(np.abs(dataset.y[rows] - predicted), _ROUNDING * known.std())
    return calibrate(predicted, errors, fold, splitter.independent_units(rows)).for_target(known)


def assess(
    fit: Fit, dataset: Dataset, probes: ProbePoints, level: float, calibration: Calibration
) -> Assessment:
    recipe, split, model = fit.recipe, fit.split, fit.model
    scaled = model.predict_scaled(dataset.X)
    predicted = model.target_.inverse_transform(scaled)
    part = np.full(len(dataset.y), "", dtype=object)
    part[split.train], part[split.test] = "train", "test"
    rows = pd.DataFrame(
        {
            "row": dataset.row_numbers,
            "part": part,
            "actual": dataset.y,
            "prediction": predicted,
            "residual": dataset.y - predicted,
        }
    )
    rows["out_of_fold"] = np.nan if split.label else by_row(split.folds, fit.search.held_out)

    def scores(of: Any) -> Scores:
        return score(dataset.y[of], predicted[of], weights(dataset, of), recipe.tolerance)

    intervals = None
    if calibration.supports(level):
        rows["lower"], rows["upper"] = calibration.bounds(predicted, level)
        intervals = _measure_intervals(fit, dataset, calibration, level, rows)

    tube, epsilon = None, None
    if fit.estimator in WITH_TUBE:
        epsilon = fitted_epsilon(model, dataset.X[split.train], dataset.y[split.train])
        tube = _measure_tube(fit, dataset, epsilon, scaled, rows)

    is_polynomial = isinstance(model.regressor_, PolynomialRegressor)
    summary = ModelSummary(
        name=recipe.name,
        slug=recipe.slug,
        estimator=fit.estimator,
        description=recipe.description,
        params=_params(fit),
        searched=fit.search.searched,
        n_cells=len({repr(trial.cell) for trial in fit.search.trials}),
        metric=recipe.validation.metric,
        labels=fit.labels,
        train=scores(split.train),
        cv=None if split.label else as_scores(fit.search.winner.scores),
        test=scores(split.test) if len(split.test) else None,
        tube=tube,
        n_terms=len(model.regressor_.coef_) if is_polynomial else None,
        equation=equation(
            model, dataset.X[split.train], dataset.schema.target, _names(fit, dataset)
        ),
        intervals=intervals,
        probes=_probe(fit, dataset, probes),
        setting=Setting(study=recipe.study, parameter=recipe.varied, is_base=recipe.is_base)
        if recipe.study
        else None,
    )
    return Assessment(summary, rows[part != ""], epsilon, calibration)


def _measure_intervals(
    fit: Fit, dataset: Dataset, calibration: Calibration, level: float, rows: pd.DataFrame
) -> Intervals:
    train, test = fit.split.train, fit.split.test
    coverage, is_short = None, False
    if len(test):
        covered = rows["actual"].between(rows["lower"], rows["upper"]).to_numpy()[test]
        units = splitter_for(fit.recipe, dataset).independent_units(test)
        coverage = float(covered.mean())
        is_short = falls_short(covered, units, level, len(calibration.scores))
    widths = 2 * calibration.margins(rows["prediction"].to_numpy()[train], level)
    return Intervals(
        level=level,
        width=float(widths.mean()),
        narrowest=float(widths.min()),
        widest=float(widths.max()),
        test_coverage=coverage,
        falls_short=is_short,
    )


def _measure_tube(
    fit: Fit, dataset: Dataset, epsilon: float, scaled: Array, rows: pd.DataFrame
) -> Tube:
    """Also adds the tube's columns to `rows`."""
    model, train = fit.model, fit.split.train
    placed = place_rows(model, epsilon, scaled, dataset.y)
    support = np.zeros(len(rows), dtype=bool)
    if hasattr(model.regressor_, "support_"):
        support[train[model.regressor_.support_]] = True
    else:  # a solver of the primal problem: the rows that bear on its solution
        support[train] = (placed.on_edge | placed.outside)[train]
    outside = placed.outside.copy()
    outside[train] &= support[train]
    on_edge = placed.on_edge.copy()
    on_edge[train] = support[train] & ~outside[train]

    rows["tube_lower"], rows["tube_upper"] = placed.lower, placed.upper
    above = np.where(outside, np.maximum(dataset.y - placed.upper, 0), 0)
    below = np.where(outside, np.maximum(placed.lower - dataset.y, 0), 0)
    rows["loss"], rows["slack_above"], rows["slack_below"] = above + below, above, below
    rows["position"] = np.select([outside, on_edge], ["outside", "on"], "inside")
    rows["support"] = support
    return Tube(
        n_support=int(support.sum()),
        support_share=float(support[train].mean()),
        n_on_edge=int(on_edge[train].sum()),
        n_outside=int(outside[train].sum()),
        half_width=epsilon * model.target_.spread_ if model.target_transform == "none" else None,
        inside_share=float(1 - outside[train].mean()),
        loss=float(np.average((above + below)[train], weights=weights(dataset, train))),
    )


def _params(fit: Fit) -> dict[str, Any]:
    default = Preprocess()
    params = {name: v for name, v in fit.recipe.preprocess if v != getattr(default, name)}
    params |= fit.recipe.spec.params | fit.search.winner.cell
    if fit.model.tolerance is not None:
        params["epsilon"] = fit.model.regressor_.epsilon
    return params


def _names(fit: Fit, dataset: Dataset) -> list[str]:
    names = []
    for column, level in fit.model.encoder_.sources():
        feature = dataset.schema.features[column]
        if level is None or feature.levels is None:
            names.append(feature.name)
        else:
            names.append(f"[{feature.name} is {feature.levels[level] if level >= 0 else 'blank'}]")
    return names


def _probe(fit: Fit, dataset: Dataset, probes: ProbePoints) -> list[Probe]:
    if not probes.labels:
        return []
    beyond = out_of_range(probes.X, feature_ranges(dataset.X[fit.split.train]))
    return [
        Probe(label=label, prediction=float(prediction), out_of_range=bool(cells.any()))
        for label, prediction, cells in zip(
            probes.labels, fit.model.predict(probes.X), beyond, strict=True
        )
    ]


def search_table(fit: Fit) -> pd.DataFrame:
    """As in `Results.searches`."""
    search = fit.search
    metrics = list(search.winner.scores)
    return pd.DataFrame(
        {name: trial.cell.get(name, np.nan) for name in search.searched}
        | {metric: trial.scores.get(metric, np.nan) for metric in metrics}
        | {
            "size": np.nan if trial.size is None else trial.size,
            "n_rows": trial.n_rows,
            "status": trial.status,
            "chosen": k == search.chosen,
        }
        for k, trial in enumerate(search.trials)
    )
