"""Sequential minimal optimisation, with second-order selection of pairs, on a working set.

Pair steps alone crawl along the flat valleys that a large C opens. So after every short sweep of
them the point is carried further in the direction it has just moved, as in the heavy-ball method.
The residuals are linear in the point, so that costs about as much as one step.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from svrlab.solver.kernel_loops import Floats, Indices
from svrlab.solver.kernels import KernelMatrix
from svrlab.solver.problem import Iterate, Problem, Progress
from svrlab.solver.simd import (
    WIDTH,
    aligned_empty,
    broadcast,
    compiled,
    compiled_inner,
    compiled_sum,
    lane_numbers,
    largest,
    load,
    multiply_add,
    store,
    where_greater,
)

_SWEEP_PER_MOVING_ROW = 0.2
_LARGEST_MOMENTUM = 0.97
_ENTRIES_BETWEEN_CHECKS = 500_000_000


def improve(
    kernel: KernelMatrix,
    problem: Problem,
    point: Iterate,
    rows: Indices,
    level: float,
    tol: float,
    max_steps: int,
    dtype: DTypeLike,
) -> Progress:
    """Optimise `rows` until they violate by less than `tol`, or for a bounded amount of work.

    `dtype` is the precision of the block that chooses the steps; their effect on the fitted values
    is always computed in float64. `level` is roughly the intercept.
    """
    block = kernel.block(rows, dtype)
    vectors = aligned_empty(3 + 2 * len(point.x), block.shape[1], dtype)
    max_steps = min(max_steps, _ENTRIES_BETWEEN_CHECKS // (len(rows) + 256))
    x, change = point.x.copy(), np.empty(len(rows))
    steps = _improve(
        *(block, vectors, rows, x, change, point.fitted),
        *(problem.target, problem.lower, problem.upper, problem.epsilon, level, tol, max_steps),
    )
    moved = change.nonzero()[0]
    return Progress(
        Iterate(x, point.fitted + kernel.multiply_again(rows[moved], change[moved])), steps
    )


@compiled
def _improve(
    block: NDArray[Any],
    vectors: NDArray[Any],
    rows: Indices,
    all_x: Floats,
    change: Floats,
    fitted: Floats,
    target: Floats,
    all_lower: Floats,
    all_upper: Floats,
    epsilon: float,
    level: float,
    tol: float,
    max_steps: int,
) -> int:
    """Update `all_x`, write each row's change in β, and return the number of steps."""
    lines, size = len(all_x), len(rows)
    residual, last_residual, diagonal = vectors[0], vectors[1], vectors[2]
    rise, fall = vectors[3 : 3 + lines], vectors[3 + lines :]
    x, lower, upper = _columns(all_x, rows), _columns(all_lower, rows), _columns(all_upper, rows)
    last_x, flattest = x.copy(), 1e-30
    for k in range(len(residual)):
        # A constant added to every residual changes nothing, and float32 is finest near zero.
        residual[k] = target[rows[k]] - fitted[rows[k]] - level if k < size else 0.0
        last_residual[k] = residual[k]
        diagonal[k] = block[k, k] if k < size else 0.0
        flattest = max(flattest, 1e-12 * abs(diagonal[k]))
        for line in range(lines):
            rise[line, k], fall[line, k] = -np.inf, np.inf

    steps, sweep = 0, 16 + size // 8
    while True:
        allowed = min(sweep, max_steps - steps)
        taken = _sweep(
            block, residual, diagonal, rise, fall, x, lower, upper, epsilon, tol, flattest, allowed
        )
        steps += taken
        if taken < sweep:
            break
        momentum, moving = _momentum(x, last_x, residual, last_residual, epsilon)
        _coast(block, x, last_x, residual, last_residual, lower, upper, momentum)
        sweep = 16 + int(_SWEEP_PER_MOVING_ROW * moving)

    for k, row in enumerate(rows):
        change[k] = 0.0
        for line in range(lines):
            change[k] += x[line, k] - all_x[line, row]
            all_x[line, row] = x[line, k]
    return steps


