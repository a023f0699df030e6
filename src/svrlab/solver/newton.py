"""Proximal steps on the dual, followed by a semismooth Newton method.

A proximal step adds |x − centre|² / (2 sigma) to the dual. That rounds the kinks of the primal loss
over a band of residuals C / sigma wide, and makes x a function of the residual r and the levels b:

    x(r, b) = clip(shrink(centre + sigma (r − b), sigma epsilon), lower, upper).

The rounded primal is piecewise quadratic. Newton's method with an exact line search minimises it
in a few steps, however badly K is conditioned, and a step factorises K only on the rows inside the
band. Whenever a step goes well the centre moves and the band narrows, until x solves the dual.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelOperator
from svrlab.solver.problem import Iterate, Problem, Progress, is_feasible, optimality, rebalanced
from svrlab.solver.simd import compiled, compiled_sum

LARGEST_SYSTEM = 6000  # a factor of 288 MB
_LARGEST_CONDITION = 1e12  # of a system, so that float64 can still factorise it
_MOST_STEPS = 300
_NARROWING, _SETTLED_NARROWING = 2.0, 8.0  # after a long step, and after an exact one
_LONG, _SHORT = 0.5, 0.02  # as shares of the full Newton step
_MOST_SHORT_STEPS = 4
_FARTHEST_LEAP = 2.0  # in bands


class Model(NamedTuple):
    """A function Σ coefficient K(row, ·) + level. The coefficients need not be feasible."""

    coefficients: Floats
    fitted: Floats  # K coefficients
    levels: Floats


class _Piece(NamedTuple):
    """x at some model, and which variables respond to the residual there."""

    x: Floats
    inside: NDArray[np.bool_]


class Step(NamedTuple):
    model: Model
    band: float  # for the next step
    point: Iterate | None  # if the step solved its proximal problem exactly


def iterate(
    kernel: KernelOperator, problem: Problem, centre: Floats, model: Model, band: float, tol: float
) -> Iterator[Step]:
    """Step from `model` through ever narrower bands, until the caller stops or the method fails.

    A point from a band narrower than tol / 2 violates the optimality conditions by less than tol.
    """
    box = problem.upper.mean()
    largest_sigma = _LARGEST_CONDITION / max(kernel.largest_entry(), 1e-100)
    sigma, aim, held = min(box / band, largest_sigma), model, None
    short_steps = 0
    for _ in range(_MOST_STEPS):
        kernel.resources.check()
        shape = (problem.lower, problem.upper, sigma * problem.epsilon)
        shifted = centre + sigma * (problem.target - model.fitted - model.levels[:, None])
        if held is None:
            piece = _piece_at(shifted, *shape)
        else:
            # Narrowing throws out rows that belong in the band, and each would cost steps to win
            # back. The first step after it therefore keeps the old band's rows.
            unclipped = shifted - sigma * problem.epsilon * np.sign(centre)
            piece = _Piece(np.where(held, unclipped, centre), held)
        try:
            aim, x = _minimise_piece(kernel, problem, model, aim, piece, sigma)
        except np.linalg.LinAlgError:
            return
        move = Model(*map(np.subtract, aim, model))
        motion = -sigma * (move.fitted + move.levels[:, None])
        point, narrowing, length = None, 1.0, 1.0
        if _stays(*piece, shifted, motion, *shape):
            point = _tidied(kernel, problem, x, aim)
            model, centre, held, narrowing = aim, point.x, piece.inside, _SETTLED_NARROWING
        elif held is not None:
            held = None
            if abs(motion).mean() < _FARTHEST_LEAP * box:  # else too few rows held the model down
                model = aim
        else:
            slope = (model.coefficients * move.fitted).sum() + move.levels @ problem.totals
            curvature = (move.coefficients * move.fitted).sum()
            length = _line_search(shifted, motion, *shape, sigma * slope, sigma * curvature)
            model = Model(*(old + length * new for old, new in zip(model, move, strict=True)))
            if length > _LONG and sigma < min(2 * box / tol, largest_sigma):
                centre, held = _piece_at(shifted + length * motion, *shape)
                narrowing = _NARROWING
            short_steps = short_steps + 1 if length < _SHORT else 0
            if short_steps >= _MOST_SHORT_STEPS:  # the band is too thin to show the way
                narrowing = 1 / _NARROWING
        sigma = min(narrowing * sigma, largest_sigma)
        yield Step(model, box / sigma, point if point and is_feasible(problem, point.x) else None)


def finish(problem: Problem, steps: Iterable[Step], fallback: Iterate, tol: float) -> Progress:
    """The first point that violates by less than `tol`, or else the last one."""
    point, taken = fallback, 0
    for step in steps:
        taken += 1
        point = step.point or point
        if step.point and optimality(problem, point).violation < tol:
            break
    return Progress(point, taken)


def _minimise_piece(
    kernel: KernelOperator,
    problem: Problem,
    model: Model,
    last_aim: Model,
    piece: _Piece,
    sigma: float,
) -> tuple[Model, Floats]:
    """The minimiser, and its x, if no variable were to enter or leave the band.

    It is built as a change to `last_aim`, from which it differs in few rows.
    """
    beta, lines_inside = piece.x.sum(axis=0), piece.inside.sum(axis=0)
    band = lines_inside.nonzero()[0]
    coefficients, fitted = beta.copy(), last_aim.fitted[band]
    coefficients[band] = last_aim.coefficients[band]
    moved = (coefficients != last_aim.coefficients).nonzero()[0]
    if len(moved) and len(band):
        fitted += kernel.multiply_at(moved, (beta - last_aim.coefficients)[moved], band)

    if min(len(band), kernel.rank) > LARGEST_SYSTEM:
        raise np.linalg.LinAlgError("The band holds too many rows.")
    # On the band: (K + ridge) change + share' shift = right[0]. Each line's total fixes its shift.
    inside = piece.inside.take(band, axis=1)
    share, ridge = inside / lines_inside[band], 1 / (sigma * lines_inside[band])
    lag = (beta - coefficients)[band]
    right = np.vstack([model.fitted[band] - fitted + ridge * lag, share])
    solved = kernel.factorise(band, ridge)(right) if len(band) else right
    system = np.einsum("ik,jk", share, solved[1:])
    members = inside.sum(axis=1)
    # A line with no row in the band has no curvature: the line search finds how far to go.
    curvature = np.where(members, sigma * members, 1e-6 * problem.C / (np.ptp(problem.target) or 1))
    system += np.diag(curvature) - sigma * np.einsum("ik,jk", share, inside)
    excess = piece.x.sum(axis=1) - problem.totals + np.einsum("ik,k", share, solved[0] - lag)
    shift = np.linalg.solve(system, excess)
    change = solved[0] - np.einsum("i,ik", shift, solved[1:])

    coefficients[band] += change
    x = piece.x.copy()
    x[:, band] += share * (change - lag) + sigma * inside * (
        np.einsum("i,ik", shift, share) - shift[:, None]
    )
    return Model(coefficients, _fitted(kernel, coefficients, last_aim), model.levels + shift), x


def _fitted(kernel: KernelOperator, coefficients: Floats, near: Model) -> Floats:
    """K coefficients, from a model that differs in few rows."""
    change = coefficients - near.coefficients
    moved = change.nonzero()[0]
    return near.fitted + kernel.multiply_again(moved, change[moved])


def _tidied(kernel: KernelOperator, problem: Problem, x: Floats, aim: Model) -> Iterate:
    """x without the errors in its bounds and totals that a large sigma magnifies from rounding."""
    x = rebalanced(problem, np.clip(x, problem.lower, problem.upper))
    return Iterate(x, _fitted(kernel, x.sum(axis=0), aim))


@compiled
def _response(shifted: float, lower: float, upper: float, kink: float) -> tuple[float, bool]:
    value = min(max(shifted - min(max(shifted, -kink), kink), lower), upper)
    return value, (value > lower) & (value < upper) & (abs(shifted) >= kink)


def _piece_at(shifted: Floats, lower: Floats, upper: Floats, kink: float) -> _Piece:
    piece = _Piece(np.empty(shifted.shape), np.empty(shifted.shape, np.bool_))
    _respond(shifted, lower, upper, kink, *piece)
    return piece


@compiled
def _respond(
    shifted: Floats, lower: Floats, upper: Floats, kink: float, x: Floats, inside: NDArray[np.bool_]
) -> None:
    for line in range(len(x)):
        for i in range(len(x[line])):
            x[line, i], inside[line, i] = _response(
                shifted[line, i], lower[line, i], upper[line, i], kink
            )


@compiled
def _stays(
    x: Floats,
    inside: NDArray[np.bool_],
    shifted: Floats,
    motion: Floats,
    lower: Floats,
    upper: Floats,
    kink: float,
) -> bool:
    """Whether a full step ends on the piece that it was computed for."""
    for line in range(len(x)):
        for i in range(len(x[line])):
            value, responds = _response(
                shifted[line, i] + motion[line, i], lower[line, i], upper[line, i], kink
            )
            # Inside the band a variable may move, but not jump the tube to its other edge.
            jumped = kink > 0 and abs(value - x[line, i] - motion[line, i]) > kink
            if responds != inside[line, i] or (jumped if responds else value != x[line, i]):
                return False
    return True


@compiled_sum
def _line_search(
    shifted: Floats,
    motion: Floats,
    lower: Floats,
    upper: Floats,
    kink: float,
    slope: float,
    curvature: float,
) -> float:
    """The step, at most 1, where the rounded primal is least: a bracketed search for a zero slope.

    `slope` and `curvature` are those of the part that does not depend on x, times sigma.
    """
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(60):
        first, second = slope + length * curvature, curvature
        for line in range(len(shifted)):
            for i in range(shifted.shape[1]):
                value, responds = _response(
                    shifted[line, i] + length * motion[line, i],
                    lower[line, i],
                    upper[line, i],
                    kink,
                )
                first += value * motion[line, i]
                second += motion[line, i] ** 2 if responds else 0.0
        if first <= 0:
            low = length
        else:
            high = length
        correction = first / second
        if low == 1 or abs(correction) < 1e-6 * length:
            break
        length = length - correction if low < length - correction < high else (low + high) / 2
    return length
