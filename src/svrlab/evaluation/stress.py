"""Further fits on altered training rows: fewer of them, or some made into outliers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svrlab.config.experiment import Robustness
from svrlab.data.dataset import Dataset
from svrlab.errors import SvrlabError
from svrlab.search.execution import Execution
from svrlab.search.selection import measure
from svrlab.search.tuning import UnfittableError, thinned
from svrlab.training.fitting import Fit, fit_recipe, judge_for, refit, weights

Line = dict[str, str | int | float]


def learning_curve(fit: Fit, dataset: Dataset, execution: Execution) -> Iterator[Line]:
    """The chosen cell on growing shares of each fold's training rows."""
    folds = fit.split.folds
    judge = judge_for(fit.recipe, dataset, folds)
    most = max(len(train) for train, _ in folds)
    for size in np.unique(np.geomspace(min(most, max(3, most / 16)), most, 5).round().astype(int)):
        held_out, train_errors = [], []
        with suppress(UnfittableError, ValueError):  # such as more neighbours than rows
            for train, held in thinned(folds, size, fit.recipe.seed):
                model = refit(fit.model, dataset, train, execution)
                held_out.append(model.predict(dataset.X[held]))
                fitted = model.predict(dataset.X[train])
                train_errors.append(
                    measure(dataset.y[train], fitted, weights(dataset, train))["rmse"]
                )
            yield {
                "model": fit.recipe.name,
                "n_rows": int(size),
                "train_rmse": float(np.mean(train_errors)),
                "cv_rmse": judge.scores(np.concatenate(held_out))["rmse"],
            }


def robustness(
    fit: Fit, dataset: Dataset, settings: Robustness, execution: Execution
) -> Iterator[Line]:
    """Every model meets the same outliers, and is tuned on them as a user would have to."""
    train, test = fit.split.train, fit.split.test
    if dataset.truth is None and not len(test):
        raise SvrlabError("robustness: needs test rows or data.truth to measure the error against.")
    scored = test if len(test) else train
    truth = (dataset.y if dataset.truth is None else dataset.truth)[scored]
    for share in settings.outlier_shares:
        errors = []
        for draw in range(settings.draws if share else 1):
            rng = np.random.default_rng([fit.recipe.seed, draw])
            # Drawn for all rows, so that a larger share keeps the outliers of a smaller one.
            order = rng.permutation(train)
            jumps = rng.choice([-1, 1], len(train)) * rng.uniform(0.5, 1.5, len(train))
            count = round(share * len(train))
            y = dataset.y.copy()
            y[order[:count]] += jumps[:count] * settings.outlier_size * dataset.y[train].std()
            with suppress(UnfittableError):
                spoilt = fit_recipe(fit.recipe, replace(dataset, y=y), fit.split, execution)
                predicted = spoilt.model.predict(dataset.X[scored])
                errors.append(measure(truth, predicted, weights(dataset, scored))["rmse"])
        if errors:
            yield {
                "model": fit.recipe.name,
                "outlier_share": share,
                "rmse": float(np.mean(errors)),
                "spread": float(np.std(errors)),
            }
