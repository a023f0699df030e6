"""Tune the compared models on the same folds, and choose the winner on the training rows alone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from time import monotonic

import numpy as np

from svrlab.data.dataset import Dataset
from svrlab.data.splits import Splitter
from svrlab.models.catalogue import EXACT_SVRS
from svrlab.search.execution import Execution
from svrlab.search.progress import show_progress
from svrlab.search.selection import Array, simplest_within
from svrlab.search.tuning import UnfittableError
from svrlab.training.fitting import Fit, fit_recipe, judge_for, splitter_for
from svrlab.training.recipes import Recipe

_ROUNDING = 1e-6  # of the loss of predicting the mean: closer models are equally good


def fit_all(
    recipes: Iterable[Recipe], dataset: Dataset, execution: Execution
) -> tuple[dict[str, Fit], dict[str, str]]:
    """The fits, and the reason for each model that has none."""
    given = list(recipes)
    # Splitting comes first, since it may refuse the table.
    rules = {(recipe.validation, recipe.seed): recipe for recipe in given}
    splits = {key: splitter_for(recipe, dataset).split() for key, recipe in rules.items()}
    # Quick models go first and leave what they do not need of a time budget to the others.
    queue = sorted(given, key=_cost_rank)
    fits, skipped = {}, {}
    for k, recipe in enumerate(queue):
        deadline = execution.deadline
        if deadline is not None:
            deadline = monotonic() + (deadline - monotonic()) / (len(queue) - k)
        split = splits[recipe.validation, recipe.seed]
        with show_progress(recipe.name) as progress:
            try:
                own = replace(execution, deadline=deadline, progress=progress)
                fits[recipe.name] = fit_recipe(recipe, dataset, split, own)
            except UnfittableError as error:
                skipped[recipe.name] = str(error)
    return {recipe.name: fits[recipe.name] for recipe in given if recipe.name in fits}, skipped


def _cost_rank(recipe: Recipe) -> tuple[bool, bool]:
    is_svr = recipe.spec.estimator in EXACT_SVRS
    return is_svr and recipe.spec.params.get("kernel") != "linear", bool(recipe.spec.grid)


def deciding_losses(
    fits: list[Fit], dataset: Dataset, nested: Mapping[str, Array]
) -> dict[str, float]:
    """Nested ones where all have them: on few rows, a large grid wins its own folds by luck.

    The one-standard-error rule guards against that in its own way, on the tuning folds.
    """
    recipe = fits[0].recipe
    if recipe.validation.one_standard_error or any(f.recipe.name not in nested for f in fits):
        return {fit.recipe.name: fit.search.winner.loss for fit in fits}
    outer = judge_for(recipe, dataset, splitter_for(recipe, dataset).k_folds(fits[0].split.train))
    return {fit.recipe.name: outer.loss(outer.scores(nested[fit.recipe.name])) for fit in fits}


def choose_winner(fits: list[Fit], dataset: Dataset, nested: Mapping[str, Array]) -> str:
    """The lowest validation error; of models that are as good, the smallest."""
    best = min(fits, key=lambda fit: fit.search.lowest_loss)
    judge = judge_for(best.recipe, dataset, best.split.folds)
    losses = list(deciding_losses(fits, dataset, nested).values())
    margin = _ROUNDING * judge.loss(judge.scores(np.full(len(judge.actual), judge.actual.mean())))
    if best.recipe.validation.one_standard_error:
        # From the best cell of all, so that the allowance is not granted twice.
        allowed = best.search.lowest_loss + judge.standard_error(best.search.held_out)
        margin = max(margin, allowed - min(losses))
    sizes = [(np.inf if (size := f.search.winner.size) is None else size,) for f in fits]
    return fits[simplest_within(losses, sizes, margin if np.isfinite(margin) else 0)].recipe.name


def nested_predictions(
    fit: Fit, dataset: Dataset, splitter: Splitter, execution: Execution
) -> Array:
    """Each outer fold's rows, predicted by a model tuned without them."""
    predictions = []
    for train, held in splitter.k_folds(fit.split.train):
        inner = fit_recipe(fit.recipe, dataset, splitter.within(train, held), execution)
        if inner.search.partial:
            raise UnfittableError("the time budget ran out")
        predictions.append(inner.model.predict(dataset.X[held]))
    return np.concatenate(predictions)
