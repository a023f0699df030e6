"""What needs attention in a table or a fit, and what to do about it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from svrlab.data.dataset import Dataset
from svrlab.data.splits import Rows, Split, Splitter
from svrlab.data.table import count
from svrlab.evaluation.comparison import units_needed
from svrlab.evaluation.intervals import rows_needed
from svrlab.evaluation.ranges import columns_out_of_range, feature_ranges
from svrlab.evaluation.summary import Comparison, ModelSummary, roughly
from svrlab.evaluation.verdict import listed
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.preprocessing import Array, FeatureEncoder
from svrlab.training.fitting import Fit, judge_for, splitter_for, weights

_NEARLY_ALL = 0.95
_FAR_BEHIND = 2
_FLAT = 0.05  # of the target's SD
_AS_GOOD = 0.01  # of the error of predicting the mean
_SHIFTED = 0.5  # of the target's SD
_OFTEN = 0.1  # of the test rows
_TELLING_ROWS = 10
_NAMED_COLUMNS = 5
_EXACT = 1e-7  # of the target's SD: what is left is rounding


def diagnose_model(
    fit: Fit, summary: ModelSummary, rows: pd.DataFrame, dataset: Dataset
) -> Iterator[str]:
    model, tube = fit.model, summary.tube
    basis, scores = summary.headline
    train = rows.loc[fit.split.train]
    is_flat = train["prediction"].std() < _FLAT * train["actual"].std()

    if not model.converged_:
        yield "The final fit did not converge, so its scores may be off. Try a smaller C."
    if tube and tube.n_support == 0:
        yield (
            "It has no support vectors: every row lies inside the tube, so it predicts a "
            "constant. Lower epsilon or data.tolerance."
        )
    elif tube and is_flat and not model.scale_target:
        yield (
            "It is flat because the target was left raw: no row can move the curve by more than "
            f"C, and the target varies by {train['actual'].std(ddof=0):,.0f}. Scale it, or raise C."
        )
    elif loses_to_mean(fit, summary, dataset):
        yield f"It is no better than predicting the mean ({basis} R² {scores.r2:.3f})."
    if tube and tube.support_share >= _NEARLY_ALL:
        yield (
            f"Nearly all rows ({tube.support_share:.0%}) are support vectors, so the model is not "
            "sparse. A wider tube, or validation.one_standard_error=true, gives a smaller one."
        )
    rank = getattr(model.regressor_, "rank_", None)
    if summary.n_terms and rank is not None and rank < summary.n_terms:
        yield (
            f"Its {summary.n_terms} terms are rank-deficient (rank {rank}): some are combinations "
            "of others. The predictions stand, but the coefficients are not unique."
        )
    if fit.search.partial:
        yield "The time budget ran out: this is the best of the cells that finished."
    yield from fit.search.notices


def loses_to_mean(fit: Fit, summary: ModelSummary, dataset: Dataset) -> bool:
    """R² alone cannot say: it compares with the scored rows' own mean, which no model knows."""
    split, scores = fit.split, summary.headline.scores
    if summary.estimator == "DummyRegressor" or scores.r2 is None or scores.r2 > 0:
        return False
    folds = split.folds
    if summary.test:
        folds = [(split.train, split.test)]
    elif summary.nested:
        folds = splitter_for(fit.recipe, dataset).k_folds(split.train)
    means = np.concatenate([np.full(len(held), _mean(dataset, train)) for train, held in folds])
    baseline = judge_for(fit.recipe, dataset, folds).scores(means)["rmse"]
    return scores.rmse >= (1 - _AS_GOOD) * baseline


def _mean(dataset: Dataset, rows: Rows) -> float:
    return float(np.average(dataset.y[rows], weights=weights(dataset, rows)))


def diagnose_test_rows(best: ModelSummary, split: Split, dataset: Dataset) -> Iterator[str]:
    """How they differ from the training rows, where the split did not draw them at random."""
    train, test, time = split.train, split.test, dataset.time
    if not len(test) or (time is None and dataset.group is None and dataset.is_test is None):
        return
    if time is not None and (n_early := int((time[test] <= time[train].max()).sum())):
        yield (
            f"In data.test_path, {n_early:,} of {len(test):,} rows are not later than the "
            "training rows, so the test scores are not those of a forecast, and may flatter."
        )
    before, after = _mean(dataset, train), _mean(dataset, test)
    by_chance = 3 * np.sqrt(1 / len(train) + 1 / len(test))
    if abs(after - before) > max(_SHIFTED, by_chance) * dataset.y[train].std():
        yield (
            f"'{dataset.schema.target}' averages {roughly(before)} in the training rows and "
            f"{roughly(after)} in the test rows."
            + " R² compares with the second, which no model could know."
            * ((best.headline.scores.r2 or 0) < 0)
        )
    counts = columns_out_of_range(dataset.X[test], feature_ranges(dataset.X[train]), dataset.schema)
    worst, least = counts.most_common(_NAMED_COLUMNS), max(_TELLING_ROWS, _OFTEN * len(test))
    if often := [f"'{name}' ({n / len(test):.0%})" for name, n in worst if n >= least]:
        yield f"Many test rows lie outside the training range of {listed(often)}."


