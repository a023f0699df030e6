"""Where each figure is kept. Light to import, so that tracking can find them without Matplotlib."""

from pathlib import Path

from svrlab.evaluation.summary import ModelSummary, Summary

FOLDER = "figures"
_MODEL_KINDS = ("fit", "search", "tolerance")


def model_file(model: ModelSummary, kind: str) -> str:
    return f"{model.slug}-{kind}.png"


def studies(summary: Summary) -> dict[str, list[ModelSummary]]:
    """The settings of each parameter study."""
    found: dict[str, list[ModelSummary]] = {}
    for model in summary.variants.values():
        if model.setting:
            found.setdefault(model.setting.study, []).append(model)
    return found


def study_file(summary: Summary, study: str) -> str:
    """Numbered, because a study's name is the user's text."""
    return f"study-{list(studies(summary)).index(study) + 1}.png"


def model_figures(out: Path, summary: Summary, name: str) -> list[Path]:
    """The figures of one model or variant in a run's folder. A study's settings share one."""
    model = (summary.models | summary.variants)[name]
    files = [model_file(model, kind) for kind in _MODEL_KINDS]
    if model.setting:
        files.append(study_file(summary, model.setting.study))
    return [path for file in files if (path := out / FOLDER / file).is_file()]


def run_figures(out: Path) -> list[Path]:
    """The figures in a run's folder that belong to no single model."""
    paths = sorted((out / FOLDER).glob("*.png"))
    return [path for path in paths if path.stem.rpartition("-")[2] not in _MODEL_KINDS]
