"""Places the few points whose RBF kernels span an approximate model.

Random rows spread evenly over the data, wherever the target's structure lies. So they are only the
start: they then move down the gradient of a ridge regression's loss on batches of rows, with the
regression's weights solved exactly at every step (variable projection, with Adam's step rule).
"""

from dataclasses import dataclass

import numpy as np

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import DenseKernel, KernelFormula
from svrlab.solver.other_kernels import StoredKernel
from svrlab.solver.resources import Resources

_BATCH_ROWS_PER_LANDMARK = 10
_MOST_STEPS = 120
_FIRST_STEP = 0.12  # in units of the kernel's width; the steps shrink to zero
_MOMENTUM, _SIZE_MEMORY = 0.8, 0.9
_RIDGE = 0.2  # over all rows: about what C = 1 means to a standardised target
_SMALLEST_EIGENVALUE = 1e-11  # relative to the largest; below it an eigenvector is mostly rounding


@dataclass(frozen=True)
class Landmarks:
    """The points, and the map from kernel values at them to orthonormal features."""

    formula: KernelFormula
    points: Floats
    whitening: Floats  # (points, features)


def place_landmarks(
    formula: KernelFormula,
    X: Floats,
    target: Floats,
    weights: Floats,
    count: int,
    resources: Resources,
) -> Landmarks:
    """Landmarks for a centred target, on rows that are in random order."""
    points = X[:count].copy()
    batch = min(_BATCH_ROWS_PER_LANDMARK * count, len(X))
    steps = (
        min(_MOST_STEPS, 2 * len(X) // (_BATCH_ROWS_PER_LANDMARK * count)) if formula.gamma else 0
    )
    target, weights = target / (target.std() or 1), weights / weights.mean()
    velocity, size = np.zeros_like(points), np.zeros((len(points), 1))
    for step in range(steps):
        resources.check()
        rows = np.arange(step * batch, (step + 1) * batch) % len(X)
        ridge = _RIDGE * batch / len(X)
        gradient = _gradient(
            formula, points, X[rows], target[rows], weights[rows], ridge, resources
        )
        velocity += (1 - _MOMENTUM) * (gradient - velocity)
        size += (1 - _SIZE_MEMORY) * ((gradient**2).mean(axis=1, keepdims=True) - size)
        direction = velocity / (1 - _MOMENTUM ** (step + 1))
        direction /= np.sqrt(size / (1 - _SIZE_MEMORY ** (step + 1))) + 1e-100
        points -= _FIRST_STEP * (1 - step / steps) / np.sqrt(formula.gamma) * direction
    values, vectors = np.linalg.eigh(DenseKernel(formula, points, points, resources).whole())
    kept = values > _SMALLEST_EIGENVALUE * values[-1]
    return Landmarks(formula, points, vectors[:, kept] / np.sqrt(values[kept]))


def _gradient(
    formula: KernelFormula,
    points: Floats,
    X: Floats,
    target: Floats,
    weights: Floats,
    ridge: float,
    resources: Resources,
) -> Floats:
    """The gradient in `points`, up to a factor, of min |K c − target|² + ridge c' K[points] c."""
    root = np.sqrt(weights)
    values = DenseKernel(formula, X, points, resources).whole()
    values *= root[:, None]
    penalty = ridge * DenseKernel(formula, points, points, resources).whole()
    system = values.T @ values + penalty
    jitter = np.full(len(points), 1e-11 * system.diagonal().max())
    solve = StoredKernel(system, resources).factorise(np.arange(len(points)), jitter)
    coefficients = solve((root * target @ values)[None])[0]
    error = values @ coefficients - root * target
    pull = values.T @ (error[:, None] * X) + penalty @ (coefficients[:, None] * points)
    total = error @ values + penalty @ coefficients
    return coefficients[:, None] * (pull - total[:, None] * points)
