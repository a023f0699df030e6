"""Chooses the solver's form of a kernel from scikit-learn's parameters and the kind of input."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svrlab.solver.kernel_loops import POLYNOMIAL, RBF, SIGMOID, Floats, Indices
from svrlab.solver.kernels import INNER_PRODUCT, DenseKernel, KernelFormula, KernelMatrix
from svrlab.solver.low_rank import LinearKernel
from svrlab.solver.other_kernels import SparseKernel, StoredKernel
from svrlab.solver.resources import Resources

_KINDS = {"rbf": RBF, "poly": POLYNOMIAL, "sigmoid": SIGMOID}


def resolve_gamma(gamma: float | str, X: Any) -> float:
    """The number that 'scale' or 'auto' stands for on these rows."""
    if gamma == "auto":
        return 1 / X.shape[1]
    if gamma == "scale":
        variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0
    return float(gamma)


def kernel_formula(name: str, gamma: float, coef0: float, degree: int) -> KernelFormula:
    if name == "linear":
        return INNER_PRODUCT
    return KernelFormula(_KINDS[name], gamma, float(coef0), int(degree))


def kernel_between(
    formula: KernelFormula, sources: Any, targets: Any, resources: Resources
) -> KernelMatrix:
    if _is_better_dense(sources) and _is_better_dense(targets):
        return DenseKernel(formula, _dense(sources), _dense(targets), resources)
    return SparseKernel(formula, sparse.csr_array(sources), sparse.csr_array(targets), resources)


@dataclass(frozen=True)
class Expansions:
    """One or more fitted functions, each Σ weight × kernel(point, ·) + intercept."""

    formula: KernelFormula | None  # None if the kernel's values are given
    points: Any  # or, for given values, the columns that hold them
    weights: Floats  # (functions, points)
    intercepts: Floats
    slopes: Floats | None = None  # (functions, features), for the linear kernel

    def __call__(self, X: Any, resources: Resources) -> Floats:
        """Their values at X, one row for each function."""
        if self.slopes is not None:
            values = (X @ self.slopes.T).T if sparse.issparse(X) else _dot(self.slopes, X)
        elif self.weights.shape[1] == 0:
            values = np.zeros((len(self.weights), X.shape[0]))
        elif self.formula is None:
            values = _dot(self.weights, X.take(self.points, axis=1))
        else:
            kernel = kernel_between(self.formula, self.points, X, resources)
            values = kernel.multiply(np.arange(self.weights.shape[1]), self.weights)
        return values + self.intercepts[:, None]


class TrainingKernel:
    """The kernel among the rows `kept` of X, which holds its values if there is no formula."""

    def __init__(self, formula: KernelFormula | None, X: Any, kept: Indices, resources: Resources):
        self._formula, self._X, self._kept = formula, X, kept
        everything = len(kept) == X.shape[0]
        self.matrix: KernelMatrix
        if formula is None:
            self.matrix = StoredKernel(X if everything else X[np.ix_(kept, kept)], resources)
            return
        points = X if everything else X[kept]
        if _is_better_dense(points):
            points = _dense(points)
        self._origin = np.zeros(X.shape[1])
        if formula == INNER_PRODUCT and not sparse.issparse(points):
            # Because Σβ = 0 the origin is free, and at the mean far fewer digits cancel.
            self._origin = points.mean(axis=0)
            points = points - self._origin
        self._points = points
        if formula == INNER_PRODUCT and not sparse.issparse(points) and len(kept) > X.shape[1]:
            self.matrix = LinearKernel(points, resources)
        else:
            self.matrix = kernel_between(formula, points, points, resources)

    def expansions(self, betas: Floats, intercepts: Floats) -> Expansions:
        """The functions with these coefficients, one row of `betas` for each."""
        used = np.flatnonzero(betas.any(axis=0))
        rows, weights = self._kept[used], betas.take(used, axis=1)
        if self._formula is None:
            return Expansions(None, rows, weights, intercepts)
        if self._formula != INNER_PRODUCT:
            return Expansions(self._formula, self._X[rows], weights, intercepts)
        points = self._points
        slopes = (
            betas @ points if sparse.issparse(points) else np.einsum("ik,kj->ij", betas, points)
        )
        intercepts = intercepts - (slopes * self._origin).sum(axis=1)
        return Expansions(self._formula, None, weights, intercepts, slopes)


def _dot(left: Floats, right: Floats) -> Floats:
    """left @ right.T without BLAS, whose last bits depend on its number of threads."""
    return np.einsum("ik,jk->ij", left, right)


def _is_better_dense(X: Any) -> bool:
    """Dense arithmetic wins unless a matrix is both wide and nearly empty."""
    return not sparse.issparse(X) or X.shape[1] <= 64 or 20 * X.nnz >= X.shape[0] * X.shape[1]


def _dense(X: Any) -> Floats:
    return X.toarray() if sparse.issparse(X) else X
