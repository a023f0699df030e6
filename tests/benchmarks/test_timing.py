import math
import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest

from benchmarks.measure import Runner
from benchmarks.peers import LIBSVM, OURS
from benchmarks.tables import friedman, load_frame, load_table
from benchmarks.timed_searches import GRIDS, run_search


@pytest.mark.parametrize("grid", ["rbf", "nu", "polynomial"])
def test_both_sides_of_a_timed_search_compute_the_same_scores(grid):
    table = load_table("concrete", rows=100)
    ours, theirs = (run_search(tool, GRIDS[grid], table, 1, n_jobs=1) for tool in (OURS, LIBSVM))
    assert np.isfinite(theirs).all()
    np.testing.assert_allclose(ours, theirs, atol=5e-3, rtol=5e-3)


def test_a_peer_starts_no_fit_after_the_cap():
    with pytest.raises(ValueError, match="All the 32 fits failed"):
        run_search(LIBSVM, GRIDS["rbf"], friedman(50), 1, cap=-1, n_jobs=1)


def test_a_call_past_the_cap_has_no_result_and_its_process_is_replaced():
    with Runner(os.getpid) as runner:
        first = runner.measure(os.getpid, math.inf).result
        process = psutil.Process(first)
        stopped = runner.measure(partial(time.sleep, 60), cap=0.1)
        process.wait(30)
        assert (stopped.result, stopped.seconds) == (None, 0.1)
        assert runner.measure(os.getpid, math.inf).result not in (first, os.getpid())


@pytest.mark.skipif(os.name == "nt", reason="uses os.wait")
def test_a_tool_that_has_lost_a_worker_is_warmed_up_again():
    start_worker = partial(subprocess.Popen, [sys.executable, "-c", "import time; time.sleep(600)"])
    with Runner(start_worker) as runner:
        first = runner.measure(os.getpid, math.inf).result
        assert runner.measure(os.getpid, math.inf).result == first
        (worker,) = psutil.Process(first).children()
        worker.kill()
        assert runner.measure(os.wait, math.inf).result[0] == worker.pid
        assert runner.measure(os.getpid, math.inf).result != first


def test_columns_that_give_the_target_away_are_dropped(tmp_path):
    (tmp_path / "bike_hour.csv").write_text(
        "instant,dteday,hr,casual,registered,cnt\n1,2011-01-01,0,3,13,16\n", encoding="utf-8"
    )
    assert list(load_frame("bike_hour", tmp_path)) == ["hr", "cnt"]
