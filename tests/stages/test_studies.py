"""The published studies, and the features that they are made of."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse, configure
from svrlab import SVR, SvrlabError
from svrlab.stages.evaluate import evaluate
from svrlab.stages.training_store import load_training, save_training


@cache
def study(name, *overrides):
    return analyse(None, f"experiment={name}", *overrides)


@pytest.mark.parametrize("name", ["salaries", "houses", "tips", "boston", "sine"])
def test_every_published_figure_is_reproduced(name):
    assert {pin.status for pin in study(name).summary.pins} == {"ok"}


def test_an_override_turns_pins_off_but_a_seed_leaves_a_recipes_own():
    assert {pin.status for pin in study("houses", "models=[ols]").summary.pins} == {"not checked"}
    assert study("houses", "seed=3").summary.pins == study("houses").summary.pins


def test_a_wrong_pin_is_a_miss_and_an_unknown_measure_is_refused():
    frame = pd.DataFrame({"x": np.arange(40.0), "y": np.sin(np.arange(40))})
    pins = analyse(frame, "models=[ols]", "expect.values.ols={n_terms:2,train.r2:0.9}").summary.pins
    assert [pin.status for pin in pins] == ["ok", "MISS"]
    with pytest.raises(SvrlabError, match="Did you mean 'n_terms'"):
        analyse(frame, "models=[ols]", "expect.values.ols={n_term:2}")


def test_the_polynomial_beats_svr_on_the_salaries_and_the_verdict_says_so():
    run = study("salaries")
    assert run.summary.best == "polynomial"
    assert "SVR" in run.summary.verdict.text
    assert "nested" in run.summary.verdict.basis
    assert [probe.out_of_range for probe in run["degree 4"].probes] == [False, True]


def test_the_support_vectors_alone_give_the_same_curve():
    run = study("salaries")
    model = run.training.fits["rbf base"].model
    X, y = model.transform(run.dataset.X), model.target_.transform(run.dataset.y)
    full = SVR(gamma=1, tol=1e-9).fit(X, y)
    alone = SVR(gamma=1, tol=1e-9).fit(X[full.support_], y[full.support_])
    grid = np.linspace(-2, 2, 50)[:, None]
    assert len(full.support_) == 5
    np.testing.assert_allclose(alone.predict(grid), full.predict(grid), atol=1e-7)


def test_the_row_table_places_each_house():
    rows = study("houses").results.rows["tutorial"]
    np.testing.assert_allclose(rows["residual"], [-1, -1, 4, -3, 1, 2, -3, 2, -3, 5], atol=2e-3)
    np.testing.assert_allclose(rows["slack_above"], [0, 0, 1, 0, 0, 0, 0, 0, 0, 2], atol=2e-3)
    assert rows.query("position == 'outside'")["row"].tolist() == [3, 10]
    assert rows.query("position == 'on'")["row"].tolist() == [4, 7, 9]


def test_nu_bounds_the_rows_outside_and_the_support_vectors():
    settings = [model for model in study("sine").summary.variants.values() if model.setting]
    assert len(settings) == 5
    for model in settings:
        assert model.tube.n_outside / 200 <= model.params["nu"] <= model.tube.support_share


def test_flattering_scores_are_labelled_and_never_win():
    assert study("salaries")["rbf base"].labels == ["in-sample"]
    boston = study("boston")
    assert boston["tutorial chosen C"].labels == ["selected on the test rows"]
    assert boston["tutorial chosen C"].intervals is None
    assert boston.summary.best in boston.summary.models


def test_failures_are_diagnosed():
    assert "target was left raw" in study("salaries").notices("raw target")
    assert "Nearly all rows" in study("tips").notices("tutorial default")
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4))).add_prefix("c")
    run = analyse(noise, "models=[svr_rbf,ols]", "model.svr_rbf.grid.epsilon=[9]")
    assert "no support vectors" in run.notices("svr_rbf")
    assert "no better than predicting the mean" in run.notices("ols")


def test_outliers_hurt_squared_loss_more_than_svr():
    run = study("robustness", "robustness={outlier_shares:[0,0.2],draws:1}")
    error = run.results.robustness.set_index(["outlier_share", "model"])["rmse"]
    assert error[0].max() < 0.05
    assert (
        2 * error[0.2][["svr_rbf", "huber"]].max()
        < error[0.2][["kernel_ridge", "polynomial"]].min()
    )


def test_a_stored_training_evaluates_like_a_fresh_one(tmp_path):
    run = study("houses")
    save_training(run.training, tmp_path)
    again = evaluate(
        configure("experiment=houses"), run.dataset, load_training(tmp_path, run.dataset)
    )
    assert again.summary == run.summary
    for name, cells in run.results.searches.items():
        pd.testing.assert_frame_equal(again.searches[name], cells)
