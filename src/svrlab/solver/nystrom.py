"""SVR with the Nyström approximation of a kernel, for more rows than an exact fit can take.

The kernel is replaced by F F', with features F = K[:, landmarks] K[landmarks, landmarks]^(-1/2).
F is never stored. Newton's method runs on ever larger samples of the rows, each starting from the
last one's function, so that on all rows only a thin band around the tube's edges needs features.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from svrlab.solver import newton
from svrlab.solver.kernel_loops import Floats, Indices
from svrlab.solver.kernels import DenseKernel, KernelOperator, Solve
from svrlab.solver.landmarks import Landmarks
from svrlab.solver.low_rank import woodbury
from svrlab.solver.other_kernels import StoredKernel
from svrlab.solver.path import Solution, check, fresh_fitted
from svrlab.solver.problem import Iterate, Problem, epsilon_problem
from svrlab.solver.resources import Resources

_GROWTH = 4  # of the sample from one stage to the next
_BAND_ROWS_PER_FEATURE = 6
_ENTRIES_AT_ONCE = 2_000_000


class NystromKernel(KernelOperator):
    def __init__(self, landmarks: Landmarks, points: Floats, resources: Resources) -> None:
        super().__init__(resources)
        self.rank = landmarks.whitening.shape[1]
        self._landmarks, self._points = landmarks, points
        self._inward = self._between(points, landmarks.points)
        self._outward = self._between(landmarks.points, points)
        self._gram, self._in_gram = (
            np.zeros((self.rank, self.rank)),
            np.zeros(len(points), np.bool_),
        )

    def landmark_weights(self, rows: Indices, weights: Floats) -> Floats:
        """The function weights @ K[rows], as weights of the exact kernel at the landmarks."""
        return self._project(rows, weights) @ self._landmarks.whitening.T

    def multiply(self, rows: Indices, weights: Floats) -> Floats:
        return self._expand(self._project(rows, weights), self._outward)

    def multiply_at(self, rows: Indices, weights: Floats, columns: Indices) -> Floats:
        outward = self._between(self._landmarks.points, self._points[columns])
        return self._expand(self._project(rows, weights[None]), outward)[0]

    def largest_entry(self) -> float:
        return self._outward.largest_entry()

    def factorise(self, rows: Indices, ridge: Floats) -> Solve:
        """By Woodbury's identity. The ridge must be constant, as it is for epsilon-SVR."""
        self._update_gram(rows)
        inner = StoredKernel(self._gram / ridge[0], self.resources)
        solve_inner = inner.factorise(np.arange(self.rank), np.ones(self.rank))
        to_rows = self._between(self._landmarks.points, self._points[rows])
        project, expand = partial(self._project, rows), partial(self._expand, outward=to_rows)
        return woodbury(project, expand, solve_inner, ridge)

    def _between(self, sources: Floats, targets: Floats) -> DenseKernel:
        return DenseKernel(self._landmarks.formula, sources, targets, self.resources)

    def _project(self, rows: Indices, weights: Floats) -> Floats:
        return self._inward.multiply(rows, weights) @ self._landmarks.whitening

    def _expand(self, coefficients: Floats, outward: DenseKernel) -> Floats:
        weights = coefficients @ self._landmarks.whitening.T
        return outward.multiply(np.arange(weights.shape[1]), weights)

    def _update_gram(self, rows: Indices) -> None:
        """Make the Gram matrix F[rows]' F[rows], by the rows that came and went if they are few."""
        wanted = np.zeros_like(self._in_gram)
        wanted[rows] = True
        if np.count_nonzero(wanted != self._in_gram) > len(rows):
            self._gram[:], self._in_gram[:] = 0, False
        batch = max(1, _ENTRIES_AT_ONCE // len(self._landmarks.points))
        for sign, changed in ((1, wanted & ~self._in_gram), (-1, self._in_gram & ~wanted)):
            points = self._points[changed]
            for first in range(0, len(points), batch):
                self.resources.check()
                values = self._between(points[first : first + batch], self._landmarks.points)
                features = values.whole() @ self._landmarks.whitening
                self._gram += sign * (features.T @ features)
        self._in_gram = wanted


@dataclass(frozen=True)
class NystromPath:
    solutions: list[Solution]
    weights: Floats  # (solutions, landmarks)


def solve_nystrom(
    landmarks: Landmarks,
    points: Floats,
    problems: Sequence[Problem],
    tol: float,
    resources: Resources,
) -> NystromPath:
    """Solve epsilon-SVR problems on `points`, which must be in random order."""
    sizes = [len(points)]
    while sizes[0] > _GROWTH * _BAND_ROWS_PER_FEATURE * landmarks.whitening.shape[1] // 2:
        sizes.insert(0, sizes[0] // _GROWTH)
    kernels = [NystromKernel(landmarks, points[:size], resources) for size in sizes]
    solutions, weights = [], []
    for problem in problems:
        began = time.perf_counter()
        model, band = _first_guess(kernels, sizes, problem, tol)
        steps = newton.iterate(kernels[-1], problem, np.zeros_like(problem.upper), model, band, tol)
        # Should no exact point be reached, the check fails and the samples' function is kept.
        guess = Iterate(model.coefficients[None], model.fitted)
        (x, _), taken = newton.finish(problem, steps, guess, tol)
        point = Iterate(x, fresh_fitted(kernels[-1], [x])[0])
        solutions.append(check(problem, point, tol, taken, time.perf_counter() - began))
        support = x[0].nonzero()[0]
        weights.append(kernels[-1].landmark_weights(support, x.take(support, axis=1))[0])
    return NystromPath(solutions, np.array(weights))


def _first_guess(
    kernels: Sequence[NystromKernel], sizes: Sequence[int], problem: Problem, tol: float
) -> tuple[newton.Model, float]:
    """A rough model on all rows, fitted to the samples, and a band to start from."""
    zeros = np.zeros(sizes[0])
    model = newton.Model(zeros, zeros, np.zeros(1))
    band = float(problem.target.std()) or 1.0
    for kernel, larger, size, next_size in zip(
        kernels, kernels[1:], sizes, sizes[1:], strict=False
    ):
        # A sample stands for all rows, so each of its rows weighs more.
        weights = problem.upper[0, :size] / problem.C * (sizes[-1] / size)
        sample = epsilon_problem(problem.target[:size], weights, problem.C, problem.epsilon)
        for step in newton.iterate(kernel, sample, np.zeros((1, size)), model, band, tol):
            model = step.model
            if step.band < min(band, _band(sample, model, kernel.rank)) / 3 or step.band < tol:
                break
        coefficients = np.pad(model.coefficients, (0, next_size - size))
        support = coefficients.nonzero()[0]
        fitted = larger.multiply_again(support, coefficients[support])
        model = newton.Model(coefficients, fitted, model.levels)
        band = max(_band(problem, model, kernel.rank), tol)
    return model, band


def _band(problem: Problem, model: newton.Model, features: int) -> float:
    """The width beyond the tube that holds enough of the model's rows to fix every feature."""
    residual = problem.target[: len(model.fitted)] - model.fitted - model.levels
    beyond = np.sort(abs(residual) - problem.epsilon)
    last = int(np.searchsorted(beyond, 0)) + _BAND_ROWS_PER_FEATURE * features
    return float(beyond[min(last, len(beyond) - 1)])
