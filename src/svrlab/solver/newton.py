"""Proximal steps on the dual, followed by a semismooth Newton method.

A proximal step adds |x − centre|² / 2sigma to the dual. That rounds the kinks of the primal loss over
a band of residuals C/sigma wide, and makes x a function of the residual r and the levels b:

    x(r, b) = clip(shrink(centre + sigma (r − b), sigma epsilon), lower, upper).

The rounded primal is piecewise quadratic. Newton's method with an exact line search minimises it
in a few steps, however badly K is conditioned, and a step factorises K only on the rows inside the
band. Whenever a step goes well the centre moves and the band narrows, until x solves the dual.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.kernels import KernelMatrix
from svrlab.solver.problem import Iterate, Problem, is_feasible, optimality
from svrlab.solver.simd import compiled, compiled_sum
from svrlab.solver.smo import P, Progress

LARGEST_SYSTEM = 6000
_NARROWING = P("NARROW", 2.0)
_SETTLED_NARROWING = P("SNARROW", 8.0)
_LARGEST_CONDITION = 1e12  # of a system, so that float64 can still factorise it
LOG = P("LOG", 0)


class Model(NamedTuple):
    """A function Σ coefficient K(row, ·) + level. The coefficients need not be feasible."""

    coefficients: Floats
    fitted: Floats  # K coefficients
    levels: Floats


class _Piece(NamedTuple):
    """x at some model, and which variables respond to the residual there."""

    x: Floats
    inside: NDArray[np.bool_]


def minimise(
    kernel: KernelMatrix,
    problem: Problem,
    start: Iterate,
    model: Model,
    band: float,
    tol: float,
    max_steps: int,
) -> Progress:
    """Follow ever narrower bands from `model`. Returns the last feasible point, `start` at worst."""
    largest_sigma = _LARGEST_CONDITION / max(kernel.largest_entry(), 1e-100)
    sigma = min(problem.upper.mean() / band, largest_sigma)
    best, centre = start, start.x
    aim = Model(start.x.sum(axis=0), start.fitted, model.levels)
    held = None
    for steps in range(1, max_steps + 1):
        kernel.resources.check()
        kink = sigma * problem.epsilon
        shifted = centre + sigma * (problem.target - model.fitted - model.levels[:, None])
        if held is None:
            piece = _Piece(*_respond(shifted, problem.lower, problem.upper, kink))
        else:
            # Narrowing throws out rows that belong in the band, and each would cost steps to win
            # back. The first step after it therefore keeps the old band's rows.
            piece = _Piece(np.where(held, shifted - kink * np.sign(centre), centre), held)
        try:
            aim, x = _minimise_piece(kernel, problem, model, aim, piece, sigma)
        except np.linalg.LinAlgError:
            break
        direction = aim.fitted - model.fitted
        motion = -sigma * (direction + (aim.levels - model.levels)[:, None])
        settled = _stays(piece.x, piece.inside, shifted, motion, problem.lower, problem.upper, kink)
        length = 1.0
        if held is None and not settled:
            slope = (model.coefficients * direction).sum() + (
                aim.levels - model.levels
            ) @ problem.totals
            curvature = ((aim.coefficients - model.coefficients) * direction).sum()
            length = _line_search(
                shifted,
                motion,
                problem.lower,
                problem.upper,
                kink,
                sigma * slope,
                sigma * curvature,
            )
        if LOG:
            print(
                f"   {steps} band {problem.upper.mean() / sigma:.2g} f={piece.inside.sum()} held={held is not None} settled={settled} t={length:.3f}"
            )
        model = (
            aim
            if length == 1
            else Model(*(a + length * (b - a) for a, b in zip(model, aim, strict=True)))
        )
        if settled:
            point = _tidied(kernel, problem, x, piece.inside, aim)
            if is_feasible(problem, point.x):
                best = point
                if not optimality(problem, best).violation >= tol:
                    break
            centre, held = point.x, piece.inside
            sigma = min(_SETTLED_NARROWING * sigma, largest_sigma)
        elif (
            held is None
            and length > 0.5
            and sigma < min(largest_sigma, 2 * problem.upper.mean() / tol)
        ):
            centre, held = _respond(shifted + length * motion, problem.lower, problem.upper, kink)
            sigma = min(_NARROWING * sigma, largest_sigma)
        else:
            held = None
    return Progress(best, steps)


def _minimise_piece(
    kernel: KernelMatrix,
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
    coefficients, fitted = beta.copy(), last_aim.fitted
    band = lines_inside.nonzero()[0]
    coefficients[band] = last_aim.coefficients[band]
    moved = (coefficients != last_aim.coefficients).nonzero()[0]
    if len(moved):
        fitted = fitted + kernel.multiply_again(moved, (beta - last_aim.coefficients)[moved])

    # On the band: (K + ridge) change + share' shift = right[0]. Each line's total fixes its shift.
    inside = piece.inside.take(band, axis=1)
    share, ridge = inside / lines_inside[band], 1 / (sigma * lines_inside[band])
    lag = (beta - coefficients)[band]
    right = np.vstack([(model.fitted - fitted)[band] + ridge * lag, share])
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
    return Model(
        coefficients, fitted + kernel.multiply_again(band, change), model.levels + shift
    ), x


def _tidied(
    kernel: KernelMatrix, problem: Problem, x: Floats, inside: NDArray[np.bool_], aim: Model
) -> Iterate:
    """x without the errors in its bounds and totals that a large sigma magnifies from rounding."""
    x = np.clip(x, problem.lower, problem.upper)
    room = np.minimum(abs(x), np.minimum(problem.upper - x, x - problem.lower)) * inside
    for line, lacking in enumerate(problem.totals - x.sum(axis=1)):
        roomiest = room[line].argmax()
        if abs(lacking) < room[line, roomiest]:
            x[line, roomiest] += lacking
    change = x.sum(axis=0) - aim.coefficients
    moved = change.nonzero()[0]
    return Iterate(x, aim.fitted + kernel.multiply_again(moved, change[moved]))


@compiled
def _response(shifted: float, lower: float, upper: float, kink: float) -> tuple[float, bool]:
    value = min(max(shifted - min(max(shifted, -kink), kink), lower), upper)
    return value, (value > lower) & (value < upper) & (abs(shifted) >= kink)


@compiled
def _respond(
    shifted: Floats, lower: Floats, upper: Floats, kink: float
) -> tuple[Floats, NDArray[np.bool_]]:
    x, inside = np.empty(shifted.shape), np.empty(shifted.shape, np.bool_)
    for line in range(len(x)):
        for i in range(x.shape[1]):
            x[line, i], inside[line, i] = _response(
                shifted[line, i], lower[line, i], upper[line, i], kink
            )
    return x, inside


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
        for i in range(x.shape[1]):
            value, responds = _response(
                shifted[line, i] + motion[line, i], lower[line, i], upper[line, i], kink
            )
            expected = x[line, i] + motion[line, i] if inside[line, i] else x[line, i]
            if responds != inside[line, i] or abs(value - expected) > (
                kink if responds and kink else np.inf if responds else 0
            ):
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
