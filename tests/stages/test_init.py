import json
import sys
from pathlib import Path

import pytest

from svrlab.cli import execute
from svrlab.config.compose import compose
from svrlab.config.library import Library
from svrlab.config.overrides import parse

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _folder_with_a_table(tmp_path, monkeypatch, make_sales):
    monkeypatch.chdir(tmp_path)
    make_sales().rename(columns={"price": "${price} (€)"}).to_csv("my sales.csv", index=False)


SETTINGS = ["data.path=my sales.csv", "data.target=${price} (€)", "models=[ols]"]


def test_the_wheel_makes_a_project_that_retrains_when_the_table_changes(tmp_path, command):
    command(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    command(
        "pip", "install", "-q", "--no-index", "--no-deps", "--target", site, wheel, cwd=tmp_path
    )
    installed = {"PYTHONPATH": str(site)}
    show = "from svrlab.config.library import SHIPPED; print(SHIPPED)"
    assert command("python", "-c", show, cwd=tmp_path, env=installed).startswith(str(site))

    command("svrlab", "init", "project", *SETTINGS, cwd=tmp_path, env=installed)
    project = tmp_path / "project"
    command("dvc", "repro", cwd=project, env=installed)
    assert (project / "mlflow.db").exists()
    command("git", "add", "-A", cwd=project)
    command("git", "commit", "-qm", "Run", cwd=project)

    with Path("my sales.csv").open("a", encoding="utf-8") as table:
        table.write("50,2,Lynn,900\n")
    command("dvc", "repro", "evaluate@my_sales", cwd=project, env=installed)
    changed = json.loads(command("dvc", "metrics", "diff", "--json", cwd=project))
    assert changed[str(Path("reports/my_sales/metrics.json"))]["models.ols.cv.rmse"]["diff"] != 0


def test_where_a_table_outside_the_project_is_missing_its_fetched_copy_stands_in(
    monkeypatch, capsys
):
    table = Path("my sales.csv").resolve()
    assert execute(["init", "project", *SETTINGS]) == 0
    monkeypatch.chdir("project")
    stages = [["configure"], ["checksum"], ["fetch", "my_sales"]]
    assert [execute(["stage", *stage]) for stage in stages] == [0, 0, 0]
    contents, hashes = table.read_bytes(), Path("build/checksums/my_sales.txt").read_text()

    table.unlink()
    assert [execute(["stage", *stage]) for stage in stages] == [0, 0, 0]
    assert "uses the copy that was last fetched" in capsys.readouterr().err
    assert Path("data/fetched/my_sales/table.csv").read_bytes() == contents
    assert Path("build/checksums/my_sales.txt").read_text() == hashes

    experiment = Path("conf/experiment/my_sales.yaml")
    experiment.write_bytes(experiment.read_bytes().replace(b"sales.csv", b"other.csv"))
    assert [execute(["stage", *stage]) for stage in stages[:2]] == [0, 1]


def test_the_settings_are_kept_and_a_table_inside_the_project_gets_a_relative_path():
    settings = [*SETTINGS, "models=[svr_rbf,ols]", "model.svr_rbf.grid.C=[3]", "validation.folds=4"]
    assert execute(["init", ".", *settings]) == 0
    written = compose(parse(["experiment=my_sales"]), Library())
    assert written == compose(parse([*settings, "name=my_sales"]), Library())


def test_without_a_table_the_project_has_an_example(monkeypatch):
    assert execute(["init", "project"]) == 0
    monkeypatch.chdir("project")
    assert execute(["stage", "configure"]) == 0
    assert Path("build/config/example.yaml").exists()


def test_nothing_is_overwritten_and_a_mistake_writes_nothing(capsys):
    assert execute(["init", "project", *SETTINGS, "data.target=cost"]) == 1
    assert not Path("project").exists()

    Path(".gitignore").write_text("mine")
    assert execute(["init", ".", *SETTINGS]) == 0
    assert Path(".gitignore").read_text() == "mine"
    Path("params.yaml").write_text("mine")
    assert execute(["init", "."]) == 1
    assert "params.yaml exists" in capsys.readouterr().err
    assert Path("params.yaml").read_text() == "mine"
    assert not Path("conf/experiment/example.yaml").exists()
