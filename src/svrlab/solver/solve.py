"""Solves one problem: SMO while that is the cheaper method, then Newton's."""

from typing import NamedTuple

import numpy as np

from svrlab.solver import newton, smo
from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelMatrix
from svrlab.solver.problem import Iterate, Optimality, Problem, optimality
from svrlab.solver.smo import P, Progress

_REDUCTION = P("RED", 0.2)  # of the violation, on one working set
_NEGLIGIBLE = 1e-8
_NEWTON_STEPS = 300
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
    point, steps, rounds, newton_tried = start, 0, 0, False
    while steps < max_steps and rounds < 1_000 + len(problem.target):
        kernel.resources.check()
        state = optimality(problem, point)
        tol = scale.attainable(wanted, point.x)
        if not tol <= state.violation < np.inf:
            break
        allowed = max_steps - steps
        if not newton_tried:
            allowed = min(
                allowed, _newton_cost(kernel, state) - steps - 200 * rounds * (kernel.rank < 10**9)
            )
        if allowed <= 0:
            newton_tried = True
            progress = _newton(kernel, problem, point, state, scale, tol, max_steps - steps)
        else:
            single = not newton_tried and scale.suits_float32(
                problem, max(tol, _REDUCTION * state.violation)
            )
            dtype = np.float32 if single else np.float64
            progress = smo.improve(
                kernel, problem, point, state, 0.9 * tol, _REDUCTION, allowed, dtype
            )
            rounds += 1
        point, steps = progress.point, steps + max(progress.steps, 1)
    if newton.LOG or _TRACE:
        print(
            f"C={problem.C} e={problem.epsilon} steps {steps} rounds {rounds} newton {newton_tried} free {state.free.sum()}",
            end=" ",
        )
    return Progress(point, steps)


_TRACE = P("TRACE", 0)


def _newton_cost(kernel: KernelMatrix, state: Optimality) -> int:
    """What Newton's method would cost from here, in SMO steps.

    Switching once SMO has spent that much costs at most about twice the better choice.
    """
    rows, free = len(state.free), int(np.count_nonzero(state.free)) + 16
    order = min(free, kernel.rank)
    if order > newton.LARGEST_SYSTEM:
        return work_limit(rows)
    # Nanoseconds on one processor; only their ratio matters.
    newton_step = 80_000 + 10 * rows + order * (0.2 * rows + 0.2 * free + 0.005 * free * order)
    smo_step = 40 + 0.3 * (1.25 * free + min(rows, 256))
    return int(_PATIENCE * 25 * newton_step / smo_step)


def _newton(kernel, problem, point, state, scale, tol, max_steps) -> Progress:
    model = newton.Model(point.x.sum(axis=0), point.fitted, state.levels)
    band = min(3 * state.violation, scale.spread)
    if state.violation > scale.spread:  # a constant is a better first guess than this point
        zeros = np.zeros_like(point.fitted)
        model = newton.Model(zeros, zeros, np.full(len(point.x), problem.target.mean()))
    return newton.minimise(kernel, problem, point, model, band, tol, min(max_steps, _NEWTON_STEPS))
