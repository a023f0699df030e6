"""Tune every model on the same folds of the training rows, and refit the winner on all rows."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic

from sklearn.exceptions import ConvergenceWarning

from svrlab.config.experiment import Experiment
from svrlab.data.dataset import Dataset
from svrlab.errors import SvrlabError
from svrlab.evaluation import stress
from svrlab.evaluation.assessment import Assessment, assess, calibration_of
from svrlab.evaluation.curves import only_feature
from svrlab.evaluation.importance import permutation_importance
from svrlab.evaluation.pins import check_expectations, check_pins
from svrlab.evaluation.probes import ProbePoints, probe_points
from svrlab.evaluation.ranges import feature_ranges
from svrlab.evaluation.summary import Pin
from svrlab.prediction.predictor import Predictor
from svrlab.search.execution import Execution
from svrlab.search.progress import show_progress
from svrlab.search.selection import Array
from svrlab.search.tuning import UnfittableError
from svrlab.training.building import check_recipe
from svrlab.training.contest import choose_winner, fit_all, nested_predictions
from svrlab.training.fitting import Fit, fit_recipe, refit, splitter_for
from svrlab.training.recipes import Recipe, recipes


@dataclass(frozen=True)
class Training:
    """All that needs fitting, so that evaluation only predicts."""

    fits: dict[str, Fit]
    predictors: dict[str, Predictor]  # the same fits, for raw rows
    skipped: dict[str, str]
    shipped: Predictor  # the winner, refitted on all rows
    refit_failure: str | None  # why `shipped` is the fit on the training rows instead
    nested: dict[str, Array]
    pins: list[Pin]
    importance: list[stress.Line]  # empty with a single numeric feature
    learning_curve: list[stress.Line]
    robustness: list[stress.Line]


def check_experiment(experiment: Experiment) -> None:
    """Refuse what the typed config cannot see: estimators, their parameters, and pins."""
    planned = recipes(experiment)
    for recipe in planned.values():
        check_recipe(recipe)
    check_expectations(experiment, planned)


def train(experiment: Experiment, dataset: Dataset, execution: Execution) -> Training:
    if experiment.time_budget is not None:
        execution = replace(execution, deadline=monotonic() + experiment.time_budget)
    planned = recipes(experiment)
    probes = probe_points(experiment.probes, dataset.schema)
    # Convergence and support vectors are recorded for each cell, and reported with the results.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fits, skipped = fit_all(planned.values(), dataset, execution)
        compared = [fit for fit in fits.values() if fit.recipe.competes]
        if not compared:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in skipped.items())
            raise SvrlabError(f"No model could be fitted. {reasons}.")
        nested = _nest(compared, dataset, execution)
        winner = fits[choose_winner(compared, dataset, nested)]
        predictors = {
            name: Predictor(
                name=name,
                schema=dataset.schema,
                model=fit.model,
                calibration=calibration_of(fit, dataset, nested.get(name)),
                level=experiment.interval_level,
                ranges=feature_ranges(dataset.X[fit.split.train]),
                labels=tuple(fit.labels),
            )
            for name, fit in fits.items()
        }

        unhurried = replace(execution, deadline=None)
        # A split in time leaves rows on neither side: its gap, and the past of a tested group.
        all_rows = splitter_for(winner.recipe, dataset).rows
        shipped, refit_failure = predictors[winner.recipe.name], None
        if len(winner.split.test):
            try:
                shipped = replace(
                    shipped,
                    model=refit(winner.model, dataset, all_rows, unhurried),
                    calibration=shipped.calibration.for_target(dataset.y[all_rows]),
                    ranges=feature_ranges(dataset.X[all_rows]),
                )
            except UnfittableError as error:  # such as the log of a negative test row
                refit_failure = str(error)

        learning, robustness = [], []
        for fit in compared:
            if experiment.learning_curve:
                learning += list(stress.learning_curve(fit, dataset, unhurried))
            if experiment.robustness:
                with show_progress(f"{fit.recipe.name} with outliers") as progress:
                    shown = replace(unhurried, progress=progress)
                    robustness += list(
                        stress.robustness(fit, dataset, experiment.robustness, shown)
                    )
        return Training(
            fits=fits,
            predictors=predictors,
            skipped=skipped,
            shipped=shipped,
            refit_failure=refit_failure,
            nested=nested,
            pins=_pin(experiment, planned, fits, dataset, probes, unhurried),
            importance=[]
            if only_feature(dataset)
            else permutation_importance(winner, dataset, unhurried),
            learning_curve=learning,
            robustness=robustness,
        )


def _nest(fits: Iterable[Fit], dataset: Dataset, execution: Execution) -> dict[str, Array]:
    nested = {}
    for fit in fits:
        wanted = fit.recipe.validation.nested
        if fit.split.label or not (len(fit.split.test) == 0 if wanted is None else wanted):
            continue
        splitter = splitter_for(fit.recipe, dataset)
        # With too few rows to split twice, the verdict says that it has no comparison.
        with (
            show_progress(f"{fit.recipe.name}, nested") as progress,
            suppress(UnfittableError, SvrlabError),
        ):
            shown = replace(execution, progress=progress)
            nested[fit.recipe.name] = nested_predictions(fit, dataset, splitter, shown)
    return nested


def _pin(
    experiment: Experiment,
    planned: Mapping[str, Recipe],
    fits: Mapping[str, Fit],
    dataset: Dataset,
    probes: ProbePoints,
    execution: Execution,
) -> list[Pin]:
    def assessed(recipe: Recipe) -> Assessment | None:
        fit = fits.get(recipe.name)
        if fit is None:
            return None
        if recipe != fit.recipe:
            try:
                fit = fit_recipe(recipe, dataset, fit.split, execution)
            except UnfittableError:
                return None
        calibration = calibration_of(fit, dataset, nested=None)
        return assess(fit, dataset, probes, experiment.interval_level, calibration)

    return list(check_pins(experiment, planned, assessed))
