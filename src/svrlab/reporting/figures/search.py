"""What a model's search found."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from svrlab.config.model import FORM_KEYS
from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import ModelSummary
from svrlab.reporting import wording
from svrlab.reporting.figure_files import model_file
from svrlab.reporting.figures import marks, style, ticks
from svrlab.reporting.figures.sheet import Picture, Sheet

_FAILED = "Failed, skipped or not converged"
_SAMPLED = "Scored on a sample of the rows"
_FIRST_AXES = ("C", "gamma")  # the pair that matters most to an SVR


def search(results: Results, model: ModelSummary) -> Picture | None:
    """A heat map over two parameters, or a line over the only one."""
    summary, cells = results.summary, _ranked_cells(results, model)
    names = _varying(cells, model)
    tried = len(cells.drop_duplicates(names or None))  # narrowing scores some settings twice
    # Under another kernel or scaling, the same C and gamma mean something else.
    form = {name: cells[name].iloc[0] for name in names[2:] if name in FORM_KEYS}
    for name, value in form.items():
        cells = cells[cells[name] == value]
    names = _varying(cells, model)
    if not names or not cells["usable"].any() or (names == ["C"] and _has_tolerance_figure(model)):
        return None
    shown, hidden = sorted(names[:2]), names[2:]
    measure = wording.metric_axis(model.metric, summary, _scored_on(model))

    width = min(max(0.65 * len(_values(cells[shown[0]])), 4.8), 7.2)
    sheet = Sheet(f"{wording.labelled(model)}: {tried:,} settings tried", width=width)
    notes = [f"Best over {', '.join(hidden)}"] if hidden else []
    note = "; ".join([*notes, *(f"{name}={value}" for name, value in form.items())])
    if len(shown) == 1:
        axes = sheet.panel(shown[0], measure, note)
        _draw_profile(sheet, axes, cells, shown[0], model.metric, style.colour(summary, model.name))
        caption = f"The score for each value of {shown[0]}."
    else:
        axes = sheet.panel(shown[0], shown[1], note)
        _draw_map(sheet, axes, sheet.colour_key(axes, measure), cells, shown, model.metric)
        caption = "Darker is better; a blank cell was not tried."
    title = f"The search for {wording.labelled(model)}"
    caption += f" The star marks the choice: {wording.settings(model)}."
    return sheet.finish(model_file(model, "search"), title, caption, model.name, leading=False)


def tolerance(results: Results, model: ModelSummary) -> Picture | None:
    """The share within tolerance and MAE against C, for a model chosen on that share."""
    summary = results.summary
    if not _has_tolerance_figure(model):
        return None
    cells = _ranked_cells(results, model)
    if not cells["usable"].any():
        return None
    sheet = Sheet(f"{wording.labelled(model)}: the choice of C")
    for metric in ("within_tolerance", "mae"):
        axes = sheet.panel("C", wording.metric_axis(metric, summary, _scored_on(model)))
        _draw_profile(sheet, axes, cells, "C", metric, style.colour(summary, model.name))
    return sheet.finish(
        model_file(model, "tolerance"),
        f"How {wording.labelled(model)} chose C",
        "C was chosen for the largest share of rows within the tolerance. "
        "The average error is beside it.",
        model.name,
        leading=model.name == summary.best,
    )


def _varying(cells: pd.DataFrame, model: ModelSummary) -> list[str]:
    """The parameters with several values, those most worth an axis first."""
    sizes = {name: len(_values(cells[name])) for name in model.searched}
    names = [name for name, size in sizes.items() if size > 1]
    return sorted(names, key=lambda name: (name not in _FIRST_AXES, -sizes[name]))


def _has_tolerance_figure(model: ModelSummary) -> bool:
    return model.metric == "within_tolerance" and "C" in model.searched


def _scored_on(model: ModelSummary) -> str:
    return "CV" if model.cv else ""


def _ranked_cells(results: Results, model: ModelSummary) -> pd.DataFrame:
    """Best first, so that the first cell at a place stands for all the cells there."""
    cells = results.searches[model.name]
    scores = cells[model.metric].astype(float)
    cells = cells.assign(
        usable=np.isfinite(scores) & ((cells["status"] == "ok") | cells["chosen"]),
        merit=scores if model.metric in wording.HIGHER_IS_BETTER else -scores,
        sampled=cells["n_rows"] < cells["n_rows"].max(),
    )
    order = ["chosen", "usable", "n_rows", "merit"]
    return cells.sort_values(order, ascending=False, kind="stable")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _key(value: Any) -> tuple[bool, Any]:
    """Orders a parameter's values, which may mix numbers with words such as "scale"."""
    if _is_number(value) and not np.isnan(value):
        return False, float(value)
    return True, "None" if _is_number(value) else str(value)