@compiled
def _columns(matrix: Floats, columns: Indices) -> Floats:
    out = np.empty((len(matrix), len(columns)))
    for line in range(len(matrix)):
        for k, column in enumerate(columns):
            out[line, k] = matrix[line, column]
    return out


@compiled_inner
def _set_offsets(
    rise: Any, fall: Any, i: int, value: float, lower: float, upper: float, epsilon: float
) -> None:
    """What to add to a residual for `Optimality.rise` and `fall`, so that scans need no branch."""
    rise[i] = (epsilon if value < 0 else -epsilon) if value < upper else -np.inf
    fall[i] = (-epsilon if value > 0 else epsilon) if value > lower else np.inf


@compiled_inner
def _scan(
    residual: Any, rise: Any, fall: Any, row_i: Any, row_j: Any, step: float
) -> tuple[int, float, float]:
    """Apply a step to the residuals. Return the best row to raise, its gain and the violation."""
    positions = lane_numbers(residual)
    top = best = broadcast(-np.inf, residual)
    bottom = broadcast(np.inf, residual)
    for k in range(0, len(residual), WIDTH):
        value = multiply_add(load(row_j, k) - load(row_i, k), step, load(residual, k))
        store(residual, k, value)
        up, down = value + load(rise, k), value + load(fall, k)
        best = where_greater(up, top, positions, best)
        positions = positions + WIDTH
        top = where_greater(up, top, up, top)
        bottom = where_greater(bottom, down, down, bottom)
    gain = largest(top)
    i = largest(where_greater(gain, top, 0.0, where_greater(best, 0.0, best, 0.0)))
    return int(i), gain, gain + largest(0.0 - bottom)


@compiled_inner
def _partner(
    residual: Any, fall: Any, diagonal: Any, row: Any, own: float, gain: float, flattest: float
) -> int:
    """The row whose fall, against the chosen row's rise, would lower the objective most."""
    positions = lane_numbers(residual)
    top = best = broadcast(0.0, residual)
    for k in range(0, len(residual), WIDTH):
        slope = gain - (load(residual, k) + load(fall, k))
        curvature = multiply_add(load(row, k), -2.0, load(diagonal, k) + own)
        curvature = where_greater(curvature, flattest, curvature, flattest)
        saving = where_greater(slope, 0.0, slope * slope / curvature, 0.0)
        best = where_greater(saving, top, positions, best)
        positions = positions + WIDTH
        top = where_greater(saving, top, saving, top)
    return int(largest(where_greater(largest(top), top, 0.0, best)))


@compiled_inner
def _segment(value: float, lower: float, upper: float) -> tuple[float, float]:
    """How far a variable may coast: to a bound or to zero, and nowhere if it rests on one."""
    resting = (value == lower) | (value == 0) | (value == upper)
    floor, ceiling = 0.0 if value > 0 else lower, upper if value > 0 else 0.0
    return value if resting else floor, value if resting else ceiling


@compiled_sum
def _momentum(
    x: Floats, last_x: Floats, residual: Any, last_residual: Any, epsilon: float
) -> tuple[float, int]:
    """The share of the last move that is best repeated, and the number of variables that moved."""
    saved, slope, curvature, moving = 0.0, 0.0, 0.0, 0
    for line in range(len(x)):
        for k in range(x.shape[1]):
            value, move = x[line, k], x[line, k] - last_x[line, k]
            saved += 0.5 * move * (residual[k] + last_residual[k])
            saved -= epsilon * (abs(value) - abs(last_x[line, k]))
            slope += move * (residual[k] - epsilon * ((value > 0) - (value < 0)))
            curvature += move * (last_residual[k] - residual[k])
            moving += move != 0
    # Coasting that ran into bounds can raise the objective; plain steps then repair that first.
    if saved > 0 and slope > 0 and curvature > 0:
        return min(slope / curvature, _LARGEST_MOMENTUM), moving
    return 0.0, moving


