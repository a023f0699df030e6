"""One path of a cross-validation: what it needs and what it gives, here or on another machine."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrlab.models.path import Cell, PathEstimator, PathPoint
from svrlab.search.paths import CellGroup, fit_sparing_failures
from svrlab.solver.resources import Resources


@dataclass(frozen=True)
class FoldedData:
    X: Any
    y: NDArray[np.float64]
    sample_weight: NDArray[np.float64] | None
    folds: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]


@dataclass(frozen=True)
class FoldPath:
    estimator: PathEstimator  # with the group's shared parameters set
    group: CellGroup
    fold: int


@dataclass(frozen=True)
class CellFit:
    """One cell on one fold."""

    predictions: NDArray[np.float64]
    converged: bool
    size: int | None


@dataclass(frozen=True)
class PathFit:
    cells: list[CellFit | str]  # text says why a cell failed
    seconds: float


def fit_fold(data: FoldedData, path: FoldPath, resources: Resources) -> PathFit:
    started = time.perf_counter()
    train, validation = data.folds[path.fold]

    def fit(cells: Sequence[Cell]) -> list[PathPoint]:
        return path.estimator.fit_path(
            data.X[train],
            data.y[train],
            cells,
            sample_weight=None if data.sample_weight is None else data.sample_weight[train],
            predict_on=[data.X[validation]],
            resources=resources,
        )

    cells = [_outcome(point) for point in fit_sparing_failures(fit, path.group.cells)]
    return PathFit(cells, time.perf_counter() - started)


def _outcome(point: PathPoint | Exception) -> CellFit | str:
    if isinstance(point, Exception):
        return describe_failure(point)
    if not np.isfinite(point.predictions[0]).all():
        return "Some predictions are not finite."
    size = None if point.size is None else int(point.size)
    return CellFit(point.predictions[0], bool(point.converged), size)


def describe_failure(error: BaseException) -> str:
    # A ValueError is written for users. Other errors make little sense without their name.
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