def _values(column: pd.Series) -> list[tuple[bool, Any]]:
    return sorted(set(map(_key, column.tolist())))


def _places(sheet: Sheet, axis: Any, column: pd.Series) -> np.ndarray:
    """Space a parameter's values evenly along an axis, and return where each cell goes."""
    values = _values(column)
    names = [value if is_word else wording.short_number(value, 3) for is_word, value in values]
    sheet.name_ticks(axis, names)
    place = {value: index for index, value in enumerate(values)}
    return np.array([place[_key(value)] for value in column.tolist()])


def _draw_profile(
    sheet: Sheet, axes: Axes, cells: pd.DataFrame, name: str, metric: str, colour: str
) -> None:
    values = _values(cells[name])
    if len(values) > 12 and not any(is_word for is_word, _ in values):
        cells = cells.assign(x=cells[name].astype(float))
        if ticks.needs_log_scale(cells["x"].to_numpy()):
            axes.set_xscale("log")
    else:
        cells = cells.assign(x=_places(sheet, axes.xaxis, cells[name]))
    best = cells.drop_duplicates("x").sort_values("x")
    usable, failed = best[best["usable"]], best[~best["usable"]]
    axes.plot(usable["x"], usable[metric], "o-", color=colour, ms=4)
    if len(sampled := usable[usable["sampled"]]):
        axes.plot(sampled["x"], sampled[metric], "o", color=colour, mfc="white", label=_SAMPLED)
    if len(failed):
        along_top: dict[str, Any] = {
            "transform": axes.get_xaxis_transform(),
            "color": style.VERMILION,
        }
        axes.plot(failed["x"], np.full(len(failed), 0.97), "x", label=_FAILED, **along_top)
    for _, cell in best[best["chosen"]].iterrows():
        marks.chosen(axes, cell["x"], cell[metric])
    if metric == "within_tolerance":
        ticks.as_shares(axes.yaxis)
    elif ticks.needs_log_scale(usable[metric].to_numpy(dtype=float)):
        axes.set_yscale("log")


def _draw_map(
    sheet: Sheet, axes: Axes, key: Axes, cells: pd.DataFrame, names: list[str], metric: str
) -> None:
    x, y = _places(sheet, axes.xaxis, cells[names[0]]), _places(sheet, axes.yaxis, cells[names[1]])
    best = cells.assign(x=x, y=y).drop_duplicates(["x", "y"])
    usable, failed = best[best["usable"]], best[~best["usable"]]

    # Colour goes by the distance from the best score. The worst cells share one colour, and the
    # scale is stretched near the best, because that is where the choice is made.
    top = usable["merit"].max()
    behind = top - usable["merit"].to_numpy(dtype=float)
    farthest = np.quantile(behind, 0.8, method="higher") or behind.max() or 0.01 * abs(top) or 1.0
    if top < 0 and metric not in wording.HIGHER_IS_BETTER:
        farthest = min(farthest, -top)  # twice the least error is as bad as any
    look: dict[str, Any] = {"cmap": "viridis", "norm": PowerNorm(0.5, 0, farthest, clip=True)}
    grid = np.full((y.max() + 1, x.max() + 1), np.nan)
    grid[usable["y"], usable["x"]] = behind
    corners = [np.arange(count + 1) - 0.5 for count in reversed(grid.shape)]
    axes.grid(False)
    axes.pcolormesh(*corners, grid, edgecolor="white", lw=0.5, **look)

    if len(sampled := usable[usable["sampled"]]):
        dot: dict[str, Any] = {"mfc": "white", "mec": style.INK, "mew": 0.5, "ms": 4}
        axes.plot(sampled["x"], sampled["y"], "o", label=_SAMPLED, **dot)
    if len(failed):
        axes.plot(failed["x"], failed["y"], "x", color=style.VERMILION, mew=1.5, label=_FAILED)
    for _, cell in best[best["chosen"]].iterrows():
        marks.chosen(axes, cell["x"], cell["y"])

    steps = np.linspace(0, 1, 33)
    key.grid(False)
    key.pcolormesh([0, 1], steps, farthest * steps[:-1, None] ** 2, **look)
    sign = 1 if metric in wording.HIGHER_IS_BETTER else -1
    places = [0.0, 0.5, 1.0]
    labels = [wording.score(metric, sign * (top - farthest * place**2)) for place in places]
    if behind.max() > farthest:
        labels[-1] = f"{'≤' if sign > 0 else '≥'} {labels[-1]}"
    ticks.fix(key.yaxis, places, labels)
