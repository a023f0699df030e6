"""scikit-learn's GridSearchCV, with support vector regressors fitted path by path."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import get_config, model_selection
from sklearn.base import _fit_context, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, UndefinedMetricWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params, indexable

from svrlab.models.path import Cell
from svrlab.search.execution import Execution
from svrlab.search.grid_fit import GridJob, Record, fit_grid
from svrlab.search.grid_plan import GridPlan, plan_grid
from svrlab.search.libsvm import fit_as_libsvm, is_libsvm
from svrlab.search.paths import configured
from svrlab.search.scoring import Scoring
from svrlab.search.wrappers import FittedWrappers, find_core


class GridSearchCV(model_selection.GridSearchCV):
    """A drop-in for :class:`sklearn.model_selection.GridSearchCV`, with the same parameters.

    When the estimator is an SVR or NuSVR, ours or scikit-learn's, alone or inside any nesting of
    ``Pipeline`` and ``TransformedTargetRegressor``, each fold is preprocessed once, cells share
    their kernel and start from each other's solutions, and ``n_jobs`` counts threads. Any other
    estimator is searched by scikit-learn's own code.

    Attributes
    ----------
    unconverged_params_ : list of dict
        The candidates whose solver gave up on some fold. They rank below all that converged.
    """

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search the grid, then refit the best candidate if ``refit`` says so."""
        candidates = list(model_selection.ParameterGrid(self.param_grid))
        plan = plan_grid(self.estimator, candidates)
        self.unconverged_params_: list[Cell] = []
        # Callbacks are promised a call around each separate fit, which a path does not make.
        if not plan.accelerated or y is None or hasattr(self, "_skl_callbacks"):
            super().fit(X, y, **params)
            return self

        scorer, refit_metric = self._get_scorers()
        job = self._job(X, y, params, scorer)
        self.n_splits_ = len(job.splits)
        records = self._evaluate(job, plan, candidates)
        _warn_or_raise_about_fit_failures(records, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(records, self.error_score)
        self.multimetric_ = isinstance(records[0]["test_scores"], dict)
        if callable(self.scoring) and self.multimetric_:
            self._check_refit_for_multimetric(records[0]["test_scores"])
            refit_metric = self.refit

        converged = np.ones(len(candidates), dtype=bool)
        for index, record in enumerate(records):
            converged[index // self.n_splits_] &= record.pop("converged", True)
        results = self._format_results(candidates, self.n_splits_, records)
        if self.scoring in (None, "r2") and any(len(test) == 1 for _, test in job.splits):
            results["rank_test_score"] = self._rank_without_r2(job, plan, candidates)
        if not converged.all():
            self._demote_unconverged(results, converged)

        if self.refit or not self.multimetric_:
            self.best_index_ = self._select_best_index(self.refit, refit_metric, results)
            self.best_params_ = candidates[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{refit_metric}"][self.best_index_]
        if self.refit:
            self._refit(job)
        self.scorer_ = getattr(scorer, "_scorers", scorer)
        self.cv_results_ = results
        return self

    def _job(self, X: Any, y: Any, params: Mapping[str, Any], scorer: Any) -> GridJob:
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params))
        cv = model_selection.check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        expected = cv.get_n_splits(X, y, **routed.splitter.split)
        splits = list(cv.split(X, y, **routed.splitter.split))
        if len(splits) != expected:
            raise ValueError(
                "cv.split and cv.get_n_splits return inconsistent results. "
                f"Expected {expected} splits, got {len(splits)}"
            )
        if not splits:
            raise ValueError("No fits were performed. Was the CV iterator empty?")
        scoring = Scoring(scorer, self.error_score)
        return GridJob(
            X,
            y,
            splits,
            routed.estimator.fit,
            routed.scorer.score,
            scoring,
            self.return_train_score,
        )

    def _evaluate(self, job: GridJob, plan: GridPlan, candidates: Sequence[Cell]) -> list[Record]:
        """A record for each candidate and fold, in that order."""
        folds = len(job.splits)
        records: dict[tuple[int, int], Record] = {}
        if self.verbose > 0:
            print(
                f"Fitting {folds} folds for each of {len(candidates)} candidates, "
                f"totalling {folds * len(candidates)} fits"
            )

        def collect(candidate: int, fold: int, record: Record) -> None:
            records[candidate, fold] = record
            if self.verbose > 1:
                print(_describe(candidates[candidate], f"{fold + 1}/{folds}", record))

        fit_grid(job, plan.accelerated, Execution(effective_n_jobs(self.n_jobs)), collect)

        ordinary = list(product(plan.ordinary, range(folds)))
        if ordinary:
            fits = Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch)(
                delayed(_fit_and_score)(
                    clone(self.estimator),
                    job.X,
                    job.y,
                    scorer=job.scoring.scorer,
                    train=job.splits[fold][0],
                    test=job.splits[fold][1],
                    verbose=0,
                    parameters=candidates[candidate],
                    fit_params=job.fit_params,
                    score_params=job.score_params,
                    return_train_score=job.return_train_score,
                    return_times=True,
                    error_score=self.error_score,
                )
                for candidate, fold in ordinary
            )
            for (candidate, fold), record in zip(ordinary, fits, strict=True):
                collect(candidate, fold, record)
        return [records[key] for key in sorted(records)]

    def _rank_without_r2(
        self, job: GridJob, plan: GridPlan, candidates: Sequence[Cell]
    ) -> NDArray[np.int32]:
        """Every mean R² is NaN, and left at that the first candidate would win."""
        warnings.warn(
            "R² is undefined on a fold of one row, so the candidates are ranked by mean squared "
            "error. Pass scoring='neg_mean_squared_error' to see those scores.",
            UndefinedMetricWarning,
            stacklevel=4,
        )
        scoring = Scoring(get_scorer("neg_mean_squared_error"), np.nan)
        # Routed metadata was requested for another scorer.
        score_params = {} if get_config()["enable_metadata_routing"] else job.score_params
        job = replace(job, scoring=scoring, score_params=score_params, return_train_score=False)
        scores = [record["test_scores"] for record in self._evaluate(job, plan, candidates)]
        return _ranks(-np.reshape(scores, (len(candidates), -1)).mean(axis=1))

    def _demote_unconverged(self, results: dict[str, Any], converged: NDArray[np.bool_]) -> None:
        self.unconverged_params_ = [results["params"][i] for i in np.flatnonzero(~converged)]
        for key in results:
            if key.startswith("rank_test_"):
                # Candidates without a score stay last.
                scored = ~np.isnan(results[key.replace("rank", "mean", 1)])
                tier = np.where(scored, 0, 2) + ~converged
                results[key] = _ranks(results[key] + len(converged) * tier)
        outcome = "They rank last" if converged.any() else "The best of them is unreliable"
        warnings.warn(
            f"{len(self.unconverged_params_)} of {len(converged)} candidates did not converge: "
            f"{', '.join(map(str, self.unconverged_params_))}. {outcome}. "
            "Scale the features and the target, lower C, or raise max_iter.",
            ConvergenceWarning,
            stacklevel=4,
        )

    def _refit(self, job: GridJob) -> None:
        started = time.perf_counter()
        best = configured(self.estimator, self.best_params_)
        regressor = find_core(best).regressor
        if is_libsvm(regressor):
            wrappers = FittedWrappers(best, job.X, job.y, job.fit_params)
            fitted = fit_as_libsvm(regressor, wrappers.X, wrappers.y, wrappers.sample_weight)
            best = wrappers.around(fitted)
        else:
            best.fit(job.X, job.y, **job.fit_params)
        self.best_estimator_ = best
        self.refit_time_ = time.perf_counter() - started
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_


def _ranks(losses: NDArray[Any]) -> NDArray[np.int32]:
    ranks: NDArray[np.int32] = rankdata(np.nan_to_num(losses, nan=np.inf), method="min")
    return ranks.astype(np.int32)


def _describe(candidate: Cell, fold: str, record: Record) -> str:
    scores = record["test_scores"]
    named = scores if isinstance(scores, dict) else {"score": scores}
    return (
        f"[CV {fold}] END {', '.join(f'{name}={value}' for name, value in candidate.items())}; "
        f"{', '.join(f'{name}={score:.3f}' for name, score in named.items())}; "
        f"total time={record['fit_time'] + record['score_time']:.1f}s"
    )
