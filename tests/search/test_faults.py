import random
import time

from benchmarks.faults import command, count_checkpoints, results, start, strike, timed

RUN = command(900, "models=[svr_rbf]", "tracking.enabled=false")


def test_a_run_that_is_killed_twice_ends_with_the_unbroken_runs_results(tmp_path):
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    unbroken.mkdir()
    broken.mkdir()
    timed(unbroken, *RUN)
    moments, saved = random.Random(0), 0
    for _ in range(2):
        process = start(broken, *RUN)
        while process.poll() is None and count_checkpoints(broken) == saved:
            time.sleep(0.005)
        blow = strike(process, broken, moments.uniform(0, 0.1), ctrl_c=False)
        assert blow.landed
        saved = blow.checkpoints
    timed(broken, *RUN)
    assert results(broken) == results(unbroken)
