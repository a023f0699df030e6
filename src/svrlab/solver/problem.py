"""The dual of epsilon-SVR and of nu-SVR in one form, and its optimality conditions.

    minimise    ½ β'Kβ − y'β + epsilon Σ|x|,    where β = x.sum(axis=0),
    subject to  lower <= x <= upper  and  x.sum(axis=1) = totals.

x has one line of variables for each equality constraint. Epsilon-SVR has one line, β itself, with
total 0. Nu-SVR has two, alpha and −alpha*, with totals ±C nu Σw / 2, and its `epsilon` is 0.
"""

from typing import NamedTuple

import numpy as np

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.simd import compiled, compiled_sum


class Problem(NamedTuple):
    target: Floats  # (rows,)
    lower: Floats  # (lines, rows)
    upper: Floats
    totals: Floats  # (lines,)
    C: float
    epsilon: float = 0.0
    nu: float = 0.0


def epsilon_problem(target: Floats, weights: Floats, C: float, epsilon: float) -> Problem:
    upper = C * weights[None]
    return Problem(target, -upper, upper, np.zeros(1), C, epsilon=float(epsilon))


def nu_problem(target: Floats, weights: Floats, C: float, nu: float) -> Problem:
    lower, upper = np.zeros((2, 2, len(target)))
    upper[0] = C * weights
    lower[1] = -upper[0]
    total = C * nu * weights.sum() / 2
    return Problem(target, lower, upper, np.array([total, -total]), C, nu=nu)


class Iterate(NamedTuple):
    """A feasible point."""

    x: Floats  # (lines, rows)
    fitted: Floats  # Kβ, the model's values without the intercept


class Progress(NamedTuple):
    point: Iterate
    steps: int


def is_feasible(problem: Problem, x: Floats) -> bool:
    """Whether x is within its bounds exactly, and has its totals up to rounding."""
    within = (problem.lower <= x) & (x <= problem.upper)
    return bool(within.all() and abs(x.sum(axis=1) - problem.totals).max() <= 1e-12 * abs(x).sum())


def rebalanced(problem: Problem, x: Floats) -> Floats:
    """x with the rounding error in each total taken up by the variable that has most room."""
    x, room = x.copy(), np.minimum(abs(x), np.minimum(problem.upper - x, x - problem.lower))
    for line, lacking in enumerate(problem.totals - x.sum(axis=1)):
        roomiest = room[line].argmax()
        if abs(lacking) < room[line, roomiest]:
            x[line, roomiest] += lacking
    return x


class Optimality(NamedTuple):
    """How the objective responds to each variable. At the optimum no `rise` exceeds a `fall`."""

    rise: Floats  # gain per unit of increase; −inf at the upper bound
    fall: Floats  # loss per unit of decrease; +inf at the lower bound
    free: np.ndarray  # rows with a variable strictly between its bounds, and not zero
    levels: Floats  # for each line, the multiplier of its equality
    free_count: int
    violation: float  # max(rise) − min(fall) on the worst line: LIBSVM's stopping measure


def optimality(problem: Problem, point: Iterate) -> Optimality:
    shape = point.x.shape
    arrays = np.empty(shape), np.empty(shape), np.zeros(shape[1], np.bool_), np.empty(shape[0])
    numbers = _optimality(
        *point, problem.target, problem.lower, problem.upper, problem.epsilon, *arrays
    )
    return Optimality(*arrays, *numbers)


@compiled
def _optimality(
    x: Floats,
    fitted: Floats,
    target: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    rise: Floats,
    fall: Floats,
    free: np.ndarray,
    levels: Floats,
) -> tuple[int, float]:
    lines, rows = x.shape
    free_count, finite, violation = 0, 0, 0.0
    for line in range(lines):
        for i in range(rows):
            value, residual = x[line, i], target[i] - fitted[i]
            finite += abs(residual) < np.inf
            up = residual + (epsilon if value < 0 else -epsilon)
            down = residual + (-epsilon if value > 0 else epsilon)
            rise[line, i] = up if value < upper[line, i] else -np.inf
            fall[line, i] = down if value > lower[line, i] else np.inf
        if finite < (line + 1) * rows:
            levels[:] = np.nan
            return 0, np.inf
        levels[line], gap = _level_and_gap(x[line], rise[line], fall[line], free)
        violation = max(violation, gap)
    for i in range(rows):
        free_count += free[i]
    return free_count, violation


@compiled_sum
def _level_and_gap(x: Floats, rise: Floats, fall: Floats, free: np.ndarray) -> tuple[float, float]:
    """As in LIBSVM, the level is the mean over free variables, or else the middle of its range."""
    top, bottom, total, count = -np.inf, np.inf, 0.0, 0
    for i in range(len(x)):
        up, down = rise[i], fall[i]
        top, bottom = up if up > top else top, down if down < bottom else bottom
        is_free = (up == down) & (x[i] != 0)
        free[i] |= is_free
        total += up if is_free else 0.0
        count += is_free
    if count:
        return total / count, top - bottom
    if top == -np.inf:
        return bottom, 0.0
    return (top, 0.0) if bottom == np.inf else ((top + bottom) / 2, top - bottom)
