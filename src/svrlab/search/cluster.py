"""Runs paths on a Dask cluster. Dask does the scheduling, and redoes a lost worker's share."""

import queue
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from svrlab.errors import SvrlabError
from svrlab.search.checkpoints import code_digest
from svrlab.search.execution import Abandoned, Execution
from svrlab.search.fold_fit import FoldedData, FoldPath, PathFit, fit_fold
from svrlab.search.threads import POLL_SECONDS, single_threaded_blas
from svrlab.solver.resources import Resources, default_memory_bytes

if TYPE_CHECKING:
    from distributed import Future


class Cluster:
    """A connection to a scheduler that holds one cross-validation's data."""

    def __init__(self, execution: Execution, data: FoldedData) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SvrlabError(
                "A scheduler address needs Dask. Install svrlab with its extra: svrlab[dask]."
            ) from None
        self._execution = execution
        try:
            self._client = Client(execution.scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SvrlabError(
                f"No Dask scheduler answers at {execution.scheduler} ({error}). "
                "Start one with `dask scheduler`, or leave the address out to run on this machine."
            ) from error
        # Scattered data is lost with the workers that hold it. A task's result can be made again.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._data = self._client.submit(_hold, data, pure=False)

    def close(self) -> None:
        self._client.close()

    def run(self, paths: Sequence[FoldPath], collect: Callable[[FoldPath, PathFit], None]) -> None:
        """Fit the paths until the deadline, and call `collect` in this thread on each."""
        futures = self._client.map(
            _fit_on_worker,
            paths,
            data=self._data,
            code=code_digest(),
            memory_bytes=self._execution.memory_bytes,
            pure=False,
        )
        pending = dict(zip(futures, paths, strict=True))
        done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(done.put)
        try:
            while pending and not self._execution.is_overdue():
                with suppress(queue.Empty):
                    future = done.get(timeout=POLL_SECONDS)
                    path = pending.pop(future)
                    collect(path, self._result(future, path))
        finally:
            if pending and self._client.status == "running":
                self._client.cancel(list(pending))

    def _result(self, future: "Future", path: FoldPath) -> PathFit:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        try:
            fit: PathFit = future.result()
        except KilledWorker:
            reason = "Every Dask worker that tried this cell died, perhaps for lack of memory."
            return PathFit([reason] * len(path.group.cells), seconds=0.0)
        except (FutureCancelledError, OSError) as error:
            raise SvrlabError(
                f"Lost the Dask scheduler at {self._execution.scheduler}. "
                "Run the same command again to resume from the checkpoints."
            ) from error
        return fit


def _hold(data: FoldedData) -> FoldedData:
    return data


def _fit_on_worker(
    path: FoldPath, data: FoldedData, code: str, memory_bytes: int | None
) -> PathFit:
    from distributed import get_worker

    worker = get_worker()
    if code != code_digest():
        raise SvrlabError(
            f"The Dask worker at {worker.address} has another version of svrlab, NumPy, SciPy, "
            "Numba or scikit-learn. Install the same ones everywhere and restart the workers."
        )
    task = worker.state.tasks[worker.get_current_task()]

    def check() -> None:
        if task.state == "cancelled":
            raise Abandoned

    # Dask starts to spill and pause at 60% of a worker's limit.
    limit = worker.memory_manager.memory_limit
    budget = memory_bytes or (limit // 2 if limit else default_memory_bytes())
    with single_threaded_blas():
        return fit_fold(data, path, Resources(budget // worker.state.nthreads, check=check))
