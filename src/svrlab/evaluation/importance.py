"""How much a model's error rises when one of the user's columns is shuffled."""

import numpy as np

from svrlab.data.dataset import Dataset
from svrlab.data.splits import first_validated
from svrlab.evaluation.stress import Line
from svrlab.search.execution import Execution
from svrlab.search.selection import measure
from svrlab.training.fitting import Fit, refit, weights

_SHUFFLES = 3
_MOST_PREDICTIONS = 30_000  # for all columns together
_FEWEST_ROWS = 200


def permutation_importance(fit: Fit, dataset: Dataset, execution: Execution) -> list[Line]:
    """On rows that the fit has not seen, since overfitting looks like importance.

    Without test rows, those are each fold's. A date's features are shuffled together.
    """
    split, by_column = fit.split, dataset.schema.features_by_column
    folds = [(split.train, split.test)] if len(split.test) > 1 else split.folds
    rows, _, fold = first_validated(folds)
    rng = np.random.default_rng(fit.recipe.seed)
    size = max(_FEWEST_ROWS, _MOST_PREDICTIONS // (_SHUFFLES * len(by_column)))
    sample = rng.permutation(len(rows))[:size]
    rows, fold = rows[sample], fold[sample]
    # Across the folds, since one row or one group has little to shuffle.
    donors = np.array([rng.permutation(rows) for _ in range(_SHUFFLES)])

    intact, shuffled = np.empty(len(rows)), np.empty((len(by_column), *donors.shape))
    for k in np.unique(fold):
        train, own, model = folds[k][0], fold == k, fit.model
        if len(train) < len(split.train):
            model = refit(model, dataset, train, execution)
        X = dataset.X[rows[own]]
        intact[own] = model.predict(X)
        for predictions, features in zip(shuffled, by_column.values(), strict=True):
            mixed = np.tile(X, (_SHUFFLES, 1))
            mixed[:, features] = dataset.X[donors[:, own].reshape(-1, 1), features]
            predictions[:, own] = model.predict(mixed).reshape(_SHUFFLES, -1)

    y, weight = dataset.y[rows], weights(dataset, rows)
    errors = np.array([[measure(y, line, weight)["rmse"] for line in lines] for lines in shuffled])
    rises = dict(zip(by_column, errors - measure(y, intact, weight)["rmse"], strict=True))
    return [
        {"column": column, "importance": float(rise.mean()), "spread": float(rise.std())}
        for column, rise in sorted(rises.items(), key=lambda item: -item[1].mean())
    ]
