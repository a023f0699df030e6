"""Out-of-fold predictions for the cells of a grid, computed path by path."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from svrlab.models.path import Cell, PathEstimator
from svrlab.search.checkpoints import Checkpoints
from svrlab.search.cluster import Cluster
from svrlab.search.execution import Execution
from svrlab.search.fold_fit import (
    CellFit,
    FoldedData,
    FoldPath,
    PathFit,
    describe_failure,
    fit_fold,
)
from svrlab.search.paths import CellGroup, configured, group_cells
from svrlab.search.threads import affordable, run_on_threads

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    predictions: list[NDArray[np.float64]]  # for each fold; empty if failed or unfinished
    converged: bool  # in every fold
    size: float | None  # support vectors or terms, averaged over the folds
    error: str | None
    finished: bool  # false if the deadline came first


class CrossValidator:
    """Evaluates cells of one estimator on fixed folds, in as many rounds as a search needs."""

    def __init__(
        self,
        estimator: PathEstimator,
        X: NDArray[np.float64],
        y: NDArray[np.float64],
        folds: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]],
        *,
        sample_weight: NDArray[np.float64] | None = None,
        execution: Execution,
    ) -> None:
        self._estimator = estimator
        self._execution = execution
        self._data = FoldedData(X, y, sample_weight, list(folds))
        self._resources = affordable(execution.resources(), len(y), X.nbytes)
        self._cluster: Cluster | None = None
        self._checkpoints = (
            Checkpoints(execution.checkpoints, estimator, self._data)
            if execution.checkpoints
            else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._cluster:
            self._cluster.close()
            self._cluster = None

    def evaluate(self, cells: Sequence[Cell]) -> list[CellResult]:
        """One result for each cell, in order. A failing cell loses no other."""
        folds = range(len(self._data.folds))
        groups = group_cells(cells, self._estimator.path_parameters())
        fits: dict[tuple[CellGroup, int], PathFit] = {}
        paths: list[FoldPath] = []
        for group in groups:
            try:
                estimator = configured(self._estimator, group.shared)
            except ValueError as error:
                fits[group, 0] = PathFit([describe_failure(error)] * len(group.cells), 0.0)
            else:
                paths.extend(FoldPath(estimator, group, fold) for fold in folds)
        if self._execution.deadline is None:
            # Fold by fold shows early what each group costs. Against the clock, cells come first.
            paths.sort(key=lambda path: path.fold)
        fits.update(self._fit(paths))

        results = {}
        for group in groups:
            by_fold = [fits[group, fold].cells for fold in folds if (group, fold) in fits]
            for index, position in enumerate(group.positions):
                outcomes = [fold_cells[index] for fold_cells in by_fold]
                results[position] = _summarise(cells[position], outcomes, len(folds))
        return [results[position] for position in range(len(cells))]

    def _fit(self, paths: Sequence[FoldPath]) -> dict[tuple[CellGroup, int], PathFit]:
        checkpoints, progress = self._checkpoints, self._execution.progress
        fits = {
            (path.group, path.fold): saved
            for path in paths
            if checkpoints and (saved := checkpoints.get(path))
        }
        if fits:
            logger.debug("Reusing %d of %d paths from checkpoints.", len(fits), len(paths))
        missing = [path for path in paths if (path.group, path.fold) not in fits]

        def collect(path: FoldPath, fit: PathFit) -> None:
            fits[path.group, path.fold] = fit
            if checkpoints:
                checkpoints.add(path, fit)
            if progress:
                progress.advance(1)

        if missing and not self._execution.is_overdue():
            if progress:
                progress.add(len(missing))
            try:
                self._run(missing, collect)
            finally:
                if checkpoints:
                    checkpoints.flush()
        return fits

    def _run(self, paths: Sequence[FoldPath], collect: Callable[[FoldPath, PathFit], Any]) -> None:
        if self._execution.scheduler is None:
            work = partial(fit_fold, self._data)
            run_on_threads(paths, work, collect, self._resources, self._execution)
        else:
            self._cluster = self._cluster or Cluster(self._execution, self._data)
            self._cluster.run(paths, collect)


def _summarise(cell: Cell, outcomes: Sequence[CellFit | str], folds: int) -> CellResult:
    error = next((outcome for outcome in outcomes if isinstance(outcome, str)), None)
    fits = [outcome for outcome in outcomes if isinstance(outcome, CellFit)]
    if len(fits) < folds:
        return CellResult(cell, [], False, None, error, finished=error is not None)
    sizes = [fit.size for fit in fits if fit.size is not None]
    return CellResult(
        cell,
        predictions=[fit.predictions for fit in fits],
        converged=all(fit.converged for fit in fits),
        size=sum(sizes) / len(sizes) if sizes else None,
        error=None,
        finished=True,
    )
