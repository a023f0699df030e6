"""Keeps the kernel rows that are used again and again, within a memory limit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Indices
from svrlab.solver.simd import aligned_empty, compiled


class Placement(NamedTuple):
    """Where in the cache requested rows are, or are to be written."""

    order: Indices  # of the request, with familiar rows together; the same for any capacity
    slots: Indices  # in that order
    missing: NDArray[np.bool_]


class RowCache:
    """Rows enter on their `patience`-th use, and those not used for longest leave.

    Rows that are not kept pass in turn through the first `scratch` slots.
    """

    def __init__(self, rows: int, width: int, memory_bytes: int, patience: int, scratch: int):
        capacity = scratch + min(rows, max(memory_bytes, 0) // (8 * width))
        self.values = aligned_empty(capacity, width)  # untouched pages cost no memory
        self._patience, self._scratch = patience, scratch
        self._uses, self._slot_of = np.zeros(rows, np.intp), np.full(rows, -1, np.intp)
        self._row_in, self._last_used = np.full(capacity, -1, np.intp), np.zeros(capacity, np.intp)
        self._clock = 0

    def place(self, rows: Indices) -> Placement:
        """Find or make room for distinct rows. The caller must then write the missing ones."""
        self._clock += 1
        records = self._uses, self._slot_of, self._row_in, self._last_used
        count = len(rows)
        placement = Placement(
            np.empty(count, np.intp), np.empty(count, np.intp), np.empty(count, np.bool_)
        )
        _place(rows, *records, self._clock, self._patience, self._scratch, *placement)
        return placement


@compiled
def _place(
    rows: Indices,
    uses: Indices,
    slot_of: Indices,
    row_in: Indices,
    last_used: Indices,
    clock: int,
    patience: int,
    scratch: int,
    order: Indices,
    slots: Indices,
    missing: NDArray[np.bool_],
) -> None:
    front, back = 0, len(rows)
    for k, row in enumerate(rows):
        if uses[row] >= patience:
            order[front] = k
            front += 1
        else:
            back -= 1
            order[back] = k
        uses[row] += 1
        if slot_of[row] >= 0:
            last_used[slot_of[row]] = clock

    victim, oldest = scratch, 0
    for position in range(len(rows)):
        row = rows[order[position]]
        missing[position] = slot_of[row] < 0
        if missing[position] and uses[row] >= patience:
            while oldest < clock and (victim == len(row_in) or last_used[victim] > oldest):
                victim += 1
                if victim >= len(row_in):  # none that old is left: take the next oldest
                    victim, oldest = scratch, clock
                    for slot in range(scratch, len(row_in)):
                        oldest = min(oldest, last_used[slot])
            if oldest < clock:
                if row_in[victim] >= 0:
                    slot_of[row_in[victim]] = -1
                row_in[victim], slot_of[row], last_used[victim] = row, victim, clock
        slots[position] = slot_of[row] if slot_of[row] >= 0 else position % scratch
