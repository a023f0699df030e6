"""Epsilon-SVR and nu-SVR with scikit-learn's interface, on svrlab's own solver."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import check_consistent_length
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from svrlab.models.inputs import (
    checked_for_prediction,
    checked_matrix,
    checked_rows,
    checked_settings,
    checked_weights,
)
from svrlab.models.path import Cell
from svrlab.models.svr_base import PathSVR, Training
from svrlab.models.svr_kernel import Expansions, TrainingKernel, kernel_formula, resolve_gamma
from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelFormula
from svrlab.solver.path import Solution, solve_path
from svrlab.solver.problem import Problem, epsilon_problem, nu_problem
from svrlab.solver.resources import Resources, default_threads

_SHARED_CONSTRAINTS: dict[str, list[Any]] = {
    "kernel": [StrOptions({"linear", "poly", "rbf", "sigmoid", "precomputed"}), callable],
    "degree": [Interval(Integral, 0, None, closed="left")],
    "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="left")],
    "coef0": [Interval(Real, None, None, closed="neither")],
    "tol": [Interval(Real, 0, None, closed="neither")],
    "C": [Interval(Real, 0, None, closed="right")],
    "shrinking": ["boolean"],
    "cache_size": [Interval(Real, 0, None, closed="neither")],
    "verbose": ["verbose"],
    "max_iter": [Interval(Integral, -1, None, closed="left")],
}
_LARGEST_C = 1e100  # stands in for infinity, which scikit-learn allows


class _BaseSVR(PathSVR):
    kernel: str | Callable[[Any, Any], Any]
    degree: int
    gamma: float | str
    coef0: float
    cache_size: float
    verbose: bool
    max_iter: int

    @abstractmethod
    def _problem(self, target: Floats, weights: Floats, setting: Cell) -> Problem: ...

    def predict(self, X: Any) -> Floats:
        """The fitted function at each row of X."""
        if callable(self.kernel):
            check_is_fitted(self)
            X = self._checked(X, self._X_fit, self.shape_fit_[0])
        else:
            X = checked_for_prediction(X, self, self._accepted_sparse())
        formula = self._formula(self._gamma)
        weights: Any = self.dual_coef_.data if sparse.issparse(self.dual_coef_) else self.dual_coef_
        points = self.support_ if formula is None else self.support_vectors_
        function = Expansions(
            formula, points, weights.reshape(1, -1), self.intercept_, self._slopes
        )
        return function(X, self._own_resources())[0]

    @property
    def coef_(self) -> Any:
        """The weight of each feature, shaped (1, n_features). For the linear kernel only."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self)
        return (
            sparse.csr_array(self._slopes)
            if sparse.issparse(self.dual_coef_)
            else self._slopes.copy()
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def _own_resources(self) -> Resources:
        return Resources(int(self.cache_size * 2**20), default_threads())

    def _formula(self, gamma: float) -> KernelFormula | None:
        if callable(self.kernel) or self.kernel == "precomputed":
            return None
        return kernel_formula(self.kernel, gamma, self.coef0, self.degree)

    def _accepted_sparse(self) -> str | bool:
        return False if callable(self.kernel) or self.kernel == "precomputed" else "csr"

    def _through_callable(self, X: Any, training_rows: Any) -> Any:
        if not callable(self.kernel):
            return X
        values = self.kernel(X, training_rows)
        return values.toarray() if sparse.issparse(values) else values

    def _checked(self, X: Any, training_rows: Any, columns: int) -> Any:
        return checked_matrix(
            self._through_callable(X, training_rows), columns, self, self._accepted_sparse()
        )

    def _train(
        self,
        given: Any,
        y: Any,
        cells: Sequence[Cell],
        sample_weight: Any,
        resources: Resources,
    ) -> Training:
        settings = checked_settings(self, cells)
        if callable(self.kernel):
            check_consistent_length(given, y)
        X, y = checked_rows(self._through_callable(given, given), y, self, self._accepted_sparse())
        weights = checked_weights(sample_weight, y)
        kept = (weights > 0).nonzero()[0]
        gamma = resolve_gamma(self.gamma, X if len(kept) == len(y) else X[kept])
        formula = self._formula(gamma)
        if formula is None and X.shape[0] != X.shape[1]:
            raise ValueError(
                "Precomputed matrix must be a square matrix. "
                f"Input is a {X.shape[0]}x{X.shape[1]} matrix."
            )
        kernel = TrainingKernel(formula, X, kept, resources)
        y, weights = y[kept], weights[kept]
        centre = y.mean()  # the intercept absorbs it, and the residuals keep their digits
        problems = [self._problem(y - centre, weights, setting) for setting in settings]
        max_steps = None if self.max_iter == -1 else self.max_iter
        solutions = solve_path(kernel.matrix, problems, self.tol, max_steps)
        if self.verbose:
            for solution in solutions:
                print(f"{solution.steps} steps, violation {solution.violation:.3g}")
        functions = kernel.expansions(
            np.array([solution.beta for solution in solutions]),
            np.array([solution.intercept + centre for solution in solutions]),
        )
        if not np.isfinite(functions.intercepts).all():
            raise ValueError(
                "The dual coefficients or intercepts are not finite. "
                "The input data may contain large values and need to be preprocessed."
            )
        return Training(given, X, kept, gamma, solutions, functions)

    def _size(self, solution: Solution) -> int:
        return int(np.count_nonzero(solution.beta))

    def _adopt(self, training: Training, index: int) -> None:
        super()._adopt(training, index)
        X, solution, functions = training.X, training.solutions[index], training.functions
        if not callable(self.kernel):
            validate_data(self, training.given, skip_check_array=True)
        used = solution.beta.nonzero()[0]
        weights = solution.beta[used][None]
        self.support_ = training.rows[used].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if functions.formula is None else X[self.support_]
        self.dual_coef_ = sparse.csr_array(weights) if sparse.issparse(X) else weights
        self.n_support_ = np.array([len(used)], np.int32)
        self.fit_status_ = int(not solution.converged)
        self.shape_fit_ = (
            getattr(training.given, "shape", (X.shape[0],)) if callable(self.kernel) else X.shape
        )
        self._slopes: Any = None if functions.slopes is None else functions.slopes[[index]]
        self._X_fit = training.given if callable(self.kernel) else None


class SVR(_BaseSVR):
    """Epsilon-support vector regression: a faster `sklearn.svm.SVR`.

    It takes scikit-learn's parameters and has its fitted attributes. `cache_size` is the memory,
    in megabytes, for kernel rows; `shrinking` is accepted and has no effect.

    Attributes
    ----------
    converged_ : bool
        Whether the answer passed the optimality check, made on a freshly computed gradient.
    epsilon_ : float
        The tube's half-width.
    """

    _parameter_constraints: ClassVar = {
        **_SHARED_CONSTRAINTS,
        "epsilon": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def path_parameters(self) -> frozenset[str]:
        return frozenset({"C", "epsilon"})

    def _problem(self, target: Floats, weights: Floats, setting: Cell) -> Problem:
        return epsilon_problem(
            target, weights, min(float(setting["C"]), _LARGEST_C), setting["epsilon"]
        )


class NuSVR(_BaseSVR):
    """Nu-support vector regression: a faster `sklearn.svm.NuSVR`.

    Like `SVR`, but the tube's half-width, `epsilon_`, is fitted so that at most a share `nu` of
    the rows lies outside it.
    """

    _parameter_constraints: ClassVar = {
        **_SHARED_CONSTRAINTS,
        "nu": [Interval(Real, 0, 1, closed="right")],
    }

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def path_parameters(self) -> frozenset[str]:
        return frozenset({"C", "nu"})

    def _problem(self, target: Floats, weights: Floats, setting: Cell) -> Problem:
        return nu_problem(target, weights, min(float(setting["C"]), _LARGEST_C), setting["nu"])
