"""Chooses the rows that SMO works on next: the free ones and the worst violators."""

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Floats, Indices
from svrlab.solver.problem import Optimality
from svrlab.solver.simd import compiled, compiled_sum

LARGEST = 8192  # a float32 block of 256 MB
FEW_ROWS = 1024  # for which choosing among them costs more than it saves
_FEWEST_VIOLATORS = 256


def working_set(state: Optimality, entry_cost: float, turn: int) -> Indices:
    """The rows, in order. Free rows are left out only when they cannot all fit.

    `entry_cost` is about the nanoseconds that one entry of the set's block takes to compute.
    `turn` seeds the choice of free rows.
    """
    rows = len(state.free)
    violators = max(_FEWEST_VIOLATORS, state.free_count // 4)
    # Steps on all rows are dearer, but their block is computed only once for the whole path.
    if rows <= min(LARGEST, max(FEW_ROWS, (state.free_count + violators) * (1 + 1.2 * entry_cost))):
        return np.arange(rows)
    chosen = state.free.copy()
    if state.free_count + violators > LARGEST:
        violators = min(violators, LARGEST // 4)
        # The worst violators cluster, and alone they would zigzag. A random share of the free
        # rows covers all the data.
        surplus = max(state.free_count + violators - LARGEST, 0)
        resting = np.random.default_rng(turn).choice(chosen.nonzero()[0], surplus, replace=False)
        chosen[resting] = False
    return _add_violators(
        chosen, state.rise, state.fall, state.levels, state.violation / 2, violators
    )


@compiled
def _add_violators(
    chosen: NDArray[np.bool_],
    rise: Floats,
    fall: Floats,
    levels: Floats,
    reach: float,
    count: int,
) -> Indices:
    """The chosen rows, and about `count` more that violate or come within `reach` of it."""
    lines, rows = rise.shape
    scores = np.empty(rows)
    for line in range(lines):
        for values, sign in ((rise, 1.0), (fall, -1.0)):
            for i in range(rows):
                scores[i] = -np.inf if chosen[i] else sign * (values[line, i] - levels[line])
            _choose_highest(chosen, scores, reach, count // (2 * lines))
    return np.nonzero(chosen)[0]


@compiled_sum
def _choose_highest(chosen: NDArray[np.bool_], scores: Floats, reach: float, count: int) -> None:
    """Mark about `count` of the highest scores above -reach, by bisecting for a threshold."""
    low, high = -reach, -reach
    for i in range(len(scores)):
        high = scores[i] if scores[i] > high else high
    threshold = low
    for _ in range(24):
        above = 0
        for i in range(len(scores)):
            above += scores[i] > threshold
        if above > count:
            low = threshold
        else:
            high = threshold
            if above >= 0.8 * count or high == low:
                low = high
                break
        threshold = (low + high) / 2
    for i in range(len(scores)):
        chosen[i] |= scores[i] > high
        count -= scores[i] > high
    if low < high:  # a tie straddles the threshold
        for i in range(len(scores)):
            if low < scores[i] <= high and count > 0:
                chosen[i] = True
                count -= 1
