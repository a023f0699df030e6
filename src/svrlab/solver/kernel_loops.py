"""The compiled loops that evaluate kernels and multiply by them, four rows at a time.

A kernel matrix has one row for each source point and one column for each target point. Targets
are stored as panels, shaped (panel, feature, WIDTH), so that one load reads a feature of WIDTH
points. A formula is the tuple (kind, gamma, coef0, degree).
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from svrlab.solver.simd import (
    WIDTH,
    broadcast,
    compiled,
    compiled_inner,
    is_single,
    load,
    multiply_add,
    shift_into_exponent,
    store,
    where_greater,
)

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Formula = tuple[int, float, float, int]

RBF, POLYNOMIAL, SIGMOID = range(3)
ROWS_AT_ONCE = 4

_LOG2_E = math.log2(math.e)
# 2**-100 is as good as zero, and keeps slow subnormal numbers out of float32 blocks.
_LARGEST_POWER = 100.0


def _exp2_constants(dtype: type[np.floating], degree: int) -> tuple[float, tuple[float, ...]]:
    """A number to round with, and a polynomial for 2**x on [-1/2, 1/2], highest power first.

    Adding the number to x leaves the exponent field of 2**round(x) in the low bits.
    """
    limits = np.finfo(dtype)
    taylor = Polynomial([math.log(2) ** k / math.factorial(k) for k in range(16)])
    economised = taylor.convert(domain=[-0.5, 0.5], kind=Chebyshev).truncate(degree + 1)
    coefficients = economised.convert(kind=Polynomial).coef[:0:-1].tolist()
    return 1.5 * 2.0**limits.nmant + limits.maxexp - 1, (*coefficients, 1.0)


# The lowest degrees whose error is no more than that of rounding.
_SINGLE_EXP2, _DOUBLE_EXP2 = _exp2_constants(np.float32, 6), _exp2_constants(np.float64, 10)


@compiled_inner
def _exp2_with(constants: tuple[float, tuple[float, ...]], power: Any) -> Any:
    rounder, coefficients = constants
    power = where_greater(-_LARGEST_POWER, power, -_LARGEST_POWER, power)
    rounded = power + rounder
    fraction = power - (rounded - rounder)
    value = multiply_add(fraction, coefficients[0], coefficients[1])
    for k in range(2, len(coefficients)):
        value = multiply_add(value, fraction, coefficients[k])
    return value * shift_into_exponent(rounded)


@compiled_inner
def _exp2(power: Any) -> Any:
    """2**power, for power <= 0."""
    if is_single(power):
        return _exp2_with(_SINGLE_EXP2, power)
    return _exp2_with(_DOUBLE_EXP2, power)


@compiled_inner
def _from_product(formula: Formula, product: Any) -> Any:
    """A polynomial or sigmoid kernel's value, from the inner product."""
    kind, gamma, coef0, degree = formula
    base = multiply_add(product, gamma, coef0)
    if kind == SIGMOID:
        decay = _exp2(where_greater(base, 0.0, base, 0.0 - base) * (-2 * _LOG2_E))
        return where_greater(base, 0.0, 1.0 - decay, decay - 1.0) / (1.0 + decay)
    value = where_greater(base, base, base, 1.0)
    while degree:
        if degree & 1:
            value = value * base
        base = base * base
        degree >>= 1
    return value


