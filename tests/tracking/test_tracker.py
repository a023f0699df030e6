"""Against the real store, server, model server and UI."""

import json
import os
import re
import shutil
import socket
import sqlite3
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from mlflow import MlflowClient
from playwright.sync_api import expect

from svrlab import load_model
from svrlab.cli import execute
from svrlab.config.experiment import Tracking
from svrlab.stages.track import track
from svrlab.tracking.records import Request
from svrlab.tracking.runs import log_folder
from svrlab.tracking.store import Store
from svrlab.tracking.tracker import Tracker

pytestmark = pytest.mark.filterwarnings("ignore:.*Atlantis")

EXPERIMENT = """\
# @package _global_
data: {path: sales.csv, target: price}
models: [svr_rbf, nu_svr, ols]
model:
  svr_rbf: {grid: {C: [1, 10], gamma: [0.1, 0.5], epsilon: [0.1]}}
  nu_svr: {grid: {C: [1], gamma: [0.1], nu: [0.2]}}
probes: [{area: 50, rooms: 2, town: Lynn}]
variants:
  naive: {estimator: SVR, params: {epsilon: 0.9}, validation: {scheme: in_sample}}
studies:
  penalty: {estimator: SVR, params: {C: 1, epsilon: 0.01}, vary: {C: [1, 5]}}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, command, make_sales):
    """A new folder with an awkward name, in which two runs began at once."""
    folder = tmp_path_factory.mktemp("tracking") / "étude #1 %20"
    (folder / "conf/experiment").mkdir(parents=True)
    (folder / "conf/experiment/sales.yaml").write_text(EXPERIMENT)
    make_sales().to_csv(folder / "sales.csv", index=False)
    runs = [
        ["experiment=sales", "out=run", "tracking.register_as=prices"],
        ["data.path=sales.csv", "data.target=price", "models=[mean]", "name=other", "out=other"],
    ]
    with ThreadPoolExecutor() as pool:
        printed = list(pool.map(lambda run: command("svrlab", "run", *run, cwd=folder), runs))
    assert not any("Warning" in text for text in printed), printed
    (folder / "printed.txt").write_text("".join(printed), encoding="utf-8")
    return folder


@pytest.fixture
def moved(project, tmp_path, monkeypatch):
    """A copy of the project in another place, as the working folder."""
    folder = shutil.copytree(project, tmp_path / "moved é")
    monkeypatch.chdir(folder)
    yield folder
    mlflow.set_tracking_uri(None)


@pytest.fixture(scope="module")
def server(project, serve):
    with serve("mlflow", "ui", "--workers", "1", cwd=project) as address:
        yield address


@pytest.fixture
def new_rows(make_sales):
    rows = make_sales(20, seed=1).drop(columns="price")
    rows.loc[[0, 1], "town"] = ["Atlantis", None]
    return rows


def runs_of(client, name="sales"):
    experiment = client.get_experiment_by_name(name)
    return {run.info.run_name: run for run in client.search_runs([experiment.experiment_id])}


def test_each_model_variant_and_setting_has_a_run_that_matches_the_folder(project):
    client = MlflowClient(Store(project).uri)
    runs = runs_of(client)
    metrics = json.loads((project / "run/metrics.json").read_text())
    expected = metrics["models"] | metrics["variants"]
    assert sorted(run.data.tags["svrlab.model"] for run in runs.values()) == sorted(expected)
    assert list(runs_of(client, "other")) == ["mean"]
    assert runs["naive (in-sample)"].data.tags["svrlab.labels"] == "in-sample"

    best = runs[metrics["best"]]
    assert best.data.tags["svrlab.winner"] == "true"
    assert all(
        len(best.data.tags[f"svrlab.{part}_hash"]) == 64 for part in ("data", "config", "code")
    )
    assert best.data.params["table"].startswith("60 rows, ")
    assert best.data.params["C"] == str(expected["svr_rbf"]["params"]["C"])
    assert best.data.metrics["test_rmse"] == expected["svr_rbf"]["test"]["rmse"]
    assert best.data.metrics["n_support"] == expected["svr_rbf"]["n_support"]
    assert any(key.startswith("probes_area_50") for key in best.data.metrics)
    assert len(pd.read_csv(client.download_artifacts(best.info.run_id, "svr_rbf-search.csv"))) == 4
    assert runs["ols"].outputs.model_outputs


def test_runs_that_are_logged_already_still_get_their_link(moved, capsys):
    with Tracker(moved) as tracker:
        track({Path("run"): Tracking()}, tracker)
    printed = capsys.readouterr().out
    assert "up to date" in printed
    experiment = MlflowClient(Store(moved).uri).get_experiment_by_name("sales")
    assert f"#/experiments/{experiment.experiment_id}/runs?" in printed


def test_logging_again_adds_only_what_was_cut_short(moved):
    store = Store(moved)
    client = store.connect()
    request = Request(folder="run", register_as="prices")
    before = runs_of(client)
    client.delete_experiment(before["ols"].info.experiment_id)
    assert log_folder(client, store, request).added == 0

    client.update_run(before["ols"].info.run_id, status="RUNNING")
    client.delete_run(before["nu_svr"].info.run_id)
    assert log_folder(client, store, request).added == 1
    assert runs_of(client).keys() == before.keys() - {"nu_svr"}
    assert len(client.search_model_versions("name = 'prices'")) == 1


def test_a_moved_project_keeps_its_artifacts_and_predicts_from_uris(project, moved, new_rows):
    new_rows.to_csv("new.csv", index=False)
    run_id = runs_of(MlflowClient(Store(moved).uri))["svr_rbf"].info.run_id
    for model in ("run", "models:/prices/1", f"runs:/{run_id}/model"):
        assert execute(["predict", model, "new.csv", "-o", "out.csv"]) == 0
        predicted = pd.read_csv("out.csv")["prediction"]
        assert list(predicted) == pytest.approx(list(load_model("run").predict(new_rows)))
    assert execute(["predict", "models:/nothing/1", "new.csv", "-o", "out.csv"]) == 1
    with closing(sqlite3.connect("mlflow.db")) as database:
        dump = "\n".join(line for line in database.iterdump() if "'Default'" not in line)
    assert moved.as_uri() in dump
    assert project.as_uri() not in dump


def test_mlflow_serves_what_svrlab_predicts(project, moved, new_rows, serve, command):
    expected = load_model(project / "run").predict_table(new_rows)
    Store(moved).follow_move()
    model = ["-m", "models:/prices/1", "--env-manager", "local"]
    with serve("mlflow", "models", "serve", *model, cwd=moved) as address:
        body = {"dataframe_records": json.loads(new_rows.to_json(orient="records"))}
        served = requests.post(f"{address}/invocations", json=body, timeout=300)
    assert served.ok, served.text
    pd.testing.assert_frame_equal(pd.DataFrame(served.json()["predictions"]), expected)

    new_rows.to_csv("new.csv", index=False)
    command(
        "mlflow",
        "models",
        "predict",
        *model,
        "-i",
        "new.csv",
        "-t",
        "csv",
        "-o",
        "out.json",
        cwd=moved,
    )
    batch = json.loads(Path("out.json").read_text())["predictions"]
    pd.testing.assert_frame_equal(pd.DataFrame(batch), expected)


def test_a_logged_model_takes_whole_numbers_and_loads_where_svrlab_is_not_installed(
    moved, new_rows, command
):
    mlflow.set_tracking_uri(Store(moved).connect().tracking_uri)
    folder = Path(mlflow.artifacts.download_artifacts("models:/prices/1"))
    required = (folder / "requirements.txt").read_text()
    assert "scikit-learn==" in required
    assert "svrlab" not in required
    model = mlflow.pyfunc.load_model(str(folder))
    assert model.metadata.get_input_schema().input_names() == ["area", "rooms", "town"]
    assert np.array_equal(
        model.predict(new_rows)["prediction"], load_model("run").predict(new_rows)
    )

    # Without `site`, the libraries are there but the link to this checkout is not.
    elsewhere = {
        "PYTHONPATH": os.pathsep.join([sysconfig.get_path("purelib"), str(folder / "code")])
    }
    script = (
        "import sys, svrlab_serving as s; s._load_pyfunc(sys.argv[1]); print(sys.modules['svrlab'])"
    )
    printed = command(
        sys.executable, "-S", "-c", script, folder / "data/bundle", cwd=moved, env=elsewhere
    )
    assert "bundle" in printed


def test_the_next_run_catches_up_with_a_server_that_was_away(moved, server, monkeypatch, capsys):
    arguments = ["run", "data.path=sales.csv", "data.target=price", "models=[ols]", "name=remote"]
    with socket.socket() as closed:  # bound, so that nothing else takes the port, but not listening
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        assert execute([*arguments, "out=first"]) == 0
    assert "first is not in MLflow yet" in capsys.readouterr().err

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    assert execute([*arguments, "out=second"]) == 0
    client = MlflowClient(server)
    logged = client.search_runs([client.get_experiment_by_name("remote").experiment_id])
    assert sorted(run.data.tags["svrlab.folder"] for run in logged) == ["first", "second"]
    assert (
        execute(["predict", f"runs:/{logged[0].info.run_id}/model", "sales.csv", "-o", "out.csv"])
        == 0
    )
    assert Tracker(moved).flush() == {}


def test_the_ui_opens_on_the_runs_sorts_compares_and_shows_figures(project, server, browser_page):
    page = browser_page
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    runs = runs_of(MlflowClient(server))
    counts = {name: run.data.metrics.get("n_support", -1) for name, run in runs.items()}
    printed = (project / "printed.txt").read_text(encoding="utf-8")
    sales = MlflowClient(server).get_experiment_by_name("sales").experiment_id
    link = server + re.search(rf"http://127.0.0.1:5000(/#/experiments/{sales}/\S+)", printed)[1]

    page.goto(link)
    page.get_by_role("button", name="Close", exact=True).last.click()  # MLflow's assistant
    page.get_by_role("columnheader", name="n_support").last.click()
    column = page.locator('[role=gridcell][col-id*="n_support"]')
    for index, count in enumerate(sorted(counts.values(), reverse=True)[:-1]):
        expect(page.locator(f'[row-index="{index}"]').locator(column)).to_have_text(f"{count:g}")

    for name in ("svr_rbf", "nu_svr"):
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))
        row.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("link", name="n_support", exact=True)).to_be_attached()
    for name in ("svr_rbf", "nu_svr"):
        expect(page.get_by_text(f"{counts[name]:g}", exact=True).first).to_be_attached()

    page.goto(link)
    page.get_by_role("link", name="svr_rbf", exact=True).click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("figures", exact=True).click()
    page.get_by_text("svr_rbf-search.png").click()
    page.wait_for_function("[...document.images].some(image => image.naturalWidth > 500)")
