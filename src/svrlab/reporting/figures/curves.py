"""Several models' curves over the only feature."""

import numpy as np
from matplotlib.axes import Axes

from svrlab.evaluation.results import Results
from svrlab.reporting import wording
from svrlab.reporting.figures import marks, style
from svrlab.reporting.figures.sheet import Picture, Sheet


def extrapolation(results: Results) -> Picture | None:
    """The compared models, and beside them the variants that were asked for probes too."""
    if not results.curves:
        return None
    summary, title = results.summary, "Inside and beyond the training range"
    groups = {"": list(summary.models)}
    if results.probe_x and (others := style.prominent_variants(summary)):
        groups = {"The compared models": list(summary.models), "The variants": others}
    sheet = Sheet(title, width=6.6 if len(groups) == 1 else 3.9, height=3.1, legend_per_panel=True)
    for heading, names in groups.items():
        _draw_reach(marks.feature_panel(sheet, results, names[0], heading), results, names)
    caption = (
        "Grey dots are the data. In the shaded range there was none to learn from, so a curve "
        "there shows only what its model assumes."
    )
    if results.probe_x:
        caption += " Coloured dots are the predictions that were asked for."
    return sheet.finish("extrapolation.png", title, caption, leading=True)


def variants(results: Results) -> Picture | None:
    """The named variants together. With a tolerance, each in turn has it as a tube."""
    summary, title = results.summary, "The variants together"
    names = style.prominent_variants(summary)
    if not results.curves or len(names) < 2:
        return None
    caption = "Grey dots are the data, and each line is one variant's fit."
    if summary.tolerance is None:
        sheet = Sheet(title, width=6.6, height=3.1)
        _draw_lines(marks.feature_panel(sheet, results, names[0]), results, names)
        # With probes, the figure of extrapolation shows these lines already.
        return sheet.finish("variants.png", title, caption, leading=not results.probe_x)

    tube = f"±{wording.amount(summary.tolerance, summary)}"
    sheet = Sheet(f"{title}, and the share of rows within {tube} of each", height=2.4)
    for name in names:
        model, curve = summary.variants[name], marks.in_range(results, name)
        share = wording.percent(model.headline.scores.within_tolerance)
        axes = marks.feature_panel(sheet, results, name, f"{share}: {wording.labelled(model)}")
        _draw_lines(axes, results, names, stressed=name)
        low, high = curve["prediction"] - summary.tolerance, curve["prediction"] + summary.tolerance
        marks.band(axes, curve["x"], low, high, style.colour(summary, name))
    caption += f" A row inside a band is predicted to within {tube}."
    caption += " Each share is counted on the variant's test rows, if it has any."
    return sheet.finish("variants.png", title, caption, leading=True)


def _draw_lines(axes: Axes, results: Results, names: list[str], stressed: str = "") -> None:
    for name in names:
        curve = marks.in_range(results, name)
        width = 1.7 if not stressed else 2.4 if name == stressed else 1.0
        marks.model_line(axes, curve["x"], curve["prediction"], results.summary, name, lw=width)
        if stressed and name != stressed:
            axes.lines[-1].set_label("")


def _draw_reach(axes: Axes, results: Results, names: list[str]) -> None:
    summary = results.summary
    low, high = axes.get_ylim()
    span = high - low
    wanted, heights = [low, high], []
    for name in names:
        curve, colour = results.curves[name], style.colour(summary, name)
        marks.model_line(axes, curve["x"], curve["prediction"], summary, name)
        probed = [probe.prediction for probe in (summary.models | summary.variants)[name].probes]
        axes.plot(results.probe_x, probed, "o", color=colour, mec="white", ms=7, zorder=4)
        wanted += [height for height in probed if low - 3 * span < height < high + 3 * span]
        heights += [curve["prediction"].min(), curve["prediction"].max()]

    # A polynomial can run off so far that the data would shrink to a line, so it is cut off.
    wanted += np.clip(heights, low - 0.3 * span, high + 0.3 * span).tolist()
    axes.set_ylim(np.nanmin(wanted) - 0.1 * span, np.nanmax(wanted) + 0.1 * span)
    reach, known = results.curves[names[0]]["x"], marks.in_range(results, names[0])["x"]
    for outside in ((reach.min(), known.min()), (known.max(), reach.max())):
        axes.axvspan(*outside, color=style.SHADE, lw=0, zorder=0, label="Out of range")
    axes.set_xlim(reach.min(), reach.max())
    for x in results.probe_x:
        axes.axvline(x, color=style.INK, lw=0.7, ls=":")
