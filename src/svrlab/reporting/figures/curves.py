"""Several models' curves over the only feature."""

import numpy as np

from svrlab.evaluation.results import Results
from svrlab.reporting import wording
from svrlab.reporting.figures import marks, style
from svrlab.reporting.figures.sheet import Picture, Sheet


def extrapolation(results: Results) -> Picture | None:
    summary = results.summary
    names = [name for name in summary.models if name in results.curves]
    if not names:
        return None
    title = "Inside and beyond the training range"
    sheet = Sheet(title, width=6.6, height=3.3)
    axes = marks.feature_panel(sheet, results, names[0])
    low, high = axes.get_ylim()
    heights = []
    for name in names:
        curve, colour = results.curves[name], style.colour(summary, name)
        marks.model_line(axes, curve["x"], curve["prediction"], summary, name, zorder=3)
        probed = [probe.prediction for probe in summary.models[name].probes]
        if probed:
            axes.plot(results.probe_x, probed, "o", color=colour, mec="white", ms=7, zorder=4)
        heights += [curve["prediction"].min(), curve["prediction"].max()]

    # A polynomial can run off so far that the data would shrink to a line.
    span = high - low
    room = 2.5 * span if results.probe_x else 0.6 * span
    axes.set_ylim(
        max(min(low, np.nanmin(heights) - 0.05 * span), low - 0.6 * span),
        min(max(high, np.nanmax(heights) + 0.05 * span), high + room),
    )
    reach, known = results.curves[names[0]]["x"], marks.in_range(results, names[0])["x"]
    for outside in ((reach.min(), known.min()), (known.max(), reach.max())):
        axes.axvspan(*outside, color=style.SHADE, lw=0, zorder=0, label="Beyond the training range")
    axes.set_xlim(reach.min(), reach.max())
    for x in results.probe_x:
        axes.axvline(x, color=style.INK, lw=0.7, ls=":", label="Probes")
    caption = (
        "Grey dots are the data. In the shaded range there was none to learn from, so a curve "
        "there shows only what its model assumes."
    )
    return sheet.finish("extrapolation.png", title, caption, leading=True)


def variants(results: Results) -> Picture | None:
    """The named variants together, each with the tolerance around it when there is one."""
    summary = results.summary
    names = [
        name
        for name, model in summary.variants.items()
        if not model.setting and name in results.curves
    ]
    if len(names) < 2:
        return None
    sheet = Sheet("The variants together", width=6.6, height=3.3)
    axes = marks.feature_panel(sheet, results, names[0])
    caption = "Grey dots are the data, and each line is one variant's fit."
    for name in names:
        curve, model = marks.in_range(results, name), summary.variants[name]
        x, y, label = curve["x"], curve["prediction"], wording.labelled(model)
        if summary.tolerance is not None:
            colour, share = style.colour(summary, name), wording.headline(model).scores
            marks.edges(axes, x, y - summary.tolerance, y + summary.tolerance, colour)
            label += f": {wording.percent(share.within_tolerance)} within tolerance"
            marks.model_line(axes, x, y, summary, name, label=label, ls="-", zorder=3)
        else:
            marks.model_line(axes, x, y, summary, name, zorder=3)
    if summary.tolerance is not None:
        tube = f"±{wording.amount(summary.tolerance, summary)}"
        marks.edges(axes, [], [], [], style.INK, f"Tolerance, {tube}")
        caption += f" A row between its dashed lines is predicted to within {tube}."
    return sheet.finish("variants.png", "The variants together", caption, leading=True)
