"""A table, read and typed: what every later step works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svrlab.data.copies import first_copies
from svrlab.data.schema import Schema


@dataclass(frozen=True)
class Dataset:
    """The usable rows, in the source's order. Every array has one entry per row."""

    schema: Schema
    # One column per `schema.features`. NaN is a blank; a category holds its level's index.
    X: NDArray[np.float64]
    y: NDArray[np.float64]
    row_numbers: NDArray[np.int64]  # among the source's data rows, from 1
    fingerprint: str  # sha256 of the arrays and the features' names
    weight: NDArray[np.float64] | None = None
    group: NDArray[np.int64] | None = None  # equal numbers for one group
    time: NDArray[np.float64] | None = None  # anything that sorts in time order
    truth: NDArray[np.float64] | None = None
    is_test: NDArray[np.bool_] | None = None  # the rows of `data.test_path`, which come last
    notices: tuple[str, ...] = ()  # rows left out, and whatever else the user should know

    @cached_property
    def first_copies(self) -> NDArray[np.int64]:
        """For each row, the row that it repeats, or itself."""
        return first_copies(self.X, self.y)
