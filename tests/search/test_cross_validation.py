import _thread
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import svm
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold, ParameterGrid
from threadpoolctl import threadpool_info

from svrlab import SVR, SvrlabError
from svrlab.models.path import PathPoint
from svrlab.search import checkpoints
from svrlab.search.cross_validation import CrossValidator
from svrlab.search.execution import Execution

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 3))
y = np.sin(X[:, 0]) + 0.1 * rng.normal(size=150)
FOLDS = list(KFold(3, shuffle=True, random_state=0).split(X))
CELLS = list(ParameterGrid({"shift": [0, 1, 2], "scale": [1, 2]}))


class Mean(BaseEstimator):
    """Predicts scale * mean + shift, and lets a test watch or disturb each path."""

    on_path = None

    def __init__(self, shift=0, scale=1, seconds=0.0):
        self.shift, self.scale, self.seconds = shift, scale, seconds

    def path_parameters(self):
        return frozenset({"shift"})

    def fit_path(self, X, y, cells, *, sample_weight, predict_on, resources):
        if Mean.on_path:
            Mean.on_path(self, cells, resources)
        time.sleep(self.seconds)
        shifts = [cell.get("shift", self.shift) for cell in cells]
        if any(shift < 0 for shift in shifts):
            raise ValueError("shift must not be negative")
        mean = self.scale * np.average(y, weights=sample_weight)
        return [
            PathPoint([np.full(len(predict_on[0]), mean + shift)], None, 0.0, shift != 2, len(y))
            for shift in shifts
        ]


@pytest.fixture
def on_path(monkeypatch):
    return lambda callback: monkeypatch.setattr(Mean, "on_path", callback)


@pytest.fixture
def fitted_paths(on_path):
    paths = []
    on_path(lambda estimator, cells, resources: paths.append(resources))
    return paths


def evaluate(cells=CELLS, estimator=None, X=X, y=y, folds=FOLDS, weight=None, **execution):
    with CrossValidator(
        estimator or Mean(), X, y, folds, sample_weight=weight, execution=Execution(**execution)
    ) as validator:
        return validator.evaluate(cells)


def summary(results):
    return [
        (r.cell, [p.tolist() for p in r.predictions], r.converged, r.size, r.error, r.finished)
        for r in results
    ]


def test_predictions_are_libsvms_and_identical_for_any_threads():
    cells = list(ParameterGrid({"C": [0.1, 10], "gamma": [0.1, 1], "epsilon": [0.05, 0.2]}))
    weight = np.linspace(0.5, 2, len(y))
    results = evaluate(cells, SVR(tol=1e-6), weight=weight, n_jobs=1)
    for result in results:
        for (train, test), predictions in zip(FOLDS, result.predictions, strict=True):
            reference = svm.SVR(tol=1e-6, **result.cell).fit(X[train], y[train], weight[train])
            np.testing.assert_allclose(predictions, reference.predict(X[test]), atol=1e-3)
    for n_jobs in (2, 5, 32):
        again = evaluate(cells, SVR(tol=1e-6), weight=weight, n_jobs=n_jobs)
        assert summary(again) == summary(results)


@settings(max_examples=40)
@given(
    st.lists(
        st.fixed_dictionaries(
            {}, optional={"shift": st.integers(-1, 3), "scale": st.integers(1, 3)}
        ),
        max_size=12,
    ),
    st.integers(1, 4),
)
def test_each_cell_gets_its_own_result_whatever_its_neighbours_do(cells, n_jobs):
    for cell, result in zip(cells, evaluate(cells, n_jobs=n_jobs), strict=True):
        shift = cell.get("shift", 0)
        assert result.cell == cell
        assert result.finished
        if shift < 0:
            assert (result.error, result.predictions) == ("shift must not be negative", [])
        else:
            expected = [cell.get("scale", 1) * y[train].mean() + shift for train, _ in FOLDS]
            assert [p[0] for p in result.predictions] == pytest.approx(expected)
            assert (result.converged, result.size) == (shift != 2, 100)


def test_unknown_parameters_and_infinite_predictions_fail_only_their_cell():
    unknown, infinite, good = evaluate([{"sclae": 1}, {"shift": np.inf}, {"shift": 1}])
    assert "sclae" in unknown.error
    assert "not finite" in infinite.error
    assert good.error is None