@compiled
def pack(points: NDArray[Any], rows: Indices, panels: NDArray[Any]) -> None:
    """Lay out points[rows] as panels. The last point fills any spare lanes."""
    for position in range(len(panels) * WIDTH):
        row = rows[min(position, len(rows) - 1)]
        for feature in range(points.shape[1]):
            panels[position // WIDTH, feature, position % WIDTH] = points[row, feature]


@compiled_inner
def _evaluate_four(
    formula: Formula,
    sources: Floats,
    rows: tuple[int, int, int, int],
    panels: Floats,
    start: int,
    stop: int,
    out: NDArray[Any],
    slots: tuple[int, int, int, int],
) -> None:
    """out[slots, start:stop] = kernel[rows, start:stop]."""
    scale = -formula[1] * _LOG2_E
    for column in range(start, stop, WIDTH):
        panel = column // WIDTH
        a = b = c = d = broadcast(0.0, panels)
        if formula[0] == RBF:
            # Differences, unlike |u|² + |v|² - 2uv, lose nothing far from the origin.
            for feature in range(sources.shape[1]):
                targets = load(panels, (panel, feature, 0))
                gap = targets - sources[rows[0], feature]
                a = multiply_add(gap, gap, a)
                gap = targets - sources[rows[1], feature]
                b = multiply_add(gap, gap, b)
                gap = targets - sources[rows[2], feature]
                c = multiply_add(gap, gap, c)
                gap = targets - sources[rows[3], feature]
                d = multiply_add(gap, gap, d)
            a, b, c, d = _exp2(a * scale), _exp2(b * scale), _exp2(c * scale), _exp2(d * scale)
        else:
            for feature in range(sources.shape[1]):
                targets = load(panels, (panel, feature, 0))
                a = multiply_add(targets, sources[rows[0], feature], a)
                b = multiply_add(targets, sources[rows[1], feature], b)
                c = multiply_add(targets, sources[rows[2], feature], c)
                d = multiply_add(targets, sources[rows[3], feature], d)
            a, b = _from_product(formula, a), _from_product(formula, b)
            c, d = _from_product(formula, c), _from_product(formula, d)
        store(out, (slots[0], column), a)
        store(out, (slots[1], column), b)
        store(out, (slots[2], column), c)
        store(out, (slots[3], column), d)


@compiled_inner
def _four(values: Indices, first: int) -> tuple[int, int, int, int]:
    """values[first:first + 4], with the last value repeated past the end."""
    last = len(values) - 1
    return (
        values[first],
        values[min(first + 1, last)],
        values[min(first + 2, last)],
        values[min(first + 3, last)],
    )


@compiled_inner
def _tile_width(panels: Floats) -> int:
    """Columns whose panels stay in the processor's cache while all rows pass over them."""
    return WIDTH * max(1, min(64, 2048 // panels.shape[1]))


@compiled
def evaluate(
    formula: Formula,
    sources: Floats,
    rows: Indices,
    panels: Floats,
    out: Any,
    start: int,
    stop: int,
) -> None:
    """out[:, start:stop] = kernel[rows, start:stop]."""
    slots, width = np.arange(len(rows)), _tile_width(panels)
    for left in range(start, stop, width):
        right = min(left + width, stop)
        for first in range(0, len(rows), ROWS_AT_ONCE):
            _evaluate_four(
                formula, sources, _four(rows, first), panels, left, right, out, _four(slots, first)
            )


@compiled_inner
def accumulate(
    formula: Formula,
    sources: Floats,
    rows: Indices,
    panels: Floats,
    stored: Floats,
    slots: Indices,
    missing: NDArray[np.bool_],
    weights: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """out[:, start:stop] += weights @ kernel[rows, start:stop], summed in the order of `rows`.

    Row rows[k] is read from stored[slots[k]], where it is first written if missing[k].
    """
    last, width = len(rows) - 1, _tile_width(panels)
    for left in range(start, stop, width):
        right = min(left + width, stop)
        for first in range(0, len(rows), ROWS_AT_ONCE):
            at = _four(slots, first)
            absent = False
            for k in range(first, min(first + ROWS_AT_ONCE, len(rows))):
                absent |= missing[k]
            if absent:
                _evaluate_four(
                    formula, sources, _four(rows, first), panels, left, right, stored, at
                )
            for line in range(len(weights)):
                a = weights[line, first]
                b = weights[line, first + 1] if first + 1 <= last else 0.0
                c = weights[line, first + 2] if first + 2 <= last else 0.0
                d = weights[line, first + 3] if first + 3 <= last else 0.0
                for column in range(left, right, WIDTH):
                    total = multiply_add(
                        load(stored, (at[0], column)), a, load(out, (line, column))
                    )
                    total = multiply_add(load(stored, (at[1], column)), b, total)
                    total = multiply_add(load(stored, (at[2], column)), c, total)
                    total = multiply_add(load(stored, (at[3], column)), d, total)
                    store(out, (line, column), total)


@compiled_inner
def evaluate_upper(
    formula: Formula,
    points: Floats,
    rows: Indices,
    panels: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Columns start:stop of the kernel among points[rows], down to the diagonal, as panels."""
    for panel in range(start // WIDTH, stop // WIDTH):
        for first in range(0, (panel + 1) * WIDTH, ROWS_AT_ONCE):
            sources = _four(rows, min(first, len(rows) - 1))
            slots = (first, first + 1, first + 2, first + 3)
            _evaluate_four(formula, points, sources, panels[panel:], 0, WIDTH, out[panel], slots)


@compiled_inner
def add_rows(matrix: Floats, rows: Indices, weights: Floats, out: Floats) -> None:
    """out += weights @ matrix[rows], summed in the order of `rows`."""
    for k, row in enumerate(rows):
        for line in range(len(weights)):
            weight = weights[line, k]
            for column in range(matrix.shape[1]):
                out[line, column] += weight * matrix[row, column]
