"""Where a search runs and what it may use. Nothing here changes a finished cell's result."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from svrlab.errors import SvrlabError
from svrlab.solver.resources import Resources, default_memory_bytes, default_threads


class Progress(Protocol):
    """Counts paths. It is called only from the thread that started the search."""

    def add(self, paths: int) -> None:
        """More work is known."""

    def advance(self, paths: int) -> None:
        """Some of the work is done."""


class Abandoned(BaseException):
    """Raised inside a fit that is no longer wanted. It must not pass for a failed cell."""


@dataclass(frozen=True)
class Execution:
    n_jobs: int = -1  # as in scikit-learn: -1 is every core, -2 all but one
    memory_bytes: int | None = None  # one budget for all threads together
    checkpoints: Path | None = None  # a cache folder
    scheduler: str | None = None  # a Dask scheduler's address
    deadline: float | None = None  # on the clock of time.monotonic()
    progress: Progress | None = None

    def resources(self) -> Resources:
        """The whole budget and all threads, for a single refit, which has no deadline."""
        if self.n_jobs == 0:
            raise SvrlabError("n_jobs cannot be 0. Give a number of threads, or -1 for all cores.")
        threads = self.n_jobs if self.n_jobs > 0 else max(1, default_threads() + 1 + self.n_jobs)
        return Resources(self.memory_bytes or default_memory_bytes(), threads)

    def is_overdue(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline
