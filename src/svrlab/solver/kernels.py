"""Kernel matrices that are never built whole: the solver asks for products and small blocks."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrlab.solver import cholesky, kernel_loops, working_set
from svrlab.solver.kernel_loops import POLYNOMIAL, RBF, ROWS_AT_ONCE, SIGMOID, Floats, Indices
from svrlab.solver.resources import Resources
from svrlab.solver.row_cache import RowCache
from svrlab.solver.simd import WIDTH, aligned_empty, padded

# Work is counted in multiply-adds; an exponential costs about this many.
_EXPONENTIAL_WORK = 24
_WORK_BETWEEN_CHECKS = 4_000_000_000
_WORK_WORTH_CACHING = 2_000_000
_WORK_PER_THREAD = 5_000_000
_FEATURES_WORTH_STORING = 14
_SPARE_BYTES = 64 * 2**20
_PROCESSOR_CACHE_BYTES = 32 * 2**20

Solve = Callable[[Floats], Floats]


class KernelFormula(NamedTuple):
    """One of the built-in kernels, with scikit-learn's parameters."""

    kind: int
    gamma: float
    coef0: float = 0.0
    degree: int = 1

    def of_products(self, products: Floats, left: Floats, right: Floats) -> Floats:
        """Kernel values from inner products and the squared norms on either side."""
        if self.kind == RBF:
            return np.exp(-self.gamma * np.maximum(left + right - 2 * products, 0))
        base = self.gamma * products + self.coef0
        return np.tanh(base) if self.kind == SIGMOID else base**self.degree


INNER_PRODUCT = KernelFormula(POLYNOMIAL, 1.0)


class KernelOperator(ABC):
    """K[i, j] = k(source i, target j). For training, the sources are the targets."""

    rank = sys.maxsize  # an upper bound, if `factorise` gains from it

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    @abstractmethod
    def multiply(self, rows: Indices, weights: Floats) -> Floats:
        """weights @ K[rows], for distinct rows and a C-ordered matrix of weights."""

    def multiply_again(self, rows: Indices, weights: Floats) -> Floats:
        """The product for one vector of weights and rows that may well be asked for again."""
        return self.multiply(rows, weights[None])[0]

    def multiply_at(self, rows: Indices, weights: Floats, columns: Indices) -> Floats:
        """weights @ K[rows, columns], for one vector of weights."""
        return self.multiply_again(rows, weights)[columns]

    @abstractmethod
    def largest_entry(self) -> float:
        """The largest value on the diagonal, which bounds the rest if K is semidefinite."""

    @abstractmethod
    def factorise(self, rows: Indices, ridge: Floats) -> Solve:
        """A solver for K[rows, rows] + diag(ridge). Valid until the next block or factor."""


