import logging
import socket
import time
from importlib import import_module

import dask
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, ParameterGrid

from svrlab import SVR, SvrlabError
from svrlab.search.cross_validation import CrossValidator
from svrlab.search.execution import Execution

X, y = make_friedman1(400, random_state=0)
FOLDS = list(KFold(5, shuffle=True, random_state=0).split(X))
CELLS = list(ParameterGrid({"C": [1, 30, -1], "gamma": list(np.geomspace(0.05, 3, 12))}))


def evaluate(cells=CELLS, **execution):
    with CrossValidator(SVR(), X, y, FOLDS, execution=Execution(**execution)) as validator:
        return [
            ([p.tolist() for p in r.predictions], r.converged, r.size, r.error, r.finished)
            for r in validator.evaluate(cells)
        ]


@pytest.fixture(scope="module")
def local_results():
    return evaluate()


@pytest.fixture(scope="module")
def client(local_results):  # asked for first, so that the workers find the solver compiled
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        # Otherwise one worker can finish every path while the other is still importing.
        client.run(lambda: import_module("svrlab.search.cluster").code_digest())
        client.run(lambda: SVR().fit(X, y).converged_)
        yield client


def test_two_workers_share_the_paths_and_give_the_local_results(client, local_results):
    assert evaluate(scheduler=client.scheduler.address) == local_results
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(executed.values()) > 1


def test_workers_with_other_code_are_refused(client, monkeypatch):
    monkeypatch.setattr("svrlab.search.cluster.code_digest", lambda: "edited")
    with pytest.raises(SvrlabError, match="another version"):
        evaluate(scheduler=client.scheduler.address)


def test_a_deadline_ends_the_wait_for_a_cluster_without_workers():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        results = evaluate(scheduler=cluster.scheduler_address, deadline=time.monotonic() + 0.5)
    assert not any(finished for *_, finished in results)


def test_killing_the_worker_that_got_the_data_changes_no_result(client, local_results):
    killed = []

    class KillOnFirstResult:
        def add(self, paths):
            pass

        def advance(self, paths):
            if not killed:
                holder = next(w for key, w in client.who_has().items() if "hold" in key)[0]
                killed.append(client.run(lambda: psutil.Process().pid, workers=[holder])[holder])
                psutil.Process(killed[0]).kill()

    results = evaluate(scheduler=client.scheduler.address, progress=KillOnFirstResult())
    assert killed
    assert results == local_results


def test_an_address_where_nothing_listens_is_named():
    with socket.socket() as reserved, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(SvrlabError, match=f"No Dask scheduler answers at {address}"):
            evaluate(scheduler=address)