@compiled_inner
def _subtract_row(residual: Any, row: Any, weight: float) -> None:
    for k in range(0, len(residual), WIDTH):
        store(residual, k, multiply_add(load(row, k), -weight, load(residual, k)))


@compiled_inner
def _coast(
    block: NDArray[Any],
    x: Floats,
    last_x: Floats,
    residual: Any,
    last_residual: Any,
    lower: Floats,
    upper: Floats,
    momentum: float,
) -> None:
    """Repeat part of the move since `last_x`, and leave the point before that in `last_x`."""
    for k in range(0, len(residual), WIDTH):
        now = load(residual, k)
        store(residual, k, multiply_add(now - load(last_residual, k), momentum, now))
        store(last_residual, k, now)
    for line in range(len(x)):
        owed = 0.0  # to the line's total, by variables that a bound held back
        for k in range(x.shape[1]):
            value = x[line, k]
            wanted = value + momentum * (value - last_x[line, k])
            floor, ceiling = _segment(value, lower[line, k], upper[line, k])
            reached = min(max(wanted, floor), ceiling)
            last_x[line, k], x[line, k] = value, reached
            owed += value - reached
            if reached != wanted:
                _subtract_row(residual, block[k], reached - wanted)
        # Variables with room to spare make it up. Those that coasted can always go back.
        while owed != 0:
            roomiest, room, limit = 0, 0.0, 0.0
            for k in range(x.shape[1]):
                floor, ceiling = _segment(last_x[line, k], lower[line, k], upper[line, k])
                end = ceiling if owed > 0 else floor
                if abs(end - x[line, k]) > abs(room):
                    roomiest, room, limit = k, end - x[line, k], end
                    if abs(room) > 8 * abs(owed):
                        break
            if room == 0:
                break
            change = room if abs(room) <= abs(owed) else owed
            x[line, roomiest] = limit if change == room else x[line, roomiest] + change
            _subtract_row(residual, block[roomiest], change)
            owed -= change


@compiled_inner
def _sweep(
    block: NDArray[Any],
    residual: Any,
    diagonal: Any,
    rise: Any,
    fall: Any,
    x: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    tol: float,
    flattest: float,
    max_steps: int,
) -> int:
    """Take pair steps until the violation is below `tol`, and return their number."""
    lines, size = x.shape
    for line in range(lines):
        for k in range(size):
            _set_offsets(
                rise[line], fall[line], k, x[line, k], lower[line, k], upper[line, k], epsilon
            )
    i, j, step = 0, 0, 0.0
    for steps in range(max_steps + 1):
        row_i, row_j = block[i], block[j]
        line, gain, violation = 0, 0.0, 0.0
        for other in range(lines):
            found = _scan(residual, rise[other], fall[other], row_i, row_j, step)
            step = 0.0
            if found[2] > violation:
                line = other
                i, gain, violation = found
        if violation < tol or steps == max_steps:
            return steps
        j = _partner(residual, fall[line], diagonal, block[i], diagonal[i], gain, flattest)
        slope = gain - (residual[j] + fall[line, j])
        if j >= size or i == j or not slope > 0:  # only after overflow or underflow
            return steps
        # A step stops at a bound, or at zero, where the objective has a kink.
        ceiling = 0.0 if x[line, i] < 0 else upper[line, i]
        floor = 0.0 if x[line, j] > 0 else lower[line, j]
        room_i, room_j = ceiling - x[line, i], x[line, j] - floor
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * block[i, j], flattest)
        step = min(slope / curvature, room_i, room_j)
        x[line, i] = ceiling if step == room_i else min(x[line, i] + step, ceiling)
        x[line, j] = floor if step == room_j else max(x[line, j] - step, floor)
        for k in (i, j):
            _set_offsets(
                rise[line], fall[line], k, x[line, k], lower[line, k], upper[line, k], epsilon
            )
    return max_steps
