"""Solves several problems on one kernel, each from a neighbour's answer, and checks them all."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelMatrix, KernelOperator
from svrlab.solver.problem import Iterate, Problem, is_feasible, optimality, rebalanced
from svrlab.solver.solve import Scale, solve, step_limit

_RESUMPTIONS = 2
_BOUNDED_SHARE_WORTH_SCALING = 0.6


@dataclass(frozen=True)
class Solution:
    beta: Floats  # alpha - alpha*, one per training row
    intercept: float
    epsilon: float  # the tube's half-width
    violation: float  # of the optimality conditions, from a fresh gradient
    converged: bool
    steps: int
    seconds: float


@np.errstate(over="ignore", invalid="ignore")  # the check reports what overflows
def solve_path(
    kernel: KernelMatrix, problems: Sequence[Problem], tol: float, max_steps: int | None = None
) -> list[Solution]:
    """Solve problems that differ only in C and in epsilon or nu. Answers are in the order given."""
    target = problems[0].target
    scale = Scale(float(target.std()) or 1.0, kernel.largest_entry())
    if not np.isfinite(scale).all():
        raise ValueError("The kernel or the target's variance is not finite. Scale X and y.")
    limit = step_limit(len(target)) if max_steps is None else max_steps
    points: dict[int, Iterate] = {}
    steps, seconds = [0] * len(problems), [0.0] * len(problems)

    def advance(index: int, start: Iterate) -> None:
        began = time.perf_counter()
        points[index], taken = solve(
            kernel, problems[index], start, scale, tol, limit - steps[index]
        )
        steps[index] += taken
        seconds[index] += time.perf_counter() - began

    for index, neighbour in _walk(problems):
        if neighbour is None or not np.isfinite(points[neighbour].fitted).all():
            start = Iterate(np.zeros_like(problems[index].lower), np.zeros_like(target))
        else:
            start = _rescaled(points[neighbour], problems[neighbour], problems[index])
        advance(index, _with_totals(kernel, problems[index], start))

    solutions: dict[int, Solution] = {}
    unchecked = list(range(len(problems)))
    for resumptions_left in range(_RESUMPTIONS, -1, -1):
        answers = [rebalanced(problems[index], points[index].x) for index in unchecked]
        fresh = map(Iterate, answers, fresh_fitted(kernel, answers))
        for index, point in zip(unchecked, fresh, strict=True):
            solution = check(
                problems[index], point, scale.attainable(tol, point.x), steps[index], seconds[index]
            )
            if solution.converged or steps[index] >= limit or not resumptions_left:
                solutions[index] = solution
            else:  # rounding made the running gradient drift
                advance(index, point)
        unchecked = [index for index in unchecked if index not in solutions]
        if not unchecked:
            break
    return [solutions[index] for index in range(len(problems))]


def fresh_fitted(kernel: KernelOperator, answers: Sequence[Floats]) -> Floats:
    """Kβ for every answer, in one pass over newly computed kernel rows."""
    betas = np.array([x.sum(axis=0) for x in answers])
    support = np.flatnonzero(betas.any(axis=0))
    return kernel.multiply(support, betas.take(support, axis=1))


def check(problem: Problem, point: Iterate, tol: float, steps: int, seconds: float) -> Solution:
    """Judge a point by the bounds, the equalities and the optimality conditions alone."""
    x, state = point.x, optimality(problem, point)
    levels = state.levels.tolist()
    return Solution(
        beta=x.sum(axis=0),
        intercept=(levels[0] + levels[-1]) / 2,
        epsilon=max(problem.epsilon + (levels[0] - levels[-1]) / 2, 0.0),
        violation=state.violation,
        converged=is_feasible(problem, x) and bool(state.violation < tol),
        steps=steps,
        seconds=seconds,
    )


def _walk(problems: Sequence[Problem]) -> Iterator[tuple[int, int | None]]:
    """An order for the problems, each with the earlier one that it starts from.

    That is the one with the same tube and the next smaller C, or else the one just before.
    """
    narrowness = [problem.nu - problem.epsilon for problem in problems]
    last_with: dict[float, int] = {}
    previous = None
    for index in sorted(range(len(problems)), key=lambda i: (problems[i].C, narrowness[i])):
        yield index, last_with.get(narrowness[index], previous)
        last_with[narrowness[index]] = previous = index


def _rescaled(point: Iterate, old: Problem, new: Problem) -> Iterate:
    """Scaling with C keeps bounded rows on their bound, and the fitted values scale for free."""
    at_upper, at_lower = point.x == old.upper, point.x == old.lower
    bounded, support = np.count_nonzero(at_upper | at_lower), np.count_nonzero(point.x)
    if not new.nu and bounded <= _BOUNDED_SHARE_WORTH_SCALING * support:
        return point  # free rows hardly follow C
    ratio = new.C / old.C
    x = np.clip(point.x * ratio, new.lower, new.upper)
    np.copyto(x, new.upper, where=at_upper)
    np.copyto(x, new.lower, where=at_lower)
    return Iterate(x, point.fitted * ratio)


def _with_totals(kernel: KernelMatrix, problem: Problem, point: Iterate) -> Iterate:
    """Meet nu-SVR's totals by filling, or emptying, first the variables that most want it."""
    lacking = problem.totals - point.x.sum(axis=1)
    if not problem.nu or (abs(lacking) <= 1e-12 * problem.totals[0]).all():
        return point
    x, residual = point.x.copy(), problem.target - point.fitted
    for line, amount in enumerate(lacking):
        order = np.argsort(-amount * residual, kind="stable")
        bound = (problem.upper if amount > 0 else problem.lower)[line, order]
        room = abs(bound - x[line, order])
        wanted = np.maximum(abs(amount) - (room.cumsum() - room), 0)
        x[line, order] = np.where(wanted >= room, bound, x[line, order] + np.sign(amount) * wanted)
    change = (x - point.x).sum(axis=0)
    moved = change.nonzero()[0]
    return Iterate(x, point.fitted + kernel.multiply_again(moved, change[moved]))
