"""An approximate RBF SVR for tables too large for the exact one."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from svrlab.models.inputs import (
    checked_for_prediction,
    checked_matrix,
    checked_rows,
    checked_settings,
    checked_weights,
)
from svrlab.models.path import Cell
from svrlab.models.svr_base import PathSVR, Training
from svrlab.models.svr_kernel import Expansions, resolve_gamma
from svrlab.solver.kernel_loops import RBF, Floats
from svrlab.solver.kernels import KernelFormula
from svrlab.solver.landmarks import place_landmarks
from svrlab.solver.newton import LARGEST_SYSTEM
from svrlab.solver.nystrom import solve_nystrom
from svrlab.solver.problem import epsilon_problem
from svrlab.solver.resources import Resources, default_threads


class ApproximateSVR(PathSVR):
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

    def predict(self, X: Any) -> Floats:
        """The fitted function at each row of X."""
        X = checked_for_prediction(X, self, False)
        formula = KernelFormula(RBF, self._gamma)
        function = Expansions(formula, self.components_, self.component_coef_, self.intercept_)
        return function(X, self._own_resources())[0]

    def _train(
        self, given: Any, y: Any, cells: Sequence[Cell], sample_weight: Any, resources: Resources
    ) -> Training:
        settings = checked_settings(self, cells)
        all_rows, y = checked_rows(given, y, self, False)
        weights = checked_weights(sample_weight, y)
        order = check_random_state(self.random_state).permutation((weights > 0).nonzero()[0])
        X, y, weights = all_rows[order], y[order], weights[order]
        formula = KernelFormula(RBF, resolve_gamma(self.gamma, X))
        centre = y.mean()
        target = y - centre
        landmarks = place_landmarks(formula, X, target, weights, self.n_components, resources)
        problems = [epsilon_problem(target, weights, float(s["C"]), s["epsilon"]) for s in settings]
        path = solve_nystrom(landmarks, X, problems, self.tol, resources)
        intercepts = np.array([solution.intercept + centre for solution in path.solutions])
        functions = Expansions(formula, landmarks.points, path.weights, intercepts)
        return Training(given, all_rows, order, formula.gamma, path.solutions, functions)

    def _own_resources(self) -> Resources:
        return Resources(memory_bytes=0, threads=default_threads())  # no kernel row is kept

    def _checked(self, X: Any, training_rows: Any, columns: int) -> Any:
        return checked_matrix(X, columns, self, False)

    def _adopt(self, training: Training, index: int) -> None:
        super()._adopt(training, index)
        validate_data(self, training.given, skip_check_array=True)
        self.components_ = training.functions.points
        self.component_coef_ = training.functions.weights[[index]]
