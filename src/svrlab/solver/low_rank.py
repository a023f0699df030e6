"""Kernels that are inner products of a few features, where Newton's systems are small."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Floats, Indices, add_rows
from svrlab.solver.kernels import INNER_PRODUCT, DenseKernel, KernelMatrix, Solve
from svrlab.solver.resources import Resources


class LinearKernel(KernelMatrix):
    """K = F F', for a matrix F with one row of features per training row."""

    def __init__(self, features: Floats, resources: Resources) -> None:
        super().__init__(resources)
        self.rank = features.shape[1]
        self._features, self._transposed = features, np.ascontiguousarray(features.T)
        self._whole = DenseKernel(INNER_PRODUCT, features, features[:1], resources)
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
        scaled = self._transposed.take(rows, axis=1) / np.sqrt(ridge)
        features = np.arange(self.rank)
        inner = DenseKernel(INNER_PRODUCT, scaled, scaled[:0], self.resources)
        solve_inner = inner.factorise(features, np.ones(self.rank))

        def solve(right: Floats) -> Floats:
            coefficients = np.ascontiguousarray(solve_inner(self.project(rows, right / ridge)))
            return right / ridge - _product(coefficients, scaled, features) / np.sqrt(ridge)

        return solve


def _product(weights: Floats, matrix: Floats, rows: Indices) -> Floats:
    out = np.zeros((len(weights), matrix.shape[1]))
    add_rows(matrix, rows, weights, out)
    return out
