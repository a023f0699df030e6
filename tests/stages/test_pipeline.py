"""The repository's own dvc.yaml, run by the real DVC in a copy with two tiny experiments."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml

from svrlab import load_model
from svrlab.cli import execute

ROOT = Path(__file__).parents[2]
FILES = ("dvc.yaml", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", ".gitattributes")
CURVE = """\
# @package _global_
data: {path: data/sales.csv, target: price}
models: [svr_rbf, ols]
model: {svr_rbf: {grid: {C: [1, 10], gamma: [0.5], epsilon: [0.1]}}}
"""
LINE = "# @package _global_\ndata: {path: data/sales.csv, target: price}\nmodels: [ols]\n"
PARAMS = "experiments: [{}]\nseed: 0\noverrides: []\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory, command, make_sales):
    folder = tmp_path_factory.mktemp("pipeline") / "built"
    for name in ("src", "conf"):
        shutil.copytree(ROOT / name, folder / name)
    for name in (".dvc", "data"):
        (folder / name).mkdir()
    for name in FILES:
        shutil.copy(ROOT / name, folder / name)
    make_sales().to_csv(folder / "data/sales.csv", index=False)
    (folder / "conf/experiment/curve.yaml").write_text(CURVE)
    (folder / "conf/experiment/line.yaml").write_text(LINE)
    (folder / "params.yaml").write_text(PARAMS.format("curve, line"))
    command("git", "init", "-q", cwd=folder)
    command("dvc", "repro", cwd=folder)
    command("git", "add", "-A", cwd=folder)
    command("git", "commit", "-qm", "Run", cwd=folder)
    return folder


@pytest.fixture
def project(built, tmp_path):
    return shutil.copytree(built, tmp_path / "project")


@pytest.fixture
def repro(command, project):
    """Run `dvc repro`, and return the stages that ran."""

    def run(*arguments, **options):
        lines = command("dvc", "repro", *arguments, cwd=project, **options).splitlines()
        return {line.split("'")[1] for line in lines if line.startswith("Running stage")}

    return run


def tags(project, key):
    with closing(sqlite3.connect(project / "mlflow.db")) as database:
        rows = database.execute("SELECT value FROM tags WHERE key = ? ORDER BY value", [key])
        return [value for (value,) in rows]


def test_git_holds_the_lock_the_metrics_and_the_markdown_reports(built, command):
    assert command("git", "ls-files", "reports", "build", "data", "*.lock", cwd=built).split() == [
        "data/sales.csv",
        "dvc.lock",
        "reports/README.md",
        "reports/curve/metrics.json",
        "reports/curve/report.md",
        "reports/line/metrics.json",
        "reports/line/report.md",
        "reports/reproduction.md",
    ]


def test_metrics_and_plots_show(project, command):
    assert "models.svr_rbf.n_support" in command("dvc", "metrics", "show", "--md", cwd=project)
    command("dvc", "plots", "show", cwd=project)
    page = (project / "dvc_plots/index.html").read_text()
    assert "svr_rbf-search.png" in page
    assert '"field": "prediction"' in page


def test_a_second_repro_retrains_nothing_and_a_deleted_database_is_restored(project, repro):
    logged = tags(project, "svrlab.key")
    assert len(logged) == 3
    assert repro() == {"checksum", "track"}
    assert tags(project, "svrlab.key") == logged
    (project / "mlflow.db").unlink()
    assert repro() == {"checksum", "track"}
    assert tags(project, "svrlab.key") == logged


def test_editing_one_experiment_reruns_it_alone_and_a_missed_pin_fails_the_report(project, repro):
    pinned = LINE + "expect: {values: {ols: {train.r2: '0.01'}}}\n"
    (project / "conf/experiment/line.yaml").write_text(pinned)
    # Neither an unused model nor the number of threads bears on any result.
    (project / "conf/model/lasso.yaml").write_text("estimator: Lasso\n")
    (project / "conf/experiment/curve.yaml").write_text(CURVE + "n_jobs: 1\n")
    assert repro(status=255) == {"configure", "checksum", "train@line", "evaluate@line", "report"}
    assert "MISS" in (project / "reports/reproduction.md").read_text(encoding="utf-8")


def test_a_queued_experiment_uses_its_own_settings_and_code_and_the_projects_mlflow(
    project, command
):
    (project / "params.yaml").write_text(PARAMS.format("line"))
    stage = project / "src/svrlab/stages/report.py"
    original = stage.read_text(encoding="utf-8")
    stage.write_text(
        original.replace("write_text(text,", "write_text('# copy\\n' + text,"), "utf-8"
    )
    changes = ["-S", "seed=3", "-S", 'overrides=["validation.folds=3"]']
    command("dvc", "exp", "run", "--queue", "-n", "three", *changes, cwd=project)
    stage.write_text(original, "utf-8")
    command("dvc", "exp", "run", "--run-all", cwd=project)

    changed = json.loads(command("dvc", "metrics", "diff", "--json", "HEAD", "three", cwd=project))
    assert changed[str(Path("reports/line/metrics.json"))]["models.ols.cv.rmse"]["diff"] != 0
    assert tags(project, "dvc.experiment") == ["three"]
    command("dvc", "exp", "apply", "three", cwd=project)
    config = (project / "reports/line/config.yaml").read_text()
    assert config.startswith("# copy")
    assert yaml.safe_load(config)["overridden"] == ["seed", "validation.folds"]


def test_a_clone_pulls_the_results_from_a_folder_remote(project, command, tmp_path):
    command("dvc", "remote", "add", "-d", "shared", tmp_path / "remote", cwd=project)
    command("git", "commit", "-qam", "Add a remote", cwd=project)
    command("dvc", "push", cwd=project)
    command("git", "clone", "-q", project, "clone", cwd=tmp_path)
    command("dvc", "pull", cwd=tmp_path / "clone")
    status = json.loads(command("dvc", "status", "--json", cwd=tmp_path / "clone"))
    assert status == {"checksum": ["always changed"], "track": ["always changed"]}
    model = "reports/curve/model.skops"
    assert (tmp_path / "clone" / model).read_bytes() == (project / model).read_bytes()


def test_a_rerun_from_nothing_gives_the_same_bytes(built, project, repro, make_sales):
    for name in (".dvc/cache", ".svrlab", "build", "reports", "data/fetched"):
        (project / name).rename(project.parent / Path(name).name)
    (project / "dvc.lock").unlink()
    assert "train@curve" in repro("evaluate@curve")
    before, after = built / "reports/curve", project / "reports/curve"
    files = [path.relative_to(before) for path in before.rglob("*.*") if path.suffix != ".skops"]
    assert {".json", ".csv", ".png", ".html"} <= {file.suffix for file in files}
    assert [
        file for file in files if (before / file).read_bytes() != (after / file).read_bytes()
    ] == []
    rows = make_sales(seed=1)
    assert np.array_equal(load_model(before).predict(rows), load_model(after).predict(rows))


@pytest.mark.skipif(os.name == "nt", reason="links the environment")
def test_stages_find_the_projects_environment_when_it_is_not_activated(project, command):
    (project / ".venv").symlink_to(sys.prefix)
    shutil.rmtree(project / "build/checksums")
    command(sys._base_executable, "-S", "src/stage.py", "checksum", cwd=project)
    assert (project / "build/checksums/line.txt").exists()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (PARAMS.format("line") + "sead: 1\n", "unknown key 'sead'. Did you mean 'seed'?"),
        ("experiments: [line]\noverrides: [validation.fold=3]\n", "experiment line: Unknown key"),
        ("experiments: [line]\noverrides: seed=1\n", "must be a list"),
        ("experiments: [line]\noverrides: [out=x]\n", "cannot set 'out'"),
        ("experiments: [lien]\n", "Did you mean 'line'?"),
        ("experiments: [a b]\n", "must list files"),
    ],
)
def test_configure_refuses_mistakes_in_params(
    built, tmp_path, monkeypatch, capsys, params, message
):
    shutil.copytree(built / "conf", tmp_path / "conf")
    (tmp_path / "params.yaml").write_text(params)
    monkeypatch.chdir(tmp_path)
    assert execute(["stage", "configure"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("stage", "modules"),
    [
        ("train", ["stages.train", "stages.training_store", "data.loading"]),
        ("evaluate", ["stages.evaluate", "stages.report", "reporting.run_folder", "data.loading"]),
    ],
)
def test_a_stage_depends_on_all_the_modelling_code_that_it_imports(stage, modules):
    import grimp

    graph = grimp.build_graph("svrlab", cache_dir=None, exclude_type_checking_imports=True)
    names = {f"svrlab.{module}" for module in modules}
    used = names.union(*map(graph.find_upstream_modules, names)) - {"svrlab"}
    deps = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"][stage]["do"]["deps"]
    declared = [dep.removeprefix("src/").removesuffix(".py").replace("/", ".") for dep in deps]
    # What the config's code decides reaches a stage through its resolved file.
    declared += ["svrlab.config", "svrlab.errors"]
    assert {
        name for name in used if not f"{name}.".startswith(tuple(f"{d}." for d in declared))
    } == set()