def test_threads_run_together_and_share_the_budget(on_path):
    both, budgets = threading.Barrier(2, timeout=30), []
    on_path(lambda estimator, cells, resources: budgets.append((both.wait(), resources)[1]))
    assert all(result.error is None for result in evaluate(n_jobs=2, memory_bytes=10**9))
    assert [resources.memory_bytes for resources in budgets] == [10**9 // 2] * 6


def test_blas_has_one_thread_inside_a_path_and_its_own_number_after(on_path):
    def blas_threads():
        return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"}

    before, inside = blas_threads(), []
    on_path(lambda *_: inside.append(blas_threads()))
    evaluate([{}], n_jobs=1)
    assert inside == [{1}] * 3
    assert blas_threads() == before


def test_zero_jobs_is_refused():
    with pytest.raises(SvrlabError, match="n_jobs"):
        evaluate(n_jobs=0)


def test_a_deadline_abandons_the_running_fit_and_keeps_the_finished_cells(on_path):
    def never_end(estimator, cells, resources):
        while estimator.scale == 2:
            resources.check()
            time.sleep(0.01)

    on_path(never_end)
    results = evaluate(n_jobs=1, deadline=time.monotonic() + 1)
    assert [r.finished for r in results] == [cell["scale"] == 1 for cell in CELLS]
    assert [len(r.predictions) for r in results] == [3 * r.finished for r in results]


def test_progress_counts_every_path():
    class Counts:
        total = done = 0

        def add(self, paths):
            self.total += paths

        def advance(self, paths):
            self.done += paths

    counts = Counts()
    evaluate(progress=counts)
    assert (counts.total, counts.done) == (6, 6)


SLOW = Mean(seconds=0.01)


def test_checkpoints_give_the_same_results_without_fitting(tmp_path, fitted_paths):
    first = evaluate(estimator=SLOW, checkpoints=tmp_path)
    fitted_paths.clear()
    assert summary(evaluate(estimator=SLOW, checkpoints=tmp_path)) == summary(first)
    assert fitted_paths == []
    wider = [*CELLS, *ParameterGrid({"shift": [0, 1, 2], "scale": [3]})]
    evaluate(wider, SLOW, checkpoints=tmp_path)
    assert len(fitted_paths) == 3


@pytest.mark.parametrize(
    "change",
    [
        {"X": X + np.eye(*X.shape)},
        {"y": y[::-1]},
        {"weight": np.arange(150.0)},
        {"folds": FOLDS[::-1]},
        {"estimator": Mean(shift=1, seconds=0.01)},
        {"cells": list(ParameterGrid({"shift": [0, 1], "scale": [1, 2]}))},
        "code",
    ],
)
def test_no_checkpoint_is_reused_after_a_change(tmp_path, fitted_paths, monkeypatch, change):
    evaluate(estimator=SLOW, checkpoints=tmp_path)
    if change == "code":
        monkeypatch.setattr(checkpoints, "code_digest", lambda: "edited")
        change = {}
    evaluate(**{"estimator": SLOW, **change}, checkpoints=tmp_path)
    assert len(fitted_paths) == 12


def test_the_code_digest_follows_the_solvers_source(tmp_path, monkeypatch):
    monkeypatch.setattr("svrlab.__file__", str(tmp_path / "__init__.py"))
    (tmp_path / "solver").mkdir()
    digests = set()
    for source in ("a = 1", "a = 2"):
        (tmp_path / "solver" / "smo.py").write_text(source, encoding="utf-8")
        digests.add(checkpoints.code_digest.__wrapped__())
    assert len(digests) == 2


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-8], lambda b: b[:-1] + b"\x01"])
def test_a_damaged_checkpoint_is_recomputed(tmp_path, fitted_paths, damage):
    first = evaluate(estimator=SLOW, checkpoints=tmp_path)
    for file in tmp_path.glob("*/*"):
        file.write_bytes(damage(file.read_bytes()))
    assert summary(evaluate(estimator=SLOW, checkpoints=tmp_path)) == summary(first)
    assert len(fitted_paths) == 12


def test_a_failure_is_not_remembered(tmp_path, on_path):
    def run_out_of_memory(estimator, cells, resources):
        if estimator.scale == 2:
            raise MemoryError("no room")

    on_path(run_out_of_memory)
    assert evaluate(estimator=SLOW, checkpoints=tmp_path)[-1].error == "MemoryError: no room"
    on_path(None)
    assert evaluate(estimator=SLOW, checkpoints=tmp_path)[-1].error is None


def test_a_full_disk_loses_no_result_and_leaves_no_litter(tmp_path, monkeypatch, caplog):
    def fill(file, content):
        file.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", fill)
    assert summary(evaluate(estimator=SLOW, checkpoints=tmp_path)) == summary(evaluate())
    assert caplog.text.count("No space left") == 1
    assert list(tmp_path.glob("*/*")) == []


def test_the_cache_drops_its_oldest_files_and_never_a_users(tmp_path, monkeypatch, fitted_paths):
    monkeypatch.setattr(checkpoints, "CACHE_BYTES", 4 * 2**16)
    own = tmp_path / "notes" / "mine.paths"
    own.parent.mkdir()
    own.write_text("keep", encoding="utf-8")
    for offset in range(6):
        evaluate(estimator=SLOW, y=y + offset, checkpoints=tmp_path)
    assert len(list(tmp_path.glob("*/*"))) <= 5
    assert own.exists()
    fitted_paths.clear()
    evaluate(estimator=SLOW, y=y + 5, checkpoints=tmp_path)
    assert fitted_paths == []


def test_an_interruption_saves_the_finished_paths(tmp_path, on_path):
    seen = []

    def interrupt_the_fifth(*_):
        seen.append(None)
        if len(seen) == 5:
            raise KeyboardInterrupt

    on_path(interrupt_the_fifth)
    with pytest.raises(KeyboardInterrupt):
        evaluate(estimator=SLOW, checkpoints=tmp_path, n_jobs=1)
    resumed = evaluate(estimator=SLOW, checkpoints=tmp_path, n_jobs=1)
    assert len(seen) == 7
    assert summary(resumed) == summary(evaluate())


def test_ctrl_c_reaches_into_a_running_fit(on_path):
    abandoned = threading.Event()

    def interrupt_and_go_on(estimator, cells, resources):
        _thread.interrupt_main()
        try:
            while True:
                resources.check()
                time.sleep(0.01)
        finally:
            abandoned.set()

    on_path(interrupt_and_go_on)
    with pytest.raises(KeyboardInterrupt):
        evaluate(n_jobs=1)
    assert abandoned.wait(30)
