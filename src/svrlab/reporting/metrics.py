"""The run's numbers for programs: metrics.json, summary.json and MLflow's flat metrics."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any

from svrlab.evaluation.summary import ModelSummary, Summary

# The number of BLAS threads changes the last digits, and a rerun must give the same bytes.
_DIGITS = 10


def rounded(value: Any, otherwise: Callable[[float], Any] = lambda _: None) -> Any:
    """Nested values with every float rounded, and `otherwise` for those that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: rounded(item, otherwise) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item, otherwise) for item in value]
    if isinstance(value, float):
        return float(f"{value:.{_DIGITS}g}") + 0.0 if math.isfinite(value) else otherwise(value)
    return value


def metrics_json(summary: Summary) -> str:
    content: dict[str, Any] = {"best": summary.best}
    for group, models in (("models", summary.models), ("variants", summary.variants)):
        content[group] = {name: _entry(model) for name, model in models.items()}
    return _json(rounded(content))


def summary_json(summary: Summary) -> str:
    # As text, "nan" and "inf" are strict JSON, and `Summary` still reads them back as numbers.
    return _json(rounded(summary.model_dump(), otherwise=str))


def flat_metrics(model: ModelSummary) -> dict[str, float]:
    """A model's measures in metrics.json, named `cv_rmse`, `test_r2`, `n_support` and so on.

    A probe's name holds the user's text: `probes_6.5`.
    """
    return dict(_flatten(rounded(_measures(model))))


def _entry(model: ModelSummary) -> dict[str, Any]:
    labels = {"labels": model.labels} if model.labels else {}
    return {"params": model.params, **labels, **_measures(model)}


def _measures(model: ModelSummary) -> dict[str, Any]:
    parts = {"cv": model.cv, "test": model.test, "nested": model.nested, "train": model.train}
    measures: dict[str, Any] = {
        part: scores.model_dump(exclude_defaults=True) for part, scores in parts.items() if scores
    }
    if tube := model.tube:
        measures |= tube.model_dump(
            include={"n_support", "support_share", "n_on_edge", "n_outside"}
        )
        measures |= {
            "tube_half_width": tube.half_width,
            "inside_tube_share": tube.inside_share,
            "epsilon_loss": tube.loss,
        }
    measures["n_terms"] = model.n_terms
    if model.intervals:
        measures["interval"] = model.intervals.model_dump(
            exclude_none=True, exclude={"falls_short"}
        )
    if model.probes:
        measures["probes"] = {probe.label: probe.prediction for probe in model.probes}
    return {name: value for name, value in measures.items() if value is not None}


def _flatten(measures: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in measures.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}_")
        elif value is not None:
            yield prefix + name, value


def _json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
