"""Marks that mean the same in every figure."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import ModelSummary, Summary
from svrlab.reporting import wording
from svrlab.reporting.figures import style
from svrlab.reporting.figures.rows import thin
from svrlab.reporting.figures.sheet import Sheet


def dots(axes: Axes, x: Any, y: Any, colour: str, label: str, marker: str = "o") -> None:
    """Smaller and fainter the more there are. `plot` stamps them faster than `scatter` does."""
    if len(x):
        alpha = 0.9 if len(x) <= 120 else 0.6
        size = _dot_size(len(x))
        axes.plot(x, y, marker, color=colour, ms=size, mew=0, alpha=alpha, label=label, zorder=2.5)


def support_rings(axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    support = rows[rows["support"].astype(bool)]
    if len(support):
        size, width = 1.7 * _dot_size(len(rows)), 0.9 if len(rows) <= 120 else 0.5
        ring: dict[str, Any] = {
            "mfc": "none",
            "mec": style.INK,
            "ms": size,
            "mew": width,
            "zorder": 2.6,
        }
        axes.plot(support[x], support[y], "o", label="Support vectors", **ring)


def chosen(axes: Axes, x: Any, y: Any, colour: str = "white") -> None:
    star: dict[str, Any] = {"ms": 14, "mec": style.INK, "mew": 1.0, "zorder": 5}
    axes.plot([x], [y], "*", mfc=colour, label="Chosen", clip_on=False, **star)


def band(axes: Axes, x: Any, low: Any, high: Any, colour: str, label: str = "") -> None:
    axes.fill_between(x, low, high, color=colour, alpha=0.18, lw=0, label=label, zorder=2.55)


def edges(axes: Axes, x: Any, low: Any, high: Any, colour: str, label: str = "") -> None:
    gap = [np.nan]
    line = np.concatenate([x, gap, x]), np.concatenate([low, gap, high])
    axes.plot(*line, color=colour, lw=1, ls=(0, (4, 3)), label=label, zorder=2.7)


def model_line(axes: Axes, x: Any, y: Any, summary: Summary, name: str, **more: Any) -> None:
    label = wording.labelled((summary.models | summary.variants)[name])
    look: dict[str, Any] = {
        "color": style.colour(summary, name),
        "ls": style.dashes(summary, name),
        "label": label,
    }
    axes.plot(x, y, zorder=3, **look, **more)


def tube_name(model: ModelSummary, summary: Summary) -> str:
    if model.tube is None or model.tube.half_width is None:
        return "Tube"
    return f"Tube, ±{wording.amount(model.tube.half_width, summary)}"


def feature_panel(sheet: Sheet, results: Results, name: str, title: str = "") -> Axes:
    """A panel of the target against the only feature, with the rows of one model on it."""
    summary = results.summary
    axes = sheet.panel(str(results.feature), wording.with_unit(summary.target, summary), title)
    rows = thin(results.rows[name])
    dots(axes, rows["x"], rows["actual"], style.GREY, "")
    return axes


def in_range(results: Results, name: str) -> pd.DataFrame:
    curve = results.curves[name]
    return curve[curve["in_range"]]


def _dot_size(count: int) -> float:
    return 6.0 if count <= 40 else 4.5 if count <= 250 else 3.0
