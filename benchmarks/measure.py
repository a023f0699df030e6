"""Times a call in a process of its own, with the CPU time and memory of all that it starts."""

import multiprocessing
import os
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Self

import psutil

_SAMPLE_SECONDS = 0.02
_REPEAT_BELOW_SECONDS = 0.5


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident, sampled
    added_bytes: int  # the peak, less what the warmed-up processes held already
    result: Any  # None if the call was stopped at the cap, so that its times are lower bounds


class Runner:
    """One tool's process. It stays warm between calls, and is replaced after a stopped one."""

    def __init__(self, warm_up: Callable[[], Any]) -> None:
        self._warm_up = warm_up
        self._processes: list[psutil.Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def measure(self, call: Callable[[], Any], cap: float) -> Measurement:
        # joblib's workers leave after five idle minutes, as while another tool is timed.
        if not all(process.is_running() for process in self._processes):
            self._stop()
        if not self._processes:
            self._start()
        cpu_before = self._cpu_seconds()
        self._connection.send(call)
        self._connection.recv()  # the call has arrived: sending its data is not timed
        started, peak = time.perf_counter(), self._resident_bytes()
        while not (answered := self._connection.poll(_SAMPLE_SECONDS)):
            peak = max(peak, self._resident_bytes())
            if time.perf_counter() - started > cap:
                break
        seconds, result = self._connection.recv() if answered else (cap, None)
        cpu_seconds = self._cpu_seconds() - cpu_before
        if not answered:
            self._stop()
        return Measurement(seconds, cpu_seconds, peak, max(0, peak - self._warm_bytes), result)

    def best_of_three(self, call: Callable[[], Any], cap: float) -> Measurement:
        """Only a short call is repeated: a long one evens out its own noise."""
        runs = [self.measure(call, cap)]
        if runs[0].seconds < _REPEAT_BELOW_SECONDS:
            runs += [self.measure(call, cap) for _ in range(2)]
        return min(runs, key=lambda run: run.seconds)

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self._warm_up))
        process.start()
        theirs.close()
        self._processes = [psutil.Process(process.pid)]
        self._connection.recv()
        self._processes += self._processes[0].children(recursive=True)
        self._warm_bytes = self._resident_bytes()

    def _stop(self) -> None:
        for process in self._processes[:1]:
            kill_tree(process)
        self._processes = []

    def _resident_bytes(self) -> int:
        return sum(self._each(lambda process: process.memory_info().rss))

    def _cpu_seconds(self) -> float:
        return float(sum(self._each(lambda process: sum(process.cpu_times()[:4]))))

    def _each(self, read: Callable[[psutil.Process], Any]) -> list[Any]:
        values = []
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                values.append(read(process))
        return values


def kill_tree(root: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                # A tracker outlives the rest by a moment, to free their shared memory.
                if "resource_tracker" not in " ".join(process.cmdline()):
                    process.kill()


def _serve(connection: Connection, warm_up: Callable[[], Any]) -> None:
    # Iteration limits and stopped searches are intended, and the tables show their effect.
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    warm_up()
    connection.send(None)
    while True:
        call = connection.recv()
        connection.send(None)
        started = time.perf_counter()
        result = call()
        connection.send((time.perf_counter() - started, result))
