import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from filelock import Timeout

from svrlab import load_model
from svrlab.cli import execute
from svrlab.stages import output

QUICK = ("data.path=sales.csv", "data.target=price", "models=[ols,mean]", "tracking.enabled=false")


@pytest.fixture(autouse=True)
def _folder_with_a_table(tmp_path, monkeypatch, make_sales):
    monkeypatch.chdir(tmp_path)
    make_sales().to_csv("sales.csv", index=False)


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def test_help_lists_what_there_is_and_loads_no_heavy_library(command, tmp_path):
    printed = command(sys.executable, "-X", "importtime", "-m", "svrlab", "--help", cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in printed.splitlines() if "|" in line}
    assert "svrlab.cli" in imported
    assert not imported & {"numpy", "pydantic", "hydra", "mlflow", "rich", "yaml"}
    assert all(word in printed for word in ("salaries", "svr_sigmoid", "data.group"))
    assert command("svrlab", "--version", cwd=tmp_path).startswith("svrlab 0.")


def test_a_run_can_be_applied_repeated_and_made_a_project(capsys, make_sales):
    assert execute(["run", *QUICK, "out=first", "seed=3", "model.lasso.grid.alpha=[1]"]) == 0
    printed = capsys.readouterr()
    assert "Verdict" in printed.out
    assert "model.lasso has no effect" in printed.err
    assert not Path("mlflow.db").exists()

    new = make_sales(20, seed=1).drop(columns="price")
    new.to_csv("new.csv", index=False)
    assert execute(["predict", "first", "new.csv", "-o", "priced.csv"]) == 0
    predicted = pd.read_csv("priced.csv")["prediction"]
    assert list(predicted) == pytest.approx(list(load_model("first").predict(new)))

    assert execute(["run", "first/config.yaml", "out=again", "tracking.enabled=false"]) == 0
    assert metrics("again") == metrics("first")

    assert execute(["init", "project", "first"]) == 0
    assert "seed: 3" in Path("project/conf/experiment/sales.yaml").read_text()


def test_an_error_from_predict_comes_with_its_caveat(capsys, make_sales):
    assert execute(["run", *QUICK, "out=run"]) == 0
    make_sales(20, seed=1).drop(columns="price").to_csv("new.csv", index=False)
    for table, has_target in (("sales.csv", True), ("new.csv", False)):
        capsys.readouterr()
        assert execute(["predict", "run", table, "-o", "priced.csv"]) == 0
        printed = capsys.readouterr().out
        assert ("RMSE" in printed) == ("flatters" in printed) == has_target


def test_a_sweep_gives_each_job_a_folder_and_outlives_a_failed_job(capsys):
    arguments = ["run", *QUICK, "-m", "data.target=choice(price,cost)", "seed=1,2", "out=sweep"]
    assert execute(arguments) == 1
    assert "2 of 4 jobs failed" in capsys.readouterr().err
    first, second = sorted(Path("sweep").iterdir())
    assert first.name == "0-data.target=price_seed=1"
    assert metrics(first) != metrics(second)
    assert execute(["predict", "sweep", "sales.csv"]) == 1
    assert f"such as {first}." in capsys.readouterr().err


def test_no_other_run_can_replace_a_folder_before_it_is_logged(monkeypatch):
    def track(folders, _):
        with pytest.raises(Timeout):
            output.lock(Path("run").resolve()).acquire(blocking=False)
        logged.extend(folders)

    logged = []
    monkeypatch.setattr("svrlab.stages.run.track", track)
    assert execute(["run", *QUICK, "models=[mean]", "out=run"]) == 0
    assert logged == [Path("run")]


def test_a_missed_pin_fails_the_run_but_keeps_its_folder(capsys):
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/pinned.yaml").write_text(
        "# @package _global_\ndata: {path: sales.csv, target: price}\nmodels: [mean]\n"
        "expect: {values: {mean: {train.r2: '0.50'}}}\n"
    )
    assert execute(["run", "experiment=pinned", "out=run", "tracking.enabled=false"]) == 1
    assert "train.r2 of mean" in capsys.readouterr().err
    assert metrics("run")["best"] == "mean"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "data.path=my.csv"),
        (["run", *QUICK, "data.path=sale.csv"], "Did you mean 'sales.csv'?"),
        (["run", *QUICK, "data.target=prize"], "Did you mean 'price'?"),
        (["run", *QUICK, "models=[svr_rbf]", "model.svr_rbf.grid.gama=[1]"], "'gamma'"),
        (["run", *QUICK, "out=sales.csv"], "cannot write into"),
        (["run", "nowhere/config.yaml"], "nowhere"),
        (["predict", "nowhere", "sales.csv", "-o", "out.csv"], "nowhere"),
        (["predict", "models:/name/1", "sales.csv", "-o", "out.csv"], "no mlflow.db here"),
        (["run", "tips"], "write experiment=tips"),
        (["run", "data.path", "=", "sales.csv"], "without spaces"),
        (["run", *QUICK, "data.drop=area,town"], "data.drop=[area,town]"),
        (["run", *QUICK, "seed=1,2"], "Give one, or sweep"),
        (["run", *QUICK, "models=[]"], "models is empty."),
        (["predict", "run", "sales.csv", "out=priced.csv"], "use -o priced.csv"),
        (["init", "data.path=sales.csv", "data.target=price"], "folder first"),
        (["stage", "configure"], "no params.yaml"),
    ],
)
def test_bad_input_is_one_message_and_leaves_nothing(capsys, arguments, message):
    assert execute(arguments) == 1
    assert message in capsys.readouterr().err
    assert os.listdir() == ["sales.csv"]  # noqa: PTH208


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_run_and_its_mlflow_process_without_a_traceback():
    endless = ["data.generator={kind:friedman,rows:20000}", "data.target=y", "data.truth=truth"]
    process = psutil.Popen(
        ["svrlab", "run", *endless, "models=[svr_rbf]", "narrow=false", "out=run"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job, as a test run may be, inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not Path(".svrlab").exists():
            assert process.poll() is None
            time.sleep(0.1)
        children = process.children()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    finally:
        if process.poll() is None:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert children
    assert not any(child.is_running() for child in children)
    assert not Path("run").exists()
