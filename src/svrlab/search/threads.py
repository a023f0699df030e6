"""Runs paths on threads that share one memory budget and can be stopped at any moment."""

import contextvars
import math
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Generic, Protocol, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the one scan for libraries)
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from svrlab.search.execution import Abandoned, Execution
from svrlab.solver.resources import Resources

POLL_SECONDS = 0.1
# How long Ctrl-C waits for fits to notice. Those that never look, like LIBSVM's, are left behind.
_GRACE_SECONDS = 0.5
# Below this a path is mostly Python, and threads would only fight over the interpreter.
_FEWEST_ROWS_FOR_THREADS = 100
# A path holds its own rows, a preprocessed copy and some working space.
_COPIES_OF_DATA = 4
_LEAST_WORKING_BYTES = 16 * 2**20


class Task(Protocol):
    @property
    def group(self) -> Hashable:
        """Tasks of one group, such as the folds of the same cells, cost about the same."""


T = TypeVar("T", bound=Task)
Result = TypeVar("Result")


def affordable(resources: Resources, rows: int, data_bytes: int) -> Resources:
    """The resources, with no more threads than are of use on such data and fit in the budget."""
    fitting = resources.memory_bytes // (_COPIES_OF_DATA * data_bytes + _LEAST_WORKING_BYTES)
    threads = min(resources.threads, fitting) if rows >= _FEWEST_ROWS_FOR_THREADS else 1
    return Resources(resources.memory_bytes, max(1, threads))


def run_on_threads(
    tasks: Sequence[T],
    work: Callable[[T, Resources], Result],
    collect: Callable[[T, Result], None],
    resources: Resources,
    execution: Execution,
) -> None:
    """Call `work` on each task until the deadline, and `collect` in this thread on each result.

    This thread does no work itself, so it is always free to take Ctrl-C.
    """
    if not tasks:
        return
    crew = _Crew(tasks, work, resources, execution)
    # scikit-learn's own catch_warnings blocks leak their filters when threads interleave.
    with single_threaded_blas(), warnings.catch_warnings():
        try:
            crew.start()
            while crew.is_busy_after(POLL_SECONDS) and not crew.errors:
                crew.hand_over(collect)
        finally:
            crew.stop()
            crew.hand_over(collect)
    if crew.errors:
        raise crew.errors[0]


def run_interruptibly(work: Callable[[Resources], Result], resources: Resources) -> Result:
    """One fit with all the resources. Ctrl-C works even if it never returns to Python."""
    results: list[Result] = []
    run_on_threads(
        [SimpleNamespace(group=None)],
        lambda _, given: work(given),
        lambda _, result: results.append(result),
        resources,
        Execution(),
    )
    return results[0]


class _Crew(Generic[T, Result]):
    def __init__(
        self,
        tasks: Sequence[T],
        work: Callable[[T, Resources], Result],
        resources: Resources,
        execution: Execution,
    ) -> None:
        self.errors: list[BaseException] = []
        self._waiting = deque(tasks)
        self._done: deque[tuple[T, Result]] = deque()
        self._seconds: dict[Hashable, float] = {}
        self._work = work
        self._execution = execution
        self._stopped = False
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._size = min(resources.threads, len(tasks))
        self._last_round = len(tasks) % resources.threads
        self._resources = resources
        self._tail = min(len(tasks), max(4 * self._size, len({task.group for task in tasks})))

    def start(self) -> None:
        for _ in range(self._size):
            # Not a ThreadPoolExecutor, whose threads hold up the exit until their fit ends.
            thread = threading.Thread(
                target=contextvars.copy_context().run, args=(self._serve, get_config()), daemon=True
            )
            thread.start()
            self._threads.append(thread)

    def is_busy_after(self, seconds: float) -> bool:
        until = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0.0, until - time.monotonic()))
        return any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        self._stopped = True
        self.is_busy_after(_GRACE_SECONDS)

    def hand_over(self, collect: Callable[[T, Result], None]) -> None:
        while self._done:
            collect(*self._done.popleft())

    def _check(self) -> None:
        if self._stopped or self._execution.is_overdue():
            raise Abandoned

    def _serve(self, sklearn_config: dict[str, object]) -> None:
        try:
            with config_context(**sklearn_config):
                while True:
                    task, resources = self._take()
                    started = time.perf_counter()
                    self._done.append((task, self._work(task, resources)))
                    self._seconds[task.group] = time.perf_counter() - started
        except Abandoned:
            return
        except BaseException as error:
            self.errors.append(error)
            self._stopped = True

    def _take(self) -> tuple[T, Resources]:
        self._check()
        with self._lock:
            left = len(self._waiting)
            if left == 0:
                raise Abandoned
            if left == self._tail and self._execution.deadline is None:
                # Costs are known by now. Ending on the cheap paths leaves few cores idle.
                # Against the clock, the caller's order says what matters most.
                self._waiting = deque(sorted(self._waiting, key=self._cost, reverse=True))
            task = self._waiting.popleft()
        # The paths of an incomplete last round share the cores that it leaves over.
        threads = self._resources.threads // self._last_round if left <= self._last_round else 1
        return task, Resources(self._resources.memory_bytes // self._size, threads, self._check)

    def _cost(self, task: T) -> float:
        return self._seconds.get(task.group, math.inf)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()  # the scan takes longer than a small search


class _BlasLimit:
    """The limit is process-wide, so overlapping searches set it once and lift it once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._restore.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._restore.close()


# BLAS threads would compete with ours, and their number changes the last digits of a sum.
single_threaded_blas = _BlasLimit().hold
