"""One model's fit: its curve, its predictions against the actual values, and its residuals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import ModelSummary, Summary
from svrlab.reporting import wording
from svrlab.reporting.figure_files import model_file
from svrlab.reporting.figures import marks, style
from svrlab.reporting.figures.rows import MOST_POINTS, held_out, part
from svrlab.reporting.figures.sheet import Picture, Sheet

# With more training rows than this in a panel, the support vectors' rings would hide the dots.
_MOST_RINGED = {"curve": MOST_POINTS, "actual": 60, "residual": 500}


def fit(results: Results, model: ModelSummary) -> Picture:
    summary, rows = results.summary, results.rows[model.name]
    colour = style.colour(summary, model.name)
    train, unseen = part(rows, "train"), held_out(rows)
    has_curve = model.name in results.curves
    rmse = wording.amount(model.headline.scores.rmse, summary)
    heading = f"{wording.labelled(model)}: RMSE {rmse} {wording.basis(model)}"
    sheet = Sheet(heading, width=2.75, height=2.5, columns=3) if has_curve else Sheet(heading)
    target = wording.with_unit(summary.target, summary)
    predicted = f"Predicted {target}"

    if has_curve:
        axes = sheet.panel(str(results.feature), target, "The fit")
        _draw_rows(axes, train, "x", "actual", model)
        test = part(rows, "test")
        marks.dots(axes, test["x"], test["actual"], colour, "Test rows", "D")
        curve = marks.in_range(results, model.name)
        axes.plot(curve["x"], curve["prediction"], color=colour, zorder=3)
        _draw_bands(axes, curve, "x", 0.0, model, summary)

    ordered = pd.concat([train, part(rows, "test")]).sort_values("prediction", kind="stable")
    ends = np.array([ordered["actual"].min(), ordered["actual"].max()])
    if np.ptp(ordered["prediction"]) < 1e-3 * np.ptp(ends):
        ordered = _stretched(ordered, 0.05 * np.ptp(ends))
    against = sheet.panel(predicted, f"Actual {target}", "Predicted against actual")
    residuals = sheet.panel(
        predicted, wording.with_unit("Actual − predicted", summary), "Residuals"
    )
    for axes, y in ((against, "actual"), (residuals, "residual")):
        _draw_rows(axes, train, "prediction", y, model)
        if unseen:
            marks.dots(axes, unseen.rows["prediction"], unseen.rows[y], colour, unseen.name, "D")
        origin = ordered["prediction"] if y == "residual" else 0.0
        _draw_bands(axes, ordered, "prediction", origin, model, summary)
    against.plot(ends, ends, color=style.INK, lw=0.8, zorder=2.8)
    residuals.axhline(0, color=style.INK, lw=0.8, zorder=2.8)

    caption = (
        "The nearer a point is to the thin line, the better that row is predicted. "
        "A curve or a funnel among the residuals is a pattern that the model misses."
    )
    if summary.n_train > MOST_POINTS:
        caption += " The points are a random sample of the rows."
    return sheet.finish(
        model_file(model, "fit"),
        f"How well {wording.labelled(model)} predicts",
        caption,
        model.name,
        leading=model.name == summary.best,
    )


def _stretched(flat: pd.DataFrame, reach: float) -> pd.DataFrame:
    """The bands around a constant prediction, made wide enough to see."""
    bands = flat.filter(["prediction", "lower", "upper", "tube_lower", "tube_upper"]).head(1)
    return pd.concat([bands - reach, bands + reach])


def _draw_rows(axes: Axes, train: pd.DataFrame, x: str, y: str, model: ModelSummary) -> None:
    marks.dots(axes, train[x], train[y], style.GREY, "Training rows")
    if model.tube and len(train) <= _MOST_RINGED["curve" if x == "x" else y]:
        marks.support_rings(axes, train, x, y)


def _draw_bands(
    axes: Axes,
    line: pd.DataFrame,
    x: str,
    origin: pd.Series | float,
    model: ModelSummary,
    summary: Summary,
) -> None:
    """The tube and the prediction interval along `line`, measured from `origin`."""
    colour = style.colour(summary, model.name)
    if "tube_lower" in line:
        low, high = line["tube_lower"] - origin, line["tube_upper"] - origin
        marks.band(axes, line[x], low, high, colour, marks.tube_name(model, summary))
    if model.intervals and "lower" in line:
        label = f"{wording.percent(model.intervals.level)} prediction interval"
        marks.edges(axes, line[x], line["lower"] - origin, line["upper"] - origin, style.INK, label)
