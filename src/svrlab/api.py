"""The whole job on a DataFrame, for notebooks and scripts."""

import json
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from svrlab.config.compose import compose
from svrlab.config.data import DataConfig
from svrlab.config.library import Library
from svrlab.config.overrides import Override, literal
from svrlab.errors import SvrlabError
from svrlab.evaluation.summary import Summary
from svrlab.reporting import figure_files
from svrlab.reporting.leaderboard import leaderboard
from svrlab.stages import run as stage
from svrlab.stages import workspace
from svrlab.stages.report import check_pins
from svrlab.tracking.tracker import Tracker

if TYPE_CHECKING:
    from svrlab.prediction.predictor import Predictor


@dataclass(frozen=True)
class Figure:
    """A PNG file that a notebook displays."""

    path: Path

    def _repr_png_(self) -> bytes:
        return self.path.read_bytes()


@dataclass(frozen=True)
class Run:
    folder: Path
    leaderboard: pd.DataFrame = field(repr=False)  # indexed by model, the winner first
    figures: dict[str, Figure] = field(repr=False)
    model: "Predictor" = field(repr=False)  # the winner, refitted on all rows
    summary: Summary = field(repr=False)


def run(
    frame: pd.DataFrame,
    target: str | None = None,
    *,
    config: str | PathLike[str] | None = None,
    **settings: Any,
) -> Run:
    """Tune and compare models on a table, write the run's folder and log it to MLflow.

    `settings` are the configuration's keys: `models=["svr_rbf", "ols"]`, `seed=1`, `out="run"`,
    `validation={"folds": 10}` or `**{"model.svr_rbf.grid.C": [1, 10]}`. The keys of `data` need
    no prefix: `drop=["id"]`, `group="patient"`. `config` is an earlier run's config.yaml.
    """
    if not isinstance(frame, pd.DataFrame):
        raise SvrlabError(f"svrlab.run takes a pandas DataFrame, not a {type(frame).__name__}.")
    if target is not None:
        settings["target"] = target
    overrides = [
        Override(f"data.{key}" if key in DataConfig.model_fields else key, literal(value))
        for key, value in json.loads(json.dumps(settings, default=_plain)).items()
    ]
    experiment = compose(
        [Override("data.path", None), *overrides], Library(), saved=Path(config) if config else None
    )
    with Tracker(workspace.root()) as tracker:
        finished = stage.run(experiment, tracker, frame)
    check_pins([finished.summary])
    folder = finished.folder.resolve()
    figures = sorted((folder / figure_files.FOLDER).glob("*.png"))
    return Run(
        folder=folder,
        leaderboard=leaderboard(finished.summary),
        figures={path.stem: Figure(path) for path in figures},
        model=finished.model,
        summary=finished.summary,
    )


def _plain(value: Any) -> Any:
    """Paths, ranges and NumPy's and pandas' values as the configuration holds them."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise SvrlabError(f"Settings are numbers, text, lists and dictionaries, not {value!r}.")
