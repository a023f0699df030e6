"""What MLflow is told about a run's folder, read from that folder alone."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from svrlab.config.resolved import read_yaml
from svrlab.evaluation.summary import ModelSummary, Summary
from svrlab.reporting.figure_files import model_figures, run_figures
from svrlab.reporting.metrics import flat_metrics, rounded

KEY_TAG = "svrlab.key"
_LONGEST_KEY = 250
_LONGEST_VALUE = 6000
_RUN_FILES = ("config.yaml", "metrics.json", "report.html", "tables/leaderboard.csv")


class Request(BaseModel, frozen=True):
    """A folder to log, with what is known only at the time of the run."""

    folder: str  # relative to the working folder where it can be, so that a project may move
    register_as: str | None = None
    tags: dict[str, str] = {}


class Reply(BaseModel, frozen=True):
    added: int = 0  # MLflow runs
    page: str = ""  # of the UI, after its address
    error: str | None = None


@dataclass(frozen=True)
class Record:
    """One MLflow run."""

    key: str  # the same for the same results in the same folder
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    files: list[Path]
    figures: list[Path]
    model_file: Path | None  # to be logged as a model that MLflow can serve
    is_winner: bool


def read_summary(folder: Path) -> Summary:
    return Summary.model_validate_json((folder / "summary.json").read_bytes())


def read_records(request: Request, summary: Summary) -> list[Record]:
    """One record for each model, variant and study setting. The winner's is last: on top."""
    folder = Path(request.folder)
    config = read_yaml(folder / "config.yaml")
    config_hash = _digest((folder / "config.yaml").read_bytes())
    # The report holds the figures, and the summary holds the data's hash.
    results = [(folder / name).read_bytes() for name in ("summary.json", "report.html")]
    identity = _digest(request.folder.encode(), config_hash.encode(), *results)
    shared = request.tags | {
        "svrlab.folder": request.folder,
        "svrlab.results": identity,
        "svrlab.data_hash": summary.data_hash,
        "svrlab.config_hash": config_hash,
    }
    records = []
    for model in reversed([*summary.models.values(), *summary.variants.values()]):
        key = _digest(identity.encode(), model.name.encode())
        is_winner = model.name == summary.best
        files = [folder / "tables" / f"{model.slug}-search.csv"]
        figures = model_figures(folder, summary, model.name)
        model_file = folder / "models" / f"{model.slug}.skops"
        if is_winner:
            files += [folder / name for name in _RUN_FILES]
            figures += run_figures(folder)
            model_file = folder / "model.skops"
        elif model.name in summary.variants:
            files.append(model_file)
        records.append(
            Record(
                key=key,
                name=f"{model.name} ({', '.join(model.labels)})" if model.labels else model.name,
                params={
                    _safe_key(name): str(value)[:_LONGEST_VALUE]
                    for name, value in _params(model, config, summary).items()
                },
                metrics={_safe_key(name): value for name, value in flat_metrics(model).items()},
                tags=shared | _tags(model, summary) | {KEY_TAG: key},
                files=[path for path in files if path.is_file()],
                figures=list(dict.fromkeys(figures)),
                model_file=model_file if model.name in summary.models else None,
                is_winner=is_winner,
            )
        )
    return records


def _params(model: ModelSummary, config: dict[str, Any], summary: Summary) -> dict[str, Any]:
    rules = config
    if model.setting:
        rules = config["studies"][model.setting.study]
    elif model.name in config["variants"]:
        rules = config["variants"][model.name]
    settings = {
        # An address may hold a password, and the others are too long to compare.
        "data": config["data"] | dict.fromkeys(["url", "values", "credit", "corrections"]),
        "preprocess": rules["preprocess"],
        "validation": rules["validation"],
    }
    common = {"estimator": model.estimator, "seed": config["seed"], "solver": config["solver"]}
    # What tells two versions of a table apart among the runs.
    version = {"table": f"{summary.n_rows} rows, {summary.data_hash[:7]}"}
    return dict(_flatten(settings)) | common | version | rounded(model.params)


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif value not in (None, []):
            yield f"{prefix}{name}", value


def _tags(model: ModelSummary, summary: Summary) -> dict[str, str]:
    kind = "model" if model.name in summary.models else "variant"
    tags = {
        "svrlab.model": model.name,
        "svrlab.kind": "study setting" if model.setting else kind,
        "svrlab.winner": str(model.name == summary.best).lower(),
    }
    if model.labels:
        tags["svrlab.labels"] = ", ".join(model.labels)
    if model.setting:
        tags["svrlab.study"] = model.setting.study
    return tags


def _safe_key(name: str) -> str:
    """A key that MLflow accepts. Names that had to change keep apart by a piece of their hash."""
    safe = re.sub(r"[^\w.\- ]", "_", name)[: _LONGEST_KEY - 7]
    return name if safe == name else f"{safe}-{_digest(name.encode())[:6]}"


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
