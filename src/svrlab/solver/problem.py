"""The dual of epsilon-SVR and of nu-SVR in one form, and its optimality conditions.

    minimise    ½ β'Kβ − y'β + epsilon Σ|x|,    where β = x.sum(axis=0),
    subject to  lower <= x <= upper  and  x.sum(axis=1) = totals.

x has one line of variables for each equality constraint. Epsilon-SVR has one line, β itself, with
total 0. Nu-SVR has two, alpha and −alpha*, with totals ±C nu Σw / 2, and its `epsilon` is 0.
"""

from typing import NamedTuple

import numpy as np

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.simd import compiled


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


def is_feasible(problem: Problem, x: Floats) -> bool:
    """Whether x is within its bounds exactly, and has its totals up to rounding."""
    within = (problem.lower <= x) & (x <= problem.upper)
    return bool(within.all() and abs(x.sum(axis=1) - problem.totals).max() <= 1e-12 * abs(x).sum())


class Optimality(NamedTuple):
    """How the objective responds to each variable. At the optimum no `rise` exceeds a `fall`."""

    rise: Floats  # gain per unit of increase; −inf at the upper bound
    fall: Floats  # loss per unit of decrease; +inf at the lower bound
    free: np.ndarray  # rows with a variable strictly between its bounds, and not zero
    levels: Floats  # for each line, the multiplier of its equality
    violation: float  # max(rise) − min(fall) on the worst line: LIBSVM's stopping measure


def optimality(problem: Problem, point: Iterate) -> Optimality:
    return Optimality(
        *_optimality(
            point.x, problem.target - point.fitted, problem.lower, problem.upper, problem.epsilon
        )
    )


@compiled
def _optimality(x: Floats, residual: Floats, lower: Floats, upper: Floats, epsilon: float) -> tuple:
    lines, rows = x.shape
    rise, fall = np.empty((lines, rows)), np.empty((lines, rows))
    free, levels, violation = np.zeros(rows, np.bool_), np.empty(lines), 0.0
    for line in range(lines):
        for i in range(rows):
            value = x[line, i]
            up = residual[i] + (epsilon if value < 0 else -epsilon)
            down = residual[i] + (-epsilon if value > 0 else epsilon)
            rise[line, i] = up if value < upper[line, i] else -np.inf
            fall[line, i] = down if value > lower[line, i] else np.inf
        top, bottom, total, count, overflowed = -np.inf, np.inf, 0.0, 0, False
        for i in range(rows):
            top, bottom = max(top, rise[line, i]), min(bottom, fall[line, i])
            overflowed |= not np.isfinite(residual[i])
            if (rise[line, i] == fall[line, i]) & (x[line, i] != 0):
                free[i] = True
                total += rise[line, i]
                count += 1
        # As in LIBSVM: the mean over free variables, or else the middle of the allowed range.
        if count:
            levels[line] = total / count
        elif np.isinf(top) or np.isinf(bottom):
            levels[line] = bottom if np.isinf(top) else top
        else:
            levels[line] = (top + bottom) / 2
        violation = np.inf if overflowed else max(violation, top - bottom)
    return rise, fall, free, levels, violation
