"""Ordinary tables and settings that meet in awkward ways."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

from benchmarks.analysis import analyse, configure
from svrlab.config.resolved import config_yaml
from svrlab.evaluation.summary import Summary
from svrlab.reporting.metrics import summary_json
from svrlab.stages.evaluate import evaluate
from svrlab.stages.training_store import load_training, save_training


def line(n=60, **columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x, **columns, "y": 5 + x + rng.normal(0, 0.3, n)})


def test_equal_answers_to_a_survey_are_not_copies():
    rng = np.random.default_rng(0)
    answers = rng.integers(0, 4, (2000, 3))
    frame = pd.DataFrame(answers).add_prefix("q")
    frame["y"] = (rng.random(2000) < 0.2 + answers[:, 0] / 5).astype(int)
    run = analyse(frame, "models=[ols,mean]")
    assert run["ols"].cv.r2 == pytest.approx(0.2, abs=0.04)
    assert run.summary.n_test == 400
    assert "copies" not in run.notices()


def test_a_pasted_table_of_ratings_still_has_copies():
    frame = line().round({"y": 0})
    run = analyse(pd.concat([frame] * 2, ignore_index=True), "models=[ols]")
    assert "60 rows are copies" in run.notices()


@pytest.mark.parametrize(
    ("overrides", "notice"),
    [([], "5 of 10 rows repeat a training row"), (["data.group=g"], "10 of 10 rows are of a")],
)
def test_a_test_file_that_overlaps_the_training_rows_is_reported(tmp_path, overrides, notice):
    frame = line(g=np.arange(60) % 6)
    frame[:55].to_csv(tmp_path / "train.csv", index=False)
    frame[50:].to_csv(tmp_path / "test.csv", index=False)
    files = [f"data.path={tmp_path / 'train.csv'}", f"data.test_path={tmp_path / 'test.csv'}"]
    notices = analyse(None, *files, "data.target=y", "models=[ols]", *overrides).notices()
    assert notice in notices
    assert "stay on one side" not in notices


def test_the_shipped_model_learns_from_the_rows_of_the_gap_too():
    frame = line(t=np.arange(60))
    run = analyse(frame, "models=[mean]", "data.time=t", "validation.gap=8")
    assert run.summary.n_train + run.summary.n_test == 52
    assert run.training.shipped.model.predict(run.dataset.X) == pytest.approx(frame["y"].mean())


def test_a_learning_curve_starts_where_the_model_can_predict():
    knn = "model.knn={estimator:KNeighborsRegressor}"
    curve = analyse(line(), "models=[knn]", knn, "learning_curve=true").results.learning_curve
    assert curve["n_rows"].min() >= 5


@pytest.mark.parametrize(
    ("nested", "sentence"),
    [
        (["ols", "mean"], "It was not compared with ridge"),
        (["ols"], "there are no test rows and no nested folds"),
    ],
)
def test_the_verdict_says_which_models_it_could_not_compare(nested, sentence):
    overrides = ["models=[ols,ridge,mean]", "model.ridge.grid.alpha=[100]", "validation=nested"]
    run = analyse(line(), *overrides)
    cut_short = replace(run.training, nested={name: run.training.nested[name] for name in nested})
    experiment = configure("data.target=y", *overrides)
    text = evaluate(experiment, run.dataset, cut_short).summary.verdict.text
    assert sentence in text
    assert not text.startswith("Use")


def test_models_that_overflow_can_be_compared_and_reported():
    frame = line(t=np.arange(60))
    frame.loc[59, "x"] = 1e5
    models = "models=[ols,ridge,mean]"
    run = analyse(frame, models, "data.time=t", "preprocess.target_transform=log")
    assert run["ols"].test.rmse == run["ridge"].test.rmse == np.inf
    assert not run.summary.verdict.comparisons[0].different
    stored = Summary.model_validate_json(summary_json(run.summary))
    assert [c.difference for c in stored.verdict.comparisons] == [0, -np.inf]


def test_a_winner_that_cannot_take_the_test_rows_is_shipped_as_it_was_tuned(tmp_path):
    frame = line(t=np.arange(60))
    frame["y"] = np.exp(frame["x"])
    frame.loc[59, "y"] = -1
    overrides = ["models=[ols]", "data.time=t", "model.ols.grid.target_transform=[none,log]"]
    run, experiment = analyse(frame, *overrides), configure("data.target=y", *overrides)
    assert run.training.shipped.model is run.training.fits["ols"].model
    assert "shipped as fitted on the training rows" in run.notices("ols")
    save_training(run.training, tmp_path)
    stored = load_training(tmp_path, run.dataset)
    assert evaluate(experiment, run.dataset, stored).summary.notices == run.summary.notices


def test_an_infinite_parameter_survives_storage(tmp_path):
    overrides = ["models=[gaussian_process]", "model.gaussian_process.params.nu=inf"]
    run, experiment = analyse(line(30), *overrides), configure("data.target=y", *overrides)
    save_training(run.training, tmp_path)
    assert evaluate(experiment, run.dataset, load_training(tmp_path, run.dataset)).summary == (
        run.summary
    )
    saved = yaml.safe_load(config_yaml(experiment))
    assert saved["model"]["gaussian_process"]["params"] == {"nu": np.inf}
