"""The timed grid searches: the same folds, grid, tol and per-fold scaling for each tool."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, scale
from threadpoolctl import ThreadpoolController

from benchmarks.peers import Tool
from benchmarks.tables import Table, friedman

# Largest first: the peers take cells in this order, and so end on quick ones with no core idle.
_C = (100, 10, 1, 0.1)
_GAMMA = (3, 1, 0.3, 0.1)  # divided by the number of features
_EPSILON = (0.05, 0.2)
_MOST_TERMS = 2500
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True)
class Grid:
    title: str
    kind: str  # SVR, NuSVR or polynomial
    axes: dict[str, tuple[float, ...]]
    fixed: dict[str, Any] = field(default_factory=dict)


GRIDS = {
    "rbf": Grid("RBF", "SVR", {"C": _C, "gamma": _GAMMA, "epsilon": _EPSILON}),
    "large-c": Grid(
        "RBF, C to 1,000", "SVR", {"C": (1000, *_C), "gamma": _GAMMA, "epsilon": _EPSILON}
    ),
    "nu": Grid("nu-SVR", "NuSVR", {"C": _C, "gamma": _GAMMA, "nu": (0.6, 0.3)}),
    "poly": Grid(
        "Polynomial kernel of degree 3",
        "SVR",
        {"C": _C, "gamma": _GAMMA, "epsilon": _EPSILON},
        {"kernel": "poly", "degree": 3, "coef0": 1},
    ),
    "linear": Grid("Linear kernel", "SVR", {"C": _C, "epsilon": _EPSILON}, {"kernel": "linear"}),
    "polynomial": Grid(
        "Polynomial regression",
        "polynomial",
        {"degree": (4, 3, 2, 1), "alpha": (1e-3, 1e-2, 0.1, 1, 10, 100, 1000)},
    ),
}


class _ScalerUntil(StandardScaler):
    """Fails after a deadline. That ends a peer's search early, and keeps its finished cells."""

    def __init__(self, deadline: float = math.inf) -> None:
        super().__init__()
        self.deadline = deadline

    def fit(self, X: Any, y: Any = None) -> Self:
        if time.time() > self.deadline:
            raise TimeoutError
        super().fit(X)
        return self


def run_search(
    tool: Tool, grid: Grid, table: Table, folds: int, cap: float = math.inf, n_jobs: int = -1
) -> NDArray[np.float64]:
    """Each cell's mean R² over the first of five folds; NaN for cells that the cap cut off."""
    axes = _axes(grid, table)
    if grid.kind == "polynomial":
        model = tool.polynomial()
        keys = dict(zip(axes, tool.polynomial_keys, strict=True))
    else:
        model = tool.regressor(grid.kind, in_search=True, **grid.fixed)
        keys = {name: name for name in axes}
    estimator = TransformedTargetRegressor(
        Pipeline([("scale", _ScalerUntil(time.time() + cap)), ("model", model)]),
        transformer=StandardScaler(),
        check_inverse=False,
    )
    cells = [
        {f"regressor__model__{keys[name]}": [value] for name, value in zip(axes, cell, strict=True)}
        for cell in product(*axes.values())
    ]
    search = tool.search(estimator, cells, cv=_splits(table)[:folds], n_jobs=n_jobs, refit=False)
    scores: NDArray[np.float64] = search.fit(table.X, table.y).cv_results_["mean_test_score"]
    return scores


def warm_up(tool: Tool, grids: list[Grid]) -> None:
    """Load the code, compile it and start the worker processes, none of which is timed."""
    run_search(tool, GRIDS["rbf"], friedman(120), folds=2)
    for grid in grids:
        run_search(tool, grid, friedman(30), folds=1)


def run_floor(grid: Grid, table: Table, folds: int) -> bool:
    """Build each float32 RBF kernel once, and multiply it by one vector for each cell."""
    axes = _axes(grid, table)
    gammas = axes.pop("gamma")
    cells = math.prod(map(len, axes.values()))

    def build_and_multiply(train: NDArray[np.intp], gamma: float) -> None:
        X = (scale(table.X[train]) * math.sqrt(2 * gamma)).astype(np.float32)
        half_norms, ones = (X**2).sum(axis=1) / 2, np.ones(len(X), dtype=np.float32)
        left, right = np.column_stack([X, -half_norms, ones]), np.vstack([X.T, ones, -half_norms])
        kernel = np.empty((len(X), len(X)), dtype=np.float32)
        for start in range(0, len(X), 128):
            block = kernel[start : start + 128]
            np.exp(np.matmul(left[start : start + 128], right, out=block), out=block)
        for _ in range(cells):
            kernel @ ones

    paths = list(product([train for train, _ in _splits(table)[:folds]], gammas))
    with _LIBRARIES.limit(limits=1), ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(lambda path: build_and_multiply(*path), paths))
    return True


def _axes(grid: Grid, table: Table) -> dict[str, tuple[float, ...]]:
    features = table.X.shape[1]
    axes = dict(grid.axes)
    if "gamma" in axes:
        axes["gamma"] = tuple(gamma / features for gamma in axes["gamma"])
    if "degree" in axes:
        axes["degree"] = tuple(
            d for d in axes["degree"] if math.comb(features + int(d), features) <= _MOST_TERMS
        )
    return axes


def _splits(table: Table) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    return list(KFold(5, shuffle=True, random_state=0).split(table.X))
