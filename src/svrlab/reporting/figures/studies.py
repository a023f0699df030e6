"""Parameter studies: a panel for each parameter that was varied."""

import numpy as np
from matplotlib import colormaps

from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import ModelSummary
from svrlab.reporting import figure_files, wording
from svrlab.reporting.figures import marks, style, ticks
from svrlab.reporting.figures.sheet import Picture, Sheet

_TUBE_PARAMETERS = {"epsilon", "nu"}


def study(results: Results, name: str, settings: list[ModelSummary]) -> Picture:
    caveats = list(dict.fromkeys(label for model in settings for label in model.labels))
    title = f"Parameter study: {name}" + (f" ({', '.join(caveats)})" if caveats else "")
    has_curves = all(model.name in results.curves for model in settings)
    panels = _by_parameter(settings)
    sheet = Sheet(title, width=6.6 if len(panels) == 1 else 3.9, legend_per_panel=True)
    for parameter, models in panels.items():
        draw = _draw_curves if has_curves else _draw_errors
        draw(sheet, results, parameter, models)
    caption = "Each panel changes one parameter of the base setting and keeps the others."
    if has_curves and _TUBE_PARAMETERS & panels.keys():
        caption += " The bands are the tubes of the first and the last value."
    file = figure_files.study_file(results.summary, name)
    return sheet.finish(file, title, caption, leading=True)


def nu_bounds(results: Results) -> Picture | None:
    """nu lies between the share of rows outside the tube and the share of support vectors."""
    summary = results.summary
    title = "The two bounds of nu-SVR"
    sheet, drawn = Sheet(title, width=4.8), False
    for name, settings in figure_files.studies(summary).items():
        shares = np.array(
            [
                (model.params["nu"], tube.support_share, 1 - tube.inside_share)
                for model in _by_parameter(settings).get("nu", [])
                if (tube := model.tube) and "nu" in model.params
            ]
        )
        if len(shares) < 2:
            continue
        nu, support, outside = shares.T
        axes = sheet.panel("nu", "Share of the training rows", f"Study: {name}")
        axes.plot(nu, support, "o-", color=style.BLUE, label="Support vectors: at least nu")
        axes.plot(nu, outside, "s-", color=style.VERMILION, label="Outside the tube: at most nu")
        axes.plot(nu, nu, color=style.INK, lw=0.8, ls="--", label="nu")
        ticks.as_shares(axes.yaxis)
        drawn = True
    caption = "The tube's width adapts, so that about a share nu of the rows ends up outside it."
    return sheet.finish("nu_bounds.png", title, caption, leading=True) if drawn else None


def _by_parameter(settings: list[ModelSummary]) -> dict[str | None, list[ModelSummary]]:
    """The settings of each panel, the base among them. The extra settings come last, under None."""
    base = [model for model in settings if model.setting and model.setting.is_base]
    panels: dict[str | None, list[ModelSummary]] = {}
    for model in settings:
        if model.setting and not model.setting.is_base:
            panels.setdefault(model.setting.parameter, list(base)).append(model)
    for parameter, models in panels.items():
        values = [model.params.get(parameter or "") for model in models]
        if all(isinstance(value, int | float) for value in values):
            models.sort(key=lambda model: model.params[parameter or ""])
    return dict(sorted(panels.items(), key=lambda panel: panel[0] is None)) or {None: base}


def _setting_name(model: ModelSummary, parameter: str | None) -> str:
    is_base = model.setting is not None and model.setting.is_base
    if parameter in model.params:
        return f"{parameter}={wording.parameter(model.params[parameter])}" + " (base)" * is_base
    return "base" if is_base else model.name


def _draw_curves(
    sheet: Sheet, results: Results, parameter: str | None, models: list[ModelSummary]
) -> None:
    axes = marks.feature_panel(sheet, results, models[0].name, parameter or "Other settings")
    colours = colormaps["viridis"](np.linspace(0, 0.78, len(models)))
    for place, (model, colour) in enumerate(zip(models, colours, strict=True)):
        curve, r2 = marks.in_range(results, model.name), model.headline.scores.r2
        label = f"{_setting_name(model, parameter)}: R² {wording.score('r2', r2)}"
        if model.tube:
            label += f", {model.tube.n_support:,} SVs"
        if model.tube and parameter in _TUBE_PARAMETERS:
            label += f", tube ±{wording.number(model.tube.half_width, 3)}"
            if place in (0, len(models) - 1):
                marks.band(axes, curve["x"], curve["tube_lower"], curve["tube_upper"], colour)
        dashes = style.DASHES[place % len(style.DASHES)]
        axes.plot(curve["x"], curve["prediction"], color=colour, ls=dashes, label=label, zorder=3)


def _draw_errors(
    sheet: Sheet, results: Results, parameter: str | None, models: list[ModelSummary]
) -> None:
    """With several features there is no curve to show."""
    measure = wording.metric_axis("rmse", results.summary, models[0].headline.basis)
    axes = sheet.panel(measure, title=parameter or "Other settings")
    errors = [model.headline.scores.rmse for model in models]
    axes.barh(range(len(models)), errors, height=0.6, color=style.BLUE)
    axes.invert_yaxis()
    sheet.name_ticks(axes.yaxis, [_setting_name(model, parameter) for model in models])