class KernelMatrix(KernelOperator):
    """A kernel that can also give square blocks, which SMO needs."""

    block_entry_cost = 1.0  # nanoseconds, roughly
    suits_float32 = True  # whether a block in that precision is nearly exact

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._workspace = self._block = np.empty(0, np.uint8)
        self._block_name: object = None

    @abstractmethod
    def _fill_block(self, rows: Indices, out: NDArray[Any]) -> None: ...

    def block(self, rows: Indices, dtype: DTypeLike) -> NDArray[Any]:
        """K[rows, rows], padded with finite columns. Valid until the next block or factor."""
        name = (rows.tobytes(), dtype)
        if name != self._block_name:
            self._block = self._scratch(len(rows), padded(len(rows)), dtype)
            self._fill_block(rows, self._block)
            self._block_name = name
        return self._block

    def factorise(self, rows: Indices, ridge: Floats) -> Solve:
        size = padded(len(rows))
        panels = self._scratch(size, size, np.float64).reshape(-1, size, WIDTH)
        self._fill_upper(rows, panels)
        cholesky.factorise(panels, ridge, self.resources.check)
        return partial(cholesky.solve, panels)

    def _fill_upper(self, rows: Indices, panels: Floats) -> None:
        block = np.zeros((panels.shape[1],) * 2)
        self._fill_block(rows, block[: len(rows)])
        panels[:] = block.reshape(len(block), -1, WIDTH).swapaxes(0, 1)

    def _cache_bytes(self, rows: int) -> int:
        """The memory budget, less the room that blocks may need."""
        budget = self.resources.memory_bytes
        return budget - min(4 * min(rows, working_set.LARGEST) ** 2, budget // 2)

    def _scratch(self, rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
        """Reused memory: a fresh array would cost more in page faults than filling it does."""
        size = rows * columns * np.dtype(dtype).itemsize
        self._block_name = None
        if size > len(self._workspace):
            spare = min(3 * size, _SPARE_BYTES)  # for the next blocks, which tend to be larger
            self._workspace = aligned_empty(1, size + spare, np.uint8)[0]
        return np.ndarray((rows, columns), dtype, self._workspace)


class DenseKernel(KernelMatrix):
    """A built-in kernel between dense points, evaluated as it is needed."""

    def __init__(
        self, formula: KernelFormula, sources: Floats, targets: Floats, resources: Resources
    ):
        super().__init__(resources)
        # Numba would compile everything again for read-only arrays.
        sources, targets = (
            np.require(points, requirements=["C", "W"]) for points in (sources, targets)
        )
        self._formula, self._sources, self._columns = formula, sources, len(targets)
        self._plain_formula = tuple(formula)  # Numba dispatches on a plain tuple much faster
        self._panels = _as_panels(targets, np.arange(len(targets)))
        self._width = padded(len(targets))
        self._entry_work = sources.shape[1] + _EXPONENTIAL_WORK
        self.block_entry_cost = 0.007 * self._entry_work
        self._passing = aligned_empty(ROWS_AT_ONCE, self._width)
        self._passing_slots = np.arange(len(sources)) % ROWS_AT_ONCE
        self._all_missing = np.ones(len(sources), np.bool_)

    @cached_property
    def _single_sources(self) -> NDArray[np.float32]:
        """The points in float32, in units where gamma is 1."""
        origin = self._sources.mean(axis=0) if self._formula.kind == RBF else 0
        return ((self._sources - origin) * np.sqrt(self._formula.gamma)).astype(np.float32)

    @cached_property
    def suits_float32(self) -> bool:  # type: ignore[override]
        return bool(abs(self._single_sources).max() < 100)

    @cached_property
    def _cache(self) -> RowCache:
        rows, features = self._sources.shape
        # Fresh memory is slower to touch than a row is to compute, so a row must earn its place.
        memory_bytes, patience = self._cache_bytes(rows), 3
        if features < _FEATURES_WORTH_STORING:
            # Computing such a row is as quick as fetching it from main memory.
            memory_bytes, patience = min(memory_bytes, _PROCESSOR_CACHE_BYTES), 2
        return RowCache(rows, self._width, memory_bytes, patience, ROWS_AT_ONCE)

    def multiply(self, rows: Indices, weights: Floats) -> Floats:
        slots, missing = self._passing_slots[: len(rows)], self._all_missing[: len(rows)]
        return self._accumulate(rows, weights, self._passing, slots, missing, len(rows))

    def multiply_again(self, rows: Indices, weights: Floats) -> Floats:
        if len(rows) * self._width * self._entry_work < _WORK_WORTH_CACHING:
            return super().multiply_again(rows, weights)
        order, slots, missing = self._cache.place(rows)
        stored, computed = self._cache.values, int(np.count_nonzero(missing))
        return self._accumulate(
            rows[order], weights[order][None], stored, slots, missing, computed
        )[0]

    def multiply_at(self, rows: Indices, weights: Floats, columns: Indices) -> Floats:
        narrow = DenseKernel(self._formula, self._sources, self._sources[columns], self.resources)
        return narrow.multiply(rows, weights[None])[0]

    def largest_entry(self) -> float:
        norms = np.einsum("ij,ij->i", self._sources, self._sources)
        return float(self._formula.of_products(norms, norms, norms).max())

    def whole(self) -> Floats:
        """The full matrix, for when it is small."""
        rows, out = np.arange(len(self._sources)), aligned_empty(len(self._sources), self._width)
        kernel_loops.evaluate(
            self._plain_formula, self._sources, rows, self._panels, out, 0, self._width
        )
        return out[:, : self._columns]

    def _accumulate(
        self,
        rows: Indices,
        weights: Floats,
        stored: Floats,
        slots: Indices,
        missing: NDArray[np.bool_],
        computed: int,
    ) -> Floats:
        out = np.zeros((len(weights), self._width))
        task = partial(
            kernel_loops.accumulate,
            *(self._plain_formula, self._sources, rows, self._panels),
            *(stored, slots, missing, weights, out),
        )
        column_work = computed * self._entry_work + 4 * weights.size
        self._over_columns(task, self._width, column_work)
        return out[:, : self._columns]

    def _fill_block(self, rows: Indices, out: NDArray[Any]) -> None:
        points: Any
        formula, points = self._plain_formula, self._sources
        if out.dtype == np.float32:
            formula, points = (formula[0], 1.0, *formula[2:]), self._single_sources
        task = partial(kernel_loops.evaluate, formula, points, rows, _as_panels(points, rows), out)
        self._over_columns(task, out.shape[1], len(rows) * self._entry_work)

    def _fill_upper(self, rows: Indices, panels: Floats) -> None:
        targets = _as_panels(self._sources, rows)
        task = partial(
            kernel_loops.evaluate_upper, self._plain_formula, self._sources, rows, targets, panels
        )
        self._over_columns(task, padded(len(rows)), len(rows) * self._entry_work // 2)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.resources.threads)  # its threads end with this kernel

    def _over_columns(
        self, task: Callable[[int, int], None], columns: int, column_work: int
    ) -> None:
        """Call task(start, stop) on ranges of whole vectors, on threads if it is worth them."""
        work = columns * column_work
        threads = max(1, min(self.resources.threads, work // _WORK_PER_THREAD))
        pieces = threads * (1 + work // (threads * _WORK_BETWEEN_CHECKS))
        if pieces == 1:
            task(0, columns)
            return
        step = padded(-(-columns // pieces))
        ranges = [(start, min(start + step, columns)) for start in range(0, columns, step)]
        for first in range(0, len(ranges), threads):
            self.resources.check()
            others = [
                self._pool.submit(task, *ends) for ends in ranges[first + 1 : first + threads]
            ]
            task(*ranges[first])
            for other in others:
                other.result()


def _as_panels(points: NDArray[Any], rows: Indices) -> NDArray[Any]:
    panels = aligned_empty(padded(len(rows)), points.shape[1], points.dtype).reshape(
        -1, points.shape[1], WIDTH
    )
    kernel_loops.pack(points, rows, panels)
    return panels
