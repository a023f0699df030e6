"""Paths: many settings of one estimator fitted on the same rows, sharing the costly work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.resources import Resources

Cell = Mapping[str, Any]  # one point of a grid: parameter name -> value


@dataclass(frozen=True)
class PathPoint:
    """One cell of a path, fitted."""

    predictions: list[NDArray[np.float64]]  # one array for each matrix of `predict_on`
    fitted: Callable[[], Any]  # builds the fitted estimator, which most searches never need
    seconds: float
    converged: bool = True
    size: int | None = None  # support vectors, or terms of a polynomial


@runtime_checkable
class PathEstimator(Protocol):
    """An estimator that fits several cells for less than their separate cost."""

    def path_parameters(self) -> frozenset[str]:
        """The parameters that may differ between the cells of one path."""

    def fit_path(
        self,
        X: Any,
        y: NDArray[np.float64],
        cells: Sequence[Cell],
        *,
        sample_weight: NDArray[np.float64] | None,
        predict_on: Sequence[Any],
        resources: Resources,
    ) -> list[PathPoint]:
        """Fit every cell, in whatever order is fastest, and return them in the order given.

        Leaves `self` untouched. An invalid cell raises, as `fit` would.
        """
