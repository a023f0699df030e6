"""Kernels that are inner products of a few features, where Newton's systems are small."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Floats, Indices, add_rows
from svrlab.solver.kernels import INNER_PRODUCT, DenseKernel, KernelMatrix, Solve
from svrlab.solver.resources import Resources

_REFINEMENTS = 2


class LinearKernel(KernelMatrix):
    """K = F F', for a matrix F with one row of features per training row."""

    def __init__(self, features: Floats, resources: Resources) -> None:
        super().__init__(resources)
        self.rank = features.shape[1]
        self._features, self._transposed = features, np.ascontiguousarray(features.T)
        self._whole = DenseKernel(INNER_PRODUCT, features, features[:1], resources)
        self.block_entry_cost = self._whole.block_entry_cost
        self.suits_float32 = self._whole.suits_float32

    def project(self, rows: Indices, weights: Floats) -> Floats:
        """weights @ F[rows]: the coefficients of the features."""
        return _product(weights, self._features, rows)

    def multiply(self, rows: Indices, weights: Floats) -> Floats:
        return _product(self.project(rows, weights), self._transposed, np.arange(self.rank))

    def largest_entry(self) -> float:
        return self._whole.largest_entry()

    def _fill_block(self, rows: Indices, out: NDArray[Any]) -> None:
        self._whole._fill_block(rows, out)

    def factorise(self, rows: Indices, ridge: Floats) -> Solve:
        """By Woodbury's identity, when there are more rows than features."""
        if len(rows) <= self.rank:
            return self._whole.factorise(rows, ridge)
        transposed = self._transposed.take(rows, axis=1)
        scaled = transposed / np.sqrt(ridge)
        features = np.arange(self.rank)
        inner = DenseKernel(INNER_PRODUCT, scaled, scaled[:0], self.resources)
        solve_inner = inner.factorise(features, np.ones(self.rank))
        project = partial(self.project, rows)
        return woodbury(project, lambda c: _product(c, transposed, features), solve_inner, ridge)


def woodbury(project: Solve, expand: Solve, solve_inner: Solve, ridge: Floats) -> Solve:
    """A solver for F F' + R, where R = diag(ridge), from one for the small I + F' R⁻¹ F.

    `project` multiplies rows of weights by F, and `expand` multiplies rows of coefficients by F'.
    """

    def roughly(right: Floats) -> Floats:
        return (right - expand(solve_inner(project(right / ridge)))) / ridge

    def solve(right: Floats) -> Floats:
        # The subtraction cancels most digits when the ridge is small; refining wins them back.
        solution = roughly(right)
        for _ in range(_REFINEMENTS):
            solution += roughly(right - expand(project(solution)) - ridge * solution)
        return solution

    return solve


def _product(weights: Floats, matrix: Floats, rows: Indices) -> Floats:
    out = np.zeros((len(weights), matrix.shape[1]))
    add_rows(matrix, rows, weights, out)
    return out
