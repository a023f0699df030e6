"""Tune one recipe on a split, and refit the chosen cell."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from svrlab.data.dataset import Dataset
from svrlab.data.splits import Rows, Split, Splitter
from svrlab.models.catalogue import with_params
from svrlab.models.table_model import TableModel
from svrlab.search.execution import Execution
from svrlab.search.selection import Array, Judge
from svrlab.search.threads import run_interruptibly
from svrlab.search.tuning import Search, UnfittableError, tune
from svrlab.search.walk import Fold, Problem
from svrlab.training.building import build_grids, build_model, estimator_for
from svrlab.training.recipes import Recipe


@dataclass(frozen=True)
class Fit:
    """A recipe, tuned and then fitted on the training rows."""

    recipe: Recipe
    split: Split
    search: Search
    model: TableModel

    @property
    def estimator(self) -> str:
        return estimator_for(self.recipe, len(self.split.train))

    @property
    def labels(self) -> list[str]:
        labels = [self.split.label] if self.split.label else []
        labels += ["approximate"] if self.estimator == "ApproximateSVR" else []
        return labels + (["partial"] if self.search.partial else [])


def splitter_for(recipe: Recipe, dataset: Dataset) -> Splitter:
    return Splitter(dataset, recipe.validation, recipe.seed)


def weights(dataset: Dataset, rows: Rows) -> Array | None:
    return None if dataset.weight is None else dataset.weight[rows]


def judge_for(recipe: Recipe, dataset: Dataset, folds: list[Fold]) -> Judge:
    rows = np.concatenate([held for _, held in folds])
    sizes = [len(held) for _, held in folds]
    rules = recipe.validation
    repeats = len(rows) // np.count_nonzero(np.bincount(rows))
    actual, weight = dataset.y[rows], weights(dataset, rows)
    return Judge(actual, weight, sizes, rules.metric, recipe.tolerance, rules.pooled, int(repeats))


def fit_recipe(recipe: Recipe, dataset: Dataset, split: Split, execution: Execution) -> Fit:
    """Raises `UnfittableError` if this model cannot be fitted to these rows."""
    spec, train = recipe.spec, split.train
    if spec.max_rows is not None and len(train) > spec.max_rows:
        raise UnfittableError(
            f"it is too slow for {len(train):,} training rows; "
            f"{recipe.key}.max_rows is {spec.max_rows:,}"
        )
    features = dataset.schema.features
    categorical = tuple(j for j, feature in enumerate(features) if feature.levels is not None)
    model = build_model(recipe, categorical, len(train))
    if dataset.weight is not None and not has_fit_parameter(model.regressor, "sample_weight"):
        raise UnfittableError(f"{spec.estimator} cannot take the weights of data.weight")

    grids = build_grids(recipe, model, dataset.X[train], dataset.y[train])
    judge = judge_for(recipe, dataset, split.folds)
    search = tune(
        Problem(model, grids, dataset.X, dataset.y, dataset.weight, split.folds, judge),
        execution,
        narrow=recipe.narrow,
        one_standard_error=recipe.validation.one_standard_error,
        seed=recipe.seed,
    )
    return Fit(recipe, split, search, refit(model, dataset, train, execution, search.winner.cell))


def refit(
    model: TableModel,
    dataset: Dataset,
    rows: Rows,
    execution: Execution,
    params: dict[str, Any] | None = None,
) -> TableModel:
    """A fresh copy of `model`, fitted to these rows."""
    fresh = with_params(clone(model), params or {})
    fit = partial(fresh.fit, dataset.X[rows], dataset.y[rows], weights(dataset, rows))
    try:
        return run_interruptibly(fit, execution.resources())
    except (ValueError, ArithmeticError, MemoryError) as error:
        raise UnfittableError(f"its final fit failed: {error}") from error
