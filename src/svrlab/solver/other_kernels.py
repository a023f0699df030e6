"""Kernel matrices that the compiled loops cannot evaluate: given whole, or of sparse points."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Floats, Indices, add_rows
from svrlab.solver.kernels import KernelFormula, KernelMatrix
from svrlab.solver.resources import Resources
from svrlab.solver.row_cache import RowCache

_ENTRIES_AT_ONCE = 2_000_000


class StoredKernel(KernelMatrix):
    """A precomputed matrix."""

    def __init__(self, matrix: Floats, resources: Resources) -> None:
        super().__init__(resources)
        self._matrix = np.ascontiguousarray(matrix)

    def multiply(self, rows: Indices, weights: Floats) -> Floats:
        out = np.zeros((len(weights), self._matrix.shape[1]))
        add_rows(self._matrix, rows, weights, out)
        return out

    def largest_entry(self) -> float:
        return float(abs(self._matrix.diagonal()).max())

    def _fill_block(self, rows: Indices, out: NDArray[Any]) -> None:
        out[:, len(rows) :] = 0
        for line, row in zip(out, rows, strict=True):
            line[: len(rows)] = self._matrix[row].take(rows)


class SparseKernel(KernelMatrix):
    """A built-in kernel between points in CSR matrices."""

    block_entry_cost = 10.0

    def __init__(self, formula: KernelFormula, sources: Any, targets: Any, resources: Resources):
        super().__init__(resources)
        self._formula, self._sources, self._targets = formula, sources, targets.T.tocsr()
        self._source_norms, self._target_norms = _squared_norms(sources), _squared_norms(targets)
        self._batch = max(1, min(_ENTRIES_AT_ONCE // targets.shape[0], sources.shape[0]))

    @cached_property
    def _cache(self) -> RowCache:
        rows, columns = self._sources.shape[0], self._targets.shape[1]
        return RowCache(rows, columns, self._cache_bytes(rows), 1, self._batch)

    def multiply(self, rows: Indices, weights: Floats) -> Floats:
        out = np.zeros((len(weights), self._targets.shape[1]))
        for part in self._batches(len(rows)):
            values = self._evaluate(rows[part], self._targets, self._target_norms)
            add_rows(values, np.arange(len(values)), weights[:, part].copy(), out)
        return out

    def multiply_again(self, rows: Indices, weights: Floats) -> Floats:
        out = np.zeros((1, self._targets.shape[1]))
        for part in self._batches(len(rows)):
            order, slots, missing = self._cache.place(rows[part])
            if missing.any():
                values = self._evaluate(
                    rows[part][order[missing]], self._targets, self._target_norms
                )
                self._cache.values[slots[missing]] = values
            add_rows(self._cache.values, slots, weights[part][order][None], out)
        return out[0]

    def largest_entry(self) -> float:
        norms = self._source_norms
        return float(self._formula.of_products(norms, norms, norms).max())

    def _fill_block(self, rows: Indices, out: NDArray[Any]) -> None:
        targets, norms = self._sources[rows].T.tocsr(), self._source_norms[rows]
        out[:, len(rows) :] = 0
        for part in self._batches(len(rows)):
            out[part, : len(rows)] = self._evaluate(rows[part], targets, norms)

    def _batches(self, count: int) -> Iterator[slice]:
        for first in range(0, count, self._batch):
            self.resources.check()
            yield slice(first, first + self._batch)

    def _evaluate(self, rows: Indices, targets: Any, target_norms: Floats) -> Floats:
        products = (self._sources[rows] @ targets).toarray()
        return self._formula.of_products(products, self._source_norms[rows, None], target_norms)


def _squared_norms(points: Any) -> Floats:
    return np.asarray(points.multiply(points).sum(axis=1)).ravel()
