"""Cholesky factorisation, with the same bits however many threads BLAS is allowed.

A symmetric matrix and its upper factor U are stored as panels, shaped (panel, row, WIDTH):
entry (i, j) is at [j // WIDTH, i, j % WIDTH]. Only entries with i <= j matter.
"""

import math
from collections.abc import Callable

import numpy as np

from svrlab.solver.kernel_loops import Floats
from svrlab.solver.simd import WIDTH, broadcast, compiled, load, multiply_add, store

_PANELS_BETWEEN_CHECKS = 32


def factorise(panels: Floats, ridge: Floats, check: Callable[[], None]) -> None:
    """Overwrite A with the factor of A + diag(ridge), or raise LinAlgError if there is none."""
    for first in range(0, len(panels), _PANELS_BETWEEN_CHECKS):
        if first:
            check()
        if not _factorise(panels, ridge, first, min(first + _PANELS_BETWEEN_CHECKS, len(panels))):
            raise np.linalg.LinAlgError("The matrix is not positive definite.")


@compiled
def _factorise(panels: Floats, ridge: Floats, first: int, last: int) -> bool:
    size = len(ridge)
    for panel in range(first, last):
        corner = panel * WIDTH
        # Rows and columns past the matrix's size become those of the identity.
        for lane in range(WIDTH):
            if corner + lane < size:
                panels[panel, corner + lane, lane] += ridge[corner + lane]
            else:
                for row in range(corner + WIDTH):
                    panels[panel, row, lane] = row == corner + lane
        for row in range(0, corner + WIDTH, 4):
            left, lane = row // WIDTH, row % WIDTH
            a = b = c = d = broadcast(0.0, panels)
            for k in range(row):
                above = load(panels, (panel, k, 0))
                a = multiply_add(above, panels[left, k, lane], a)
                b = multiply_add(above, panels[left, k, lane + 1], b)
                c = multiply_add(above, panels[left, k, lane + 2], c)
                d = multiply_add(above, panels[left, k, lane + 3], d)
            for offset, total in enumerate((a, b, c, d)):
                i = row + offset
                rest = load(panels, (panel, i, 0)) - total
                for k in range(row, i):
                    rest = rest - load(panels, (panel, k, 0)) * panels[left, k, lane + offset]
                pivot = panels[left, i, lane + offset]
                if left == panel:
                    store(panels, (panel, i, 0), rest)
                    pivot = panels[panel, i, lane + offset]
                    if not pivot > 0:
                        return False
                    pivot = math.sqrt(pivot)
                store(panels, (panel, i, 0), rest * (1 / pivot))
    return True


@compiled
def solve(panels: Floats, right: Floats) -> Floats:
    """The solution x of U'U x = b for each row b of `right`."""
    size = right.shape[1]
    x = np.zeros((len(right), len(panels) * WIDTH))
    for panel in range(len(panels)):
        corner = panel * WIDTH
        for line in range(len(right)):
            total = broadcast(0.0, panels)
            for k in range(corner):
                total = multiply_add(load(panels, (panel, k, 0)), x[line, k], total)
            store(x, (line, corner), total)
            for lane in range(WIDTH):
                i = corner + lane
                value = right[line, i] - x[line, i] if i < size else 0.0
                for k in range(corner, i):
                    value -= panels[panel, k, lane] * x[line, k]
                x[line, i] = value / panels[panel, i, lane]
    sums = np.zeros((len(panels) * WIDTH, WIDTH))
    for line in range(len(right)):
        sums[:] = 0.0
        for panel in range(len(panels) - 1, -1, -1):
            corner = panel * WIDTH
            for lane in range(WIDTH - 1, -1, -1):
                i = corner + lane
                value = x[line, i]
                for other in range(WIDTH):
                    value -= sums[i, other]
                for other in range(lane + 1, WIDTH):
                    value -= panels[panel, i, other] * x[line, corner + other]
                x[line, i] = value / panels[panel, i, lane]
            known = load(x, (line, corner))
            for k in range(corner):
                store(
                    sums,
                    (k, 0),
                    multiply_add(load(panels, (panel, k, 0)), known, load(sums, (k, 0))),
                )
    return x[:, :size].copy()
