"""Solves one problem: by SMO while that is the cheaper method, then by Newton's."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from svrlab.solver import newton, smo
from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelMatrix
from svrlab.solver.problem import Iterate, Optimality, Problem, Progress, optimality
from svrlab.solver.working_set import FEW_ROWS, working_set

_REDUCTION = 0.05  # of the violation, before the working set is chosen again
_NEGLIGIBLE = 1e-8  # relative to the target's spread


class Scale(NamedTuple):
    """The sizes that decide which rounding errors matter."""

    spread: float  # of the target
    kernel: float  # its largest entry

    def attainable(self, tol: float, x: Floats) -> float:
        """`tol`, raised to the rounding error of Kβ as long as that is negligible."""
        if tol > _NEGLIGIBLE * self.spread:
            return tol
        rounding = 2.0**-52 * (16 * self.spread + self.kernel * abs(x).sum())
        return max(tol, min(rounding, _NEGLIGIBLE * self.spread))

    def suits_float32(self, C: float, tol: float) -> bool:
        """Whether float32 holds the numbers, resolves `tol`, and steers steps as large as C."""
        in_range = min(self) > 1e-6 and max(self) < 1e9
        return in_range and tol > 1e-5 * self.spread and C * self.kernel < 1e5 * self.spread


def step_limit(rows: int) -> int:
    """The steps after which a fit gives up, unless it is given a limit."""
    return 1_000_000 + 1_000 * rows


def solve(
    kernel: KernelMatrix,
    problem: Problem,
    start: Iterate,
    scale: Scale,
    wanted: float,
    max_steps: int,
) -> Progress:
    """Lower the violation below `wanted`, or stop after `max_steps`."""
    point, steps, rows = start, 0, len(problem.target)
    spent, newton_tried = 0.0, False
    for turn in range(1_000 + rows):  # rounds can cost much more than their steps
        kernel.resources.check()
        state, tol = optimality(problem, point), scale.attainable(wanted, point.x)
        if not tol <= state.violation < np.inf or steps >= max_steps:
            break
        chosen, allowed = working_set(state, kernel.block_entry_cost, turn), max_steps - steps
        step_cost = _smo_step_cost(len(chosen), len(point.x))
        if not newton_tried:
            # Switching once SMO has spent as much costs at most twice the better choice.
            allowed = int(min(allowed, (_newton_cost(kernel, state, scale) - spent) / step_cost))
        if allowed <= 0:
            newton_tried = True
            model = newton.Model(point.x.sum(axis=0), point.fitted, state.levels)
            band = _first_band(state, scale)
            newton_steps = newton.iterate(kernel, problem, point.x, model, band, tol)
            point, taken = newton.finish(
                problem, islice(newton_steps, max_steps - steps), point, tol
            )
        else:
            aim = max(0.9 * tol, _REDUCTION * state.violation if rows > FEW_ROWS else 0)
            single = not newton_tried and scale.suits_float32(problem.C, aim)
            dtype = np.float32 if single and kernel.suits_float32 else np.float64
            point, taken = smo.improve(
                kernel, problem, point, chosen, state.levels[0], aim, allowed, dtype
            )
            spent += taken * step_cost + _smo_round_cost(rows)
        steps += max(taken, 1)
    return Progress(point, steps)


# The costs are nanoseconds on one processor. Only their ratios matter, and only to speed.


def _smo_step_cost(chosen: int, lines: int) -> float:
    return lines * 40 + 0.3 * chosen


def _smo_round_cost(rows: int) -> float:
    return 25_000 + 5 * rows


def _first_band(state: Optimality, scale: Scale) -> float:
    return min(3 * state.violation, 0.2 * scale.spread)


def _newton_cost(kernel: KernelMatrix, state: Optimality, scale: Scale) -> float:
    rows = len(state.free)
    inside = 16 + state.free_count + 0.15 * rows * _first_band(state, scale) / scale.spread
    order = min(inside, kernel.rank)
    if order > newton.LARGEST_SYSTEM:
        return np.inf
    step_cost = 80_000 + 10 * rows + order * (0.2 * rows + inside * (0.2 + 0.005 * order))
    # Far from the optimum it also multiplies by most rows of K, more than once.
    far = min(state.violation / scale.spread, 1)
    return 25 * step_cost + far * rows * min(rows, kernel.rank)
