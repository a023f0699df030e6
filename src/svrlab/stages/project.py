"""The files of a DVC project, relative to its root, as dvc.yaml names them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svrlab.config.resolved import read_yaml
from svrlab.errors import SvrlabError, suggest

PARAMS = Path("params.yaml")
REPORTS = Path("reports")
CONFIGS = Path("build/config")
CHECKSUMS = Path("build/checksums")


@dataclass(frozen=True)
class Params:
    experiments: list[str]
    seed: Any = None  # checked with each experiment
    overrides: tuple[str, ...] = ()


@dataclass(frozen=True)
class Files:
    """One experiment's files."""

    name: str

    @property
    def config(self) -> Path:
        return CONFIGS / f"{self.name}.yaml"

    @property
    def source(self) -> Path:
        """Where the data comes from: the part of the config that `fetch` depends on."""
        return CONFIGS / f"{self.name}.source.yaml"

    @property
    def operation(self) -> Path:
        """Threads, memory and the like. No stage depends on it, since no result does."""
        return CONFIGS / f"{self.name}.operation.yaml"

    @property
    def checksum(self) -> Path:
        return CHECKSUMS / f"{self.name}.txt"

    @property
    def fetched(self) -> Path:
        return Path("data/fetched", self.name)

    @property
    def fetched_from(self) -> Path:
        """`source`, as it was when the tables were fetched."""
        return self.fetched / "source.yaml"

    @property
    def run(self) -> Path:
        return REPORTS / self.name

    @property
    def summary(self) -> Path:
        """A copy, in one folder with all the others, for `report` to depend on."""
        return Path("build/summaries", f"{self.name}.json")

    @property
    def plot(self) -> Path:
        """A copy of tables/predicted.csv: DVC takes no output inside another."""
        return Path("build/plots", f"{self.name}.csv")


def read_params() -> Params:
    if not PARAMS.is_file():
        raise SvrlabError("There is no params.yaml here. `svrlab init FOLDER` makes a project.")
    tree = read_yaml(PARAMS)
    keys = Params.__annotations__
    for key in tree.keys() - keys:
        raise SvrlabError(
            f"params.yaml: unknown key '{key}'. {suggest(str(key), keys)} "
            f"Any other setting goes in `overrides`, as '{key}=...'."
        )
    names, overrides = tree.get("experiments"), tree.get("overrides") or []
    if (
        not _is_texts(names)
        or not names
        or not all(re.fullmatch(r"[\w-]+", name) for name in names)
    ):
        raise SvrlabError(
            "params.yaml: `experiments` must list files of conf/experiment/ by name, "
            "in letters, digits, _ and -."
        )
    if not _is_texts(overrides):
        raise SvrlabError(
            "params.yaml: `overrides` must be a list, such as ['validation.folds=3']."
        )
    return Params(names, tree.get("seed"), tuple(overrides))


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
