"""Solves one problem: SMO while that is the cheaper method, then Newton's."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from svrlab.solver import newton, smo
from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelMatrix
from svrlab.solver.problem import Iterate, Optimality, Problem, optimality
from svrlab.solver.smo import P, Progress
from svrlab.solver.working_set import working_set

_REDUCTION = P("RED", 0.05)  # of the violation, on one working set
_NEGLIGIBLE = 1e-8
_PATIENCE = P("NEWT", 1)


class Scale(NamedTuple):
    """The sizes that decide what rounding errors matter."""

    spread: float  # of the target
    kernel: float  # its largest entry

    def attainable(self, tol: float, x: Floats) -> float:
        """`tol`, raised to the rounding error of Kβ if that is still negligible beside y."""
        if tol > _NEGLIGIBLE * self.spread:
            return tol
        rounding = 2.0**-52 * (16 * self.spread + self.kernel * abs(x).sum())
        return max(tol, min(rounding, _NEGLIGIBLE * self.spread))

    def suits_float32(self, problem: Problem, tol: float) -> bool:
        """Whether float32 resolves `tol`, holds the numbers, and steers steps as large as C."""
        return (
            tol > 1e-5 * self.spread
            and 1e-6 < min(self.spread, self.kernel) <= max(self.spread, self.kernel) < 1e9
            and problem.C * self.kernel < 1e5 * self.spread
        )


def work_limit(rows: int) -> int:
    """Steps after which a fit gives up. Hard but solvable problems take a tenth of this."""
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
    for rounds in range(1_000 + rows):
        kernel.resources.check()
        state, tol = optimality(problem, point), scale.attainable(wanted, point.x)
        if not tol <= state.violation < np.inf or steps >= max_steps:
            break
        chosen, allowed = working_set(state), max_steps - steps
        step_cost = _smo_step_cost(len(chosen), len(point.x))
        if not newton_tried:
            # Switching once SMO has spent as much costs at most twice the better choice.
            allowed = int(min(allowed, (_newton_cost(kernel, state) - spent) / step_cost))
        if allowed <= 0:
            newton_tried = True
            point, taken = _newton(kernel, problem, point, state, scale, tol, max_steps - steps)
        else:
            aim = 0.9 * tol
            if len(chosen) < rows or rows > _SMALL:
                aim = max(aim, _REDUCTION * state.violation)
            single = not newton_tried and kernel.suits_float32 and scale.suits_float32(problem, aim)
            dtype = np.float32 if single else np.float64
            point, taken = smo.improve(
                kernel, problem, point, chosen, state.levels[0], aim, allowed, dtype
            )
            spent += taken * step_cost + _smo_round_cost(len(chosen), rows)
        steps += max(taken, 1)
    if _TRACE:
        print(
            f"C={problem.C} e={problem.epsilon} steps {steps} rounds {rounds} newton {newton_tried} free {state.free.sum()}",
            end=" ",
        )
    return Progress(point, steps)


_TRACE = P("TRACE", 0)
_SMALL = 256

# Costs are nanoseconds on one processor. Only their ratios matter, and only to speed.


def _smo_step_cost(chosen: int, lines: int) -> float:
    return lines * 40 + 0.3 * chosen


def _smo_round_cost(chosen: int, rows: int) -> float:
    return 30_000 + 5 * rows + 0.2 * chosen**2


def _newton_cost(kernel: KernelMatrix, state: Optimality) -> float:
    rows, band = len(state.free), state.free_count + 16
    order = min(band, kernel.rank)
    if order > newton.LARGEST_SYSTEM:
        return np.inf
    return (
        _PATIENCE * 25 * (80_000 + 10 * rows + order * (0.2 * rows + band * (0.2 + 0.005 * order)))
    )


def _newton(
    kernel: KernelMatrix,
    problem: Problem,
    point: Iterate,
    state: Optimality,
    scale: Scale,
    tol: float,
    max_steps: int,
) -> Progress:
    if state.violation < _WILD * scale.spread:
        model = newton.Model(point.x.sum(axis=0), point.fitted, state.levels)
    else:  # a constant is a better first guess than this point
        zeros = np.zeros_like(point.fitted)
        model = newton.Model(zeros, zeros, np.full(len(point.x), problem.target.mean()))
    band = min(_BAND * state.violation, _WIDEST * scale.spread)
    steps = newton.iterate(kernel, problem, point.x, model, band, tol)
    return newton.finish(problem, islice(steps, max_steps), point, tol)


_WILD = 1
_BAND = 3
_WIDEST = 1
