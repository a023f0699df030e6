"""An approximate RBF SVR for tables too large for the exact one."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import validate_data

from svrlab.models.inputs import (
    checked_for_prediction,
    checked_matrix,
    checked_rows,
    checked_settings,
    checked_weights,
)
from svrlab.models.path import Cell, PathPoint
from svrlab.models.svr_kernel import Expansions, resolve_gamma
from svrlab.solver.kernel_loops import RBF, Floats
from svrlab.solver.kernels import KernelFormula
from svrlab.solver.landmarks import place_landmarks
from svrlab.solver.newton import LARGEST_SYSTEM
from svrlab.solver.nystrom import solve_nystrom
from svrlab.solver.path import Solution
from svrlab.solver.problem import epsilon_problem
from svrlab.solver.resources import Resources, default_threads


@dataclass(frozen=True)
class _Training:
    given: Any  # X as it was passed
    gamma: float
    solutions: list[Solution]
    functions: Expansions


class ApproximateSVR(RegressorMixin, BaseEstimator):
    """RBF epsilon-SVR restricted to sums of kernels at `n_components` points (Nyström's method).

    The loss and the penalty are those of `SVR`, over all rows, and `C`, `epsilon`, `gamma` and
    `tol` mean the same. Time and memory grow linearly with the number of rows.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The points: random rows, moved to where they explain the target best.
    component_coef_ : ndarray of shape (1, n_components)
        The weight of the kernel at each of them.
    intercept_ : ndarray of shape (1,)
    converged_ : bool
        Whether the answer passed the optimality check of the restricted problem.
    epsilon_ : float
        The tube's half-width.
    """

    __metadata_request__fit: ClassVar = {"resources": UNUSED}
    _parameter_constraints: ClassVar = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "epsilon": [Interval(Real, 0, None, closed="left")],
        "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="left")],
        "n_components": [Interval(Integral, 1, LARGEST_SYSTEM, closed="both")],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        gamma: float | str = "scale",
        n_components: int = 500,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma
        self.n_components = n_components
        self.tol = tol
        self.random_state = random_state

    def path_parameters(self) -> frozenset[str]:
        return frozenset({"C", "epsilon"})

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, resources: Resources | None = None
    ) -> Self:
        """Fit the model, by default on all cores."""
        self._adopt(self._train(X, y, [{}], sample_weight, resources or _all_cores()), 0)
        if not self.converged_:
            warnings.warn(
                f"The solver did not reach tol={self.tol} in {self.n_iter_} steps. "
                "Scale X and y, for example with StandardScaler, or lower C.",
                ConvergenceWarning,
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
        """Fit every cell on the same components."""
        training = self._train(X, y, cells, sample_weight, resources)
        features = training.functions.points.shape[1]
        predictions = [
            training.functions(checked_matrix(rows, features, self, False), resources)
            for rows in predict_on
        ]
        return [
            PathPoint(
                predictions=[values[index] for values in predictions],
                fitted=partial(self._fitted_copy, cell, training, index),
                seconds=solution.seconds,
                converged=solution.converged,
            )
            for index, (cell, solution) in enumerate(zip(cells, training.solutions, strict=True))
        ]

    def predict(self, X: Any) -> Floats:
        """The fitted function at each row of X."""
        X = checked_for_prediction(X, self, False)
        formula = KernelFormula(RBF, self._gamma)
        function = Expansions(formula, self.components_, self.component_coef_, self.intercept_)
        return function(X, _all_cores())[0]

    def _train(
        self, given: Any, y: Any, cells: Sequence[Cell], sample_weight: Any, resources: Resources
    ) -> _Training:
        settings = checked_settings(self, cells)
        X, y = checked_rows(given, y, self, False)
        weights = checked_weights(sample_weight, y)
        order = check_random_state(self.random_state).permutation((weights > 0).nonzero()[0])
        X, y, weights = X[order], y[order], weights[order]
        formula = KernelFormula(RBF, resolve_gamma(self.gamma, X))
        centre = y.mean()
        target = y - centre
        landmarks = place_landmarks(formula, X, target, weights, self.n_components, resources)
        problems = [epsilon_problem(target, weights, float(s["C"]), s["epsilon"]) for s in settings]
        path = solve_nystrom(landmarks, X, problems, self.tol, resources)
        intercepts = np.array([solution.intercept + centre for solution in path.solutions])
        functions = Expansions(formula, landmarks.points, path.weights, intercepts)
        return _Training(given, formula.gamma, path.solutions, functions)

    def _fitted_copy(self, cell: Cell, training: _Training, index: int) -> Self:
        copy = clone(self).set_params(**cell)
        copy._adopt(training, index)
        return copy

    def _adopt(self, training: _Training, index: int) -> None:
        validate_data(self, training.given, skip_check_array=True)
        solution, functions = training.solutions[index], training.functions
        self.components_ = functions.points
        self.component_coef_ = functions.weights[[index]]
        self.intercept_ = functions.intercepts[[index]]
        self.epsilon_ = solution.epsilon
        self.converged_ = solution.converged
        self.n_iter_ = solution.steps
        self._gamma = training.gamma


def _all_cores() -> Resources:
    return Resources(memory_bytes=0, threads=default_threads())  # no kernel row is used twice
