"""Makes a DVC project that runs the installed svrlab on the user's own data."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from svrlab.config.compose import compose
from svrlab.config.experiment import Experiment
from svrlab.config.library import SHIPPED, Library
from svrlab.config.overrides import Override, literal, parse
from svrlab.config.resolved import to_yaml
from svrlab.data.loading import load_dataset
from svrlab.errors import SvrlabError
from svrlab.stages.train import check_experiment

_COPIED = (
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
    ".dvc/config",
    ".dvc/.gitignore",
    "data/README.md",
)
_EXAMPLE = [
    Override("name", "example"),
    Override("data", {"generator": {"kind": "sine"}, "target": "y", "truth": "truth"}),
]
_EXAMPLE_NOTE = """\
# For your own table, replace the `data` section with:
#   data:
#     path: data/my-table.csv
#     target: price
"""


def init(folder: Path, arguments: Sequence[str], saved: Path | None) -> None:
    """Check the settings and the table first. A file that exists is never changed."""
    folder = folder.expanduser()
    if folder.is_file() or re.match(r"[\w.]+=", str(folder)):
        raise SvrlabError(
            f"Name the project's folder first, not '{folder}', "
            "as in `svrlab init study data.path=my.csv data.target=price`."
        )
    overrides = parse(arguments)
    has_data = saved or any(item.path[0] in ("data", "experiment") for item in overrides)
    library = Library(folder / "conf")
    experiment = compose(overrides if has_data else [*_EXAMPLE, *overrides], library, saved=saved)
    check_experiment(experiment)
    load_dataset(experiment.data)

    name = re.sub(r"[^\w-]+", "_", experiment.name).strip("_-") or "table"
    settings = _settings(experiment, folder, library)
    essential = {
        f"conf/experiment/{name}.yaml": "# @package _global_\n"
        + ("" if has_data else _EXAMPLE_NOTE)
        + to_yaml(literal(settings)),
        "params.yaml": _params(name),
        "dvc.yaml": _pipeline(),
    }
    if taken := [file for file in essential if (folder / file).exists()]:
        raise SvrlabError(
            f"{folder / taken[0]} exists, so nothing was written. Choose a new folder."
        )
    copied = {file: _shipped(file) for file in _COPIED}
    for file, text in (essential | copied).items():
        if (path := folder / file).exists():
            print(f"Kept your {path}. For what svrlab would put there, see {SHIPPED / file}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
    _start_git(folder)
    print(
        f"Made a project in {folder}. Its experiment is conf/experiment/{name}.yaml. Next:\n"
        f"  cd {shlex.quote(str(folder))}\n  dvc repro\n"
        '  git add -A && git commit -m "First results"  # for `dvc metrics diff`\n'
        "  mlflow ui  # then open the link that `dvc repro` printed"
    )


def _settings(experiment: Experiment, folder: Path, library: Library) -> dict[str, Any]:
    """What differs from the defaults, with paths as the project's stages will see them."""
    defaults = compose([Override("models", experiment.models)], library)
    unchanged = {name for name, spec in experiment.model.items() if spec == defaults.model[name]}
    settings = experiment.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={"name": True, "overridden": True, "out": True, "expect": True, "model": unchanged},
    )
    for key in {"path", "test_path"} & settings["data"].keys():
        path = Path(settings["data"][key]).expanduser().resolve()
        if path.is_relative_to(folder.resolve()):
            path = path.relative_to(folder.resolve())
        else:
            print(
                f"The project reads {path} where it is, and retrains when it changes. "
                "Clones get a copy through `dvc push` and `dvc pull`."
            )
        settings["data"][key] = path.as_posix()
    return {key: value for key, value in settings.items() if value != {}}


def _params(name: str) -> str:
    listing = yaml.safe_dump({"experiments": [name]}, allow_unicode=True).replace("\n-", "\n  -")
    return re.sub(r"experiments:\n(  - .*\n)+", lambda _: listing, _shipped("params.yaml"))


def _pipeline() -> str:
    """svrlab's own dvc.yaml, for a project that has no src/."""
    text = _shipped("dvc.yaml").replace("python src/stage.py", "svrlab stage")
    return re.sub(r" *- src/.*\n", "", text)


def _shipped(file: str) -> str:
    return (SHIPPED / file).read_text(encoding="utf-8")


def _start_git(folder: Path) -> None:
    if shutil.which("git") is None:
        print("DVC needs Git: install it, and run `git init` in the project.", file=sys.stderr)
    elif subprocess.run(["git", "rev-parse"], cwd=folder, capture_output=True).returncode:
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
