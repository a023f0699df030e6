import json
import subprocess
import sys

import pytest

from svrlab.evaluation.summary import Summary
from svrlab.reporting.metrics import flat_metrics, metrics_json, summary_json


def test_metrics_have_the_public_shape(full_results):
    metrics = json.loads(metrics_json(full_results.summary))
    assert metrics["best"] == "svr_rbf"
    winner = metrics["models"]["svr_rbf"]
    assert winner["params"] == {"C": 1, "gamma": 0.1, "epsilon": 0.2}
    assert winner["test"] == {"rmse": 0.2, "mae": 0.16, "r2": 0.92, "within_tolerance": 0.9}
    assert winner["n_support"] == 43
    assert "n_support" not in metrics["models"]["ols"]
    assert metrics["variants"]["picked"]["labels"] == ["selected on the test rows"]


def test_noise_in_the_last_digits_changes_no_byte(make_results):
    exact, noisy = (make_results(scale=scale).summary for scale in (1.0, 1.0 + 1e-14))
    assert exact != noisy
    assert metrics_json(exact) == metrics_json(noisy)
    assert summary_json(exact) == summary_json(noisy)


def test_json_is_strict_when_a_score_is_not_a_number(make_results):
    summary = make_results(scale=float("nan")).summary
    metrics = json.loads(metrics_json(summary), parse_constant=pytest.fail)
    assert metrics["models"]["ols"]["cv"]["rmse"] is None
    assert "cv_rmse" not in flat_metrics(summary.models["ols"])


@pytest.mark.parametrize("scale", [1.0, float("inf")])
def test_the_summary_can_be_read_back(make_results, scale):
    summary = make_results().summary.model_copy(update={"tolerance": scale})
    text = summary_json(summary)
    assert Summary.model_validate_json(text).tolerance == scale
    assert summary_json(Summary.model_validate_json(text)) == text


def test_flat_metrics_are_the_numbers_of_metrics_json(full_results):
    flat = flat_metrics(full_results.summary.models["svr_rbf"])
    assert (flat["cv_rmse"], flat["n_support"], flat["tube_half_width"]) == (0.2, 43, 0.15)
    assert all(isinstance(value, int | float) for value in flat.values())


def test_tracking_and_the_index_need_neither_matplotlib_nor_pandas():
    code = (
        "import sys; from svrlab.reporting import console, figure_files, index, metrics;"
        "print({'matplotlib', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
