import _thread
import threading
from types import SimpleNamespace

import pytest

from svrlab.search.execution import Execution
from svrlab.search.threads import affordable, run_interruptibly, run_on_threads
from svrlab.solver.resources import Resources


def test_a_single_fit_gets_all_the_resources_and_its_error_comes_back():
    given = run_interruptibly(lambda resources: resources, Resources(1000, threads=4))
    assert (given.memory_bytes, given.threads) == (1000, 4)
    with pytest.raises(ZeroDivisionError):
        run_interruptibly(lambda resources: 1 / 0, Resources(1000))


def test_ctrl_c_does_not_wait_for_a_single_fit_that_never_checks():
    release, ended = threading.Event(), threading.Event()
    with pytest.raises(KeyboardInterrupt):
        run_interruptibly(
            lambda _: (_thread.interrupt_main(), release.wait(30), ended.set()), Resources(1000)
        )
    assert not ended.is_set()
    release.set()


def test_the_last_paths_run_costliest_first(monkeypatch):
    clock, order = [0], []
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])

    def work(task, resources):
        clock[0] += task.group
        order.append(task.group)

    tasks = [SimpleNamespace(group=cost) for cost in (1, 4, 2, 3) * 2]
    run_on_threads(tasks, work, lambda *_: None, Resources(1000), Execution())
    assert order == [1, 4, 2, 3, 4, 3, 2, 1]


@pytest.mark.parametrize(
    ("rows", "data_bytes", "threads"),
    [(30, 10**3, 1), (10**4, 10**6, 8), (10**6, 10**8, 2), (10**7, 10**9, 1)],
)
def test_threads_are_fewer_on_tiny_tables_and_where_copies_would_break_the_budget(
    rows, data_bytes, threads
):
    assert affordable(Resources(10**9, threads=8), rows, data_bytes).threads == threads
