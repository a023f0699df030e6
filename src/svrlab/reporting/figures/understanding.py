"""What the chosen model relies on."""

import numpy as np
from matplotlib.dates import date2num

from svrlab.evaluation.results import Results
from svrlab.reporting import wording
from svrlab.reporting.figures import style, ticks
from svrlab.reporting.figures.sheet import Picture, Sheet

_MOST_COLUMNS = 15
_MOST_LEVELS = 12
_LEAST_EXTENT = 0.25  # of the target's SD


def importance(results: Results) -> Picture | None:
    summary, table = results.summary, results.importance
    if table is None or len(table) < 2:
        return None
    top, best = table.head(_MOST_COLUMNS), wording.labelled(summary.models[summary.best])
    names = [str(name) for name in top["column"]]
    row_height = 0.34 if max(map(len, names)) > 20 else 0.26
    sheet = Sheet(f"What {best} relies on", width=5.2, height=row_height * len(top) + 0.2)
    axes = sheet.panel(f"Rise in {wording.metric_axis('rmse', summary)} when shuffled")
    places, rise, spread = np.arange(len(top)), top["importance"], top["spread"]
    axes.barh(places, rise, height=0.65, color=style.colour(summary, summary.best))
    axes.hlines(places, rise - spread, rise + spread, color=style.INK, lw=1)
    axes.set_ylim(len(top) - 0.4, -0.6)
    axes.yaxis.grid(False)
    sheet.name_ticks(axes.yaxis, names)
    caption = (
        "How much the error grows when one column's values are shuffled. Columns that hold the "
        "same information can hide each other, and none of this shows cause."
    )
    if len(top) < len(table):
        caption += f" These are the top {len(top)} of {len(table):,} columns."
    return sheet.finish("importance.png", "Which columns matter", caption, leading=True)


def dependence(results: Results) -> Picture | None:
    summary, features = results.summary, results.dependence
    if not features:
        return None
    colour = style.colour(summary, summary.best)
    columns = 2 if len(features) in (2, 4) else 3
    sheet = Sheet(
        f"How the prediction of {wording.labelled(summary.models[summary.best])} moves",
        width=3.6 if columns == 2 else 2.5,
        height=2.1,
        columns=columns,
    )
    predicted = f"Predicted {wording.with_unit(summary.target, summary)}"
    heights = np.concatenate([line["prediction"] for line in features.values()])
    # Shared, so that effects compare, and never so narrow that a negligible one looks steep.
    least = _LEAST_EXTENT * results.rows[summary.best]["actual"].std()
    room = max(least - np.ptp(heights), 0) / 2
    extent = [(heights.min() - room,) * 2, (heights.max() + room,) * 2]
    for name, line in features.items():
        if line["value"].dtype.kind in "fiuM":
            is_date = line["value"].dtype.kind == "M"
            axes = sheet.panel(name, predicted)
            marker = "o" if len(line) <= 10 else ""
            places = date2num(line["value"]) if is_date else line["value"]
            axes.plot(places, line["prediction"], color=colour, marker=marker)
            axes.update_datalim(extent, updatex=False)
            if is_date:
                ticks.as_dates(axes.xaxis)
            continue
        levels = line.sort_values("prediction", kind="stable")
        if len(levels) > _MOST_LEVELS:
            name = f"{name}: lowest and highest of {len(levels)}"
            levels = levels.drop(levels.index[_MOST_LEVELS // 2 : -_MOST_LEVELS // 2])
        axes = sheet.panel(predicted, name)
        axes.plot(levels["prediction"], range(len(levels)), "o", color=colour)
        axes.update_datalim(extent, updatey=False)
        axes.set_ylim(-0.6, len(levels) - 0.4)
        sheet.name_ticks(axes.yaxis, [str(level) for level in levels["value"]], room=1.6)
    caption = (
        "The average prediction as one column changes and the others keep their values "
        "(partial dependence), for the columns that matter most."
    )
    return sheet.finish("dependence.png", "How each column acts", caption, leading=True)
