"""Fits and scores a planned grid on threads, with the records that scikit-learn's search keeps."""

import math
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params, _num_samples, column_or_1d

from svrlab.models.path import Cell, PathPoint
from svrlab.search.execution import Execution
from svrlab.search.grid_plan import PathPlan, Preprocessing
from svrlab.search.paths import fit_sparing_failures
from svrlab.search.scoring import Score, Scoring
from svrlab.search.threads import affordable, run_on_threads
from svrlab.search.wrappers import FittedWrappers
from svrlab.solver.resources import Resources

Record = dict[str, Any]  # one candidate on one fold, as scikit-learn's _fit_and_score returns it


@dataclass(frozen=True)
class GridJob:
    X: Any
    y: Any
    splits: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]
    fit_params: Mapping[str, Any]
    score_params: Mapping[str, Any]
    scoring: Scoring
    return_train_score: bool


@dataclass(frozen=True)
class _ScoredRows:
    rows: NDArray[np.intp]
    y: Any
    score_params: Mapping[str, Any]
    features: Any  # None if each cell's whole model has to be asked


class _PreparedFold:
    """One fold under one preprocessing, fitted."""

    def __init__(self, job: GridJob, estimator: Any, fold: int) -> None:
        started = time.perf_counter()
        self._job, self._estimator = job, estimator
        self._train, test = (np.asarray(rows) for rows in job.splits[fold])
        X, y = _safe_split(estimator, job.X, job.y, self._train)
        fit_params = _check_method_params(job.X, job.fit_params, self._train)
        self._wrappers = FittedWrappers(clone(estimator), X, y, fit_params)
        self._y = column_or_1d(self._wrappers.y, dtype=np.float64, warn=True)
        self._scored = {"test_scores": self._prepare(test)}
        if job.return_train_score:
            self._scored["train_scores"] = self._prepare(self._train)
        self.seconds = time.perf_counter() - started

    def fit(self, plan: PathPlan, cells: Sequence[Cell], resources: Resources) -> list[PathPoint]:
        return plan.regressor.fit_path(
            self._wrappers.X,
            self._y,
            cells,
            sample_weight=self._wrappers.sample_weight,
            predict_on=[
                part.features for part in self._scored.values() if part.features is not None
            ],
            resources=resources,
        )

    def score(self, points: Sequence[PathPoint]) -> list[Record]:
        started = time.perf_counter()
        records: list[Record] = [
            {"fit_error": None, "fit_time": point.seconds, "converged": point.converged}
            for point in points
        ]
        predicted = zip(*(point.predictions for point in points), strict=True)
        for key, part in self._scored.items():
            predictions = None if part.features is None else self._undo(np.array(next(predicted)))
            if predictions is None:
                scores = [self._score_model(point, part) for point in points]
            else:
                scores = self._job.scoring.of_predictions(predictions, part.y, part.score_params)
            for record, score in zip(records, scores, strict=True):
                record[key] = score
        seconds = time.perf_counter() - started
        return [record | {"score_time": seconds / len(points)} for record in records]

    def _split(self, rows: NDArray[np.intp]) -> tuple[Any, Any]:
        # Taken anew for each use: a transformer with copy=False overwrites its input.
        split: tuple[Any, Any] = _safe_split(
            self._estimator, self._job.X, self._job.y, rows, self._train
        )
        return split

    def _prepare(self, rows: NDArray[np.intp]) -> _ScoredRows:
        X, y = self._split(rows)
        params = _check_method_params(self._job.X, self._job.score_params, rows)
        features = None
        if self._job.scoring.needs_only_predictions(params):
            # A failure here is one of scoring. The whole model meets it again, and it is reported.
            with suppress(Exception):
                features = self._wrappers.features(X)
        return _ScoredRows(rows, y, params, features)

    def _undo(self, predictions: NDArray[np.float64]) -> NDArray[np.float64] | None:
        try:
            return self._wrappers.in_target_units(predictions)
        except Exception:  # also a failure of scoring, and perhaps of one cell only
            return None

    def _score_model(self, point: PathPoint, part: _ScoredRows) -> Score:
        model = self._wrappers.around(point.fitted())
        return self._job.scoring.of_model(model, *self._split(part.rows), part.score_params)


class _SharedFold:
    """Prepares a fold for the first path that needs it, and lets go of it with the last."""

    def __init__(self, job: GridJob, preprocessing: Preprocessing, fold: int) -> None:
        self._prepare = partial(_PreparedFold, job, preprocessing.estimator, fold)
        self._users = len(preprocessing.paths)
        self._prepared: _PreparedFold | None = None
        self._lock = threading.Lock()
        self.cells = sum(len(path.cells) for path in preprocessing.paths)

    def take(self) -> _PreparedFold:
        with self._lock:
            prepared = self._prepared or self._prepare()
            self._users -= 1
            self._prepared = prepared if self._users else None
        return prepared


@dataclass(frozen=True)
class _Task:
    group: PathPlan
    fold: int
    shared: _SharedFold


def fit_grid(
    job: GridJob,
    plans: Sequence[Preprocessing],
    execution: Execution,
    collect: Callable[[int, int, Record], None],
) -> None:
    """Call `collect` with each candidate's index, fold and record."""
    tasks = []
    for fold in range(len(job.splits)):
        for preprocessing in plans:
            shared = _SharedFold(job, preprocessing, fold)
            tasks += [_Task(path, fold, shared) for path in preprocessing.paths]

    def collect_path(task: _Task, records: list[Record]) -> None:
        for candidate, record in zip(task.group.candidates, records, strict=True):
            collect(candidate, task.fold, record)

    data_bytes = 8 * (job.X.nnz if issparse(job.X) else math.prod(getattr(job.X, "shape", ())))
    resources = affordable(execution.resources(), _num_samples(job.X), data_bytes)
    run_on_threads(tasks, partial(_fit_path, job), collect_path, resources, execution)


def _fit_path(job: GridJob, task: _Task, resources: Resources) -> list[Record]:
    try:
        fold = task.shared.take()
    except Exception as error:
        return [_failure(job, error) for _ in task.group.cells]
    outcomes = fit_sparing_failures(
        lambda cells: fold.fit(task.group, cells, resources), task.group.cells
    )
    points = [outcome for outcome in outcomes if isinstance(outcome, PathPoint)]
    records = fold.score(points) if points else []
    for record in records:
        record["fit_time"] += fold.seconds / task.shared.cells
    scored = iter(records)
    return [
        _failure(job, outcome) if isinstance(outcome, Exception) else next(scored)
        for outcome in outcomes
    ]


def _failure(job: GridJob, error: Exception) -> Record:
    if job.scoring.error_score == "raise":
        raise error
    record = {
        "fit_error": "".join(traceback.format_exception(error)),
        "fit_time": 0.0,
        "score_time": 0.0,
        "test_scores": job.scoring.of_failure(),
    }
    if job.return_train_score:
        record["train_scores"] = job.scoring.of_failure()
    return record