def diagnose_run(
    best: ModelSummary, dataset: Dataset, splitter: Splitter, level: float
) -> Iterator[str]:
    yield from dataset.notices
    if splitter.n_copies and dataset.group is None:
        # A split in time goes by time alone, and a test file is taken as it is.
        kept = dataset.time is None and dataset.is_test is None
        copies = (
            "1 row is a copy"
            if splitter.n_copies == 1
            else f"{splitter.n_copies:,} rows are copies"
        )
        yield f"{copies} of an earlier row." + " Copies stay on one side of every split." * kept
    if dataset.is_test is not None and (n_known := splitter.n_known(dataset.is_test)):
        how = "repeat a training row" if dataset.group is None else "are of a training group"
        yield (
            f"In data.test_path, {n_known:,} of {dataset.is_test.sum():,} rows {how}, "
            "so the test scores may flatter."
        )
    if best.intervals is None and best.cv is not None:
        units = "rows" if dataset.time is None else "periods"
        units = units if dataset.group is None else "groups"
        yield (
            f"Too few {units} for {100 * level:g}% prediction intervals, which need "
            f"{rows_needed(level)} independent out-of-fold errors. "
            f"Add {units}, or lower interval_level."
        )
    if best.intervals and best.intervals.falls_short:
        yield (
            f"The {100 * level:g}% intervals held only {best.intervals.test_coverage:.0%} of the "
            "test rows, which may differ in kind from the training rows. If new rows are like "
            "the test rows, the shipped model's intervals are too narrow."
        )
    if best.intervals and dataset.time is not None:
        yield "In time order the intervals carry no promise: the future may differ from the past."


def diagnose_split(split: Split, splitter: Splitter, n_models: int) -> Iterator[str]:
    dataset, test = splitter.dataset, split.test
    unused = len(splitter.rows) - len(split.train) - len(test)
    if dataset.group is not None and unused > splitter.validation.gap:
        yield (
            f"{unused:,} of {len(splitter.rows):,} rows neither train nor test the models, "
            "since a tested group's past is left out. Use data.time alone to predict the future "
            "of known groups, or data.group alone to predict new ones."
        )
    n_units = len(np.unique(splitter.independent_units(test))) if len(test) else 0
    if n_models > 1 and not split.label and 0 < n_units < (needed := units_needed(n_models - 1)):
        unit = "distinct row" if dataset.time is None else "period"
        held = count(n_units, unit if dataset.group is None else "group")
        yield (
            f"The test set is only {held}, so its scores are rough, and no model can come out as "
            f"clearly better: that takes {needed}."
            + " validation.test_size=0 compares them on all rows instead."
            * (dataset.is_test is None)
        )


def diagnose_gaps(
    models: Mapping[str, ModelSummary], best: str, comparisons: Sequence[Comparison], y: Array
) -> Iterator[str]:
    error = {name: model.headline.scores.rmse for name, model in models.items()}
    undecided = [c.model for c in comparisons if not c.different]
    # Between exact fits, the ratio is one of rounding errors.
    floored = {name: max(value, _EXACT * float(y.std())) for name, value in error.items()}
    if far := [name for name in undecided if floored[name] > _FAR_BEHIND * floored[best]]:
        yield (
            f"The RMSE of {listed(far)} is over {_FAR_BEHIND} times that of {best}, but too few "
            "rows show it to rule out luck. More rows, or fewer models, would sharpen the test."
        )
    ahead = [c.model for c in comparisons if c.different and c.difference <= 0]
    ahead += [name for name in undecided if _FAR_BEHIND * floored[name] < floored[best]]
    if ahead:
        rival = min(ahead, key=error.__getitem__)
        yield (
            f"On rows that tuned no model, {rival} did better than the chosen {best}. "
            f"To ship it instead, run with models=[{rival}]."
        )


def exact_law(dataset: Dataset, rows: Rows, categorical: tuple[int, ...]) -> str | None:
    """A sentence naming the columns of which the target is a linear function, if it is one."""
    rows = np.random.default_rng(0).permutation(rows)[:5000]
    encoder = FeatureEncoder(categorical, drop_first=True).fit(dataset.X[rows])
    X, y = encoder.transform(dataset.X[rows]), dataset.y[rows]
    # With as many terms as rows, any target would fit.
    if X.shape[1] > 1000 or len(np.unique(X, axis=0)) < X.shape[1] + 4:
        return None
    ols = PolynomialRegressor(degree=1).fit(X, y)
    if not np.std(y - ols.predict(X)) < _EXACT * np.std(y):
        return None
    used = ols.basis_.factors_[1:][np.abs(ols.coef_[1:]) > 1e-5 * np.std(y)]
    sources, features = encoder.sources(), dataset.schema.features
    columns = list(dict.fromkeys(f"'{features[sources[j][0]].column}'" for j in used))
    subject = "The column {} determines" if len(columns) == 1 else "The columns {} determine"
    return (
        f"{subject.format(listed(columns))} '{dataset.schema.target}' exactly. Unless that is "
        "the law you are after, it is a leak: leave out what you will not know, with data.drop."
    )
