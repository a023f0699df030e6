"""The compared models side by side."""

import numpy as np

from svrlab.evaluation.results import Results
from svrlab.reporting import wording
from svrlab.reporting.figures import marks, style, ticks
from svrlab.reporting.figures.sheet import Picture, Sheet


def comparison(results: Results) -> Picture:
    summary = results.summary
    models, metric = list(summary.models.values()), summary.metric
    basis = models[0].headline.basis
    better = "higher" if metric in wording.HIGHER_IS_BETTER else "lower"
    sheet = Sheet("The models side by side", width=6.6, height=0.4 * len(models) + 0.3)
    axes = sheet.panel(f"{wording.metric_axis(metric, summary, basis)}; {better} is better")
    reach = []
    for place, model in enumerate(models):
        colour, estimate = style.colour(summary, model.name), model.estimate
        value = getattr(model.headline.scores, metric)
        if estimate:
            axes.plot([estimate.low, estimate.high], [place, place], color=colour, lw=2.2)
            reach += [estimate.low, estimate.high]
        if value is not None:
            axes.plot([value], [place], "o", color=colour, ms=7)
            if model.name == summary.best:
                marks.chosen(axes, value, place, colour)
            axes.text(value, place - 0.28, wording.score(metric, value), ha="center", size=8)
            reach.append(value)
    axes.margins(x=0.08)
    axes.set_ylim(len(models) - 0.5, -0.8)
    axes.yaxis.grid(False)
    sheet.name_ticks(axes.yaxis, [wording.labelled(model) for model in models])
    if metric == "within_tolerance":
        ticks.as_shares(axes.xaxis)
    elif ticks.needs_log_scale(reach) and max(reach) < 1e6 * min(reach):
        axes.set_xscale("log")
    caption = f"Each dot is a model's score {wording.basis(models[0])}."
    if any(model.estimate for model in models):
        caption += " Its line is the 95% interval: how far the score could move on other rows."
    if summary.verdict.comparisons:
        caption += " Models are compared on the same rows, so two can differ though lines overlap."
    if models[0].cv and basis == "Test":
        caption += " The choice was made before these scores were known, so another may lead here."
    return sheet.finish("comparison.png", "The models side by side", caption, leading=True)


def sparsity(results: Results) -> Picture | None:
    """Error against the number of support vectors, for every setting that an SVR tried."""
    summary, tried = results.summary, {}
    for name, model in summary.models.items():
        # For a solver of the primal problem, a cell's size counts coefficients instead.
        is_primal = model.estimator == "LinearSVR" or "approximate" in model.labels
        if model.tube and model.n_cells > 1 and not is_primal:
            cells = results.searches[name].dropna(subset=["size", "rmse"])
            comparable = (cells["status"] == "ok") & (cells["n_rows"] == cells["n_rows"].max())
            if cells["chosen"].any():
                tried[name] = cells[comparable | cells["chosen"]]
    if not tried:
        return None
    title = "Error against the number of support vectors"
    sheet = Sheet(title, width=5.6)
    basis = "CV" if summary.models[summary.best].cv else ""
    axes = sheet.panel(
        "Support vectors (mean of the fits)", wording.metric_axis("rmse", summary, basis)
    )
    choices = {name: cells[cells["chosen"]].iloc[0] for name, cells in tried.items()}
    ceiling = 2 * max(choice["rmse"] for choice in choices.values())
    for name, cells in tried.items():
        shown, label = cells[cells["rmse"] <= ceiling], wording.labelled(summary.models[name])
        colour, marker = style.colour(summary, name), style.marker(summary, name)
        marks.dots(axes, shown["size"], shown["rmse"], colour, label, marker)
    for name, choice in choices.items():
        marks.chosen(axes, choice["size"], choice["rmse"], style.colour(summary, name))
    ticks.as_counts(axes.xaxis)
    caption = (
        "Each dot is a setting that was tried; those far worse than every choice are left out. "
        "Fewer support vectors make a smaller model that predicts faster: lower left is best."
    )
    return sheet.finish("sparsity.png", title, caption, leading=False)


def learning_curve(results: Results) -> Picture | None:
    summary = results.summary
    if results.learning_curve is None:
        return None
    sheet = Sheet("Learning curve")
    measure = wording.metric_axis("rmse", summary)
    unseen = sheet.panel("Training rows", measure, "On rows left out")
    seen = sheet.panel("Training rows", measure, "On the training rows")
    for name, line in results.learning_curve.groupby("model", sort=False):
        marker = style.marker(summary, str(name))
        for axes, column in ((unseen, "cv_rmse"), (seen, "train_rmse")):
            marks.model_line(axes, line["n_rows"], line[column], summary, str(name), marker=marker)
    errors = results.learning_curve[["cv_rmse", "train_rmse"]].to_numpy().ravel()
    for axes in (unseen, seen):
        axes.update_datalim([(0, np.nanmin(errors)), (0, np.nanmax(errors))], updatex=False)
        if ticks.needs_log_scale(errors):
            axes.set_yscale("log")
        ticks.as_counts(axes.xaxis)
    caption = "If the error on rows left out is still falling at the right, more data would help."
    return sheet.finish("learning_curve.png", "Would more data help", caption, leading=True)


def robustness(results: Results) -> Picture | None:
    summary = results.summary
    if results.robustness is None:
        return None
    sheet = Sheet("Robustness to outliers", legend_per_panel=True)
    axes = sheet.panel(
        "Share of outliers in the training rows",
        wording.metric_axis("rmse", summary),
        "Error against the true values",
    )
    for group, line in results.robustness.groupby("model", sort=False):
        name, share, error = str(group), line["outlier_share"], line["rmse"]
        marks.model_line(axes, share, error, summary, name, marker=style.marker(summary, name))
        low = (error - line["spread"]).clip(lower=0)
        marks.band(axes, share, low, error + line["spread"], style.colour(summary, name))
    ticks.as_shares(axes.xaxis)

    axes = sheet.panel("Error (epsilon and Huber's threshold are 1)", "Loss", "Three losses")
    misses = np.linspace(-4, 4, 161)
    size = np.abs(misses)
    for loss, dashes, label in (
        (size**2 / 2, ":", "Squared (least squares, ridge)"),
        (np.where(size < 1, size**2 / 2, size - 0.5), "--", "Huber"),
        (np.maximum(size - 1, 0), "-", "Epsilon-insensitive (SVR)"),
    ):
        axes.plot(misses, loss, color=style.INK, ls=dashes, label=label)
    axes.set_ylim(-0.15, 5)
    caption = (
        "Each model was tuned again as more training targets were spoiled; a band shows the spread "
        "between draws. Under a squared loss, the farther a point is, the harder it pulls. "
        "The other two losses cap its pull."
    )
    return sheet.finish("robustness.png", "Robustness to outliers", caption, leading=True)
