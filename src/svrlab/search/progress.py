"""Shows how far a search has come: a bar on a terminal, and plain periodic lines elsewhere."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from svrlab.search.execution import Progress

LINE_SECONDS = 10.0


class _Tally:
    def __init__(self, label: str) -> None:
        self._label = label
        self._total = 0
        self._done = 0
        self._started = self._advanced = time.monotonic()

    def add(self, paths: int) -> None:
        self._total += paths

    def advance(self, paths: int) -> None:
        self._done += paths
        self._advanced = time.monotonic()

    def line(self) -> str:
        return f"{self._label}: {self._status()}"

    def bar(self) -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(self._total or None, self._done, width=24)
        row.add_row(Text(self._label), bar, Text(self._status()))
        return row

    def _status(self) -> str:
        elapsed = time.monotonic() - self._started
        status = f"{_clock(elapsed)} so far"
        if self._done < self._total:
            status = f"{self._done}/{self._total} paths, {status}"
            # The mean over the whole search: paths differ too much for a recent rate to hold.
            if self._done:
                expected = (self._advanced - self._started) * self._total / self._done
                if expected > elapsed:
                    status += f", about {_clock(expected - elapsed)} left"
        return status


@contextmanager
def show_progress(label: str) -> Iterator[Progress]:
    """Report on stderr while the block runs, also when one long fit leaves nothing to count."""
    tally = _Tally(label)
    console = Console(stderr=True)
    if console.is_interactive:
        with Live(console=console, get_renderable=tally.bar, transient=True, redirect_stdout=False):
            yield tally
        return

    finished = threading.Event()

    def print_lines() -> None:
        while not finished.wait(LINE_SECONDS):
            console.out(tally.line(), highlight=False)

    printer = threading.Thread(target=print_lines, daemon=True)
    printer.start()
    try:
        yield tally
    finally:
        finished.set()
        printer.join()


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
