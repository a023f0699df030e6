"""What the exact and the approximate SVR share: a fit is a path of one cell."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metadata_routing import UNUSED

from svrlab.models.path import Cell, PathPoint
from svrlab.models.svr_kernel import Expansions
from svrlab.solver.kernel_loops import Floats, Indices
from svrlab.solver.path import Solution
from svrlab.solver.resources import Resources


@dataclass(frozen=True)
class Training:
    """What the cells of one path have learnt."""

    given: Any  # X as it was passed
    X: Any  # checked; for a callable kernel, its matrix
    rows: Indices  # those of X that were fitted, in the order of each solution's beta
    gamma: float
    solutions: list[Solution]
    functions: Expansions


class PathSVR(RegressorMixin, BaseEstimator, ABC):
    __metadata_request__fit: ClassVar = {"resources": UNUSED}

    tol: float

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, resources: Resources | None = None
    ) -> Self:
        """Fit the model, on all cores unless `resources` says otherwise."""
        training = self._train(X, y, [{}], sample_weight, resources or self._own_resources())
        self._adopt(training, 0)
        solution = training.solutions[0]
        if not solution.converged:
            warnings.warn(
                f"The solver stopped after {solution.steps} steps with the optimality conditions "
                f"violated by {solution.violation:.3g} (tol={self.tol}). "
                "Scale X and y, for example with StandardScaler, or lower C.",
                ConvergenceWarning,
                stacklevel=2,
            )
        elif not solution.beta.any():
            warnings.warn(
                "The model has no support vectors and predicts a constant, because every target "
                "lies inside the tube. Scale y or lower epsilon.",
                stacklevel=2,
            )
        return self

    def fit_path(
        self,
        X: Any,
        y: Floats,
        cells: Sequence[Cell],
        *,
        sample_weight: Floats | None,
        predict_on: Sequence[Any],
        resources: Resources,
    ) -> list[PathPoint]:
        """Fit every cell on one kernel, and predict with all of them in one pass."""
        training = self._train(X, y, cells, sample_weight, resources)
        predictions = [
            training.functions(self._checked(rows, X, training.X.shape[1]), resources)
            for rows in predict_on
        ]
        return [
            PathPoint(
                predictions=[values[index] for values in predictions],
                fitted=partial(self._fitted_copy, cell, training, index),
                seconds=solution.seconds,
                converged=solution.converged,
                size=self._size(solution),
            )
            for index, (cell, solution) in enumerate(zip(cells, training.solutions, strict=True))
        ]

    @abstractmethod
    def _own_resources(self) -> Resources: ...

    @abstractmethod
    def _train(
        self, given: Any, y: Any, cells: Sequence[Cell], sample_weight: Any, resources: Resources
    ) -> Training: ...

    @abstractmethod
    def _checked(self, X: Any, training_rows: Any, columns: int) -> Any:
        """X in the form that the fitted functions take."""

    def _size(self, solution: Solution) -> int | None:
        return None

    def _adopt(self, training: Training, index: int) -> None:
        """Take one cell's answer as this estimator's fitted state."""
        solution = training.solutions[index]
        self.intercept_ = training.functions.intercepts[[index]]
        self.epsilon_ = solution.epsilon
        self.converged_ = solution.converged
        self.n_iter_ = solution.steps
        self._gamma = training.gamma

    def _fitted_copy(self, cell: Cell, training: Training, index: int) -> Self:
        copy = clone(self).set_params(**cell)
        copy._adopt(training, index)
        return copy
