"""Keeps the kernel rows that are used again and again, within a memory limit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svrlab.solver.kernel_loops import Indices
from svrlab.solver.simd import aligned_empty, compiled


class Placement(NamedTuple):
    """Where in the cache each requested row is, or is to be written."""

    slots: Indices
    missing: NDArray[np.bool_]


class RowCache:
    """Rows enter on their `patience`-th use and the least recently used leave.

    Rows that are not kept pass in turn through the first `scratch` slots.
    """

    def __init__(self, rows: int, width: int, memory_bytes: int, patience: int, scratch: int):
        capacity = scratch + min(rows, max(memory_bytes, 0) // (8 * width))
        self.values = aligned_empty(capacity, width)  # untouched pages cost no memory
        self._patience, self._scratch = patience, scratch
        self._uses = np.zeros(rows, np.intp)
        self._slot_of = np.full(rows, -1, np.intp)
        self._row_in = np.full(capacity, -1, np.intp)
        self._last_used = np.zeros(capacity, np.intp)
        self._clock = 0

    def familiar_first(self, rows: Indices) -> Indices:
        """An order that groups the rows likely to be here. It does not depend on the capacity."""
        return np.argsort(self._uses[rows] < self._patience, kind="stable")

    def place(self, rows: Indices) -> Placement:
        """Find or make room for distinct rows. The caller must then write the missing ones."""
        self._clock += 1
        placement = Placement(np.empty(len(rows), np.intp), np.empty(len(rows), np.bool_))
        wanted = _find(rows, self._uses, self._slot_of, self._last_used, self._clock, *placement)
        wanted = wanted[self._uses[rows[wanted]] >= self._patience]
        np.copyto(placement.slots, np.arange(len(rows)) % self._scratch, where=placement.missing)
        if len(wanted):
            age = self._last_used[self._scratch :]
            oldest = np.argsort(age, kind="stable")[: len(wanted)]
            slots = oldest[age[oldest] < self._clock] + self._scratch
            wanted = wanted[: len(slots)]
            evicted = self._row_in[slots]
            self._slot_of[evicted[evicted >= 0]] = -1
            self._row_in[slots], self._slot_of[rows[wanted]] = rows[wanted], slots
            self._last_used[slots] = self._clock
            placement.slots[wanted] = slots
        return placement


@compiled
def _find(
    rows: Indices,
    uses: Indices,
    slot_of: Indices,
    last_used: Indices,
    clock: int,
    slots: Indices,
    missing: NDArray[np.bool_],
) -> Indices:
    """Count a use of each row, look it up, and return the positions of the missing ones."""
    for k, row in enumerate(rows):
        uses[row] += 1
        slots[k] = slot_of[row]
        missing[k] = slots[k] < 0
        if not missing[k]:
            last_used[slots[k]] = clock
    return np.nonzero(missing)[0]
