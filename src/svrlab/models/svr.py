"""Epsilon-SVR and nu-SVR with scikit-learn's interface, on svrlab's own solver."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted, validate_data

from svrlab.models.inputs import (
    checked_for_prediction,
    checked_matrix,
    checked_rows,
    checked_settings,
    checked_weights,
)
from svrlab.models.path import Cell, PathPoint
from svrlab.models.svr_kernel import Expansions, TrainingKernel, kernel_formula, resolve_gamma
from svrlab.solver.kernel_loops import Floats, Indices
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


@dataclass(frozen=True)
class _Training:
    """What the cells of one path have learnt."""

    given: Any  # X as it was passed
    X: Any  # checked; for a callable kernel, its matrix
    kept: Indices  # the rows with a positive weight
    gamma: float
    solutions: list[Solution]
    functions: Expansions


class _BaseSVR(RegressorMixin, BaseEstimator, ABC):
    __metadata_request__fit: ClassVar = {"resources": UNUSED}

    kernel: str | Callable[[Any, Any], Any]
    degree: int
    gamma: float | str
    coef0: float
    tol: float
    cache_size: float
    verbose: bool
    max_iter: int

    @abstractmethod
    def _problem(self, target: Floats, weights: Floats, setting: Cell) -> Problem: ...

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, resources: Resources | None = None
    ) -> Self:
        """Fit the model, by default with `cache_size` megabytes for kernel rows and all cores."""
        training = self._train(X, y, [{}], sample_weight, resources)
        self._adopt(training, 0)
        solution = training.solutions[0]
        if self.verbose:
            print(
                f"{solution.steps} steps, {len(self.support_)} support vectors, "
                f"violation {solution.violation:.3g}"
            )
        if not self.converged_:
            warnings.warn(
                f"The solver stopped after {solution.steps} steps with the optimality conditions "
                f"violated by {solution.violation:.3g} (tol={self.tol}, max_iter={self.max_iter}). "
                "Scale X and y, for example with StandardScaler, or lower C.",
                ConvergenceWarning,
                stacklevel=2,
            )
        elif not len(self.support_):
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
        """Fit every cell on one kernel, each starting from a neighbour's answer."""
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
                size=int(np.count_nonzero(solution.beta)),
            )
            for index, (cell, solution) in enumerate(zip(cells, training.solutions, strict=True))
        ]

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
        resources: Resources | None,
    ) -> _Training:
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
        kernel = TrainingKernel(formula, X, kept, resources or self._own_resources())
        y, weights = y[kept], weights[kept]
        centre = y.mean()  # the intercept absorbs it, and the residuals keep their digits
        problems = [self._problem(y - centre, weights, setting) for setting in settings]
        max_steps = None if self.max_iter == -1 else self.max_iter
        solutions = solve_path(kernel.matrix, problems, self.tol, max_steps)
        functions = kernel.expansions(
            np.array([solution.beta for solution in solutions]),
            np.array([solution.intercept + centre for solution in solutions]),
        )
        if not np.isfinite(functions.intercepts).all():
            raise ValueError(
                "The dual coefficients or intercepts are not finite. "
                "The input data may contain large values and need to be preprocessed."
            )
        return _Training(given, X, kept, gamma, solutions, functions)

    def _fitted_copy(self, cell: Cell, training: _Training, index: int) -> Self:
        copy = clone(self).set_params(**cell)
        copy._adopt(training, index)
        return copy

    def _adopt(self, training: _Training, index: int) -> None:
        """Take one cell's answer as this estimator's fitted state."""
        X, solution, functions = training.X, training.solutions[index], training.functions
        if not callable(self.kernel):
            validate_data(self, training.given, skip_check_array=True)
        used = solution.beta.nonzero()[0]
        weights = solution.beta[used][None]
        self.support_ = training.kept[used].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if functions.formula is None else X[self.support_]
        self.dual_coef_ = sparse.csr_array(weights) if sparse.issparse(X) else weights
        self.intercept_ = functions.intercepts[[index]]
        self.n_support_ = np.array([len(used)], np.int32)
        self.epsilon_ = solution.epsilon
        self.converged_ = solution.converged
        self.fit_status_ = int(not solution.converged)
        self.n_iter_ = solution.steps
        self.shape_fit_ = (
            getattr(training.given, "shape", (X.shape[0],)) if callable(self.kernel) else X.shape
        )
        self._gamma = training.gamma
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
